//! Where inputs are looked up: on a disk, or in a bucket if their path begins with `s3://`.

#[cfg(feature = "s3")]
use super::bucket::Buckets;
use std::fs::{self, FileType, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EntryKind {
    File,
    Folder,
    /// A link in a listing, a pipe or a device.
    Other,
}

/// What is at a path.
#[derive(Clone, Copy)]
pub(super) struct About {
    pub kind: EntryKind,
    pub size: u64,
    /// Changes with a file's content, and with a folder's entries.
    pub version: u64,
    /// Whether it could yet change and keep its `version`.
    pub may_change_unseen: bool,
}

fn kind_of(file_type: FileType) -> EntryKind {
    match file_type {
        _ if file_type.is_file() => EntryKind::File,
        _ if file_type.is_dir() => EntryKind::Folder,
        _ => EntryKind::Other,
    }
}

impl From<Metadata> for About {
    fn from(file: Metadata) -> Self {
        let kind = kind_of(file.file_type());
        let (size, inode) = (file.size() as i64, file.ino() as i64);
        let numbers = [
            size,
            inode,
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ];
        // A pipe has no times, and a file can change again within one tick of its clock.
        let tick = Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 20 });
        let changed =
            UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        Self {
            kind,
            size: file.size(),
            version: xxh3_64(numbers.map(i64::to_le_bytes).as_flattened()),
            may_change_unseen: kind == EntryKind::Other || SystemTime::now() < changed + tick,
        }
    }
}

/// It serves one reading of some inputs, since it remembers what buckets have listed.
#[derive(Default)]
pub(crate) struct Tree {
    #[cfg(feature = "s3")]
    buckets: Buckets,
}

pub(crate) fn is_remote(path: &Path) -> bool {
    let starts = |scheme: &[u8]| path.as_os_str().as_encoded_bytes().starts_with(scheme);
    cfg!(feature = "s3") && (starts(b"s3://") || starts(b"s3a://"))
}

impl Tree {
    /// Sorted. Links are not followed.
    pub(super) fn entries(&self, folder: &Path) -> io::Result<Vec<(PathBuf, EntryKind)>> {
        #[cfg(feature = "s3")]
        if is_remote(folder) {
            return Ok(self.buckets.entries(folder));
        }
        let entry = |entry: io::Result<fs::DirEntry>| {
            entry.and_then(|entry| Ok((entry.path(), kind_of(entry.file_type()?))))
        };
        let mut entries = fs::read_dir(folder)?
            .map(entry)
            .collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        Ok(entries)
    }

    /// Links are followed.
    pub(super) fn about(&self, path: &Path) -> Option<About> {
        #[cfg(feature = "s3")]
        if is_remote(path) {
            return self.buckets.about(path);
        }
        fs::metadata(path).ok().map(About::from)
    }

    pub(super) fn is(&self, path: &Path, kind: EntryKind) -> bool {
        self.about(path).is_some_and(|about| about.kind == kind)
    }

    /// An object of a bucket; `None` if there is none, or if `path` is on a disk.
    pub(super) fn object(&self, path: &Path) -> Option<(impl Read + '_, About)> {
        #[cfg(feature = "s3")]
        return is_remote(path).then(|| self.buckets.open(path)).flatten();
        #[cfg(not(feature = "s3"))]
        return self
            .about(path)
            .filter(|_| is_remote(path))
            .map(|about| (io::empty(), about));
    }

    /// Fails if a request has. What it asked for has seemed missing meanwhile.
    pub fn check(&self) -> crate::base::error::Result<()> {
        #[cfg(feature = "s3")]
        self.buckets.check()?;
        Ok(())
    }
}

/// Runs `work` on enough threads to hide the latency of a bucket, if any of `paths` is in one.
pub(crate) fn side_by_side<'a, T: Send>(
    mut paths: impl Iterator<Item = &'a PathBuf>,
    work: impl FnOnce() -> T + Send,
) -> T {
    const REQUESTS: usize = 16;
    let is_wider = rayon::current_num_threads() < REQUESTS && paths.any(|path| is_remote(path));
    match is_wider.then(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(REQUESTS)
            .build()
    }) {
        Some(Ok(pool)) => pool.install(work),
        _ => work(),
    }
}
