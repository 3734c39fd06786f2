//! Many runs at a glance: what a report shows.

use super::groups;
use super::portrait::is_beyond_noise;
use super::scaling::{self, Study};
use super::trend::{self, TrendOptions};
use crate::base::error::Result;
use crate::model::{Run, metrics};
use crate::query::Chosen;
use crate::stats::Sample;
use crate::table::{Row, Table};
use std::collections::BTreeMap;

const WORST_RUNS: usize = 6;
/// Functions are looked up for so many apps, in so many of each one's most wasteful runs.
const APPS_WITH_FUNCTIONS: usize = 30;
const RUNS_OF_AN_APP: usize = 50;
const FUNCTIONS_OF_AN_APP: usize = 3;
/// How far `useful_balance` must lie below `balance` for a run to hide imbalance.
pub(crate) const HIDDEN: f64 = 0.1;

pub(crate) struct App<'a> {
    pub name: &'a str,
    /// The most wasteful first.
    runs: Vec<Row<'a>>,
    /// Of its parallel runs.
    pub balance: Option<Sample>,
    /// Core hours: their sum is `wasted_core_h`.
    pub idle: f64,
    pub waiting: f64,
    pub functions: Vec<Cause>,
}

/// A family of functions, and the core hours for which other workers waited for it.
pub(crate) struct Cause {
    pub family: String,
    pub module: String,
    pub core_h: f64,
    pub runs: usize,
}

pub(crate) struct Overview<'a> {
    pub runs: &'a Table,
    /// `groupby app`, the most wasteful first.
    pub summary: Table,
    pub parallel: Vec<Row<'a>>,
    /// The most wasteful first.
    pub apps: Vec<App<'a>>,
    pub scaling: scaling::Findings<'a>,
    pub histories: trend::Findings<'a>,
    /// By `balance`, or by `useful_balance` where that is lower.
    pub worst_runs: Vec<Run>,
    pub warning: Option<String>,
}

/// Calls `present` with the overview.
pub(crate) fn overview<T>(
    chosen: Chosen<'_>,
    present: impl FnOnce(Overview<'_>) -> Result<T>,
) -> Result<T> {
    let runs = chosen.some_runs(&[])?;
    let mut apps: Vec<_> =
        groups::group(runs.rows(), &["app"]).into_values().map(App::of).collect();
    apps.sort_by(|a, b| b.wasted().total_cmp(&a.wasted()));
    add_functions(chosen, &mut apps)?;

    let parallel: Vec<_> = runs.rows().filter(|run| run.number("balance").is_some()).collect();
    let lower = |run: &Row<'_>| {
        ["balance", "useful_balance"]
            .iter()
            .filter_map(|column| run.number(column))
            .fold(1.0, f64::min)
    };
    let mut ranked: Vec<_> = parallel.iter().map(|run| (lower(run), run.text("run_id"))).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let worst: Vec<_> = ranked.into_iter().take(WORST_RUNS).map(|(_, id)| id).collect();
    let placed = trend::Placed::of(&runs, &TrendOptions::default())?;
    present(Overview {
        runs: &runs,
        summary: chosen.query("groupby app sort wasted_core_h desc, balance")?,
        parallel,
        apps,
        scaling: scaling::Findings::of(&runs, &Study::default(), None)?,
        histories: trend::Findings::of(&placed, &TrendOptions::default())?,
        worst_runs: chosen.load(&worst)?,
        warning: chosen.warning(),
    })
}

impl<'a> App<'a> {
    fn of(mut runs: Vec<Row<'a>>) -> Self {
        let figure = |run: &Row<'_>, column| run.number(column).unwrap_or(0.0);
        runs.sort_by(|a, b| figure(b, "wasted_core_h").total_cmp(&figure(a, "wasted_core_h")));
        let total = |column| runs.iter().map(|run| figure(run, column)).sum::<f64>();
        let (idle, wasted) = (total("idle_core_h"), total("wasted_core_h"));
        Self {
            name: runs[0].text("app"),
            balance: groups::sample(&runs, "balance"),
            idle,
            waiting: wasted - idle,
            functions: Vec::new(),
            runs,
        }
    }

    pub fn wasted(&self) -> f64 {
        self.idle + self.waiting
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

fn add_functions(chosen: Chosen<'_>, apps: &mut [App<'_>]) -> Result<()> {
    let is_fair = |run: &&Row<'_>| {
        let count = |column| run.number(column).map(|count| count as i32);
        count("workers").is_some_and(|workers| {
            workers > 1 && metrics::crowding(workers, count("cpus_used")).is_none()
        })
    };
    let runs = apps
        .iter()
        .take(APPS_WITH_FUNCTIONS)
        .flat_map(|app| app.runs.iter().filter(is_fair).take(RUNS_OF_AN_APP));
    let query = "from functions where excess_s > 0 show app, run_id, workers, family, module, excess_s, work_s, wait_s, sum_s";
    let functions = chosen.query_runs(query, runs.map(|run| run.text("run_id")))?;
    let mut causes = BTreeMap::<(&str, &str), (Cause, &str)>::new();
    for row in functions.rows() {
        let [workers, excess, work, wait, sum] =
            ["workers", "excess_s", "work_s", "wait_s", "sum_s"]
                .map(|column| row.number(column).unwrap_or(0.0));
        if is_beyond_noise(excess, work, wait, sum) {
            let blank = || {
                (
                    Cause {
                        family: row.text("family").to_owned(),
                        module: row.text("module").to_owned(),
                        core_h: 0.0,
                        runs: 0,
                    },
                    "",
                )
            };
            let (cause, last_run) =
                causes.entry((row.text("app"), row.text("family"))).or_insert_with(blank);
            cause.core_h += excess * workers / 3600.0;
            cause.runs +=
                usize::from(std::mem::replace(last_run, row.text("run_id")) != row.text("run_id"));
        }
    }
    for ((name, _), (cause, _)) in causes {
        if let Some(app) = apps.iter_mut().find(|app| app.name == name) {
            app.functions.push(cause);
        }
    }
    for app in apps {
        app.functions.sort_by(|a, b| b.core_h.total_cmp(&a.core_h));
        app.functions.truncate(FUNCTIONS_OF_AN_APP);
    }
    Ok(())
}
