//! Questions to answers. A query is parsed (`syntax`), bound to a `plan` of polars' expressions
//! (`bind`), and run (`engine`). A statement of `sql` goes to DuckDB.

mod bind;
mod engine;
mod explain;
mod kernels;
mod pivot;
mod plan;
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
use crate::schema::{LakeTable, Value};
use crate::table::{Plot, Table};
use plan::{OrderedMember, Plan};
use typed::Typed;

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
    /// If the output is all of the table: the columns that a person would want of it.
    brief: Vec<String>,
    /// Columns that the query did not ask for by name, the least important first.
    spare: Vec<String>,
    /// The columns that it gives by default, and does not name anywhere.
    unasked: Vec<String>,
    /// The columns of `groupby`, and last that of `pivot`.
    keys: Vec<String>,
    /// Whether it says in which order it wants its rows.
    asks_for_order: bool,
    /// Whether it says `top N`, but has no order, not even by default.
    has_unranked_top: bool,
    /// Whether the last key's values become columns. `top` then counts the rows that makes.
    is_pivot: bool,
    /// Besides those of its conditions.
    ordered_members: Vec<OrderedMember>,
    /// How a shorthand was understood.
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

    /// Where the query would give every column of its table, gives those worth a person's glance.
    #[must_use]
    pub(crate) fn brief(mut self) -> Self {
        if !self.brief.is_empty() {
            let column = |name: &String| {
                self.plan
                    .output
                    .iter()
                    .find(|(own, _)| own == name)
                    .cloned()
            };
            self.plan.output = self.brief.iter().filter_map(column).collect();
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
        versions::check_order(
            session,
            (plan.table, &plan.conditions),
            &self.ordered_members,
        )?;
        let mut table = if self.is_pivot {
            let long = session.table(&Plan {
                top: None,
                ..plan.clone()
            })?;
            let blank = if plan.ends_with_count() {
                Value::Int(0)
            } else {
                Value::Null
            };
            pivot::widened(&long, plan.top, blank)?
        } else {
            session.table(plan)?
        };
        table.presentation.fitting.unasked = self.unasked.clone();
        table.presentation.fitting.spare.clone_from(&self.spare);
        // The balances are then of fewer runs than the other figures.
        if table.heading("parallel_runs").is_some()
            && table
                .rows()
                .any(|row| row.get("parallel_runs") != row.get("runs"))
        {
            table
                .presentation
                .fitting
                .spare
                .retain(|name| name != "parallel_runs");
        }
        table.presentation.fitting.are_spares_unasked = true;
        table.notes.extend(self.note.clone());
        let is_total = plan
            .grouping
            .as_ref()
            .is_some_and(|grouping| grouping.keys.is_empty());
        if table.is_empty() && plan.top != Some(0)
            || is_total && !plan.conditions.is_empty() && is_blank(&table)
        {
            table
                .notes
                .extend(explain::emptiness(plan, session, table.is_empty())?);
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
            [.., (pivoted, _), (aggregate, _)] if self.is_pivot => Plot::Pivot {
                keys: keys - 1,
                pivoted: pivoted.clone(),
                aggregate: aggregate.clone(),
            },
            _ => Plot::Groups { keys },
        }
    }
}

/// Whether totals look like those of no rows.
fn is_blank(table: &Table) -> bool {
    let is_blank = |cell: Value<'_>| cell.is_null() || cell.as_f64() == Some(0.0);
    table
        .rows()
        .all(|row| (0..table.headings.len()).all(|column| is_blank(row.cell(column))))
}

/// All of a view, in the order in which its rows are stored.
pub(crate) fn view(table: LakeTable, session: Session<'_>) -> Result<Table> {
    let columns = table.columns().into_iter();
    let output = columns
        .map(|spec| (spec.name.to_owned(), Typed::column(spec)))
        .collect();
    session.table(&Plan {
        output,
        ..Plan::of(table)
    })
}

/// The columns of a table that are worth a person's glance.
pub(crate) fn brief_columns(table: LakeTable) -> Vec<String> {
    crate::table::names(bind::defaults::brief(table))
}
