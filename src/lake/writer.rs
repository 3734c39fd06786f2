//! The commit: stage a part's files, lock, finish any interrupted write, publish the profile
//! tables, publish `threads` (the commit itself), publish `runs`, and move the replaced parts to
//! the trash.

use super::check::require_valid;
use super::listing::Listing;
use super::lock::{self, Lock};
use super::part::{self, Files};
use super::{LEDGERS, Part, Snapshot, Storage, fence, path};
use crate::base::error::{Doing, Error, Result, counted};
use crate::model::SpooledRun;
use crate::schema::{FORMAT, LakeTable};
use crate::store::{Publish, sync_warning};

/// A part whose files are ready to appear.
pub(super) struct Staged<'a> {
    name: String,
    profile_files: Vec<Publish<'a>>,
    threads: Publish<'a>,
    runs_file: Publish<'a>,
}

impl<'a> Staged<'a> {
    pub fn new(storage: &'a Storage, files: &Files) -> Result<Self> {
        let name = new_part_name()?;
        let stage = |table| {
            let path = path(table, &name);
            storage.store.stage_new(&path, files.get(table))
        };
        let stage_small_files = || {
            let runs_file = stage(LakeTable::Runs)?;
            let profile_files = LakeTable::of_profile().map(stage).collect::<Result<_>>()?;
            Ok::<_, Error>((runs_file, profile_files))
        };
        // The small files are synced while the large one is.
        let (threads, small_files) = rayon::join(|| stage(LakeTable::Threads), stage_small_files);
        let threads = threads?;
        let (runs_file, profile_files) = small_files?;
        Ok(Self {
            name,
            profile_files,
            threads,
            runs_file,
        })
    }
}

/// Names sort by age, which decides whose copy of a doubled run counts.
fn new_part_name() -> Result<String> {
    let time = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
    let time = time.replace(['-', ':', '.'], "");
    let unique = getrandom::u64().doing("name a part")?;
    Ok(format!("part-{time}-{unique:016x}.parquet"))
}

/// What becomes of the files of a replaced part.
#[derive(Clone, Copy, PartialEq)]
enum Disposal {
    /// They stay in the trash for a while, for readers that still need them.
    Trash,
    /// They are deleted at once, since they hold a removed run or a secret.
    Purge,
}

/// The lake, locked, in the current format, and with no write left unfinished.
pub(crate) struct Writer<'a> {
    pub(super) storage: &'a Storage,
    pub(super) lock: Lock<'a>,
    /// The lake as it was at the beginning. Commits do not change this.
    pub snapshot: Snapshot,
    /// The parts that were brought to the current format on the way.
    pub upgraded: usize,
    /// Replaced parts that could not be moved away. Later commits must go on naming them.
    lingering: Vec<String>,
    /// What its commits do with the parts that they replace.
    disposal: Disposal,
}

impl<'a> Writer<'a> {
    /// The parts of `known` are not read again.
    pub fn begin(storage: &'a Storage, known: &Snapshot) -> Result<Self> {
        storage.create()?;
        Self::holding(storage, Lock::take(storage)?, known)
    }

    /// Takes the lock only if a write has left work to do, and says whether its writer had died.
    pub fn finish_if_interrupted(storage: &'a Storage) -> Result<bool> {
        let snapshot = Snapshot::take(storage)?;
        // A file that is being deleted passes through its writer's turn.
        let has_open_turn = !storage.store.turns()?.is_empty() && storage.format()? == Some(FORMAT);
        if !has_open_turn && !snapshot.has_unfinished_write(storage)? {
            return Ok(false);
        }
        let is_writer_alive = lock::is_held(storage)?;
        Self::begin(storage, &snapshot)?;
        Ok(!is_writer_alive)
    }

    pub(super) fn holding(storage: &'a Storage, lock: Lock<'a>, known: &Snapshot) -> Result<Self> {
        let format = storage.create()?;
        let mut writer = Self {
            storage,
            lock,
            snapshot: known.renewed(storage)?,
            upgraded: 0,
            lingering: Vec::new(),
            disposal: Disposal::Trash,
        };
        writer
            .finish_interrupted()
            .map_err(|error| writer.unless_lost(error))?;
        if format < FORMAT || writer.snapshot.parts.iter().any(|part| part.is_outdated()) {
            writer
                .upgrade()
                .map_err(|error| writer.unless_lost(error))?;
        }
        Ok(writer)
    }

    fn finish_interrupted(&mut self) -> Result<()> {
        let store = &self.storage.store;
        let turn = self.lock.turn();
        // Without a lock, another writer may be between its first file and its commit.
        let leftovers = if self.lock.is_real() {
            Listing::take(self.storage)?.uncommitted()
        } else {
            Vec::new()
        };
        // From here on, all that has been seen is known not to be the work of a later holder.
        self.lock.confirm()?;
        for part in &self.snapshot.parts {
            if !part.has_runs_file && !part.is_outdated() {
                let file = self.storage.derive_runs_file(&part.name)?;
                let publish = store.stage(&path(LakeTable::Runs, &part.name), file)?;
                publish(turn)?;
            }
        }
        let expired = self
            .snapshot
            .void
            .iter()
            .filter(|name| fence::is_expired(name));
        let obsolete = self.snapshot.replaced.iter().chain(expired).cloned();
        let (purged, trashed): (Vec<_>, Vec<_>) = obsolete.partition(|name| self.is_purged(name));
        self.retire(&purged, Disposal::Purge);
        self.retire(&trashed, Disposal::Trash);
        store.tidy();
        for (table, name) in leftovers {
            // A file that stays does no harm, and the next writer tries again.
            let _ = store.discard(&path(table, &name), turn);
        }
        Ok(())
    }

