//! Answers questions. `syntax` parses a query, `bind` turns it into a `plan` of polars expressions,
//! and `engine` runs that. `sql` hands a statement to DuckDB.

mod bind;
mod engine;
mod explain;
mod kernels;
mod pivot;
mod plan;
mod probe;
mod runs;
#[cfg(feature = "sql")]
pub(crate) mod sql;
mod syntax;
mod typed;
mod versions;

pub(crate) use bind::{Choice, Column, Columns};
pub(crate) use engine::Session;
pub(crate) use runs::Chosen;

use crate::base::error::{Error, Result};
use crate::schema::LakeTable;
use crate::table::{Plot, Table};
use plan::{OrderedMember, Plan};
use typed::{Named, Typed};

/// The longest query. It has room for a list of some 2,000 whole run ids.
const MOST_BYTES: usize = 64 << 10;

fn check_length(text: &str) -> Result<()> {
    if text.len() <= MOST_BYTES {
        return Ok(());
    }
    Err(Error::usage(format!(
        "the query is longer than the limit of {} KiB",
        MOST_BYTES >> 10
    ))
    .with_hint("put a long list in a file, and join it in SQL with read_csv"))
}

/// A query that has been parsed and checked. docs/queries.md describes the language.
#[derive(Clone)]
pub struct Query {
    plan: Plan,
    /// The columns that people are shown, if the query gives every column of its table.
    brief: Vec<String>,
    /// The default columns that a narrow terminal leaves out, the least important first.
    spare: Vec<String>,
    /// The columns that it gives by default, and does not name anywhere.
    unasked: Vec<String>,
    /// The columns of `groupby`, and last that of `pivot`.
    keys: Vec<String>,
    /// Whether it says in which order it wants its rows.
    asks_for_order: bool,
    /// Whether it says `top N`, but has no order, not even by default.
    has_unranked_top: bool,
    /// Whether the last key's values become columns. `top` then counts the rows after that.
    is_pivot: bool,
    /// The tags that it puts in order, besides those in its conditions.
    ordered_members: Vec<OrderedMember>,
    /// Says how a short form was understood.
    note: Option<String>,
}

impl Query {
    /// Fails with an [`Error::excerpt`](crate::Error::excerpt) that points at the mistake.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_knowing(text, &[])
    }

    /// As [`Query::parse`], with hints that can offer the `known_members`, such as `tag.branch`.
    pub(crate) fn parse_knowing(text: &str, known_members: &[String]) -> Result<Self> {
        syntax::query(text)
            .and_then(|clauses| bind::query(text, clauses, known_members))
            .map_err(|error| syntax::with_unit_hint(text, error))
    }

    /// If the query would give every column of its table, keeps only the most useful ones.
    #[must_use]
    pub(crate) fn brief(mut self) -> Self {
        if !self.brief.is_empty() {
            let output = &self.plan.output;
            self.plan.output = self
                .brief
                .iter()
                .filter_map(|name| output.iter().find(|column| column.name == *name))
                .cloned()
                .collect();
        }
        self
    }

    /// Whether the answer comes from the function files.
    pub(crate) fn needs_functions(&self) -> bool {
        self.plan.table.is_of_profile()
    }

    /// Answers a user's query. Its notes also warn of answers that are easy to misread.
    pub(crate) fn run(&self, session: Session<'_>) -> Result<Table> {
        let table = self.rows(session)?;
        let mut notes = explain::unset_members(&self.plan, &table, session)?;
        let rows = table.len();
        if self.has_unranked_top && rows > 0 && self.plan.top == Some(rows) {
            notes.push(format!(
                "these are the first rows, and not the largest; to rank them, write `top {rows} by COLUMN`"
            ));
        }
        Ok(table.noting(notes))
    }

    /// As [`Query::run`], but a gate must not pass because there was nothing to look at.
    pub(crate) fn run_as_gate(&self, session: Session<'_>) -> Result<Table> {
        explain::check_has_rows(self.plan.table, session)?;
        self.run(session)
    }

    fn rows(&self, session: Session<'_>) -> Result<Table> {
        let plan = &self.plan;
        versions::check_order(session, plan, &self.ordered_members)?;
        let mut table = if self.is_pivot {
            pivot::run(plan, session)?
        } else {
            session.table(plan)?
        };
        self.set_presentation(&mut table);
        table.notes.extend(self.note.clone());

        let lacks_rows = table.is_empty() && plan.top != Some(0);
        let is_total_of_nothing =
            plan.is_total() && !plan.conditions.is_empty() && is_blank(&table);
        if lacks_rows || is_total_of_nothing {
            let reason = explain::why_empty(plan, session, table.is_empty())?;
            table.notes.extend(reason);
        }
        Ok(table.with_plot(self.plot()))
    }

    fn plot(&self) -> Plot {
        let keys = match (&self.plan.grouping, &self.plan.leaders) {
            (Some(grouping), _) => grouping.keys.len(),
            (None, Some(leaders)) => leaders.keys.len(),
            (None, None) => return Plot::Rows,
        };
        match &self.plan.output[..] {
            [.., pivoted, aggregate] if self.is_pivot => Plot::Pivot {
                keys: keys - 1,
                pivoted: pivoted.name.clone(),
                aggregate: aggregate.name.clone(),
            },
            _ => Plot::Groups { keys },
        }
    }

    fn set_presentation(&self, table: &mut Table) {
        // Serial runs have no balance. If there are some, a reader must see how many runs it is of.
        let has_serial_runs = table.heading("parallel_runs").is_some()
            && table
                .rows()
                .any(|row| row.get("parallel_runs") != row.get("runs"));
        let fitting = &mut table.presentation.fitting;
        fitting.unasked = self.unasked.clone();
        fitting.spare = self.spare.clone();
        fitting.are_spares_unasked = true;
        if has_serial_runs {
            fitting.spare.retain(|name| name != "parallel_runs");
        }
    }
}

/// Whether every cell is null or zero, as in the totals of no rows.
fn is_blank(table: &Table) -> bool {
    let columns = 0..table.headings.len();
    table
        .rows()
        .flat_map(|row| columns.clone().map(move |column| row.cell(column)))
        .all(|cell| cell.is_null() || cell.as_f64() == Some(0.0))
}

/// All of `nodes` or `processes`, in the order in which their threads are stored.
pub(crate) fn view(table: LakeTable, session: Session<'_>) -> Result<Table> {
    let output = table
        .columns()
        .into_iter()
        .map(|spec| Named::new(spec.name, Typed::column(spec)))
        .collect();
    session.table(&Plan {
        output,
        ..Plan::all_rows(table)
    })
}

/// The columns of a table that are most useful to people.
pub(crate) fn brief_columns(table: LakeTable) -> Vec<String> {
    crate::table::names(bind::defaults::brief(table))
}
