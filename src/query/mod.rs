//! Questions to answers. A text is parsed (`syntax`, or sqlparser), bound to a `plan` (`bind`, or
//! `sql`), and run (`engine`, the only module that names polars).

mod bind;
mod engine;
mod explain;
mod pivot;
mod plan;
mod runs;
#[cfg(feature = "sql")]
pub(crate) mod sql;
mod syntax;

pub(crate) use bind::{Choice, Column, Columns};
pub(crate) use engine::Session;
pub(crate) use engine::functions::time::parse as parse_time;
pub(crate) use runs::Chosen;

use crate::base::error::{Error, Result};
use crate::schema::{LakeTable, Value};
use crate::table::{Heading, Table};
use bind::Bound;

/// The longest query or statement. It has room for some 50,000 terms.
const MOST_BYTES: usize = 1 << 20;

fn check_length(text: &str) -> Result<()> {
    if text.len() <= MOST_BYTES {
        return Ok(());
    }
    Err(Error::usage(format!("the query is longer than the limit of {} KiB", MOST_BYTES >> 10))
        .with_hint("put a long list in a file, and join it in SQL with read_csv"))
}

/// A query that has been parsed and checked. docs/queries.md describes the language.
#[derive(Clone)]
pub struct Query(Bound);

impl Query {
    /// Fails with an [`Error::excerpt`](crate::Error::excerpt) that points at the mistake.
    pub fn parse(text: &str) -> Result<Self> {
        let bound = syntax::query(text).and_then(|clauses| Bound::new(text, clauses));
        bound.map(Self).map_err(|error| syntax::with_unit_hint(text, error))
    }

    /// Where the query would give every column of its table, gives those worth a person's glance.
    #[must_use]
    pub fn brief(mut self) -> Self {
        let Bound { brief, output, .. } = &mut self.0;
        if !brief.is_empty() {
            *output = brief
                .iter()
                .filter_map(|name| output.iter().find(|(own, _)| own.name == *name).cloned())
                .collect();
        }
        self
    }

    /// Whether the answer comes from the function files.
    pub(crate) fn needs_functions(&self) -> bool {
        self.0.table.is_of_profile()
    }

    pub(crate) fn run(&self, session: &Session<'_>) -> Result<Table> {
        let bound = &self.0;
        let mut table = session.table(
            &bound.plan(),
            bound.output.iter().map(|(heading, _)| heading.clone()).collect(),
        )?;
        if bound.is_pivot {
            table = pivot::widened(
                &table,
                bound.top,
                if bound.ends_with_count() { Value::Int(0) } else { Value::Null },
            )?;
        }
        table.presentation.spare.clone_from(&bound.spare);
        table.presentation.are_spares_unasked = true;
        if bound.spare.iter().any(|name| name == "worst_run") {
            table.presentation.captions_of_columns.push((
                "worst_run",
                "worst_run is the least balanced run, which need not be the most wasteful.",
            ));
        }
        table.presentation.stand_in =
            bound.for_people.as_ref().map(|order| Box::new(table.projected(order)));
        table.notes.extend(bound.note.clone());
        table.notes.extend(
            explain::other_spellings(bound, session)?
                .iter()
                .map(|found| format!("{}; {}", found.message, found.hint)),
        );
        let is_total = bound.grouping.as_ref().is_some_and(|grouping| grouping.keys.is_empty());
        if table.is_empty() && bound.top != Some(0)
            || is_total && !bound.conditions.is_empty() && is_blank(&table)
        {
            table.notes.extend(explain::emptiness(bound, session, table.is_empty())?);
        }
        Ok(table)
    }
}

/// Whether totals look like those of no rows.
fn is_blank(table: &Table) -> bool {
    table.rows().all(|row| {
        table.columns().all(|name| row.value(name).is_null() || row.number(name) == Some(0.0))
    })
}

/// All of a view, in the order in which its rows are stored.
pub(crate) fn view(table: LakeTable, session: &Session<'_>) -> Result<Table> {
    session.table(&plan::Plan::scan(table), Heading::all_of(table))
}

/// The columns of a table that are worth a person's glance.
pub(crate) fn brief_columns(table: LakeTable) -> Vec<String> {
    crate::table::names(bind::defaults::brief(table))
}
