//! Folders, buckets, archives and standard input to named texts and their neighbours.

mod archive;
#[cfg(feature = "s3")]
mod bucket;
mod exclusions;
mod experiment;
mod folder;
mod limiter;
mod listing;
mod members;
mod names;
mod neighbour;
mod packing;
mod read_ahead;
mod readers;
mod stamps;
mod surroundings;
mod tree;
mod walk;

pub(crate) use exclusions::Exclusions;
pub(crate) use experiment::{is_of_report, no_run};
pub(crate) use folder::Folder;
pub(crate) use neighbour::{Need, Neighbour};
pub(crate) use stamps::Stamps;
pub(crate) use tree::{Tree, is_remote};
pub(crate) use walk::{Found, Visitor, is_excluded_input, walk};

use super::parse::{self, html};
use crate::base::error::{Error, Result, Warning};
use crate::base::limits::{ARCHIVE_DEPTH, MIB, SNIFF_BYTES};
use crate::base::spool::Spool;
use limiter::GrowthLimiter;
use listing::{About, EntryKind};
use packing::Packing;
use rustix::buffer::spare_capacity;
use rustix::io::retry_on_intr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use surroundings::Surroundings;
use tree::Opened;

/// A page of this size loses its styling as it is read, so that a tenth of it is in memory.
const SLIM_FROM_BYTES: u64 = 64 * MIB;

/// A compressed file is expected to take this many times its size while it is read.
const USUAL_GROWTH: u64 = 32;
/// An archive is read piece by piece, so it takes no more than about this.
const ARCHIVE_MEMORY_BYTES: u64 = 8 * MIB;
/// For the ledger, unpacking a file or fetching it from a bucket costs as much as these bytes.
const SLOW_FILE_COST: u64 = MIB;

/// A file that is meant as a report.
pub(crate) struct Document<'a> {
    pub source: &'a str,
    pub text: &'a str,
    /// Where its neighbours are, if it is a page that has any.
    pub folder: Option<&'a dyn Folder>,
    /// The number of its run, if it is a categorisation in place of a page.
    pub categorised_run: Option<i32>,
    /// Whether the user named it, and not its experiment.
    pub is_named: bool,
}

/// Takes what is found in one file, from many threads at once.
pub(crate) trait Receiver: Sync {
    /// Whether the file at this path below its input is ours to read.
    fn claims(&self, below: &Path) -> bool;
    fn wants(&self, neighbour: Neighbour) -> bool;
    /// Cuts a neighbour down to what will be read of it, before it is set aside.
    fn trim(&self, neighbour: Neighbour, bytes: &mut Vec<u8>);
    /// Fails once the work is called off.
    fn go_on(&self) -> Result<()>;
    fn document(&self, document: &Document<'_>) -> Result<()>;
    /// The user has named a Parquet or Arrow file.
    fn table_file(&self, path: &Path);
    fn refuse(&self, error: Error);
    fn warn(&self, source: &str, warning: Warning);
    fn spool(&self) -> &Spool;
}

/// A file on its way to a [`Receiver`].
#[derive(Clone, Copy)]
struct Visit<'a> {
    source: &'a str,
    path: &'a Path,
    /// Whether the user named it, and so must hear if it is no report.
    named: bool,
    /// Whether it is already settled that this process reads it, and all that it holds.
    claimed: bool,
    folder: Option<&'a dyn Folder>,
    /// The archives around it. A tar and its compression are one.
    depth: usize,
    is_compressed: bool,
    /// Where the file would be if each archive around it were a folder.
    unpacked_path: &'a Path,
    /// How many names at the start of that path lie above the input.
    outer_folders: usize,
    tree: &'a Tree,
    limiter: &'a GrowthLimiter,
    receiver: &'a dyn Receiver,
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
    let folder = folder::InTree::new(&surroundings, receiver, stamp);
    let visit = Visit {
        source: &source,
        path: &found.path,
        named: found.below.is_none(),
        claimed: found.below.is_some(),
        folder: Some(&folder),
        depth: 0,
        is_compressed: false,
        unpacked_path: &found.path,
        outer_folders: found.outer_folders,
        tree,
        limiter: &limiter,
        receiver,
    };
    if source == "-" {
        visit.settle(visit.stream(&mut limiter.packed(io::stdin().lock()), None));
        return None;
    }
    match tree.open(&found.path, surroundings.listed_about()) {
        Ok((opened, about)) => {
            folder.stamp(|stamper| {
                stamper.note("", Some(about));
                if surroundings.is_remote() || names::has_archive_name(&found.path) {
                    stamper.add_cost(SLOW_FILE_COST);
                }
            });
            let memory = expected_memory(&found.path, about.size);
            let outcome = tree
                .readers
                .with_memory(memory, || visit.opened(opened, about));
            visit.settle(outcome);
        }
        Err(cause) => visit.cannot_open(cause),
    }
    folder.into_stamps()
}

