//! Where inputs are looked up: on a disk, or in a bucket if their path begins with `s3://`.

#[cfg(feature = "s3")]
use super::bucket::Buckets;
use super::exclusions::Exclusions;
use super::listing::{About, Entry, EntryKind, Listing};
use super::readers::{Readers, off_core};
use crate::base::error::Result;
use rustix::fs::OFlags;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A smaller read is mostly answered from what the system has read ahead.
const SLOW_READ_BYTES: usize = 32 << 10;

/// It serves one reading of some inputs, since it remembers what buckets have listed. Its clones
/// share that, and their threads.
#[derive(Clone)]
pub(crate) struct Tree {
    #[cfg(feature = "s3")]
    buckets: Arc<Buckets>,
    pub(super) readers: Arc<Readers>,
    pub(super) exclusions: Arc<Exclusions>,
}

/// How much of a folder in a bucket is worth listing at once.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    OwnEntries,
    /// The folders below it will be needed too.
    AllBelow,
}

pub(super) enum Opened {
    File(File),
    #[cfg(feature = "s3")]
    Object(Box<dyn Read>),
}

impl Read for Opened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => DiskReader(file).read(buffer),
            #[cfg(feature = "s3")]
            Self::Object(object) => object.read(buffer),
        }
    }
}

/// Reads a file, and gives its core up during large reads.
pub(super) struct DiskReader<'a>(pub &'a File);

impl Read for DiskReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.len() < SLOW_READ_BYTES {
            return self.0.read(buffer);
        }
        off_core(|| self.0.read(buffer))
    }
}

pub(crate) fn is_remote(path: &Path) -> bool {
    let starts = |scheme: &[u8]| path.as_os_str().as_encoded_bytes().starts_with(scheme);
    cfg!(feature = "s3") && (starts(b"s3://") || starts(b"s3a://"))
}

/// Whether `error` only says that nothing is at a path.
pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}

impl Tree {
    /// A tree in which these `inputs` will be read, on as many cores as the current pool has.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>, exclusions: &Exclusions) -> Self {
        let readers = Readers::new();
        if inputs.into_iter().any(is_remote) {
            readers.latency.set_high();
        }
        Self {
            #[cfg(feature = "s3")]
            buckets: Arc::default(),
            readers: Arc::new(readers),
            exclusions: Arc::new(exclusions.clone()),
        }
    }

    /// Calls `work` on all `items` in parallel, and returns the results in their order. If `work`
    /// blocks or uses rayon other than through this tree, it must do so inside [`Tree::wait`].
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.readers.map(items, &work)
    }

    /// Lets other work have this thread's core while `work` runs.
    pub fn wait<T>(&self, work: impl FnOnce() -> T) -> T {
        off_core(work)
    }

    /// Makes one small request, which shows whether the file system is slow.
    pub fn request<T>(&self, request: impl FnOnce() -> T) -> T {
        off_core(|| self.readers.latency.time(request))
    }

    /// Links are not followed. In a bucket, a folder that does not exist is empty.
    pub(super) fn list(&self, folder: &Path, reach: Reach) -> io::Result<Arc<Listing>> {
        #[cfg(feature = "s3")]
        if is_remote(folder) {
            return self.buckets.list(folder, reach);
        }
        let _ = reach;
        off_core(|| {
            let mut entries = Vec::new();
            for entry in self.readers.latency.time(|| fs::read_dir(folder))? {
                let entry = entry?;
                entries.push(Entry {
                    name: entry.file_name(),
                    kind: entry.file_type()?.into(),
                    about: None,
                });
            }
            Ok(Arc::new(Listing::new(entries)))
        })
    }

    /// The listing of `folder`, if it is in a bucket and is known without a request.
    pub(super) fn known_listing(&self, folder: &Path) -> Option<Arc<Listing>> {
        #[cfg(feature = "s3")]
        if is_remote(folder) {
            return self.buckets.known_listing(folder);
        }
        let _ = folder;
        None
    }

    /// The listing of `folder` that follows `before`, if there is one.
    pub(super) fn list_next(
        &self,
        folder: &Path,
        before: &Listing,
    ) -> Option<io::Result<Arc<Listing>>> {
        #[cfg(feature = "s3")]
        if let Some(position) = &before.rest {
            return Some(self.buckets.list_from(folder, position));
        }
        let _ = (folder, before);
        None
    }

    /// Prepares the visit of some `folders` that lie side by side. Returns how many of them should
    /// be visited before this is called for the others.
    pub(super) fn list_ahead(&self, folders: &[PathBuf]) -> usize {
        #[cfg(feature = "s3")]
        if folders.first().is_some_and(|first| is_remote(first)) {
            return self.buckets.list_ahead(folders);
        }
        folders.len()
    }

    /// The paths of all entries of `folder`. There are none if it cannot be listed.
    pub(super) fn paths_in(&self, folder: &Path) -> Vec<PathBuf> {
        let listing = self.list(folder, Reach::OwnEntries).unwrap_or_default();
        listing
            .entries
            .iter()
            .map(|entry| folder.join(&entry.name))
            .collect()
    }

    /// Links are followed. In a bucket, the path of a folder must end in `/`.
    pub(super) fn about(&self, path: &Path) -> Option<About> {
        #[cfg(feature = "s3")]
        if is_remote(path) {
            return self.buckets.about(path);
        }
        self.request(|| fs::metadata(path)).ok().map(About::from)
    }

    pub(super) fn is(&self, path: &Path, kind: EntryKind) -> bool {
        self.about(path).is_some_and(|about| about.kind == kind)
    }

    /// Opens an input. `listed` is what a listing has said of it.
    pub(super) fn open(&self, path: &Path, listed: Option<About>) -> io::Result<(Opened, About)> {
        self.open_with(path, listed, OFlags::empty())
    }

    /// Opens a file that must be a plain one. A pipe in its place does not block.
    pub(super) fn open_plain(
        &self,
        path: &Path,
        listed: Option<About>,
    ) -> io::Result<(Opened, About)> {
        let (opened, about) = self.open_with(path, listed, OFlags::NONBLOCK)?;
        if about.kind != EntryKind::File {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok((opened, about))
    }

    fn open_with(
        &self,
        path: &Path,
        listed: Option<About>,
        flags: OFlags,
    ) -> io::Result<(Opened, About)> {
        #[cfg(feature = "s3")]
        if is_remote(path) {
            let (object, about) = self.buckets.open(path, listed)?;
            return Ok((Opened::Object(Box::new(object)), about));
        }
        let _ = listed;
        let mut options = File::options();
        options.read(true).custom_flags(flags.bits() as i32);
        off_core(|| {
            let file = self.readers.latency.time(|| options.open(path))?;
            let about = file.metadata()?.into();
            Ok((Opened::File(file), about))
        })
    }

    /// Fails if a whole store has failed, as with wrong keys. Its files have seemed unreadable.
    pub fn check(&self) -> Result<()> {
        #[cfg(feature = "s3")]
        self.buckets.check()?;
        Ok(())
    }
}
