//! What a lake holds at one moment. Readers take no lock: they ignore replaced parts, derive a
//! missing `runs` file, count a run once, and look again if a part leaves while they read.

use super::listing::Listing;
use super::{Part, Storage, StoredRun};
use crate::base::error::{Error, Result, counted};
use crate::base::limits::MIB;
use crate::base::waiting;
use crate::model::{Kin, Run, RunId};
use crate::schema::{FORMAT, LakeTable};
use crate::store;
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// How often a reader starts over before it gives up on a lake that keeps changing.
const ATTEMPTS: usize = 50;
/// A server sends a file of this size in about the time that it takes to answer at all.
const SMALL_FILE_BYTES: u64 = MIB;
/// The most that a snapshot keeps of files that it has fetched whole because they are small.
const KEPT_BYTES: u64 = 128 * MIB;

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    /// Oldest first.
    pub parts: Vec<Arc<Part>>,
    /// For each part, the runs that an older part holds too, and that so do not count in it.
    pub shadowed: Vec<HashSet<RunId>>,
    /// Parts that are replaced but not yet in the trash.
    pub(super) replaced: Vec<String>,
    /// Parts that only keep a late writer from using their names.
    pub(super) void: Vec<String>,
    /// `runs` files whose `threads` file is gone.
    pub(super) lost: Vec<String>,
}

impl Snapshot {
    pub fn take(storage: &Storage) -> Result<Self> {
        Self::default().renewed(storage)
    }

    /// A new snapshot, without reading again the parts that this one has.
    pub fn renewed(&self, storage: &Storage) -> Result<Self> {
        self.consistently(storage, Ok)
    }

    /// Calls `read` on a snapshot, and again on a new one if a part has left meanwhile.
    pub fn read<T>(storage: &Storage, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        Self::default().consistently(storage, |snapshot| read(&snapshot))
    }

