//! Where files are kept: a folder, an S3 prefix or memory.

pub(crate) mod destination;
mod folders;
mod local;
mod memory;
#[cfg(feature = "query")]
pub(crate) mod output_folder;
#[cfg(feature = "s3")]
mod s3;

pub(crate) use folders::sync_warning;
pub(crate) use local::host;
pub(crate) use memory::Memory;
#[cfg(feature = "s3")]
pub(crate) use s3::{Object, Piece, Position, S3, bad_key};

use crate::base::error::{Error, Result};
use crate::base::waiting;
use bytes::Bytes;
use rayon::prelude::*;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The one name in a lake's root that is ovq's before the lake exists.
pub(crate) const PRIVATE: &str = ".ovq";

/// The token of the lock under which a change is made. Where a store has turns, the change fails
/// once that turn has been ended.
pub(crate) type Turn = Option<u64>;

/// Makes a staged file appear, whole. Dropping it instead takes the file back.
pub(crate) type Publish<'a> = Box<dyn FnOnce(Turn) -> Result<()> + Send + 'a>;

/// What came of trying for the operating system's lock.
pub(crate) enum Flock {
    Held(#[expect(dead_code, reason = "closing it ends the lock")] File),
    Taken,
    Unsupported,
}

/// What came of creating a file unless it exists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Creation {
    Created,
    Exists,
    /// The store cannot do both in one step.
    Unsupported,
}

/// Paths are relative to the root, with `/` between their names. A file that does not exist reads
/// as `None`.
pub(crate) trait Store: Send + Sync {
    /// How messages name `path`.
    fn describe(&self, path: &str) -> String;

    /// The same for every way of naming this store.
    fn identity(&self) -> String;

    /// Where other programs of this machine find `path`, if they can.
    fn on_disk(&self, _path: &str) -> Option<PathBuf> {
        None
    }

    /// Whether each request waits for a server, as on S3 or a network file system.
    fn is_slow(&self) -> bool {
        false
    }

    /// The sorted names in a folder; none if it does not exist.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// The total size of the files in a folder that has no subfolders.
    fn folder_bytes(&self, folder: &str) -> Result<u64> {
        let mut bytes = 0;
        for name in self.list(folder)? {
            let end = self.read_end(&format!("{folder}/{name}"), 1)?;
            bytes += end.map_or(0, |(_, size)| size);
        }
        Ok(bytes)
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>>;

    /// The last `len` bytes of a file, and its size. As [`Store::read_ranges`], this finds a file
    /// in the trash too, so that a reader can finish what it began.
    fn read_end(&self, path: &str, len: u64) -> Result<Option<(Bytes, u64)>>;

    fn read_ranges(&self, path: &str, ranges: &[Range<u64>]) -> Result<Option<Vec<Bytes>>>;

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>>;

    /// For a name that has never been used. A store without turns fails if it has been meanwhile.
    fn stage_new(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        self.stage(path, bytes)
    }

    fn put(&self, path: &str, bytes: Bytes) -> Result<()> {
        self.stage(path, bytes)?(None)
    }

    fn create(&self, path: &str, bytes: Bytes) -> Result<Creation>;

    /// Replaces a file if it still holds `old`, and says whether it did.
    fn swap(&self, path: &str, old: &[u8], new: Bytes) -> Result<bool>;

    /// Deletes a file at once, if it is there.
    fn delete(&self, path: &str, turn: Turn) -> Result<()>;

    /// Takes a file out of the lake, if it is there: into the trash, where there is one.
    fn discard(&self, path: &str, turn: Turn) -> Result<()> {
        self.delete(path, turn)
    }

    fn has_turns(&self) -> bool {
        false
    }

    fn begin_turn(&self, _token: u64) -> Result<()> {
        Ok(())
    }

    /// Those that have begun and not ended.
    fn turns(&self) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    fn end_turn(&self, _token: u64) -> Result<()> {
        Ok(())
    }

    fn try_flock(&self) -> Flock {
        Flock::Unsupported
    }

    /// Clears away what dead writers staged, and old trash. Failing to is no error.
    fn tidy(&self) {}

    /// Returns the bytes that were freed.
    fn empty_trash(&self) -> Result<u64> {
        Ok(0)
    }
}

/// Calls `request` for each of `items`, and returns the answers in their order. If `store` is slow,
/// many requests wait at once, on threads that `--jobs` does not limit.
///
/// So `request` should only fetch, and leave the decoding to the caller. The caller also bounds the
/// bytes, by passing no more items than it can hold the answers of.
pub(crate) fn at_once<T: Sync, R: Send>(
    store: &dyn Store,
    items: &[T],
    request: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    if store.is_slow() {
        return waiting::at_once(items, request);
    }
    items.par_iter().map(&request).collect()
}

/// What follows `s3://`; `None` if `location` is a plain path.
pub(crate) fn s3_address(location: &Path) -> Result<Option<&str>> {
    match location.to_str().and_then(|text| text.split_once("://")) {
        Some(("s3" | "s3a", address)) if cfg!(feature = "s3") => Ok(Some(address)),
        Some((scheme, _)) if !scheme.contains('/') => {
            let hint = if cfg!(feature = "s3") {
                "give a folder or s3://bucket/prefix"
            } else {
                "give a folder; S3 needs the cargo feature `s3`"
            };
            Err(Error::usage(format!("{scheme}:// is not supported")).with_hint(hint))
        }
        _ => Ok(None),
    }
}

pub(crate) fn open(location: &Path) -> Result<Arc<dyn Store>> {
    match s3_address(location)? {
        #[cfg(feature = "s3")]
        Some(address) => Ok(Arc::new(s3::S3::from_address(address)?)),
        _ => Ok(Arc::new(local::Local::new(location))),
    }
}
