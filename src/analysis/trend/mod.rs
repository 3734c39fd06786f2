//! The history of each series of matching runs: when its level changed, and what differed then.

mod explainer;
mod gate;
mod history;
mod nights;
mod replaced;
mod series;
mod since;

pub(crate) use explainer::Explainer;
pub(crate) use history::{Change, FEWEST_RUNS, History, Loss};
pub(crate) use series::Placed;

use super::criteria::{Criteria, criteria_setters};
use super::matching::{self, Along, Order, machines, suspects};
use super::metric::{Metric, Verdict};
use super::obstacle::Obstacle;
use super::run::RunRow;
use super::{groups, run};
use crate::base::error::{Error, Result, counted};
use crate::query::Chosen;
use crate::stats::shift;
use crate::table::Table;
use rayon::prelude::*;
use since::Since;

/// Options of [`Selection::trend`](crate::Selection::trend).
#[derive(Clone, Default)]
pub struct TrendOptions {
    pub(crate) criteria: Criteria,
    pub(crate) along: Option<Along>,
    pub(crate) since: Option<String>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) fails_unjudged: bool,
}

impl TrendOptions {
    criteria_setters! {
        /// Makes a series of the runs that agree in these comma-separated columns or tags, and not
        /// in `app, hosts, processes, workers, run_command, dataset`.
        by
    }

    /// Orders each series by this column or tag, and not by time.
    pub fn along(mut self, column: &str) -> Result<Self> {
        self.along = Some(Along::parse(column)?);
        Ok(self)
    }

    /// Gates only the series with a run at or after this date, or this value of the column that
    /// orders them.
    #[must_use]
    pub fn since(mut self, value: &str) -> Self {
        self.since = Some(value.to_owned());
        self
    }

    /// Makes a gate that fails if a series is worse than at its best by more than this percentage.
    #[must_use]
    pub fn tolerance(mut self, percent: f64) -> Self {
        self.tolerance = Some(percent);
        self
    }

    /// Whether the gate fails if a series is too short to judge.
    #[must_use]
    pub fn fail_unjudged(mut self, fails_unjudged: bool) -> Self {
        self.fails_unjudged = fails_unjudged;
        self
    }
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub metric: &'a Metric,
    pub order: &'a Order,
    pub histories: Vec<History<'a>>,
    /// The number of runs that lack the metric or a place.
    pub left_out: usize,
    /// What keeps a gate from passing.
    pub obstacles: Vec<Obstacle>,
    pub notes: Vec<String>,
}

