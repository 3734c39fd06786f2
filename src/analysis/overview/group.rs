//! What runs cost, and the groups of `report --by`.

use crate::analysis::diagnosis::Diagnosis;
use crate::analysis::{advice, groups};
use crate::stats::ratio;
use crate::table::{Row, Table};

/// Sums over runs. The core hours are `None` if no run has a wall time.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub runs: usize,
    pub core_h: Option<f64>,
    pub wasted_core_h: Option<f64>,
}

impl Cost {
    pub(super) fn of<'a>(runs: impl Iterator<Item = Row<'a>> + Clone) -> Self {
        let sum = |column| {
            runs.clone().filter_map(|run| run.number(column)).reduce(|sum, hours| sum + hours)
        };
        Self {
            runs: runs.clone().count(),
            core_h: sum("core_h"),
            wasted_core_h: sum("wasted_core_h"),
        }
    }

    pub fn wasted_pct(&self) -> Option<f64> {
        ratio(100.0 * self.wasted_core_h?, self.core_h?)
    }

    /// An order in which the most wasteful comes first.
    pub(super) fn most_wasted(&self, other: &Self) -> std::cmp::Ordering {
        other.wasted_core_h.unwrap_or(-1.0).total_cmp(&self.wasted_core_h.unwrap_or(-1.0))
    }
}

pub(crate) struct Group<'a> {
    /// Any of its runs, for the values of the keys.
    pub first: Row<'a>,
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
    pub(super) fn of(runs: &'a Table, diagnoses: &'a [Diagnosis], keys: Vec<String>) -> Self {
        let group = |runs: Vec<Row<'a>>| {
            let by_app = groups::group(runs.iter().copied(), &["app"]).into_values();
            let mut apps: Vec<_> =
                by_app.map(|runs| (runs[0].text("app"), Cost::of(runs.iter().copied()))).collect();
            apps.sort_by(|a, b| a.1.most_wasted(&b.1));
            Group { first: runs[0], cost: Cost::of(runs.iter().copied()), apps }
        };
        let mut groups: Vec<_> =
            groups::group(runs.rows(), &keys).into_values().map(group).collect();
        groups.sort_by(|a, b| a.cost.most_wasted(&b.cost));
        Self { groups, advice: advice::Findings::of(runs, diagnoses, keys) }
    }
}
