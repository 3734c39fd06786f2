//! The threads that polars works on.

use crate::base::error::{Doing, Result};
use polars_async::executor::ALLOW_RAYON_THREADS;
use polars_core::runtime::RAYON;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

/// Lowering a plan recurses, and polars' own threads have small stacks.
const STACK_BYTES: usize = 64 << 20;

/// polars starts its threads once, and a forked child has none of them.
fn has_polars_threads() -> bool {
    static OWNER: OnceLock<u32> = OnceLock::new();
    *OWNER.get_or_init(std::process::id) == std::process::id()
}

/// Runs `work` on all of polars' threads; or on one, if the caller's pool has no more.
pub(super) fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let is_parallel = has_polars_threads() && rayon::current_num_threads() > 1;
    let guarded = || {
        ALLOW_RAYON_THREADS.set(is_parallel);
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(super::frame::bug("a panic")))
    };
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, guarded);
        thread
            .doing("start a thread")?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `work` where rayon's iterators use the same threads as polars.
pub(super) fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    RAYON.install(work)
}

pub(super) fn threads() -> usize {
    RAYON.current_num_threads()
}
