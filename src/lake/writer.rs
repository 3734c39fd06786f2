//! The commit: stage both twins, lock, finish any interrupted commit, publish `threads` (the
//! commit itself), publish `runs`, and move the replaced parts to the trash.

use super::{Lake, Snapshot, path};
use crate::base::error::{Doing, Result};
use crate::lake::part::{self, Footer, Twins};
use crate::schema::Level;
use crate::base::spool::HeldRun;
use crate::lake::store::{Lock, Publish};

pub(super) struct Staged<'a> {
    threads: Publish<'a>,
    runs: Publish<'a>,
}

impl Staged<'_> {
    pub fn publish(self) -> Result<()> {
        (self.threads)()?;
        (self.runs)()
    }
}

impl Lake {
    pub(super) fn stage(&self, twins: Twins) -> Result<Staged<'_>> {
        // Names sort by age, which decides whose copy of a doubled run counts.
        let time = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
        let unique = getrandom::u64().doing("name a part")?;
        let name = format!("part-{}-{unique:016x}.parquet", time.replace(['-', ':', '.'], ""));
        Ok(Staged {
            threads: self.store.stage(&path(Level::Threads, &name), twins.threads)?,
            runs: self.store.stage(&path(Level::Runs, &name), twins.runs)?,
        })
    }

    /// Locks the lake, finishes what an interrupted writer began, and returns what it holds.
    pub(super) fn begin(&self, known: &Snapshot) -> Result<(Lock, Snapshot)> {
        self.create()?;
        let lock = self.store.lock()?;
        let snapshot = self.snapshot(known)?;
        for part in snapshot.parts.iter().filter(|part| !part.twin_is_stored) {
            self.store.put(&path(Level::Runs, &part.name), part.twin.clone())?;
        }
        self.retire(&snapshot.replaced)?;
        self.store.tidy();
        Ok((lock, snapshot))
    }

    /// Commits one part that holds `runs` in place of the parts `replaces`. Needs the lock.
    pub(super) fn commit(&self, runs: &[HeldRun], replaces: Vec<String>) -> Result<Twins> {
        let footer = Footer::replacing(replaces);
        let twins = part::encode(runs, &footer)?;
        self.stage(twins.clone())?.publish()?;
        self.retire(&footer.replaces).map(|()| twins)
    }

    /// The twin goes first, so that a crash never leaves one without its `threads` file.
    fn retire(&self, names: &[String]) -> Result<()> {
        for name in names {
            self.store.discard(&path(Level::Runs, name))?;
            self.store.discard(&path(Level::Threads, name))?;
        }
        Ok(())
    }
}
