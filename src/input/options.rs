//! What the caller adds to the reports: labels, a shard, a progress callback.

use crate::base::error::{Error, Result, Warning};
use regex::Regex;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::Path;

type Progress = Box<dyn Fn(usize, usize) + Send + Sync>;

/// Options of [`Reports::read`](crate::Reports::read).
#[derive(Default)]
pub struct ReadOptions {
    app: Option<String>,
    tags: BTreeMap<String, String>,
    pattern: Option<Regex>,
    shard: Option<(u64, u64)>,
    progress: Option<Progress>,
}

pub(super) struct Labels {
    pub app: Option<String>,
    pub tags: Option<String>,
}

impl ReadOptions {
    /// Sets `app` instead of guessing it.
    #[must_use]
    pub fn app(mut self, name: &str) -> Self {
        self.app = Some(name.to_owned());
        self
    }

    /// Adds a tag to every run.
    #[must_use]
    pub fn tag(mut self, key: &str, value: &str) -> Self {
        self.tags.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Takes tags from the named groups of a regular expression on `source`. A group called `app`
    /// sets the app. [`ReadOptions::app`] and [`ReadOptions::tag`] take precedence.
    pub fn path_pattern(mut self, pattern: &str) -> Result<Self> {
        let example = "name the parts to keep, as in '(?<app>[^/]+)/(?<branch>[^/]+)/RESULTS'";
        let regex = Regex::new(pattern).map_err(|cause| {
            let cause = cause.to_string();
            let reason = cause.rsplit("error: ").next().unwrap_or("");
            Error::usage(format!("the path pattern is not valid: {reason}")).with_hint(example)
        })?;
        if regex.capture_names().flatten().next().is_none() {
            return Err(Error::usage("the path pattern has no named group").with_hint(example));
        }
        self.pattern = Some(regex);
        Ok(self)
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

    /// Calls `callback` with the files done and the files in all, from any thread.
    #[must_use]
    pub fn progress(mut self, callback: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        self.progress = Some(Box::new(callback));
        self
    }

    pub(super) fn report_progress(&self, done: usize, total: usize) {
        if let Some(callback) = &self.progress {
            callback(done, total);
        }
    }

    pub(super) fn in_shard(&self, below: &Path) -> bool {
        self.shard.is_none_or(|(index, count)| {
            let hash = Sha256::digest(below.as_os_str().as_encoded_bytes());
            hash[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte)) % count == index
        })
    }

    pub(super) fn labels(&self, source: &str, warnings: &mut Vec<Warning>) -> Labels {
        let mut tags = BTreeMap::new();
        if let Some(pattern) = &self.pattern {
            match pattern.captures(source) {
                Some(groups) => tags.extend(
                    pattern
                        .capture_names()
                        .flatten()
                        .filter_map(|name| Some((name, groups.name(name)?.as_str()))),
                ),
                None => warnings.push(Warning::new(
                    "pattern",
                    "the path pattern does not match, so it gave no tags",
                )),
            }
        }
        let from_path = tags.remove("app");
        tags.extend(self.tags.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        Labels {
            app: self.app.as_deref().or(from_path).map(str::to_owned),
            tags: serde_json::to_string(&tags).ok().filter(|_| !tags.is_empty()),
        }
    }
}
