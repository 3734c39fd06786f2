//! The tables and the files that a statement may read.

use super::tokens;
use serde_json::Value as Json;
use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Mentions {
    /// The statement's names and texts, except the names of columns.
    texts: BTreeSet<String>,
    /// What stands where a file or a pattern of files can.
    pub paths: BTreeSet<String>,
}

/// Whether `word` is one of the words of `text`, in any letter case.
pub(super) fn has_word(text: &str, word: &str) -> bool {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .any(|piece| piece.eq_ignore_ascii_case(word))
}

impl Mentions {
    /// Reads DuckDB's syntax tree. Only that says whether `threads` is a column or a table.
    pub fn in_tree(tree: &Json) -> Self {
        let mut mentions = Self::default();
        collect_texts(tree, &["column_names", "alias"], &mut mentions.texts);
        collect_paths(tree, &mut mentions.paths);
        mentions
    }

    /// For a statement without a tree. It may find too much, but not too little.
    pub fn in_text(statement: &str) -> Self {
        let mut paths = BTreeSet::from_iter(tokens::quoted_texts(statement));
        paths.retain(|text| text.contains(['.', '/']));
        Self {
            texts: BTreeSet::from([statement.to_owned()]),
            paths,
        }
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.texts.iter().any(|text| has_word(text, word))
    }
}

/// Adds every text in `tree` to `found`, except those below the `skipped_keys`.
fn collect_texts(tree: &Json, skipped_keys: &[&str], found: &mut BTreeSet<String>) {
    match tree {
        Json::String(text) => {
            found.insert(text.clone());
        }
        Json::Array(items) => {
            for item in items {
                collect_texts(item, skipped_keys, found);
            }
        }
        Json::Object(fields) => {
            for (key, field) in fields {
                if !skipped_keys.contains(&key.as_str()) {
                    collect_texts(field, skipped_keys, found);
                }
            }
        }
        _ => {}
    }
}

/// A file is named as a table, or in the first argument of a function such as `read_csv`.
fn collect_paths(tree: &Json, found: &mut BTreeSet<String>) {
    const KEYS_OF_SYNTAX: [&str; 6] = [
        "class",
        "type",
        "kind",
        "alias",
        "function_name",
        "qualified_name",
    ];
    if tree["type"] == "BASE_TABLE" {
        // Without quotes, `owners.csv` is the table `csv` in the schema `owners`.
        let parts = ["catalog_name", "schema_name", "table_name"].map(|key| tree[key].as_str());
        let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
        found.insert(itertools::join(parts, "."));
    }
    if tree["type"] == "TABLE_FUNCTION" {
        // DuckDB 1 calls the arguments `children`.
        for key in ["arguments", "children"] {
            collect_texts(&tree["function"][key][0], &KEYS_OF_SYNTAX, found);
        }
    }
    match tree {
        Json::Array(items) => items.iter().for_each(|item| collect_paths(item, found)),
        Json::Object(fields) => fields
            .values()
            .for_each(|field| collect_paths(field, found)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_does_not_name_a_table() {
        let mentions = Mentions::in_tree(&serde_json::json!({
            "select_list": [{"column_names": ["threads"], "alias": "nodes"}],
            "from_table": {"type": "BASE_TABLE", "table_name": "Runs"},
        }));
        assert!(mentions.has_word("runs"));
        assert!(!mentions.has_word("threads") && !mentions.has_word("nodes"));
    }
}
