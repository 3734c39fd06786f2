//! Tells the caller of long work about waits and upgrades, and lets the caller cancel the work.

use super::error::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// The default has no listener. Cancelling one clone cancels them all.
#[derive(Clone, Default)]
pub(crate) struct Watcher {
    listener: Option<Listener>,
    is_cancelled: Arc<AtomicBool>,
}

impl Watcher {
    pub fn new(listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self {
            listener: Some(Arc::new(listener)),
            ..Default::default()
        }
    }

    pub fn tell(&self, notice: &str) {
        if let Some(listener) = &self.listener {
            listener(notice);
        }
    }

    #[cfg(feature = "python")]
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Fails once the work is cancelled. Call it wherever stopping is safe.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Io, "the work was interrupted"));
        }
        Ok(())
    }
}
