//! One application over all its runs: its cost, its balance, and where its time goes.

use super::Cost;
use crate::analysis::diagnosis::Figures;
use crate::analysis::groups;
use crate::analysis::portrait::with_the_rest;
use crate::analysis::run::{Run, RunRow};
use crate::base::error::Result;
use crate::query::Chosen;
use crate::stats::{Sample, largest_first, mean, ratio};
use crate::table::typed::typed_row;

const MOST_FUNCTIONS: usize = 8;

typed_row! {
    struct Family<'a> {
        from RunFacts { app: &'a str, }
        from FunctionRow { family: &'a str, }
        computed { seconds: f64 = "sum(sum_s)", }
    }
}

pub(crate) struct App<'a> {
    pub name: &'a str,
    /// The most wasteful first.
    pub runs: Vec<Run<'a>>,
    pub cost: Cost,
    /// Of its parallel runs.
    pub balance: Option<Sample>,
    /// The families of functions with the most time, each with its percentage.
    pub profile: Vec<(String, f64)>,
    /// The mean run's percentage of time in each category.
    pub categories: Option<Vec<(&'static str, f64)>>,
    /// The mean percentage of core time that is lost down to each level: none, nodes, processes,
    /// threads. Means add up; medians do not.
    pub lost_pct: [f64; 4],
}

/// The most wasteful first.
pub(super) fn all<'a>(
    chosen: Chosen<'_>,
    runs: &'a [RunRow<'a>],
    figures: &[Figures<'_>],
) -> Result<Vec<App<'a>>> {
    let ids: Vec<_> = runs.iter().map(|run| run.run_id).collect();
    let families = chosen.rows_of::<Family<'_>>(
        "from functions groupby app, family sort app, seconds desc",
        &ids,
    )?;
    let families: Vec<Family<'_>> = families.read()?;
    let profiles: foldhash::HashMap<_, _> = families
        .chunk_by(|a, b| a.app == b.app)
        .map(|own| (own[0].app, own))
        .collect();
    let app = |mut runs: Vec<Run<'a>>| {
        runs.sort_by(|a, b| largest_first(a.wasted_core_h, b.wasted_core_h));
        let figures: Vec<_> = runs.iter().map(|run| &figures[run.index]).collect();
        App {
            name: runs[0].app,
            cost: Cost::of(&runs),
            balance: groups::sample(&runs, |run| run.balance),
            profile: profiles
                .get(runs[0].app)
                .map_or(Vec::new(), |families| profile(families)),
            categories: categories(&figures),
            lost_pct: lost_pct(&figures),
            runs,
        }
    };
    let mut apps: Vec<_> = groups::group(runs, &["app"]).into_iter().map(app).collect();
    apps.sort_by(|a, b| largest_first(a.cost.wasted_core_h, b.cost.wasted_core_h));
    Ok(apps)
}

fn profile(families: &[Family<'_>]) -> Vec<(String, f64)> {
    let whole: f64 = families.iter().map(|own| own.seconds).sum();
    let share =
        |own: &Family<'_>| Some((own.family.to_owned(), ratio(100.0 * own.seconds, whole)?));
    families
        .iter()
        .take(MOST_FUNCTIONS)
        .filter_map(share)
        .collect()
}

fn categories(runs: &[&Figures<'_>]) -> Option<Vec<(&'static str, f64)>> {
    let percents = |own: &Figures<'_>| {
        [
            own.mpi_pct,
            own.omp_pct,
            own.io_pct,
            own.memory_pct,
            own.math_pct,
            own.system_pct,
        ]
    };
    with_the_rest(std::array::from_fn(|at| {
        mean(runs.iter().filter_map(|run| percents(run)[at]))
    }))
}

fn lost_pct(runs: &[&Figures<'_>]) -> [f64; 4] {
    std::array::from_fn(|depth| {
        let parallel = runs.iter().filter(|run| run.node_balance.is_some());
        let kept = parallel.map(|run| run.factors()[..depth].iter().flatten().product());
        100.0 * (1.0 - mean(kept).unwrap_or(1.0))
    })
}
