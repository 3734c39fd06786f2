//! Speed-up and efficiency by layout, within series of runs that differ in nothing else.

use super::groups::{self, MOST_LISTED, median};
use super::likeness::suspects::{self, Expected};
use super::metric::MetricChoice;
use super::run::{self, RunRow};
use crate::analysis::run::Run;
use crate::base::error::{Error, Result};
use crate::model::metrics;
use crate::query::{Chosen, Columns};
use crate::stats::{Sample, ratio};
use crate::table::Table;

const WEAK_SERIES: &str = "app, executable, compiler_flags, cpu_model";
pub(crate) const LAYOUT: [&str; 4] = ["workers", "nodes", "processes", "threads_per_process"];
/// Below this efficiency, more workers no longer pay.
pub(crate) const PAYING: f64 = 0.7;

/// Above this, something other than the number of workers has changed.
const TOO_GOOD: f64 = 1.2;

/// How runs are made into series.
#[derive(Clone, Default)]
pub(crate) struct Study {
    pub keys: Option<Columns>,
    pub is_weak: bool,
}

impl Study {
    pub fn keys(&self) -> Result<Columns> {
        let problem = if self.is_weak {
            ""
        } else {
            ", run_command, dataset"
        };
        self.keys
            .clone()
            .map_or_else(|| Columns::parse(&format!("{WEAK_SERIES}{problem}")), Ok)
    }
}

pub(crate) struct Findings<'a> {
    pub runs: &'a Table,
    pub keys: Vec<String>,
    pub is_weak: bool,
    /// Those with several layouts.
    pub series: Vec<Series<'a>>,
    /// What was left out and why, and which series mislead.
    pub notes: Vec<String>,
}

/// The runs of a series that have one layout.
pub(crate) struct Layout<'a> {
    pub runs: Vec<Run<'a>>,
    pub workers: f64,
    pub time: Sample,
    pub speedup: Option<f64>,
    pub efficiency: Option<f64>,
    /// The baseline's summed useful time over this layout's, in strong scaling.
    pub computation_efficiency: Option<f64>,
    /// Whether all its runs may have died. It then has no speed-up.
    pub is_suspect: bool,
    /// Whether no layout of as many workers is faster.
    pub is_best: bool,
    pub has_rival: bool,
}

pub(crate) struct Series<'a> {
    /// By their number of workers, and then the fastest first.
    pub layouts: Vec<Layout<'a>>,
    pub base_time: f64,
    pub base_workers: f64,
    suspects: Vec<Run<'a>>,
}

