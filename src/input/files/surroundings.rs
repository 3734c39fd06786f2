//! What exists around a file. Where a folder has been listed, no file in it is looked for in vain.

use super::listing::{About, EntryKind, Listing};
use super::tree::{Reach, Tree, is_absence, is_remote};
use super::walk::{Found, Visited};
use crate::base::locked;
use foldhash::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// From a page, this leads to the folder that holds each run's folder of neighbours.
pub(super) const SHARED: &str = "../../shared/";
/// Of the thousands of pages in this folder, only a few are read.
const LOOP_PAGES: &str = "loops/";
/// This ends the path of a folder whose entries matter, and not only that it exists.
pub(super) const LISTED: &str = "./";

/// What is known of a folder.
#[derive(Clone)]
pub(super) enum Contents {
    Missing,
    Listed(Arc<Listing>),
    Unknown,
    /// It is in a bucket, and the user may not list it.
    Hidden,
}

/// What is known of a file.
pub(super) enum Presence {
    Missing,
    /// It may be there, and a listing may have described it.
    Possible(Option<About>),
    /// Its folder is [`Contents::Hidden`]. S3 then calls a missing object forbidden.
    Hidden,
}

/// Paths are relative to the folder of the file that was found. A folder's path ends in `/`.
pub(super) struct Surroundings<'a> {
    pub tree: &'a Tree,
    pub found: &'a Found,
    folders: Mutex<HashMap<String, Contents>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(tree: &'a Tree, found: &'a Found) -> Self {
        Self {
            tree,
            found,
            folders: Mutex::default(),
        }
    }

    pub fn is_remote(&self) -> bool {
        is_remote(&self.found.path)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        let path = self.found.path.with_file_name(relative);
        match path == std::path::Path::new("") {
            true => "./".into(),
            false => path,
        }
    }

    pub fn is_excluded(&self, relative: &str) -> bool {
        let exclusions = &self.tree.exclusions;
        !exclusions.is_empty() && exclusions.matches(&self.path(relative), self.found.outer_folders)
    }

    /// What the listing that has found the file says of it.
    pub fn listed_about(&self) -> Option<About> {
        let listing = &self
            .found
            .folder
            .as_ref()
            .filter(|_| self.is_remote())?
            .listing;
        listing.file(self.found.path.file_name()?)?.about
    }

    pub fn file(&self, relative: &str) -> Presence {
        if self.is_excluded(relative) {
            return Presence::Missing;
        }
        let (folder, name) = split(relative);
        match self.folder(folder) {
            Contents::Missing => Presence::Missing,
            Contents::Listed(listing) => match listing.file(name.as_ref()) {
                Some(entry) => Presence::Possible(entry.about),
                None if listing.is_partial => Presence::Possible(None),
                None => Presence::Missing,
            },
            Contents::Unknown => Presence::Possible(None),
            Contents::Hidden => Presence::Hidden,
        }
    }

    /// What is at `relative`, for the ledger. The empty path is the file that was found.
    pub fn about(&self, relative: &str) -> Option<About> {
        if relative.is_empty() {
            return self
                .listed_about()
                .or_else(|| self.tree.about(&self.found.path));
        }
        if let (folder, ".") = split(relative.trim_end_matches('/')) {
            return match self.list(folder) {
                Contents::Listed(listing) => Some(listing.about()),
                _ => None,
            };
        }
        if relative.ends_with('/') {
            return self.has_folder(relative).then_some(About::FOLDER);
        }
        match self.file(relative) {
            Presence::Missing => None,
            Presence::Possible(Some(about)) => Some(about),
            _ => self.tree.about(&self.path(relative)),
        }
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        match self.folder(folder) {
            Contents::Listed(_) => true,
            Contents::Missing | Contents::Hidden => false,
            Contents::Unknown => self.tree.is(&self.path(folder), EntryKind::Folder),
        }
    }

    /// The contents of `folder`, which is listed if it has not been.
    pub fn list(&self, folder: &str) -> Contents {
        let known = self.folder(folder);
        if !matches!(known, Contents::Unknown) {
            return known;
        }
        let contents = self.request_listing(folder);
        locked(&self.folders).insert(folder.to_owned(), contents.clone());
        contents
    }

    /// The contents of `folder`, which is listed only if that spares more requests than it takes.
    fn folder(&self, folder: &str) -> Contents {
        if let Some(known) = locked(&self.folders).get(folder) {
            return known.clone();
        }
        let contents = self.find_out(folder);
        locked(&self.folders).insert(folder.to_owned(), contents.clone());
        contents
    }

    fn find_out(&self, folder: &str) -> Contents {
        let leads_only_up = folder.split_terminator('/').all(|name| name == "..");
        if leads_only_up {
            let levels = folder.matches('/').count();
            if let Some(visited) = self.visited_folders().nth(levels) {
                return Contents::Listed(visited.listing.clone());
            }
        } else if self.is_excluded(folder) {
            return Contents::Missing;
        }
        if self.is_remote() {
            let is_known = || self.tree.known_listing(&self.path(folder)).is_some();
            return match folder != LOOP_PAGES || is_known() {
                true => self.request_listing(folder),
                false => Contents::Unknown,
            };
        }
        if leads_only_up {
            return Contents::Unknown;
        }
        let (parent, name) = split(folder.trim_end_matches('/'));
        match self.folder(parent) {
            Contents::Missing => Contents::Missing,
            Contents::Listed(listing) if listing.lacks_folder(name.as_ref()) => Contents::Missing,
            Contents::Listed(_) if folder == SHARED => self.request_listing(folder),
            _ if folder == SHARED => self.list_shared_outside_input(),
            _ => Contents::Unknown,
        }
    }

    /// The pages near the top of an input all look for the same folder, which is seldom there.
    fn list_shared_outside_input(&self) -> Contents {
        let Some((depth, top)) = self.visited_folders().enumerate().last() else {
            return self.request_listing(SHARED);
        };
        if locked(&top.depths_without_shared).contains(&depth) {
            return Contents::Missing;
        }
        let contents = self.request_listing(SHARED);
        if matches!(contents, Contents::Missing) {
            locked(&top.depths_without_shared).push(depth);
        }
        contents
    }

    /// The file's folder, and those above it up to its input.
    fn visited_folders(&self) -> impl Iterator<Item = &Visited> {
        std::iter::successors(self.found.folder.as_deref(), |folder| {
            folder.parent.as_deref()
        })
    }

    fn request_listing(&self, folder: &str) -> Contents {
        let reach = match folder {
            SHARED => Reach::AllBelow,
            _ => Reach::OwnEntries,
        };
        match self.tree.list(&self.path(folder), reach) {
            Ok(listing) if listing.entries.is_empty() && self.is_remote() => Contents::Missing,
            Ok(listing) => Contents::Listed(listing),
            Err(cause) if is_absence(&cause) => Contents::Missing,
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied && self.is_remote() => {
                Contents::Hidden
            }
            Err(_) => Contents::Unknown,
        }
    }
}

/// The folder with its last `/`, and the name in it.
pub(super) fn split(relative: &str) -> (&str, &str) {
    relative.split_at(relative.rfind('/').map_or(0, |slash| slash + 1))
}
