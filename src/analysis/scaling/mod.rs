//! Speed-up and efficiency by layout, within series of runs that differ in nothing else.

mod series;

pub(crate) use series::{GOOD_EFFICIENCY, Layout, Series};

use super::matching::keys::{Build, Problem};
use super::matching::{Runs, suspects};
use super::metric::Metric;
use super::run::{self, RunRow};
use super::{groups, mismatch};
use crate::base::error::{Error, Result};
use crate::query::{Chosen, Columns};
use crate::table::Table;

pub(crate) const LAYOUT: [&str; 4] = ["workers", "nodes", "processes", "threads_per_process"];
/// A baseline may differ from its series in these, so that it can be the serial build.
const BUILD_COLUMNS: [&str; 4] = ["executable", "compiler_flags", "compiler", "variant"];
const SERIES: [&str; 2] = ["series", "series"];

/// How runs are made into series.
#[derive(Clone, Default)]
pub(crate) struct Study {
    pub keys: Option<Columns>,
    pub is_weak: bool,
}

/// Runs with equal keys are one series.
#[derive(PartialEq, Eq, Hash)]
enum SeriesKey<'a> {
    Configuration {
        problem: Problem<'a>,
        build: Build<'a>,
        processor: Option<&'a str>,
    },
    Cells(groups::Key<'a>),
}

impl Study {
    /// The columns in which a series agrees.
    pub fn keys(&self) -> Result<Columns> {
        match &self.keys {
            Some(keys) => Ok(keys.clone()),
            None if self.is_weak => Columns::parse("app, executable, compiler_flags, cpu_model"),
            None => {
                Columns::parse("app, executable, compiler_flags, cpu_model, run_command, dataset")
            }
        }
    }

    /// `columns` are the names of [`Study::keys`].
    fn key<'a>(&self, run: &'a RunRow<'a>, columns: &[String]) -> SeriesKey<'a> {
        if self.keys.is_some() {
            return SeriesKey::Cells(groups::key(run, columns));
        }
        let mut problem = run.problem();
        if self.is_weak {
            problem.command = None;
            problem.dataset = None;
        }
        SeriesKey::Configuration {
            problem,
            build: run.build(),
            processor: run.cpu_model,
        }
    }
}

/// The runs of a study.
pub(crate) struct Prepared<'a> {
    /// The runs that have the metric.
    runs: Runs<'a>,
    unmeasured: Vec<RunRow<'a>>,
    study: Study,
    keys: Vec<String>,
    metric: Metric,
}

impl<'a> Prepared<'a> {
    /// `runs` must have the columns of [`Study::keys`].
    pub fn new(mut runs: Runs<'a>, study: &Study) -> Result<Self> {
        let keys = study.keys()?.names();
        let mut metric = Metric::new(None, None)?;
        let lacking = metric.lacking(&runs, |run| study.key(run, &keys));
        let unmeasured = runs.extract(&lacking);
        metric.name_after(runs.iter());
        Ok(Self {
            runs,
            unmeasured,
            study: study.clone(),
            keys,
            metric,
        })
    }
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub metric: &'a Metric,
    pub is_weak: bool,
    /// The series that have several layouts.
    pub series: Vec<Series<'a>>,
    /// What was left out and why, and which series mislead.
    pub notes: Vec<String>,
}

