//! Makes a lake's files and folders. A lake belongs to a group, so they take their permissions
//! and their group from the lake's own folder, whatever the writer's umask.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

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
    let parent = folder.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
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

pub(super) fn sync(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        // Some network file systems cannot sync a folder, and need not.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}
