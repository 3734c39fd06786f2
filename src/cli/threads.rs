//! Starts as many threads as help, and as the machine allows.

use rayon::{ThreadPool, ThreadPoolBuilder};
use rustix::process::{Resource, getrlimit};
use std::num::NonZeroUsize;

/// More do not make any command faster.
const MOST_THREADS: usize = 64;
const STACK_BYTES: usize = 8 << 20;
/// The address space that a thread and its share of the work may take.
const BYTES_A_THREAD: u64 = 400 << 20;
/// A huge page for each size of allocation in each thread adds up.
const MOST_THREADS_WITH_HUGE_PAGES: usize = 8;

fn wanted(jobs: Option<usize>) -> usize {
    let from_environment =
        || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|count| *count > 0);
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let limit = |resource, share: u64| {
        getrlimit(resource).current.map_or(usize::MAX, |limit| (limit / share) as usize)
    };
    // The user's other processes count against the same limit.
    let allowed = limit(Resource::Nproc, 8).min(limit(Resource::As, BYTES_A_THREAD));
    jobs.or_else(from_environment).unwrap_or_else(cores).min(MOST_THREADS).min(allowed).max(1)
}

/// polars keeps threads of its own, and takes their number only from the environment.
#[expect(unsafe_code, reason = "the command calls it before it starts any thread")]
pub(super) fn limit_polars(jobs: Option<usize>) {
    // SAFETY: no other thread exists that could read the environment.
    unsafe { std::env::set_var("POLARS_MAX_THREADS", wanted(jobs).to_string()) };
}

/// Where threads cannot be started, fewer are; in the end, the calling one does all the work.
pub(crate) fn pool(jobs: Option<usize>) -> Result<ThreadPool, rayon::ThreadPoolBuildError> {
    let mut count = wanted(jobs);
    while count > 0 {
        match ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build() {
            Ok(pool) => return Ok(pool),
            Err(_) => count /= 2,
        }
    }
    ThreadPoolBuilder::new().num_threads(1).use_current_thread().build()
}

/// Clearing a huge page takes longer than a short question does, so only long work gets them.
pub(super) fn use_huge_pages(is_long_work: bool) {
    let are_wanted = is_long_work && rayon::current_num_threads() <= MOST_THREADS_WITH_HUGE_PAGES;
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!are_wanted);
    #[cfg(not(target_os = "linux"))]
    let _ = are_wanted;
}
