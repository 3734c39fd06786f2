//! The groups of `report --by`.

use super::Cost;
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::schema::Value;
use crate::stats::largest_first;

pub(crate) struct Group<'a> {
    /// Its value of each key, as it is stored.
    pub values: Vec<Value<'a>>,
    pub runs: Vec<&'a RunRow<'a>>,
    pub cost: Cost,
}

/// The most wasteful group comes first. Without keys there are no groups.
pub(super) fn gather<'a>(runs: &[&'a RunRow<'a>], keys: &[String]) -> Vec<Group<'a>> {
    if keys.is_empty() {
        return Vec::new();
    }
    let mut gathered = groups::gather(runs.iter().copied(), |run| {
        let values = stored_values(run, keys).into_iter();
        Vec::from_iter(values.map(|value| (value.to_bits(), value.as_str())))
    });
    groups::sort(&mut gathered, keys);
    let mut groups = Vec::new();
    for runs in gathered {
        groups.push(Group {
            values: stored_values(runs[0], keys),
            cost: Cost::sum(&runs),
            runs,
        });
    }
    groups.sort_by(|a, b| largest_first(a.cost.wasted_core_h, b.cost.wasted_core_h));
    groups
}

/// A condition tests the stored values, and not those that runs are matched on. Only so can
/// `--where` choose exactly the runs of a group.
fn stored_values<'a>(run: &RunRow<'a>, keys: &[String]) -> Vec<Value<'a>> {
    let cells = keys.iter().map(|key| run.row.get(key));
    cells.map(|cell| cell.unwrap_or(Value::Null)).collect()
}

impl<'a> Group<'a> {
    /// What each app costs within this group. The most wasteful comes first.
    pub fn apps(&self) -> Vec<(&'a str, Cost)> {
        let mut apps = Vec::new();
        for runs in groups::group(self.runs.iter().copied(), &["app"]) {
            apps.push((runs[0].app, Cost::sum(&runs)));
        }
        apps.sort_by(|(_, a), (_, b)| largest_first(a.wasted_core_h, b.wasted_core_h));
        apps
    }
}
