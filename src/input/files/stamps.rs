//! What the files of one input looked like when they were read, to tell later that none changed.

use serde::{Deserialize, Serialize};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Ends the path of a folder whose entries matter, and not only that it exists.
pub(super) const LISTED: &str = "./";

/// The paths that were tried beside a file, and one hash of what was found at them all.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamps {
    /// Each as the bytes that it shares with the one before, and its rest. The empty path is the
    /// file itself.
    paths: Vec<(u16, String)>,
    hash: u64,
}

#[derive(Default)]
pub(super) struct Stamper {
    stamps: Stamps,
    last: String,
    is_unsure: bool,
}

impl Stamper {
    /// `about` is `None` if nothing is at `relative`.
    pub fn note(&mut self, relative: &str, about: Option<&Metadata>) {
        let alike = self.last.bytes().zip(relative.bytes()).take_while(|(a, b)| a == b).count();
        let shared = relative.floor_char_boundary(alike.min(u16::MAX.into()));
        self.stamps.paths.push((shared as u16, relative[shared..].to_owned()));
        relative.clone_into(&mut self.last);
        self.stamps.hash = extended(self.stamps.hash, relative, about);
        self.is_unsure |=
            about.is_some_and(|about| has_contents(relative, about) && may_change_unseen(about));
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
    pub fn still_hold(&self, file: &Path) -> bool {
        let (mut relative, mut hash) = (String::new(), 0);
        for (shared, rest) in &self.paths {
            relative.truncate(relative.floor_char_boundary(usize::from(*shared)));
            relative.push_str(rest);
            let about = if relative.is_empty() {
                fs::metadata(file)
            } else {
                fs::metadata(file.with_file_name(&relative))
            };
            hash = extended(hash, &relative, about.ok().as_ref());
        }
        hash == self.hash
    }
}

/// Whether what is at `relative` was read, and not only found.
fn has_contents(relative: &str, about: &Metadata) -> bool {
    !about.is_dir() || relative.strip_suffix(LISTED).is_some_and(|folder| folder.ends_with('/'))
}

fn extended(hash: u64, relative: &str, about: Option<&Metadata>) -> u64 {
    let numbers = match about {
        None => [0; 6],
        Some(folder) if !has_contents(relative, folder) => [1; 6],
        Some(file) => [
            file.size() as i64,
            file.ino() as i64,
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ],
    };
    xxh3_64_with_seed(numbers.map(i64::to_le_bytes).as_flattened(), hash)
}

/// A pipe has no times, and a file can change again within one tick of its file system's clock.
fn may_change_unseen(about: &Metadata) -> bool {
    if !about.is_file() && !about.is_dir() {
        return true;
    }
    let tick = Duration::from_millis(if about.ctime_nsec() == 0 { 2000 } else { 20 });
    let changed =
        UNIX_EPOCH + Duration::new(about.ctime().max(0) as u64, about.ctime_nsec() as u32);
    SystemTime::now() < changed + tick
}
