//! The list of removed runs, which keeps later ingests from bringing them back.

use super::{Storage, Writer};
use crate::base::error::{Doing, Error, Result};
use crate::model::Kin;
use crate::model::removal::{Removal, hash_of_threads};
use crate::store::Creation;
use bytes::Bytes;
use std::collections::BTreeMap;

const FILE: &str = ".ovq/removed.json";

pub(super) struct Removals {
    /// The file as it was read, if there is one.
    stored: Option<Bytes>,
    by_threads: BTreeMap<i64, Vec<Removal>>,
}

impl Removals {
    /// A removal is listed before its run leaves. So take the snapshot first, and no run can be
    /// missing from both.
    pub fn read(storage: &Storage) -> Result<Self> {
        let stored = storage.store.read(FILE)?;
        let listed: Vec<Removal> = match &stored {
            Some(bytes) => serde_json::from_slice(bytes).map_err(|cause| {
                Error::lake("the list of removed runs is damaged")
                    .because(cause)
                    .in_file(storage.store.describe(FILE))
                    .with_hint("restore it from a backup; or delete it, and an ingest can then bring those runs back")
            })?,
            None => Vec::new(),
        };
        let mut removals = Self {
            stored,
            by_threads: BTreeMap::new(),
        };
        for removal in listed {
            removals.add(removal);
        }
        Ok(removals)
    }

    /// The removed runs that had the threads and times of this `kin`.
    pub fn of_kin(&self, kin: Kin) -> &[Removal] {
        if self.by_threads.is_empty() {
            return &[];
        }
        let twins = self.by_threads.get(&hash_of_threads(kin));
        twins.map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, removal: Removal) {
        let twins = self.by_threads.entry(removal.threads).or_default();
        if !twins.contains(&removal) {
            twins.push(removal);
        }
    }

    pub fn forget(&mut self, removal: &Removal) {
        if let Some(twins) = self.by_threads.get_mut(&removal.threads) {
            twins.retain(|twin| twin != removal);
        }
    }

    fn to_bytes(&self) -> Result<Bytes> {
        let listed: Vec<_> = self.by_threads.values().flatten().collect();
        let json = serde_json::to_vec(&listed).doing("list the removed runs")?;
        Ok(json.into())
    }
}

impl Writer<'_> {
    /// Changes the list. A writer that has lost its lock cannot undo what a later one has listed.
    pub(super) fn edit_removals(&mut self, edit: impl FnOnce(&mut Removals)) -> Result<()> {
        self.require_lock()?;
        let store = &self.storage.store;
        let mut removals = Removals::read(self.storage)?;
        edit(&mut removals);
        let bytes = removals.to_bytes()?;
        self.lock.confirm()?;
        if store.has_turns() {
            let publish = store.stage(FILE, bytes)?;
            return publish(self.lock.turn()).map_err(|error| self.unless_lost(error));
        }
        let is_written = match &removals.stored {
            Some(old) => store.swap(FILE, old, bytes.clone())?,
            None => store.create(FILE, bytes.clone())? == Creation::Created,
        };
        // A request that timed out may have been carried out.
        if is_written || store.read(FILE)? == Some(bytes) {
            Ok(())
        } else {
            Err(self.lock.lost())
        }
    }
}
