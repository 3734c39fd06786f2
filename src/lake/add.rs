//! Adds runs to a lake, beside any number of other writers.

use super::part;
use super::writer::Staged;
use super::{Snapshot, Storage, StoredRun, Writer};
use crate::base::error::Result;
use crate::model::copies::{are_in_conflict, enriched, stated_epoch};
use crate::model::{RunId, SpooledRun};
use crate::schema::{FORMAT, Timestamp};
use foldhash::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    pub replace: bool,
    pub dry_run: bool,
    pub compact: bool,
}

/// A copy of a run, and its Universal Timestamp.
pub(crate) type Arrival = (SpooledRun, Option<Timestamp>);

/// What a write stored, or would have.
#[derive(Default)]
pub(crate) struct Added {
    pub runs: usize,
    pub threads: usize,
    /// How many of `runs` took the place of a stored copy.
    pub replaced: usize,
    /// Stored runs that gained from their copy.
    pub enriched: usize,
    /// Those `runs` themselves.
    pub stored: Vec<SpooledRun>,
    /// Parts of the lake that `compact` would merge.
    pub mergeable_parts: usize,
}

impl Added {
    fn note(&mut self, runs: &[SpooledRun]) {
        self.runs += runs.len();
        self.threads += runs.iter().map(|run| run.threads).sum::<usize>();
        self.stored.extend_from_slice(runs);
    }
}

struct Addition<'a> {
    storage: &'a Storage,
    mode: Mode,
    snapshot: Snapshot,
    added: Added,
    /// Whether the lake has changed since `snapshot`.
    has_written: bool,
}

/// Stores the runs that the lake lacks. The others replace or enrich their stored copies.
pub(crate) fn add(
    storage: &Storage,
    snapshot: Snapshot,
    arrivals: &[Arrival],
    mode: Mode,
) -> Result<Added> {
    let mut addition =
        Addition { storage, mode, snapshot, added: Added::default(), has_written: false };
    let runs: Vec<_> = arrivals.iter().map(|(run, _)| run.clone()).collect();
    let (mut stored, new) = divide_by(&addition.snapshot.ids(), &runs);
    for planned in part::plan(&new) {
        stored.extend(addition.store(planned)?);
    }
    if mode.replace {
        addition.replace(&stored)?;
    } else {
        let ids: HashSet<_> = stored.iter().map(|run| run.id).collect();
        addition.enrich(
            arrivals
                .iter()
                .filter(|(run, _)| ids.contains(&run.id))
                .map(|arrival| (arrival.0.id, arrival))
                .collect(),
        )?;
    }
    addition.finish()
}

impl Addition<'_> {
    fn begin<'s>(&mut self, storage: &'s Storage) -> Result<Writer<'s>> {
        let writer = Writer::begin(storage, &self.snapshot)?;
        self.snapshot = writer.snapshot.clone();
        self.has_written = true;
        Ok(writer)
    }

    /// Stores one part, and returns those of its runs that another writer has stored meanwhile.
    fn store(&mut self, runs: &[SpooledRun]) -> Result<Vec<SpooledRun>> {
        if self.mode.dry_run {
            self.added.note(runs);
            return Ok(Vec::new());
        }
        let files = part::encode(runs, &[])?;
        self.storage.create()?;
        let staged = Staged::new(self.storage, &files)?;
        let mut writer = self.begin(self.storage)?;
        let (taken, left) = divide_by(&writer.snapshot.ids(), runs);
        if taken.is_empty() {
            writer.publish(staged)?;
            self.added.note(runs);
        } else if !left.is_empty() {
            writer.commit(&left, &[])?;
            self.added.note(&left);
        }
        Ok(taken)
    }

    /// Each part is swapped for one with the new copies, so no moment has a run twice or not at
    /// all.
    fn replace(&mut self, runs: &[SpooledRun]) -> Result<()> {
        if !runs.is_empty() && !self.mode.dry_run {
            let mut writer = self.begin(self.storage)?;
            let new: HashMap<_, _> = runs.iter().map(|run| (run.id, run)).collect();
            writer.rewrite_each(
                |part| part.holds(|id| new.contains_key(id)),
                |run, _| Ok(Some(new.get(&run.id).map_or(run, |&new| new.clone()))),
            )?;
            let (_, removed_meanwhile) = divide_by(&writer.snapshot.ids(), runs);
            for runs in part::plan(&removed_meanwhile) {
                writer.commit(runs, &[])?;
            }
        }
        self.added.replaced = runs.len();
        self.added.note(runs);
        Ok(())
    }

    fn enrich(&mut self, copies: HashMap<RunId, &Arrival>) -> Result<()> {
        if copies.is_empty() {
            return Ok(());
        }
        let known = &self.snapshot;
        let mut gaining =
            known.consistently(self.storage, |snapshot| gainers(&snapshot, &copies))?;
        if !gaining.is_empty() && !self.mode.dry_run {
            let mut writer = self.begin(self.storage)?;
            gaining = gainers(&writer.snapshot, &copies)?;
            writer.rewrite_each(
                |part| part.holds(|id| gaining.contains(id)),
                |spooled, spool| {
                    if !gaining.contains(&spooled.id) {
                        return Ok(Some(spooled));
                    }
                    let (copy, _) = copies[&spooled.id];
                    spooled.edited(spool, |stored| Ok(enriched(stored, copy.load()?))).map(Some)
                },
            )?;
        }
        self.added.enriched = gaining.len();
        Ok(())
    }

    fn finish(mut self) -> Result<Added> {
        if !self.mode.dry_run {
            if !self.has_written && self.has_unfinished_write()? {
                self.begin(self.storage)?;
            }
            if self.has_written {
                self.snapshot = self.snapshot.renewed(self.storage)?;
            }
            if self.mode.compact && self.snapshot.light_merge().is_some() {
                let mut writer = self.begin(self.storage)?;
                if let Some(parts) = writer.snapshot.light_merge() {
                    writer.merge(&parts)?;
                }
                self.snapshot = self.snapshot.renewed(self.storage)?;
            }
        }
        self.added.mergeable_parts = self.snapshot.mergeable_parts();
        Ok(self.added)
    }

    /// A lake of an older format is left as it is by an ingest that brings nothing.
    fn has_unfinished_write(&self) -> Result<bool> {
        if self.storage.format()? != Some(FORMAT) {
            return Ok(false);
        }
        let has_odd_part =
            self.snapshot.parts.iter().any(|part| !part.has_runs_file || part.is_outdated());
        Ok(has_odd_part
            || !self.snapshot.replaced.is_empty()
            || !super::verify::Listing::take(self.storage)?.uncommitted().is_empty())
    }
}

/// The stored runs that their copy knows more of.
fn gainers(snapshot: &Snapshot, copies: &HashMap<RunId, &Arrival>) -> Result<HashSet<RunId>> {
    let mut gaining = HashSet::default();
    snapshot.stored_runs(
        |id| copies.contains_key(id),
        |stored: StoredRun| {
            let (copy, epoch) = copies[&stored.id];
            if copy.knowledge.adds_to(stored.knowledge)
                && !are_in_conflict(*epoch, stated_epoch(&stored.facts))
            {
                gaining.insert(stored.id);
            }
            Ok(())
        },
    )?;
    Ok(gaining)
}

/// The runs that are among `ids`, and the others.
fn divide_by(ids: &HashSet<RunId>, runs: &[SpooledRun]) -> (Vec<SpooledRun>, Vec<SpooledRun>) {
    runs.iter().cloned().partition(|run| ids.contains(&run.id))
}
