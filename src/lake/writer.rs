//! The commit: stage a part's files, lock, finish any interrupted write, publish the further
//! tables, publish `threads` (the commit itself), publish `runs`, and move the replaced parts to
//! the trash.

use super::lock::Lock;
use super::part::{self, Files};
use super::store::{Publish, sync_warning};
use super::verify::Listing;
use super::{Site, Snapshot, fence, path};
use crate::base::error::{Doing, Error, Result, counted};
use crate::model::HeldRun;
use crate::schema::{FORMAT, Level};

/// A part whose files are ready to appear.
pub(super) struct Staged<'a> {
    name: String,
    further: Vec<Publish<'a>>,
    threads: Publish<'a>,
    twin: Publish<'a>,
}

impl<'a> Staged<'a> {
    pub fn new(site: &'a Site, files: &Files) -> Result<Self> {
        // Names sort by age, which decides whose copy of a doubled run counts.
        let time = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
        let unique = getrandom::u64().doing("name a part")?;
        let name = format!("part-{}-{unique:016x}.parquet", time.replace(['-', ':', '.'], ""));
        let stage = |level| site.store.stage_new(&path(level, &name), files.get(level));
        // The small files are synced while the large one is.
        let (threads, (twin, further)) = rayon::join(
            || stage(Level::Threads),
            || (stage(Level::Runs), Level::of_profile().map(stage).collect::<Result<_>>()),
        );
        Ok(Self { threads: threads?, twin: twin?, further: further?, name })
    }
}

/// The lake, locked, in the current format, and with no write left unfinished.
pub(crate) struct Writer<'a> {
    pub(super) site: &'a Site,
    lock: Lock<'a>,
    /// As of the beginning: commits do not change it.
    pub snapshot: Snapshot,
    /// The parts that were brought to the current format on the way.
    pub upgraded: usize,
    /// Replaced parts that could not be moved away. Later commits must go on naming them.
    lingering: Vec<String>,
}

impl<'a> Writer<'a> {
    /// The parts of `known` are not read again.
    pub fn begin(site: &'a Site, known: &Snapshot) -> Result<Self> {
        site.create()?;
        Self::holding(site, Lock::take(site)?, known)
    }

    pub(super) fn holding(site: &'a Site, lock: Lock<'a>, known: &Snapshot) -> Result<Self> {
        let format = site.create()?;
        let mut writer =
            Self { site, lock, snapshot: known.renewed(site)?, upgraded: 0, lingering: Vec::new() };
        writer.finish_interrupted()?;
        if format < FORMAT || writer.snapshot.parts.iter().any(|part| part.is_outdated()) {
            writer.upgrade()?;
        }
        Ok(writer)
    }

    fn finish_interrupted(&mut self) -> Result<()> {
        let (store, turn) = (&self.site.store, self.lock.turn());
        // Without a lock, another writer may be between its first file and its commit.
        let leftovers =
            if self.lock.is_real() { Listing::take(self.site)?.uncommitted() } else { Vec::new() };
        // From here on, all that has been seen is known not to be the work of a later holder.
        self.lock.confirm()?;
        for part in
            self.snapshot.parts.iter().filter(|part| !part.twin_is_stored && !part.is_outdated())
        {
            store.stage(&path(Level::Runs, &part.name), self.site.derive_twin(&part.name)?)?(turn)?;
        }
        let expired = self.snapshot.void.iter().filter(|name| fence::is_expired(name));
        self.retire(&self.snapshot.replaced.iter().chain(expired).cloned().collect::<Vec<_>>());
        store.tidy();
        for (level, name) in leftovers {
            let _ = store.discard(&path(level, &name), turn);
        }
        Ok(())
    }

    /// Parts of two schemas must not stay side by side: other engines then drop columns, or fail.
    fn upgrade(&mut self) -> Result<()> {
        self.require_lock()?;
        let outdated = self.snapshot.parts.iter().filter(|part| part.is_outdated()).count();
        self.site.watcher.tell(&format!(
            "upgrading the lake to format {FORMAT}, which rewrites {}; older releases of ovq will refuse it",
            counted(outdated, "part")
        ));
        // A damaged lake stays as it is, for the release that wrote it.
        for part in self.snapshot.parts.iter().filter(|part| part.is_outdated()) {
            super::verify::require_sound(self.site, part)?;
        }
        self.site.write_marker(FORMAT)?;
        self.rewrite_each(|part| part.is_outdated(), |run, _| Ok(Some(run)))?;
        self.snapshot = self.snapshot.renewed(self.site)?;
        self.upgraded = outdated;
        Ok(())
    }

    /// Two rewrites at once could bring back what each has removed.
    pub(super) fn require_lock(&self) -> Result<()> {
        if self.lock.is_real() {
            return Ok(());
        }
        Err(Error::lake(
            "this server has no conditional put, so the lake cannot be locked for a rewrite",
        )
        .in_file(self.site.store.describe(""))
        .with_hint("write a new lake instead, as by `ovq ingest LAKE --where EXPR --lake NEW`"))
    }

    pub(super) fn publish(&mut self, staged: Staged<'_>) -> Result<()> {
        self.site.watcher.check()?;
        let (site, turn) = (self.site, self.lock.turn());
        if self.lock.is_real() {
            fence::announce(site, &staged.name)?;
        }
        self.lock.confirm().inspect_err(|_| fence::withdraw(site, &staged.name))?;
        let committed = staged
            .further
            .into_iter()
            .chain([staged.threads])
            .try_for_each(|publish| publish(turn));
        committed.map_err(|error| if self.has_lost_lock() { self.lock.lost() } else { error })?;
        match (staged.twin)(turn) {
            Ok(()) => fence::withdraw(site, &staged.name),
            // The commit stands, and the next holder finishes it.
            Err(_) if self.has_lost_lock() => {}
            Err(error) => return Err(error),
        }
        sync_warning().inspect(|warning| site.watcher.tell(warning));
        Ok(())
    }

    fn has_lost_lock(&self) -> bool {
        self.lock.is_lost().unwrap_or(false)
    }

    /// Commits one part that holds `runs` in place of the parts `replaces`.
    pub(super) fn commit(&mut self, runs: &[HeldRun], replaces: &[String]) -> Result<()> {
        let files = part::encode(runs, &[replaces, &self.lingering].concat())?;
        self.publish(Staged::new(self.site, &files)?)?;
        self.retire(replaces);
        Ok(())
    }

    /// `threads` goes last: while it is there, the next writer sees what is left to do. The commit
    /// has been made, so a failure here is only told.
    fn retire(&mut self, names: &[String]) {
        for name in names {
            let mut levels = Level::of_profile().chain([Level::Runs, Level::Threads]);
            if let Err(error) = levels
                .try_for_each(|level| self.site.store.discard(&path(level, name), self.lock.turn()))
            {
                if self.has_lost_lock() {
                    return;
                }
                self.site.watcher.tell(&format!("{error}. ovq ignores this replaced part, but other engines see it until a write can move it"));
                self.lingering.push(name.clone());
            }
        }
        if !names.is_empty()
            && let Some(others) =
                self.lock.turn().and_then(|turn| fence::Others::list(self.site, turn).ok())
            && names.iter().any(|name| others.intend(name))
            && !self.has_lost_lock()
        {
            let _ = others.shut_out(self.site);
        }
    }
}
