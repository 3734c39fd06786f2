//! The listings that were fetched last. Forgetting one only costs a request, so the memory is
//! bounded however large a bucket is.

use super::super::listing::Listing;
use super::Address;
use foldhash::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, OnceLock};

/// One generation holds about this many names, of about 100 bytes each.
const GENERATION_NAMES: usize = 100_000;
/// A folder takes about as much memory as this many names.
const NAMES_A_FOLDER: usize = 4;

pub(super) type Outcome = Result<Arc<Listing>, Arc<io::Error>>;

#[derive(Default)]
pub(super) struct Cache {
    newer: Generation,
    older: Generation,
}

#[derive(Default)]
struct Generation {
    listings: HashMap<Address, Arc<Listing>>,
    /// The requests for listings, with their outcome once it is there.
    pending: HashMap<Address, Arc<OnceLock<Outcome>>>,
    /// The folders with too much below them for a flat listing.
    large: HashSet<Address>,
    names: usize,
}

impl Cache {
    /// The listing of `folder`. It is empty if a folder above is known to lack it.
    pub fn listing(&self, folder: &Address) -> Option<Arc<Listing>> {
        if let Some(listing) = self.stored(folder) {
            return Some(listing.clone());
        }
        let mut child = folder.clone();
        while let Some((parent, name)) = child.split() {
            if let Some(listing) = self.stored(&parent) {
                return listing.lacks_folder(name.as_ref()).then(Arc::default);
            }
            child = parent;
        }
        None
    }

    fn stored(&self, folder: &Address) -> Option<&Arc<Listing>> {
        let newer = self.newer.listings.get(folder);
        newer.or_else(|| self.older.listings.get(folder))
    }

    pub fn insert(&mut self, folder: Address, listing: Arc<Listing>) {
        self.make_room(listing.entries.len());
        self.newer.listings.insert(folder, listing);
    }

    /// The place for the outcome of listing `folder`, which all threads share.
    pub fn pending(&mut self, folder: &Address) -> Arc<OnceLock<Outcome>> {
        if let Some(pending) = self.newer.pending.get(folder) {
            return pending.clone();
        }
        self.make_room(0);
        self.newer
            .pending
            .entry(folder.clone())
            .or_default()
            .clone()
    }

    pub fn mark_large(&mut self, folder: Address) {
        self.make_room(0);
        self.newer.large.insert(folder);
    }

    pub fn is_large(&self, folder: &Address) -> bool {
        self.newer.large.contains(folder) || self.older.large.contains(folder)
    }

    /// Makes room for one folder with so many `names`.
    fn make_room(&mut self, names: usize) {
        if self.newer.names > GENERATION_NAMES {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.names += NAMES_A_FOLDER + names;
    }
}
