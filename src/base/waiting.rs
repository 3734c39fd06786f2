//! Threads that wait for a server. They need no core, so their number does not depend on the cores.

use super::limits::MIB;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustix::process::{Resource, getrlimit};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// With 20 ms for each request, this many keep two cores busy.
const MOST_REQUESTS: u64 = 64;
/// The open files that are left for all other work, beside one for each working thread.
const SPARE_FILES: u64 = 24;
/// Two pools and two S3 clients can be at work at once.
const FILES_A_REQUEST: u64 = 4;
/// The limit on threads counts all programs of the user, so ovq takes only a small share.
const THREADS_A_REQUEST: u64 = 8;
/// The C library reserves address space for each thread that allocates.
const ADDRESS_BYTES_A_REQUEST: u64 = 512 * MIB;
/// A thread that waits for others takes on more work meanwhile, on the same stack.
const STACK_BYTES: usize = 8 << 20;

/// A local disk answers from its cache in a tenth of this time, and a server needs longer.
const SLOW_ANSWER: Duration = Duration::from_micros(100);
/// A slow answer adds two points and a quick one takes one away. So three slow answers in a row
/// reach this score, and a thread that is interrupted now and then does not.
const SLOW_SCORE: u32 = 6;

static BEFORE_NEW_POOL: OnceLock<fn()> = OnceLock::new();

thread_local! {
    static IS_IN_POOL: Cell<bool> = const { Cell::new(false) };
}

/// Finds out whether a file system is slow, from the time that its answers take.
#[derive(Default)]
pub(crate) struct Latency {
    score: AtomicU32,
}

impl Latency {
    /// Makes one small request, such as to open a file, and notes how long it took.
    pub fn time<T>(&self, request: impl FnOnce() -> T) -> T {
        if self.is_high() {
            return request();
        }
        let start = Instant::now();
        let answer = request();
        self.note(start.elapsed());
        answer
    }

    fn note(&self, time: Duration) {
        let _ = self
            .score
            .try_update(Relaxed, Relaxed, |score| match score {
                SLOW_SCORE.. => None,
                _ if time >= SLOW_ANSWER => Some(score + 2),
                _ => score.checked_sub(1),
            });
    }

    /// For a server that is known to be far away.
    pub fn set_high(&self) {
        self.score.store(SLOW_SCORE, Relaxed);
    }

    /// Once this is true, it stays true.
    pub fn is_high(&self) -> bool {
        self.score.load(Relaxed) >= SLOW_SCORE
    }
}

/// How many requests may be under way, within the limits of this process. It is at least 1.
pub(crate) fn most_requests() -> usize {
    let limit = |resource| getrlimit(resource).current.unwrap_or(u64::MAX);
    let taken_files =
        SPARE_FILES + std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let requests = (limit(Resource::Nofile).saturating_sub(taken_files) / FILES_A_REQUEST)
        .min(limit(Resource::Nproc) / THREADS_A_REQUEST)
        .min(limit(Resource::As) / ADDRESS_BYTES_A_REQUEST);
    requests.clamp(1, MOST_REQUESTS) as usize
}

/// Has `prepare` called whenever many threads are about to start.
#[cfg(feature = "cli")]
pub(crate) fn before_new_pool(prepare: fn()) {
    let _ = BEFORE_NEW_POOL.set(prepare);
}

/// Starts threads that wait for requests. `None` if the system does not allow that many.
///
/// A pool must not outlive the call that needs it, since a forked child would lack its threads.
pub(crate) fn new_pool(threads: usize) -> Option<ThreadPool> {
    if let Some(prepare) = BEFORE_NEW_POOL.get() {
        prepare();
    }
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .start_handler(|_| IS_IN_POOL.set(true))
        .build()
        .ok()
}

/// Calls `request` for many `items` at once, and returns the answers in their order.
pub(crate) fn at_once<T: Sync, R: Send>(items: &[T], request: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let request_all = || items.par_iter().with_max_len(1).map(&request).collect();
    let threads = items.len().min(most_requests());
    if threads <= rayon::current_num_threads() || IS_IN_POOL.get() {
        return request_all();
    }
    match new_pool(threads) {
        Some(pool) => pool.install(request_all),
        None => request_all(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_slow_answers_make_a_file_system_slow() {
        let latency = Latency::default();
        for answer in 0..100 {
            let micros = if answer % 5 == 0 { 5000 } else { 5 };
            latency.note(Duration::from_micros(micros));
        }
        assert!(!latency.is_high());
        for micros in [1000, 1000, 1000, 5, 5, 5] {
            latency.note(Duration::from_micros(micros));
        }
        assert!(latency.is_high());
    }

    #[test]
    fn requests_wait_together_and_answer_in_order() {
        let items: Vec<_> = (0..most_requests().min(8)).collect();
        let everyone = std::sync::Barrier::new(items.len());
        let one_core = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let answers = one_core.install(|| {
            at_once(&items, |&item| {
                everyone.wait();
                item
            })
        });
        assert_eq!(answers, items);
    }
}