/// About the memory that reading a file of this `size` takes.
fn expected_memory(path: &Path, size: u64) -> u64 {
    match names::has_archive_name(path) {
        true => size.saturating_mul(USUAL_GROWTH).min(ARCHIVE_MEMORY_BYTES),
        false => size,
    }
}

impl Visit<'_> {
    fn opened(&self, opened: Opened, about: About) -> Result<()> {
        match opened {
            Opened::File(file) => {
                let plain_file = (about.kind == EntryKind::File).then_some((&file, about.size));
                self.stream(
                    &mut self.limiter.packed(tree::DiskReader(&file)),
                    plain_file,
                )
            }
            #[cfg(feature = "s3")]
            Opened::Object(object) => self.stream(&mut self.limiter.packed(object), None),
        }
    }

    /// Folders hold all kinds of files that are forbidden or short-lived. Such a file is refused
    /// only if its name says that it holds reports.
    fn cannot_open(&self, cause: io::Error) {
        let is_ordinary = matches!(
            cause.kind(),
            io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound
        );
        let error = unreadable(cause);
        if self.named || !is_ordinary || names::promises_reports(self.path) {
            return self.settle(Err(error));
        }
        let message = format!(
            "this file was passed over, and may be a report ({})",
            error.message()
        );
        self.receiver
            .warn(self.source, Warning::new("unreadable", message));
    }

    fn settle(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.receiver.refuse(error.in_file(self.source));
        }
    }

    /// Reads a report or unpacks an archive. `file` is the same bytes and their number, if they
    /// are on a disk.
    fn stream(&self, reader: &mut dyn Read, file: Option<(&File, u64)>) -> Result<()> {
        let size = file.map(|(_, size)| size);
        let mut start = Vec::new();
        if let Some((file, _)) = file {
            start = readers::off_core(|| read_start(file)).map_err(unreadable)?;
            self.limiter.count_packed(start.len() as u64);
        }
        fill_to(512, &mut start, reader)?;
        if self.named && (start.starts_with(b"PAR1") || start.starts_with(b"ARROW1")) {
            return self.table_file(file.is_some());
        }
        match Packing::of(&start) {
            Some(packing) => self.unpack(packing, &mut start.chain(reader), file),
            None => self.report(start, reader, size),
        }
    }

    fn table_file(&self, is_on_disk: bool) -> Result<()> {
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
        file: Option<(&File, u64)>,
    ) -> Result<()> {
        if self.named && names::is_spreadsheet(self.path) {
            let reason = "ovq reads no spreadsheet; give it the experiment's folder, or the topology table saved as CSV";
            self.receiver.warn(self.source, no_run(reason));
            return Ok(());
        }
        let is_tar = matches!(packing, Packing::Tar);
        if !self.named && !names::is_worth_unpacking(self.path, &packing) {
            return Ok(());
        }
        let depth = self.depth + usize::from(!(is_tar && self.is_compressed));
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
            Packing::Tar => archive::tar(&inner, reader),
            Packing::Zip => archive::zip(&inner, reader, file),
            Packing::Stream(codec) => {
                let decoder = codec.decoder(reader).map_err(unreadable)?;
                inner.stream(&mut self.limiter.unpacked(decoder), None)
            }
        }
    }

    fn report(&self, mut bytes: Vec<u8>, reader: &mut dyn Read, size: Option<u64>) -> Result<()> {
        if !self.claimed && !self.receiver.claims(self.path) {
            return Ok(());
        }
        if size != Some(bytes.len() as u64) {
            fill_to(SNIFF_BYTES, &mut bytes, reader)?;
        }
        let is_whole = (bytes.len() as u64) < SNIFF_BYTES;
        let start = parse::decode(&bytes);
        let categorised_run = names::categorised_run(self.path);
        if categorised_run.is_none()
            && (self.is_index_without_runs(&start) || !self.is_worth_reading(&start, is_whole)?)
        {
            return Ok(());
        }
        let folder = self
            .folder
            .filter(|_| names::has_neighbours(self.path) || categorised_run.is_some());
        let hand_over = |text: &str| {
            self.receiver.document(&Document {
                source: self.source,
                text,
                folder,
                categorised_run,
                is_named: self.named,
            })
        };
        if is_whole {
            return hand_over(&start);
        }
        if let Some(size @ SLIM_FROM_BYTES..) = size
            && bytes.trim_ascii_start().starts_with(b"<")
        {
            limiter::within_limit(size).map_err(unreadable)?;
            let keeps_links = folder.is_some_and(|folder| folder.may_have_folder("topo/"));
            bytes = html::slim::read(&mut bytes.chain(reader), keeps_links).map_err(unreadable)?;
        } else {
            self.limiter
                .read_rest(reader, &mut bytes, size)
                .map_err(unreadable)?;
        }
        hand_over(&parse::decode(&bytes))
    }

    /// An index.html comes here only if nothing beside it has runs. Says so, if it is ONE View's.
    fn is_index_without_runs(&self, start: &str) -> bool {
        let is_index = names::is_index(self.path) && !resembles_report(start);
        let reason = is_index.then(|| experiment::why_no_run(start)).flatten();
        reason
            .inspect(|reason| self.receiver.warn(self.source, no_run(reason)))
            .is_some()
    }

    /// Judges a file by its name and its `start`, which may be the whole of it.
    fn is_worth_reading(&self, start: &str, is_whole: bool) -> Result<bool> {
        let is_demanded = self.named || names::is_page(self.path);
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

/// Reads on until `bytes` has `len` bytes, or the input ends.
fn fill_to(len: u64, bytes: &mut Vec<u8>, reader: &mut dyn Read) -> Result<()> {
    let lacking = len.saturating_sub(bytes.len() as u64);
    reader
        .take(lacking)
        .read_to_end(bytes)
        .map(drop)
        .map_err(unreadable)
}

fn resembles_report(start: &str) -> bool {
    !start.chars().take(512).any(|c| c == '\0') && parse::resembles_report(start)
}

fn unreadable(cause: io::Error) -> Error {
    // A full TMPDIR is not the input's fault.
    let cause = match cause.downcast::<Error>() {
        Ok(error) => return error,
        Err(cause) => cause,
    };
    let (message, hint) = match cause.kind() {
        io::ErrorKind::FileTooLarge => {
            return Error::input(cause.to_string())
                .with_hint("if it is real, unpack it or split it");
        }
        io::ErrorKind::UnexpectedEof => (
            "the archive is cut short",
            "fetch it again, and ingest it again",
        ),
        io::ErrorKind::InvalidData => ("the archive is damaged", "fetch or pack it again"),
        _ => return Error::input("cannot be read").because(cause),
    };
    Error::input(message).because(cause).with_hint(hint)
}

/// Whether the plain file or the object at `path` is one that ovq would read reports from.
pub(crate) fn is_report_or_archive(tree: &Tree, path: &Path) -> bool {
    if !is_remote(path) && !path.is_file() {
        return false;
    }
    let mut file = match tree.open_plain(path, None) {
        Ok((file, _)) => file,
        // An archived report cannot be read, but it can be overwritten.
        Err(_) => return names::is_page(path) && tree.is(path, EntryKind::File),
    };
    let mut start = Vec::new();
    if fill_to(SNIFF_BYTES, &mut start, &mut file).is_err() {
        return false;
    }
    match Packing::of(&start) {
        Some(_) => names::has_archive_name(path) || names::has_neighbours(path),
        None => resembles_report(&parse::decode(&start)),
    }
}
