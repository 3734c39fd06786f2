//! Keeps a writer that has lost its lock from changing the lake, however late it wakes.
//!
//! In a folder, every file that comes or goes passes through the writer's own *turn*, a folder. The
//! next holder removes that, and the file system then refuses the move.
//!
//! S3 cannot make one key depend on another, but it can refuse a key that exists. So a writer
//! announces the name of its part, its *intent*, before it confirms its lock and uploads. The next
//! holder fills that name with a *void* part, which has no rows, unless the real one came first.

use super::part;
use super::snapshot::has;
use super::{Storage, is_part, path};
use crate::base::error::Result;
use crate::schema::LakeTable;
use crate::store::Creation;
use bytes::Bytes;
use chrono::{NaiveDate, Utc};

const INTENTS: &str = ".ovq/intents";
/// Intents and void parts are kept for so long, which is thus how long a writer may be suspended.
const KEPT_DAYS: i64 = 30;

/// The turns and intents through which other writers could still change the lake.
pub(super) struct Others {
    turns: Vec<u64>,
    intents: Vec<String>,
}

impl Others {
    pub fn list(storage: &Storage, own_turn: u64) -> Result<Self> {
        let mut turns = storage.store.turns()?;
        turns.retain(|turn| *turn != own_turn);
        let intents = if storage.store.has_turns() {
            Vec::new()
        } else {
            storage.store.list(INTENTS)?
        };
        Ok(Self { turns, intents })
    }

    /// This must be repeated once a part has left, or its late files could still arrive.
    pub fn shut_out(&self, storage: &Storage) -> Result<()> {
        self.turns
            .iter()
            .try_for_each(|&turn| storage.store.end_turn(turn))?;
        self.intents
            .iter()
            .filter(|name| is_part(name))
            .try_for_each(|name| settle(storage, name))
    }

    /// Whether one of them has announced a part of this name.
    pub fn intend(&self, name: &str) -> bool {
        has(&self.intents, name)
    }
}

pub(super) fn announce(storage: &Storage, name: &str) -> Result<()> {
    if storage.store.has_turns() {
        Ok(())
    } else {
        storage
            .store
            .put(&format!("{INTENTS}/{name}"), Bytes::new())
    }
}

/// Takes an intent back, once no file of its part can still be on its way. An intent that stays
/// costs only time.
pub(super) fn withdraw(storage: &Storage, name: &str) {
    if !storage.store.has_turns() {
        let _ = storage.store.delete(&format!("{INTENTS}/{name}"), None);
    }
}

/// Makes the part void, unless it has been committed.
fn settle(storage: &Storage, name: &str) -> Result<()> {
    if !is_expired(name) {
        let void = part::encode_void()?;
        let threads = path(LakeTable::Threads, name);
        let creation = storage
            .store
            .create(&threads, void.get(LakeTable::Threads))?;
        let is_void = creation == Creation::Created || {
            let (_, footer) = storage.open_file(LakeTable::Threads, name)?;
            footer.is_void
        };
        if !is_void {
            return Ok(());
        }
        for table in LakeTable::of_profile().chain([LakeTable::Runs]) {
            storage.store.put(&path(table, name), void.get(table))?;
        }
    }
    withdraw(storage, name);
    Ok(())
}

/// Whether the date in a part's name is over [`KEPT_DAYS`] ago.
pub(super) fn is_expired(name: &str) -> bool {
    let date = name
        .get("part-".len()..)
        .and_then(|rest| NaiveDate::parse_and_remainder(rest, "%Y%m%d").ok());
    date.is_some_and(|(date, _)| (Utc::now().date_naive() - date).num_days() > KEPT_DAYS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_expires_by_its_date() {
        let today = format!(
            "part-{}T120000000000Z-0a.parquet",
            Utc::now().format("%Y%m%d")
        );
        assert_eq!(
            [
                &today,
                "part-20200101T120000000000Z-0a.parquet",
                "part-x.parquet"
            ]
            .map(is_expired),
            [false, true, false]
        );
    }
}
