//! The error for a name that means nothing, with a hint at what to type instead.

use super::scope::Scope;
use super::suggestions::{Suggestion, alternatives, columns_of, likeliest, offer};
use crate::base::error::{Error, quoted};
use crate::query::syntax::Node;
use crate::schema::LakeTable;
use crate::schema::sets::Set;

const MOST_TAGS_LISTED: usize = 8;

/// `tag.branch` or `param."Run Command"`, as a query must spell it.
fn member_suggestion(member: &str) -> Option<Suggestion> {
    let (set, key) = Set::of_member(member)?;
    // Some facts of `summary` are also columns, which are the better choice.
    if set.prefix == "summary" && LakeTable::Runs.column(key).is_some() {
        return None;
    }
    let is_plain = key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let name = if is_plain {
        member.to_owned()
    } else {
        set.member_name(&format!("\"{}\"", key.replace('"', "\"\"")))
    };
    let meaning = match set.prefix {
        "tag" => "one of your tags",
        "param" => "a parameter of the run",
        _ => "a fact from index.html",
    };
    Some(Suggestion {
        name,
        meaning: meaning.to_owned(),
    })
}

impl Scope<'_> {
    /// `name` is in lower case.
    pub fn unknown(&self, node: &Node, name: &str) -> Error {
        let tables = Vec::from_iter(
            LakeTable::ALL
                .into_iter()
                .filter(|table| table.column(name).is_some()),
        );
        if !tables.is_empty() {
            let message = format!("`{name}` is not a column of {}", self.table.name());
            let hint = self.hint_for_other_tables(name, &tables);
            return self.mistake(node, message).with_hint(hint);
        }
        let written = self.written(node);
        let message = format!("there is no column {}", quoted(written.trim_matches('"')));
        let hint = self.hint_for_unknown(name, written.starts_with('"'));
        self.mistake(node, message).with_hint(hint)
    }

    /// For a column that only these other `tables` have.
    fn hint_for_other_tables(&self, name: &str, tables: &[LakeTable]) -> String {
        if tables.contains(&LakeTable::Runs) {
            let table = self.table.name();
            return format!(
                "`{name}` is a figure of a whole run, so write `from runs` in place of \
                `from {table}`; to use both tables, join them in `ovq sql`"
            );
        }
        let suggestions = self.suggestions(name);
        let advice = if self.is_about_runs {
            "this option is about whole runs, and `ovq columns \"from runs\"` lists their columns"
                .to_owned()
        } else {
            let clauses = tables
                .iter()
                .map(|table| format!("`from {}`", table.name()));
            format!("`{name}` needs {}", alternatives(clauses))
        };
        if suggestions.is_empty() {
            advice
        } else {
            format!("{advice}; or did you mean {}?", offer(&suggestions))
        }
    }

    fn hint_for_unknown(&self, name: &str, is_in_quotes: bool) -> String {
        let mut items = self.items.iter().chain(&self.defaults);
        if items.any(|item| item.name == name && item.node.has_aggregate()) {
            return format!("`{name}` exists only after grouping, so test it with `having`");
        }
        if name == "count" {
            return "to count rows, write `count by COLUMN` or `show count()`; \
                to test the count of a group, write `having count > 5`"
                .to_owned();
        }
        if name == "speedup" {
            return "a speed-up sets runs against each other: use `ovq scaling` or `ovq compare`"
                .to_owned();
        }
        if let Some(hint) = hint_for_table(name) {
            return hint;
        }
        let suggestions = self.suggestions(name);
        let names_a_member = suggestions.iter().any(|found| found.name.contains('.'));
        if is_in_quotes && !names_a_member {
            return "\"double quotes\" make a name; text goes in 'single quotes'".to_owned();
        }
        if !suggestions.is_empty() {
            return format!("did you mean {}?", offer(&suggestions));
        }
        for table in LakeTable::ALL.into_iter().filter(|_| !self.is_about_runs) {
            let suggestions = likeliest(name, columns_of(table));
            if !suggestions.is_empty() {
                let table = table.name();
                let offer = offer(&suggestions);
                return format!("with `from {table}` you can use {offer}");
            }
        }
        let tags = self.known_members.iter();
        let tags = Vec::from_iter(tags.filter(|member| member.starts_with("tag.")));
        if tags.is_empty() {
            "`ovq columns` lists the columns; a tag is written as tag.NAME".to_owned()
        } else {
            let tags = crate::base::text::listed(tags, MOST_TAGS_LISTED);
            format!("`ovq columns` lists the columns; your tags are {tags}")
        }
    }

    /// The likeliest among the table's columns, the query's own names and the lake's tags.
    fn suggestions(&self, name: &str) -> Vec<Suggestion> {
        let items = self.items.iter().chain(&self.defaults);
        let given_names = items
            .filter(|item| item.is_renamed || item.node.has_aggregate())
            .filter(|item| !self.open_items.contains(&item.name))
            .map(|item| Suggestion {
                name: item.name.clone(),
                meaning: "a column of the result".to_owned(),
            });
        let members = self.known_members.iter();
        let members = members.filter_map(|member| member_suggestion(member));
        likeliest(
            name,
            columns_of(self.table).chain(given_names).chain(members),
        )
    }
}

/// For the name of a table that stands where a column must.
fn hint_for_table(name: &str) -> Option<String> {
    let table = LakeTable::named(name).ok()?.name();
    Some(format!(
        "`{table}` is a table: write `from {table}` to ask about it, and count() to count its rows"
    ))
}
