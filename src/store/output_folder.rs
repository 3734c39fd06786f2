//! A folder that a command fills with many files, on a disk or on S3. The files are made in a
//! staging folder outside it, so that it only ever holds finished ones.

use super::{Store, folders};
use crate::base::cleanup::{Guard, Leftover};
use crate::base::error::{Doing, Error, Result};
use crate::base::waiting::at_once;
use foldhash::HashSet;
use rayon::prelude::*;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The file in a staging folder that its writer keeps locked.
const LOCK: &str = "lock";
const SETGID: u32 = 0o2000;
const STAGE: &str = "write a temporary file";

/// A staged file, and the path that it is to have below the folder.
type Move<'a> = (&'a Path, &'a str);

pub(crate) struct OutputFolder {
    pub store: Arc<dyn Store>,
    place: Place,
}

enum Place {
    /// An absolute path, with its links resolved as far as it exists.
    Disk(PathBuf),
    #[cfg(feature = "s3")]
    Bucket(Arc<super::S3>),
}

/// A private folder, which is deleted when this is dropped or a signal ends the process.
pub(crate) struct Staging {
    path: PathBuf,
    is_beside_output: bool,
    /// NFS cannot delete an open file, so this must be dropped before the folder is.
    _lock: File,
    _folder: Guard,
}

impl OutputFolder {
    pub fn from_location(location: &Path) -> Result<Self> {
        match super::s3_address(location)? {
            #[cfg(feature = "s3")]
            Some(address) => {
                let bucket = Arc::new(super::S3::from_address(address)?);
                Ok(Self {
                    store: bucket.clone(),
                    place: Place::Bucket(bucket),
                })
            }
            _ => Ok(Self {
                store: super::open(location)?,
                place: Place::Disk(resolve(location)?),
            }),
        }
    }

    /// The sorted paths of all files below it, but for those that engines take for hidden.
    pub fn visible_files(&self) -> Result<Vec<String>> {
        let mut files = match &self.place {
            Place::Disk(root) => visible_files_on_disk(root, "")?,
            #[cfg(feature = "s3")]
            Place::Bucket(bucket) => {
                let keys = bucket.objects_below("")?.into_iter();
                keys.map(|object| object.name)
                    .filter(|key| !key.split('/').any(is_hidden))
                    .collect()
            }
        };
        files.sort_unstable();
        Ok(files)
    }

    /// Makes the staging folder, and clears away those of writers that were killed. Fails if
    /// another writer is at work on the same disk.
    pub fn begin_staging(&self) -> Result<Staging> {
        let (identity, beside) = match &self.place {
            Place::Disk(root) => (root.display().to_string(), folder_beside(root)),
            #[cfg(feature = "s3")]
            Place::Bucket(_) => (self.store.identity(), None),
        };
        let hash = xxhash_rust::xxh3::xxh3_64(identity.as_bytes());
        let prefix = format!(".ovq-staging-{hash:016x}-");
        let staging = match beside.map(|parent| Staging::create(parent, &prefix, true)) {
            Some(Ok(staging)) => staging,
            _ => Staging::create(&std::env::temp_dir(), &prefix, false)
                .doing("write a temporary file (TMPDIR says where)")?,
        };
        let is_alone = staging.clear_siblings(&prefix);
        // The same address on S3 may be that of another server.
        if is_alone || !matches!(self.place, Place::Disk(_)) {
            return Ok(staging);
        }
        Err(Error::input("another export is writing to this folder")
            .in_file(self.store.describe(""))
            .with_hint("wait until it has ended, and run the command again"))
    }

