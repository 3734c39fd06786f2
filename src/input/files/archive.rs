//! Tar and zip files. A page's neighbours can come before or after it, so one pass sets the
//! members of interest aside, compressed, and a second reads them in parallel.

use super::members::Members;
use super::unreadable;
use super::visit::{DiskFile, Visit};
use crate::base::error::{Doing, Error, Result};
use std::ffi::OsString;
use std::io::{self, BufReader, ErrorKind, Read, Seek};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use zip::read::ZipFile;

const TAR_BLOCK: u64 = 512;

pub(super) fn read_tar(archive: &Visit<'_>, reader: &mut dyn Read) -> Result<()> {
    let mut members = Members::new(archive);
    let outcome = members.gather_tar(reader);
    // A stream has one checksum, so when that fails no member can be trusted.
    if outcome
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::InvalidData)
    {
        return outcome.map_err(unreadable);
    }
    members.read();
    outcome.map_err(unreadable)
}

pub(super) fn read_zip(
    archive: &Visit<'_>,
    reader: &mut dyn Read,
    on_disk: Option<DiskFile<'_>>,
) -> Result<()> {
    let mut members = Members::new(archive);
    let outcome = match on_disk {
        Some(DiskFile { file, size }) => {
            archive.limiter.count_packed(size);
            members.gather_zip(BufReader::new(file))
        }
        None => {
            // Its directory is at its end, and it may be larger than memory.
            let mut copy = tempfile::tempfile().doing("write a temporary file")?;
            io::copy(reader, &mut copy).map_err(unreadable)?;
            members.gather_zip(BufReader::new(copy))
        }
    };
    members.read();
    outcome.map_err(unreadable)
}

impl Members<'_> {
    fn gather_tar(&mut self, reader: &mut dyn Read) -> io::Result<()> {
        // The limit is never reached. It counts the bytes that have been read.
        let mut tar = tar::Archive::new(reader.take(u64::MAX));
        // `cat a.tgz b.tgz` leaves an end marker in the middle.
        tar.set_ignore_zeros(true);
        let mut members_end = 0;
        for entry in tar.entries()? {
            let mut entry = entry.map_err(as_cut_short)?;
            let path = entry.path()?.into_owned();
            let kind = entry.header().entry_type();
            let size = entry.size();
            members_end = entry.raw_file_position()
                + entry.header().entry_size()?.next_multiple_of(TAR_BLOCK);
            if is_pax_sparse(&mut entry)? {
                self.refuse_sparse(&path);
            } else if kind.is_file() || kind.is_gnu_sparse() || kind.is_contiguous() {
                self.gather(path, &mut entry, size)?;
            } else if kind.is_hard_link()
                && let Some(target) = entry.link_name()?
            {
                self.link(path, &target);
            }
        }
        let bytes_read = u64::MAX - tar.into_inner().limit();
        if bytes_read <= members_end {
            return Err(io::Error::new(
                ErrorKind::UnexpectedEof,
                "its end marker is missing",
            ));
        }
        Ok(())
    }

    fn refuse_sparse(&self, path: &std::path::Path) {
        if self.may_matter(path) {
            let error = Error::input(
                "the member is stored in the sparse form of pax, which ovq cannot read",
            );
            let hint = "unpack the archive, or pack it again without --sparse";
            self.refuse(path, error.with_hint(hint));
        }
    }

    fn gather_zip(&mut self, mut reader: impl Read + Seek) -> io::Result<()> {
        let cause = match zip::ZipArchive::new(&mut reader) {
            Ok(mut zip) => return self.gather_listed(&mut zip),
            Err(cause) => cause,
        };
        // The directory is at the end. Without it, members can still be read from the front.
        reader.rewind()?;
        while let Ok(Some(member)) = zip::read::read_zipfile_from_stream(&mut reader) {
            if self.gather_zipped(member).is_err() {
                break;
            }
        }
        Err(io::Error::new(ErrorKind::UnexpectedEof, cause))
    }

    /// Each member of a zip has its own checksum, so a damaged one does not harm the others.
    fn gather_listed(&mut self, zip: &mut zip::ZipArchive<impl Read + Seek>) -> io::Result<()> {
        for index in 0..zip.len() {
            let name = zip
                .by_index_raw(index)
                .map(|member| zip_path(&member))
                .unwrap_or_default();
            let member = zip.by_index(index).map_err(io::Error::other);
            match member.and_then(|member| self.gather_zipped(member)) {
                Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(error),
                Err(error) => self.refuse(&name, unreadable(error)),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn gather_zipped(&mut self, member: ZipFile<'_, impl Read>) -> io::Result<()> {
        let path = zip_path(&member);
        let size = member.size();
        if !member.is_file() {
            return Ok(());
        }
        self.gather(path, &mut self.archive.limiter.unpacked(member), size)
    }
}

/// The tar crate has no kind of error for an archive that ends inside a header.
fn as_cut_short(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::Other => io::Error::new(ErrorKind::UnexpectedEof, error),
        _ => error,
    }
}

fn is_pax_sparse(entry: &mut tar::Entry<'_, impl Read>) -> io::Result<bool> {
    if !entry.header().entry_type().is_file() {
        return Ok(false);
    }
    let mut extensions = entry.pax_extensions()?.into_iter().flatten().flatten();
    Ok(extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse")))
}

/// The name's own bytes: in an old code page, two names can be alike once made into text.
fn zip_path(member: &ZipFile<'_, impl Read>) -> PathBuf {
    // Some Windows programs write backslashes.
    let bytes = member
        .name_raw()
        .iter()
        .map(|&byte| if byte == b'\\' { b'/' } else { byte });
    OsString::from_vec(bytes.collect()).into()
}
