//! Speed-up and efficiency by layout, within series of runs that differ in nothing else.

mod tables;

use super::groups::{self, MOST_LISTED};
use super::sample::{Sample, median};
use crate::base::error::{Error, ErrorKind, Result, counted};
use crate::model::metrics::ratio;
use crate::query::{Columns, Selection};
use crate::table::{Row, Table};

const WEAK_SERIES: &str = "app, executable, compiler_flags, cpu_model";
const LAYOUT: [&str; 4] = ["workers", "nodes", "processes", "threads_per_process"];
const TIME: &str = "wall_time_s";

/// Options of [`Selection::scaling`].
#[derive(Clone, Default)]
pub struct ScalingOptions {
    keys: Option<Columns>,
    weak: bool,
    baseline: Option<Selection>,
}

impl ScalingOptions {
    /// Makes a series of the runs that agree in these comma-separated columns or tags, and not in
    /// `app, executable, compiler_flags, cpu_model, run_command, dataset`.
    pub fn by(self, columns: &str) -> Result<Self> {
        Ok(Self { keys: Some(Columns::parse(columns)?), ..self })
    }

    /// Whether the problem grows with the workers. If so, command and dataset may differ within a
    /// series, and efficiency is T₀/T.
    #[must_use]
    pub fn weak(self, weak: bool) -> Self {
        Self { weak, ..self }
    }

    /// Measures against this one run, in the series of the same app, machine and problem.
    #[must_use]
    pub fn baseline(self, run: Selection) -> Self {
        Self { baseline: Some(run), ..self }
    }

    pub(crate) fn keys(&self) -> Result<Columns> {
        let problem = if self.weak { "" } else { ", run_command, dataset" };
        self.keys.clone().map_or_else(|| Columns::parse(&format!("{WEAK_SERIES}{problem}")), Ok)
    }
}

/// The runs of a series that have one layout.
pub(crate) struct Layout<'a> {
    pub runs: Vec<Row<'a>>,
    pub workers: f64,
    pub time: Sample,
    pub speedup: Option<f64>,
    pub efficiency: Option<f64>,
    /// Whether no layout of as many workers is faster.
    pub is_best: bool,
    pub has_rival: bool,
}

pub(crate) struct Series<'a> {
    /// By their number of workers, and then the fastest first.
    pub layouts: Vec<Layout<'a>>,
    pub base_time: f64,
    pub base_workers: f64,
}

impl Selection {
    /// A row for each layout of each series. The table's notes say what was left out, and why.
    /// Fails if no series has two layouts.
    pub fn scaling(&self, options: &ScalingOptions) -> Result<Table> {
        let keys = options.keys()?;
        let runs = self.some_runs(&[&keys])?;
        let baseline = options.baseline.as_ref().map(|run| run.some_runs(&[&keys])).transpose()?;
        let baseline = baseline.as_ref().map(only_run).transpose()?;
        let (series, mut notes) = series(&runs, &keys.names(), options.weak, baseline);
        if series.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                "no series of runs has more than one layout",
            )
            .with_details(notes)
            .with_hint(format!(
                "a series agrees in {}; --by names other columns, and --weak lets the problem grow",
                keys.names().join(", ")
            )));
        }
        if let Some(baseline) = baseline
            && !series.iter().any(|series| applies(baseline, series.first(), &keys.names()))
        {
            return Err(Error::usage(
                "the baseline is of another app, machine or problem than every series",
            )
            .with_hint("--by names the columns that must agree"));
        }
        notes.extend(series.iter().filter_map(crowding));
        let mut table = tables::of(&series, &runs, &keys.names(), options.weak);
        table.notes = notes;
        Ok(table)
    }
}

fn only_run(runs: &Table) -> Result<Row<'_>> {
    match runs.rows().collect::<Vec<_>>()[..] {
        [run] if run.number(TIME).is_some() => Ok(run),
        [_] => Err(Error::new(ErrorKind::NotFound, format!("the baseline has no {TIME}"))),
        ref several => {
            Err(Error::usage(format!("the baseline must be one run, but is {}", several.len()))
                .with_hint(format!("name one of {}", groups::ids(several))))
        }
    }
}

