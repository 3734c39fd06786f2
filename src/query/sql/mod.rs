//! DuckDB answers SQL. ovq finds the tables that a statement names, hands over their checked files,
//! and reads the result back as Parquet.

mod duckdb;
mod failure;
mod mentions;
mod result;
mod tokens;
mod views;
mod workspace;

pub(crate) use views::of_lake as views;

use super::Session;
use crate::base::error::{Error, ErrorKind, Result, quoted};
use crate::base::watcher::Watcher;
use crate::schema::{LakeTable, Spec};
use crate::table::Table;
use duckdb::{Answer, DuckDb, literal, path_literal};
use failure::Failure;
use mentions::{Mentions, has_word};
use serde_json::Value as Json;
use std::os::unix::fs::FileTypeExt;

/// Some functions, such as `enable_logging`, change a setting and so make DuckDB write files.
const LOCK_SETTINGS: &str = "SET lock_configuration = true;\n";

/// DuckDB 1.5.0 draws the answer of a bare DESCRIBE as a box, whatever the output mode is.
const DESCRIBE: &str = "FROM (DESCRIBE FROM (\n";

/// One statement that DuckDB can parse.
pub(crate) struct Statement {
    /// The statement, without a semicolon at its end.
    text: String,
    mentions: Mentions,
}

fn not_one_query() -> Error {
    Error::usage("ovq runs only one statement, and one that only reads")
        .with_hint("write a SELECT; -o writes its result to a file, and `ovq remove` deletes runs")
}

/// DuckDB's syntax tree of `text`. It is null if it is deeper than serde_json reads.
fn syntax_tree(text: &str, watcher: &Watcher) -> Result<Json> {
    let script = format!(
        "SELECT json_serialize_sql({})::VARCHAR AS tree;\n",
        literal(text)
    );
    let answer = DuckDb::find(watcher)?.run(&script)?;
    let rows = answer.map_err(Failure::into_error)?;
    match rows.first().and_then(|row| row["tree"].as_str()) {
        Some(tree) => Ok(serde_json::from_str(tree).unwrap_or_default()),
        None => {
            Err(Error::new(ErrorKind::Io, "DuckDB gave no answer").with_hint(failure::VERSION_HINT))
        }
    }
}

/// Fails for a pipe or a descriptor. DuckDB does not inherit those, and it reads each file twice:
/// once for the types of the result, and once for its rows.
fn refuse_pipe(path: &str) -> Result<()> {
    let is_descriptor = ["/dev/stdin", "/dev/fd/", "/proc/self/fd/"]
        .iter()
        .any(|prefix| path.starts_with(prefix));
    let is_stream = std::fs::metadata(path).is_ok_and(|file| {
        let kind = file.file_type();
        kind.is_fifo() || kind.is_char_device() || kind.is_socket()
    });
    if !is_descriptor && !is_stream {
        return Ok(());
    }
    let message = format!(
        "SQL cannot read {}, since it cannot read standard input or a pipe",
        quoted(path)
    );
    Err(Error::usage(message).with_hint("save the data in a file, and use that file"))
}

impl Statement {
    pub fn parse(text: &str, watcher: &Watcher) -> Result<Self> {
        if text.contains('\0') {
            return Err(
                Error::usage("the statement contains NUL bytes").with_hint("save it as UTF-8")
            );
        }
        let text = tokens::without_ending(text.trim_start_matches('\u{feff}'));
        let tree = syntax_tree(text, watcher)?;
        if tree["error_type"] == "parser" {
            return Err(Failure::from_json(&tree).in_statement(text, 0));
        }
        let mentions = match tree["statements"].as_array().map(Vec::as_slice) {
            Some([statement]) => Mentions::in_tree(statement),
            Some(_) => return Err(not_one_query()),
            // DuckDB gives no tree of a PIVOT.
            None => Mentions::in_text(text),
        };
        for path in &mentions.paths {
            refuse_pipe(path)?;
        }
        Ok(Self {
            text: text.to_owned(),
            mentions,
        })
    }

