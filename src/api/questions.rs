//! Queries that need the lake for more than their rows: for a hint, or for a gate's verdict.

use super::Lake;
use crate::base::error::Result;
use crate::query::Query;
use crate::table::Table;

impl Lake {
    /// Answers a query whose rows break a limit, such as `where balance < 0.8`. So an empty table
    /// means that the runs pass. Unlike [`Lake::query`], it fails if there is no run to ask about.
    pub fn violations(&self, query: &Query) -> Result<Table> {
        self.answer(|session| query.run_as_gate(session))
    }

    /// The names such as `tag.branch` that some run has. They serve only for hints, so a lake that
    /// cannot be read has none.
    pub(crate) fn member_names(&self) -> Vec<String> {
        self.ask(|session| session.member_names())
            .unwrap_or_default()
    }
}
