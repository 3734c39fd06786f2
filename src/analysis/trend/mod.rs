//! The history of each series of like runs: when its level changed, and what differed then.

mod history;
mod order;

pub(crate) use history::{Change, History, Loss};

use super::compare::MATCH;
use super::metric::{Metric, MetricChoice, Verdict};
use super::{groups, machines};
use crate::base::error::{Error, ErrorKind, Result, counted};
use crate::query::{Chosen, Columns};
use crate::schema::Better;
use crate::stats::shift;
use crate::table::{Row, Table};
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
        Ok(Self { keys: Some(Columns::parse(columns)?), ..self })
    }

    /// Orders each series by this column or tag, and not by time.
    pub fn along(self, column: &str) -> Result<Self> {
        let along = Columns::parse(column)?;
        if along.0.len() > 1 {
            return Err(Error::usage("a series is ordered along one column"));
        }
        Ok(Self { along: Some(along), ..self })
    }

    /// Gates only the series with a run at or after this date, or this value of the column that
    /// orders them.
    #[must_use]
    pub fn since(self, value: &str) -> Self {
        Self { since: Some(value.trim().to_owned()), ..self }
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

    pub(crate) fn keys(&self) -> Result<Columns> {
        self.keys.clone().map_or_else(|| Columns::parse(&format!("app, {MATCH}")), Ok)
    }
}

/// Runs with their order, and with the machines that they count as having run on.
pub(crate) struct Placed {
    runs: Table,
    order: Order,
    /// The keys of a series, with those of its machine.
    keys: Vec<String>,
    metric: Metric,
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub metric: &'a Metric,
    pub order: &'a Order,
    pub histories: Vec<History<'a>>,
    /// Runs that lack the metric or a place.
    pub left_out: usize,
    pub notes: Vec<String>,
}

/// Calls `present` with the findings.
pub(crate) fn trend<T>(
    chosen: Chosen<'_>,
    options: &TrendOptions,
    present: impl FnOnce(Findings<'_>) -> Result<T>,
) -> Result<T> {
    let (keys, metric) = (options.keys()?, options.metric.resolve()?);
    let runs =
        chosen.some_runs(&[&keys, &metric.columns, &options.along.clone().unwrap_or_default()])?;
    let placed = Placed::of(&runs, options)?;
    let found = Findings::of(&placed, options)?;
    if found.histories.is_empty() {
        return Err(Error::new(
            ErrorKind::NotFound,
            format!("no run has both a {} and a place in time", metric.name),
        )
        .with_details(found.notes)
        .with_hint("dates come from index.html; --along names another order, such as tag.build"));
    }
    present(found)
}

impl Placed {
    /// `runs` must have the columns that `options` name.
    pub fn of(runs: &Table, options: &TrendOptions) -> Result<Self> {
        let (mut keys, metric) = (options.keys()?.names(), options.metric.resolve()?);
        let along = options.along.as_ref().map(|along| &along.0[0].heading);
        let on_any_host: Vec<_> =
            keys.iter().filter(|key| options.keys.is_some() || *key != "hosts").collect();
        let order = Order::of(
            runs,
            along,
            &Vec::from_iter(groups::group(runs.rows(), &on_any_host).into_values()),
        );
        if options.keys.is_some() {
            return Ok(Self { runs: runs.clone(), order, keys, metric });
        }
        keys = machines::with_keys(&keys);
        let mut in_order = runs.rows().collect();
        order.sort(&mut in_order);
        let by_hosts =
            Self { runs: machines::with_kinds(runs, &in_order, None), order, keys, metric };
        let runs = machines::pooling(&by_hosts.runs, &by_hosts.runs_to_pool());
        Ok(Self { runs, ..by_hosts })
    }

    /// The runs of series that are too short, where other hosts of their kind have such runs too.
    fn runs_to_pool(&self) -> Vec<Row<'_>> {
        let short =
            self.series(&mut Vec::new()).into_iter().filter(|runs| runs.len() < FEWEST_RUNS);
        let others: Vec<_> = self.keys.iter().filter(|key| *key != "hosts").collect();
        let has_several =
            |runs: &Vec<Row<'_>>| runs.iter().any(|run| run.text("hosts") != runs[0].text("hosts"));
        groups::group(short.flatten(), &others)
            .into_values()
            .filter(has_several)
            .flatten()
            .collect()
    }

    /// Each series' runs, in order.
    fn series(&self, notes: &mut Vec<String>) -> Vec<Vec<Row<'_>>> {
        let measured = groups::measured(self.runs.rows(), &self.metric.name, "", notes);
        let (placed, unplaced): (Vec<_>, Vec<_>) =
            measured.into_iter().partition(|&run| !self.order.place_of(run).is_null());
        if !unplaced.is_empty() {
            let along = self.order.along.as_deref().unwrap_or("date");
            notes.push(format!("left out for having no {along}: {}", groups::ids(&unplaced)));
        }
        let mut series: Vec<_> = groups::group(placed, &self.keys).into_values().collect();
        series.par_iter_mut().for_each(|runs| self.order.sort(runs));
        series
    }
}

