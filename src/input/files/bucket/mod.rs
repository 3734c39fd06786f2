//! Buckets as folders. One flat listing serves thousands of files in any number of folders, and it
//! says what exists, so only the files that are read cost a request of their own.

mod cache;
mod download;
mod window;

use super::listing::{About, Entry, EntryKind, Listing};
use super::names::normal;
use super::readers::off_core;
use super::tree::Reach;
use crate::base::error::{Error, Result};
use crate::base::locked;
use crate::store::{Object, Position, S3};
use cache::Cache;
use download::Download;
use foldhash::HashMap;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use window::Window;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A folder with more pages of entries than this is listed and read in several steps.
const LISTING_PAGES: usize = 20;
/// So few folders are listed sooner one by one, all at once, than by pages that follow each other.
const FEW_FOLDERS: usize = 8;
/// Folders that are too large to list together are listed one by one, this many at once.
const LARGE_FOLDERS_AT_ONCE: usize = 64;
/// If the server stays busy for more objects than this, the fault is not theirs.
const MOST_BUSY_OBJECTS: usize = 3;

/// An object or a folder in a bucket. The key has no `/` at its ends.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Address {
    bucket: String,
    key: String,
}

impl Address {
    /// Fails if `path` leads out of its bucket.
    fn parse(path: &Path) -> io::Result<Self> {
        let parse = || {
            let (_, rest) = path.to_str()?.split_once("://")?;
            let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
            let below_root = normal(&Path::new("root").join(key));
            Some(Self {
                bucket: bucket.to_owned(),
                key: below_root.strip_prefix("root").ok()?.to_str()?.to_owned(),
            })
        };
        parse().ok_or_else(not_found)
    }

    /// The folder that this is in, and its name there. `None` for the bucket itself.
    fn split(&self) -> Option<(Self, &str)> {
        if self.key.is_empty() {
            return None;
        }
        let (folder, name) = self.key.rsplit_once('/').unwrap_or(("", &self.key));
        let folder = Self {
            bucket: self.bucket.clone(),
            key: folder.to_owned(),
        };
        Some((folder, name))
    }

    fn join(&self, relative: &str) -> Self {
        Self {
            bucket: self.bucket.clone(),
            key: format!("{}/{relative}", self.key)
                .trim_matches('/')
                .to_owned(),
        }
    }
}

fn not_found() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "there is no such object or prefix")
}

fn about_object(size: u64, e_tag: Option<&str>) -> About {
    About {
        kind: EntryKind::File,
        size,
        version: xxh3_64_with_seed(e_tag.unwrap_or("").trim_matches('"').as_bytes(), size),
        may_change_unseen: e_tag.is_none(),
    }
}

fn entry(name: &str, object: &Object) -> Entry {
    let about = object
        .size
        .map(|size| about_object(size, object.e_tag.as_deref()));
    Entry {
        name: name.into(),
        kind: about.map_or(EntryKind::Folder, |about| about.kind),
        about,
    }
}

#[derive(Default)]
pub(super) struct Buckets {
    clients: Mutex<HashMap<String, Arc<S3>>>,
    cache: Mutex<Cache>,
    busy_objects: AtomicUsize,
    /// After a failure of a whole store nothing more is asked, and [`Buckets::check`] tells of it.
    has_failed: AtomicBool,
    failure: Mutex<Option<Error>>,
}

impl Buckets {
    pub fn check(&self) -> Result<()> {
        locked(&self.failure).take().map_or(Ok(()), Err)
    }

    fn client(&self, bucket: &str) -> Result<Arc<S3>> {
        let mut clients = locked(&self.clients);
        if !clients.contains_key(bucket) {
            clients.insert(bucket.to_owned(), Arc::new(S3::from_address(bucket)?));
        }
        Ok(clients[bucket].clone())
    }

