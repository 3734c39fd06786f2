//! How many cores a run held. A thread is not a core: threads can share one, or run in turn.

use super::{Process, Run};
use crate::base::ratio;
use crate::schema::sets::{self, Members};
use crate::schema::{Metrics, RunFacts, Thread};
use std::ops::Range;

/// Less time than this in the threading runtimes is no sign of OpenMP, since joining a thread
/// counts there too.
const TEAM_SHARE: f64 = 0.01;

/// With a smaller `doubled_pct`, the workers on one core hardly ran at the same time.
const LEAST_DOUBLED_PCT: f64 = 10.0;

/// The column `billed_cores`: the lowest of several upper bounds on the cores that the run held.
pub(crate) fn billed(run: &Run, metrics: &Metrics, summary: &Members) -> i32 {
    let facts = &run.facts;
    // The margin keeps a whole number of busy CPUs from being rounded up.
    let busy = busy_cpus(facts, metrics).map(|cpus| (cpus - 1e-9).ceil() as i32);
    let alive = run
        .processes()
        .map(|(_, process)| most_alive(run, process))
        .sum::<Option<i32>>();
    let bounds = [
        Some(facts.workers),
        facts.cpus_used,
        // Rounded lifetimes can miss an overlap, but the time on the CPUs cannot.
        alive.map(|alive| alive.max(busy.unwrap_or(1))),
        logical_cpus(facts.nodes, summary),
        busy.filter(|_| may_have_run_in_turn(run)),
    ];
    bounds
        .into_iter()
        .flatten()
        .min()
        .unwrap_or(1)
        .max(fewest(facts, metrics))
}

/// The cores that the workers' time needs. The other bounds can fall below it, since nodes can
/// differ from the one that MAQAO describes, or share a host name.
pub(crate) fn fewest(facts: &RunFacts, metrics: &Metrics) -> i32 {
    let busy = busy_cpus(facts, metrics);
    busy.map_or(1, |cpus| cpus.round() as i32).max(1)
}

/// The mean number of CPUs that the workers kept busy.
fn busy_cpus(facts: &RunFacts, metrics: &Metrics) -> Option<f64> {
    let busy_s = metrics.mean_time_s * f64::from(facts.workers);
    ratio(busy_s, whole_s(facts, metrics))
}

/// How long the run took, at least.
pub(crate) fn whole_s(facts: &RunFacts, metrics: &Metrics) -> f64 {
    facts.wall_time_s.unwrap_or(0.0).max(metrics.max_time_s)
}

/// Workers that shared physical cores while other cores were free.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DoubledUp {
    pub workers: i32,
    pub cores_used: i32,
    pub cores_available: i32,
    pub doubled_pct: f64,
}

/// `None` if the workers were spread out, if they only took turns on a CPU, or if it is unknown.
pub(crate) fn doubled_up(facts: &RunFacts) -> Option<DoubledUp> {
    let cores = DoubledUp {
        workers: facts.workers,
        cores_used: facts.cores_used?,
        cores_available: facts.cores_available?,
        doubled_pct: facts.doubled_pct?,
    };
    let has_free_cores = cores.cores_used < cores.workers.min(cores.cores_available);
    (has_free_cores && cores.doubled_pct >= LEAST_DOUBLED_PCT).then_some(cores)
}

/// The logical CPUs of all nodes. `summary.cores` would not do, because it counts only one socket,
/// and a core can have up to four CPUs.
pub(crate) fn logical_cpus(nodes: i32, summary: &Members) -> Option<i32> {
    let count = |key: &str| {
        summary
            .get(key)?
            .trim()
            .parse::<i32>()
            .ok()
            .filter(|count| *count > 0)
    };
    let lacks_hyperthreading = summary
        .get("hyperthreading")
        .is_some_and(|state| state == "off");
    let per_core = count("threads_per_core").or(lacks_hyperthreading.then_some(1))?;
    [count("sockets")?, count("cores_per_socket")?, per_core]
        .into_iter()
        .try_fold(nodes, i32::checked_mul)
}

pub(crate) fn summary_of(facts: &RunFacts) -> Members {
    facts
        .summary
        .as_deref()
        .map(sets::parse)
        .unwrap_or_default()
}

