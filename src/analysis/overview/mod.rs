//! Many runs at a glance: all that a report shows, from the other analyses.

mod app;
mod group;

pub(crate) use app::App;
pub(crate) use group::{Cost, Group, Groups};

use super::diagnosis::{Detail, Evidence, Figures};
use super::portrait::Portrait;
use super::rank::{self, RankOptions};
use super::run::{self, RunRow};
use super::scaling::{self, Study};
use super::trend::{self, TrendOptions};
use super::{advice, groups};
use crate::analysis::run::Run;
use crate::base::error::Result;
use crate::query::{Chosen, Columns};
use crate::table::{Table, names};
use foldhash::{HashMap, HashSet};

const LEAST_BALANCED: usize = 8;
/// So many runs are loaded whole, or up to the second number if findings name them, as long as
/// they have no more threads than the third between them.
const USUAL_PORTRAITS: usize = 200;
const MOST_PORTRAITS: usize = 600;
const MOST_THREADS: i32 = 500_000;
/// The findings that the view of an app shows, and that of a group.
pub(crate) const FINDINGS_OF_APP: usize = 6;
pub(crate) const FINDINGS_OF_GROUP: usize = 10;
/// How far `useful_balance` must lie below `balance` for a run to hide imbalance.
pub(crate) const HIDDEN: f64 = 0.1;
/// What tells one build from another.
pub(crate) const BUILD: [&str; 3] = ["compiler", "opt_level", "variant"];
/// What a list of runs shows.
pub(crate) const RUN_COLUMNS: &str = "run_id, app, run_date, compiler, workers, wall_time_s, balance, useful_balance, wait_pct, core_h, wasted_core_h";
pub(crate) const APPS_QUERY: &str = "groupby app sort wasted_core_h desc, balance";
/// The query that gives the figures of each app's [`Cost::split`].
pub(crate) const CORE_HOURS_QUERY: &str =
    "groupby app show sum(core_h), sum(wait_core_h), sum(idle_core_h) sort sum_core_h desc";

pub(crate) struct Overview<'a> {
    pub runs: &'a Table,
    /// The one that chose them.
    pub condition: Option<String>,
    /// Whether advice is summed over runs that are out of date too.
    pub counts_all: bool,
    pub cost: Cost,
    /// The first and the last date.
    pub period: Option<[String; 2]>,
    /// The answer to [`APPS_QUERY`].
    pub summary: Table,
    pub parallel: Vec<Run<'a>>,
    /// By `balance`, or by `useful_balance` where that is lower.
    pub least_balanced: Vec<Run<'a>>,
    /// The most wasteful first.
    pub apps: Vec<App<'a>>,
    pub groups: Option<Groups<'a>>,
    pub advice: advice::Findings<'a>,
    pub builds: rank::Findings<'a>,
    pub scaling: scaling::Findings<'a>,
    pub histories: trend::Findings<'a>,
    /// The run that matters most first.
    pub portraits: Vec<Portrait>,
    pub warning: Option<String>,
}

