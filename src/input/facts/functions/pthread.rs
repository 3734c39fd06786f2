//! Corrects the threads' useful times. MAQAO counts all that a thread's start routine runs as
//! Pthread time, and so as waiting. The functions show how much of it was work.

use crate::input::parse::neighbours::categories::Categories;
use crate::input::parse::pages::functions::PthreadTime;
use crate::model::Run;

/// From this share of Pthread time in a worker, the functions are read to check it, whether or not
/// they are wanted. A smaller share is not worth opening two files for each thread.
const SHARE_TO_CHECK: f64 = 0.02;

/// A thread's useful time may be uncertain by this share of the longest thread's time. No advice
/// depends on a smaller difference.
const TOLERATED_DOUBT: f64 = 0.05;

/// The files' shares are rounded, so a remainder below this share of a thread's time is none.
const ROUNDING_SHARE: f64 = 1e-6;

/// Each thread's share of Pthread time, if some worker has enough of it to matter.
pub(super) fn shares_to_check<'a>(run: &Run, categories: &'a Categories) -> Option<&'a [f64]> {
    let shares = categories.pthread.as_slice();
    run.workers()
        .any(|(.., worker)| shares[worker.row] >= SHARE_TO_CHECK)
        .then_some(shares)
}

/// Corrects by the sums over all threads. Leaves the useful times unknown if the sums cannot tell
/// which thread waited.
pub(super) fn correct_by_sums(run: &mut Run, pthread_shares: &[f64], pthread_time: PthreadTime) {
    let times = || run.threads().map(|(.., thread)| thread.time_s());
    let pthread_s: Vec<_> = times()
        .zip(pthread_shares)
        .map(|(time_s, share)| time_s * share)
        .collect();
    let tolerance_s = TOLERATED_DOUBT * times().fold(0.0, f64::max);
    match pthread_time.work_of_threads(&pthread_s, tolerance_s) {
        Some(work_s) => count_as_useful(run, &work_s),
        None => {
            run.thread_arrays.omp_s = Default::default();
            run.thread_arrays.useful_s = Default::default();
        }
    }
}

/// Moves each thread's `work_s` from `omp_s` to `useful_s`.
pub(super) fn count_as_useful(run: &mut Run, work_s: &[f64]) {
    let mut omp_s = Vec::new();
    let mut useful_s = Vec::new();
    for ((.., thread), &work_s) in run.threads().zip(work_s) {
        if work_s > 0.0
            && let Some(mpi_s) = thread.mpi_s()
            && let Some(stated_s) = thread.omp_s()
        {
            let mut waiting_s = stated_s - work_s;
            if waiting_s <= ROUNDING_SHARE * thread.time_s() {
                waiting_s = 0.0;
            }
            omp_s.push(Some(waiting_s));
            useful_s.push(Some((thread.time_s() - mpi_s - waiting_s).max(0.0)));
        } else {
            omp_s.push(thread.omp_s());
            useful_s.push(thread.useful_s());
        }
    }
    run.thread_arrays.omp_s = omp_s.into_iter().collect();
    run.thread_arrays.useful_s = useful_s.into_iter().collect();
}
