//! The history of each series of like runs: when its level changed, and what differed then.

use super::compare::MATCH;
use super::differences::Differences;
use super::groups;
use super::metric::{Metric, MetricChoice, Verdict, change_pct};
use crate::base::error::{Error, ErrorKind, Result, counted};
use crate::query::{Chosen, Columns};
use crate::schema::{Better, Type, Value};
use crate::stats::{Sample, shift, steps};
use crate::table::{Heading, Row, Table};
use rayon::prelude::*;
use std::ops::Range;

/// A shorter series has too few runs to tell its noise.
const FEWEST_RUNS: usize = 5;
/// A step is placed within so many runs of where it was.
const LEEWAY: usize = 2;

/// Options of [`Selection::trend`](crate::Selection::trend).
#[derive(Clone, Default)]
pub struct TrendOptions {
    keys: Option<Columns>,
    along: Option<Columns>,
    metric: MetricChoice,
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

pub(crate) struct Change {
    /// The place in the series of the first run after it.
    pub at: usize,
    pub runs: [usize; 2],
    /// The medians before and after.
    pub levels: [f64; 2],
    pub change_pct: Option<f64>,
    pub p_value: f64,
    pub verdict: Verdict,
    pub differences: Differences,
}

pub(crate) struct History<'a> {
    /// In order.
    pub runs: Vec<Row<'a>>,
    pub values: Vec<f64>,
    /// Each stretch with its median.
    pub levels: Vec<(Range<usize>, f64)>,
    pub changes: Vec<Change>,
    /// By how many percent the newest run is worse than the level before it, if beyond noise.
    pub newest_loss_pct: Option<f64>,
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub metric: Metric,
    /// The column that orders the runs; `None` for time.
    along: Option<String>,
    /// The heading of where a run stands.
    pub at: Heading,
    pub histories: Vec<History<'a>>,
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
    let found = Findings::of(&runs, options)?;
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

impl<'a> Findings<'a> {
    /// `runs` must have the columns that `options` name.
    pub fn of(runs: &'a Table, options: &TrendOptions) -> Result<Self> {
        let (keys, metric) = (options.keys()?.names(), options.metric.resolve()?);
        let along = options.along.as_ref().map(|along| along.0[0].heading.clone());
        let ty = if runs.rows().any(|run| !run.value("started_at").is_null()) {
            Type::Timestamp
        } else {
            Type::Date
        };
        let at = Heading {
            name: "at".to_owned(),
            ty: along.as_ref().map_or(ty, |along| along.ty),
            meaning: Default::default(),
        };
        let mut found = Self {
            runs,
            keys,
            metric,
            along: along.map(|along| along.name),
            at,
            histories: Vec::new(),
            notes: Vec::new(),
        };

        let measured = groups::measured(runs.rows(), &found.metric.name, "", &mut found.notes);
        let (mut placed, unplaced): (Vec<_>, Vec<_>) =
            measured.into_iter().partition(|&run| !found.place_of(run).is_null());
        if !unplaced.is_empty() {
            found.notes.push(format!(
                "left out for having no {}: {}",
                found.along.as_deref().unwrap_or("date"),
                groups::ids(&unplaced)
            ));
        }
        found.order(&mut placed);
        let series: Vec<_> = groups::group(placed, &found.keys).into_values().collect();
        found.histories =
            series.into_par_iter().map(|runs| History::of(runs, &found.metric)).collect();
        found.judge_newest();
        if let short @ 1.. = found.histories.iter().filter(|history| history.is_short()).count() {
            found.notes.push(format!(
                "{} too short to judge, with under {FEWEST_RUNS} runs",
                if short == 1 { "1 series is".to_owned() } else { format!("{short} series are") }
            ));
        }
        Ok(found)
    }

