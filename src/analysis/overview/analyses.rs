//! `advise`, `rank`, `scaling` and `trend` on any part of a report's runs.
//!
//! Each takes the same steps as its command takes after reading the lake. So it finds what that
//! command finds when `--where` chooses those runs, notes included. Findings borrow a copy of the
//! runs, so they are handed to a closure, and only one copy is in memory at a time.

use super::ReportOptions;
use crate::analysis::advice;
use crate::analysis::diagnosis::Evidence;
use crate::analysis::matching::Runs;
use crate::analysis::rank::{self, RankOptions};
use crate::analysis::run::RunRow;
use crate::analysis::scaling::{self, Study};
use crate::analysis::trend::{self, Explainer, TrendOptions};
use crate::base::error::Result;
use crate::query::Chosen;
use crate::table::{Table, names};

/// The columns that tell one build from another.
pub(crate) const BUILD_COLUMNS: [&str; 3] = ["compiler", "opt_level", "variant"];

pub(crate) struct Analyses<'a> {
    pub(super) chosen: Chosen<'a>,
    pub(super) evidence: &'a Evidence<'a>,
    table: &'a Table,
    options: &'a ReportOptions,
    explainer: Explainer<'a>,
}

impl<'a> Analyses<'a> {
    pub(super) fn new(
        chosen: Chosen<'a>,
        table: &'a Table,
        evidence: &'a Evidence<'a>,
        options: &'a ReportOptions,
    ) -> Self {
        Self {
            chosen,
            evidence,
            table,
            options,
            explainer: Explainer::new(chosen),
        }
    }

    /// `runs` must be in the order of their sources.
    fn select(&self, runs: &[&RunRow<'a>]) -> Runs<'a> {
        Runs::new(self.table, runs.iter().copied().cloned().collect())
    }

    /// Sums the findings over the runs that agree in `keys`.
    pub fn advise<T>(
        &self,
        runs: &[&RunRow<'a>],
        keys: Vec<String>,
        present: impl FnOnce(&advice::Findings<'_>) -> T,
    ) -> T {
        let mut runs = self.select(runs);
        runs.order_along(self.options.along.as_ref());
        runs.infer_keys();
        present(&advice::Findings::new(
            self.evidence,
            &runs,
            keys,
            self.options.counts_all,
        ))
    }

    /// The candidates are the values of [`BUILD_COLUMNS`].
    pub fn rank_builds<T>(
        &self,
        runs: &[&RunRow<'a>],
        present: impl FnOnce(&rank::Findings<'_>) -> T,
    ) -> Result<T> {
        let options = RankOptions::default();
        let field = rank::Field::new(self.select(runs), names(&BUILD_COLUMNS), &options)?;
        Ok(present(&rank::Findings::new(&field)))
    }

    pub fn scaling<T>(
        &self,
        runs: &[&RunRow<'a>],
        present: impl FnOnce(&scaling::Findings<'_>) -> Result<T>,
    ) -> Result<T> {
        let prepared = scaling::Prepared::new(self.select(runs), &Study::default())?;
        present(&scaling::Findings::new(&prepared, None))
    }

    pub fn trend<T>(
        &self,
        runs: &[&RunRow<'a>],
        present: impl FnOnce(&trend::Findings<'_>) -> Result<T>,
    ) -> Result<T> {
        let options = TrendOptions {
            along: self.options.along.clone(),
            ..TrendOptions::default()
        };
        let placed = trend::Placed::new(self.select(runs), &options)?;
        present(&trend::Findings::new(&self.explainer, &placed, &options)?)
    }
}
