//! Where a run's time goes, as seen from its critical thread: the worker with the most useful time.

use crate::model::{Run, metrics, profile};
use crate::schema::{FunctionRow, LoopRow, Thread};

/// MAQAO samples a thread this often.
const SAMPLE_S: f64 = 0.005;
/// An imbalance below this share of the run has no cause worth naming.
const NEGLIGIBLE: f64 = 0.01;

/// Four times that add up to the run's.
pub(crate) struct Breakdown {
    /// The wall time, or the longest thread's if that is longer or the only one known.
    pub whole_s: f64,
    /// The mean worker's useful time; with its waiting, if that is unknown.
    pub work_s: f64,
    /// What the critical thread did beyond that.
    pub imbalance_s: f64,
    /// The critical thread's own waiting, when nobody was busier.
    pub waiting_s: Option<f64>,
    pub off_cpu_s: f64,
    /// Whether the critical thread waited more in MPI than in the threading runtime.
    pub waits_in_mpi: Option<bool>,
}

impl Breakdown {
    pub fn of(run: &Run) -> Self {
        let useful = useful_times(run);
        let longest = useful.iter().map(|(thread, _)| thread.time_s).fold(0.0, f64::max);
        let whole_s = run.facts.wall_time_s.unwrap_or(0.0).max(longest);
        let work_s =
            useful.iter().map(|(_, seconds)| seconds).sum::<f64>() / useful.len().max(1) as f64;
        let critical = useful.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let (time_s, useful_s) =
            critical.map_or((0.0, 0.0), |(thread, seconds)| (thread.time_s, *seconds));
        let knows_waiting = !run.profile.times.is_empty()
            || critical.is_some_and(|(thread, _)| thread.useful_s.is_some());
        Self {
            whole_s,
            work_s,
            imbalance_s: (useful_s - work_s).max(0.0),
            waiting_s: knows_waiting.then_some(time_s - useful_s),
            off_cpu_s: whole_s - time_s,
            waits_in_mpi: critical.and_then(|(thread, _)| Some(thread.mpi_s? > thread.omp_s?)),
        }
    }

    pub fn share(&self, seconds: f64) -> f64 {
        crate::stats::ratio(seconds, self.whole_s).unwrap_or(0.0)
    }
}

/// Each worker and its useful time. The CSV files list every function, so there it is their sum,
/// and the functions' excesses add up to the imbalance.
fn useful_times(run: &Run) -> Vec<(&Thread, f64)> {
    let count = run.facts.threads as usize;
    let (mut working, mut waiting) = (vec![0.0; count], vec![0.0; count]);
    for time in &run.profile.times {
        working[time.thread as usize] += time.useful_s();
        waiting[time.thread as usize] += time.wait_s;
    }
    let is_complete = run.profile.origin.as_deref() == Some("csv");
    let mut workers = Vec::new();
    for (place, (.., thread)) in run.threads().enumerate() {
        let useful = match thread.useful_s {
            Some(_) if is_complete => working[place],
            Some(useful) => useful,
            None => thread.time_s - waiting[place],
        };
        if !thread.is_helper {
            workers.push((thread, useful.clamp(0.0, thread.time_s)));
        }
    }
    workers
}

/// A function that adds to the imbalance.
pub(crate) struct Culprit {
    pub function: FunctionRow,
    /// Whether only one of the workers ran it.
    pub is_serial: bool,
    pub hottest_loop: Option<LoopRow>,
}

/// Whether a function's excess is over three standard errors of the sampling. A function that
/// mostly waits is a victim, and never counts.
pub(crate) fn is_beyond_noise(excess_s: f64, work_s: f64, wait_s: f64, sum_s: f64) -> bool {
    excess_s > 3.0 * (SAMPLE_S * work_s.max(work_s + excess_s)).sqrt() && wait_s <= sum_s / 2.0
}

/// Threads that share a CPU get whatever time the scheduler gives them, so nothing is blamed there.
pub(super) fn culprits(run: &Run, breakdown: &Breakdown) -> Vec<Culprit> {
    if metrics::crowding(run.facts.workers, run.facts.cpus_used).is_some()
        || breakdown.share(breakdown.imbalance_s) < NEGLIGIBLE
    {
        return Vec::new();
    }
    let is_worker: Vec<_> = run.threads().map(|(.., thread)| !thread.is_helper).collect();
    let mut runners = vec![0; run.profile.functions.len()];
    for time in
        run.profile.times.iter().filter(|time| time.time_s > 0.0 && is_worker[time.thread as usize])
    {
        runners[time.function as usize] += 1;
    }
    let mut culprits = Vec::new();
    for (function, runners) in profile::function_rows(run).into_iter().zip(runners) {
        if is_beyond_noise(function.excess_s, function.work_s, function.wait_s, function.sum_s) {
            let loops =
                run.profile.loops.iter().filter(|own| {
                    own.module == function.module && own.function == function.function
                });
            let hottest_loop = loops.max_by(|a, b| a.sum_s.total_cmp(&b.sum_s)).cloned();
            culprits.push(Culprit { function, is_serial: runners == 1, hottest_loop });
        }
    }
    culprits.sort_by(|a, b| b.function.excess_s.total_cmp(&a.function.excess_s));
    culprits
}
