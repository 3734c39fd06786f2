//! What is to blame in each run. `advise`, `show` and `report` all go by this one analysis.
//!
//! The query engine sums up each run's threads, functions and loops, so no run is loaded whole
//! unless only its functions can tell its waiting.

mod breakdown;
mod findings;

pub(crate) use breakdown::Breakdown;
pub(crate) use findings::{Finding, Kind, weakest_level};

use crate::base::error::Result;
use crate::model::{RunId, family, location, metrics};
use crate::query::Chosen;
use crate::table::{Row, Table};
use breakdown::Critical;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// The columns of `runs` that a diagnosis reads.
pub(super) const COLUMNS: &str = "run_id, app, workers, processes, nodes, cpus_used, billed_cores, wall_time_s, max_time_s, \
    mean_time_s, wait_pct, mpi_pct, io_pct, memory_pct, math_pct, core_h, idle_core_h, node_balance, process_balance, \
    thread_balance, useful_node_balance, useful_process_balance, useful_thread_balance, opt_level, failed_checks, \
    compiler_flags, summary";

/// An imbalance below this share of the run has no cause worth naming.
const NEGLIGIBLE: f64 = 0.01;

const CRITICAL_THREADS: &str = "from threads where not is_helper groupby run_id \
    show arg_max(time_s, useful_s) as of_time, arg_max(mpi_s, useful_s) as of_mpi, max(useful_s) as of_useful";
const FUNCTION_SUMS: &str = "from functions groupby run_id show sum(work_s) as work, sum(excess_s) as excess, min(origin) as of_origin";
/// A function is blamed if its excess is over three standard errors of MAQAO's sampling, every
/// 0.005 s. One that mostly waits is a victim, and never counts.
const BLAMED: &str = "from functions where excess_s > 0 and excess_s * excess_s > 9 * 0.005 * (work_s + excess_s) \
    and wait_s <= sum_s / 2 show run_id, module, function, family, location, excess_s, work_s, spread_s";
const ANALYSED: &str = "from loops where vector_speedup is not null distinct run_id";
/// Several small loops can share their lines, and add up to a finding.
const VECTORISABLE: &str = "from loops where vector_speedup >= 1.2 and vector_gain_s >= 0.001 * max_time_s \
    show run_id, module, function, location, sum_s, vector_gain_s, vectorised_pct";

/// A function that adds to the imbalance.
#[derive(Clone)]
pub(crate) struct Culprit {
    pub module: String,
    pub function: String,
    pub family: String,
    pub location: Option<String>,
    pub excess_s: f64,
    pub work_s: f64,
    /// Whether only one of the workers ran it.
    pub is_serial: bool,
}

/// The loops at one place that vectorising would speed up, with the mean worker's times.
#[derive(Default)]
struct SlowLoops {
    family: String,
    location: Option<String>,
    time_s: f64,
    gain_s: f64,
    /// Of the one with the largest gain.
    vectorised_pct: (f64, Option<f64>),
}

#[derive(Clone)]
pub(crate) struct Diagnosis {
    pub breakdown: Breakdown,
    /// The largest first.
    pub culprits: Vec<Culprit>,
    /// The largest gain first.
    pub findings: Vec<Finding>,
    pub has_functions: bool,
    pub has_loop_quality: bool,
}

type ByRun<'a> = HashMap<&'a str, Vec<Row<'a>>>;

fn by_run(rows: &Table) -> ByRun<'_> {
    let mut runs = ByRun::default();
    for row in rows.rows() {
        runs.entry(row.text("run_id")).or_default().push(row);
    }
    runs
}