    /// As [`Snapshot::read`], without reading again the parts that this one has.
    pub fn consistently<T>(
        &self,
        storage: &Storage,
        read: impl Fn(Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..ATTEMPTS {
            let runs_files = storage.part_names(LakeTable::Runs)?;
            let names = storage.part_names(LakeTable::Threads)?;
            let outcome = self.load(storage, &names, &runs_files).and_then(&read);
            let is_settled = match outcome {
                Ok(_) => missed_nothing(storage, &names)?,
                // A failure stands unless a file has left or may be leaving.
                Err(_) => nothing_has_left(storage, &names, &runs_files)?,
            };
            if is_settled {
                return outcome;
            }
        }
        let message = "the lake is being rewritten faster than it can be read";
        Err(Error::lake(message).with_hint("try again"))
    }

    /// The parts with these `names`, in their order. Those that this snapshot has are not read again.
    fn load_parts(
        &self,
        storage: &Storage,
        names: &[String],
        runs_files: &[String],
    ) -> Vec<Result<Arc<Part>>> {
        let with_runs_file = self.parts.iter().filter(|part| part.has_runs_file);
        let known: HashMap<_, _> = with_runs_file.map(|part| (&part.name, part)).collect();
        let whole_bytes = whole_file_bytes(storage, names.len());
        let unknown: Vec<_> = names
            .iter()
            .filter(|name| !known.contains_key(name))
            .collect();
        let loaded = store::at_once(&*storage.store, &unknown, |name| {
            // A `runs` file comes just after its part, so it may be there though it was not listed.
            let has_runs_file =
                has(runs_files, name) || has(&storage.part_names(LakeTable::Runs)?, name);
            Part::load(storage, name, has_runs_file, whole_bytes).map(Arc::new)
        });
        let mut loaded = loaded.into_iter();
        let mut parts = Vec::new();
        for name in names {
            match known.get(name) {
                Some(&part) => parts.push(Ok(part.clone())),
                None => parts.extend(loaded.next()),
            }
        }
        parts
    }

    /// The snapshot that these listings of `threads` and of `runs` show.
    fn load(&self, storage: &Storage, names: &[String], runs_files: &[String]) -> Result<Self> {
        let parts = self.load_parts(storage, names, runs_files);
        let footers = parts.iter().flatten().map(|part| &part.footer);
        let replaced: HashSet<_> = footers.flat_map(|footer| footer.replaces.clone()).collect();
        let mut snapshot = Self::default();
        for (name, part) in names.iter().zip(parts) {
            match part {
                Ok(part) if part.footer.is_void => snapshot.void.push(name.clone()),
                _ if replaced.contains(name) => snapshot.replaced.push(name.clone()),
                part => snapshot.parts.push(part?),
            }
        }
        snapshot.lost = runs_files.to_vec();
        snapshot
            .lost
            .retain(|name| !has(names, name) && !replaced.contains(name));
        if !snapshot.lost.is_empty() {
            // A part that left between the two listings is not lost.
            let still_there = storage.part_names(LakeTable::Runs)?;
            snapshot.lost.retain(|name| has(&still_there, name));
        }
        snapshot.shadowed = shadowed(&snapshot.parts);
        Ok(snapshot)
    }

    /// The threads and times that its runs have.
    pub fn kin(&self) -> HashSet<Kin> {
        let ids = self.parts.iter().flat_map(|part| part.ids());
        ids.map(RunId::kin).collect()
    }

    /// Whether an interrupted write has left work for the next writer. A lake of an older format
    /// has none, since a command that changes nothing must not upgrade it.
    pub fn has_unfinished_write(&self, storage: &Storage) -> Result<bool> {
        if storage.format()? != Some(FORMAT) {
            return Ok(false);
        }
        let mut parts = self.parts.iter();
        Ok(parts.any(|part| !part.has_runs_file || part.is_outdated())
            || !self.replaced.is_empty()
            || !Listing::take(storage)?.uncommitted().is_empty())
    }

    /// The stored runs of each kin that is `wanted`.
    pub fn twins(&self, wanted: &HashSet<Kin>) -> Result<HashMap<Kin, Vec<StoredRun>>> {
        let mut twins = HashMap::<_, Vec<_>>::default();
        self.stored_runs(
            |id| wanted.contains(&id.kin()),
            |run| {
                // Nearly every run has no twin, and a vector would make room for four.
                let entry = twins.entry(run.id.kin());
                entry.or_insert_with(|| Vec::with_capacity(1)).push(run);
                Ok(())
            },
        )?;
        Ok(twins)
    }

    /// What a reader must be told of the lake's state.
    pub fn warning(&self) -> Option<String> {
        let first = self.lost.first()?;
        let verb = if self.lost.len() == 1 { "is" } else { "are" };
        let gone = format!("{} {verb} gone", counted(self.lost.len(), "threads part"));
        Some(format!(
            "runs are missing from this answer: {gone}, such as threads/{first}; `ovq verify` says how to repair the lake"
        ))
    }

    /// Calls `take` on the runs that are `wanted`, without reading their rows.
    pub fn stored_runs(
        &self,
        wanted: impl Fn(&RunId) -> bool,
        mut take: impl FnMut(StoredRun) -> Result<()>,
    ) -> Result<()> {
        let parts = self.parts.iter().map(|part| &**part);
        let tables = [LakeTable::Functions, LakeTable::Loops];
        open_together(parts.filter(|part| part.holds(&wanted)), &tables);
        for (part, shadowed) in self.parts.iter().zip(&self.shadowed) {
            if part.holds(&wanted) {
                for run in part.stored_runs()? {
                    if wanted(&run.id) && !shadowed.contains(&run.id) {
                        take(run)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Calls `take` on the whole runs that are `wanted`, in the order in which they are stored.
    pub fn for_each_run(
        &self,
        wanted: impl Fn(&RunId) -> bool,
        with_profiles: bool,
        mut take: impl FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        let mut tables = vec![LakeTable::Threads];
        if with_profiles {
            tables.extend(LakeTable::of_profile());
        }
        let parts = self.parts.iter().map(|part| &**part);
        open_together(parts.filter(|part| part.holds(&wanted)), &tables);
        for (part, shadowed) in self.parts.iter().zip(&self.shadowed) {
            if part.holds(&wanted) {
                let is_wanted = |id| wanted(&id) && !shadowed.contains(&id);
                part.for_each_run(&is_wanted, with_profiles, &mut take)?;
            }
        }
        Ok(())
    }
}

/// The size up to which a file is fetched whole, in a lake of so many `parts`. On a quick disk
/// that would only cost memory.
fn whole_file_bytes(storage: &Storage, parts: usize) -> u64 {
    if !storage.store.is_slow() {
        return 0;
    }
    let files = (parts * LakeTable::stored().count()).max(1) as u64;
    (KEPT_BYTES / files).min(SMALL_FILE_BYTES)
}

/// Opens these `tables` of many `parts` at once, if their store is slow. The parts keep the files.
/// A failure is left for the file's reader to meet and report.
pub(super) fn open_together<'a>(parts: impl IntoIterator<Item = &'a Part>, tables: &[LakeTable]) {
    let mut files = Vec::new();
    for part in parts {
        if !part.storage().store.is_slow() {
            return;
        }
        let unopened = tables.iter().filter(|&&table| part.is_unopened(table));
        files.extend(unopened.map(|&table| (part, table)));
    }
    waiting::at_once(&files, |(part, table)| part.open(*table).is_ok());
}

/// Whether sorted `names` have `name`.
pub(super) fn has(names: &[String], name: &str) -> bool {
    names.binary_search_by_key(&name, String::as_str).is_ok()
}

/// Whether a listing of `threads` was whole. One that runs during a rewrite can miss both the old
/// part and the new.
pub(super) fn missed_nothing(storage: &Storage, names: &[String]) -> Result<bool> {
    let now = storage.part_names(LakeTable::Threads)?;
    Ok(new_parts_replace_only(storage, names, &now, names))
}

/// Whether all files of these listings of `threads` and `runs` are still there, and none is about
/// to leave.
fn nothing_has_left(storage: &Storage, names: &[String], runs_files: &[String]) -> Result<bool> {
    let names_now = storage.part_names(LakeTable::Threads)?;
    let runs_files_now = storage.part_names(LakeTable::Runs)?;
    Ok(names.iter().all(|name| has(&names_now, name))
        && runs_files.iter().all(|name| has(&runs_files_now, name))
        && new_parts_replace_only(storage, names, &names_now, &[]))
}

/// Whether the parts that `now` has and `before` lacks replace none but the `allowed`.
fn new_parts_replace_only(
    storage: &Storage,
    before: &[String],
    now: &[String],
    allowed: &[String],
) -> bool {
    now.iter().filter(|name| !has(before, name)).all(|name| {
        let opened = storage.open_file(LakeTable::Threads, name);
        opened.is_ok_and(|(_, footer)| footer.replaces.iter().all(|old| has(allowed, old)))
    })
}

/// For each part, its runs that an earlier part holds too.
fn shadowed(parts: &[Arc<Part>]) -> Vec<HashSet<RunId>> {
    if parts.len() == 1 {
        return vec![HashSet::default()];
    }
    let mut seen = HashSet::default();
    seen.reserve(parts.iter().map(|part| part.runs.len()).sum());
    let mut shadowed = Vec::new();
    for part in parts {
        let mut doubles = HashSet::default();
        for id in part.ids() {
            if !seen.insert(id) {
                doubles.insert(id);
            }
        }
        shadowed.push(doubles);
    }
    shadowed
}
