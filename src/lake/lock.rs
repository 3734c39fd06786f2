//! One writer at a time.
//!
//! The lock is a file that names its holder, and that only one writer can create. `flock` comes
//! before it where it works: it ends with its holder, but may fail, or hold only within a host.
//! A holder renews the file at each commit, and checks then that it is still its own.

use super::Site;
use super::store::{Creation, host};
use crate::base::error::{Doing, Error, Result};
use bytes::Bytes;
use chrono::Utc;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::time::{Duration, Instant};

const HOLDER: &str = ".ovq/writer.lock";
/// A holder that has not renewed the file for this long is dead, on whichever host.
const LEASE_SECONDS: i64 = 600;
const RENEW_SECONDS: i64 = 30;
/// A file that names no holder for this long was left by one that died while creating it.
const FILLING_TIME: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_millis(500);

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
    fn bytes(&self) -> Bytes {
        serde_json::to_vec(self).unwrap_or_default().into()
    }

    fn is_dead(&self, judge: &Self) -> bool {
        if self.host == judge.host {
            let is_gone = Pid::from_raw(self.pid.max(0))
                .is_none_or(|pid| test_kill_process(pid) == Err(Errno::SRCH));
            if is_gone || self.has_flock && judge.has_flock {
                return true;
            }
        }
        judge.renewed.saturating_sub(self.renewed) > LEASE_SECONDS
    }
}

pub(super) struct Lock<'a> {
    site: &'a Site,
    /// `None` where the store cannot lock.
    holder: Option<Holder>,
    _flock: Option<File>,
}

impl<'a> Lock<'a> {
    pub fn take(site: &'a Site) -> Result<Self> {
        let flock = site.store.flock(&site.watcher)?;
        let token = getrandom::u64().doing("lock the lake")?;
        let mut own = Holder {
            host: host(),
            pid: std::process::id() as i32,
            has_flock: flock.is_some(),
            renewed: 0,
            token,
        };
        let (start, mut has_told) = (Instant::now(), false);
        let mut blank_since = None;
        loop {
            own.renewed = Utc::now().timestamp();
            match site.store.create(HOLDER, own.bytes())? {
                Creation::Created => break,
                Creation::Unsupported => return Ok(Self { site, holder: None, _flock: flock }),
                Creation::Exists => site.watcher.check()?,
            }
            let Some(seen) = site.store.read(HOLDER)? else { continue };
            let other: Option<Holder> = serde_json::from_slice(&seen).ok();
            let is_dead = match &other {
                // A request that timed out had been carried out.
                Some(other) if other.token == token => break,
                Some(other) => other.is_dead(&own),
                None => blank_since.get_or_insert_with(Instant::now).elapsed() > FILLING_TIME,
            };
            if other.is_some() {
                blank_since = None;
            }
            if is_dead && site.store.read(HOLDER)? == Some(seen) {
                site.store.delete(HOLDER)?;
                continue;
            }
            if let Some(other) = other
                && !has_told
                && start.elapsed() > PATIENCE
            {
                site.watcher.tell(&waiting_notice(site, &other));
                has_told = true;
            }
            std::thread::sleep(
                (start.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_millis(250)),
            );
        }
        Ok(Self { site, holder: Some(own), _flock: flock })
    }

    /// Whether other writers are really kept out.
    pub fn is_real(&self) -> bool {
        self.holder.is_some()
    }

    fn is_own(&self, own: &Holder) -> Result<bool> {
        let found = self
            .site
            .store
            .read(HOLDER)?
            .and_then(|bytes| serde_json::from_slice::<Holder>(&bytes).ok());
        Ok(found.is_some_and(|found| found.token == own.token))
    }

    /// Fails if the lock was taken away. Called just before each commit.
    pub fn confirm(&mut self) -> Result<()> {
        if let Some(own) = &self.holder
            && !self.is_own(own)?
        {
            return Err(Error::lake("the lock was cleared while this command held it, so it stopped before its next commit")
                .in_file(self.site.store.describe(HOLDER))
                .with_hint("nothing is lost: run it again"));
        }
        let now = Utc::now().timestamp();
        if let Some(own) = &mut self.holder
            && now - own.renewed > RENEW_SECONDS
        {
            own.renewed = now;
            self.site.store.put(HOLDER, own.bytes())?;
        }
        Ok(())
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        if let Some(own) = &self.holder
            && self.is_own(own).unwrap_or(false)
        {
            let _ = self.site.store.delete(HOLDER);
        }
    }
}

fn waiting_notice(site: &Site, holder: &Holder) -> String {
    format!(
        "waiting for the lake's lock, which process {} on {} holds. If that has died, delete {}; \
         or wait, and it is cleared {} minutes after its last commit",
        holder.pid,
        holder.host,
        site.store.describe(HOLDER),
        LEASE_SECONDS / 60
    )
}