    fn names(&self, table: LakeTable) -> bool {
        self.mentions.has_word(table.name())
    }

    /// Whether the answer comes from the function files.
    pub fn needs_functions(&self) -> bool {
        LakeTable::of_profile().any(|table| self.names(table))
    }

    /// The user's files that it may read, also through a pattern.
    #[cfg(feature = "cli")]
    pub fn files(&self, watcher: &Watcher) -> Result<Vec<std::path::PathBuf>> {
        let mut files = Vec::new();
        for path in &self.mentions.paths {
            files.push(path.into());
            let is_local_pattern = path.contains(['*', '?', '[', '~']) && !path.contains("://");
            if !is_local_pattern {
                continue;
            }
            let script = format!("FROM glob({});\n", literal(path));
            // A pattern that DuckDB refuses here also fails the statement, before any output.
            let matches = DuckDb::find(watcher)?.run(&script)?.unwrap_or_default();
            let names = matches.iter().filter_map(|row| row["file"].as_str());
            files.extend(names.map(Into::into));
        }
        Ok(files)
    }

    /// The columns of `runs` that it may mean in `functions`, `thread_functions` and `loops`.
    fn borrowed_run_columns(&self) -> Vec<&'static Spec> {
        // A natural join would join on the borrowed columns too.
        if !self.needs_functions() || has_word(&self.text, "natural") {
            return Vec::new();
        }
        let mut columns = LakeTable::Runs.columns();
        columns.retain(|spec| spec.name != "run_id" && has_word(&self.text, spec.name));
        columns
    }

    /// Whether it needs the files of a stored table.
    fn reads(&self, table: LakeTable) -> bool {
        match table {
            _ if self.names(table) => true,
            LakeTable::Runs => !self.borrowed_run_columns().is_empty(),
            LakeTable::Threads => self.names(LakeTable::Nodes) || self.names(LakeTable::Processes),
            _ => false,
        }
    }

    pub fn run(&self, session: Session<'_>) -> Result<Table> {
        let duckdb = DuckDb::find(session.watcher)?;
        let mut files = Vec::new();
        for table in LakeTable::stored().filter(|&table| self.reads(table)) {
            files.push((table, session.source.files(table, duckdb.folder())?));
        }

        let mut views = views::of_files(&files, &self.borrowed_run_columns());
        let mut description = self.run_as_subquery(&duckdb, &views, DESCRIBE, "))")?;
        if description.as_ref().is_err_and(Failure::is_ambiguity) {
            // The statement joins `runs` itself, so the other tables must not borrow its columns.
            views = views::of_files(&files, &[]);
            description = self.run_as_subquery(&duckdb, &views, DESCRIBE, "))")?;
        }
        let description = description.map_err(|failure| self.error(failure, DESCRIBE))?;

        let result_file = duckdb.folder().join("result.parquet");
        let columns = result::exact_columns(&description);
        let before = format!("COPY (SELECT {columns} FROM (\n");
        let after = format!(")) TO {}", path_literal(&result_file));
        self.run_as_subquery(&duckdb, &views, &before, &after)?
            .map_err(|failure| self.error(failure, &before))?;
        result::read(&duckdb, &result_file)
    }

    /// Runs the statement between `before` and `after`. Only a single query is valid there.
    fn run_as_subquery(
        &self,
        duckdb: &DuckDb<'_>,
        views: &str,
        before: &str,
        after: &str,
    ) -> Result<Answer> {
        let statement = &self.text;
        duckdb.run(&format!(
            "{views}{LOCK_SETTINGS}{before}{statement}\n{after};\n"
        ))
    }

    /// The error for a failure of the statement as a subquery, with the text `before` it.
    fn error(&self, failure: Failure, before: &str) -> Error {
        if failure.is_syntax_error() || failure.is_locked_setting() {
            return not_one_query();
        }
        failure.in_statement(&self.text, before.len())
    }
}
