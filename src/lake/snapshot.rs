//! What a lake holds at one moment. Readers take no lock: they ignore replaced parts, derive a
//! missing twin, count a run once, and look again if a part leaves while they read.

use super::{Lake, is_part, path};
use crate::base::error::{Error, Result};
use crate::model::{Run, RunId};
use crate::lake::part::{self, Footer};
use crate::schema::Level;
use crate::base::spool::Spool;
use bytes::Bytes;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

/// How often a reader starts over before it gives up on a lake that keeps changing.
const ATTEMPTS: usize = 50;

pub(crate) struct Part {
    pub name: String,
    pub(super) replaces: Vec<String>,
    /// Its `runs` file, as stored or else derived.
    pub twin: Bytes,
    pub(super) twin_is_stored: bool,
    /// Each run's id and number of threads, in the order of the rows.
    pub(super) runs: Vec<(RunId, usize)>,
}

#[derive(Default)]
pub(crate) struct Snapshot {
    /// Oldest first.
    pub parts: Vec<Arc<Part>>,
    /// Parts that are replaced but not yet in the trash.
    pub(super) replaced: Vec<String>,
}

impl Snapshot {
    pub(super) fn ids(&self) -> HashSet<RunId> {
        self.parts.iter().flat_map(|part| part.runs.iter().map(|(id, _)| *id)).collect()
    }

    /// Where the second copies of runs are, among the rows of all the parts' files of `table`.
    pub fn shadowed_rows(&self, table: Level) -> Vec<Range<i64>> {
        let (mut end, mut ranges) = (0, Vec::new());
        for (part, shadowed) in self.parts.iter().zip(self.shadowed()) {
            for (id, threads) in &part.runs {
                let start = end;
                end += if table == Level::Runs { 1 } else { *threads as i64 };
                ranges.extend(shadowed.contains(id).then_some(start..end));
            }
        }
        ranges
    }

    /// For each part, the runs that an older part holds too, and that so do not count in it.
    pub(super) fn shadowed(&self) -> Vec<HashSet<RunId>> {
        if self.parts.len() == 1 {
            return vec![HashSet::new()];
        }
        let mut seen = HashSet::new();
        self.parts
            .iter()
            .map(|part| {
                part.runs.iter().map(|(id, _)| *id).filter(|id| !seen.insert(*id)).collect()
            })
            .collect()
    }
}

impl Lake {
    pub(super) fn part_names(&self, table: Level) -> Result<Vec<String>> {
        Ok(self.store.list(table.name())?.into_iter().filter(|name| is_part(name)).collect())
    }

    /// Calls `read` on a snapshot, and again on a new one if a part has left meanwhile.
    pub(crate) fn consistently<T>(
        &self,
        known: &Snapshot,
        read: impl Fn(Snapshot) -> Result<T>,
    ) -> Result<T> {
        let mut names = self.part_names(Level::Threads)?;
        for _ in 0..ATTEMPTS {
            let outcome = self.load(&names, known).and_then(&read);
            // A listing that runs during a rewrite can miss both the old part and the new.
            let now = self.part_names(Level::Threads)?;
            let settled = match outcome {
                Ok(_) => now == names || self.only_added(&names, &now)?,
                Err(_) => names.iter().all(|name| now.binary_search(name).is_ok()),
            };
            if settled {
                return outcome;
            }
            names = now;
        }
        Err(Error::lake("the lake is being rewritten faster than it can be read")
            .with_hint("try again"))
    }

    /// Whether the parts that are new in `now` replace only parts that `before` still had.
    fn only_added(&self, before: &[String], now: &[String]) -> Result<bool> {
        for name in now.iter().filter(|name| before.binary_search(name).is_err()) {
            let Ok(part) = self.load_part(name) else { return Ok(false) };
            if part.replaces.iter().any(|old| before.binary_search(old).is_err()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes a snapshot, without reading again the parts that are `known`.
    pub(crate) fn snapshot(&self, known: &Snapshot) -> Result<Snapshot> {
        self.consistently(known, Ok)
    }

    fn load(&self, names: &[String], known: &Snapshot) -> Result<Snapshot> {
        let known: HashMap<_, _> = known
            .parts
            .iter()
            .filter(|part| part.twin_is_stored)
            .map(|part| (&part.name, part))
            .collect();
        let load = |name: &String| {
            known
                .get(name)
                .map_or_else(|| self.load_part(name).map(Arc::new), |&part| Ok(part.clone()))
        };
        let parts: Vec<_> = names.par_iter().map(load).collect();
        let replaced: HashSet<_> =
            parts.iter().flatten().flat_map(|part| part.replaces.clone()).collect();
        let (gone, live): (Vec<_>, Vec<_>) =
            names.iter().zip(parts).partition(|(name, _)| replaced.contains(*name));
        Ok(Snapshot {
            parts: live.into_iter().map(|(_, part)| part).collect::<Result<_>>()?,
            replaced: gone.into_iter().map(|(name, _)| name.clone()).collect(),
        })
    }

    fn load_part(&self, name: &str) -> Result<Part> {
        let stored = self.store.read(&path(Level::Runs, name))?;
        let twin_is_stored = stored.is_some();
        let twin = stored.map_or_else(|| self.derive_twin(name), Ok)?;
        let read = || Ok((Footer::read(&twin)?.replaces, part::run_sizes(&twin)?));
        let (replaces, runs) = read().map_err(self.naming(Level::Runs, name))?;
        Ok(Part { name: name.to_owned(), replaces, twin, twin_is_stored, runs })
    }

    pub(super) fn derive_twin(&self, name: &str) -> Result<Bytes> {
        self.with_threads(name, |file| {
            let footer = Footer::read(file)?;
            Ok(part::encode(&part::hold_runs(file, &Spool::new())?, &footer)?.runs)
        })
    }

    /// Calls `read` on a part's `threads` file, and names that file if it fails.
    pub(crate) fn with_threads<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Bytes) -> Result<T>,
    ) -> Result<T> {
        let file = self
            .store
            .read(&path(Level::Threads, name))?
            .ok_or_else(|| Error::lake("the part is missing"));
        file.and_then(|file| read(&file)).map_err(self.naming(Level::Threads, name))
    }

    pub(crate) fn naming(&self, table: Level, name: &str) -> impl FnOnce(Error) -> Error {
        move |error| error.in_file(self.store.describe(&path(table, name)))
    }

    /// Reads whole runs, in the order of `ids`, from the rows that hold them.
    pub(crate) fn load_runs(&self, ids: &[&str]) -> Result<Vec<Run>> {
        self.consistently(&Snapshot::default(), |snapshot| {
            let mut runs = Vec::new();
            for wanted in ids.iter().filter_map(|id| RunId::parse(id)) {
                let place = snapshot.parts.iter().find_map(|part| {
                    Some((part, part.runs.iter().position(|(id, _)| *id == wanted)?))
                });
                let Some((part, at)) = place else { continue };
                let start: usize = part.runs[..at].iter().map(|(_, threads)| threads).sum();
                self.with_threads(&part.name, |file| {
                    part::for_each_run(file, Some(start..start + part.runs[at].1), |_, run| {
                        runs.push(run);
                        Ok(())
                    })
                })?;
            }
            Ok(runs)
        })
    }
}
