//! What is to blame in each run. `advise`, `show` and `report` all go by this one analysis.
//!
//! The query engine sums up each run's threads, functions and loops, so no run is loaded whole
//! unless only its functions can tell its waiting.

mod breakdown;
mod findings;

pub(crate) use breakdown::Breakdown;
pub(crate) use findings::{Fault, Finding, weakest_level};

use super::run::{Run, RunRow};
use crate::base::error::Result;
use crate::model::{RunId, family, location, metrics};
use crate::query::Chosen;
use crate::table::Table;
use crate::table::typed::typed_row;
use breakdown::Critical;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

typed_row! {
    /// What a diagnosis reads of `runs`, besides a [`RunRow`].
    pub(crate) struct Figures<'a> {
        from RunFacts {
            compiler_flags: Option<&'a str>,
            opt_level: Option<&'a str>,
            failed_checks: Option<&'a str>,
            summary: Option<&'a str>,
        }
        from Metrics {
            billed_cores: Option<i32>,
            idle_core_h: Option<f64>,
            mpi_pct: Option<f64>,
            omp_pct: Option<f64>,
            io_pct: Option<f64>,
            memory_pct: Option<f64>,
            math_pct: Option<f64>,
            system_pct: Option<f64>,
            node_balance: Option<f64>,
            process_balance: Option<f64>,
            thread_balance: Option<f64>,
            useful_node_balance: Option<f64>,
            useful_process_balance: Option<f64>,
            useful_thread_balance: Option<f64>,
        }
    }
}

impl Figures<'_> {
    /// The factors of the balance between nodes, processes and threads: of the useful time, where
    /// that is known.
    pub fn factors(&self) -> [Option<f64>; 3] {
        match self.useful_node_balance {
            Some(_) => {
                [self.useful_node_balance, self.useful_process_balance, self.useful_thread_balance]
            }
            None => [self.node_balance, self.process_balance, self.thread_balance],
        }
    }
}

/// An imbalance below this share of the run has no cause worth naming.
const NEGLIGIBLE: f64 = 0.01;

typed_row! {
    struct CriticalThread<'a> {
        from RunFacts { run_id: &'a str, }
        computed {
            time_s: Option<f64> = "arg_max(time_s, useful_s)",
            mpi_s: Option<f64> = "arg_max(mpi_s, useful_s)",
            useful_s: Option<f64> = "max(useful_s)",
        }
    }
}

typed_row! {
    struct FunctionSums<'a> {
        from RunFacts { run_id: &'a str, }
        computed {
            work_s: f64 = "sum(work_s)",
            excess_s: f64 = "sum(excess_s)",
            origin: &'a str = "min(origin)",
        }
    }
}

typed_row! {
    struct Blamed<'a> {
        from RunFacts { run_id: &'a str, }
        from FunctionRow {
            module: &'a str,
            function: &'a str,
            family: &'a str,
            location: Option<&'a str>,
            work_s: f64,
        }
 computed { excess_s: f64 = "excess_s", spread_s: f64 = "spread_s", }
    }
}

typed_row! {
    struct Analysed<'a> {
        from RunFacts { run_id: &'a str, }
    }
}

typed_row! {
    struct Vectorisable<'a> {
        from RunFacts { run_id: &'a str, }
        from LoopRow {
            module: &'a str,
            function: &'a str,
            location: Option<&'a str>,
            sum_s: f64,
            vector_gain_s: Option<f64>,
            vectorised_pct: Option<f64>,
        }
    }
}

/// A function is blamed if its excess is over three standard errors of MAQAO's sampling, every
/// 0.005 s. One that mostly waits is a victim, and never counts.
const BLAMED: &str = "from functions where excess_s > 0 and excess_s * excess_s > 9 * 0.005 * (work_s + excess_s) \
    and wait_s <= sum_s / 2";
/// Several small loops can share their lines, and add up to a finding.
const VECTORISABLE: &str =
    "from loops where vector_speedup >= 1.2 and vector_gain_s >= 0.001 * max_time_s";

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
    pub billed_cores: Option<i32>,
    pub has_categories: bool,
    pub has_functions: bool,
    pub has_loop_quality: bool,
}

struct ByRun<'a, T>(HashMap<&'a str, Vec<T>>);

impl<'a, T: crate::table::typed::TypedRow<'a>> ByRun<'a, T> {
    fn of(table: &'a Table, id: fn(&T) -> &'a str) -> Result<Self> {
        let mut runs = HashMap::<_, Vec<_>>::default();
        table.read()?.into_iter().for_each(|row| runs.entry(id(&row)).or_default().push(row));
        Ok(Self(runs))
    }

    fn get(&self, run: Run<'_>) -> &[T] {
        self.0.get(run.run_id).map_or(&[], Vec::as_slice)
    }
}

/// Threads that share a CPU get whatever time the scheduler gives them, so nothing is blamed there.
fn is_fair(run: Run<'_>, figures: &Figures<'_>) -> bool {
    run.workers > 1 && metrics::crowding(run.workers, figures.billed_cores, None).is_none()
}