    /// Moves each staged file to its path below the folder. That may be one of the `old` paths,
    /// and the other old files are deleted afterwards.
    pub fn publish(&self, moves: &[Move<'_>], old: &[String]) -> Result<()> {
        let mut old: HashSet<_> = old.iter().map(String::as_str).collect();
        match &self.place {
            Place::Disk(root) => {
                // A sync waits for the disk, which can do many in one go.
                try_at_once(moves, |(staged, _)| {
                    let file = File::open(staged).doing(STAGE)?;
                    folders::sync_file(&file).doing(STAGE)
                })?;
                fs::create_dir_all(root)
                    .doing("make the folder")
                    .map_err(|error| error.in_file(self.store.describe("")))?;
                try_at_once(moves, |(staged, path)| {
                    move_file(staged, &root.join(path), old.contains(path))
                        .doing("write the file")
                        .map_err(|error| error.in_file(self.store.describe(path)))
                })?;
            }
            #[cfg(feature = "s3")]
            Place::Bucket(bucket) => {
                for few in batches_to_upload(moves) {
                    try_at_once(few, |(staged, path)| {
                        let file = File::open(staged).doing("read a temporary file")?;
                        bucket.upload(path, &file)
                    })?;
                }
            }
        }
        for (_, path) in moves {
            old.remove(path);
        }
        try_at_once(&Vec::from_iter(old), |path| self.store.delete(path, None))
    }
}

fn try_at_once<T: Sync>(items: &[T], request: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    at_once(items, request).into_iter().collect()
}

/// Divides `moves` so that the files of one batch fit in memory together.
#[cfg(feature = "s3")]
fn batches_to_upload<'a>(moves: &'a [Move<'a>]) -> Vec<&'a [Move<'a>]> {
    const MOST_BYTES: u64 = 128 << 20;
    let mut batches = Vec::new();
    let mut start = 0;
    let mut bytes = 0;
    for (index, (staged, _)) in moves.iter().enumerate() {
        bytes += fs::metadata(staged).map_or(0, |about| about.len());
        if bytes >= MOST_BYTES || index + 1 == moves.len() {
            batches.push(&moves[start..=index]);
            start = index + 1;
            bytes = 0;
        }
    }
    batches
}

fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

/// The paths from `root` of the files below `folder`, which is empty or ends in `/`.
fn visible_files_on_disk(root: &Path, folder: &str) -> Result<Vec<String>> {
    let place = root.join(folder);
    let mut names = list_on_disk(&place)
        .doing("list the folder")
        .map_err(|error| error.in_file(place.display()))?;
    names.retain(|name| !is_hidden(name));
    let files = names.into_par_iter().map(|name| {
        let path = format!("{folder}{name}");
        match name.ends_with('/') {
            true => visible_files_on_disk(root, &path),
            false => Ok(vec![path]),
        }
    });
    Ok(files.collect::<Result<Vec<_>>>()?.concat())
}

/// The absolute path of a folder that need not exist yet.
fn resolve(location: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(location).doing("find the folder")?;
    // This drops a final `/`, with which a file in the way would not be found.
    let absolute: PathBuf = absolute.components().collect();
    for ancestor in absolute.ancestors() {
        let Ok(real) = fs::canonicalize(ancestor) else {
            continue;
        };
        if !real.is_dir() {
            let message = format!(
                "{} is a file, and a dataset is a folder",
                ancestor.display()
            );
            return Err(Error::usage(message).with_hint("give -o another name"));
        }
        let rest = absolute.strip_prefix(ancestor).unwrap_or(Path::new(""));
        return Ok(real.components().chain(rest.components()).collect());
    }
    Ok(absolute)
}

/// The nearest folder above `root` that exists, if files can be moved from there into `root`.
fn folder_beside(root: &Path) -> Option<&Path> {
    let parent = root.ancestors().skip(1).find(|folder| folder.is_dir())?;
    let device = |folder| fs::metadata(folder).map(|about| about.dev()).ok();
    let is_mount_point = root.exists() && device(root) != device(parent);
    (!is_mount_point).then_some(parent)
}

/// The names in a folder, with `/` after those of folders; none if it does not exist.
fn list_on_disk(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = Vec::new();
    for entry in entries {
        let entry = entry?;
        let mut name = entry.file_name().to_string_lossy().into_owned();
        // Only a link that stands for a partition is followed. Others may lead anywhere.
        let is_partition = name.contains('=') && entry.path().is_dir();
        if is_partition || entry.file_type()?.is_dir() && name != "lost+found" {
            name.push('/');
        }
        names.push(name);
    }
    Ok(names)
}

/// Makes the file at `staged` appear whole at `target`, where no file may be unless it `replaces`.
fn move_file(staged: &Path, target: &Path, replaces: bool) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    if !replaces && target.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    // A file that was made in the folder itself would have got its group.
    let about_folder = fs::metadata(folder)?;
    if about_folder.mode() & SETGID != 0 {
        let _ = chown(staged, None, Some(about_folder.gid()));
    }
    match fs::rename(staged, target) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_whole(staged, target)
            .map_err(|cause| match cause.kind() {
                ErrorKind::Unsupported => io::Error::other(
                    "files are staged beside the dataset's folder, and that is not possible \
                    here; give -o a new folder inside this one",
                ),
                _ => cause,
            }),
        outcome => outcome,
    }
}

/// Copies a file to another file system. The copy gets its name only when it is finished.
#[cfg(target_os = "linux")]
fn copy_whole(source: &Path, target: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
    use std::os::fd::AsRawFd;

    let folder = target.parent().unwrap_or(target);
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut copy = File::from(open(folder, flags, Mode::from_raw_mode(0o666))?);
    io::copy(&mut File::open(source)?, &mut copy)?;
    folders::sync_file(&copy)?;
    if target.exists() {
        fs::remove_file(target)?;
    }
    let unnamed = format!("/proc/self/fd/{}", copy.as_raw_fd());
    Ok(linkat(CWD, unnamed, CWD, target, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn copy_whole(_source: &Path, _target: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

impl Staging {
    fn create(parent: &Path, prefix: &str, is_beside_output: bool) -> io::Result<Self> {
        let path = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)?
            .keep();
        let folder = Leftover::Folder(path.clone()).guard();
        let lock = File::create_new(path.join(LOCK))?;
        // Some network file systems have no locks. Two writers then go unnoticed.
        let _ = lock.try_lock();
        Ok(Self {
            path,
            is_beside_output,
            _lock: lock,
            _folder: folder,
        })
    }

    /// Deletes the other staging folders that begin with `prefix`, and says whether none is in use.
    fn clear_siblings(&self, prefix: &str) -> bool {
        let parent = self.path.parent().unwrap_or(&self.path);
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let sibling = entry.path();
            if sibling == self.path || !entry.file_name().to_string_lossy().starts_with(prefix) {
                continue;
            }
            let is_in_use = File::open(sibling.join(LOCK))
                .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)));
            if is_in_use {
                return false;
            }
            let _ = fs::remove_dir_all(sibling);
        }
        true
    }

    /// Whether the output's file system takes `A` and `a` for one name, as that of macOS does.
    pub fn ignores_case(&self) -> bool {
        self.is_beside_output && self.path.join(LOCK.to_uppercase()).exists()
    }

    /// Makes the staged file with this number.
    pub fn create_file(&self, number: usize) -> Result<(PathBuf, File)> {
        let path = self.path.join(number.to_string());
        let file = File::create_new(&path)
            .doing(STAGE)
            .map_err(|error| error.in_file(path.display()))?;
        Ok((path, file))
    }
}
