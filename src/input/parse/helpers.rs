//! Tells MPI progress threads from workers. Counted as workers, they would turn a perfect
//! balance of 1.0 into 0.5.

use crate::model::{Process, Run};

/// Narrows the assembler's candidates (not main, no `OMP #` label) to the real helpers.
pub(super) fn settle(run: &mut Run) {
    let is_mpi = run.processes().count() > 1 || run.facts.mpi_command.is_some();
    let team = run.facts.omp_num_threads.unwrap_or(1).max(1) as usize;
    for process in run.nodes.iter_mut().flat_map(|node| &mut node.processes) {
        let whole = (process.facts.process_time_s * 100.0).round();
        for thread in &mut process.threads {
            thread.is_helper &= is_mpi && (thread.time_s * 100.0).round() * 100.0 < whole;
        }
        if process.threads.iter().any(|thread| thread.is_helper) {
            spare_the_busiest(process, team);
        }
    }
}

/// An idle member of the declared OpenMP team is real imbalance.
fn spare_the_busiest(process: &mut Process, team: usize) {
    let mut threads: Vec<_> = process.threads.iter_mut().collect();
    threads.sort_by(|a, b| b.time_s.total_cmp(&a.time_s).then(a.tid.cmp(&b.tid)));
    threads.into_iter().take(team).for_each(|thread| thread.is_helper = false);
}
