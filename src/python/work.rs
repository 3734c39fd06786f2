//! Runs a call's work without the GIL, and turns its errors and notices into Python's.

use crate::base::locked;
use crate::base::watcher::Watcher;
use crate::{Error, ErrorKind};
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How often long work looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

/// The `ovq.Error` for `error`.
pub(super) fn raised(py: Python<'_>, error: &Error) -> PyErr {
    let mut lines = vec![error.to_string()];
    lines.extend(error.excerpt().map(str::to_owned));
    lines.extend(error.details().iter().cloned());
    lines.extend(error.hint().map(|hint| format!("hint: {hint}")));
    let kind = format!("{:?}", error.kind()).to_lowercase();
    let exception = py
        .import("ovq._messages")
        .and_then(|module| module.call_method1("Error", (lines.join("\n"), kind, error.hint())));
    match exception {
        Ok(exception) => PyErr::from_value(exception),
        Err(failure) => failure,
    }
}

/// Gives an `ovq.Warning`. It fails if the caller has turned warnings into errors.
pub(super) fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import("ovq._messages")?
        .call_method1("warn", (message,))?;
    Ok(())
}

/// Runs `work` on new threads, since a forked process has none of its parent's. What the work tells
/// its watcher becomes warnings.
pub(super) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Watcher) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let notices = Arc::new(Mutex::new(Vec::new()));
    let watchers_notices = notices.clone();
    let watcher = Watcher::new(move |notice| locked(&watchers_notices).push(notice.to_owned()));
    let pool = crate::cli::threads::pool(None)
        .map_err(|cause| raised(py, &Error::io("cannot start a thread", cause)))?;
    let (sender, receiver) = mpsc::channel();
    let receiver = Mutex::new(receiver);
    pool.in_place_scope(|scope| {
        let watcher = &watcher;
        scope.spawn(move |_| drop(sender.send(work(watcher))));
        loop {
            let outcome = py.detach(|| locked(&receiver).recv_timeout(POLL));
            if let Err(interruption) = handle_signals_and_notices(py, &notices) {
                watcher.cancel();
                // The work stops where that is safe, and until then others may have the GIL.
                py.detach(|| drop(locked(&receiver).recv()));
                return Err(interruption);
            }
            match outcome {
                Ok(outcome) => return outcome.map_err(|error| raised(py, &error)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(raised(py, &Error::new(ErrorKind::Io, "ovq has hit a bug")));
                }
            }
        }
    })
}

/// Runs Python's signal handlers, and warns of the `notices` so far. Either can raise an exception.
fn handle_signals_and_notices(py: Python<'_>, notices: &Mutex<Vec<String>>) -> PyResult<()> {
    py.check_signals()?;
    let notices = std::mem::take(&mut *locked(notices));
    for notice in notices {
        warn(py, notice.trim_start_matches(crate::table::WARNING))?;
    }
    Ok(())
}