/// Calls `present` with the overview. `by` names the columns of the groups above the apps.
pub(crate) fn overview<T>(
    chosen: Chosen<'_>,
    by: Option<&str>,
    counts_all: bool,
    present: impl FnOnce(Overview<'_>) -> Result<T>,
) -> Result<T> {
    let by = by.map(Columns::parse).transpose()?;
    let shown = [RUN_COLUMNS, group::Split::COLUMNS, &BUILD.join(", ")];
    let shown = Columns::parse(&shown.join(", "))?;
    let (of_groups, of_scaling) = (by.clone().unwrap_or_default(), Study::default().keys()?);
    let table = run::table(
        chosen,
        &[
            &of_groups,
            &shown,
            &of_scaling,
            &Columns::of::<Figures<'_>>()?,
        ],
    )?;
    let runs = run::read(chosen, &table)?;
    let evidence = Evidence::read(chosen, &runs, Detail::ForFixes)?;
    let mut followed = runs.clone();
    followed.infer_keys();
    let advice_by = |keys| advice::Findings::new(&evidence, &followed, keys, counts_all);
    let placed = trend::Placed::new(runs.clone(), &TrendOptions::default())?;
    let field = rank::Field::new(runs.clone(), names(&BUILD), &RankOptions::default())?;
    let study = scaling::Prepared::new(runs.clone(), &Study::default())?;
    let parallel: Vec<_> = runs.iter().filter(|run| run.balance.is_some()).collect();
    let mut overview = Overview {
        runs: &table,
        condition: chosen.condition(),
        counts_all,
        cost: Cost::of(&Vec::from_iter(&runs)),
        period: period(&runs),
        summary: chosen.query(APPS_QUERY)?,
        least_balanced: least_balanced(&parallel),
        parallel,
        apps: app::all(chosen, &runs, &evidence.figures)?,
        groups: by.map(|by| Groups::of(&runs, advice_by(by.names()))),
        advice: advice_by(names(&["app"])),
        builds: rank::Findings::new(&field),
        scaling: scaling::Findings::new(&study, None),
        histories: trend::Findings::new(chosen, &placed, &TrendOptions::default())?,
        portraits: Vec::new(),
        warning: chosen.warning(),
    };

    let chief = overview.runs_that_matter();
    let places: HashMap<_, _> = chief.iter().map(|run| (run.run_id, *run)).collect();
    for run in chosen.load(&chief.iter().map(|run| run.run_id).collect::<Vec<_>>())? {
        let diagnosis = evidence.diagnosis(places[run.facts.run_id.as_str()]);
        overview.portraits.push(Portrait::new(run, diagnosis));
    }
    present(overview)
}

fn period(runs: &[RunRow<'_>]) -> Option<[String; 2]> {
    let dates = || runs.iter().filter_map(|run| Some(run.run_date?.0));
    Some([dates().min()?, dates().max()?].map(|days| crate::schema::Value::Date(days).to_string()))
}

fn least_balanced<'a>(parallel: &[Run<'a>]) -> Vec<Run<'a>> {
    let lower = |run: &Run<'_>| {
        [run.balance, run.useful_balance]
            .into_iter()
            .flatten()
            .fold(1.0, f64::min)
    };
    let mut ranked: Vec<_> = parallel.iter().map(|run| (lower(run), *run)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked
        .into_iter()
        .take(LEAST_BALANCED)
        .map(|(_, run)| run)
        .collect()
}

/// The runs that the first findings of each group name, and those that its mended ones do.
fn named_by<'a>(found: &advice::Findings<'a>, most: usize) -> Vec<Run<'a>> {
    let first_of_each = |runs: Vec<Run<'a>>| {
        let groups = groups::gather(runs, |run| groups::key(run, &found.keys));
        groups
            .into_iter()
            .flat_map(move |runs| runs.into_iter().take(most))
    };
    let advised = first_of_each(found.advice.iter().map(|advice| advice.worst_run).collect());
    advised
        .chain(first_of_each(
            found.fixes.iter().map(|fix| fix.after_run).collect(),
        ))
        .collect()
}

impl<'a> Overview<'a> {
    /// Those that the first screen names, those of other findings, and then the most wasteful of
    /// each app in turn.
    fn runs_that_matter(&self) -> Vec<Run<'a>> {
        let advised = || self.advice.advice.iter().map(|advice| advice.worst_run);
        let slower = self
            .histories
            .histories
            .iter()
            .filter(|history| history.largest_loss().is_some());
        let in_turn = (0..USUAL_PORTRAITS).flat_map(|at| {
            self.apps
                .iter()
                .filter_map(move |app| app.runs.get(at).copied())
        });
        let named = advised()
            .take(5)
            .chain(
                slower
                    .filter_map(|history| history.runs.last().copied())
                    .take(10),
            )
            .chain(self.least_balanced.iter().copied())
            .chain(
                self.groups
                    .iter()
                    .flat_map(|all| named_by(&all.advice, FINDINGS_OF_GROUP)),
            )
            .chain(named_by(&self.advice, FINDINGS_OF_APP));
        let candidates = named
            .map(|run| (run, MOST_PORTRAITS))
            .chain(in_turn.map(|run| (run, USUAL_PORTRAITS)));

        let (mut chosen, mut seen, mut threads) = (Vec::new(), HashSet::default(), 0);
        for (run, most) in candidates {
            if chosen.len() >= most {
                break;
            }
            let own = run.threads;
            if (chosen.is_empty() || threads + own <= MOST_THREADS) && seen.insert(run.index) {
                threads += own;
                chosen.push(run);
            }
        }
        chosen
    }
}
