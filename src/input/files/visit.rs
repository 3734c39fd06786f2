//! Reads one file that was found: judges it by its name and its start, unpacks it, and hands the
//! reports in it on.

use super::folder::{Folder, InTree};
use super::limiter::{self, GrowthLimiter};
use super::listing::{About, EntryKind};
use super::packing::Packing;
use super::readers::off_core;
use super::surroundings::Surroundings;
use super::tree::{DiskReader, Opened, Tree};
use super::{Document, Found, HEAD_BYTES, Receiver, Stamps, archive, experiment, names};
use super::{fill_to, no_run, resembles_report, unreadable};
use crate::base::error::{Error, Result, Warning};
use crate::base::limits::{ARCHIVE_DEPTH, MIB, SNIFF_BYTES};
use crate::input::parse::{self, html};
use rustix::buffer::spare_capacity;
use rustix::io::retry_on_intr;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// A page of this size loses its styling as it is read, so that a tenth of it is in memory.
const SLIM_FROM_BYTES: u64 = 64 * MIB;
/// A compressed file is expected to unpack to this many times its size.
const USUAL_GROWTH: u64 = 32;
/// An archive is read piece by piece, so it takes no more memory than about this.
const ARCHIVE_MEMORY_BYTES: u64 = 8 * MIB;
/// For the ledger, unpacking a file or fetching it from a bucket costs as much as these bytes.
const SLOW_FILE_COST: u64 = MIB;

/// A file on its way to a [`Receiver`].
#[derive(Clone, Copy)]
pub(super) struct Visit<'a> {
    pub source: &'a str,
    pub path: &'a Path,
    /// Whether the user named it, and so must hear if it is no report.
    pub is_named: bool,
    /// Whether it is already settled that this process reads it, and all that it holds.
    pub is_claimed: bool,
    pub folder: Option<&'a dyn Folder>,
    /// The number of archives around it. A tar and its compression count as one.
    pub depth: usize,
    pub is_compressed: bool,
    /// Its size on the disk or in the bucket. `None` for standard input and in an archive.
    pub stored_size: Option<u64>,
    /// Where the file would be if each archive around it were a folder.
    pub unpacked_path: &'a Path,
    /// How many names at the start of that path lie above the input.
    pub outer_folders: usize,
    pub tree: &'a Tree,
    pub limiter: &'a GrowthLimiter,
    pub receiver: &'a dyn Receiver,
}

/// A plain file on a disk, which can be read in any order.
#[derive(Clone, Copy)]
pub(super) struct DiskFile<'a> {
    pub file: &'a File,
    pub size: u64,
}

/// Hands every report in `found` to `receiver`. With `stamp`, returns what the files looked like.
pub(crate) fn read(
    tree: &Tree,
    found: &Found,
    receiver: &dyn Receiver,
    stamp: bool,
) -> Option<Stamps> {
    let source = found.path.to_string_lossy();
    let limiter = GrowthLimiter::default();
    let surroundings = Surroundings::new(tree, found);
    let folder = InTree::new(&surroundings, receiver, stamp);
    let mut visit = Visit {
        source: &source,
        path: &found.path,
        is_named: found.below.is_none(),
        is_claimed: found.below.is_some(),
        folder: Some(&folder),
        depth: 0,
        is_compressed: false,
        stored_size: None,
        unpacked_path: &found.path,
        outer_folders: found.outer_folders,
        tree,
        limiter: &limiter,
        receiver,
    };
    if source == "-" {
        visit.refuse_if_failed(visit.read_stream(&mut limiter.packed(io::stdin().lock()), None));
        return None;
    }
    let (opened, about) = match tree.open(&found.path, surroundings.listed_about()) {
        Ok(opened) => opened,
        Err(cause) => {
            visit.tell_of_failed_open(cause);
            return None;
        }
    };
    let is_archive = names::has_archive_name(&found.path);
    folder.stamp(|stamper| stamper.note("", Some(about)));
    if is_archive || surroundings.is_remote() {
        folder.stamp(|stamper| stamper.add_cost(SLOW_FILE_COST));
    }
    visit.stored_size = Some(about.size);
    let first_memory = match is_archive {
        true => about
            .size
            .saturating_mul(USUAL_GROWTH)
            .min(ARCHIVE_MEMORY_BYTES),
        false => about.size.min(SNIFF_BYTES),
    };
    let outcome = tree
        .readers
        .with_memory(first_memory, || visit.read_opened(opened, about));
    visit.refuse_if_failed(outcome);
    folder.into_stamps()
}

