//! The report, which is one HTML page that needs no network, and the charts of single results.
//!
//! The page has a view for all runs, and one for each group, app and run that there is room for.
//! Every list in a view has a limit, so the page stays small however many runs there are.

mod answers;
mod apps;
mod builds;
mod chart;
mod commands;
mod core_hours;
pub(crate) mod curves;
mod decisions;
mod findings;
mod heat;
pub(crate) mod histories;
mod layout;
mod links;
#[cfg(feature = "python")]
pub(crate) mod notebook;
mod notes;
mod page;
pub(crate) mod run;
mod scatter;
mod slower;
mod tables;
mod views;

pub(crate) use commands::Source;
pub(crate) use page::page;

use crate::base::error::{Error, Result};
use crate::table::{Plot, Table};
use layout::{cap_remark, empty_section, label, section};
use page::Page;

impl Table {
    /// Draws the table as an SVG file. That works for the results of `compare` and `rank`, and for
    /// the answer to a query that has one key and columns of numbers.
    pub fn to_svg(&self) -> Result<String> {
        match &self.presentation.plot {
            Plot::None => Err(Error::usage("this result has no chart")),
            Plot::Rows => answers::columns(self, None),
            Plot::Groups { keys } => answers::columns(self, Some(*keys)),
            Plot::Pivot {
                keys,
                pivoted,
                aggregate,
            } => answers::pivot(self, *keys, pivoted, aggregate),
            Plot::Pairs { keys } => decisions::pairs(self, keys),
            Plot::Changes => decisions::changes(self),
            Plot::Ranking { candidates, metric } => decisions::ranking(self, candidates, metric),
            Plot::Standings { candidates } => decisions::standings(self, candidates),
        }
    }
}

fn check_has_rows(result: &Table) -> Result<()> {
    if result.is_empty() {
        let error = Error::not_found("the result has no rows, so there is nothing to draw");
        return Err(error.with_details(result.notes.clone()));
    }
    Ok(())
}
