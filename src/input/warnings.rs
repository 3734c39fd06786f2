//! Warnings, each told once with a count, however many inputs cause it.

use super::files::{ABORTED, NO_THREAD, no_run};
use crate::base::error::{Warning, counted};
use std::collections::BTreeMap;

/// More lines would push the result off the screen.
const MOST_LINES: usize = 20;

#[derive(Default)]
pub(crate) struct Warnings {
    by_kind: BTreeMap<String, Repeated>,
}

/// One kind of warning. The source that sorts first speaks for all, so that the order in which
/// threads finish does not change the text.
struct Repeated {
    source: String,
    message: String,
    /// How many sources caused it.
    count: usize,
}

impl Warnings {
    pub fn add(&mut self, source: &str, warnings: impl IntoIterator<Item = Warning>) {
        // Of one file's warnings of a kind, the last one counts. In a scaling study that is the
        // largest run's.
        let last_of_each_kind: BTreeMap<_, _> = warnings
            .into_iter()
            .map(|warning| (warning.kind, warning.message))
            .collect();
        for (kind, message) in last_of_each_kind {
            let repeated = self.by_kind.entry(kind).or_insert_with(|| Repeated {
                source: source.to_owned(),
                message: message.clone(),
                count: 0,
            });
            repeated.count += 1;
            if (source, &message) < (repeated.source.as_str(), &repeated.message) {
                repeated.source = source.to_owned();
                repeated.message = message;
            }
        }
    }

    pub fn has_aborted_experiment(&self) -> bool {
        [ABORTED, NO_THREAD]
            .into_iter()
            .any(|reason| self.by_kind.contains_key(&no_run(reason).kind))
    }

    pub fn lines(self) -> Vec<String> {
        let kinds = self.by_kind.values();
        let mut lines: Vec<_> = kinds.take(MOST_LINES).map(Repeated::line).collect();
        let left_out = self.by_kind.len() - lines.len();
        if left_out > 0 {
            lines.push(format!("and {}", counted(left_out, "more warning")));
        }
        lines
    }
}

impl Repeated {
    fn line(&self) -> String {
        let mut line = format!("{}: {}", self.source, self.message);
        if self.count > 1 {
            line += &format!(" (the same for {})", counted(self.count - 1, "more input"));
        }
        line
    }
}
