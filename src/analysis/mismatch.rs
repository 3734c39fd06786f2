//! Runs that were not what their configuration declared.

use super::groups;
use super::run::RunRow;
use crate::base::error::counted;
use crate::table::WARNING;

/// A lone thread with this percentage of its time in the threading runtime waits for other threads.
const WAITING_FOR_OTHERS_PCT: f64 = 10.0;

/// A number of processes or threads.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub declared: Option<i32>,
    pub observed: i32,
}

impl Count {
    fn difference(self, noun: &str) -> Option<String> {
        let Self { declared, observed } = self;
        // MAQAO declares 1 where its configuration says nothing.
        let declared = declared.filter(|&declared| declared > 1 && declared != observed)?;
        Some(format!("{declared} {noun} but ran {observed}"))
    }
}

/// Whether MAQAO recorded only one thread of each process, though more were at work.
pub(super) fn has_unrecorded_threads(run: &RunRow<'_>, threading_pct: Option<f64>) -> bool {
    run.threads_per_process == 1
        && run.omp_num_threads > Some(1)
        && threading_pct >= Some(WAITING_FOR_OTHERS_PCT)
}

/// Words such as `declared 16 processes but ran 1`, if there is a difference.
pub(super) fn describe(processes: Count, threads: Count) -> Option<String> {
    let parts = [
        processes.difference("processes"),
        threads.difference("threads per process"),
    ];
    let parts = itertools::join(parts.into_iter().flatten(), ", and ");
    (!parts.is_empty()).then(|| format!("declared {parts}"))
}

fn describe_run(run: &RunRow<'_>) -> Option<String> {
    // A single process waits for no other, so all its waiting is in the threading runtime.
    let threading_pct = run.wait_pct.filter(|_| run.processes == 1);
    let is_recorded = !has_unrecorded_threads(run, threading_pct);
    let processes = Count {
        declared: run.declared_processes,
        observed: run.processes,
    };
    let threads = Count {
        declared: run.omp_num_threads.filter(|_| is_recorded),
        observed: run.threads_per_process,
    };
    describe(processes, threads)
}

pub(super) fn warning<'a>(runs: impl Iterator<Item = &'a RunRow<'a>>) -> Option<String> {
    let differing: Vec<_> = runs.filter(|run| describe_run(run).is_some()).collect();
    let example = differing.first()?;
    Some(format!(
        "{WARNING}{} did not run as configured ({}). Run {} {}. ovq uses what ran",
        counted(differing.len(), "run"),
        groups::ids(&differing),
        example.short_id(),
        describe_run(example)?
    ))
}
