//! Tells helpers, such as MPI's progress threads, from workers. Counted as workers, they would
//! turn a perfect balance of 1.0 into 0.5.

use super::identity::PAGELESS;
use super::{Process, Run, modules, program};
use crate::schema::{Metrics, RunFacts, Thread};

/// A thread with more of its process's time is a worker, whatever it runs.
const SMALL_SHARE: f64 = 0.05;
/// So much of a small thread's time in MPI or in a GPU's driver makes it a helper.
const MOSTLY: f64 = 0.9;
/// A run without threads of its own spends less than this share in the threading runtimes.
const LOCKS_SHARE: f64 = 0.01;
/// The first lake format whose runs were read with that rule.
const SMALL_THREADS_SINCE: u64 = 4;

/// The rows of the workers that later facts can show to be helpers.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Doubtful {
    /// Workers only because the run declares an OpenMP team of their number.
    shielded: Vec<usize>,
    /// Neither main nor labelled `OMP #`, and under [`SMALL_SHARE`].
    small: Vec<usize>,
}

fn is_small(run: &Run, process: &Process, row: usize) -> bool {
    run.thread_arrays.time_s.get(row) < SMALL_SHARE * process.facts.process_time_s
}

/// Whether the thread has under 1% of its process's time, in the hundredths that a page prints.
fn is_idle(process: &Process, thread: Thread<'_>) -> bool {
    let hundredths = |seconds: f64| (seconds * 100.0).round();
    hundredths(thread.time_s()) * 100.0 < hundredths(process.facts.process_time_s)
}

fn is_mpi(run: &Run) -> bool {
    run.processes().nth(1).is_some() || run.facts.mpi_command.is_some()
}

/// Narrows the candidates (not main, no `OMP #` label) to those that their times show as helpers.
pub(crate) fn settle(run: &mut Run) -> Doubtful {
    let mut doubtful = Doubtful::default();
    if !run.threads().any(|(.., thread)| thread.is_helper()) {
        return doubtful;
    }
    let is_mpi = is_mpi(run);
    let team = run.facts.omp_num_threads.unwrap_or(1).max(1) as usize;
    let mut is_helper = Vec::new();
    for (_, process) in run.processes() {
        for thread in run.threads_of(process) {
            is_helper.push(thread.is_helper() && is_mpi && is_idle(process, thread));
        }
        if is_helper[process.rows.clone()].contains(&true) {
            // An idle member of the declared OpenMP team is real imbalance.
            for row in busiest(run, process, team) {
                if is_helper[row] {
                    is_helper[row] = false;
                    doubtful.shielded.push(row);
                }
            }
        }
        let candidates = run.threads_of(process).filter(|thread| thread.is_helper());
        let rows = candidates.map(|thread| thread.row);
        doubtful
            .small
            .extend(rows.filter(|&row| !is_helper[row] && is_small(run, process, row)));
    }
    run.thread_arrays.is_helper = is_helper.into_iter().collect();
    doubtful
}

/// The rows of so many threads of `process`.
fn busiest(run: &Run, process: &Process, count: usize) -> impl Iterator<Item = usize> {
    let mut threads: Vec<_> = run.threads_of(process).collect();
    threads.sort_by(|a, b| {
        b.time_s()
            .total_cmp(&a.time_s())
            .then(a.tid().cmp(&b.tid()))
    });
    threads.into_iter().take(count).map(|thread| thread.row)
}

fn make_helpers(run: &mut Run, rows: &[usize]) {
    if rows.is_empty() {
        return;
    }
    let mut is_helper: Vec<_> = run
        .threads()
        .map(|(.., thread)| thread.is_helper())
        .collect();
    for &row in rows {
        is_helper[row] = true;
    }
    run.thread_arrays.is_helper = is_helper.into_iter().collect();
    run.count_shape();
    super::profile::price_loops(run);
}

/// Applies the rules again to a run whose labels are gone, and which may know more than when it
/// was read. It only ever turns workers into helpers.
pub(super) fn find_more(run: &mut Run) {
    // A run without a page has no thread numbers either if it lacks the file of labels.
    let has_page = run.facts.dialect != PAGELESS;
    find_among(run, |thread| {
        thread.thread_index().is_none() && (has_page || thread.omp_s() == Some(0.0))
    });
}

