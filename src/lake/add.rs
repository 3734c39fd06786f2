//! Adds runs to a lake, beside any number of other writers.

use super::part;
use super::removals::Removals;
use super::writer::Staged;
use super::{Snapshot, Storage, StoredRun, Writer};
use crate::base::error::{Error, Result, counted};
use crate::base::spool::Spool;
use crate::model::copies::RunCopy;
use crate::model::labels::Given;
use crate::model::merge::enriched;
use crate::model::removal::{Fate, Removal, match_arrivals};
use crate::model::{Kin, Run, RunId, SpooledRun};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    pub replace: bool,
    /// Whether a copy may replace a run that knows more.
    pub force: bool,
    /// Whether runs that were removed are stored again.
    pub restore: bool,
    pub dry_run: bool,
    pub compact: bool,
}

/// A copy of a run that the lake had, and that run as it was.
pub(crate) struct KnownCopy<'c> {
    pub copy: &'c RunCopy,
    pub stored: StoredRun,
}

impl KnownCopy<'_> {
    /// Whether the stored run knows something that the copy does not.
    fn is_poorer(&self) -> bool {
        self.stored.knowledge.adds_to(&self.copy.sighting.knowledge)
    }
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
    pub known: Vec<KnownCopy<'c>>,
    /// The runs that were skipped because they had been removed.
    pub removed: Vec<RunId>,
    /// Parts of the lake that `compact` would merge.
    pub mergeable_parts: usize,
}

/// What is to become of the copies that have the threads and times of a stored or removed run.
#[derive(Default)]
struct Plan<'c> {
    /// Those that are stored as runs of their own.
    new: Vec<SpooledRun>,
    known: Vec<KnownCopy<'c>>,
    skipped: Vec<RunId>,
    /// The removals that `--restore` takes back.
    restored: Vec<Removal>,
}

/// The threads and times that a lake has or once had.
struct Familiar {
    stored: HashSet<Kin>,
    removals: Removals,
}

impl Familiar {
    fn read(storage: &Storage, snapshot: &Snapshot) -> Result<Self> {
        Ok(Self {
            stored: snapshot.kin(),
            removals: Removals::read(storage)?,
        })
    }

    fn has(&self, id: RunId) -> bool {
        self.stored.contains(&id.kin()) || !self.removals.of_kin(id.kin()).is_empty()
    }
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
    let familiar = Familiar::read(storage, &snapshot)?;
    let (met_before, mut new): (Vec<_>, Vec<_>) =
        copies.iter().partition(|copy| familiar.has(copy.run.id));
    let mut addition = Addition {
        storage,
        mode,
        snapshot,
        added: Added::default(),
        has_written: false,
    };
    // These come first, since a refusal must leave the lake as it is.
    addition.add_familiar(&met_before)?;

    let new_runs: Vec<_> = new.iter().map(|copy| copy.run.clone()).collect();
    let mut overtaken = HashSet::default();
    for runs in part::plan(&new_runs) {
        overtaken.extend(addition.store_part(runs)?);
    }
    new.retain(|copy| overtaken.contains(&copy.run.id));
    addition.add_familiar(&new)?;
    addition.finish()
}

