//! The threads that polars works on.

use crate::base::error::{Doing, Result};
use polars_async::executor::ALLOW_RAYON_THREADS;
use polars_core::runtime::RAYON;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::{io, thread};

/// polars starts its threads once, and panics if it cannot. A forked child has none of them.
fn has_polars_threads() -> bool {
    static OWNER: OnceLock<Option<u32>> = OnceLock::new();
    *OWNER.get_or_init(start_polars_threads) == Some(std::process::id())
}

/// Returns the id of this process, if the threads could be started.
fn start_polars_threads() -> Option<u32> {
    catch_unwind(|| in_parallel(threads)).ok()?;
    Some(std::process::id())
}

/// Runs `work` on all of polars' threads. It uses only one if the caller's pool has only one.
pub(super) fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outcome = if rayon::current_num_threads() > 1 && has_polars_threads() {
        catch_unwind(AssertUnwindSafe(|| in_parallel(work)))
    } else {
        run_alone(work).doing("start a thread")?
    };
    outcome.unwrap_or_else(|_| Err(super::bug("a panic")))
}

/// Without its own threads, polars makes a pool of the current one. So that must be a new thread,
/// which belongs to no other pool.
fn run_alone<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<thread::Result<T>> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || {
            ALLOW_RAYON_THREADS.set(false);
            work()
        })?;
        Ok(worker.join())
    })
}

/// Runs `work` where rayon's iterators use the same threads as polars.
pub(super) fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    RAYON.install(work)
}

pub(super) fn threads() -> usize {
    RAYON.current_num_threads()
}
