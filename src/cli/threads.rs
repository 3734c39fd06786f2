//! The threads that a command works on.

use crate::base::waiting;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustix::process::{Resource, getrlimit};
use std::num::NonZeroUsize;

/// More do not make any command faster.
const MOST_THREADS: usize = 64;
/// The address space that a thread and its share of the work may take.
const BYTES_A_THREAD: u64 = 400 * crate::base::limits::MIB;
/// A huge page for each size of allocation in each thread adds up.
const MOST_THREADS_WITH_HUGE_PAGES: usize = 8;

/// The threads that `--jobs` asks for, else one for each core, within the limits.
fn thread_count(jobs: Option<usize>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let from_environment = std::env::var("RAYON_NUM_THREADS")
        .ok()
        .and_then(|count| count.parse().ok());
    // Past `ulimit -v` an allocation aborts, so that cannot be found out by trying.
    let room = getrlimit(Resource::As)
        .current
        .map_or(MOST_THREADS, |bytes| (bytes / BYTES_A_THREAD) as usize);
    let asked = jobs.or(from_environment).filter(|count| *count > 0);
    asked.unwrap_or(cores).min(room).clamp(1, MOST_THREADS)
}

/// polars keeps threads of its own, and takes their number only from the environment.
#[expect(
    unsafe_code,
    reason = "the command calls it before it starts any thread"
)]
pub(super) fn limit_polars(jobs: Option<usize>) {
    // SAFETY: no other thread exists that could read the environment.
    unsafe { std::env::set_var("POLARS_MAX_THREADS", thread_count(jobs).to_string()) };
}

/// Where the threads cannot be started, the calling one does all the work.
pub(crate) fn pool(jobs: Option<usize>) -> Result<ThreadPool, rayon::ThreadPoolBuildError> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(thread_count(jobs))
        .build();
    pool.or_else(|_| {
        ThreadPoolBuilder::new()
            .num_threads(1)
            .use_current_thread()
            .build()
    })
}

/// Clearing a huge page takes longer than a short question does, so only long work gets them.
pub(super) fn use_huge_pages(is_long_work: bool) {
    waiting::before_new_pool(|| use_huge_pages(false));
    let are_wanted = is_long_work && rayon::current_num_threads() <= MOST_THREADS_WITH_HUGE_PAGES;
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!are_wanted);
    #[cfg(not(target_os = "linux"))]
    let _ = are_wanted;
}
