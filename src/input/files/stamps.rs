//! What the files of one input looked like when they were read, to tell later that none changed.

use super::listing::About;
use super::surroundings::Surroundings;
use super::{Found, Tree};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Opening a file takes about as long as reading this many bytes.
const BYTES_AN_OPEN: u64 = 32 << 10;

/// The paths that were tried beside a file, and one hash of what was found at them all.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamps {
    /// The empty path is the file itself.
    paths: Vec<PathEnd>,
    hash: u64,
    /// The work of reading those files, as a number of bytes on a local disk.
    pub cost: u64,
}

/// A path, without the bytes that it shares with the one before.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct PathEnd {
    shared_bytes: u16,
    rest: String,
}

#[derive(Default)]
pub(super) struct Stamper {
    stamps: Stamps,
    last_path: String,
    is_unsure: bool,
}

impl Stamper {
    /// `about` is `None` if nothing is at `relative`.
    pub fn note(&mut self, relative: &str, about: Option<About>) {
        let pairs = self.last_path.bytes().zip(relative.bytes());
        let equal_bytes = pairs.take_while(|(a, b)| a == b).count();
        let shared_bytes = relative.floor_char_boundary(equal_bytes.min(u16::MAX.into()));
        self.stamps.paths.push(PathEnd {
            shared_bytes: shared_bytes as u16,
            rest: relative[shared_bytes..].to_owned(),
        });
        relative.clone_into(&mut self.last_path);
        self.stamps.hash = extended(self.stamps.hash, about);
        if let Some(about) = about {
            self.add_cost(BYTES_AN_OPEN + about.size);
            self.is_unsure |= about.may_change_unseen;
        }
    }

    pub fn add_cost(&mut self, bytes: u64) {
        self.stamps.cost += bytes;
    }

    pub fn give_up(&mut self) {
        self.is_unsure = true;
    }

    /// `None` if a change could go unnoticed.
    pub fn finish(self) -> Option<Stamps> {
        (!self.is_unsure && !self.stamps.paths.is_empty()).then_some(self.stamps)
    }
}

impl Stamps {
    pub fn still_hold(&self, tree: &Tree, found: &Found) -> bool {
        let surroundings = Surroundings::new(tree, found);
        let mut relative = String::new();
        let mut hash = 0;
        for path in &self.paths {
            relative.truncate(relative.floor_char_boundary(path.shared_bytes.into()));
            relative.push_str(&path.rest);
            hash = extended(hash, surroundings.about(&relative));
        }
        hash == self.hash
    }
}

fn extended(hash: u64, about: Option<About>) -> u64 {
    let version = about.map_or(0, |about| about.version);
    xxh3_64_with_seed(&version.to_le_bytes(), hash)
}
