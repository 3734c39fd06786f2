//! The threads that read reports. On a quick disk they are the caller's own. Once the files prove
//! slow to come, many more threads take over, so that many requests are under way.
//!
//! If the caller's pool has fewer threads than the machine has cores, those threads take turns: only
//! that many compute, and a thread gives its core up while it waits. A thread must not use rayon
//! while it holds a core or memory, since it could then pick up work that waits for them.
//! [`Readers::map`] gives both up first.

use crate::base::limits::MIB;
use crate::base::locked;
use crate::base::waiting::{self, Latency};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

/// The reports that are being read take this much, or one for each core if they are larger.
const REPORT_BYTES: u64 = 64 * MIB;
/// The neighbours that have been read ahead take this much.
const AHEAD_BYTES: u64 = 32 * MIB;

thread_local! {
    static CORE: RefCell<Option<Permit>> = const { RefCell::new(None) };
    static MEMORY: RefCell<Option<Permit>> = const { RefCell::new(None) };
}

pub(super) struct Readers {
    pub latency: Latency,
    core_count: usize,
    cores: Arc<Semaphore>,
    report_bytes: Arc<Semaphore>,
    ahead_bytes: Arc<Semaphore>,
    /// Each of its threads reads one report or lists one folder at a time.
    report_pool: OnceLock<Option<ThreadPool>>,
    /// Its threads only fetch neighbours, so they never wait for the other pool.
    ahead_pool: OnceLock<Option<ThreadPool>>,
}

impl Readers {
    pub fn new() -> Self {
        let core_count = rayon::current_num_threads();
        // Where all cores may be used, the system shares them out with fewer switches of thread.
        let machine_cores = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
        let free_cores = if core_count >= machine_cores {
            usize::MAX
        } else {
            0
        };
        Self {
            latency: Latency::default(),
            core_count,
            cores: Semaphore::new(core_count as u64, free_cores),
            report_bytes: Semaphore::new(REPORT_BYTES, core_count),
            ahead_bytes: Semaphore::new(AHEAD_BYTES, 0),
            report_pool: OnceLock::new(),
            ahead_pool: OnceLock::new(),
        }
    }

    /// Calls `work` on all `items` in parallel, and returns the results in their order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: &(impl Fn(&T) -> R + Sync)) -> Vec<R> {
        if let Some(pool) = self.report_pool(items.len()) {
            let on_core = |item| self.on_core(|| work(item));
            return hand_over(pool, || {
                items.par_iter().with_max_len(1).map(on_core).collect()
            });
        }
        if items.len() <= 1 {
            return items.iter().map(work).collect();
        }
        // Each half decides again, so the rest of a long list moves as soon as it proves slow.
        let (first, second) = items.split_at(items.len() / 2);
        let (mut results, rest) = rayon::join(|| self.map(first, work), || self.map(second, work));
        results.extend(rest);
        results
    }

    /// Runs two pieces of work side by side if they wait for a server, and else in their order.
    pub fn overlap<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        match self.report_pool(2) {
            Some(pool) => hand_over(pool, || {
                rayon::join(|| self.on_core(first), || self.on_core(second))
            }),
            None => (first(), second()),
        }
    }

    /// Runs `read` once there is room for `bytes` of reports. They replace those that this thread
    /// has reserved before.
    pub fn with_memory<T>(&self, bytes: u64, read: impl FnOnce() -> T) -> T {
        if CORE.with_borrow(Option::is_none) {
            return read();
        }
        drop(MEMORY.take());
        let permit = match self.report_bytes.try_acquire(bytes) {
            Some(permit) => permit,
            None => off_core(|| self.report_bytes.acquire(bytes)),
        };
        MEMORY.set(Some(permit));
        let _release = OnDrop(|| drop(MEMORY.take()));
        read()
    }

    /// Room for `bytes` that are read ahead, if there is any now.
    pub fn try_reserve_ahead(&self, bytes: u64) -> Option<Permit> {
        self.ahead_bytes.try_acquire(bytes)
    }

    /// The threads that read ahead. `None` if the files come quickly.
    pub fn ahead_pool(&self) -> Option<&ThreadPool> {
        if !self.latency.is_high() {
            return None;
        }
        self.ahead_pool.get_or_init(|| new_pool(1)).as_ref()
    }

    /// The pool for so many pieces of work. `None` if the calling threads should do them.
    fn report_pool(&self, pieces: usize) -> Option<&ThreadPool> {
        if !self.latency.is_high() {
            return None;
        }
        if pieces <= 1 {
            let pool = self.report_pool.get()?.as_ref();
            return pool.filter(|pool| pool.current_thread_index().is_some());
        }
        let pool = self.report_pool.get_or_init(|| new_pool(self.core_count));
        pool.as_ref()
    }

    fn on_core<T>(&self, work: impl FnOnce() -> T) -> T {
        CORE.set(Some(self.cores.acquire(1)));
        let _release = OnDrop(|| drop(CORE.take()));
        work()
    }
}