/// Calls `present` with the findings. Fails if no series has two layouts.
pub(crate) fn scaling<T>(
    chosen: Chosen<'_>,
    study: &Study,
    baseline: Option<Chosen<'_>>,
    present: impl FnOnce(Findings<'_>) -> Result<T>,
) -> Result<T> {
    let keys = study.keys()?;
    let table = run::table(chosen, &[&keys])?;
    let runs = run::read(chosen, &table)?;
    let of_baseline = baseline.map(|run| run::table(run, &[&keys])).transpose()?;
    let baseline = baseline
        .zip(of_baseline.as_ref())
        .map(|(run, table)| run::read(run, table))
        .transpose()?;
    let baseline = baseline.as_deref().map(only_run).transpose()?;
    let found = Findings::of(&table, &runs, study, baseline)?;
    if found.series.is_empty() {
        let hint = format!(
            "a series agrees in {}; --by names other columns, and --weak lets the problem grow",
            found.keys.join(", ")
        );
        return Err(
            Error::not_found("no series of runs has more than one layout")
                .with_details(found.notes)
                .with_hint(hint),
        );
    }
    if let Some(baseline) = baseline
        && !found
            .series
            .iter()
            .any(|series| applies(baseline, series.first(), &found.keys))
    {
        return Err(Error::usage(
            "the baseline is of another app, machine or problem than every series",
        )
        .with_hint("--by names the columns that must agree"));
    }
    present(found)
}

fn only_run<'a>(runs: &'a [RunRow<'a>]) -> Result<Run<'a>> {
    match Vec::from_iter(runs)[..] {
        [run] if run.wall_time_s.is_some() => Ok(run),
        [_] => Err(Error::not_found("the baseline has no wall_time_s")),
        ref several => Err(Error::usage(format!(
            "the baseline must be one run, but is {}",
            several.len()
        ))
        .with_hint(format!("name one of {}", groups::ids(several)))),
    }
}

/// A baseline may be another build, such as the serial one, but must solve the same problem.
fn applies(baseline: Run<'_>, run: Run<'_>, keys: &[String]) -> bool {
    const OF_BUILD: [&str; 4] = ["executable", "compiler_flags", "compiler", "variant"];
    let keys: Vec<_> = keys
        .iter()
        .filter(|key| !OF_BUILD.contains(&key.as_str()))
        .collect();
    groups::key(baseline, &keys) == groups::key(run, &keys)
}

impl<'a> Findings<'a> {
    /// `runs` must have the columns that `study` names.
    pub fn of(
        table: &'a Table,
        runs: &'a [RunRow<'a>],
        study: &Study,
        baseline: Option<Run<'a>>,
    ) -> Result<Self> {
        let keys = study.keys()?.names();
        let (mut series, mut lone, mut untimed) = (Vec::new(), Vec::new(), Vec::new());
        let timed = MetricChoice::default()
            .resolve()?
            .measured(runs, "", &mut untimed);
        for runs in groups::group(timed, &keys) {
            let baseline = baseline.filter(|&baseline| applies(baseline, runs[0], &keys));
            match Series::new(&runs, study.is_weak, baseline) {
                Some(found) if found.layouts.len() > 1 => series.push(found),
                _ => lone.push(runs),
            }
        }
        let reason = |runs: &Vec<Run<'_>>| {
            let (shape, app, ids) = (shape(runs[0]), runs[0].app, groups::ids(runs));
            format!("left out for having only one layout, {shape}: {app} ({ids})")
        };
        let mut notes: Vec<_> = lone.iter().take(MOST_LISTED).map(reason).collect();
        if let more @ 1.. = lone.len() - notes.len() {
            notes.push(format!(
                "left out for having only one layout: {more} more series"
            ));
        }
        notes.extend(untimed);
        notes.extend(series.iter().filter_map(Series::crowding));
        notes.extend(groups::folded(
            series.iter().filter_map(Series::suspicion).collect(),
        ));
        let all_suspects = series.iter().flat_map(|own| &own.suspects).copied();
        notes.extend(suspects::note(&Vec::from_iter(all_suspects)));
        notes.extend(super::mismatch::warning(runs.iter()));
        Ok(Self {
            runs: table,
            keys,
            is_weak: study.is_weak,
            series,
            notes,
        })
    }
}

