//! What runs cost, and the groups of `report --by`.

use crate::analysis::run::Run;
use crate::analysis::run::RunRow;
use crate::analysis::{advice, groups};
use crate::stats::{largest_first, ratio};

/// Sums over runs.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub runs: usize,
    pub core_h: Option<f64>,
    pub wasted_core_h: Option<f64>,
    /// Whether every run has its wall time, and its categories. Else the sums are lower bounds.
    pub is_exact: [bool; 2],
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

impl Split {
    /// The columns that the runs must have.
    pub(super) const COLUMNS: &str = "idle_core_h, wait_core_h";

    fn sum(runs: &[Run<'_>]) -> Self {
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

impl Cost {
    pub(super) fn of(runs: &[Run<'_>]) -> Self {
        let sum = |hours: fn(&Run<'_>) -> Option<f64>| {
            runs.iter().filter_map(hours).reduce(|sum, own| sum + own)
        };
        Self {
            runs: runs.len(),
            core_h: sum(|run| run.core_h),
            wasted_core_h: sum(|run| run.wasted_core_h),
            is_exact: [
                runs.iter().all(|run| run.wall_time_s.is_some()),
                runs.iter().all(|run| run.wait_pct.is_some()),
            ],
            split: Split::sum(runs),
        }
    }

    pub fn wasted_pct(&self) -> Option<f64> {
        ratio(100.0 * self.wasted_core_h?, self.core_h?)
    }
}

pub(crate) struct Group<'a> {
    /// Any of its runs, for the values of the keys.
    pub first: Run<'a>,
    pub cost: Cost,
    /// The most wasteful first.
    pub apps: Vec<(&'a str, Cost)>,
}

pub(crate) struct Groups<'a> {
    /// The most wasteful first.
    pub groups: Vec<Group<'a>>,
    /// With the groups' keys.
    pub advice: advice::Findings<'a>,
}

impl<'a> Groups<'a> {
    pub(super) fn of(runs: &'a [RunRow<'a>], advice: advice::Findings<'a>) -> Self {
        let group = |runs: Vec<Run<'a>>| {
            let by_app = groups::group(runs.iter().copied(), &["app"]).into_iter();
            let mut apps: Vec<_> = by_app.map(|runs| (runs[0].app, Cost::of(&runs))).collect();
            apps.sort_by(|a, b| largest_first(a.1.wasted_core_h, b.1.wasted_core_h));
            Group {
                first: runs[0],
                cost: Cost::of(&runs),
                apps,
            }
        };
        let mut groups: Vec<_> = groups::group(runs, &advice.keys)
            .into_iter()
            .map(group)
            .collect();
        groups.sort_by(|a, b| largest_first(a.cost.wasted_core_h, b.cost.wasted_core_h));
        Self { groups, advice }
    }
}
