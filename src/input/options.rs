//! What the caller adds to the reports: labels, a shard, a progress callback.

use super::files::{Exclusions, Need};
use super::parse::output::Figure;
use super::rules::Rules;
use crate::base::error::{Error, Result};
use crate::base::watcher::Watcher;
use crate::model::labels::Labels;
use crate::schema::LakeTable;
use sha2::{Digest, Sha256};
use std::path::Path;

type Progress = Box<dyn Fn(usize, usize) + Send + Sync>;

/// Options of [`Reports::read`](crate::Reports::read).
pub struct ReadOptions {
    pub(crate) labels: Labels,
    /// Set if ovq.toml gives labels. `labels` then has its path pattern too.
    pub(crate) rules: Option<Rules>,
    pub(crate) need: Need,
    pub(crate) variables: Vec<String>,
    pub(super) figures: Vec<Figure>,
    shard: Option<(u64, u64)>,
    pub(crate) exclusions: Exclusions,
    progress: Option<Progress>,
    pub(crate) watcher: Watcher,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            labels: Labels::default(),
            rules: None,
            need: Need::Functions,
            variables: Vec::new(),
            figures: Vec::new(),
            shard: None,
            exclusions: Exclusions::default(),
            progress: None,
            watcher: Watcher::default(),
        }
    }
}

impl ReadOptions {
    /// Sets `app` instead of guessing it.
    #[must_use]
    pub fn app(self, name: &str) -> Self {
        Self {
            labels: self.labels.app(name),
            ..self
        }
    }

    /// Adds a tag to every run.
    #[must_use]
    pub fn tag(self, key: &str, value: &str) -> Self {
        Self {
            labels: self.labels.tag(key, value),
            ..self
        }
    }

    /// Takes tags from the named groups of a regular expression on `source`. A group called `app`
    /// sets the app. [`ReadOptions::app`] and [`ReadOptions::tag`] take precedence.
    pub fn path_pattern(self, pattern: &str) -> Result<Self> {
        Ok(Self {
            labels: self.labels.path_pattern(pattern)?,
            ..self
        })
    }

    /// Whether to read the function and loop files, of which each thread has two. By default they
    /// are read.
    #[must_use]
    pub fn functions(self, functions: bool) -> Self {
        Self {
            need: if functions {
                Need::Functions
            } else {
                Need::Threads
            },
            ..self
        }
    }

    /// Reads what the answers from this table need, and no more.
    #[must_use]
    pub(crate) fn for_table(self, table: LakeTable) -> Self {
        if table.is_of_profile() {
            return self.functions(true);
        }
        Self {
            need: Need::Waiting,
            ..self
        }
    }

    /// Tags each run with this variable from its env.html.
    #[must_use]
    pub fn env(mut self, name: &str) -> Self {
        self.variables.push(name.trim().to_owned());
        self
    }

    /// Passes over the files and folders that match a glob, such as `*.bak` or `**/scratch/**`,
    /// without opening them. The pattern can match at any depth of a folder, archive or bucket.
    pub fn exclude(mut self, pattern: &str) -> Result<Self> {
        self.exclusions.add(pattern)?;
        Ok(self)
    }

    /// Tags each run with a number from the program's output: the one that the first group of the
    /// regular expression `pattern` captures in its last match. No other text of the output is
    /// kept. A second figure with the same `name` replaces the first.
    pub fn figure(mut self, name: &str, pattern: &str) -> Result<Self> {
        let figure = Figure::new(name, pattern)?;
        self.figures.retain(|earlier| earlier.name != figure.name);
        self.figures.push(figure);
        Ok(self)
    }

    /// Reads only shard `index` of `count`, counted from 0. A hash of each file's path below its
    /// input decides, so every machine divides the files alike.
    pub fn shard(mut self, index: u64, count: u64) -> Result<Self> {
        if index >= count {
            return Err(
                Error::usage(format!("there is no shard {index} of {count}"))
                    .with_hint("shards count from 0: those of 4 are 0/4 to 3/4"),
            );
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

    pub(crate) fn has_figure(&self, name: &str) -> bool {
        self.figures.iter().any(|figure| figure.name == name.trim())
    }

    /// The labels that the caller has given, without those of ovq.toml.
    pub(crate) fn given_labels(&self) -> &Labels {
        match &self.rules {
            Some(rules) => &rules.overriding,
            None => &self.labels,
        }
    }

    /// The shard, as in `0/4`.
    pub(crate) fn shard_name(&self) -> Option<String> {
        self.shard.map(|(index, count)| format!("{index}/{count}"))
    }

    /// Whether reading a lake with these options would give all its runs, unchanged.
    pub(crate) fn takes_runs_as_they_are(&self) -> bool {
        self.labels.is_empty() && self.shard.is_none()
    }

    /// All that decides what is read from a file, and what is said of it.
    pub(crate) fn fingerprint(&self) -> String {
        let figures: Vec<_> = self
            .figures
            .iter()
            .map(|figure| (&figure.name, figure.pattern()))
            .collect();
        let reading = (
            self.labels.pattern(),
            self.rules.as_ref().map(Rules::fingerprint),
            self.need as u8,
            &self.variables,
            figures,
            self.shard,
            self.exclusions.patterns(),
        );
        format!("{} {reading:?}", env!("CARGO_PKG_VERSION"))
    }

    pub(super) fn report_progress(&self, done: usize, total: usize) {
        if let Some(callback) = &self.progress {
            callback(done, total);
        }
    }

    /// Whether the file at this path below its input belongs to the shard that is read.
    pub(crate) fn in_shard(&self, below: &Path) -> bool {
        let Some((index, count)) = self.shard else {
            return true;
        };
        let hash = Sha256::digest(below.as_os_str().as_encoded_bytes());
        let first_bytes = std::array::from_fn(|position| hash[position]);
        u64::from_be_bytes(first_bytes) % count == index
    }
}
