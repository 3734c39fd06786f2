//! The history of each series of like runs: when its level changed, and what differed then.

mod gate;
mod history;
mod order;
mod series;

pub(crate) use history::{Change, History, Loss};

pub(crate) use series::Placed;

use super::blindness::Blindness;
use super::likeness::{self, machines, suspects};
use super::metric::{Metric, MetricChoice, Verdict};
use super::{groups, run};
use crate::analysis::run::Run;
use crate::base::error::{Error, Result, counted};
use crate::query::{Chosen, Columns};
use crate::schema::Better;
use crate::stats::shift;
use crate::table::Table;
use history::FEWEST_RUNS;
use order::Order;
use rayon::prelude::*;

/// Options of [`Selection::trend`](crate::Selection::trend).
#[derive(Clone, Default)]
pub struct TrendOptions {
    keys: Option<Columns>,
    along: Option<Columns>,
    since: Option<String>,
    pub(crate) metric: MetricChoice,
}

impl TrendOptions {
    /// Makes a series of the runs that agree in these comma-separated columns or tags, and not in
    /// `app, hosts, processes, workers, run_command, dataset`.
    pub fn by(self, columns: &str) -> Result<Self> {
        Ok(Self {
            keys: Some(Columns::parse(columns)?),
            ..self
        })
    }

    /// Orders each series by this column or tag, and not by time.
    pub fn along(self, column: &str) -> Result<Self> {
        let along = Columns::parse(column)?;
        if along.0.len() > 1 {
            return Err(Error::usage("a series is ordered along one column"));
        }
        Ok(Self {
            along: Some(along),
            ..self
        })
    }

    /// Gates only the series with a run at or after this date, or this value of the column that
    /// orders them.
    #[must_use]
    pub fn since(self, value: &str) -> Self {
        Self {
            since: Some(value.trim().to_owned()),
            ..self
        }
    }

    /// Follows this number and not `wall_time_s`.
    pub fn metric(mut self, column: &str) -> Result<Self> {
        self.metric.set(column).map(|()| self)
    }

