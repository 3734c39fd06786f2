//! The commit: stage a part's files, lock, finish any interrupted write, publish the profile
//! tables, publish `threads` (the commit itself), publish `runs`, and move the replaced parts to
//! the trash.

use super::lock::{self, Lock};
use super::part::{self, Files};
use super::verify::Listing;
use super::{LEDGERS, Snapshot, Storage, fence, path};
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
        // Names sort by age, which decides whose copy of a doubled run counts.
        let time = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
        let unique = getrandom::u64().doing("name a part")?;
        let name = format!(
            "part-{}-{unique:016x}.parquet",
            time.replace(['-', ':', '.'], "")
        );
        let stage = |table| {
            storage
                .store
                .stage_new(&path(table, &name), files.get(table))
        };
        // The small files are synced while the large one is.
        let (threads, (runs_file, profile_files)) = rayon::join(
            || stage(LakeTable::Threads),
            || {
                (
                    stage(LakeTable::Runs),
                    LakeTable::of_profile().map(stage).collect::<Result<_>>(),
                )
            },
        );
        Ok(Self {
            threads: threads?,
            runs_file: runs_file?,
            profile_files: profile_files?,
            name,
        })
    }
}

/// The lake, locked, in the current format, and with no write left unfinished.
pub(crate) struct Writer<'a> {
    pub(super) storage: &'a Storage,
    pub(super) lock: Lock<'a>,
    /// As of the beginning: commits do not change it.
    pub snapshot: Snapshot,
    /// The parts that were brought to the current format on the way.
    pub upgraded: usize,
    /// Replaced parts that could not be moved away. Later commits must go on naming them.
    lingering: Vec<String>,
    /// Whether its commits delete the parts that they replace, and keep none in the trash.
    purges: bool,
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
            purges: false,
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
        let (store, turn) = (&self.storage.store, self.lock.turn());
        // Without a lock, another writer may be between its first file and its commit.
        let leftovers = if self.lock.is_real() {
            Listing::take(self.storage)?.uncommitted()
        } else {
            Vec::new()
        };
        // From here on, all that has been seen is known not to be the work of a later holder.
        self.lock.confirm()?;
        for part in self
            .snapshot
            .parts
            .iter()
            .filter(|part| !part.has_runs_file && !part.is_outdated())
        {
            let file = self.storage.derive_runs_file(&part.name)?;
            store.stage(&path(LakeTable::Runs, &part.name), file)?(turn)?;
        }
        let expired = self
            .snapshot
            .void
            .iter()
            .filter(|name| fence::is_expired(name));
        let is_purged = |name: &String| {
            let mut footers = self.snapshot.parts.iter().map(|part| &part.footer);
            footers.any(|footer| footer.purges && footer.replaces.contains(name))
        };
        let (purged, trashed): (Vec<_>, Vec<_>) = self
            .snapshot
            .replaced
            .iter()
            .chain(expired)
            .cloned()
            .partition(is_purged);
        self.retire(&purged, true);
        self.retire(&trashed, false);
        store.tidy();
        for (table, name) in leftovers {
            let _ = store.discard(&path(table, &name), turn);
        }
        Ok(())
    }

    /// Parts of two schemas must not stay side by side: other engines then drop columns, or fail.
    fn upgrade(&mut self) -> Result<()> {
        self.require_lock()?;
        let outdated = self
            .snapshot
            .parts
            .iter()
            .filter(|part| part.is_outdated())
            .count();
        self.storage.watcher.tell(&format!(
            "upgrading the lake to format {FORMAT}, which rewrites {}; older releases of ovq will refuse it",
            counted(outdated, "part")
        ));
        // A damaged lake stays as it is, for the release that wrote it.
        for part in self.snapshot.parts.iter().filter(|part| part.is_outdated()) {
            super::verify::require_sound(self.storage, part)?;
        }
        self.storage.write_marker(FORMAT)?;
        // A ledger of an older format can hold secrets that were not masked then.
        for ledger in self.storage.store.list(LEDGERS)? {
            self.storage
                .store
                .delete(&format!("{LEDGERS}/{ledger}"), self.lock.turn())?;
        }
        self.purging(|writer| {
            writer.rewrite_each(|part| part.is_outdated(), |run, _| Ok(Some(run)))
        })?;
        self.snapshot = self.snapshot.renewed(self.storage)?;
        self.upgraded = outdated;
        Ok(())
    }

    /// Leaves no copy of what `rewrite` replaces. The trash is emptied first, so that the next
    /// writer can finish the rest from the footers.
    pub(super) fn purging(&mut self, rewrite: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.storage.store.empty_trash()?;
        self.purges = true;
        let outcome = rewrite(self);
        self.purges = false;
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
        .with_hint("write a new lake instead, as by `ovq ingest LAKE --where EXPR --lake NEW`"))
    }

    pub(super) fn publish(&mut self, staged: Staged<'_>) -> Result<()> {
        self.storage.watcher.check()?;
        let (storage, turn) = (self.storage, self.lock.turn());
        if self.lock.is_real() {
            fence::announce(storage, &staged.name)?;
        }
        self.lock
            .confirm()
            .inspect_err(|_| fence::withdraw(storage, &staged.name))?;
        let mut files = staged.profile_files.into_iter().chain([staged.threads]);
        let committed = files.try_for_each(|publish| publish(turn));
        committed.map_err(|error| self.unless_lost(error))?;
        match (staged.runs_file)(turn) {
            Ok(()) => fence::withdraw(storage, &staged.name),
            // The commit stands, and the next holder finishes it.
            Err(_) if self.has_lost_lock() => {}
            Err(error) => return Err(error),
        }
        sync_warning().inspect(|warning| storage.watcher.tell(warning));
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
        let files = part::encode(runs, &[replaces, &self.lingering].concat(), self.purges)?;
        self.publish(Staged::new(self.storage, &files)?)?;
        self.retire(replaces, self.purges);
        Ok(())
    }

    /// `threads` goes last: while it is there, the next writer sees what is left to do. The commit
    /// has been made, so a failure here is only told.
    fn retire(&mut self, names: &[String], purge: bool) {
        let (store, turn) = (&self.storage.store, self.lock.turn());
        let take_out = |path: &str| {
            if purge {
                store.delete(path, turn)
            } else {
                store.discard(path, turn)
            }
        };
        for name in names {
            let mut tables = LakeTable::of_profile().chain([LakeTable::Runs, LakeTable::Threads]);
            if let Err(error) = tables.try_for_each(|table| take_out(&path(table, name))) {
                if self.has_lost_lock() {
                    return;
                }
                self.storage.watcher.tell(&format!("{error}. ovq ignores this replaced part, but other engines see it until a write can move it"));
                self.lingering.push(name.clone());
            }
        }
        if !names.is_empty()
            && let Some(others) = self
                .lock
                .turn()
                .and_then(|turn| fence::Others::list(self.storage, turn).ok())
            && names.iter().any(|name| others.intend(name))
            && !self.has_lost_lock()
        {
            let _ = others.shut_out(self.storage);
        }
    }
}
