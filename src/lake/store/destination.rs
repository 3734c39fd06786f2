//! Writes one output file, whole or not at all.

use super::s3::S3;
use crate::base::error::{Doing, Result};
use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const WRITE: &str = "write the file";

/// Calls `write` to fill the file at `location`, a path or `s3://bucket/key`. The file appears
/// only if `write` succeeds; until then an older one stays as it is.
pub fn write_file(
    location: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let location = location.as_ref();
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        write(&mut out)?;
        out.flush().doing(WRITE)
    };
    if let Some(s3) = S3::at(location)? {
        let file = tempfile::tempfile().doing("write a temporary file")?;
        return fill(&file).and_then(|()| s3.upload(&file));
    }
    write_local(location, fill).map_err(|error| error.in_file(location.display()))
}

fn write_local(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    // A pipe or a device cannot be renamed over.
    if existing.as_ref().is_some_and(|about| !about.is_file()) {
        return fill(&File::create(path).doing(WRITE)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    fs::metadata(folder).doing("find its folder")?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |about| about.permissions());
    let staged = tempfile::Builder::new()
        .prefix(".ovq-")
        .permissions(permissions)
        .tempfile_in(folder)
        .doing(WRITE)?;
    fill(staged.as_file())?;
    staged.as_file().sync_all().doing(WRITE)?;
    staged.persist(target).map(drop).doing(WRITE)
}
