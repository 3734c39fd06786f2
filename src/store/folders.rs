//! Makes a lake's files and folders. A lake belongs to a group, so they take their permissions
//! and their group from the lake's own folder, whatever the writer's umask.

use rustix::io::Errno;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FILE_BITS: u32 = 0o666;
/// With setgid, but not the sticky bit, which would keep members from moving each other's parts.
const FOLDER_BITS: u32 = 0o2777;

/// Failing is no error: the file may be another user's, or on a file system without owners.
fn conform(file: &File, root: &Metadata, bits: u32) {
    let Ok(own) = file.metadata() else { return };
    if own.gid() != root.gid() {
        let _ = fchown(file, None, Some(root.gid()));
    }
    if own.mode() & 0o7777 != root.mode() & bits {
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
    let (own, of_root) = (fs::metadata(folder)?, fs::metadata(root)?);
    if of_root.mode() & 0o077 & !own.mode() != 0
        && let Ok(opened) = File::open(folder)
    {
        conform(&opened, &of_root, FOLDER_BITS);
    }
    Ok(())
}

static HAS_UNSYNCED_FILE: AtomicBool = AtomicBool::new(false);

/// Says whether the file system could. Some network ones, such as SMB on macOS, cannot.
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
    HAS_UNSYNCED_FILE.fetch_or(!try_sync(file)?, Relaxed);
    Ok(())
}

/// Comes once in a process, after a file could not be synced.
pub(crate) fn sync_warning() -> Option<&'static str> {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    (HAS_UNSYNCED_FILE.load(Relaxed) && !HAS_WARNED.swap(true, Relaxed))
        .then_some("warning: this file system cannot sync files, so a power cut could lose what was just written")
}
