//! Many runs at a glance: all that a report shows, from the other analyses.

mod app;
mod group;

pub(crate) use app::App;
pub(crate) use group::{Cost, Group, Groups};

use super::portrait::Portrait;
use super::rank::{self, RankOptions};
use super::scaling::{self, Study};
use super::trend::{self, TrendOptions};
use super::{advice, diagnosis};
use crate::base::error::Result;
use crate::query::{Chosen, Columns};
use crate::table::{Row, Table, names};
use foldhash::{HashMap, HashSet};

const LEAST_BALANCED: usize = 8;
/// So many runs are loaded whole, as long as they have no more threads than this between them.
const MOST_PORTRAITS: usize = 200;
const MOST_THREADS: f64 = 500_000.0;
/// How far `useful_balance` must lie below `balance` for a run to hide imbalance.
pub(crate) const HIDDEN: f64 = 0.1;
/// What tells one build from another.
pub(crate) const BUILD: [&str; 3] = ["compiler", "opt_level", "variant"];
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
    pub parallel: Vec<Row<'a>>,
    /// By `balance`, or by `useful_balance` where that is lower.
    pub least_balanced: Vec<Row<'a>>,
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
    let runs = chosen.some_runs(&Vec::from_iter(&by))?;
    let diagnoses = diagnosis::diagnose(chosen, &runs)?;
    let placed = trend::Placed::of(&runs, &TrendOptions::default())?;
    let field = rank::Field::of(&runs, names(&BUILD), &RankOptions::default())?;
    let parallel: Vec<_> = runs.rows().filter(|run| run.number("balance").is_some()).collect();
    let mut overview = Overview {
        runs: &runs,
        condition: chosen.condition(),
        cost: Cost::of(runs.rows()),
        period: period(&runs),
        summary: chosen.query(APPS_QUERY)?,
        least_balanced: least_balanced(&parallel),
        parallel,
        apps: app::all(chosen, &runs)?,
        groups: by.map(|by| Groups::of(&runs, &diagnoses, by.names())),
        advice: advice::Findings::of(&runs, &diagnoses, names(&["app"])),
        builds: rank::Findings::of(&field),
        scaling: scaling::Findings::of(&runs, &Study::default(), None)?,
        histories: trend::Findings::of(&placed, &TrendOptions::default())?,
        portraits: Vec::new(),
        warning: chosen.warning(),
    };

    let chief = overview.runs_that_matter();
    let places: HashMap<_, _> = chief.iter().map(|run| (run.text("run_id"), run.index())).collect();
    for run in chosen.load(&chief.iter().map(|run| run.text("run_id")).collect::<Vec<_>>())? {
        let diagnosis = diagnoses[places[run.facts.run_id.as_str()]].clone();
        overview.portraits.push(Portrait::new(run, diagnosis));
    }
    present(overview)
}

fn period(runs: &Table) -> Option<[String; 2]> {
    let dates = || {
        runs.rows().map(|run| run.value("run_date")).filter_map(|date| match date {
            crate::schema::Value::Date(days) => Some(days),
            _ => None,
        })
    };
    Some([dates().min()?, dates().max()?].map(|days| crate::schema::Value::Date(days).to_string()))
}

fn least_balanced<'a>(parallel: &[Row<'a>]) -> Vec<Row<'a>> {
    let lower = |run: &Row<'_>| {
        ["balance", "useful_balance"]
            .iter()
            .filter_map(|column| run.number(column))
            .fold(1.0, f64::min)
    };
    let mut ranked: Vec<_> = parallel.iter().map(|run| (lower(run), *run)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().take(LEAST_BALANCED).map(|(_, run)| run).collect()
}

impl<'a> Overview<'a> {
    /// Those that the first screen names, those of other findings, and then the most wasteful of
    /// each app in turn.
    fn runs_that_matter(&self) -> Vec<Row<'a>> {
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

        let (mut chosen, mut seen, mut threads) = (Vec::new(), HashSet::default(), 0.0);
        for run in candidates {
            let own = run.number("threads").unwrap_or(0.0);
            if (chosen.is_empty() || threads + own <= MOST_THREADS) && seen.insert(run.index()) {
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
