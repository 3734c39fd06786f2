//! Where files are kept: a folder, an S3 prefix or memory.

pub(crate) mod destination;
mod folders;
mod local;
mod memory;
#[cfg(feature = "s3")]
mod s3;

pub(super) use local::host;
pub(crate) use memory::Memory;

use crate::base::error::{Error, Result};
use crate::base::watcher::Watcher;
use bytes::Bytes;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The one name in a lake's root that is ovq's before the lake exists.
pub(crate) const PRIVATE: &str = ".ovq";

/// Makes a staged file appear, whole. Dropping it instead takes the file back.
pub(crate) type Publish<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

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

    /// The sorted names in a folder; none if it does not exist.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    fn read(&self, path: &str) -> Result<Option<Bytes>>;

    /// The last `len` bytes of a file, and its size. As [`Store::read_ranges`], this finds a file
    /// in the trash too, so that a reader can finish what it began.
    fn read_end(&self, path: &str, len: u64) -> Result<Option<(Bytes, u64)>>;

    fn read_ranges(&self, path: &str, ranges: &[Range<u64>]) -> Result<Option<Vec<Bytes>>>;

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>>;

    fn put(&self, path: &str, bytes: Bytes) -> Result<()> {
        self.stage(path, bytes)?()
    }

    fn create(&self, path: &str, bytes: Bytes) -> Result<Creation>;

    /// Deletes a file at once, if it is there.
    fn delete(&self, path: &str) -> Result<()>;

    /// Takes a file out of the lake, if it is there: into the trash, where there is one.
    fn discard(&self, path: &str) -> Result<()> {
        self.delete(path)
    }

    fn has_trash(&self) -> bool {
        false
    }

    /// Waits for the operating system's lock, which ends with its holder; `None` where it fails.
    fn flock(&self, _watcher: &Watcher) -> Result<Option<File>> {
        Ok(None)
    }

    /// Clears away what dead writers staged, and old trash. Failing to is no error.
    fn tidy(&self) {}

    /// Returns the bytes that were freed.
    fn empty_trash(&self) -> Result<u64> {
        Ok(0)
    }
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
        Some(address) => Ok(Arc::new(s3::S3::at(address)?)),
        _ => Ok(Arc::new(local::Local::new(location))),
    }
}
