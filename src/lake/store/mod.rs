//! Where files are kept: a folder, an S3 prefix or memory.

mod destination;
mod local;
mod memory;
mod s3;

pub use destination::write_file;
pub(crate) use memory::Memory;

use crate::base::error::Result;
use bytes::Bytes;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// Makes a staged file appear, whole. Dropping it instead takes the file back.
pub(crate) type Publish<'a> = Box<dyn FnOnce() -> Result<()> + 'a>;

/// Held while changing a lake; `None` where there are no locks.
pub(crate) type Lock = Option<File>;

/// Paths are relative to the root, with `/` between their names.
pub(crate) trait Store: Send + Sync {
    /// How messages name `path`.
    fn describe(&self, path: &str) -> String;

    /// The sorted names in a folder; none if it does not exist.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// The file as it is now, whatever happens to it later; `None` if it does not exist.
    fn read(&self, path: &str) -> Result<Option<Bytes>>;

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>>;

    /// Takes a file out of the lake, if it is there.
    fn discard(&self, path: &str) -> Result<()>;

    fn lock(&self) -> Result<Lock> {
        Ok(None)
    }

    /// Clears away what dead writers staged, and old trash. Failing to is no error.
    fn tidy(&self) {}

    fn put(&self, path: &str, bytes: Bytes) -> Result<()> {
        self.stage(path, bytes)?()
    }
}

/// The one name in a lake's root that is ovq's before the lake exists.
pub(crate) const PRIVATE: &str = ".ovq";

pub(crate) fn open(location: &Path) -> Result<Arc<dyn Store>> {
    Ok(match s3::S3::at(location)? {
        Some(s3) => Arc::new(s3),
        None => Arc::new(local::Local::new(location)),
    })
}

fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: only parts and ovq's own temporary files are mapped, and neither changes once
    // written.
    #[allow(unsafe_code)]
    Ok(Bytes::from_owner(unsafe { memmap2::Mmap::map(file) }?))
}

/// Smaller files are read into memory, which spares the process's limited number of mappings.
const MAP_FROM_BYTES: u64 = 1 << 16;
