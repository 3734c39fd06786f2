//! What a run's threads say: who is busiest, how their times are arranged, and how they lived.

use super::Figures;
use super::patterns::{self, Pattern};
use crate::analysis::run::RunRow;
use crate::model::Run;
use crate::stats::{Sample, ratio};
use crate::table::typed::typed_row;

/// A main thread with less of its process's time only waits for the others to end.
const ASLEEP: f64 = 0.05;
/// A thread whose longest stay on a CPU is a smaller share of its life moves between them.
pub(super) const SETTLED: f64 = 0.5;

typed_row! {
    pub(super) struct ThreadRow<'a> {
        from NodeFacts { node: &'a str, }
        from ProcessFacts { pid: i32, mpi_rank: Option<i32>, }
        from ThreadFacts {
            is_main: bool,
            is_helper: bool,
            time_s: f64,
            useful_s: Option<f64>,
            mpi_s: Option<f64>,
            elapsed_s: Option<f64>,
            start_delay_s: Option<f64>,
            same_cpu_s: Option<f64>,
        }
    }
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

impl ThreadRow<'_> {
    /// What it is judged by.
    pub fn load_s(&self) -> f64 {
        self.useful_s.unwrap_or(self.time_s)
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        self.pid == other.pid && self.node == other.node
    }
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
        let critical = Critical { time_s, useful_s, mpi_s, ..Critical::default() };
        Self { critical, work_s: useful_s.unwrap_or(mean_s), ..Self::default() }
    }

    /// From the `threads` of one run, in their order.
    pub fn of(threads: &[ThreadRow<'_>], period_s: f64) -> Option<Self> {
        let workers: Vec<_> = threads.iter().filter(|thread| !thread.is_helper).collect();
        let busiest = *workers.iter().rev().max_by(|a, b| a.load_s().total_cmp(&b.load_s()))?;
        let ThreadRow { time_s, useful_s, mpi_s, elapsed_s, start_delay_s, .. } = *busiest;
        let count = workers.len() as f64;

        let mut awake = Vec::new();
        for process in workers.chunk_by(|a, b| a.is_beside(b)) {
            let longest_s = process.iter().map(|worker| worker.time_s).fold(0.0, f64::max);
            let is_awake = |own: &&&ThreadRow<'_>| !own.is_main || own.time_s >= ASLEEP * longest_s;
            awake.extend(process.iter().filter(is_awake));
        }
        let step_s = 2.0 * period_s.max(0.005);
        let lead_of_mains_s = patterns::lead_of_mains_s(&awake, step_s);
        let sleepers = (workers.len() - awake.len()) as i32;
        let late_s: f64 =
            awake.iter().filter_map(|worker| Some(worker.start_delay_s? - start_delay_s?)).sum();
        let late_start_s = late_s / (awake.len() as f64 - 1.0).max(1.0);
        let stays = awake.iter().filter_map(|worker| ratio(worker.same_cpu_s?, worker.elapsed_s?));
        let stay = Sample::of(stays).map(|stays| stays.median());
        Some(Self {
            critical: Critical { time_s, useful_s, mpi_s, elapsed_s, start_delay_s },
            work_s: workers.iter().map(|worker| worker.load_s()).sum::<f64>() / count,
            sleepers,
            lead_of_mains_s,
            pattern: patterns::find(&awake, lead_of_mains_s.is_some(), step_s),
            has_outlier: patterns::has_outlier(&awake, lead_of_mains_s.is_some()),
            late_start_s,
            stay,
        })
    }
}
