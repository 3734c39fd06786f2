//! What an earlier ingest found in each file, so that an unchanged one need not be read again.
//! Losing a ledger costs only time.

use super::files::{Found, Stamps, Tree};
use crate::base::error::Warning;
use crate::model::Kin;
use crate::model::copies::Sighting;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// All that reading one file gave.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub stamps: Stamps,
    pub sightings: Vec<Sighting>,
    pub warnings: Vec<SourceWarnings>,
}

/// The warnings about one report. An archive holds several.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct SourceWarnings {
    pub source: String,
    pub warnings: Vec<Warning>,
}

/// Its keys are the bytes of each file's path.
#[derive(Clone, Default)]
pub(crate) struct Ledger(pub(super) HashMap<Vec<u8>, Entry>);

pub(super) fn key(found: &Found) -> &[u8] {
    found.path.as_os_str().as_encoded_bytes()
}

impl Ledger {
    /// Anything but a whole ledger is an empty one.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        match bytes.split_first_chunk() {
            Some((hash, body)) if u64::from_le_bytes(*hash) == xxh3_64(body) => {
                Self(postcard::from_bytes(body).unwrap_or_default())
            }
            _ => Self::default(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(&self.0).unwrap_or_default();
        [&xxh3_64(&body).to_le_bytes()[..], &body].concat()
    }

    pub fn kin(&self) -> HashSet<Kin> {
        self.0
            .values()
            .flat_map(|entry| &entry.sightings)
            .map(|copy| copy.id.kin())
            .collect()
    }

    /// Drops the files that have a copy of such a run.
    pub fn forget(&mut self, kin: &HashSet<Kin>) {
        self.0.retain(|_, entry| {
            !entry
                .sightings
                .iter()
                .any(|copy| kin.contains(&copy.id.kin()))
        });
    }

    pub fn file_count(&self) -> usize {
        self.0.len()
    }

    /// The work that it can spare, as a number of bytes to read from a local disk.
    pub fn spared_bytes(&self) -> u64 {
        self.0.values().map(|entry| entry.stamps.cost).sum()
    }
}

/// A ledger, and a test of whether the lake has all that a copy would bring.
pub(crate) struct Shortcut<'a> {
    pub ledger: Ledger,
    pub is_stored: &'a (dyn Fn(&Sighting) -> bool + Sync),
}

impl Shortcut<'_> {
    /// The entry that stands for reading `found`.
    pub(super) fn entry(&self, tree: &Tree, found: &Found) -> Option<(&Vec<u8>, &Entry)> {
        let (key, entry) = self.ledger.0.get_key_value(key(found))?;
        let holds =
            entry.sightings.iter().all(self.is_stored) && entry.stamps.still_hold(tree, found);
        holds.then_some((key, entry))
    }
}