/// The same for a run that was stored before the rule about small threads existed. Its label may
/// have been `MPI # 0.1`, but a thread that ran no OpenMP had no `OMP #`.
pub(crate) fn find_in_old_run(run: &mut Run, format: u64) {
    if format < SMALL_THREADS_SINCE {
        find_among(run, |thread| thread.omp_s() == Some(0.0));
    }
}

fn find_among(run: &mut Run, is_unlabelled: impl Fn(Thread<'_>) -> bool) {
    let mut doubtful = Doubtful::default();
    for (_, process, thread) in run.threads() {
        if is_small(run, process, thread.row)
            && !thread.is_helper()
            && !thread.is_main()
            && is_unlabelled(thread)
        {
            doubtful.small.push(thread.row);
            if is_idle(process, thread) && thread.thread_index().is_none() && is_mpi(run) {
                doubtful.shielded.push(thread.row);
            }
        }
    }
    let ran_no_openmp = |(.., thread): (_, _, Thread<'_>)| thread.omp_s() == Some(0.0);
    if !doubtful.shielded.is_empty() && run.threads().all(ran_no_openmp) {
        doubtful.expose(run);
    }
    doubtful.resolve(run);
}

/// Whether each process has one worker, and those spent next to no time in the threading runtimes.
/// Stored threads do not say which of that time was OpenMP's, and MPI itself takes some locks.
pub(super) fn has_no_team(run: &Run) -> bool {
    let in_runtimes_s: Option<f64> = run.threads().map(|(.., thread)| thread.omp_s()).sum();
    run.facts.workers == run.facts.processes
        && in_runtimes_s.is_some_and(|seconds| seconds < LOCKS_SHARE * run.summed_time_s())
}

/// Whether [`find_more`] could change a stored run, by its row of `runs`.
pub(super) fn may_have_more(facts: &RunFacts, metrics: &Metrics) -> bool {
    facts.workers > facts.processes && metrics.min_time_s < SMALL_SHARE * metrics.max_time_s
        || program::is_of_launcher(facts)
}

impl Doubtful {
    /// Makes helpers of the shielded threads, in a run that turns out to have used no OpenMP.
    pub fn expose(&self, run: &mut Run) {
        make_helpers(run, &self.shielded);
    }

    /// Whether only its functions can show what a small thread is.
    pub fn needs_functions(&self, run: &Run) -> bool {
        self.small
            .iter()
            .any(|&row| !run.thread_arrays.is_helper.get(row) && !is_in_mpi(run, row))
    }

    /// Makes helpers of the small threads that serve MPI or a GPU, and of a launcher's own.
    pub fn resolve(&self, run: &mut Run) {
        let mut rows = self.small.clone();
        rows.retain(|&row| is_in_mpi(run, row) || is_in_gpu_driver(run, row));
        if program::is_of_launcher(&run.facts)
            && let Some((_, launcher)) =
                run.processes().min_by_key(|(_, process)| process.facts.pid)
            && run.workers_of(launcher).count() > 1
        {
            let main = run.workers_of(launcher).find(|thread| thread.is_main());
            rows.extend(main.map(|thread| thread.row));
        }
        make_helpers(run, &rows);
    }
}

fn is_in_mpi(run: &Run, row: usize) -> bool {
    let thread = run.thread_arrays.row(row);
    thread
        .mpi_s()
        .is_some_and(|mpi| mpi > 0.0 && mpi >= MOSTLY * thread.time_s())
}

/// The driver's threads spend much of their time in system calls, which are left aside.
fn is_in_gpu_driver(run: &Run, row: usize) -> bool {
    let profile = &run.profile;
    let first = profile
        .times
        .partition_point(|time| (time.thread as usize) < row);
    let mut in_driver = 0.0;
    let mut elsewhere = 0.0;
    for time in profile.times[first..]
        .iter()
        .take_while(|time| time.thread as usize == row)
    {
        match profile.functions[time.function as usize].module.as_str() {
            module if modules::is_gpu_driver(module) => in_driver += time.time_s,
            module if modules::waits_for_threads(module) => {}
            _ => elsewhere += time.time_s,
        }
    }
    in_driver > 0.0 && in_driver >= MOSTLY * (in_driver + elsewhere)
}