impl<'a, 'c> Addition<'a, 'c> {
    fn begin(&mut self) -> Result<Writer<'a>> {
        let writer = Writer::begin(self.storage, &self.snapshot)?;
        self.snapshot = writer.snapshot.clone();
        self.has_written = true;
        Ok(writer)
    }

    /// Stores one part, and returns those of its runs that another writer has brought meanwhile.
    fn store_part(&mut self, runs: &[SpooledRun]) -> Result<Vec<RunId>> {
        if self.mode.dry_run {
            self.added.stored.extend_from_slice(runs);
            return Ok(Vec::new());
        }
        let files = part::encode(runs, &[], false)?;
        self.storage.create()?;
        let staged = Staged::new(self.storage, &files)?;
        let mut writer = self.begin()?;
        let familiar = Familiar::read(self.storage, &writer.snapshot)?;
        let (overtaken, new): (Vec<_>, Vec<_>) =
            runs.iter().cloned().partition(|run| familiar.has(run.id));
        if overtaken.is_empty() {
            writer.publish(staged)?;
        } else if !new.is_empty() {
            writer.commit(&new, &[])?;
        }
        self.added.stored.extend(new);
        Ok(overtaken.iter().map(|run| run.id).collect())
    }

    /// Whether a copy is to change its stored run.
    fn changes(&self, known: &KnownCopy<'_>) -> bool {
        let sighting = &known.copy.sighting;
        self.mode.replace
            || sighting.knowledge.adds_to(&known.stored.knowledge)
            || sighting
                .labels
                .adds_to(&Given::from_facts(&known.stored.facts))
    }

    /// Takes the lock only if there is something to write, and then plans again.
    fn add_familiar(&mut self, copies: &[&'c RunCopy]) -> Result<()> {
        if copies.is_empty() {
            return Ok(());
        }
        let mut plan = self
            .snapshot
            .consistently(self.storage, |snapshot| self.plan(&snapshot, copies))?;
        let has_work = !plan.new.is_empty()
            || !plan.restored.is_empty()
            || plan.known.iter().any(|known| self.changes(known));
        if has_work && !self.mode.dry_run {
            let mut writer = self.begin()?;
            plan = self
                .plan(&writer.snapshot, copies)
                .map_err(|error| writer.unless_lost(error))?;
            self.write(&mut writer, &plan)?;
        }
        for known in &plan.known {
            if self.mode.replace {
                self.added.replaced += 1;
                self.added.stored.push(known.copy.run.clone());
            } else if self.changes(known) {
                self.added.enriched += 1;
            }
        }
        self.added.stored.extend(plan.new);
        self.added.known.extend(plan.known);
        self.added.removed.extend(plan.skipped);
        Ok(())
    }

    fn plan(&self, snapshot: &Snapshot, copies: &[&'c RunCopy]) -> Result<Plan<'c>> {
        let mut by_kin = BTreeMap::<Kin, Vec<_>>::new();
        for &copy in copies {
            by_kin.entry(copy.run.id.kin()).or_default().push(copy);
        }
        let mut stored_by_kin = snapshot.twins(&by_kin.keys().copied().collect())?;
        let removals = Removals::read(self.storage)?;
        let just_stored: HashSet<_> = self.added.stored.iter().map(|run| run.id).collect();
        let spool = Spool::new();
        let mut plan = Plan::default();
        for (kin, copies) in by_kin {
            let mut stored = stored_by_kin.remove(&kin).unwrap_or_default();
            let mut taken_ids: Vec<_> = stored.iter().map(|run| run.id).collect();
            // The copies of one ingest are known to be of different runs.
            stored.retain(|run| !just_stored.contains(&run.id));
            let arrivals: Vec<_> = copies.iter().map(|copy| copy.as_twin()).collect();
            let stored_twins: Vec<_> = stored.iter().map(StoredRun::as_twin).collect();
            let removed = removals.of_kin(kin);
            let matches = match_arrivals(&arrivals, &stored_twins, removed);
            for (copy, fate) in copies.into_iter().zip(matches.fates) {
                match fate {
                    Fate::Stored(place) => plan.known.push(KnownCopy {
                        copy,
                        stored: stored[place].clone(),
                    }),
                    Fate::Removed if !self.mode.restore => plan.skipped.push(copy.run.id),
                    Fate::Removed | Fate::New => {
                        let twin = copy.clone().among_twins(&mut taken_ids, &spool)?;
                        plan.new.push(twin.run);
                    }
                }
            }
            if self.mode.restore {
                plan.restored.extend(matches.removals);
            }
        }
        if self.mode.replace && !self.mode.force {
            refuse_poorer(&plan.known)?;
        }
        Ok(plan)
    }

    /// Each part is swapped for one with the changed runs, so no moment has a run twice or not at
    /// all.
    fn write(&self, writer: &mut Writer<'_>, plan: &Plan<'_>) -> Result<()> {
        let changed = plan.known.iter().filter(|known| self.changes(known));
        let copies: HashMap<_, _> = changed.map(|known| (known.stored.id, known.copy)).collect();
        writer.edit_runs(&|id| copies.contains_key(id), |id, stored| {
            updated(stored, copies[&id], self.mode)
        })?;
        for runs in part::plan(&plan.new) {
            writer.commit(runs, &[])?;
        }
        // This comes last, so that an interrupted restore can be repeated.
        if !plan.restored.is_empty() {
            writer.edit_removals(|removals| {
                for removal in &plan.restored {
                    removals.forget(removal);
                }
            })?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Added<'c>> {
        if !self.mode.dry_run {
            if !self.has_written && self.snapshot.has_unfinished_write(self.storage)? {
                self.begin()?;
            }
            if self.has_written {
                self.snapshot = self.snapshot.renewed(self.storage)?;
            }
            if self.mode.compact && self.snapshot.light_merge().is_some() {
                let mut writer = self.begin()?;
                if let Some(merge) = writer.snapshot.light_merge() {
                    writer.merge(&merge)?;
                }
                self.snapshot = self.snapshot.renewed(self.storage)?;
            }
        }
        self.added.mergeable_parts = self.snapshot.mergeable_parts();
        Ok(self.added)
    }
}

/// A `stored` run after its new `copy` has replaced or enriched it.
fn updated(stored: Run, copy: &RunCopy, mode: Mode) -> Result<Run> {
    let stored_labels = Given::from_facts(&stored.facts);
    let mut run = copy.run.load()?;
    run.facts.run_id.clone_from(&stored.facts.run_id);
    if !mode.replace {
        run = enriched(stored, run);
    }
    stored_labels.add_to(&mut run.facts);
    copy.sighting.labels.add_to(&mut run.facts);
    Ok(run)
}

fn refuse_poorer(known: &[KnownCopy<'_>]) -> Result<()> {
    let poorer: Vec<_> = known.iter().filter(|known| known.is_poorer()).collect();
    let Some(first) = poorer.first() else {
        return Ok(());
    };
    let runs = counted(poorer.len(), "run");
    let message =
        format!("--replace would lose what the lake knows of {runs}, since such a copy knows less");
    Err(Error::usage(message)
        .in_file(&first.copy.sighting.occasion.source)
        .with_hint(
            "leave out --replace to add what the copy knows, or add --force to replace anyway",
        ))
}
