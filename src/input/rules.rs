//! The `[[label]]` rules of ovq.toml. `api/rules.rs` applies them, since conditions need queries.

use crate::model::labels::Labels;

/// Labels for the runs that meet a condition.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub condition: String,
    pub labels: Labels,
    /// Where the condition is written, for messages.
    pub file: String,
    pub line: usize,
}

/// Rules in the order in which they apply.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub list: Vec<Rule>,
    /// The labels that flags give, which no rule changes.
    pub overriding: Labels,
}

impl Rules {
    /// Changes whenever a rule does, but not when it only moves to another line.
    pub fn fingerprint(&self) -> String {
        let rules = self.list.iter().map(|rule| (&rule.condition, &rule.labels));
        format!("{:?}", Vec::from_iter(rules))
    }
}