impl<'a> Findings<'a> {
    pub fn of(placed: &'a Placed, options: &TrendOptions) -> Result<Self> {
        let Placed { runs, order, metric, .. } = placed;
        let mut notes = runs.notes().to_vec();
        notes.extend(metric.warning.clone());
        let series = placed.series(&mut notes);
        let pooled: Vec<_> =
            runs.rows().filter(|run| run.text("hosts") == machines::SEVERAL).collect();
        notes.extend(machines::notes(&pooled, "too few runs to judge"));
        if let Some([first, next]) = order.contradiction(&series) {
            let (first, next) = (order.place_of(first), order.place_of(next));
            notes.push(format!(
                "the dates contradict this order: {first} comes before {next}, but ran later"
            ));
        }
        let left_out = runs.len() - series.iter().map(Vec::len).sum::<usize>();
        let mut histories: Vec<_> =
            series.into_par_iter().map(|runs| History::of(runs, metric)).collect();
        if let Some(since) = &options.since {
            let is_recent = order.since(since, runs)?;
            for history in &mut histories {
                history.is_gated = history.runs.iter().any(|&run| is_recent(run));
            }
        }
        drop_tails_of_chance(&mut histories);
        if let short @ 1.. = histories.iter().filter(|history| history.is_short()).count() {
            let series =
                if short == 1 { "1 series is".to_owned() } else { format!("{short} series are") };
            notes.push(format!("{series} too short to judge, with under {FEWEST_RUNS} runs"));
        }
        Ok(Self { runs, keys: options.keys()?.names(), metric, order, histories, left_out, notes })
    }

    /// The run that stands for each series.
    pub fn firsts(&self) -> Vec<Row<'a>> {
        self.histories.iter().map(|history| history.runs[0]).collect()
    }

    pub fn telling_keys(&self) -> Vec<String> {
        machines::telling_keys(&self.firsts(), self.keys.clone())
    }

    /// The series that a gate looks at.
    pub fn gated(&self) -> impl Iterator<Item = &History<'a>> {
        self.histories.iter().filter(|history| history.is_gated)
    }

    /// The key that keeps the gated series short.
    pub fn splitting_key(&self) -> Option<String> {
        let firsts: Vec<_> = self.gated().map(|history| history.runs[0]).collect();
        groups::splitting_key(&firsts, &machines::telling_keys(&firsts, self.keys.clone()))
            .map(str::to_owned)
    }

    pub fn summary(&self) -> String {
        let changes: Vec<_> = self.histories.iter().flat_map(|history| &history.changes).collect();
        let worse = changes.iter().filter(|change| change.verdict == Verdict::Worse).count();
        format!(
            "{} series, {}: {} better, {worse} worse.",
            self.histories.len(),
            counted(changes.len(), "change"),
            changes.len() - worse
        )
    }
}

/// Among many series, the newest run of some stands out by chance.
fn drop_tails_of_chance(histories: &mut [History<'_>]) {
    let tested: Vec<_> =
        histories.iter_mut().filter(|history| !history.is_short() && history.is_gated).collect();
    let p_value = |history: &&mut History<'_>| {
        history
            .losses
            .iter()
            .find_map(|loss| loss.worsening.tail)
            .map_or(1.0, |(_, p_value)| p_value)
    };
    let beyond_chance = shift::beyond_chance(&tested.iter().map(p_value).collect::<Vec<_>>());
    for (history, is_beyond) in tested.into_iter().zip(beyond_chance) {
        history.losses.retain(|loss| is_beyond || loss.worsening.tail.is_none());
    }
}
