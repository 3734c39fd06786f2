//! What every layer needs, and that knows nothing of reports.

pub(crate) mod cleanup;
pub(crate) mod error;
pub(crate) mod limits;
pub(crate) mod spool;
pub(crate) mod suggest;
pub(crate) mod text;
pub(crate) mod waiting;
pub(crate) mod watcher;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`. A panic elsewhere is reported there, and need not spread.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` in place of a division by zero.
pub(crate) fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator != 0.0).then(|| numerator / denominator)
}
