//! What the caller adds to the reports: labels, a shard, a progress callback.

use crate::base::error::{Error, Result};
use crate::base::watcher::Watcher;
use crate::model::labels::Labels;
use sha2::{Digest, Sha256};
use std::path::Path;

type Progress = Box<dyn Fn(usize, usize) + Send + Sync>;

/// Options of [`Reports::read`](crate::Reports::read).
#[derive(Default)]
pub struct ReadOptions {
    pub(crate) labels: Labels,
    skips_functions: bool,
    shard: Option<(u64, u64)>,
    progress: Option<Progress>,
    pub(crate) watcher: Watcher,
}

impl ReadOptions {
    /// Sets `app` instead of guessing it.
    #[must_use]
    pub fn app(self, name: &str) -> Self {
        Self { labels: self.labels.app(name), ..self }
    }

    /// Adds a tag to every run.
    #[must_use]
    pub fn tag(self, key: &str, value: &str) -> Self {
        Self { labels: self.labels.tag(key, value), ..self }
    }

    /// Takes tags from the named groups of a regular expression on `source`. A group called `app`
    /// sets the app. [`ReadOptions::app`] and [`ReadOptions::tag`] take precedence.
    pub fn path_pattern(self, pattern: &str) -> Result<Self> {
        Ok(Self { labels: self.labels.path_pattern(pattern)?, ..self })
    }

    /// Whether to read the function and loop files, at two opens a thread. By default they are.
    #[must_use]
    pub fn functions(self, functions: bool) -> Self {
        Self { skips_functions: !functions, ..self }
    }

    /// Reads only shard `index` of `count`, counted from 0. A hash of each file's path below its
    /// input decides, so every machine divides the files alike.
    pub fn shard(mut self, index: u64, count: u64) -> Result<Self> {
        if index >= count {
            return Err(Error::usage(format!("there is no shard {index} of {count}"))
                .with_hint("shards count from 0: those of 4 are 0/4 to 3/4"));
        }
        self.shard = Some((index, count));
        Ok(self)
    }

    /// Calls `callback` with the files done and the files found so far, from any thread.
    #[must_use]
    pub(crate) fn progress(
        mut self,
        callback: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Self {
        self.progress = Some(Box::new(callback));
        self
    }

    pub(crate) fn reads_functions(&self) -> bool {
        !self.skips_functions
    }

    /// All that decides what is read from a file, and what is said of it.
    pub(crate) fn fingerprint(&self) -> String {
        format!(
            "{:?}",
            (env!("CARGO_PKG_VERSION"), self.labels.pattern(), self.skips_functions, self.shard)
        )
    }

    pub(super) fn report_progress(&self, done: usize, total: usize) {
        if let Some(callback) = &self.progress {
            callback(done, total);
        }
    }

    pub(crate) fn in_shard(&self, below: &Path) -> bool {
        self.shard.is_none_or(|(index, count)| {
            let hash = Sha256::digest(below.as_os_str().as_encoded_bytes());
            hash[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte)) % count == index
        })
    }
}
