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
    let (mut is_helper, mut shielded) = (Vec::new(), Vec::new());
    for (_, process) in run.processes() {
        let whole = (process.facts.process_time_s * 100.0).round();
        is_helper.extend(run.threads_of(process).map(|thread| {
            thread.is_helper() && is_mpi && (thread.time_s() * 100.0).round() * 100.0 < whole
        }));
        if is_helper[process.rows.clone()].contains(&true) {
            // An idle member of the declared OpenMP team is real imbalance.
            let members = busiest(run, process, team);
            shielded.extend(members.filter(|&row| std::mem::take(&mut is_helper[row])));
        }
    }
    run.thread_arrays.is_helper = is_helper.into_iter().collect();
    Shielded(shielded)
}

/// The rows of so many threads of `process`.
fn busiest(run: &Run, process: &Process, count: usize) -> impl Iterator<Item = usize> {
    let mut threads: Vec<_> = run.threads_of(process).collect();
    threads.sort_by(|a, b| b.time_s().total_cmp(&a.time_s()).then(a.tid().cmp(&b.tid())));
    threads.into_iter().take(count).map(|thread| thread.row)
}

impl Shielded {
    /// For a run that turns out to have used no OpenMP, whatever it declared.
    pub fn expose(&self, run: &mut Run) {
        if self.0.is_empty() {
            return;
        }
        let mut is_helper: Vec<_> = run.threads().map(|(.., thread)| thread.is_helper()).collect();
        for &row in &self.0 {
            is_helper[row] = true;
        }
        run.thread_arrays.is_helper = is_helper.into_iter().collect();
        run.count_shape();
    }
}
