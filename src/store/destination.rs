//! Writes one output file, whole or not at all.

use crate::base::cleanup::Leftover;
use crate::base::error::{Doing, Error, Result};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

const WRITE: &str = "write the file";
/// `/dev/stdout` leads to a descriptor through two links. The limit ends a loop of links.
const MOST_LINKS: usize = 8;
const BUFFER_BYTES: usize = 256 << 10;

/// Calls `write` to fill the file at `location`, a path or `s3://bucket/key`. The file appears
/// only if `write` succeeds; until then an older one stays as it is.
pub(crate) fn write_file(
    location: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let location = location.as_ref();
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
        write(&mut out)?;
        out.flush().doing(WRITE)
    };
    match super::s3_address(location)? {
        #[cfg(feature = "s3")]
        Some(address) => {
            let s3 = super::s3::S3::from_address(address)?;
            let file = tempfile::tempfile().doing("write a temporary file")?;
            fill(&file).and_then(|()| s3.upload("", &file))
        }
        _ => write_local(location, fill).map_err(|error: Error| error.in_file(location.display())),
    }
}

/// Whether `path` stands for a descriptor of this process, as `/dev/stdout` does. Behind it may be
/// a file that the shell has opened, which must be added to and never replaced.
fn is_descriptor(path: &Path) -> bool {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MOST_LINKS {
        let folder = path
            .parent()
            .and_then(|folder| fs::canonicalize(folder).ok())
            .unwrap_or_default();
        if folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd") {
            return true;
        }
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path = folder.join(target);
    }
    false
}

fn write_local(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    // A pipe or a device cannot be renamed over.
    if is_descriptor(path)
        || existing
            .as_ref()
            .is_some_and(|metadata| !metadata.is_file())
    {
        return fill(&File::options().append(true).open(path).doing(WRITE)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target
        .parent()
        .filter(|folder| *folder != "")
        .unwrap_or(Path::new("."));
    fs::metadata(folder).doing("find its folder")?;

    let staged = tempfile::Builder::new()
        .prefix(".ovq-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .doing(WRITE)?;
    let _unfinished = Leftover::File(staged.path().to_owned()).guard();
    if let Some(older) = &existing {
        copy_permissions(staged.as_file(), older)?;
    }
    fill(staged.as_file())?;
    super::folders::sync_file(staged.as_file()).doing(WRITE)?;
    staged.persist(target).map(drop).doing(WRITE)
}

/// Gives `file` the group and the permissions of the one that it replaces.
fn copy_permissions(file: &File, older: &Metadata) -> Result<()> {
    let _ = fchown(file, None, Some(older.gid()));
    file.set_permissions(older.permissions()).doing(WRITE)
}