    /// Whether the part that replaces the part `name` asks for that to be deleted at once.
    fn is_purged(&self, name: &String) -> bool {
        let mut footers = self.snapshot.parts.iter().map(|part| &part.footer);
        footers.any(|footer| footer.purges && footer.replaces.contains(name))
    }

    /// Parts of two schemas must not stay side by side: other engines then drop columns, or fail.
    fn upgrade(&mut self) -> Result<()> {
        self.require_lock()?;
        let storage = self.storage;
        let mut outdated = self.snapshot.parts.clone();
        outdated.retain(|part| part.is_outdated());
        storage.watcher.tell(&format!(
            "upgrading the lake to format {FORMAT}, which rewrites {}; older releases of ovq will refuse it",
            counted(outdated.len(), "part")
        ));
        // A damaged lake stays as it is, for the release that wrote it.
        let listing = Listing::take(storage)?;
        for part in &outdated {
            require_valid(storage, part, &listing)?;
        }
        storage.write_marker(FORMAT)?;
        // A ledger of an older format can hold secrets that were not masked then.
        for ledger in storage.store.list(LEDGERS)? {
            let path = format!("{LEDGERS}/{ledger}");
            storage.store.delete(&path, self.lock.turn())?;
        }
        self.purging(|writer| writer.rewrite_each(Part::is_outdated, &|_, run| Ok(Some(run))))?;
        self.snapshot = self.snapshot.renewed(storage)?;
        self.upgraded = outdated.len();
        Ok(())
    }

    /// Leaves no copy of what `rewrite` replaces. The trash is emptied first, so that the next
    /// writer can finish the rest from the footers.
    pub(super) fn purging(&mut self, rewrite: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.storage.store.empty_trash()?;
        self.disposal = Disposal::Purge;
        let outcome = rewrite(self);
        self.disposal = Disposal::Trash;
        outcome
    }

    /// Two rewrites at once could bring back what each has removed.
    pub(super) fn require_lock(&self) -> Result<()> {
        if self.lock.is_real() {
            return Ok(());
        }
        Err(Error::lake(
            "this server has no conditional put, so the lake cannot be locked for a rewrite",
        )
        .in_file(self.storage.store.describe(""))
        .with_hint("write a new lake instead, with `ovq ingest LAKE --where EXPR --lake NEW`"))
    }

    pub(super) fn publish(&mut self, staged: Staged<'_>) -> Result<()> {
        self.storage.watcher.check()?;
        let storage = self.storage;
        let turn = self.lock.turn();
        if self.lock.is_real() {
            fence::announce(storage, &staged.name)?;
        }
        self.lock
            .confirm()
            .inspect_err(|_| fence::withdraw(storage, &staged.name))?;
        for publish in staged.profile_files.into_iter().chain([staged.threads]) {
            publish(turn).map_err(|error| self.unless_lost(error))?;
        }
        match (staged.runs_file)(turn) {
            Ok(()) => fence::withdraw(storage, &staged.name),
            // The commit stands, and the next holder finishes it.
            Err(_) if self.has_lost_lock() => {}
            Err(error) => return Err(error),
        }
        if let Some(warning) = sync_warning() {
            storage.watcher.tell(warning);
        }
        Ok(())
    }

    /// Whatever fails for a writer that has lost its lock, that is the cause.
    pub(super) fn unless_lost(&self, error: Error) -> Error {
        if self.has_lost_lock() {
            self.lock.lost()
        } else {
            error
        }
    }

    fn has_lost_lock(&self) -> bool {
        self.lock.is_lost().unwrap_or(false)
    }

    /// Commits one part that holds `runs` in place of the parts `replaces`.
    pub fn commit(&mut self, runs: &[SpooledRun], replaces: &[String]) -> Result<()> {
        let superseded = [replaces, &self.lingering].concat();
        let files = part::encode(runs, &superseded, self.disposal == Disposal::Purge)?;
        self.publish(Staged::new(self.storage, &files)?)?;
        self.retire(replaces, self.disposal);
        Ok(())
    }

    /// Takes replaced parts out of the lake. The commit has been made, so a failure is only told.
    fn retire(&mut self, names: &[String], disposal: Disposal) {
        for name in names {
            if let Err(error) = self.dispose_of(name, disposal) {
                if self.has_lost_lock() {
                    return;
                }
                self.storage.watcher.tell(&format!("{error}. ovq ignores this replaced part, but other engines see it until a write can move it"));
                self.lingering.push(name.clone());
            }
        }
        if !names.is_empty() {
            self.shut_out_writers_of(names);
        }
    }

    /// `threads` goes last: while it is there, the next writer sees what is left to do.
    fn dispose_of(&self, name: &str, disposal: Disposal) -> Result<()> {
        let store = &self.storage.store;
        for table in LakeTable::of_profile().chain([LakeTable::Runs, LakeTable::Threads]) {
            let path = path(table, name);
            match disposal {
                Disposal::Trash => store.discard(&path, self.lock.turn())?,
                Disposal::Purge => store.delete(&path, self.lock.turn())?,
            }
        }
        Ok(())
    }

    /// A suspended writer of a part that has just left could still upload its remaining files.
    fn shut_out_writers_of(&self, names: &[String]) {
        if let Some(turn) = self.lock.turn()
            && let Ok(others) = fence::Others::list(self.storage, turn)
            && names.iter().any(|name| others.intend(name))
            && !self.has_lost_lock()
        {
            let _ = others.shut_out(self.storage);
        }
    }
}
