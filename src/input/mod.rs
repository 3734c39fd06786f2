//! Inputs to complete runs, in parallel: find the files, parse them, add the facts from their
//! neighbours, and make one run of its copies.

mod copies;
mod facts;
pub(crate) mod files;
mod intake;
mod ledger;
mod options;
pub(crate) mod parse;
mod warnings;

pub(crate) use copies::label_conflict;
pub(crate) use ledger::{Ledger, Shortcut};
pub use options::ReadOptions;
pub(crate) use warnings::Warnings;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locked;
use crate::base::spool::Spool;
use crate::model::copies::{RunCopy, Sighting};
use crate::model::labels::Given;
use crate::model::{Run, RunId};
use files::{Found, Tree, Visitor};
use intake::Intake;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// All that was read.
#[derive(Default)]
pub(crate) struct Collected {
    /// Each run once, when [`Collector::finish`] has merged them.
    pub copies: Vec<RunCopy>,
    /// The copies that the ledger vouched for, and that were not read.
    pub skipped: Vec<Sighting>,
    /// The copies that were merged into others.
    pub duplicates: usize,
    pub refused: Vec<Error>,
    pub warnings: Warnings,
    /// Whether something was left to other shards.
    pub is_shared_out: bool,
    /// The ledger for next time, and whether any of it is new.
    pub ledger: Ledger,
    pub is_ledger_new: bool,
    table_files: Vec<PathBuf>,
}

/// Gathers runs from many threads at once.
pub(crate) struct Collector<'a> {
    options: &'a ReadOptions,
    shortcut: Option<&'a Shortcut<'a>>,
    tree: &'a Tree,
    spool: Spool,
    collected: Mutex<Collected>,
    /// The entries of the old ledger that still hold.
    kept: Mutex<Vec<(&'a Vec<u8>, &'a ledger::Entry)>>,
    found: AtomicUsize,
    done: AtomicUsize,
}

impl<'a> Collector<'a> {
    pub fn new(
        tree: &'a Tree,
        options: &'a ReadOptions,
        shortcut: Option<&'a Shortcut<'a>>,
    ) -> Self {
        Self {
            options,
            shortcut,
            tree,
            spool: Spool::new(),
            collected: Mutex::default(),
            kept: Mutex::default(),
            found: 0.into(),
            done: 0.into(),
        }
    }

    /// Reads the reports in named `inputs`, and in files that have been `found` below some.
    pub fn read(&self, inputs: &[PathBuf], found: &[Found]) {
        self.tree
            .map(inputs, |input| files::walk(self.tree, input, self));
        self.files(found);
    }

    /// The inputs so far that turned out to be Parquet or Arrow.
    pub fn take_table_files(&self) -> Vec<PathBuf> {
        std::mem::take(&mut locked(&self.collected).table_files)
    }

    /// Makes a copy of a run that ovq has written before. It keeps its labels, unless the options
    /// give others.
    pub fn copy_of_stored(&self, id: RunId, mut run: Run) -> Result<RunCopy> {
        self.options.watcher.check()?;
        if self.options.labels.misses(&run.facts.source) {
            locked(&self.collected)
                .warnings
                .add(&run.facts.source, [intake::pattern_miss()]);
        }
        let labels = Given::of(&run.facts);
        self.options.labels.apply(&mut run.facts);
        RunCopy::new(id, run, labels, &self.spool)
    }

    pub fn add(&self, copies: Vec<RunCopy>) {
        locked(&self.collected).copies.extend(copies);
    }

    pub fn finish(self) -> Result<Collected> {
        self.options.watcher.check()?;
        self.tree.check()?;
        let mut all = std::mem::take(&mut *locked(&self.collected));
        // The machine's failure is not the input's.
        if let Some(at) = all
            .refused
            .iter()
            .position(|error| error.kind() == ErrorKind::Io)
        {
            return Err(all.refused.swap_remove(at));
        }
        all.refused.sort_by_cached_key(ToString::to_string);
        if all.is_ledger_new {
            let kept = locked(&self.kept);
            all.ledger.0.extend(
                kept.iter()
                    .map(|&(key, entry)| (key.clone(), entry.clone())),
            );
        }
        let read = all.copies.len();
        all.copies = copies::merge(all.copies, &self.spool, &mut all.warnings)?;
        all.duplicates = read - all.copies.len();
        Ok(all)
    }

    fn file(&self, found: &Found) {
        if found
            .below
            .as_ref()
            .is_some_and(|below| !self.options.in_shard(below))
        {
            locked(&self.collected).is_shared_out = true;
        } else if let Some((key, entry)) = self
            .shortcut
            .and_then(|shortcut| shortcut.entry(self.tree, found))
        {
            locked(&self.kept).push((key, entry));
            let mut all = locked(&self.collected);
            all.skipped.extend(entry.sightings.iter().cloned());
            all.note_warnings(&entry.warnings);
        } else {
            self.read_file(found);
        }
    }

    fn read_file(&self, found: &Found) {
        let intake = Intake {
            options: self.options,
            spool: &self.spool,
            gathered: Mutex::default(),
        };
        let stamps = files::read(self.tree, found, &intake, self.shortcut.is_some());
        let mut got = std::mem::take(&mut *locked(&intake.gathered));
        let is_settled = got.refused.is_empty() && got.table_files.is_empty() && !got.is_shared_out;
        let entry = stamps.filter(|_| is_settled).map(|stamps| ledger::Entry {
            stamps,
            sightings: got
                .copies
                .iter()
                .map(|copy| copy.sighting.clone())
                .collect(),
            warnings: got.warnings.clone(),
        });
        let mut all = locked(&self.collected);
        all.copies.append(&mut got.copies);
        all.refused.append(&mut got.refused);
        all.table_files.append(&mut got.table_files);
        all.is_shared_out |= got.is_shared_out;
        all.note_warnings(&got.warnings);
        if let Some(entry) = entry {
            let before = self
                .shortcut
                .and_then(|shortcut| shortcut.ledger.0.get(ledger::key(found)));
            all.is_ledger_new |= before != Some(&entry);
            all.ledger.0.insert(ledger::key(found).to_owned(), entry);
        }
    }
}

impl Collected {
    fn note_warnings(&mut self, by_source: &[(String, Vec<crate::base::error::Warning>)]) {
        for (source, warnings) in by_source {
            self.warnings.add(source, warnings.iter().cloned());
        }
    }
}

impl Visitor for Collector<'_> {
    fn files(&self, files: &[Found]) {
        self.found.fetch_add(files.len(), Relaxed);
        self.tree.map(files, |found| {
            if !self.is_called_off() {
                self.file(found);
                self.options.report_progress(
                    self.done.fetch_add(1, Relaxed) + 1,
                    self.found.load(Relaxed),
                );
            }
        });
    }

    fn refuse(&self, error: Error) {
        locked(&self.collected).refused.push(error);
    }

    fn pass_over(&self, experiment: &std::path::Path, warning: crate::base::error::Warning) {
        if self
            .options
            .in_shard(experiment.file_name().unwrap_or_default().as_ref())
        {
            locked(&self.collected)
                .warnings
                .add(&experiment.to_string_lossy(), [warning]);
        }
    }

    fn is_called_off(&self) -> bool {
        self.options.watcher.check().is_err()
    }
}
