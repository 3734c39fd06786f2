//! What the files of one input looked like when they were read, to tell later that none changed.

use super::tree::{About, EntryKind, Tree};
use serde::{Deserialize, Serialize};
use std::path::Path;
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
    pub fn note(&mut self, relative: &str, about: Option<About>) {
        let alike = self
            .last
            .bytes()
            .zip(relative.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let shared = relative.floor_char_boundary(alike.min(u16::MAX.into()));
        self.stamps
            .paths
            .push((shared as u16, relative[shared..].to_owned()));
        relative.clone_into(&mut self.last);
        self.stamps.hash = extended(self.stamps.hash, relative, about);
        self.is_unsure |=
            about.is_some_and(|about| has_contents(relative, about) && about.may_change_unseen);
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
    pub fn still_hold(&self, tree: &Tree, file: &Path) -> bool {
        let (mut relative, mut hash) = (String::new(), 0);
        for (shared, rest) in &self.paths {
            relative.truncate(relative.floor_char_boundary(usize::from(*shared)));
            relative.push_str(rest);
            let path = if relative.is_empty() {
                file
            } else {
                &file.with_file_name(&relative)
            };
            hash = extended(hash, &relative, tree.about(path));
        }
        hash == self.hash
    }
}

/// Whether what is at `relative` was read, and not only found.
fn has_contents(relative: &str, about: About) -> bool {
    let is_listed = relative
        .strip_suffix(LISTED)
        .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'));
    about.kind != EntryKind::Folder || is_listed
}

fn extended(hash: u64, relative: &str, about: Option<About>) -> u64 {
    let version = about.map_or(0, |about| {
        if has_contents(relative, about) {
            about.version
        } else {
            1
        }
    });
    xxh3_64_with_seed(&version.to_le_bytes(), hash)
}