fn rows_of<'r, 'a>(rows: &'r ByRun<'a>, run: Row<'_>) -> &'r [Row<'a>] {
    rows.get(run.text("run_id")).map_or(&[], Vec::as_slice)
}

fn is_parallel(run: Row<'_>) -> bool {
    run.number("workers") > Some(1.0)
}

/// Threads that share a CPU get whatever time the scheduler gives them, so nothing is blamed there.
fn is_fair(run: Row<'_>) -> bool {
    let count = |name| run.number(name).map(|count| count as i32);
    is_parallel(run)
        && metrics::crowding(count("workers").unwrap_or(1), count("billed_cores")).is_none()
}

/// One for each of `runs`, which have the [`COLUMNS`].
pub(crate) fn diagnose(chosen: Chosen<'_>, runs: &Table) -> Result<Vec<Diagnosis>> {
    let profiled = chosen.session.source.profiled_runs();
    let is_profiled =
        |run: Row<'_>| RunId::parse(run.text("run_id")).is_some_and(|id| profiled.contains(&id));
    let knows_waiting = |run: Row<'_>| run.number("wait_pct").is_some();
    let ask = |query, is_wanted: &dyn Fn(Row<'_>) -> bool| {
        chosen.query_runs(
            query,
            runs.rows().filter(|&run| is_wanted(run)).map(|run| run.text("run_id")),
        )
    };
    let tables = [
        ask(CRITICAL_THREADS, &|run| is_parallel(run) && knows_waiting(run))?,
        ask(FUNCTION_SUMS, &is_profiled)?,
        ask(BLAMED, &|run| is_fair(run) && is_profiled(run))?,
        ask(ANALYSED, &is_profiled)?,
        ask(VECTORISABLE, &is_profiled)?,
    ];
    let [threads, sums, blamed, analysed, loops] = tables.each_ref().map(by_run);

    let uncategorised =
        runs.rows().filter(|&run| !knows_waiting(run) && !rows_of(&sums, run).is_empty());
    let uncategorised: HashSet<_> =
        uncategorised.filter_map(|run| RunId::parse(run.text("run_id"))).collect();
    let mut of_functions = HashMap::default();
    chosen.session.source.whole_runs(&|id| uncategorised.contains(id), &mut |_, run| {
        of_functions
            .extend(Critical::of_functions(&run).map(|critical| (run.facts.run_id, critical)));
        Ok(())
    })?;

    let diagnosis = |run: Row<'_>| {
        let sums = rows_of(&sums, run).first().copied();
        let known = of_functions.get(run.text("run_id")).copied();
        let breakdown = Breakdown::of(
            run,
            known.unwrap_or_else(|| critical(run, rows_of(&threads, run).first().copied(), sums)),
        );
        let is_uneven = breakdown.share(breakdown.imbalance_s) >= NEGLIGIBLE;
        let mut diagnosis = Diagnosis {
            breakdown,
            culprits: if is_uneven { culprits(run, rows_of(&blamed, run)) } else { Vec::new() },
            findings: Vec::new(),
            has_functions: sums.is_some(),
            has_loop_quality: !rows_of(&analysed, run).is_empty(),
        };
        diagnosis.findings = findings::of(run, &diagnosis, &slow_loops(run, rows_of(&loops, run)));
        diagnosis
    };
    Ok(runs.rows().collect::<Vec<_>>().into_par_iter().map(diagnosis).collect())
}

/// The CSV files list every function, so there the useful time is their sum, and the functions'
/// excesses add up to the imbalance.
fn critical(run: Row<'_>, thread: Option<Row<'_>>, sums: Option<Row<'_>>) -> Critical {
    let mut critical = Critical::of_row(run);
    if let Some(thread) = thread {
        critical.time_s = thread.number("of_time").unwrap_or(critical.time_s);
        (critical.useful_s, critical.mpi_s) = (thread.number("of_useful"), thread.number("of_mpi"));
    }
    if let Some(sums) = sums.filter(|sums| sums.text("of_origin") == "csv")
        && let Some((work_s, excess_s)) = sums.number("work").zip(sums.number("excess"))
    {
        (critical.work_s, critical.useful_s) = (work_s, Some(work_s + excess_s));
    }
    critical
}

fn culprits(run: Row<'_>, blamed: &[Row<'_>]) -> Vec<Culprit> {
    let workers = run.number("workers").unwrap_or(1.0);
    let culprit = |row: &Row<'_>| {
        let [excess_s, work_s, spread_s] =
            ["excess_s", "work_s", "spread_s"].map(|name| row.number(name).unwrap_or(0.0));
        Culprit {
            module: row.text("module").to_owned(),
            function: row.text("function").to_owned(),
            family: row.text("family").to_owned(),
            location: row.value("location").as_str().map(location::named),
            excess_s,
            work_s,
            is_serial: work_s + spread_s >= work_s * workers * (1.0 - 1e-9),
        }
    };
    let mut culprits: Vec<_> = blamed.iter().map(culprit).collect();
    culprits.sort_by(|a, b| b.excess_s.total_cmp(&a.excess_s));
    culprits
}

fn slow_loops(run: Row<'_>, loops: &[Row<'_>]) -> Vec<SlowLoops> {
    let mut places = std::collections::BTreeMap::new();
    for row in loops {
        let family = family::of(row.text("module"), row.text("function"));
        let location = row.value("location").as_str().map(location::named);
        let place = places.entry((family.clone(), location.clone())).or_insert(SlowLoops {
            family,
            location,
            ..Default::default()
        });
        let gain_s = row.number("vector_gain_s").unwrap_or(0.0);
        place.time_s += row.number("sum_s").unwrap_or(0.0) / run.number("workers").unwrap_or(1.0);
        place.gain_s += gain_s;
        if gain_s > place.vectorised_pct.0 {
            place.vectorised_pct = (gain_s, row.number("vectorised_pct"));
        }
    }
    places.into_values().collect()
}
