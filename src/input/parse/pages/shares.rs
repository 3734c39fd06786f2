//! The columns that the tables of functions and of loops repeat for each run.

use super::OTHER_RUN;
use crate::input::parse::neighbours::Unusable;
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
    pub fn of(table: &TitledTable<'_>, kind: &str) -> Result<Self, Unusable> {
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
        let figure =
            |columns: &[usize]| columns.get(run).map_or(Ok(None), |&at| cells[at].figure());
        let (coverage_pct, threads) = (
            figure(&self.coverage)?.unwrap_or(0.0),
            figure(&self.threads)?,
        );
        let has_run =
            coverage_pct > 0.0 || threads.map_or(self.threads.is_empty(), |count| count > 0.0);
        let share = Share {
            coverage_pct,
            max_s: figure(&self.max)?,
            threads: threads.map(|count| count as i32),
        };
        Ok(has_run.then_some(share))
    }
}

/// These pages name no thread. But the hottest row's share of the run's time must lie between its
/// longest thread's time and that of all its threads, and the shares cannot exceed the whole.
pub(super) fn check(
    shares: impl Iterator<Item = Share> + Clone,
    run: &Run,
) -> Result<(), Unusable> {
    /// Coverage counts the threads that MAQAO hides.
    const SLACK: f64 = 1.25;
    const ROUNDING_S: f64 = 0.02;
    if shares
        .clone()
        .map(|share| share.coverage_pct - 0.005)
        .sum::<f64>()
        > 101.0
    {
        return Err("its rows take longer than the run".into());
    }
    let hottest = shares.max_by(|a, b| a.coverage_pct.total_cmp(&b.coverage_pct));
    let Some(Share {
        coverage_pct,
        max_s: Some(max_s),
        threads,
    }) = hottest
    else {
        return Ok(());
    };
    let longest_s = run
        .nodes
        .iter()
        .map(|node| node.facts.node_time_s)
        .fold(0.0, f64::max);
    let [least_s, most_s] =
        [-0.01, 0.01].map(|rounding| (coverage_pct + rounding) / 100.0 * run.summed_time_s());
    let threads = f64::from(threads.unwrap_or(run.facts.threads));
    let fits = max_s <= 1.01 * longest_s + ROUNDING_S
        && max_s <= SLACK * most_s + ROUNDING_S
        && least_s <= SLACK * threads * (max_s + ROUNDING_S);
    if fits { Ok(()) } else { Err(OTHER_RUN.into()) }
}
