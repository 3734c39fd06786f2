//! Runs that were not what their configuration declared.

use super::groups;
use crate::base::error::counted;
use crate::table::{Row, WARNING};

/// `declared 16 processes, but ran 1`, from what was declared and observed of processes, and of
/// threads in a process.
pub(super) fn described(processes: [Option<f64>; 2], threads: [Option<f64>; 2]) -> Option<String> {
    let difference =
        |[declared, observed]: [Option<f64>; 2]| declared.zip(observed).filter(|(a, b)| a != b);
    // MAQAO declares one of each where its configuration says nothing.
    let of_processes = difference(processes).filter(|(declared, _)| *declared > 1.0);
    let of_threads = difference(threads).filter(|(declared, _)| *declared > 1.0);
    let parts = [
        of_processes.map(|(declared, observed)| format!("{declared} processes but ran {observed}")),
        of_threads
            .map(|(declared, observed)| format!("{declared} threads a process but ran {observed}")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("declared {}", parts.join(", and ")))
}

pub(super) fn warning<'a>(runs: impl Iterator<Item = Row<'a>>) -> Option<String> {
    let of_run = |run: Row<'_>| {
        let [processes, threads] =
            [["declared_processes", "processes"], ["omp_num_threads", "threads_per_process"]];
        described(processes.map(|name| run.number(name)), threads.map(|name| run.number(name)))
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
