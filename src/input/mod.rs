//! Inputs to complete runs, in parallel: find the files, parse them, add the facts from their
//! neighbours, and make one run of its copies.

mod copies;
mod facts;
pub(crate) mod files;
mod intake;
mod ledger;
mod options;
pub(crate) mod parse;
pub(crate) mod rules;
mod warnings;

pub(crate) use copies::label_conflict;
pub(crate) use ledger::{Ledger, Shortcut};
pub use options::ReadOptions;
pub(crate) use warnings::Warnings;

use crate::base::error::{Error, ErrorKind, Result, Warning};
use crate::base::locked;
use crate::base::spool::Spool;
use crate::model::copies::{RunCopy, Sighting};
use crate::model::labels::Given;
use crate::model::{Run, RunId};
use files::{Found, Tree, Visitor};
use intake::Intake;
use ledger::SourceWarnings;
use std::path::{Path, PathBuf};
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
    unchanged: Mutex<Vec<(&'a Vec<u8>, &'a ledger::Entry)>>,
    files_found: AtomicUsize,
    files_done: AtomicUsize,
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
            unchanged: Mutex::default(),
            files_found: 0.into(),
            files_done: 0.into(),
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
        let labels = Given::from_facts(&run.facts);
        self.options.labels.apply(&mut run.facts);
        RunCopy::new(id, run, labels, &self.spool)
    }

    pub fn add(&self, copies: Vec<RunCopy>) {
        locked(&self.collected).copies.extend(copies);
    }

    pub fn finish(self) -> Result<Collected> {
        self.options.watcher.check()?;
        self.tree.check()?;
        let mut collected = std::mem::take(&mut *locked(&self.collected));
        // A failure of the machine, such as a full disk, is not the fault of one input.
        let is_of_machine = |error: &Error| error.kind() == ErrorKind::Io;
        if let Some(index) = collected.refused.iter().position(is_of_machine) {
            return Err(collected.refused.swap_remove(index));
        }
        collected.refused.sort_by_cached_key(ToString::to_string);
        if collected.is_ledger_new {
            for &(key, entry) in locked(&self.unchanged).iter() {
                collected.ledger.0.insert(key.clone(), entry.clone());
            }
        }
        let copies_read = collected.copies.len();
        collected.copies = copies::merge(collected.copies, &self.spool, &mut collected.warnings)?;
        collected.duplicates = copies_read - collected.copies.len();
        Ok(collected)
    }

    /// Reads `found`, unless it is another shard's or the ledger stands for it.
    fn take_file(&self, found: &Found) {
        if let Some(below) = &found.below
            && !self.options.in_shard(below)
        {
            locked(&self.collected).is_shared_out = true;
        } else if let Some(shortcut) = self.shortcut
            && let Some((key, entry)) = shortcut.entry(self.tree, found)
        {
            locked(&self.unchanged).push((key, entry));
            let mut collected = locked(&self.collected);
            collected.skipped.extend(entry.sightings.iter().cloned());
            collected.note_warnings(&entry.warnings);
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
        let mut outcome = std::mem::take(&mut *locked(&intake.gathered));
        let entry = stamps.and_then(|stamps| outcome.ledger_entry(stamps));

        let mut collected = locked(&self.collected);
        collected.copies.append(&mut outcome.copies);
        collected.refused.append(&mut outcome.refused);
        collected.table_files.append(&mut outcome.table_files);
        collected.is_shared_out |= outcome.is_shared_out;
        collected.note_warnings(&outcome.warnings);
        if let Some(entry) = entry
            && let Some(shortcut) = self.shortcut
        {
            let key = ledger::key(found);
            collected.is_ledger_new |= shortcut.ledger.0.get(key) != Some(&entry);
            collected.ledger.0.insert(key.to_owned(), entry);
        }
    }
}

impl Collected {
    fn note_warnings(&mut self, by_source: &[SourceWarnings]) {
        for SourceWarnings { source, warnings } in by_source {
            self.warnings.add(source, warnings.iter().cloned());
        }
    }
}

impl Visitor for Collector<'_> {
    fn files(&self, files: &[Found]) {
        self.files_found.fetch_add(files.len(), Relaxed);
        self.tree.map(files, |found| {
            if !self.is_called_off() {
                self.take_file(found);
                let done = self.files_done.fetch_add(1, Relaxed) + 1;
                self.options
                    .report_progress(done, self.files_found.load(Relaxed));
            }
        });
    }

    fn refuse(&self, error: Error) {
        locked(&self.collected).refused.push(error);
    }

    fn pass_over(&self, path: &Path, warning: Warning) {
        // Every shard comes across it, and one of them tells.
        let name = path.file_name().unwrap_or_default();
        if self.options.in_shard(name.as_ref()) {
            locked(&self.collected)
                .warnings
                .add(&path.to_string_lossy(), [warning]);
        }
    }

    fn is_called_off(&self) -> bool {
        self.options.watcher.check().is_err()
    }
}
