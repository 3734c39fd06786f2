//! Makes a lake's files and folders. A lake belongs to a group, so they take their permissions
//! and their group from the lake's own folder, whatever the writer's umask.

use rustix::io::Errno;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FILE_BITS: u32 = 0o666;
const GROUP_AND_OTHER_BITS: u32 = 0o077;
/// These include setgid, but not the sticky bit, which would keep members from moving each other's parts.
const FOLDER_BITS: u32 = 0o2777;

/// Gives `file` the group of `root`, and those of its permissions that are among `bits`.
/// Failing is no error: the file may be another user's, or on a file system without owners.
fn conform(file: &File, root: &Metadata, bits: u32) {
    let Ok(current) = file.metadata() else { return };
    if current.gid() != root.gid() {
        let _ = fchown(file, None, Some(root.gid()));
    }
    if current.mode() & 0o7777 != root.mode() & bits {
        let _ = file.set_permissions(Permissions::from_mode(root.mode() & bits));
    }
}

pub(super) fn conform_file(file: &File, root: &Path) -> io::Result<()> {
    conform(file, &fs::metadata(root)?, FILE_BITS);
    Ok(())
}

/// Creates `folder` below `root`, durably, unless it is there.
pub(super) fn ensure(root: &Path, folder: &Path) -> io::Result<()> {
    let parent = folder
        .parent()
        .filter(|parent| *parent != "")
        .unwrap_or(Path::new("."));
    if folder == root {
        if !root.is_dir() {
            fs::create_dir_all(root)?;
            sync(parent)?;
        }
        return Ok(());
    }
    if !folder.is_dir() {
        ensure(root, parent)?;
        match fs::create_dir(folder) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => conform(&File::open(folder)?, &fs::metadata(root)?, FOLDER_BITS),
        }
        return sync(parent);
    }
    // An older release, or a writer that was killed, may have left it too narrow.
    let folder_mode = fs::metadata(folder)?.mode();
    let root_metadata = fs::metadata(root)?;
    let lacking_bits = root_metadata.mode() & GROUP_AND_OTHER_BITS & !folder_mode;
    if lacking_bits != 0
        && let Ok(opened) = File::open(folder)
    {
        conform(&opened, &root_metadata, FOLDER_BITS);
    }
    Ok(())
}

static HAS_UNSYNCED_FILE: AtomicBool = AtomicBool::new(false);

/// Returns whether the file system can sync. Some network ones, such as SMB on macOS, cannot.
fn try_sync(file: &File) -> io::Result<bool> {
    match file.sync_all() {
        Ok(()) => Ok(true),
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(false)
        }
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTSUP) => Ok(false),
        Err(error) => Err(error),
    }
}

/// A file system that cannot sync a folder need not.
pub(super) fn sync(folder: &Path) -> io::Result<()> {
    try_sync(&File::open(folder)?).map(drop)
}

pub(super) fn sync_file(file: &File) -> io::Result<()> {
    if !try_sync(file)? {
        HAS_UNSYNCED_FILE.store(true, Relaxed);
    }
    Ok(())
}

/// The warning that a file could not be synced. It is returned only once in a process.
pub(crate) fn sync_warning() -> Option<&'static str> {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_UNSYNCED_FILE.load(Relaxed) {
        return None;
    }
    let has_warned = HAS_WARNED.swap(true, Relaxed);
    (!has_warned).then_some("warning: this file system cannot sync files, so a power cut could lose what was just written")
}
