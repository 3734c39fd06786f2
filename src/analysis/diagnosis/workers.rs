//! What a run's threads say: who is busiest, how their times are arranged, and how they lived.

use super::Figures;
use super::patterns::{self, Pattern};
use crate::analysis::run::RunRow;
use crate::model::Run;
use crate::schema::{ThreadArrays, ThreadFacts};
use crate::stats::{lower_median, mean, ratio};
use crate::table::typed::{names_in, typed_row};
use std::ops::Range;

/// A main thread with less of its process's time only waits for the others to end.
const ASLEEP: f64 = 0.05;
/// A thread whose longest stay on a CPU is a smaller share of its life moves between them.
pub(super) const SETTLED: f64 = 0.5;

/// What is read of each thread, besides its process.
pub(super) const COLUMNS: &[&str] = names_in!(
    ThreadFacts: is_main, is_helper, time_s, useful_s, mpi_s, elapsed_s, start_delay_s, same_cpu_s
);

typed_row! {
    pub(super) struct ProcessRow<'a> {
        from NodeFacts { node: &'a str, }
        from ProcessFacts { pid: i32, mpi_rank: Option<i32>, process_threads: i32, }
    }
}

pub(super) struct Worker<'a> {
    pub process: &'a ProcessRow<'a>,
    pub is_main: bool,
    /// What it is judged by: its useful time, where that is known.
    pub load_s: f64,
    pub row: usize,
    pub knows_waiting: bool,
}

/// The worker with the most useful time.
#[derive(Clone, Copy, Default)]
pub(super) struct Critical {
    pub time_s: f64,
    /// `None` if waiting is unknown.
    pub useful_s: Option<f64>,
    pub mpi_s: Option<f64>,
    pub elapsed_s: Option<f64>,
    pub start_delay_s: Option<f64>,
}

#[derive(Default)]
pub(super) struct Team {
    pub critical: Critical,
    /// The mean worker's useful time; with its waiting, if that is unknown.
    pub work_s: f64,
    /// The main threads that only wait for the other workers to end.
    pub sleepers: i32,
    /// What the main threads add to the imbalance, if they stand clear of all other workers.
    pub lead_of_mains_s: Option<f64>,
    /// Among the others, if they do.
    pub pattern: Option<Pattern>,
    /// Whether their longest time is more than noise would make it.
    pub has_outlier: bool,
    /// How much later than the critical thread the others started, in the mean.
    pub late_start_s: f64,
    /// The median worker's longest stay on one CPU, as a share of its life.
    pub stay: Option<f64>,
}

impl Worker<'_> {
    pub fn is_beside(&self, other: &Self) -> bool {
        std::ptr::eq(self.process, other.process)
    }
}

/// The processes in a run's `rows`, each with its own.
pub(super) fn processes<'a>(
    mut rows: Range<usize>,
    read: impl Fn(usize) -> ProcessRow<'a>,
) -> Vec<(ProcessRow<'a>, Range<usize>)> {
    let mut all = Vec::new();
    while !rows.is_empty() {
        let process = read(rows.start);
        let end = rows
            .end
            .min(rows.start + process.process_threads.max(1) as usize);
        all.push((process, std::mem::replace(&mut rows.start, end)..end));
    }
    all
}

/// The workers of a run's `processes`. `waiting` has each thread's, if its functions told that.
pub(super) fn of<'a>(
    processes: &'a [(ProcessRow<'a>, Range<usize>)],
    arrays: &ThreadArrays,
    waiting: Option<&Vec<f64>>,
) -> Vec<Worker<'a>> {
    let mut workers = Vec::new();
    for (process, rows) in processes {
        for thread in rows
            .clone()
            .map(|row| arrays.row(row))
            .filter(|own| !own.is_helper())
        {
            let waiting_s = waiting.and_then(|all| all.get(thread.row - processes[0].1.start));
            let useful_s = waiting_s
                .map(|own| (thread.time_s() - own).max(0.0))
                .or(thread.useful_s());
            let (is_main, row, load_s) = (
                thread.is_main(),
                thread.row,
                useful_s.unwrap_or(thread.time_s()),
            );
            workers.push(Worker {
                process,
                is_main,
                load_s,
                row,
                knows_waiting: useful_s.is_some(),
            });
        }
    }
    workers
}

/// Each thread's waiting by its functions, which tell it by their modules.
pub(super) fn waiting_by_thread(run: &Run) -> Vec<f64> {
    let mut waiting = vec![0.0; run.facts.threads as usize];
    for time in &run.profile.times {
        waiting[time.thread as usize] += time.wait_s;
    }
    waiting
}

impl Team {
    /// From a row of `runs` alone, which suffices where the threads have nothing to add.
    pub fn of_row(run: &RunRow<'_>, figures: &Figures<'_>) -> Self {
        let (time_s, mean_s) = (run.max_time_s, run.mean_time_s);
        let useful_s = run.wait_pct.map(|percent| mean_s * (1.0 - percent / 100.0));
        let mpi_s = figures.mpi_pct.map(|percent| mean_s * percent / 100.0);
        let critical = Critical {
            time_s,
            useful_s,
            mpi_s,
            ..Critical::default()
        };
        Self {
            critical,
            work_s: useful_s.unwrap_or(mean_s),
            ..Self::default()
        }
    }

    /// From the `workers` of one run, in their order.
    pub fn of(workers: &[Worker<'_>], arrays: &ThreadArrays, period_s: f64) -> Option<Self> {
        let thread = |worker: &Worker<'_>| arrays.row(worker.row);
        let busiest = workers
            .iter()
            .rev()
            .max_by(|a, b| a.load_s.total_cmp(&b.load_s))?;
        let ThreadFacts {
            time_s,
            mpi_s,
            elapsed_s,
            start_delay_s,
            ..
        } = thread(busiest).record();
        let useful_s = busiest.knows_waiting.then_some(busiest.load_s);

        let mut awake = Vec::with_capacity(workers.len());
        for process in workers.chunk_by(|a, b| a.is_beside(b)) {
            let keeps_up = |main: &Worker<'_>| {
                let main_s = thread(main).time_s();
                process
                    .iter()
                    .all(|other| main_s >= ASLEEP * thread(other).time_s())
            };
            awake.extend(process.iter().filter(|own| !own.is_main || keeps_up(own)));
        }
        let step_s = 2.0 * period_s.max(0.005);
        let lead_of_mains_s = patterns::lead_of_mains_s(&awake, step_s);
        let sleepers = (workers.len() - awake.len()) as i32;
        let threads = || awake.iter().map(|worker| thread(worker));
        let late_s: f64 = threads()
            .filter_map(|own| Some(own.start_delay_s()? - start_delay_s?))
            .sum();
        let late_start_s = late_s / (awake.len() as f64 - 1.0).max(1.0);
        let stay = lower_median(
            threads()
                .filter_map(|own| ratio(own.same_cpu_s()?, own.elapsed_s()?))
                .collect(),
        );
        Some(Self {
            critical: Critical {
                time_s,
                useful_s,
                mpi_s,
                elapsed_s,
                start_delay_s,
            },
            work_s: mean(workers.iter().map(|worker| worker.load_s))?,
            sleepers,
            lead_of_mains_s,
            pattern: patterns::find(&awake, lead_of_mains_s.is_some(), step_s),
            has_outlier: patterns::has_outlier(&awake, lead_of_mains_s.is_some()),
            late_start_s,
            stay,
        })
    }
}
