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
    let difference = |((declared, observed), noun): ((Option<i32>, i32), &str)| {
        let declared = declared.filter(|declared| *declared > 1 && *declared != observed)?;
        Some(format!("{declared} {noun} but ran {observed}"))
    };
    let counts = [(processes, "processes"), (threads, "threads a process")];
    let parts = itertools::join(counts.into_iter().filter_map(difference), ", and ");
    (!parts.is_empty()).then(|| format!("declared {parts}"))
}

pub(super) fn warning<'a>(runs: impl Iterator<Item = Run<'a>>) -> Option<String> {
    let of_run = |run: Run<'_>| {
        let threads = (run.omp_num_threads, run.threads_per_process);
        described((run.declared_processes, run.processes), threads)
    };
    let odd: Vec<_> = runs.filter(|&run| of_run(run).is_some()).collect();
    let example = *odd.last()?;
    let (runs, ids) = (counted(odd.len(), "run"), groups::ids(&odd));
    let example = format!("{} {}", example.short_id(), of_run(example)?);
    Some(format!(
        "{WARNING}{runs} did not run as configured ({ids}): {example}; ovq goes by what ran"
    ))
}
