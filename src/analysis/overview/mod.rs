//! Many runs at a glance: what a report is made from.
//!
//! The lake is read once, here. [`Analyses`] then answers for any part of the runs from memory.

mod analyses;
mod app;
mod cost;
mod group;
mod options;
mod portraits;

pub(crate) use analyses::{Analyses, BUILD_COLUMNS};
pub(crate) use app::App;
pub(crate) use cost::Cost;
pub(crate) use group::Group;
pub use options::ReportOptions;

use super::diagnosis::{Detail, Evidence, Figures};
use super::run::{self, RunRow};
use super::scaling::Study;
use crate::base::error::Result;
use crate::query::{Chosen, Columns};
use crate::schema::Date;
use crate::table::Table;
use std::ops::RangeInclusive;

/// How far `useful_balance` must lie below `balance` for a run to hide imbalance.
pub(crate) const HIDDEN: f64 = 0.1;
/// The columns of a list of runs.
pub(crate) const RUN_COLUMNS: [&str; 11] = [
    "run_id",
    "app",
    "run_date",
    "compiler",
    "workers",
    "wall_time_s",
    "balance",
    "useful_balance",
    "wait_pct",
    "core_h",
    "wasted_core_h",
];
pub(crate) const APPS_QUERY: &str = "groupby app sort wasted_core_h desc, balance";

pub(crate) struct Overview<'a> {
    /// The table that the runs were read from.
    pub table: &'a Table,
    /// In the order of their sources, like the runs of each app and group.
    pub runs: Vec<&'a RunRow<'a>>,
    /// The condition that chose the runs.
    pub condition: Option<String>,
    pub options: &'a ReportOptions,
    pub cost: Cost,
    /// The answer to [`APPS_QUERY`].
    pub summary: Table,
    /// The most wasteful comes first.
    pub apps: Vec<App<'a>>,
    /// The groups of `--by`. The most wasteful comes first.
    pub groups: Vec<Group<'a>>,
    pub analyses: Analyses<'a>,
    /// What must be said of the lake's state.
    pub warning: Option<String>,
}

/// Calls `present` with the overview of the chosen runs.
pub(crate) fn overview<T>(
    chosen: Chosen<'_>,
    options: &ReportOptions,
    present: impl FnOnce(Overview<'_>) -> Result<T>,
) -> Result<T> {
    let table = read_table(chosen, options)?;
    let rows = run::read(chosen, &table)?;
    let evidence = Evidence::read(chosen, &rows, Detail::ForFixes)?;
    let runs = Vec::from_iter(&rows);
    present(Overview {
        table: &table,
        condition: chosen.condition(),
        options,
        cost: Cost::sum(&runs),
        summary: chosen.query(APPS_QUERY)?,
        apps: app::gather(chosen, &runs, &evidence.figures)?,
        groups: group::gather(&runs, &options.group_keys().names()),
        analyses: Analyses::new(chosen, &table, &evidence, options),
        warning: chosen.warning(),
        runs,
    })
}

/// Reads the runs with the columns of every analysis.
fn read_table(chosen: Chosen<'_>, options: &ReportOptions) -> Result<Table> {
    let names = [&RUN_COLUMNS[..], &cost::COLUMNS, &BUILD_COLUMNS].concat();
    let shown = Columns::parse(&names.join(", "))?;
    let scaling = Study::default().keys()?;
    let figures = Columns::for_row::<Figures<'_>>()?;
    let mut columns = vec![options.group_keys(), &shown, &scaling, &figures];
    columns.extend(options.along.as_ref().map(|along| along.columns()));
    run::table(chosen, &columns)
}

impl<'a> Overview<'a> {
    /// The first and the last date of the runs.
    pub fn period(&self) -> Option<RangeInclusive<Date>> {
        let days = || self.runs.iter().filter_map(|run| Some(run.run_date?.0));
        Some(Date(days().min()?)..=Date(days().max()?))
    }

    /// The runs with more than one worker, which are those that have a balance.
    pub fn parallel_runs(&self) -> Vec<&'a RunRow<'a>> {
        let runs = self.runs.iter().copied();
        runs.filter(|run| run.balance.is_some()).collect()
    }

    /// The runs with the lowest `balance`, or `useful_balance` where that is lower.
    pub fn least_balanced(&self, count: usize) -> Vec<&'a RunRow<'a>> {
        let mut runs = self.parallel_runs();
        runs.sort_by(|a, b| lower_balance(a).total_cmp(&lower_balance(b)));
        runs.truncate(count);
        runs
    }
}

fn lower_balance(run: &RunRow<'_>) -> f64 {
    let balances = [run.balance, run.useful_balance];
    balances.into_iter().flatten().fold(1.0, f64::min)
}
