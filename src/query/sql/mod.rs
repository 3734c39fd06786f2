//! SQL is DuckDB's. ovq finds the tables that a statement names, hands over their checked files,
//! and reads the result back as Parquet.

mod duckdb;
mod result;
mod views;

pub(crate) use views::of_lake as views;

use super::Session;
use crate::base::error::{Error, Result};
use crate::base::watcher::Watcher;
use crate::schema::{LakeTable, Spec};
use crate::table::Table;
use duckdb::{DuckDb, Failure, literal};
use regex::Regex;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// One statement that DuckDB can parse.
pub(crate) struct Statement {
    /// Without a semicolon at its end.
    text: String,
    /// The names and the texts in it, but for those of columns.
    mentions: BTreeSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
}

fn has_word(text: &str, word: &str) -> bool {
    words(text).any(|own| own.eq_ignore_ascii_case(word))
}

/// What comes before the last semicolon, if that seems to be followed only by comments.
fn before_semicolon(text: &str) -> &str {
    static END: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r";(\s|;|--.*|/\*[^*]*\*/)*$").ok());
    END.as_ref()
        .and_then(|end| end.find(text))
        .map_or(text, |end| &text[..end.start()])
}

/// `threads` is a column as well as a table, which is why DuckDB is asked for the syntax tree.
fn gather_mentions(tree: &Json, found: &mut BTreeSet<String>) {
    match tree {
        Json::String(text) => drop(found.insert(text.clone())),
        Json::Array(items) => items.iter().for_each(|item| gather_mentions(item, found)),
        Json::Object(fields) => {
            let is_of_column = |name: &str| matches!(name, "column_names" | "alias");
            let others = fields.iter().filter(|(name, _)| !is_of_column(name));
            others.for_each(|(_, field)| gather_mentions(field, found));
        }
        _ => {}
    }
}

fn not_one_query() -> Error {
    Error::usage("give one statement, which only reads")
        .with_hint("write a SELECT; -o writes its result to a file, and `ovq remove` deletes runs")
}

impl Statement {
    pub fn parse(text: &str, watcher: &Watcher) -> Result<Self> {
        if text.contains('\0') {
            return Err(Error::usage("the statement has NUL bytes").with_hint("save it as UTF-8"));
        }
        let text = text.trim_start_matches('\u{feff}');
        let readings = [before_semicolon(text), text];
        let ask = |text| {
            format!(
                "SELECT json_serialize_sql({})::VARCHAR AS tree;\n",
                literal(text)
            )
        };
        let answers = DuckDb::find(watcher)?.run(&readings.map(ask).concat())?;
        let answers = answers.map_err(|failure| failure.in_statement("", 0))?;
        let mut mistake = not_one_query();
        for (text, answer) in readings.into_iter().zip(answers) {
            // A tree can be deeper than serde_json goes, and DuckDB gives none of a PIVOT.
            let tree: Json =
                serde_json::from_str(answer["tree"].as_str().unwrap_or("")).unwrap_or_default();
            let mut mentions = BTreeSet::new();
            match tree["statements"].as_array().map(Vec::as_slice) {
                Some([only]) => gather_mentions(only, &mut mentions),
                Some(_) => return Err(not_one_query()),
                None if tree["error_type"] == "parser" => {
                    mistake = Failure::of(&tree).in_statement(text, 0);
                    continue;
                }
                None => mentions.extend(text.split('\'').map(str::to_owned)),
            }
            return Ok(Self {
                text: text.to_owned(),
                mentions,
            });
        }
        Err(mistake)
    }

    fn names(&self, table: LakeTable) -> bool {
        self.mentions
            .iter()
            .any(|mention| has_word(mention, table.name()))
    }

    /// Whether the answer comes from the function files.
    pub fn needs_functions(&self) -> bool {
        LakeTable::of_profile().any(|table| self.names(table))
    }