/// Calls `present` with the findings. Fails if no series has two layouts.
pub(crate) fn scaling<T>(
    chosen: Chosen<'_>,
    study: &Study,
    baseline: Option<Chosen<'_>>,
    present: impl FnOnce(Findings<'_>) -> Result<T>,
) -> Result<T> {
    let keys = study.keys()?;
    let table = run::table_without_directories(chosen, &[&keys])?;
    let prepared = Prepared::new(run::read(chosen, &table)?, study)?;
    let Some(baseline) = baseline else {
        return present(Findings::new(&prepared, None).or_no_series_error()?);
    };

    let baseline_table = run::table_without_directories(baseline, &[&keys])?;
    let baseline_runs = run::read(baseline, &baseline_table)?;
    let baseline = only_run(&baseline_runs)?;
    let found = Findings::new(&prepared, Some(baseline)).or_no_series_error()?;
    found.check_baseline(baseline)?;
    present(found)
}

fn only_run<'a>(runs: &'a [RunRow<'a>]) -> Result<&'a RunRow<'a>> {
    if let [run] = runs {
        return Ok(run);
    }
    let message = format!("the baseline must be one run, but is {}", runs.len());
    let ids = groups::ids(&Vec::from_iter(runs));
    Err(Error::usage(message).with_hint(format!("name one of {ids}")))
}

/// Whether `baseline` differs from the series of `run` in nothing but its build.
fn solves_same_problem(baseline: &RunRow<'_>, run: &RunRow<'_>, keys: &[String]) -> bool {
    let mut keys = keys.to_vec();
    keys.retain(|key| !BUILD_COLUMNS.contains(&key.as_str()));
    groups::key(baseline, &keys) == groups::key(run, &keys)
}

/// A wall time is never set against the time of a longest thread.
fn is_timed_alike(baseline: &RunRow<'_>, run: &RunRow<'_>) -> bool {
    baseline.wall_time_s.is_some() == run.wall_time_s.is_some()
}

impl<'a> Findings<'a> {
    pub fn new(prepared: &'a Prepared<'a>, baseline: Option<&'a RunRow<'a>>) -> Self {
        let Prepared {
            runs,
            study,
            keys,
            metric,
            ..
        } = prepared;
        let mut gathered = groups::gather(runs.iter(), |run| study.key(run, keys));
        groups::sort(&mut gathered, keys);
        let mut series = Vec::new();
        let mut lone = Vec::new();
        for runs in gathered {
            let baseline = baseline.filter(|baseline| {
                solves_same_problem(baseline, runs[0], keys) && is_timed_alike(baseline, runs[0])
            });
            match Series::new(&runs, study.is_weak, baseline) {
                Some(found) => series.push(found),
                None => lone.push(runs),
            }
        }

        let lone_notes = lone.iter().map(|runs| {
            format!(
                "left out for having only one layout, {}: {} ({})",
                shape(runs[0]),
                runs[0].app,
                groups::ids(runs)
            )
        });
        let layouts = series.iter().flat_map(|series| &series.layouts);
        let shown_runs = layouts.flat_map(|layout| layout.runs.iter().copied());
        let crowded = series.iter().filter_map(Series::crowding);
        let too_good = series.iter().filter_map(Series::too_good);
        let suspects = series.iter().flat_map(|series| &series.suspects);
        let notes = [
            metric.stand_in_note(shown_runs),
            groups::first_with_count(lone_notes, SERIES),
            metric.lacking_note(&Vec::from_iter(&prepared.unmeasured), ""),
            groups::first_with_count(crowded, SERIES),
            groups::first_with_count(too_good, SERIES),
            suspects::note(&Vec::from_iter(suspects.copied())),
            mismatch::warning(runs.iter()),
        ];
        Self {
            runs: runs.table,
            keys: keys.clone(),
            metric,
            is_weak: study.is_weak,
            series,
            notes: notes.into_iter().flatten().collect(),
        }
    }

    fn or_no_series_error(self) -> Result<Self> {
        if !self.series.is_empty() {
            return Ok(self);
        }
        let hint = format!(
            "the runs of a series must agree in {}; name other columns with --by, or give --weak \
             if the problem grows",
            self.keys.join(", ")
        );
        let error = Error::not_found("no series of runs has more than one layout");
        Err(error.with_details(self.notes).with_hint(hint))
    }

    /// Fails if the user's baseline applies to no series.
    fn check_baseline(&self, baseline: &RunRow<'_>) -> Result<()> {
        let mut firsts: Vec<_> = self.series.iter().map(Series::first).collect();
        firsts.retain(|run| solves_same_problem(baseline, run, &self.keys));
        if firsts.is_empty() {
            let message = "the baseline is of another app, machine or problem than every series";
            return Err(
                Error::usage(message).with_hint("name the columns that must agree with --by")
            );
        }
        if firsts.iter().any(|run| is_timed_alike(baseline, run)) {
            return Ok(());
        }
        let message = match baseline.wall_time_s {
            None => "the baseline has no wall_time_s, but the runs of its series have",
            Some(_) => "the baseline has a wall_time_s, but the runs of its series have none",
        };
        Err(Error::not_found(message).with_hint("choose another --baseline"))
    }
}

/// Nodes, processes, and threads in a process, as in `1×8×2`.
pub(crate) fn shape(run: &RunRow<'_>) -> String {
    format!(
        "{}×{}×{}",
        run.nodes, run.processes, run.threads_per_process
    )
}