/// A thread's life in hundredths of a second since its process began. It is cut by a hundredth, so
/// that rounding does not make two lives overlap.
fn life(thread: Thread<'_>) -> Option<Range<i64>> {
    let hundredths = |seconds: f64| (seconds * 100.0) as i64;
    let start_s = thread.start_delay_s()? + 0.005;
    Some(hundredths(start_s)..hundredths(start_s + thread.elapsed_s()?) - 1)
}

/// The most workers that were alive at once. `None` if the page has no lifetimes.
fn most_alive(run: &Run, process: &Process) -> Option<i32> {
    // Usually all workers were alive at one moment, which needs no sorting to see.
    let mut last_start = i64::MIN;
    let mut first_end = i64::MAX;
    let mut workers = 0;
    for worker in run.workers_of(process) {
        let life = life(worker)?;
        last_start = last_start.max(life.start);
        first_end = first_end.min(life.end);
        workers += 1;
    }
    if last_start < first_end {
        return Some(workers);
    }
    let mut changes: Vec<_> = run
        .workers_of(process)
        .filter_map(life)
        .filter(|life| !life.is_empty())
        .flat_map(|life| [(life.start, 1), (life.end, -1)])
        .collect();
    changes.sort_unstable();
    let mut alive = 0;
    let mut most = 1;
    for (_, change) in changes {
        alive += change;
        most = most.max(alive);
    }
    Some(most)
}

/// Whether nothing says that its threads ran side by side, and their times say that they did not.
pub(crate) fn may_have_run_in_turn(run: &Run) -> bool {
    let facts = &run.facts;
    if facts.workers < 2 || facts.processes > 1 || facts.cpus_used.is_some() {
        return false;
    }
    // A flag such as -fopenmp is no sign, since builds keep it for code that starts its own threads.
    let is_declared =
        facts.mpi_command.is_some() || facts.omp_num_threads.is_some_and(|team| team > 1);
    let Some(wall_s) = facts.wall_time_s.filter(|_| !is_declared) else {
        return false;
    };
    let threads = || run.workers().map(|(.., thread)| thread);
    let in_team: f64 = threads().filter_map(|thread| thread.omp_s()).sum();
    in_team <= TEAM_SHARE * threads().map(|thread| thread.time_s()).sum::<f64>()
        && run
            .processes()
            .all(|(_, process)| process.facts.mpi_rank.is_none())
        && threads().all(|thread| {
            let has_sign =
                thread.thread_index().is_some() || thread.mpi_s().is_some_and(|time| time > 0.0);
            !has_sign && thread.elapsed_s().is_none() && thread.time_s() < wall_s / 2.0
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::ThreadFacts;

    #[test]
    fn threads_that_follow_each_other_are_alive_one_at_a_time() {
        let alive = |lives: &[(f64, f64)]| {
            let thread = |&(start, elapsed)| ThreadFacts {
                start_delay_s: Some(start),
                elapsed_s: Some(elapsed),
                ..Default::default()
            };
            let run = Run {
                thread_arrays: lives.iter().map(thread).collect(),
                ..Default::default()
            };
            most_alive(
                &run,
                &Process {
                    rows: 0..lives.len(),
                    ..Default::default()
                },
            )
        };
        assert_eq!(
            alive(&[(0.0, 3.0), (0.0, 1.01), (1.0, 1.0), (2.0, 1.0)]),
            Some(2)
        );
        assert_eq!(alive(&[(0.0, 3.0), (0.5, 2.0), (1.0, 1.0)]), Some(3));
    }

    #[test]
    fn logical_cpus_need_all_three_counts() {
        let cpus = |more: &str| {
            logical_cpus(
                2,
                &sets::parse(&format!(
                    r#"{{"sockets":"2","cores_per_socket":"8",{more}}}"#
                )),
            )
        };
        assert_eq!(cpus(r#""threads_per_core":"4""#), Some(128));
        assert_eq!(
            (
                cpus(r#""hyperthreading":"off""#),
                cpus(r#""hyperthreading":"on""#)
            ),
            (Some(32), None)
        );
    }
}