    /// As [`CompareOptions::better`](crate::CompareOptions::better).
    #[must_use]
    pub fn better(mut self, better: Better) -> Self {
        self.metric.better = Some(better);
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn of([by, along, since]: [Option<&str>; 3], metric: MetricChoice) -> Result<Self> {
        let since = since.map(|value| value.trim().to_owned());
        let options = Self {
            keys: Columns::parse_if_given(by)?,
            along: None,
            since,
            metric,
        };
        along.into_iter().try_fold(options, Self::along)
    }

    pub(crate) fn keys(&self) -> Result<Columns> {
        self.keys
            .clone()
            .map_or_else(|| Columns::parse(&format!("app, {}", likeness::KEYS)), Ok)
    }
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub metric: &'a Metric,
    pub order: &'a Order,
    pub histories: Vec<History<'a>>,
    /// Runs that lack the metric or a place.
    pub left_out: usize,
    pub blind_spots: Vec<Blindness>,
    pub notes: Vec<String>,
}

/// Calls `present` with the findings.
pub(crate) fn trend<T>(
    chosen: Chosen<'_>,
    options: &TrendOptions,
    present: impl FnOnce(Findings<'_>) -> Result<T>,
) -> Result<T> {
    let (keys, metric) = (options.keys()?, options.metric.resolve()?);
    let along = options.along.clone().unwrap_or_default();
    let table = run::table(chosen, &[&keys, &metric.columns, &along])?;
    let placed = Placed::of(run::read(chosen, &table)?, options)?;
    let found = Findings::of(chosen, &table, &placed, options)?;
    if found.histories.is_empty() {
        let message = format!("no run has both a {} and a place in time", metric.name);
        let hint = "dates come from index.html; --along names another order, such as tag.build";
        return Err(Error::not_found(message)
            .with_details(found.notes)
            .with_hint(hint));
    }
    present(found)
}

impl<'a> Findings<'a> {
    pub fn of(
        chosen: Chosen<'_>,
        table: &'a Table,
        placed: &'a Placed<'a>,
        options: &TrendOptions,
    ) -> Result<Self> {
        let Placed {
            runs,
            order,
            metric,
            ..
        } = placed;
        let mut notes = Vec::new();
        let mut unplaced = metric.measured(runs, "", &mut notes);
        unplaced.retain(|run| !placed.can_judge(run));
        let along = order.along.as_deref().unwrap_or("date");
        notes.extend(groups::roll(
            &format!("left out for having no {along}"),
            &unplaced,
        ));
        notes.extend(machines::notes(runs, "too few runs to judge"));
        let series = placed.series();
        if let Some([first, next]) = order.contradiction(&series) {
            let (first, next) = (order.place_of(first), order.place_of(next));
            notes.push(format!(
                "the dates contradict this order: {first} comes before {next}, but ran later"
            ));
        }
        let left_out = runs.len() - series.iter().map(Vec::len).sum::<usize>();
        let mut histories: Vec<_> = series
            .into_par_iter()
            .map(|runs| History::of(runs, &placed.keys, metric))
            .collect();
        history::explain_changes(chosen, &mut histories)?;
        let all_suspects = histories.iter().flat_map(|own| &own.suspects).copied();
        notes.extend(suspects::note(&Vec::from_iter(all_suspects)));
        let since = options
            .since
            .as_ref()
            .map(|since| order.since(since, runs))
            .transpose()?;
        let is_recent = |run: Run<'_>| since.as_ref().is_none_or(|is_recent| is_recent(run));
        for history in &mut histories {
            history.is_gated = history
                .runs
                .iter()
                .chain(&history.suspects)
                .any(|run| is_recent(run));
        }
        drop_tails_of_chance(&mut histories);
        if let short @ 1.. = histories
            .iter()
            .filter(|history| history.is_short())
            .count()
        {
            let series = if short == 1 {
                "1 series is".to_owned()
            } else {
                format!("{short} series are")
            };
            notes.push(format!(
                "{series} too short to judge, with under {FEWEST_RUNS} runs"
            ));
        }
        let (keys, blind_spots) = (options.keys()?.names(), Vec::new());
        let found = Self {
            runs: table,
            keys,
            metric,
            order,
            histories,
            left_out,
            blind_spots,
            notes,
        };
        Ok(Self {
            blind_spots: gate::blind_spots(&found, placed, is_recent),
            ..found
        })
    }

    /// The run that stands for each series: its newest, since it may have moved.
    pub fn firsts(&self) -> Vec<Run<'a>> {
        self.histories
            .iter()
            .map(|history| history.newest())
            .collect()
    }

    pub fn telling_keys(&self) -> Vec<String> {
        machines::telling_keys(&self.firsts(), self.keys.clone())
    }

    /// The series that a gate looks at.
    pub fn gated(&self) -> impl Iterator<Item = &History<'a>> {
        self.histories.iter().filter(|history| history.is_gated)
    }

    pub fn summary(&self) -> String {
        let changes: Vec<_> = self
            .histories
            .iter()
            .flat_map(|history| &history.changes)
            .collect();
        let worse = changes
            .iter()
            .filter(|change| change.verdict == Verdict::Worse)
            .count();
        let (series, better) = (self.histories.len(), changes.len() - worse);
        let changes = counted(changes.len(), "change");
        format!("{series} series, {changes}: {better} better, {worse} worse.")
    }
}

/// Among many series, the newest run of some stands out by chance.
fn drop_tails_of_chance(histories: &mut [History<'_>]) {
    let tested: Vec<_> = histories
        .iter_mut()
        .filter(|history| !history.is_short() && history.is_gated)
        .collect();
    let p_value = |history: &&mut History<'_>| {
        let tail = history.losses.iter().find_map(|loss| loss.worsening.tail);
        tail.map_or(1.0, |(_, p_value)| p_value)
    };
    let beyond_chance = shift::beyond_chance(&tested.iter().map(p_value).collect::<Vec<_>>());
    for (history, is_beyond) in tested.into_iter().zip(beyond_chance) {
        history
            .losses
            .retain(|loss| is_beyond || loss.worsening.tail.is_none());
    }
}
