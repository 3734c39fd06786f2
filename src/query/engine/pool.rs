//! The threads that polars works on.

use crate::base::error::{Doing, Result};
use polars_async::executor::ALLOW_RAYON_THREADS;
use polars_core::runtime::RAYON;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

/// polars starts its threads once, and panics if it cannot. A forked child has none of them.
fn has_polars_threads() -> bool {
    static OWNER: OnceLock<Option<u32>> = OnceLock::new();
    let start = || {
        catch_unwind(|| in_parallel(threads))
            .ok()
            .map(|_| std::process::id())
    };
    *OWNER.get_or_init(start) == Some(std::process::id())
}

/// Runs `work` on all of polars' threads; or on one, if the caller's pool has no more.
pub(super) fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outcome = if rayon::current_num_threads() > 1 && has_polars_threads() {
        catch_unwind(AssertUnwindSafe(|| in_parallel(work)))
    } else {
        // polars makes a pool of the thread that it is on, which must so belong to no other.
        let alone = || {
            ALLOW_RAYON_THREADS.set(false);
            work()
        };
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .spawn_scoped(scope, alone)
                .map(|thread| thread.join())
        })
        .doing("start a thread")?
    };
    outcome.unwrap_or_else(|_| Err(super::bug("a panic")))
}

/// Runs `work` where rayon's iterators use the same threads as polars.
pub(super) fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    RAYON.install(work)
}

pub(super) fn threads() -> usize {
    RAYON.current_num_threads()
}
