//! Runs that were not what their configuration declared.

use super::groups;
use super::run::RunRow;
use crate::base::error::counted;
use crate::table::WARNING;

/// A phrase such as `declared 16 processes but ran 1`. Each argument is the declared and the
/// observed number: of processes, and of threads in a process.
pub(super) fn described(
    processes: (Option<i32>, i32),
    threads: (Option<i32>, i32),
) -> Option<String> {
    let mut parts = Vec::new();
    for ((declared, observed), noun) in [(processes, "processes"), (threads, "threads a process")] {
        // MAQAO declares 1 where its configuration says nothing.
        if let Some(declared @ 2..) = declared
            && declared != observed
        {
            parts.push(format!("{declared} {noun} but ran {observed}"));
        }
    }
    (!parts.is_empty()).then(|| format!("declared {}", parts.join(", and ")))
}

fn described_for(run: &RunRow<'_>) -> Option<String> {
    described(
        (run.declared_processes, run.processes),
        (run.omp_num_threads, run.threads_per_process),
    )
}

pub(super) fn warning<'a>(runs: impl Iterator<Item = &'a RunRow<'a>>) -> Option<String> {
    let mismatched: Vec<_> = runs.filter(|run| described_for(run).is_some()).collect();
    let example = mismatched.first()?;
    Some(format!(
        "{WARNING}{} did not run as configured ({}): {} {}. ovq goes by what ran",
        counted(mismatched.len(), "run"),
        groups::ids(&mismatched),
        example.short_id(),
        described_for(example)?
    ))
}
