//! What unfinished work would leave behind, so that it can be cleared away when a signal ends the
//! process.

use super::locked;
use std::path::PathBuf;
use std::sync::Mutex;

static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());

#[derive(Clone, PartialEq)]
pub(crate) enum Leftover {
    File(PathBuf),
    Folder(PathBuf),
}

/// Clears its leftover away when it is dropped.
pub(crate) struct Guard(Leftover);

impl Leftover {
    pub fn guard(self) -> Guard {
        locked(&LEFTOVERS).push(self.clone());
        Guard(self)
    }

    /// Errors are ignored, because the leftover may be gone already.
    fn clear(&self) {
        let _ = match self {
            Self::File(path) => std::fs::remove_file(path),
            Self::Folder(path) => std::fs::remove_dir_all(path),
        };
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut leftovers = locked(&LEFTOVERS);
        self.0.clear();
        leftovers.retain(|other| *other != self.0);
    }
}

/// Removes every leftover, the newest first, and then calls `end`, which ends the process.
#[cfg(feature = "cli")]
pub(crate) fn clear_all_and(end: impl FnOnce()) {
    let leftovers = locked(&LEFTOVERS);
    leftovers.iter().rev().for_each(Leftover::clear);
    end();
}
