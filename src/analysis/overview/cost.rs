//! What some runs cost, and what their core hours went into.

use crate::analysis::run::RunRow;
use crate::stats::ratio;

/// The columns that the runs must have, besides those of a [`RunRow`].
pub(super) const COLUMNS: [&str; 2] = ["idle_core_h", "wait_core_h"];

/// Sums over runs.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub runs: usize,
    pub core_h: Option<f64>,
    pub wasted_core_h: Option<f64>,
    /// Whether every run has a wall time. If not, `core_h` is a lower bound.
    pub is_cost_exact: bool,
    /// Whether every run also has its waiting. If not, `wasted_core_h` is a lower bound.
    pub is_waste_exact: bool,
    pub split: Split,
}

/// What the core hours went into. The parts add up to the cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Split {
    pub work: f64,
    /// The busy time of runs whose waiting is unknown.
    pub work_or_waiting: f64,
    pub waiting: f64,
    pub idle: f64,
}

impl Cost {
    pub(super) fn sum(runs: &[&RunRow<'_>]) -> Self {
        let is_cost_exact = runs.iter().all(|run| run.wall_time_s.is_some());
        Self {
            runs: runs.len(),
            core_h: sum_known(runs.iter().map(|run| run.core_h)),
            wasted_core_h: sum_known(runs.iter().map(|run| run.wasted_core_h)),
            is_cost_exact,
            is_waste_exact: is_cost_exact && runs.iter().all(|run| run.wait_pct.is_some()),
            split: Split::sum(runs),
        }
    }

    pub fn wasted_pct(&self) -> Option<f64> {
        ratio(100.0 * self.wasted_core_h?, self.core_h?)
    }
}

fn sum_known(hours: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    hours.flatten().reduce(|sum, hours| sum + hours)
}

impl Split {
    fn sum(runs: &[&RunRow<'_>]) -> Self {
        let mut split = Self::default();
        for run in runs {
            let wasted = run.wasted_core_h.unwrap_or(0.0);
            let busy = run.core_h.unwrap_or(0.0) - wasted;
            let idle = run.value("idle_core_h").as_f64().unwrap_or(0.0);
            split.idle += idle;
            split.waiting += wasted - idle;
            if run.value("wait_core_h").is_null() {
                split.work_or_waiting += busy;
            } else {
                split.work += busy;
            }
        }
        split
    }
}