    /// Where a run stands in its series.
    pub fn place_of(&self, run: Row<'a>) -> Value<'a> {
        match &self.along {
            Some(column) => run.value(column),
            None if self.at.ty == Type::Date => run.value("run_date"),
            None => groups::moment(run).map_or(Value::Null, Value::Timestamp),
        }
    }

    /// Numerically, if all places are numbers; ties stay in the order of time.
    fn order(&self, runs: &mut Vec<Row<'a>>) {
        let number = |run: Row<'a>| match self.place_of(run) {
            Value::Text(text) => text.trim().parse().ok(),
            Value::Timestamp(micros) => Some(micros as f64),
            Value::Date(days) => Some(days.into()),
            other => other.as_f64(),
        };
        runs.sort_by_cached_key(|&run| groups::moment(run));
        match runs.iter().map(|&run| Some((number(run)?, run))).collect::<Option<Vec<(f64, _)>>>() {
            Some(mut numbered) => {
                numbered.sort_by(|a, b| a.0.total_cmp(&b.0));
                *runs = numbered.into_iter().map(|(_, run)| run).collect();
            }
            None => runs.sort_by_cached_key(|&run| self.place_of(run).to_string()),
        }
    }

    /// A regression must not wait three nights to become a step.
    fn judge_newest(&mut self) {
        let mut tests = Vec::new();
        for (at, history) in
            self.histories.iter().enumerate().filter(|(_, history)| !history.is_short())
        {
            if let Some((level, _)) = history.levels.last()
                && let Some((&newest, earlier)) = history.values[level.clone()].split_last()
                && let Some((earlier, newest)) =
                    steps::without_outliers(earlier).zip(Sample::of([newest]))
                && let Some(shift) = shift::between(&earlier, &newest)
            {
                tests.push((
                    at,
                    shift.p_value,
                    self.metric.loss_pct(earlier.median(), newest.median()),
                ));
            }
        }
        let beyond_chance =
            shift::beyond_chance(&tests.iter().map(|(_, p_value, _)| *p_value).collect::<Vec<_>>());
        for ((at, _, loss), is_beyond) in tests.into_iter().zip(beyond_chance) {
            self.histories[at].newest_loss_pct = loss.filter(|_| is_beyond);
        }
    }

    /// For each series that has got worse: by how many percent, in its present level or its newest
    /// run.
    pub fn losses(&self) -> Vec<f64> {
        let loss = |history: &History<'_>| {
            let of_level = history
                .changes
                .last()
                .and_then(|change| self.metric.loss_pct(change.levels[0], change.levels[1]));
            of_level.into_iter().chain(history.newest_loss_pct).reduce(f64::max)
        };
        self.histories.iter().filter_map(loss).collect()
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

impl<'a> History<'a> {
    fn of(runs: Vec<Row<'a>>, metric: &Metric) -> Self {
        let values: Vec<_> = runs.iter().filter_map(|run| run.number(&metric.name)).collect();
        let with_median = |level: Range<usize>| {
            Some((level.clone(), Sample::of(values[level].iter().copied())?.median()))
        };
        let levels: Vec<_> = steps::levels(&values).into_iter().filter_map(with_median).collect();
        let change = |pair: &[(Range<usize>, f64)]| {
            let [(before, old), (after, new)] = pair else { return None };
            Some(Change {
                at: after.start,
                runs: [before.len(), after.len()],
                levels: [*old, *new],
                change_pct: change_pct(*old, *new),
                p_value: steps::shift_between(&values, before, after)?.least_p_value,
                verdict: metric.verdict(*old, *new),
                differences: differences_at(&runs, before, after),
            })
        };
        Self {
            changes: levels.windows(2).filter_map(change).collect(),
            levels,
            values,
            runs,
            newest_loss_pct: None,
        }
    }

    pub fn is_short(&self) -> bool {
        self.runs.len() < FEWEST_RUNS
    }
}

/// What differs between the two runs at a step, and what else changed within its leeway.
fn differences_at(runs: &[Row<'_>], before: &Range<usize>, after: &Range<usize>) -> Differences {
    let across = |reach: usize| {
        let (old, new) = (
            (before.end - 1).saturating_sub(reach).max(before.start),
            (after.start + reach).min(after.end - 1),
        );
        Differences::between(&runs[old..=old], &runs[new..=new])
    };
    let mut all = across(0);
    let named: foldhash::HashSet<_> = all.0.iter().map(|(name, _)| name.clone()).collect();
    all.0.extend(across(LEEWAY).0.into_iter().filter(|(name, _)| !named.contains(name)));
    all
}
