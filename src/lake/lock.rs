//! One writer at a time.
//!
//! The lock is a file that names its holder, and that only one writer can create. It can be lost,
//! since nobody can tell a holder that is dead from one that is suspended. So whoever takes it also
//! fences out those who held it before: see `fence.rs`.

use super::{Storage, fence};
use crate::base::error::{Doing, Error, Result};
use crate::store::{Creation, Flock, Turn, host};
use bytes::Bytes;
use chrono::Utc;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

const HOLDER: &str = ".ovq/writer.lock";
/// A holder that has not renewed the file for this long is dead, on whichever host.
const LEASE_SECONDS: i64 = 600;
/// A holder renews the file at its next commit once it is this old.
const RENEW_SECONDS: i64 = 30;
/// A file that names no holder for this long was left by one that died while creating it.
const FILLING_TIME: Duration = Duration::from_secs(2);
/// A writer that has waited for this long says so.
const PATIENCE: Duration = Duration::from_millis(500);
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
struct Holder {
    host: String,
    pid: i32,
    has_flock: bool,
    /// Seconds since 1970.
    renewed: i64,
    token: u64,
}

impl Holder {
    fn new(token: u64, flock: &Flock) -> Self {
        let has_flock = matches!(flock, Flock::Held(_));
        Self {
            host: host(),
            pid: std::process::id() as i32,
            has_flock,
            renewed: Utc::now().timestamp(),
            token,
        }
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    fn bytes(&self) -> Bytes {
        serde_json::to_vec(self).unwrap_or_default().into()
    }

    /// `flock` is what came of trying for it. It ends with its holder, which on one host is surer
    /// than a process id: those are used again, and differ between containers.
    fn is_dead(&self, flock: &Flock) -> bool {
        let has_ended = match flock {
            Flock::Held(_) if self.has_flock => true,
            Flock::Taken if self.has_flock => false,
            _ => Pid::from_raw(self.pid.max(0))
                .is_none_or(|pid| test_kill_process(pid) == Err(Errno::SRCH)),
        };
        self.host == host() && has_ended
            || Utc::now().timestamp().saturating_sub(self.renewed) > LEASE_SECONDS
    }
}

/// Whether a writer that may be alive holds the lock.
pub(super) fn is_held(storage: &Storage) -> Result<bool> {
    let holder = storage
        .store
        .read(HOLDER)?
        .and_then(|bytes| Holder::parse(&bytes));
    Ok(holder.is_some_and(|holder| !holder.is_dead(&Flock::Unsupported)))
}

pub(super) struct Lock<'a> {
    storage: &'a Storage,
    /// `None` where the store cannot lock.
    holder: Option<Holder>,
    _flock: Flock,
}

impl<'a> Lock<'a> {
    fn new(storage: &'a Storage, holder: Option<Holder>, flock: Flock) -> Self {
        Self {
            storage,
            holder,
            _flock: flock,
        }
    }

    /// Waits for the lock, and fences out those who have held it.
    pub fn take(storage: &'a Storage) -> Result<Self> {
        let token = getrandom::u64().doing("lock the lake")?;
        loop {
            let mut lock = Self::wait(storage, token)?;
            if !lock.is_real() {
                return Ok(lock);
            }
            let store = &storage.store;
            if let Err(error) = store.begin_turn(token) {
                let _ = store.delete(HOLDER, None);
                return Err(error);
            }
            // They are listed before the lock is confirmed, so that none of them can be a later holder.
            let earlier = fence::Others::list(storage, token)?;
            if !lock.is_lost()? {
                earlier.shut_out(storage)?;
                lock.confirm()?;
                return Ok(lock);
            }
        }
    }

    fn wait(storage: &'a Storage, token: u64) -> Result<Self> {
        let start = Instant::now();
        let mut has_told = false;
        let mut blank_since = None;
        loop {
            let flock = storage.store.try_flock();
            let holder = Holder::new(token, &flock);
            match storage.store.create(HOLDER, holder.bytes())? {
                Creation::Created => return Ok(Self::new(storage, Some(holder), flock)),
                Creation::Unsupported => return Ok(Self::new(storage, None, flock)),
                Creation::Exists => storage.watcher.check()?,
            }
            let Some(seen) = storage.store.read(HOLDER)? else {
                continue;
            };
            let other = Holder::parse(&seen);
            if other.is_some() {
                blank_since = None;
            } else if blank_since.is_none() {
                blank_since = Some(Instant::now());
            }
            let is_free = match &other {
                // A request that timed out had been carried out.
                Some(other) => other.token == token || other.is_dead(&flock),
                None => blank_since.is_some_and(|since| since.elapsed() > FILLING_TIME),
            };
            if is_free && storage.store.swap(HOLDER, &seen, holder.bytes())? {
                return Ok(Self::new(storage, Some(holder), flock));
            }
            drop(flock);
            if let Some(other) = other
                && !has_told
                && start.elapsed() > PATIENCE
            {
                storage.watcher.tell(&waiting_notice(storage, &other));
                has_told = true;
            }
            // The longer it has waited, the less often it looks.
            std::thread::sleep((start.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    /// Whether other writers are really kept out.
    pub fn is_real(&self) -> bool {
        self.holder.is_some()
    }

    /// What every change under this lock is made in.
    pub fn turn(&self) -> Turn {
        self.holder.as_ref().map(|holder| holder.token)
    }

    pub fn is_lost(&self) -> Result<bool> {
        let Some(holder) = &self.holder else {
            return Ok(false);
        };
        let found = self
            .storage
            .store
            .read(HOLDER)?
            .and_then(|bytes| Holder::parse(&bytes));
        Ok(found.is_none_or(|found| found.token != holder.token))
    }

    pub fn lost(&self) -> Error {
        Error::lake(
            "the lock was cleared while this command held it, so it stopped before its next commit",
        )
        .in_file(self.storage.store.describe(HOLDER))
        .with_hint("nothing is lost: run it again")
    }

    /// Fails if the lock was taken away, and else renews it.
    pub fn confirm(&mut self) -> Result<()> {
        if self.is_lost()? {
            return Err(self.lost());
        }
        let now = Utc::now().timestamp();
        if let Some(holder) = &mut self.holder
            && now - holder.renewed > RENEW_SECONDS
        {
            let before = holder.bytes();
            holder.renewed = now;
            self.storage.store.swap(HOLDER, &before, holder.bytes())?;
        }
        Ok(())
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        if let Some(token) = self.turn() {
            if self.is_lost().is_ok_and(|is_lost| !is_lost) {
                let _ = self.storage.store.delete(HOLDER, self.turn());
            }
            let _ = self.storage.store.end_turn(token);
        }
    }
}

fn waiting_notice(storage: &Storage, holder: &Holder) -> String {
    format!(
        "waiting for the lake's lock, which process {} on {} holds. If that has died or is stopped, delete {}; \
         or wait, and it is cleared {} minutes after its last commit",
        holder.pid,
        holder.host,
        storage.store.describe(HOLDER),
        LEASE_SECONDS / 60
    )
}
