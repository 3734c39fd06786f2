//! Many runs at a glance: all that a report shows, from the other analyses.

mod app;
mod group;

pub(crate) use app::App;
pub(crate) use group::{Cost, Group, Groups};

use super::advice;
use super::diagnosis::{self, Figures};
use super::portrait::Portrait;
use super::rank::{self, RankOptions};
use super::run::{self, RunRow};
use super::scaling::{self, Study};
use super::trend::{self, TrendOptions};
use crate::analysis::run::Run;
use crate::base::error::Result;
use crate::query::{Chosen, Columns};
use crate::table::{Table, names};
use foldhash::{HashMap, HashSet};

const LEAST_BALANCED: usize = 8;
/// So many runs are loaded whole, as long as they have no more threads than this between them.
const MOST_PORTRAITS: usize = 200;
const MOST_THREADS: i32 = 500_000;
/// How far `useful_balance` must lie below `balance` for a run to hide imbalance.
pub(crate) const HIDDEN: f64 = 0.1;
/// What tells one build from another.
pub(crate) const BUILD: [&str; 3] = ["compiler", "opt_level", "variant"];
/// What a list of runs shows.
pub(crate) const RUN_COLUMNS: &str = "run_id, app, run_date, compiler, workers, wall_time_s, balance, useful_balance, wait_pct, core_h, wasted_core_h";
pub(crate) const APPS_QUERY: &str = "groupby app sort wasted_core_h desc, balance";

pub(crate) struct Overview<'a> {
    pub runs: &'a Table,
    /// The one that chose them.
    pub condition: Option<String>,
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
    present: impl FnOnce(Overview<'_>) -> Result<T>,
) -> Result<T> {
    let by = by.map(Columns::parse).transpose()?;
    let shown = Columns::parse(&format!("{RUN_COLUMNS}, {}", BUILD.join(", ")))?;
    let (of_groups, of_scaling) = (by.clone().unwrap_or_default(), Study::default().keys()?);
    let table =
        run::table(chosen, &[&of_groups, &shown, &of_scaling, &Columns::of::<Figures<'_>>()?])?;
    let (runs, figures) = (run::read(chosen, &table)?, table.read()?);
    let diagnoses = diagnosis::diagnose(chosen, &runs, &figures)?;
    let placed = trend::Placed::of(runs.clone(), &TrendOptions::default())?;
    let field = rank::Field::of(&table, runs.clone(), names(&BUILD), &RankOptions::default())?;
    let parallel: Vec<_> = runs.iter().filter(|run| run.balance.is_some()).collect();
    let mut overview = Overview {
        runs: &table,
        condition: chosen.condition(),
        cost: Cost::of(&Vec::from_iter(&runs)),
        period: period(&runs),
        summary: chosen.query(APPS_QUERY)?,
        least_balanced: least_balanced(&parallel),
        parallel,
        apps: app::all(chosen, &runs, &figures)?,
        groups: by.map(|by| Groups::of(&table, &runs, &diagnoses, by.names())),
        advice: advice::Findings::of(&table, &runs, &diagnoses, names(&["app"])),
        builds: rank::Findings::of(&field),
        scaling: scaling::Findings::of(&table, &runs, &Study::default(), None)?,
        histories: trend::Findings::of(chosen, &table, &placed, &TrendOptions::default())?,
        portraits: Vec::new(),
        warning: chosen.warning(),
    };

    let chief = overview.runs_that_matter();
    let places: HashMap<_, _> = chief.iter().map(|run| (run.run_id, run.index)).collect();
    for run in chosen.load(&chief.iter().map(|run| run.run_id).collect::<Vec<_>>())? {
        let diagnosis = diagnoses[places[run.facts.run_id.as_str()]].clone();
        overview.portraits.push(Portrait::new(run, diagnosis));
    }
    present(overview)
}

fn period(runs: &[RunRow<'_>]) -> Option<[String; 2]> {
    let dates = || runs.iter().filter_map(|run| Some(run.run_date?.0));
    Some([dates().min()?, dates().max()?].map(|days| crate::schema::Value::Date(days).to_string()))
}

fn least_balanced<'a>(parallel: &[Run<'a>]) -> Vec<Run<'a>> {
    let lower =
        |run: &Run<'_>| [run.balance, run.useful_balance].into_iter().flatten().fold(1.0, f64::min);
    let mut ranked: Vec<_> = parallel.iter().map(|run| (lower(run), *run)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().take(LEAST_BALANCED).map(|(_, run)| run).collect()
}

impl<'a> Overview<'a> {
    /// Those that the first screen names, those of other findings, and then the most wasteful of
    /// each app in turn.
    fn runs_that_matter(&self) -> Vec<Run<'a>> {
        let advised = || self.advice.advice.iter().map(|advice| advice.worst_run);
        let slower =
            self.histories.histories.iter().filter(|history| history.largest_loss().is_some());
        let in_turn = (0..MOST_PORTRAITS)
            .flat_map(|at| self.apps.iter().filter_map(move |app| app.runs.get(at).copied()));
        let candidates = advised()
            .take(5)
            .chain(slower.filter_map(|history| history.runs.last().copied()).take(10))
            .chain(self.least_balanced.iter().copied())
            .chain(advised().take(40))
            .chain(in_turn);

        let (mut chosen, mut seen, mut threads) = (Vec::new(), HashSet::default(), 0);
        for run in candidates {
            let own = run.threads;
            if (chosen.is_empty() || threads + own <= MOST_THREADS) && seen.insert(run.index) {
                threads += own;
                chosen.push(run);
            }
            if chosen.len() == MOST_PORTRAITS {
                break;
            }
        }
        chosen
    }
}
