//! Warnings, told once for each kind however many reports earn them.

use crate::base::error::{Warning, counted};

use std::collections::BTreeMap;

const MOST_LINES: usize = 20;

/// For each kind: the first source and its message, and how many sources there are.
#[derive(Default)]
pub(crate) struct Warnings(BTreeMap<String, (String, String, usize)>);

impl Warnings {
    pub fn add(&mut self, source: &str, warnings: impl IntoIterator<Item = Warning>) {
        // Of one file's warnings of a kind the last stands, which in a scaling study is the largest
        // run's.
        let last: BTreeMap<_, _> = warnings
            .into_iter()
            .map(|warning| (warning.kind, warning.message))
            .collect();
        for (kind, message) in last {
            let (first, told, count) = self.0.entry(kind).or_default();
            if *count == 0 || (source, &message) < (first, told) {
                (*first, *told) = (source.to_owned(), message);
            }
            *count += 1;
        }
    }

    pub fn lines(self) -> Vec<String> {
        let line = |(source, message, count): (String, String, usize)| match count {
            1 => format!("{source}: {message}"),
            _ => format!(
                "{source}: {message} (likewise in {})",
                counted(count - 1, "more report")
            ),
        };
        let untold = self.0.len().saturating_sub(MOST_LINES);
        let mut lines: Vec<_> = self.0.into_values().take(MOST_LINES).map(line).collect();
        if untold > 0 {
            lines.push(format!("and {}", counted(untold, "more warning")));
        }
        lines
    }
}
