//! Runs a plan on polars. The runs fit into one frame. The rows of the other tables come in chunks
//! of one row group. docs/architecture.md says which steps ovq does itself, and why.

mod aggregate;
mod arrays;
mod chunks;
mod group;
mod order;
mod pool;
mod quantile;
mod scan;
mod views;

pub(super) use scan::read_stored;

use super::kernels;
use super::plan::Plan;
use super::typed::Named;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::watcher::Watcher;
use crate::lake::Source;
use crate::table::{Heading, Table};
use polars::prelude::{DataFrame, LazyFrame, PolarsResult};
use scan::Rows;

/// The runs that questions are about, and the watcher that can call the work off.
#[derive(Clone, Copy)]
pub(crate) struct Session<'a> {
    pub source: &'a dyn Source,
    pub watcher: &'a Watcher,
}

impl Session<'_> {
    pub(super) fn table(self, plan: &Plan) -> Result<Table> {
        let headings = plan
            .output
            .iter()
            .map(|Named { name, typed }| Heading::new(name, typed.ty, typed.meaning));
        let batch = pool::run(|| {
            let rows = Rows::chosen_by(plan, self)?;
            let result = match &plan.grouping {
                Some(grouping) => order::result(plan, group::groups(&rows, grouping)?)?,
                None => order::listing(plan, &rows)?,
            };
            arrays::to_arrow(&result.columns()[..plan.output.len()])
        })?;
        Ok(Table::new(headings.collect(), vec![batch]))
    }
}

/// Runs the `steps`. `LazyFrame::collect` would obey environment variables that ask for the streaming
/// engine, which ovq does not have.
fn collect(steps: LazyFrame) -> Result<DataFrame> {
    steps._collect_post_opt(|_, _, _, _| Ok(())).or_bug()
}

trait OrBug<T> {
    fn or_bug(self) -> Result<T>;
}

/// A bound plan has no mistake left. So unless a kernel refuses a value, what fails in polars is
/// ovq's fault.
impl<T> OrBug<T> for PolarsResult<T> {
    fn or_bug(self) -> Result<T> {
        self.map_err(|error| kernels::refused(&error).map_or_else(|| bug(error), Error::usage))
    }
}

fn bug(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Io, "ovq has hit a bug in its query engine")
        .because(cause.to_string())
        .with_hint("please report it with the query; `ovq sql` can answer meanwhile")
}
