//! Tar and zip files. A page's neighbours can come before or after it, so one pass sets the
//! members of interest aside, compressed, and a second reads them in parallel.

use super::folder::Folder;
use super::packing::Packing;
use super::{Visit, layout, resembles_report, unreadable};
use crate::base::error::{Doing, Result};
use crate::base::limits::SNIFF_BYTES;
use crate::base::spool::Blob;
use rayon::prelude::*;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek};
use std::path::{Component, Path, PathBuf};
use zip::read::ZipFile;

struct Members<'a> {
    archive: &'a Visit<'a>,
    by_path: HashMap<PathBuf, Blob>,
    /// Those that may be reports or archives, under the names that the archive gives them.
    candidates: Vec<(PathBuf, Blob)>,
}

pub(super) fn tar(archive: &Visit<'_>, reader: &mut dyn Read) -> Result<()> {
    let mut members = Members::new(archive);
    let outcome = members.gather_tar(reader);
    // A stream has one checksum, so when that fails no member can be trusted.
    if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidData) {
        return outcome.map_err(unreadable);
    }
    members.read();
    outcome.map_err(unreadable)
}

pub(super) fn zip(
    archive: &Visit<'_>,
    reader: &mut dyn Read,
    file: Option<(&File, u64)>,
) -> Result<()> {
    let mut members = Members::new(archive);
    let outcome = match file {
        Some((file, size)) => {
            archive.meter.count_packed(size);
            members.gather_zip(BufReader::new(file))
        }
        None => {
            let mut bytes = Vec::new();
            archive.meter.read_rest(reader, &mut bytes, None).map_err(unreadable)?;
            members.gather_zip(Cursor::new(bytes))
        }
    };
    members.read();
    outcome.map_err(unreadable)
}

impl<'a> Members<'a> {
    fn new(archive: &'a Visit<'a>) -> Self {
        Self { archive, by_path: HashMap::new(), candidates: Vec::new() }
    }

    fn gather_tar(&mut self, reader: &mut dyn Read) -> io::Result<()> {
        let cut = |error: io::Error| match error.kind() {
            ErrorKind::Other => io::Error::new(ErrorKind::UnexpectedEof, error),
            _ => error,
        };
        let mut tar = tar::Archive::new(reader);
        for entry in tar.entries()? {
            let mut entry = entry.map_err(cut)?;
            let (path, kind, size) =
                (entry.path()?.into_owned(), entry.header().entry_type(), entry.size());
            if kind.is_file() {
                self.gather(path, &mut entry, size)?;
            } else if let Some(target) = entry.link_name()?.filter(|_| kind.is_hard_link())
                && let Some(blob) = self.by_path.get(&normal(&target)).cloned()
            {
                self.keep(path, blob);
            }
        }
        // Reading to the end checks the checksum. A whole tar has padding there.
        match io::copy(&mut tar.into_inner(), &mut io::sink())? {
            0 => Err(io::Error::new(ErrorKind::UnexpectedEof, "its end marker is missing")),
            _ => Ok(()),
        }
    }

    fn gather_zip(&mut self, mut reader: impl Read + Seek) -> io::Result<()> {
        let cause = match zip::ZipArchive::new(&mut reader) {
            Ok(mut zip) => {
                for index in 0..zip.len() {
                    let name =
                        zip.by_index_raw(index).map(|member| zip_path(&member)).unwrap_or_default();
                    let outcome = zip
                        .by_index(index)
                        .map_err(io::Error::other)
                        .and_then(|member| self.gather_zipped(member));
                    match outcome {
                        Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(error),
                        Err(error) => self
                            .archive
                            .receiver
                            .refuse(unreadable(error).in_file(self.source(&name))),
                        Ok(()) => {}
                    }
                }
                return Ok(());
            }
            Err(cause) => cause,
        };
        // The directory is at the end. Without it, members can still be read from the front.
        reader.rewind()?;
        while let Ok(Some(member)) = zip::read::read_zipfile_from_stream(&mut reader)
            && self.gather_zipped(member).is_ok()
        {}
        Err(io::Error::new(ErrorKind::UnexpectedEof, cause))
    }

    fn gather_zipped(&mut self, member: ZipFile<'_, impl Read>) -> io::Result<()> {
        let (path, size) = (zip_path(&member), member.size());
        if !member.is_file() {
            return Ok(());
        }
        self.gather(path, &mut self.archive.meter.unpacked(member), size)
    }

    fn gather(&mut self, path: PathBuf, reader: &mut dyn Read, size: u64) -> io::Result<()> {
        if layout::is_private(&path) || layout::is_in_html_bulk(&path) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        reader.take(SNIFF_BYTES).read_to_end(&mut bytes)?;
        let is_archive = layout::has_archive_name(&path) && Packing::of(&bytes).is_some();
        if !(layout::is_page(&path)
            || layout::is_neighbour(&path)
            || is_archive
            || resembles_report(&bytes))
        {
            return Ok(());
        }
        self.archive.meter.read_rest(reader, &mut bytes, None)?;
        if size != bytes.len() as u64 {
            return Err(io::Error::new(
                ErrorKind::UnexpectedEof,
                format!("it ends inside {}", path.display()),
            ));
        }
        let blob = self.archive.receiver.spool().put(&zstd::bulk::compress(&bytes, 1)?);
        self.keep(path, blob.map_err(io::Error::other)?);
        Ok(())
    }

    fn keep(&mut self, path: PathBuf, blob: Blob) {
        self.by_path.insert(normal(&path), blob.clone());
        if !layout::is_neighbour(&path) {
            self.candidates.push((path, blob));
        }
    }

    fn source(&self, member: &Path) -> String {
        format!("{}!{}", self.archive.source, member.display())
    }

    fn read(&self) {
        let archive = self.archive;
        let claimed = |(path, _): &&(PathBuf, Blob)| {
            archive.claimed || archive.receiver.claims(&normal(path))
        };
        self.candidates.par_iter().filter(claimed).for_each(|(path, blob)| {
            let (source, folder) =
                (self.source(path), InArchive { page: path, members: &self.by_path });
            let visit = Visit {
                source: &source,
                path,
                named: false,
                claimed: true,
                folder: Some(&folder),
                ..*archive
            };
            visit.settle(take_up(blob).and_then(|bytes| visit.stream(&mut &bytes[..], None)));
        });
    }
}

fn zip_path(member: &ZipFile<'_, impl Read>) -> PathBuf {
    // Some Windows programs write backslashes.
    String::from_utf8_lossy(member.name_raw()).replace('\\', "/").into()
}

fn take_up(blob: &Blob) -> Result<Vec<u8>> {
    zstd::decode_all(&blob.read()?[..]).doing("take up a member again")
}

/// `path` without `.` and `..`; empty if it leads out of the archive.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir if !normal.pop() => return PathBuf::new(),
            _ => {}
        }
    }
    normal
}

struct InArchive<'a> {
    page: &'a Path,
    members: &'a HashMap<PathBuf, Blob>,
}

impl Folder for InArchive<'_> {
    fn page(&self) -> &Path {
        self.page
    }

    fn bytes(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let path = Some(normal(path)).filter(|path| path != "");
        path.and_then(|path| self.members.get(&path))
            .map(take_up)
            .transpose()
            .map_err(io::Error::other)
    }
}
