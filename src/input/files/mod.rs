//! Folders, buckets, archives and standard input to named texts and their neighbours.

mod archive;
#[cfg(feature = "s3")]
mod bucket;
mod experiment;
mod folder;
mod limiter;
mod members;
mod names;
mod neighbour;
mod packing;
mod stamps;
mod tree;
mod walk;

pub(crate) use experiment::{is_of_report, no_run};
pub(crate) use folder::Folder;
pub(crate) use neighbour::{Need, Neighbour};
pub(crate) use stamps::Stamps;
pub(crate) use tree::{Tree, is_remote, side_by_side};
pub(crate) use walk::{Found, Visitor, walk};

use super::parse::{self, html};
use crate::base::error::{Error, Result, Warning};
use crate::base::limits::{ARCHIVE_DEPTH, MIB, SNIFF_BYTES};
use crate::base::spool::Spool;
use limiter::GrowthLimiter;
use packing::Packing;
use rustix::buffer::spare_capacity;
use rustix::io::retry_on_intr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A page of this size loses its styling as it is read, so that a tenth of it is in memory.
const SLIM_FROM_BYTES: u64 = 64 * MIB;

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
    let folder = folder::InTree {
        tree,
        page: &found.path,
        stamper: stamp.then(Default::default),
    };
    let visit = Visit {
        source: &source,
        path: &found.path,
        named: found.below.is_none(),
        claimed: found.below.is_some(),
        folder: Some(&folder),
        depth: 0,
        is_compressed: false,
        limiter: &limiter,
        receiver,
    };
    if source == "-" {
        visit.settle(visit.stream(&mut limiter.packed(io::stdin().lock()), None));
        return None;
    }
    let read_file = || {
        folder.note_own_folder();
        if let Some((object, about)) = tree.object(&found.path) {
            folder.note("", Some(about));
            return visit.stream(&mut limiter.packed(object), None);
        }
        let file = File::open(&found.path).map_err(unreadable)?;
        let about = tree::About::from(file.metadata().map_err(unreadable)?);
        folder.note("", Some(about));
        let is_plain = about.kind == tree::EntryKind::File;
        visit.stream(
            &mut limiter.packed(&file),
            is_plain.then_some((&file, about.size)),
        )
    };
    visit.settle(read_file());
    folder.stamper?.into_inner().ok()?.finish()
}

impl Visit<'_> {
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
            start = read_start(file).map_err(unreadable)?;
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
            self.receiver.warn(self.source, no_run(self.source, reason));
            return Ok(());
        }
        let is_tar = matches!(packing, Packing::Tar);
        let is_unnamed_stream =
            matches!(packing, Packing::Stream(_)) && self.path.extension().is_none();
        if !(self.named || is_tar || is_unnamed_stream || names::has_archive_name(self.path)) {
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
        let reason = is_index
            .then(|| experiment::reason_of_index(start))
            .flatten();
        reason
            .inspect(|reason| self.receiver.warn(self.source, no_run(self.source, reason)))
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
        Ok(own) => return own,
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

/// Whether the plain file at `path` is one that ovq would read reports from.
pub(crate) fn is_report_or_archive(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path)
            .is_ok_and(|mut file| fill_to(SNIFF_BYTES, &mut start, &mut file).is_ok());
    is_read
        && (resembles_report(&parse::decode(&start))
            || Packing::of(&start).is_some() && names::has_archive_name(path))
}
