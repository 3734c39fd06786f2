//! Tells MPI progress threads from workers. Counted as workers, they would turn a perfect
//! balance of 1.0 into 0.5.

use crate::model::{Process, Run};

/// The places, among a run's threads, of those that are workers only because the run declares an
/// OpenMP team of their number.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Shielded(Vec<usize>);

/// Narrows the assembler's candidates (not main, no `OMP #` label) to the real helpers.
pub(super) fn settle(run: &mut Run) -> Shielded {
    let is_mpi = run.processes().count() > 1 || run.facts.mpi_command.is_some();
    let team = run.facts.omp_num_threads.unwrap_or(1).max(1) as usize;
    let (mut shielded, mut first) = (Vec::new(), 0);
    for process in run.nodes.iter_mut().flat_map(|node| &mut node.processes) {
        let whole = (process.facts.process_time_s * 100.0).round();
        for thread in &mut process.threads {
            thread.is_helper &= is_mpi && (thread.time_s * 100.0).round() * 100.0 < whole;
        }
        if process.threads.iter().any(|thread| thread.is_helper) {
            shielded.extend(shield_the_busiest(process, team).into_iter().map(|at| first + at));
        }
        first += process.threads.len();
    }
    Shielded(shielded)
}

/// An idle member of the declared OpenMP team is real imbalance.
fn shield_the_busiest(process: &mut Process, team: usize) -> Vec<usize> {
    let threads = &mut process.threads;
    let mut places: Vec<_> = (0..threads.len()).collect();
    places.sort_by(|&a, &b| {
        threads[b].time_s.total_cmp(&threads[a].time_s).then(threads[a].tid.cmp(&threads[b].tid))
    });
    places.truncate(team);
    places.retain(|&at| std::mem::take(&mut threads[at].is_helper));
    places
}

impl Shielded {
    /// For a run that turns out to have used no OpenMP, whatever it declared.
    pub fn expose(&self, run: &mut Run) {
        if self.0.is_empty() {
            return;
        }
        let mut threads: Vec<_> = run.threads_mut().collect();
        for &place in &self.0 {
            threads[place].is_helper = true;
        }
        run.count_shape();
    }
}