/// Calls `present` with the findings. Fails if there is no series.
pub(crate) fn trend<T>(
    chosen: Chosen<'_>,
    options: &TrendOptions,
    present: impl FnOnce(Findings<'_>) -> Result<T>,
) -> Result<T> {
    let criteria = options.criteria.columns()?;
    let mut columns = vec![&criteria];
    columns.extend(options.along.as_ref().map(Along::columns));
    let table = run::table(chosen, &columns)?;
    let placed = Placed::new(run::read(chosen, &table)?, options)?;
    let found = Findings::new(&Explainer::new(chosen), &placed, options)?;
    if found.histories.is_empty() {
        return Err(no_series_error(&placed).with_details(found.notes));
    }
    present(found)
}

fn no_series_error(placed: &Placed<'_>) -> Error {
    let metric = &placed.metric.name;
    if placed.unplaced.is_empty() {
        return Error::not_found(format!("no run has a {metric}"))
            .with_hint("choose another --metric");
    }
    let place = placed.runs.order.along.as_deref().unwrap_or("date");
    let message = if placed.unmeasured.is_empty() {
        format!("no run has a {place}, so the runs have no order")
    } else {
        format!("no run has both a {metric} and a {place}")
    };
    Error::not_found(message)
        .with_hint("name a column or tag that orders the runs, as in --along tag.build")
}

impl<'a> Findings<'a> {
    /// The lake is read only to say what differed at each change.
    pub fn new(
        explainer: &Explainer<'_>,
        placed: &'a Placed<'a>,
        options: &TrendOptions,
    ) -> Result<Self> {
        let order = &placed.runs.order;
        let since = Since::parse(options.since.as_deref(), order, &placed.runs)?;
        let series = placed.series();
        let mut notes = placed.notes();
        if let Some([first, next]) = order.contradiction(&series) {
            notes.push(format!(
                "the dates contradict this order: {} comes before {}, but ran later",
                order.place(first),
                order.place(next)
            ));
        }

        let mut histories: Vec<_> = series
            .into_par_iter()
            .map(|runs| History::new(runs, &placed.matcher, &placed.metric))
            .collect();
        explainer.explain(&mut histories)?;
        for history in &mut histories {
            let is_gated = history.all_runs().any(|run| since.includes(run));
            history.is_gated = is_gated;
        }
        drop_tails_of_chance(&mut histories);

        let suspects: Vec<_> = histories
            .iter()
            .flat_map(|history| history.suspects.iter().copied())
            .collect();
        notes.extend(suspects::note(&suspects));
        notes.extend(short_series_note(&histories));
        let mut found = Self {
            runs: placed.runs.table,
            keys: placed.matcher.columns(),
            metric: &placed.metric,
            order,
            histories,
            left_out: placed.unmeasured.len() + placed.unplaced.len(),
            obstacles: Vec::new(),
            notes,
        };
        found.obstacles = gate::find_obstacles(&found, placed, &since);
        Ok(found)
    }

    /// The run that stands for each series. It is the newest, since a series may have moved.
    pub fn firsts(&self) -> Vec<&'a RunRow<'a>> {
        self.histories.iter().map(History::newest).collect()
    }

    /// The columns that tell the series apart.
    pub fn distinguishing_keys(&self) -> Vec<String> {
        matching::distinguishing_keys(&self.firsts(), self.keys.clone())
    }

    /// The series that a gate looks at.
    pub fn gated(&self) -> impl Iterator<Item = &History<'a>> {
        self.histories.iter().filter(|history| history.is_gated)
    }

    pub fn summary(&self) -> String {
        let changes = || self.histories.iter().flat_map(|history| &history.changes);
        let count = changes().count();
        let worse = changes()
            .filter(|change| change.verdict == Verdict::Worse)
            .count();
        format!(
            "{} series, {}: {} better, {worse} worse.",
            self.histories.len(),
            counted(count, "change"),
            count - worse
        )
    }
}

impl Placed<'_> {
    /// The notes on how the runs were matched, and on those that were left out.
    fn notes(&self) -> Vec<String> {
        let place = self.runs.order.along.as_deref().unwrap_or("date");
        let unmeasured = Vec::from_iter(&self.unmeasured);
        let unplaced = Vec::from_iter(&self.unplaced);
        let mut notes = Vec::new();
        notes.extend(self.metric.stand_in_note(self.runs.iter()));
        notes.extend(self.metric.lacking_note(&unmeasured, ""));
        notes.extend(groups::roll(
            &format!("left out for having no {place}"),
            &unplaced,
        ));
        notes.extend(machines::notes(self.runs.iter(), "too few runs to judge"));
        notes
    }
}

fn short_series_note(histories: &[History<'_>]) -> Option<String> {
    let series = match histories.iter().filter(|series| series.is_short()).count() {
        0 => return None,
        1 => "1 series is".to_owned(),
        count => format!("{count} series are"),
    };
    Some(format!(
        "{series} too short to judge, with under {FEWEST_RUNS} runs"
    ))
}

/// Among many series, the newest runs of some stand out by chance. Holm's correction drops those.
fn drop_tails_of_chance(histories: &mut [History<'_>]) {
    let tested: Vec<_> = histories
        .iter_mut()
        .filter(|history| !history.is_short() && history.is_gated)
        .collect();
    let p_values: Vec<_> = tested
        .iter()
        .map(|history| history.tail_p_value())
        .collect();
    for (history, is_real) in tested.into_iter().zip(shift::beyond_chance(&p_values)) {
        if !is_real {
            history.losses.retain(|loss| loss.worsening.tail.is_none());
        }
    }
}