impl Visit<'_> {
    fn read_opened(&self, opened: Opened, about: About) -> Result<()> {
        match opened {
            Opened::File(file) => {
                let on_disk = (about.kind == EntryKind::File).then_some(DiskFile {
                    file: &file,
                    size: about.size,
                });
                self.read_stream(&mut self.limiter.packed(DiskReader(&file)), on_disk)
            }
            #[cfg(feature = "s3")]
            Opened::Object(object) => self.read_stream(&mut self.limiter.packed(object), None),
        }
    }

    /// Folders hold all kinds of files that are forbidden or short-lived. Such a file is refused
    /// only if its name says that it holds reports.
    fn tell_of_failed_open(&self, cause: io::Error) {
        let is_ordinary = matches!(
            cause.kind(),
            ErrorKind::PermissionDenied | ErrorKind::NotFound
        );
        let error = unreadable(cause);
        if self.is_named || !is_ordinary || names::promises_reports(self.path) {
            return self.receiver.refuse(error.in_file(self.source));
        }
        let message = format!(
            "ovq skipped this file, and cannot tell if it is a report ({})",
            error.message()
        );
        self.receiver
            .warn(self.source, Warning::new("unreadable", message));
    }

    pub fn refuse_if_failed(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.receiver.refuse(error.in_file(self.source));
        }
    }

    /// Reads a report or unpacks an archive. `on_disk` holds the same bytes as `reader`.
    pub fn read_stream(&self, reader: &mut dyn Read, on_disk: Option<DiskFile<'_>>) -> Result<()> {
        let mut start = Vec::new();
        if let Some(DiskFile { file, .. }) = on_disk {
            start = off_core(|| read_start(file)).map_err(unreadable)?;
            self.limiter.count_packed(start.len() as u64);
        }
        fill_to(HEAD_BYTES, &mut start, reader)?;
        if self.is_named && (start.starts_with(b"PAR1") || start.starts_with(b"ARROW1")) {
            return self.note_table_file(on_disk.is_some());
        }
        match Packing::detect(&start) {
            Some(packing) => self.unpack(packing, &mut start.chain(reader), on_disk),
            None => self.read_text(start, reader, on_disk.map(|file| file.size)),
        }
    }

    fn note_table_file(&self, is_on_disk: bool) -> Result<()> {
        if !is_on_disk {
            let message = "Parquet and Arrow cannot be read from a pipe or a compressed file";
            return Err(Error::input(message).with_hint("name the file itself"));
        }
        if self.receiver.claims(self.path) {
            self.receiver.table_file(self.path);
        }
        Ok(())
    }

    fn unpack(
        &self,
        packing: Packing,
        reader: &mut dyn Read,
        on_disk: Option<DiskFile<'_>>,
    ) -> Result<()> {
        if self.is_named && names::is_spreadsheet(self.path) {
            let reason = "ovq reads no spreadsheet; give it the experiment's folder, or the topology table saved as CSV";
            self.receiver.warn(self.source, no_run(reason));
            return Ok(());
        }
        if !self.is_named && !names::is_worth_unpacking(self.path, &packing) {
            return Ok(());
        }
        let is_compressed_tar = matches!(packing, Packing::Tar) && self.is_compressed;
        let depth = if is_compressed_tar {
            self.depth
        } else {
            self.depth + 1
        };
        if depth > ARCHIVE_DEPTH {
            let message = format!("archives are nested past the limit of {ARCHIVE_DEPTH}");
            return Err(Error::input(message).with_hint("unpack the outer ones"));
        }
        let inner = Visit {
            depth,
            is_compressed: matches!(packing, Packing::Stream(_)),
            ..*self
        };
        match packing {
            Packing::Tar => archive::read_tar(&inner, reader),
            Packing::Zip => archive::read_zip(&inner, reader, on_disk),
            Packing::Stream(codec) => {
                let decoder = codec.decoder(reader).map_err(unreadable)?;
                inner.read_stream(&mut self.limiter.unpacked(decoder), None)
            }
        }
    }

    /// Reads a file that is not packed, if it is a report. `bytes` is what has been read of it, and
    /// `size` is that of a plain file on a disk.
    fn read_text(
        &self,
        mut bytes: Vec<u8>,
        reader: &mut dyn Read,
        size: Option<u64>,
    ) -> Result<()> {
        if !self.is_claimed && !self.receiver.claims(self.path) {
            return Ok(());
        }
        if size != Some(bytes.len() as u64) {
            fill_to(SNIFF_BYTES, &mut bytes, reader)?;
        }
        let is_whole = (bytes.len() as u64) < SNIFF_BYTES;
        let start = parse::decode(&bytes);
        if names::categorised_run(self.path).is_none() {
            if let Some(reason) = self.why_index_has_no_run(&start) {
                self.receiver.warn(self.source, no_run(reason));
                return Ok(());
            }
            if !self.is_worth_reading(&start, is_whole)? {
                return Ok(());
            }
        }
        if is_whole {
            return self.hand_over(&start);
        }
        let read_large = || {
            let bytes = self.read_rest(bytes, reader, size).map_err(unreadable)?;
            self.hand_over(&parse::decode(&bytes))
        };
        let growth = if self.is_compressed { USUAL_GROWTH } else { 1 };
        match self.stored_size {
            Some(stored) => self
                .tree
                .readers
                .with_memory(stored.saturating_mul(growth), read_large),
            None => read_large(),
        }
    }

    fn read_rest(
        &self,
        mut bytes: Vec<u8>,
        reader: &mut dyn Read,
        size: Option<u64>,
    ) -> io::Result<Vec<u8>> {
        if let Some(size @ SLIM_FROM_BYTES..) = size
            && bytes.trim_ascii_start().starts_with(b"<")
        {
            limiter::within_limit(size)?;
            let keeps_links = self
                .neighbours()
                .is_some_and(|folder| folder.may_have_folder("topo/"));
            return html::slim::read(&mut bytes.chain(reader), keeps_links);
        }
        self.limiter.read_rest(reader, &mut bytes, size)?;
        Ok(bytes)
    }

    /// The folder of the file, if its name says that it has neighbours there.
    fn neighbours(&self) -> Option<&dyn Folder> {
        let has_any =
            names::has_neighbours(self.path) || names::categorised_run(self.path).is_some();
        self.folder.filter(|_| has_any)
    }

    fn hand_over(&self, text: &str) -> Result<()> {
        self.receiver.document(&Document {
            source: self.source,
            text,
            folder: self.neighbours(),
            categorised_run: names::categorised_run(self.path),
            is_named: self.is_named,
        })
    }

    /// An index.html is read only if nothing beside it has runs. `None` for any other file, and
    /// for a page that is not ONE View's.
    fn why_index_has_no_run(&self, start: &str) -> Option<&'static str> {
        if !names::is_index(self.path) || resembles_report(start) {
            return None;
        }
        experiment::why_no_run(start)
    }

    /// Judges a file by its name and its `start`, which may be the whole of it.
    fn is_worth_reading(&self, start: &str, is_whole: bool) -> Result<bool> {
        let is_demanded = self.is_named || names::is_page(self.path);
        let is_named_archive = names::has_archive_name(self.path) && !self.is_compressed;
        if is_demanded && is_whole && !is_named_archive || resembles_report(start) {
            return Ok(true);
        }
        if is_named_archive && !start.starts_with(APPLE_DOUBLE) {
            return Err(unknown_archive());
        }
        // Only text is worth reading further, and of that not ovq's own.
        if is_demanded && (start.contains('\0') || parse::is_own_output(start)) {
            return Err(parse::no_report(start));
        }
        Ok(is_demanded)
    }
}

/// The start of the `._NAME` files that macOS leaves beside others.
const APPLE_DOUBLE: &str = "\0\x05\x16\x07";

fn unknown_archive() -> Error {
    Error::input(
        "the file is named as an archive, but is empty, damaged or of a kind that ovq cannot read",
    )
    .with_hint("unpack it; ovq reads zip, and tar with gzip, bzip2, xz or zstd")
}

/// Most reports take one system call this way, where `read_to_end` takes several. The room is not
/// cleared first, and is the same for every file, so the allocator hands out what is in the cache.
fn read_start(file: &File) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(SNIFF_BYTES as usize);
    retry_on_intr(|| rustix::io::read(file, spare_capacity(&mut start)))?;
    Ok(start)
}
