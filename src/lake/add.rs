//! Adds runs to a lake, beside any number of other writers.

use super::part;
use super::writer::Staged;
use super::{Snapshot, Storage, StoredRun, Writer};
use crate::base::error::{Error, Result, counted};
use crate::base::spool::Spool;
use crate::model::copies::{RunCopy, enriched};
use crate::model::identity::{Occasion, pair_up};
use crate::model::labels::Given;
use crate::model::{Kin, Run, RunId, SpooledRun};
use crate::schema::FORMAT;
use foldhash::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    pub replace: bool,
    /// Whether a copy may replace a run that knows more.
    pub force: bool,
    pub dry_run: bool,
    pub compact: bool,
}

/// What a write stored, or would have.
#[derive(Default)]
pub(crate) struct Added<'c> {
    /// The runs that were stored.
    pub stored: Vec<SpooledRun>,
    /// How many of them took the place of a stored copy.
    pub replaced: usize,
    /// Stored runs that gained from their copy.
    pub enriched: usize,
    /// The copies of runs that the lake had, each with that run as it was.
    pub known: Vec<(&'c RunCopy, StoredRun)>,
    /// Parts of the lake that `compact` would merge.
    pub mergeable_parts: usize,
}

/// What is to become of the copies that have the threads and times of a stored run.
#[derive(Default)]
struct Reunion<'c> {
    /// Those that are other runs all the same, under ids of their own.
    twins: Vec<SpooledRun>,
    known: Vec<(&'c RunCopy, StoredRun)>,
}

struct Addition<'a, 'c> {
    storage: &'a Storage,
    mode: Mode,
    snapshot: Snapshot,
    added: Added<'c>,
    /// Whether the lake has changed since `snapshot`.
    has_written: bool,
}

/// Stores the runs that the lake lacks. The others replace or enrich their stored copies.
pub(crate) fn add<'c>(storage: &Storage, copies: &'c [RunCopy], mode: Mode) -> Result<Added<'c>> {
    let snapshot = Snapshot::take(storage)?;
    let kin = snapshot.kin();
    let (of_stored, new): (Vec<_>, Vec<_>) = copies
        .iter()
        .partition(|copy| kin.contains(&copy.run.id.kin()));
    let mut addition = Addition {
        storage,
        mode,
        snapshot,
        added: Added::default(),
        has_written: false,
    };
    // These come first, since a refusal must leave the lake as it is.
    addition.reunite(&of_stored)?;

    let mut overtaken = HashSet::default();
    for planned in part::plan(&Vec::from_iter(new.iter().map(|copy| copy.run.clone()))) {
        overtaken.extend(addition.store(planned)?);
    }
    let overtaken = new
        .into_iter()
        .filter(|copy| overtaken.contains(&copy.run.id));
    addition.reunite(&Vec::from_iter(overtaken))?;
    addition.finish()
}

