//! The columns that the tables of functions and of loops repeat for each run.

use super::OTHER_RUN;
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::neighbours::quality::exceed_the_run;
use crate::input::parse::tables::{Cell, TitledTable};
use crate::model::Run;

/// What one run spent in a function or a loop.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// Of the run's summed time.
    pub coverage_pct: f64,
    pub max_s: Option<f64>,
    pub threads: Option<i32>,
}

pub(super) struct ShareColumns {
    coverage: Vec<usize>,
    max: Vec<usize>,
    threads: Vec<usize>,
}

impl ShareColumns {
    /// `kind` is `Inclusive` or `Exclusive`, which later versions tell apart.
    pub fn new(table: &TitledTable<'_>, kind: &str) -> Result<Self, Unusable> {
        let coverage = table.columns_of_runs(&[&format!("{kind} Coverage "), "Coverage "]);
        if coverage.is_empty() {
            return Err("it has no column `Coverage`".into());
        }
        let max = [
            &format!("Max {kind} Time Over Threads "),
            "Max Time Over Threads ",
        ];
        Ok(Self {
            coverage,
            max: table.columns_of_runs(&max),
            threads: table.columns_of_runs(&["Nb Threads"]),
        })
    }

    pub fn runs(&self) -> usize {
        self.coverage.len()
    }

    /// `None` if the row did not run in this `run`.
    pub fn read(&self, cells: &[Cell<'_>], run: usize) -> Result<Option<Share>, Unusable> {
        let figure = |columns: &[usize]| {
            columns
                .get(run)
                .map_or(Ok(None), |&column| cells[column].figure())
        };
        let coverage_pct = figure(&self.coverage)?.unwrap_or(0.0);
        let threads = figure(&self.threads)?;
        // A tiny share is rounded to 0. The count of threads then tells, if the page has one.
        let has_threads = threads.map_or(self.threads.is_empty(), |count| count > 0.0);
        let has_run = coverage_pct > 0.0 || has_threads;
        let share = Share {
            coverage_pct,
            max_s: figure(&self.max)?,
            threads: threads.map(|count| count as i32),
        };
        Ok(has_run.then_some(share))
    }
}

/// Coverage also counts the threads that MAQAO hides, so it can be off by this factor.
const HIDDEN_FACTOR: f64 = 1.25;
/// A function's longest time can pass that of the topology page by this factor.
const SAMPLING_FACTOR: f64 = 1.01;
const ROUNDING_S: f64 = 0.02;
const ROUNDING_PCT: f64 = 0.01;

/// Fails if the `shares` cannot be those of `run`. These pages name no thread, so only their figures
/// can show that.
pub(super) fn check(
    shares: impl Iterator<Item = Share> + Clone,
    run: &Run,
) -> Result<(), Unusable> {
    if exceed_the_run(shares.clone().map(|share| share.coverage_pct)) {
        return Err("its rows take longer than the run".into());
    }
    let hottest = shares.max_by(|a, b| a.coverage_pct.total_cmp(&b.coverage_pct));
    if hottest.is_some_and(|hottest| !hottest.fits(run)) {
        return Err(OTHER_RUN.into());
    }
    Ok(())
}

impl Share {
    /// Whether the row's share of the run lies between the time of its longest thread, and that
    /// time for each of its threads.
    fn fits(self, run: &Run) -> bool {
        let Some(max_s) = self.max_s else {
            return true;
        };
        let node_times = run.nodes.iter().map(|node| node.facts.node_time_s);
        let longest_thread_s = node_times.fold(0.0, f64::max);
        let summed_time_s = run.summed_time_s();
        let least_s = (self.coverage_pct - ROUNDING_PCT) / 100.0 * summed_time_s;
        let most_s = (self.coverage_pct + ROUNDING_PCT) / 100.0 * summed_time_s;
        let threads = f64::from(self.threads.unwrap_or(run.facts.threads));
        max_s <= SAMPLING_FACTOR * longest_thread_s + ROUNDING_S
            && max_s <= HIDDEN_FACTOR * most_s + ROUNDING_S
            && least_s <= HIDDEN_FACTOR * threads * (max_s + ROUNDING_S)
    }
}