    /// An error that concerns only this request holds the [`Error`] to show for it.
    fn ask<T>(&self, bucket: &str, request: impl FnOnce(&S3) -> Result<T>) -> io::Result<T> {
        let store_has_failed = || io::Error::other("the store has failed");
        if self.has_failed.load(Relaxed) {
            return Err(store_has_failed());
        }
        let error = match off_core(|| request(&*self.client(bucket)?)) {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        match error.io_kind() {
            Some(kind @ ErrorKind::PermissionDenied) => {
                Err(io::Error::new(kind, error.of_one_input()))
            }
            Some(kind @ ErrorKind::ResourceBusy)
                if self.busy_objects.fetch_add(1, Relaxed) < MOST_BUSY_OBJECTS =>
            {
                Err(io::Error::new(kind, error.of_one_input()))
            }
            _ if error.kind() == crate::base::error::ErrorKind::Input => {
                Err(io::Error::other(error))
            }
            _ => {
                self.fail(error);
                Err(store_has_failed())
            }
        }
    }

    fn fail(&self, error: Error) {
        if !self.has_failed.swap(true, Relaxed) {
            *locked(&self.failure) = Some(error);
        }
    }

    pub fn known_listing(&self, folder: &Path) -> Option<Arc<Listing>> {
        locked(&self.cache).listing(&Address::parse(folder).ok()?)
    }

    /// The first listing of `folder`. Threads that need it at the same time share one request.
    pub fn list(&self, folder: &Path, reach: Reach) -> io::Result<Arc<Listing>> {
        let address = Address::parse(folder)?;
        let pending = {
            let mut cache = locked(&self.cache);
            if let Some(listing) = cache.listing(&address) {
                return Ok(listing);
            }
            cache.pending(&address)
        };
        let outcome = off_core(|| pending.get_or_init(|| self.fetch_listing(&address, reach)));
        outcome
            .clone()
            .map_err(|cause| io::Error::new(cause.kind(), cause))
    }

    fn fetch_listing(&self, folder: &Address, reach: Reach) -> cache::Outcome {
        let is_worth_flat = reach == Reach::AllBelow && !locked(&self.cache).is_large(folder);
        if is_worth_flat && let Some(listing) = self.list_flat(folder, Position::Start)? {
            return Ok(listing);
        }
        let listing = self.list_entries(folder, Position::Start)?;
        locked(&self.cache).insert(folder.clone(), listing.clone());
        Ok(listing)
    }

    /// Lists some pages of all that is below `folder`, and remembers each folder that they hold
    /// whole. Returns the listing of `folder` itself if that is among them.
    fn list_flat(&self, folder: &Address, start: Position) -> io::Result<Option<Arc<Listing>>> {
        let window = self.ask(&folder.bucket, |client| {
            Window::list(client, &folder.key, start)
        })?;
        let Some(window) = window else {
            return Ok(None);
        };
        let whole_folders = window.whole_folders();
        let mut cache = locked(&self.cache);
        for large in window.large_folders() {
            cache.mark_large(folder.join(large));
        }
        let mut root = None;
        for (relative, listing) in whole_folders {
            let listing = Arc::new(listing);
            if relative.is_empty() {
                root = Some(listing.clone());
            }
            cache.insert(folder.join(relative), listing);
        }
        Ok(root)
    }

    pub fn list_from(&self, folder: &Path, start: &Position) -> io::Result<Arc<Listing>> {
        self.list_entries(&Address::parse(folder)?, start.clone())
    }

    fn list_entries(&self, folder: &Address, start: Position) -> io::Result<Arc<Listing>> {
        let is_first = start == Position::Start;
        let mut entries = Vec::new();
        let mut bad_names = Vec::new();
        let mut rest = Some(start);
        for _ in 0..LISTING_PAGES {
            let Some(position) = &rest else { break };
            let page = self.ask(&folder.bucket, |client| {
                client.folder_page(&folder.key, position)
            })?;
            entries.extend(
                page.objects
                    .iter()
                    .map(|object| entry(&object.name, object)),
            );
            bad_names.extend(page.bad_name);
            rest = page.next;
        }
        Ok(Arc::new(Listing {
            is_partial: !is_first || rest.is_some(),
            rest,
            bad_names,
            ..Listing::new(entries)
        }))
    }

    /// See [`Tree::list_ahead`](super::Tree::list_ahead).
    pub fn list_ahead(&self, folders: &[PathBuf]) -> usize {
        if folders.len() <= FEW_FOLDERS {
            return folders.len();
        }
        let count_known = || {
            let is_known = |folder: &&PathBuf| self.known_listing(folder).is_some();
            folders.iter().take_while(is_known).count()
        };
        if let known @ 1.. = count_known() {
            return known;
        }
        if let Ok(first) = Address::parse(&folders[0])
            && let Some((parent, name)) = first.split()
        {
            // If this fails, each folder is listed by itself, which then tells why.
            let _ = self.list_flat(&parent, Position::After(name.to_owned()));
        }
        count_known().max(LARGE_FOLDERS_AT_ONCE).min(folders.len())
    }

    /// A path that ends in `/` is a folder, and any other a file.
    pub fn about(&self, path: &Path) -> Option<About> {
        if path.to_str()?.ends_with('/') {
            let listing = match self.list(path, Reach::AllBelow) {
                Ok(listing) => listing,
                Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return None,
                Err(cause) if cause.kind() == ErrorKind::NotFound => return None,
                // It may exist, and listing it tells what has gone wrong.
                Err(_) => return Some(About::FOLDER),
            };
            let is_empty = listing.entries.is_empty() && listing.bad_names.is_empty();
            return (!is_empty).then_some(About::FOLDER);
        }
        let address = Address::parse(path).ok()?;
        let (folder, name) = address.split()?;
        let listing = locked(&self.cache).listing(&folder);
        if let Some(listing) = listing.filter(|listing| !listing.is_partial) {
            return listing.file(name.as_ref())?.about;
        }
        let head = self
            .ask(&address.bucket, |client| client.head(&address.key))
            .ok()??;
        Some(about_object(head.size, head.e_tag.as_deref()))
    }

    /// `listed` is what a listing has said of the object.
    pub fn open(
        self: &Arc<Self>,
        path: &Path,
        listed: Option<About>,
    ) -> io::Result<(impl Read + use<>, About)> {
        Download::start(self.clone(), Address::parse(path)?, listed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_in_its_bucket() {
        let key = |path| {
            Address::parse(Path::new(path))
                .ok()
                .map(|address| address.key)
        };
        assert_eq!(
            key("s3://b/x/RESULTS/a/../../shared/").as_deref(),
            Some("x/shared")
        );
        assert_eq!(key("s3://b").as_deref(), Some(""));
        assert_eq!(key("s3://b/a/../../c"), None);
    }
}
