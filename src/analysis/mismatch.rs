//! Runs that were not what their configuration declared.

use super::groups;
use crate::analysis::run::Run;
use crate::base::error::counted;
use crate::table::WARNING;

/// `declared 16 processes, but ran 1`, from what was declared and observed of processes, and of
/// threads in a process.
pub(super) fn described(
    processes: (Option<i32>, i32),
    threads: (Option<i32>, i32),
) -> Option<String> {
    // MAQAO declares one of each where its configuration says nothing.
    let difference = |(declared, observed): (Option<i32>, i32)| {
        Some((declared.filter(|declared| *declared > 1 && *declared != observed)?, observed))
    };
    let (of_processes, of_threads) = (difference(processes), difference(threads));
    let parts = [
        of_processes.map(|(declared, observed)| format!("{declared} processes but ran {observed}")),
        of_threads
            .map(|(declared, observed)| format!("{declared} threads a process but ran {observed}")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("declared {}", parts.join(", and ")))
}

pub(super) fn warning<'a>(runs: impl Iterator<Item = Run<'a>>) -> Option<String> {
    let of_run = |run: Run<'_>| {
        described(
            (run.declared_processes, run.processes),
            (run.omp_num_threads, run.threads_per_process),
        )
    };
    let odd: Vec<_> = runs.filter(|&run| of_run(run).is_some()).collect();
    let example = *odd.last()?;
    Some(format!(
        "{WARNING}{} did not run as configured ({}): {} {}; ovq goes by what ran",
        counted(odd.len(), "run"),
        groups::ids(&odd),
        groups::ids(&[example]),
        of_run(example)?
    ))
}