impl<'a> Series<'a> {
    fn new(runs: &[Run<'a>], weak: bool, baseline: Option<Run<'a>>) -> Option<Self> {
        let fewest = runs.iter().map(|run| run.workers).min()?;
        let smallest = runs
            .iter()
            .copied()
            .filter(|run| run.workers == fewest)
            .collect();
        let base = baseline.map_or(smallest, |run| vec![run]);
        let (base_time, base_workers) = (
            median(&base, |run| run.wall_time_s)?,
            f64::from(base[0].workers),
        );
        let useful_s = |runs: &[Run<'_>]| median(runs, |run| run.wait_pct.map(|_| run.work_s()));
        let (base_useful_s, of_base) = (useful_s(&base), Expected::from_runs(&base)?);

        let (mut layouts, mut all_suspects) = (Vec::new(), Vec::new());
        for runs in groups::group(runs.iter().copied(), &LAYOUT) {
            let workers = f64::from(runs[0].workers);
            let ideal_speedup = if weak { 1.0 } else { workers / base_workers };
            let expected = Expected {
                time_s: base_time / ideal_speedup,
                ..of_base
            };
            let [sound, suspects] = suspects::sorted_out(runs, Some(expected));
            let is_suspect = sound.is_empty();
            let runs = if is_suspect { suspects.clone() } else { sound };
            let time = groups::sample(&runs, |run| run.wall_time_s)?;
            let speedup = ratio(base_time, time.median()).filter(|_| !is_suspect);
            let both_useful = base_useful_s
                .zip(useful_s(&runs))
                .filter(|_| !weak && !is_suspect);
            layouts.push(Layout {
                runs,
                workers,
                time,
                speedup,
                efficiency: speedup.map(|speedup| speedup / ideal_speedup),
                computation_efficiency: both_useful.and_then(|(base, own)| ratio(base, own)),
                is_suspect,
                is_best: false,
                has_rival: false,
            });
            all_suspects.extend(suspects);
        }
        layouts.sort_by(|a, b| {
            a.workers
                .total_cmp(&b.workers)
                .then(a.standing().total_cmp(&b.standing()))
        });
        for rivals in layouts.chunk_by_mut(|a, b| a.workers == b.workers) {
            let (fastest, has_rival) = (rivals[0].time.median(), rivals.len() > 1);
            rivals.iter_mut().for_each(|layout| {
                (layout.is_best, layout.has_rival) = (
                    !layout.is_suspect && layout.time.median() == fastest,
                    has_rival,
                )
            });
        }
        Some(Self {
            layouts,
            base_time,
            base_workers,
            suspects: all_suspects,
        })
    }

    /// The run that stands for the series.
    pub fn first(&self) -> Run<'a> {
        self.layouts[0].runs[0]
    }

    /// The layout with the most workers that is efficient enough and, unless the problem grows
    /// with the workers, faster than every smaller one.
    pub fn last_paying(&self, is_weak: bool) -> Option<&Layout<'a>> {
        self.layouts.iter().rfind(|layout| {
            let mut smaller = self
                .layouts
                .iter()
                .filter(|other| other.workers < layout.workers);
            let is_faster = is_weak || smaller.all(|other| layout.standing() < other.standing());
            layout.is_best && is_faster && layout.efficiency >= Some(PAYING)
        })
    }

    /// A note on an efficiency that is too good to be true.
    pub fn suspicion(&self) -> Option<String> {
        let rated = self
            .layouts
            .iter()
            .filter_map(|layout| Some((layout.efficiency?, layout.workers)));
        let (efficiency, workers) = rated
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|(best, _)| *best > TOO_GOOD)?;
        Some(format!(
            "in {}, the efficiency is {efficiency:.2} on {workers} workers, so the baseline or the series is suspect: \
             the runs may differ in more than their layout",
            self.first().app
        ))
    }

    pub fn fastest(&self) -> &Layout<'a> {
        let fastest = self
            .layouts
            .iter()
            .min_by(|a, b| a.standing().total_cmp(&b.standing()));
        fastest.unwrap_or(&self.layouts[0])
    }

    /// A warning about the largest layout that had far fewer CPUs than workers.
    pub fn crowding(&self) -> Option<String> {
        let crowding = self.layouts.iter().rev().find_map(|layout| {
            let used = layout
                .median(|run| run.cpus_used.map(f64::from))
                .map(|cpus| cpus as i32);
            let busy = layout
                .median(|run| run.busy_cpus)
                .map(|cpus| cpus.round() as i32);
            metrics::crowding(layout.workers as i32, used, busy)
        })?;
        let app = self.first().app;
        Some(format!(
            "in {app}, {crowding}, so this measures the CPU binding and not how the program scales"
        ))
    }
}

impl Layout<'_> {
    pub fn median(&self, figure: fn(Run<'_>) -> Option<f64>) -> Option<f64> {
        median(&self.runs, figure)
    }

    /// Its median time, which one that may have died never reaches.
    fn standing(&self) -> f64 {
        if self.is_suspect {
            f64::INFINITY
        } else {
            self.time.median()
        }
    }
}

/// `1×8×2`: nodes, processes, and threads in a process.
pub(crate) fn shape(run: Run<'_>) -> String {
    format!(
        "{}×{}×{}",
        run.nodes, run.processes, run.threads_per_process
    )
}