/// `None` unless the system allows more threads than `present`.
fn new_pool(present: usize) -> Option<ThreadPool> {
    let threads = waiting::most_requests();
    if threads <= present {
        return None;
    }
    waiting::new_pool(threads)
}

fn hand_over<T: Send>(pool: &ThreadPool, work: impl FnOnce() -> T + Send) -> T {
    drop(MEMORY.take());
    off_core(|| pool.install(work))
}

/// Runs `wait`, which blocks, and lets another thread have this one's core meanwhile.
pub(super) fn off_core<T>(wait: impl FnOnce() -> T) -> T {
    let Some(core) = CORE.take() else {
        return wait();
    };
    let cores = core.semaphore.clone();
    drop(core);
    let outcome = wait();
    CORE.set(Some(cores.acquire(1)));
    outcome
}

/// Calls its function even if the thread panics, so that the other threads do not wait for ever.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

struct Semaphore {
    capacity: u64,
    /// This many permits are given however large they are.
    free_permits: usize,
    taken: Mutex<Taken>,
    has_room: Condvar,
}

#[derive(Default)]
struct Taken {
    amount: u64,
    permits: usize,
    waiting_threads: usize,
}

/// Gives its amount back when it is dropped.
pub(super) struct Permit {
    semaphore: Arc<Semaphore>,
    amount: u64,
}

impl Semaphore {
    fn new(capacity: u64, free_permits: usize) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            free_permits,
            taken: Mutex::default(),
            has_room: Condvar::new(),
        })
    }

    fn try_acquire(self: &Arc<Self>, amount: u64) -> Option<Permit> {
        self.grant(&mut locked(&self.taken), amount)
    }

    fn acquire(self: &Arc<Self>, amount: u64) -> Permit {
        let mut taken = locked(&self.taken);
        loop {
            if let Some(permit) = self.grant(&mut taken, amount) {
                // One large permit may have made room for several small ones.
                if taken.amount < self.capacity && taken.waiting_threads > 0 {
                    self.has_room.notify_one();
                }
                return permit;
            }
            taken.waiting_threads += 1;
            taken = self
                .has_room
                .wait(taken)
                .unwrap_or_else(PoisonError::into_inner);
            taken.waiting_threads -= 1;
        }
    }

    fn grant(self: &Arc<Self>, taken: &mut Taken, amount: u64) -> Option<Permit> {
        if taken.amount + amount > self.capacity && taken.permits >= self.free_permits {
            return None;
        }
        taken.amount += amount;
        taken.permits += 1;
        Some(Permit {
            semaphore: self.clone(),
            amount,
        })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut taken = locked(&self.semaphore.taken);
        taken.amount -= self.amount;
        taken.permits -= 1;
        let is_awaited = taken.waiting_threads > 0;
        drop(taken);
        if is_awaited {
            self.semaphore.has_room.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    fn slow_readers_on_one_core() -> Readers {
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        let readers = one_core.unwrap().install(Readers::new);
        readers.latency.set_high();
        readers
    }

    #[test]
    fn many_threads_wait_while_one_computes() {
        if std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1) {
            return;
        }
        let readers = slow_readers_on_one_core();
        let items: Vec<_> = (0..8).collect();
        let everyone = Barrier::new(items.len());
        let computing = AtomicUsize::new(0);
        let results = readers.map(&items, &|&item| {
            off_core(|| everyone.wait());
            assert_eq!(computing.fetch_add(1, SeqCst), 0);
            std::thread::yield_now();
            computing.fetch_sub(1, SeqCst);
            item
        });
        assert_eq!(results, items);
    }

    #[test]
    fn large_reports_take_turns_and_nested_work_ends() {
        let readers = slow_readers_on_one_core();
        let in_memory = AtomicUsize::new(0);
        let sums = readers.map(&[(); 100], &|()| {
            readers.with_memory(2 * REPORT_BYTES, || {
                assert_eq!(in_memory.fetch_add(1, SeqCst), 0);
                off_core(std::thread::yield_now);
                in_memory.fetch_sub(1, SeqCst);
                readers
                    .map(&[1, 2, 3], &|&member| member)
                    .iter()
                    .sum::<i32>()
            })
        });
        assert_eq!(sums, [6; 100]);
    }
}
