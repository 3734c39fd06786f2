//! Reads a whole lake and checks it against itself.

use super::check::{Checked, REPAIR, RESTORE, check};
use super::listing::Listing;
use super::removals::Removals;
use super::snapshot::missed_nothing;
use super::{Storage, is_litter, is_part, lock};
use crate::base::error::{Error, Result, counted};
use crate::model::RunId;
use crate::schema::{FORMAT, LakeTable};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// How often to start over before giving up on a lake that keeps changing.
const ATTEMPTS: usize = 100;

/// What [`Lake::verify`](crate::Lake::verify) found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// Parts that can be read.
    pub parts: usize,
    /// Distinct runs in them.
    pub runs: usize,
    /// Threads of those runs.
    pub threads: usize,
    /// What is wrong, each with its file and remedy. Empty if the lake is valid.
    pub problems: Vec<Error>,
}

/// Checks every checksum, that runs are whole, stored once and give their ids, and that the other
/// tables agree with `threads`.
pub(crate) fn verify(storage: &Storage) -> Result<Verification> {
    // Parts never change, so one without a flaw is checked once, however often the lake changes.
    let mut flawless = HashMap::<String, Checked>::default();
    for _ in 0..ATTEMPTS {
        let was_locked = lock::is_held(storage)?;
        let listing = Listing::take(storage)?;
        let is_being_written = was_locked || lock::is_held(storage)?;
        let names = listing.names(LakeTable::Threads);
        let checked: Vec<_> = names
            .par_iter()
            .map(
                |name| match flawless.get(name).and_then(Checked::if_flawless) {
                    Some(known) => Ok(known),
                    None => check(storage, name, &listing),
                },
            )
            .collect();
        storage.watcher.check()?;
        for (name, part) in names.iter().zip(&checked) {
            if let Some(part) = part.as_ref().ok().and_then(Checked::if_flawless) {
                flawless.insert(name.clone(), part);
            }
        }
        let verification = Audit::new(storage, &listing, is_being_written)?.finish(checked)?;
        let is_settled = if verification.problems.is_empty() {
            missed_nothing(storage, names)?
        } else {
            Listing::take(storage)? == listing
        };
        if is_settled {
            return Ok(verification);
        }
    }
    let message = "the lake is being rewritten faster than it can be checked";
    Err(Error::lake(message).with_hint("try again"))
}

/// Finds the problems of a lake as a whole, once each of its parts has been checked.
struct Audit<'a> {
    storage: &'a Storage,
    listing: &'a Listing,
    /// While this holds, what a write has yet to finish is no problem.
    is_being_written: bool,
    has_current_format: bool,
    threads_by_run: HashMap<RunId, usize>,
    parts: usize,
    problems: Vec<Error>,
}

impl<'a> Audit<'a> {
    fn new(storage: &'a Storage, listing: &'a Listing, is_being_written: bool) -> Result<Self> {
        Ok(Self {
            storage,
            listing,
            is_being_written,
            has_current_format: storage.format()? == Some(FORMAT),
            threads_by_run: HashMap::default(),
            parts: 0,
            problems: Vec::new(),
        })
    }

    /// `checked` has an entry for each `threads` file of the listing.
    fn finish(mut self, checked: Vec<Result<Checked>>) -> Result<Verification> {
        let footers = checked.iter().flatten().map(|part| &part.footer);
        let replaced: HashSet<_> = footers.flat_map(|footer| footer.replaces.clone()).collect();
        for (name, part) in self.listing.names(LakeTable::Threads).iter().zip(checked) {
            match part {
                Ok(part) if part.footer.is_void => {}
                _ if replaced.contains(name) => {
                    let message = "an interrupted write left this replaced part behind";
                    self.report_unfinished(LakeTable::Threads, name, message, REPAIR);
                }
                Ok(part) => self.add_part(name, part),
                Err(error) => self.problems.push(error.with_hint(RESTORE)),
            }
        }
        self.report_foreign_files()?;
        self.report_files_without_threads();
        if let Err(error) = Removals::read(self.storage) {
            self.problems.push(error);
        }
        Ok(Verification {
            parts: self.parts,
            runs: self.threads_by_run.len(),
            threads: self.threads_by_run.values().sum(),
            problems: self.problems,
        })
    }

    fn add_part(&mut self, name: &str, part: Checked) {
        self.parts += 1;
        let awaits_runs_file = self.is_being_written && !self.listing.has(LakeTable::Runs, name);
        for flaw in part.flaws {
            if flaw.table != LakeTable::Runs || !awaits_runs_file {
                self.problems.push(flaw.error);
            }
        }
        if self.has_current_format && part.footer.format < FORMAT {
            let message = "an interrupted upgrade left this part in the old format";
            self.report_unfinished(LakeTable::Threads, name, message, "run `ovq upgrade`");
        }
        let mut doubled = 0;
        for run in part.runs {
            if self.threads_by_run.insert(run.id, run.threads).is_some() {
                doubled += 1;
            }
        }
        if doubled > 0 {
            let message = format!(
                "this part holds {} that the lake has stored twice; ovq counts such duplicates once, but other engines do not",
                counted(doubled, "run")
            );
            self.report(LakeTable::Threads, name, &message, "run `ovq compact`");
        }
    }

    fn report_foreign_files(&mut self) -> Result<()> {
        for table in LakeTable::stored() {
            for name in self.storage.store.list(table.name())? {
                if !is_part(&name) && !is_litter(&name) {
                    let message = "this file is not ovq's, and other engines may read it";
                    self.report(table, &name, message, "move it out of the lake");
                }
            }
        }
        Ok(())
    }

    fn report_files_without_threads(&mut self) {
        let listing = self.listing;
        for name in listing.lost() {
            let message = "this runs file has no threads part, so its runs are lost";
            let hint = format!("restore threads/{name}; or {REPAIR} and ingest its reports again");
            self.report(LakeTable::Runs, name, message, &hint);
        }
        for (table, name) in listing.uncommitted() {
            let message = "this file has no threads part, because a write was interrupted";
            self.report_unfinished(table, &name, message, REPAIR);
        }
    }

    /// Reports the trace of a write, unless that write may still be going on.
    fn report_unfinished(&mut self, table: LakeTable, name: &str, message: &str, hint: &str) {
        if !self.is_being_written {
            self.report(table, name, message, hint);
        }
    }

    fn report(&mut self, table: LakeTable, name: &str, message: &str, hint: &str) {
        let error = Error::lake(message).with_hint(hint);
        self.problems.push(self.storage.blame(table, name, error));
    }
}
