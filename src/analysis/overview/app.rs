//! One application over all its runs: its cost, its balance, and where its time goes.

use super::Cost;
use crate::analysis::groups;
use crate::analysis::portrait::with_the_rest;
use crate::base::error::Result;
use crate::query::Chosen;
use crate::stats::{Sample, ratio};
use crate::table::{Row, Table};

const MOST_FUNCTIONS: usize = 8;

pub(crate) struct App<'a> {
    pub name: &'a str,
    /// The most wasteful first.
    pub runs: Vec<Row<'a>>,
    pub cost: Cost,
    /// Of its parallel runs.
    pub balance: Option<Sample>,
    /// The families of functions with the most time, each with its percentage.
    pub profile: Vec<(String, f64)>,
}

/// The most wasteful first.
pub(super) fn all<'a>(chosen: Chosen<'_>, runs: &'a Table) -> Result<Vec<App<'a>>> {
    let times = chosen.query_runs(
        "from functions groupby app, family show sum(sum_s) as seconds sort seconds desc, family",
        runs.rows().map(|run| run.text("run_id")),
    )?;
    let times = groups::group(times.rows(), &["app"]);
    let app = |(key, mut runs): (groups::Key, Vec<Row<'a>>)| {
        runs.sort_by_cached_key(|run| {
            std::cmp::Reverse(run.number("wasted_core_h").map(|hours| hours.abs().to_bits()))
        });
        App {
            name: runs[0].text("app"),
            cost: Cost::of(runs.iter().copied()),
            balance: groups::sample(&runs, "balance"),
            profile: times.get(&key).map_or(Vec::new(), |families| profile(families)),
            runs,
        }
    };
    let mut apps: Vec<_> = groups::group(runs.rows(), &["app"]).into_iter().map(app).collect();
    apps.sort_by(|a, b| a.cost.most_wasted(&b.cost));
    Ok(apps)
}

fn profile(families: &[Row<'_>]) -> Vec<(String, f64)> {
    let whole: f64 = families.iter().filter_map(|family| family.number("seconds")).sum();
    let share = |family: &Row<'_>| {
        Some((family.text("family").to_owned(), ratio(100.0 * family.number("seconds")?, whole)?))
    };
    families.iter().take(MOST_FUNCTIONS).filter_map(share).collect()
}

impl App<'_> {
    /// The mean run's percentage of time in each category.
    pub fn categories(&self) -> Option<Vec<(&'static str, f64)>> {
        with_the_rest(|column| {
            let known: Vec<_> = self.runs.iter().filter_map(|run| run.number(column)).collect();
            ratio(known.iter().sum(), known.len() as f64)
        })
    }

    /// The mean percentage of core time that is lost down to each level: none, nodes, processes,
    /// threads. Means add up; medians do not. Useful time is used where it is known.
    pub fn lost_pct(&self) -> [f64; 4] {
        let factor = |run: &Row<'_>, level| {
            run.number(&format!("useful_{level}_balance"))
                .or(run.number(&format!("{level}_balance")))
        };
        let parallel: Vec<_> =
            self.runs.iter().filter(|run| run.number("balance").is_some()).collect();
        [0, 1, 2, 3].map(|depth| {
            let kept = |run: &&Row<'_>| {
                ["node", "process", "thread"][..depth]
                    .iter()
                    .filter_map(|level| factor(run, level))
                    .product::<f64>()
            };
            100.0 * (1.0 - parallel.iter().map(kept).sum::<f64>() / parallel.len().max(1) as f64)
        })
    }
}
