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
    /// A hash of the inputs and options that the ledger was made for.
    purpose: [u8; 8],
    ledger: Ledger,
}

impl LedgerFile {
    /// The same ledger without the files that have such runs.
    pub fn without(&self, kin: &HashSet<Kin>) -> Self {
        let mut ledger = self.ledger.clone();
        ledger.forget(kin);
        Self {
            path: self.path.clone(),
            purpose: self.purpose,
            ledger,
        }
    }

    pub fn stage<'a>(&self, storage: &'a Storage) -> Result<Publish<'a>> {
        let bytes = [&self.purpose[..], &self.ledger.to_bytes()].concat();
        storage.store.stage(&self.path, bytes.into())
    }
}

fn hash_of_purpose(inputs: &[PathBuf], options: &ReadOptions) -> u64 {
    let mut hash = Xxh3Default::new();
    hash.update(options.fingerprint().as_bytes());
    for path in std::env::current_dir().iter().chain(inputs) {
        hash.update(path.as_os_str().as_encoded_bytes());
        hash.update(b"\0");
    }
    hash.digest()
}

/// Reads `inputs`, but for the unchanged files whose runs the lake has with all that they know.
pub(super) fn read_new(
    storage: &Storage,
    inputs: &[PathBuf],
    options: &ReadOptions,
) -> Result<Reports> {
    let hash = hash_of_purpose(inputs, options);
    let path = format!("{LEDGERS}/{:02x}", hash % MOST_LEDGERS);
    let purpose = hash.to_le_bytes();
    let bytes = storage.store.read(&path).ok().flatten().unwrap_or_default();
    let ledger = bytes
        .strip_prefix(&purpose)
        .map(Ledger::from_bytes)
        .unwrap_or_default();
    let mut stored = HashMap::default();
    if ledger.file_count() > 0 {
        let kin = ledger.kin();
        stored = Snapshot::read(storage, |snapshot| snapshot.twins(&kin))?;
    }
    let is_stored = |copy: &Sighting| {
        let mut twins = stored.get(&copy.id.kin()).into_iter().flatten();
        twins.any(|run| has_all_of(run, copy))
    };
    let shortcut = Shortcut {
        ledger,
        is_stored: &is_stored,
    };
    let mut reports = Reports::read_to_ingest(inputs, options, Some(&shortcut))?;
    drop(shortcut);
    // Freeing the runs of a large lake takes a while, and nothing need wait for it.
    rayon::spawn(|| drop(stored));
    if let Some(ledger) = reports.new_ledger.take()
        && ledger.spared_bytes() >= FEWEST_BYTES
    {
        reports.ledger_file = Some(LedgerFile {
            path,
            purpose,
            ledger,
        });
    }
    Ok(reports)
}

/// Whether `copy` is of this stored `run`, and would add nothing to it.
fn has_all_of(run: &StoredRun, copy: &Sighting) -> bool {
    !copy.knowledge.adds_to(&run.knowledge)
        && (copy.labels.is_empty() || !copy.labels.adds_to(&Given::from_facts(&run.facts)))
        && !copy
            .occasion
            .is_other_than(&Occasion::from_facts(&run.facts))
}

/// Takes the files that have such runs, and so their paths, out of every ledger.
pub(super) fn forget(storage: &Storage, kin: &HashSet<Kin>) -> Result<()> {
    for name in storage.store.list(LEDGERS)? {
        let path = format!("{LEDGERS}/{name}");
        let bytes = storage.store.read(&path)?.unwrap_or_default();
        let (&purpose, rest) = bytes.split_first_chunk().unwrap_or((&[0; 8], &[]));
        let mut ledger = Ledger::from_bytes(rest);
        let files_before = ledger.file_count();
        ledger.forget(kin);
        if ledger.file_count() == 0 {
            storage.store.delete(&path, None)?;
        } else if ledger.file_count() < files_before {
            let file = LedgerFile {
                path,
                purpose,
                ledger,
            };
            let publish = file.stage(storage)?;
            publish(None)?;
        }
    }
    Ok(())
}