    /// The files that it may read: its texts, and what those match as patterns.
    #[cfg(feature = "cli")]
    pub fn files(&self, watcher: &Watcher) -> Result<Vec<std::path::PathBuf>> {
        let mut files: Vec<_> = self.mentions.iter().map(Into::into).collect();
        let is_pattern =
            |text: &&String| text.contains(['*', '?', '[', '~']) && !text.contains("://");
        let patterns = self.mentions.iter().filter(is_pattern);
        for pattern in patterns {
            let matches =
                DuckDb::find(watcher)?.run(&format!("FROM glob({});\n", literal(pattern)))?;
            files.extend(
                matches
                    .iter()
                    .flatten()
                    .filter_map(|row| row["file"].as_str().map(Into::into)),
            );
        }
        Ok(files)
    }

    /// The columns of `runs` that it may mean in `functions` and the like.
    fn columns_of_runs(&self) -> Vec<&'static Spec> {
        let may_mean = self.needs_functions() && !has_word(&self.text, "natural");
        let columns = LakeTable::Runs.columns().into_iter().skip(1);
        columns
            .filter(|spec| may_mean && has_word(&self.text, spec.name))
            .collect()
    }

    fn reads(&self, stored: LakeTable) -> bool {
        self.names(stored)
            || match stored {
                LakeTable::Runs => !self.columns_of_runs().is_empty(),
                LakeTable::Threads => {
                    self.names(LakeTable::Nodes) || self.names(LakeTable::Processes)
                }
                _ => false,
            }
    }

    pub fn run(&self, session: Session<'_>) -> Result<Table> {
        let duckdb = DuckDb::find(session.watcher)?;
        let mut files = Vec::new();
        for table in LakeTable::stored().filter(|&table| self.reads(table)) {
            files.push((table, session.source.files(table, duckdb.folder())?));
        }
        // As a subquery, nothing but one query can stand.
        let ask = |views: &str, before: &str, after: &str| {
            duckdb.run(&format!("{views}{before}{}\n){after};\n", self.text))
        };

        const DESCRIBE: &str = "DESCRIBE FROM (\n";
        let mut views = views::of_files(&files, &self.columns_of_runs());
        let mut described = ask(&views, DESCRIBE, "")?;
        if described.as_ref().is_err_and(Failure::is_ambiguity) {
            // It joins `runs` itself.
            views = views::of_files(&files, &[]);
            described = ask(&views, DESCRIBE, "")?;
        }
        let described = described.map_err(|failure| match failure.kind.as_str() {
            "Parser" => not_one_query(),
            _ => failure.in_statement(&self.text, DESCRIBE.len()),
        })?;

        let file = duckdb.folder().join("result.parquet");
        let copy = format!(
            "COPY (SELECT {} FROM (\n",
            result::exact_columns(&described)
        );
        ask(
            &views,
            &copy,
            &format!(") TO {}", literal(&file.to_string_lossy())),
        )?
        .map_err(|failure| failure.in_statement(&self.text, copy.len()))?;
        result::read(&file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_semicolon_goes_with_the_comments_after_it() {
        assert_eq!(
            before_semicolon("SELECT ';' ;; -- it's done\n/* so */ "),
            "SELECT ';' "
        );
        assert_eq!(before_semicolon("SELECT 1; SELECT 2"), "SELECT 1; SELECT 2");
    }

    #[test]
    fn a_column_does_not_name_a_table() {
        let tree = serde_json::json!({
            "select_list": [{"column_names": ["threads"], "alias": "nodes"}],
            "from_table": {"table_name": "Runs"},
        });
        let mut statement = Statement {
            text: String::new(),
            mentions: BTreeSet::new(),
        };
        gather_mentions(&tree, &mut statement.mentions);
        let named: Vec<_> = LakeTable::ALL
            .into_iter()
            .filter(|&table| statement.names(table))
            .collect();
        assert_eq!(named, [LakeTable::Runs]);
    }
}
