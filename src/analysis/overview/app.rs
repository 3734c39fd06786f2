//! One application over all its runs: its cost, its balance, and where its time goes.

use super::Cost;
use crate::analysis::diagnosis::Figures;
use crate::analysis::groups;
use crate::analysis::portrait::with_the_rest;
use crate::analysis::run::RunRow;
use crate::base::error::Result;
use crate::query::Chosen;
use crate::stats::{Sample, largest_first, mean, ratio};
use crate::table::typed::typed_row;
use foldhash::HashMap;

typed_row! {
    struct FamilyTime<'a> {
        from RunFacts { app: &'a str, }
        from FunctionRow { family: &'a str, }
        computed { seconds: f64 = "sum(sum_s)", }
    }
}

pub(crate) struct App<'a> {
    pub name: &'a str,
    pub runs: Vec<&'a RunRow<'a>>,
    pub cost: Cost,
    /// The balances of its parallel runs.
    pub balance: Option<Sample>,
    /// The families of functions with the most time, each with its percentage.
    pub profile: Vec<(String, f64)>,
    /// The mean run's percentage of time in each category.
    pub categories: Option<Vec<(&'static str, f64)>>,
    /// The mean percentage of core time that is lost between nodes, processes and threads. Means
    /// add up, which medians do not.
    pub lost_pct: [f64; 3],
}

impl<'a> App<'a> {
    /// The number of families in a profile.
    pub const PROFILE_LENGTH: usize = 8;

    fn new(
        runs: Vec<&'a RunRow<'a>>,
        figures: &[Figures<'_>],
        profile: Vec<(String, f64)>,
    ) -> Self {
        let figures: Vec<_> = runs.iter().map(|run| &figures[run.index]).collect();
        Self {
            name: runs[0].app,
            cost: Cost::sum(&runs),
            balance: groups::sample(&runs, |run| run.balance),
            profile,
            categories: mean_categories(&figures),
            lost_pct: mean_losses(&figures),
            runs,
        }
    }

    /// Its runs, with the most wasteful first. As in a query, ties go by their ids.
    pub fn runs_by_waste(&self) -> Vec<&'a RunRow<'a>> {
        let mut runs = self.runs.clone();
        runs.sort_by(|a, b| {
            largest_first(a.wasted_core_h, b.wasted_core_h).then(a.run_id.cmp(b.run_id))
        });
        runs
    }
}

/// The most wasteful app comes first. `figures` has a row for each run.
pub(super) fn gather<'a>(
    chosen: Chosen<'_>,
    runs: &[&'a RunRow<'a>],
    figures: &[Figures<'_>],
) -> Result<Vec<App<'a>>> {
    let mut profiles = read_profiles(chosen, runs)?;
    let mut apps = Vec::new();
    for runs in groups::group(runs.iter().copied(), &["app"]) {
        let profile = profiles.remove(runs[0].app).unwrap_or_default();
        apps.push(App::new(runs, figures, profile));
    }
    apps.sort_by(|a, b| largest_first(a.cost.wasted_core_h, b.cost.wasted_core_h));
    Ok(apps)
}

/// The profile of each app that has functions, from one pass over them.
fn read_profiles(
    chosen: Chosen<'_>,
    runs: &[&RunRow<'_>],
) -> Result<HashMap<String, Vec<(String, f64)>>> {
    let ids: Vec<_> = runs.iter().map(|run| run.run_id).collect();
    let query = "from functions groupby app, family sort app, seconds desc";
    let table = chosen.rows_of::<FamilyTime<'_>>(query, &ids)?;
    let times: Vec<FamilyTime<'_>> = table.read()?;
    let mut profiles = HashMap::default();
    for families in times.chunk_by(|a, b| a.app == b.app) {
        let total_s: f64 = families.iter().map(|family| family.seconds).sum();
        let mut profile = Vec::new();
        for time in families.iter().take(App::PROFILE_LENGTH) {
            if let Some(percent) = ratio(100.0 * time.seconds, total_s) {
                profile.push((time.family.to_owned(), percent));
            }
        }
        profiles.insert(families[0].app.to_owned(), profile);
    }
    Ok(profiles)
}

fn mean_categories(runs: &[&Figures<'_>]) -> Option<Vec<(&'static str, f64)>> {
    with_the_rest([
        mean(runs.iter().filter_map(|run| run.mpi_pct)),
        mean(runs.iter().filter_map(|run| run.omp_pct)),
        mean(runs.iter().filter_map(|run| run.io_pct)),
        mean(runs.iter().filter_map(|run| run.memory_pct)),
        mean(runs.iter().filter_map(|run| run.math_pct)),
        mean(runs.iter().filter_map(|run| run.system_pct)),
    ])
}

/// A run's balance is the product of a factor for each level. Each level loses a part of what the
/// levels above it have kept.
fn mean_losses(runs: &[&Figures<'_>]) -> [f64; 3] {
    let kept = [0, 1, 2, 3].map(|levels| mean_share_kept(runs, levels));
    std::array::from_fn(|level| 100.0 * (kept[level] - kept[level + 1]))
}

fn mean_share_kept(runs: &[&Figures<'_>], levels: usize) -> f64 {
    let parallel = runs.iter().filter(|run| run.node_balance.is_some());
    let shares = parallel.map(|run| run.factors()[..levels].iter().flatten().product());
    mean(shares).unwrap_or(1.0)
}
