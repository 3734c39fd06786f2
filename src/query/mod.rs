//! Questions to answers: text, to a checked plan, to polars. Only this module names polars.

mod aggregate;
mod clauses;
mod cursor;
mod defaults;
mod explain;
mod expression;
mod frame;
mod functions;
mod grouping;
mod operators;
mod plan;
mod run;
mod scope;
mod selection;
mod sql;
mod syntax;
mod tables;

pub(crate) use functions::parse_set;
pub(crate) use selection::Columns;
pub use selection::Selection;

use crate::base::error::Result;
use crate::lake::Lake;
use crate::table::Table;
use plan::Plan;

/// A query that has been parsed and checked. docs/queries.md describes the language.
#[derive(Clone)]
pub struct Query(Plan);

impl Query {
    /// Fails with an [`Error::excerpt`](crate::Error::excerpt) that points at the mistake.
    pub fn parse(text: &str) -> Result<Self> {
        Plan::new(text, clauses::query(text)?).map(Self)
    }

    /// Where the query would give every column of its table, gives those worth a person's glance.
    #[must_use]
    pub fn brief(mut self) -> Self {
        let Plan { brief, output, .. } = &mut self.0;
        if !brief.is_empty() {
            *output = brief
                .iter()
                .filter_map(|name| output.iter().find(|(own, _)| own == name).cloned())
                .collect();
        }
        self
    }
}

impl Lake {
    /// Answers a query. One about runs reads no thread.
    pub fn query(&self, query: &Query) -> Result<Table> {
        self.with_tables(|tables| query.0.run(tables))
    }

    /// Answers a SELECT in polars SQL over `runs`, `nodes`, `processes` and `threads`.
    pub fn sql(&self, statement: &str) -> Result<Table> {
        self.with_tables(|tables| sql::run(statement, tables))
    }
}