/// One for each of `runs`.
pub(crate) fn diagnose(
    chosen: Chosen<'_>,
    runs: &[RunRow<'_>],
    figures: &[Figures<'_>],
) -> Result<Vec<Diagnosis>> {
    let profiled = chosen.session.source.profiled_runs();
    let is_profiled =
        |run: Run<'_>| RunId::parse(run.run_id).is_some_and(|id| profiled.contains(&id));
    let ids = |is_wanted: &dyn Fn(Run<'_>) -> bool| {
        Vec::from_iter(runs.iter().filter(|run| is_wanted(run)).map(|run| run.run_id))
    };
    let threads = chosen.rows_of::<CriticalThread<'_>>(
        "from threads where not is_helper groupby run_id",
        &ids(&|run| run.workers > 1 && run.wait_pct.is_some()),
    )?;
    let sums =
        chosen.rows_of::<FunctionSums<'_>>("from functions groupby run_id", &ids(&is_profiled))?;
    let blamed = chosen.rows_of::<Blamed<'_>>(
        BLAMED,
        &ids(&|run| is_fair(run, &figures[run.index]) && is_profiled(run)),
    )?;
    let analysed = chosen.rows_of::<Analysed<'_>>(
        "from loops where vector_speedup is not null groupby run_id",
        &ids(&is_profiled),
    )?;
    let loops = chosen.rows_of::<Vectorisable<'_>>(VECTORISABLE, &ids(&is_profiled))?;
    let threads = ByRun::<CriticalThread<'_>>::of(&threads, |row| row.run_id)?;
    let sums = ByRun::<FunctionSums<'_>>::of(&sums, |row| row.run_id)?;
    let blamed = ByRun::<Blamed<'_>>::of(&blamed, |row| row.run_id)?;
    let analysed = ByRun::<Analysed<'_>>::of(&analysed, |row| row.run_id)?;
    let loops = ByRun::<Vectorisable<'_>>::of(&loops, |row| row.run_id)?;

    let uncategorised =
        runs.iter().filter(|run| run.wait_pct.is_none() && !sums.get(run).is_empty());
    let uncategorised: HashSet<_> =
        uncategorised.filter_map(|run| RunId::parse(run.run_id)).collect();
    let mut of_functions = HashMap::default();
    chosen.session.source.whole_runs(&|id| uncategorised.contains(id), &mut |_, run| {
        of_functions
            .extend(Critical::of_functions(&run).map(|critical| (run.facts.run_id, critical)));
        Ok(())
    })?;

    let diagnosis = |(run, figures): (Run<'_>, &Figures<'_>)| {
        let sums = sums.get(run).first();
        let known = of_functions.get(run.run_id).copied();
        let breakdown = Breakdown::of(
            run,
            known.unwrap_or_else(|| critical(run, figures, threads.get(run).first(), sums)),
        );
        let is_uneven = breakdown.share(breakdown.imbalance_s) >= NEGLIGIBLE;
        let mut diagnosis = Diagnosis {
            breakdown,
            culprits: if is_uneven { culprits(run, blamed.get(run)) } else { Vec::new() },
            findings: Vec::new(),
            billed_cores: figures.billed_cores,
            has_categories: figures.io_pct.is_some(),
            has_functions: sums.is_some(),
            has_loop_quality: !analysed.get(run).is_empty(),
        };
        diagnosis.findings =
            findings::of(run, figures, &diagnosis, &slow_loops(run, loops.get(run)));
        diagnosis
    };
    Ok(runs.par_iter().zip(figures).map(diagnosis).collect())
}

/// The CSV files list every function, so there the useful time is their sum, and the functions'
/// excesses add up to the imbalance.
fn critical(
    run: Run<'_>,
    figures: &Figures<'_>,
    thread: Option<&CriticalThread<'_>>,
    sums: Option<&FunctionSums<'_>>,
) -> Critical {
    let mut critical = Critical::of_row(run, figures.mpi_pct);
    if let Some(thread) = thread {
        critical.time_s = thread.time_s.unwrap_or(critical.time_s);
        (critical.useful_s, critical.mpi_s) = (thread.useful_s, thread.mpi_s);
    }
    if let Some(sums) = sums.filter(|sums| sums.origin == "csv") {
        (critical.work_s, critical.useful_s) = (sums.work_s, Some(sums.work_s + sums.excess_s));
    }
    critical
}

fn culprits(run: Run<'_>, blamed: &[Blamed<'_>]) -> Vec<Culprit> {
    let culprit = |row: &Blamed<'_>| Culprit {
        module: row.module.to_owned(),
        function: row.function.to_owned(),
        family: row.family.to_owned(),
        location: row.location.map(location::named),
        excess_s: row.excess_s,
        work_s: row.work_s,
        is_serial: row.work_s + row.spread_s >= row.work_s * f64::from(run.workers) * (1.0 - 1e-9),
    };
    let mut culprits: Vec<_> = blamed.iter().map(culprit).collect();
    culprits.sort_by(|a, b| b.excess_s.total_cmp(&a.excess_s));
    culprits
}

fn slow_loops(run: Run<'_>, loops: &[Vectorisable<'_>]) -> Vec<SlowLoops> {
    let mut places = std::collections::BTreeMap::new();
    for row in loops {
        let family = family::of(row.module, row.function);
        let location = row.location.map(location::named);
        let place = places.entry((family.clone(), location.clone())).or_insert(SlowLoops {
            family,
            location,
            ..Default::default()
        });
        let gain_s = row.vector_gain_s.unwrap_or(0.0);
        place.time_s += row.sum_s / f64::from(run.workers);
        place.gain_s += gain_s;
        if gain_s > place.vectorised_pct.0 {
            place.vectorised_pct = (gain_s, row.vectorised_pct);
        }
    }
    places.into_values().collect()
}
