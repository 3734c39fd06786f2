//! Keeps a ledger in the lake for each list of inputs, so that ingesting them again reads only
//! what has changed.

use super::Reports;
use crate::base::error::Result;
use crate::base::limits::MIB;
use crate::input::{Ledger, ReadOptions, Shortcut};
use crate::lake::{LEDGERS, Snapshot, Storage, StoredRun};
use crate::model::Kin;
use crate::model::copies::Sighting;
use crate::model::identity::Occasion;
use crate::model::labels::Given;
use crate::store::Publish;
use foldhash::{HashMap, HashSet};
use std::path::PathBuf;
use xxhash_rust::xxh3::Xxh3Default;

/// Less than this is read again sooner than a ledger is written and synced.
const FEWEST_BYTES: u64 = MIB;
/// Ledgers go by a hash in this range, so a lake that is given new inputs every night does not
/// collect them for ever. Two lists that share one only cost each other time.
const MOST_LEDGERS: u64 = 256;

/// A ledger that the lake should have once the reports are in it.
pub(super) struct LedgerFile {
    path: String,
    purpose: [u8; 8],
    ledger: Ledger,
}

impl LedgerFile {
    /// The same ledger without the files that have such runs.
    pub fn without(&self, kin: &HashSet<Kin>) -> Self {
        let mut ledger = Ledger::from_bytes(&self.ledger.to_bytes());
        ledger.forget(kin);
        Self {
            path: self.path.clone(),
            purpose: self.purpose,
            ledger,
        }
    }

    pub fn stage<'a>(&self, storage: &'a Storage) -> Result<Publish<'a>> {
        storage.store.stage(
            &self.path,
            [&self.purpose[..], &self.ledger.to_bytes()].concat().into(),
        )
    }
}

/// Where the ledger is, and what it must have been made for.
fn place(inputs: &[PathBuf], options: &ReadOptions) -> (String, [u8; 8]) {
    let mut hash = Xxh3Default::new();
    hash.update(options.fingerprint().as_bytes());
    for path in std::env::current_dir().iter().chain(inputs) {
        hash.update(path.as_os_str().as_encoded_bytes());
        hash.update(b"\0");
    }
    (
        format!("{LEDGERS}/{:02x}", hash.digest() % MOST_LEDGERS),
        hash.digest().to_le_bytes(),
    )
}

/// Reads `inputs`, but for the unchanged files whose runs the lake has with all that they know.
pub(super) fn read_new(
    storage: &Storage,
    inputs: &[PathBuf],
    options: &ReadOptions,
) -> Result<Reports> {
    let (path, purpose) = place(inputs, options);
    let bytes = storage.store.read(&path).ok().flatten().unwrap_or_default();
    let ledger = bytes
        .strip_prefix(&purpose)
        .map(Ledger::from_bytes)
        .unwrap_or_default();
    let mut stored = HashMap::default();
    if ledger.files() > 0 {
        let kin = ledger.kin();
        stored = Snapshot::read(storage, |snapshot| snapshot.twins(&kin))?;
    }
    let is_stored = |copy: &Sighting| {
        let has_all = |run: &StoredRun| {
            !copy.knowledge.adds_to(&run.knowledge)
                && (copy.labels.is_empty() || !copy.labels.adds_to(&Given::of(&run.facts)))
                && !copy.occasion.is_other_than(&Occasion::of(&run.facts))
        };
        stored
            .get(&copy.id.kin())
            .is_some_and(|twins| twins.iter().any(has_all))
    };
    let mut reports = Reports::read_paths(
        inputs,
        options,
        Some(&Shortcut {
            ledger,
            is_stored: &is_stored,
        }),
    )?;
    rayon::spawn(|| drop(stored));
    let new = reports
        .new_ledger
        .take()
        .filter(|ledger| ledger.spared_bytes() >= FEWEST_BYTES);
    reports.ledger_file = new.map(|ledger| LedgerFile {
        path,
        purpose,
        ledger,
    });
    Ok(reports)
}

/// Takes the files that have such runs, and so their paths, out of every ledger.
pub(super) fn forget(storage: &Storage, kin: &HashSet<Kin>) -> Result<()> {
    for name in storage.store.list(LEDGERS)? {
        let path = format!("{LEDGERS}/{name}");
        let bytes = storage.store.read(&path)?.unwrap_or_default();
        let (&purpose, rest) = bytes.split_first_chunk().unwrap_or((&[0; 8], &[]));
        let mut ledger = Ledger::from_bytes(rest);
        let before = ledger.files();
        ledger.forget(kin);
        match ledger.files() {
            0 => storage.store.delete(&path, None)?,
            left if left < before => LedgerFile {
                path,
                purpose,
                ledger,
            }
            .stage(storage)?(None)?,
            _ => {}
        }
    }
    Ok(())
}