/// A baseline may be another build, such as the serial one, but must solve the same problem.
fn applies(baseline: Row<'_>, run: Row<'_>, keys: &[String]) -> bool {
    let keys: Vec<_> = keys
        .iter()
        .filter(|key| {
            !matches!(key.as_str(), "executable" | "compiler_flags" | "compiler" | "variant")
        })
        .collect();
    groups::key(baseline, &keys) == groups::key(run, &keys)
}

/// The series that have several layouts, and notes on the runs that are in none.
pub(crate) fn series<'a>(
    runs: &'a Table,
    keys: &[String],
    weak: bool,
    baseline: Option<Row<'_>>,
) -> (Vec<Series<'a>>, Vec<String>) {
    let (timed, untimed): (Vec<_>, Vec<_>) =
        runs.rows().partition(|run| run.number(TIME).is_some());
    let (mut all, mut lone) = (Vec::new(), Vec::new());
    for runs in groups::group(timed, keys).into_values() {
        let baseline = baseline.filter(|&baseline| applies(baseline, runs[0], keys));
        match Series::new(&runs, weak, baseline) {
            Some(series) if series.layouts.len() > 1 => all.push(series),
            _ => lone.push(runs),
        }
    }
    let reason = |runs: &Vec<Row<'_>>| {
        format!(
            "left out for having only one layout, {}: {} ({})",
            shape(runs[0]),
            runs[0].text("app"),
            groups::ids(runs)
        )
    };
    let mut notes: Vec<_> = lone.iter().take(MOST_LISTED).map(reason).collect();
    notes.extend((lone.len() > MOST_LISTED).then(|| {
        format!("left out for having only one layout: {} more series", lone.len() - MOST_LISTED)
    }));
    notes.extend(
        (!untimed.is_empty())
            .then(|| format!("left out for having no {TIME}: {}", groups::ids(&untimed))),
    );
    (all, notes)
}

impl<'a> Series<'a> {
    fn new(runs: &[Row<'a>], weak: bool, baseline: Option<Row<'_>>) -> Option<Self> {
        let fewest = Sample::of(runs, "workers")?.min();
        let smallest: Vec<_> =
            runs.iter().copied().filter(|run| run.number("workers") == Some(fewest)).collect();
        let base = baseline.map_or(smallest, |run| vec![run]);
        let (base_time, base_workers) = (median(&base, TIME)?, median(&base, "workers")?);
        let layout = |runs: Vec<Row<'a>>| {
            let (workers, time) = (runs[0].number("workers")?, Sample::of(&runs, TIME)?);
            let speedup = ratio(base_time, time.median());
            let efficiency = speedup
                .map(|speedup| if weak { speedup } else { speedup * base_workers / workers });
            Some(Layout {
                runs,
                workers,
                time,
                speedup,
                efficiency,
                is_best: false,
                has_rival: false,
            })
        };
        let mut layouts: Vec<_> =
            groups::group(runs.iter().copied(), &LAYOUT).into_values().filter_map(layout).collect();
        layouts.sort_by(|a, b| {
            a.workers.total_cmp(&b.workers).then(a.time.median().total_cmp(&b.time.median()))
        });
        for rivals in layouts.chunk_by_mut(|a, b| a.workers == b.workers) {
            let (fastest, has_rival) = (rivals[0].time.median(), rivals.len() > 1);
            rivals.iter_mut().for_each(|layout| {
                (layout.is_best, layout.has_rival) = (layout.time.median() == fastest, has_rival)
            });
        }
        Some(Self { layouts, base_time, base_workers })
    }

    /// The run that stands for the series.
    pub fn first(&self) -> Row<'a> {
        self.layouts[0].runs[0]
    }
}

/// `1×8×2`: nodes, processes, and threads in a process.
pub(crate) fn shape(run: Row<'_>) -> String {
    LAYOUT[1..].iter().map(|column| run.value(column).to_string()).collect::<Vec<_>>().join("×")
}

/// The largest layout that had far fewer cores than workers.
fn crowding(series: &Series<'_>) -> Option<String> {
    series.layouts.iter().rev().find_map(|layout| {
        let cores =
            median(&layout.runs, "cpus_used").filter(|cores| layout.workers >= 2.0 * cores)?;
        let (app, workers, cores) =
            (layout.runs[0].text("app"), layout.workers, counted(cores as usize, "core"));
        Some(format!(
            "{app} ran {workers} workers on {cores}, so this measures the \
             CPU binding and not how the program scales"
        ))
    })
}