impl<'c> Addition<'_, 'c> {
    fn begin<'s>(&mut self, storage: &'s Storage) -> Result<Writer<'s>> {
        let writer = Writer::begin(storage, &self.snapshot)?;
        self.snapshot = writer.snapshot.clone();
        self.has_written = true;
        Ok(writer)
    }

    /// Stores one part, and returns those of its runs whose kin has been stored meanwhile.
    fn store(&mut self, runs: &[SpooledRun]) -> Result<Vec<RunId>> {
        if self.mode.dry_run {
            self.added.stored.extend_from_slice(runs);
            return Ok(Vec::new());
        }
        let files = part::encode(runs, &[], false)?;
        self.storage.create()?;
        let staged = Staged::new(self.storage, &files)?;
        let mut writer = self.begin(self.storage)?;
        let kin = writer.snapshot.kin();
        let (taken, left): (Vec<_>, Vec<_>) = runs
            .iter()
            .cloned()
            .partition(|run| kin.contains(&run.id.kin()));
        if taken.is_empty() {
            writer.publish(staged)?;
        } else if !left.is_empty() {
            writer.commit(&left, &[])?;
        }
        self.added.stored.extend(left);
        Ok(taken.iter().map(|run| run.id).collect())
    }

    /// Whether `copy` is to change its `stored` run.
    fn changes(&self, (copy, stored): &(&RunCopy, StoredRun)) -> bool {
        let sighting = &copy.sighting;
        self.mode.replace
            || sighting.knowledge.adds_to(&stored.knowledge)
            || sighting.labels.adds_to(&Given::of(&stored.facts))
    }

    /// It takes the lock only if there is something to write, and then looks again.
    fn reunite(&mut self, copies: &[&'c RunCopy]) -> Result<()> {
        if copies.is_empty() {
            return Ok(());
        }
        let mut reunion = self
            .snapshot
            .consistently(self.storage, |snapshot| self.reunion(&snapshot, copies))?;
        let is_idle =
            reunion.twins.is_empty() && !reunion.known.iter().any(|pair| self.changes(pair));
        if !is_idle && !self.mode.dry_run {
            let mut writer = self.begin(self.storage)?;
            reunion = self
                .reunion(&writer.snapshot, copies)
                .map_err(|error| writer.unless_lost(error))?;
            self.write(&mut writer, &reunion)?;
        }
        let changed: Vec<_> = reunion
            .known
            .iter()
            .filter(|pair| self.changes(pair))
            .collect();
        if self.mode.replace {
            self.added.replaced += changed.len();
            self.added
                .stored
                .extend(changed.iter().map(|(copy, _)| copy.run.clone()));
        } else {
            self.added.enriched += changed.len();
        }
        self.added.stored.extend(reunion.twins);
        self.added.known.extend(reunion.known);
        Ok(())
    }

    fn reunion(&self, snapshot: &Snapshot, copies: &[&'c RunCopy]) -> Result<Reunion<'c>> {
        let mut by_kin = std::collections::BTreeMap::<Kin, Vec<_>>::new();
        for &copy in copies {
            by_kin.entry(copy.run.id.kin()).or_default().push(copy);
        }
        let mut twins = snapshot.twins(&by_kin.keys().copied().collect())?;
        let just_stored: HashSet<_> = self.added.stored.iter().map(|run| run.id).collect();
        let (mut reunion, spool) = (Reunion::default(), Spool::new());
        for (kin, copies) in by_kin {
            let mut stored = twins.remove(&kin).unwrap_or_default();
            let mut taken: Vec<_> = stored.iter().map(|run| run.id).collect();
            // The copies of one ingest are known to be of different runs.
            stored.retain(|run| !just_stored.contains(&run.id));
            let arrivals: Vec<_> = copies
                .iter()
                .map(|copy| (copy.run.id, copy.sighting.occasion.clone()))
                .collect();
            let occasions: Vec<_> = stored
                .iter()
                .map(|run| (run.id, Occasion::of(&run.facts)))
                .collect();
            for (copy, partner) in copies.into_iter().zip(pair_up(&arrivals, &occasions)) {
                match partner {
                    Some(at) => reunion.known.push((copy, stored[at].clone())),
                    None => reunion
                        .twins
                        .push(copy.clone().among_twins(&mut taken, &spool)?.run),
                }
            }
        }
        if self.mode.replace && !self.mode.force {
            refuse_poorer(&reunion.known)?;
        }
        Ok(reunion)
    }

    /// Each part is swapped for one with the changed runs, so no moment has a run twice or not at
    /// all.
    fn write(&self, writer: &mut Writer<'_>, reunion: &Reunion<'_>) -> Result<()> {
        let changed = reunion.known.iter().filter(|pair| self.changes(pair));
        let copies: HashMap<_, _> = changed.map(|(copy, stored)| (stored.id, *copy)).collect();
        let with_copy = |stored: Run, copy: &RunCopy| {
            let (labels, mut new) = (Given::of(&stored.facts), copy.run.load()?);
            new.facts.run_id.clone_from(&stored.facts.run_id);
            let mut run = if self.mode.replace {
                new
            } else {
                enriched(stored, new)
            };
            labels.add_to(&mut run.facts);
            copy.sighting.labels.add_to(&mut run.facts);
            Ok(run)
        };
        writer.edit_runs(&|id| copies.contains_key(id), |id, run| {
            with_copy(run, copies[&id])
        })?;
        part::plan(&reunion.twins)
            .into_iter()
            .try_for_each(|runs| writer.commit(runs, &[]))
    }

    fn finish(mut self) -> Result<Added<'c>> {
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
        let has_odd_part = self
            .snapshot
            .parts
            .iter()
            .any(|part| !part.has_runs_file || part.is_outdated());
        Ok(has_odd_part
            || !self.snapshot.replaced.is_empty()
            || !super::verify::Listing::take(self.storage)?
                .uncommitted()
                .is_empty())
    }
}

fn refuse_poorer(known: &[(&RunCopy, StoredRun)]) -> Result<()> {
    let is_poorer = |(copy, stored): &&(&RunCopy, StoredRun)| {
        stored.knowledge.adds_to(&copy.sighting.knowledge)
    };
    let poorer: Vec<_> = known.iter().filter(is_poorer).collect();
    let Some((first, _)) = poorer.first() else {
        return Ok(());
    };
    let runs = counted(poorer.len(), "run");
    let message =
        format!("--replace would lose what the lake knows of {runs}, since such a copy knows less");
    Err(Error::usage(message)
        .in_file(&first.sighting.occasion.source)
        .with_hint("without --replace, a copy adds what it knows; --force replaces all the same"))
}
