//! Folders, archives and standard input to named texts and their neighbours.

mod archive;
mod folder;
mod layout;
mod meter;
mod packing;
mod walk;

pub(crate) use folder::Folder;
pub(crate) use walk::{Found, walk};

use crate::base::error::{Error, Result};
use crate::base::limits::{ARCHIVE_DEPTH, SNIFF_BYTES};
use crate::input::parse;
use crate::base::spool::Spool;
use meter::Meter;
use packing::Packing;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A file that is meant as a report.
pub(crate) struct Document<'a> {
    pub source: &'a str,
    pub text: &'a str,
    /// Where its neighbours are, if it is a page that has any.
    pub folder: Option<&'a dyn Folder>,
}

/// Takes what is found, from many threads at once.
pub(crate) trait Receiver: Sync {
    /// Whether the file at this path below its input is ours to read.
    fn claims(&self, below: &Path) -> bool;
    fn document(&self, document: &Document<'_>) -> Result<()>;
    fn refuse(&self, error: Error);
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
    depth: usize,
    meter: &'a Meter,
    receiver: &'a dyn Receiver,
}

/// Hands every report in `found` to `receiver`.
pub(crate) fn read(found: &Found, receiver: &dyn Receiver) {
    if found.below.as_ref().is_some_and(|below| !receiver.claims(below)) {
        return;
    }
    let source = found.path.to_string_lossy();
    let (meter, folder) = (Meter::default(), folder::OnDisk(&found.path));
    let (named, claimed) = (found.below.is_none(), found.below.is_some());
    let visit = Visit {
        source: &source,
        path: &found.path,
        named,
        claimed,
        folder: Some(&folder),
        depth: 0,
        meter: &meter,
        receiver,
    };
    visit.settle(if source == "-" {
        visit.stream(&mut meter.packed(io::stdin().lock()), None)
    } else {
        File::open(&found.path)
            .map_err(unreadable)
            .and_then(|file| visit.stream(&mut meter.packed(&file), Some(&file)))
    });
}

impl Visit<'_> {
    fn settle(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.receiver.refuse(error.in_file(self.source));
        }
    }

    /// Reads a report or unpacks an archive. `file` is the same bytes, if they are on a disk.
    fn stream(&self, reader: &mut dyn Read, file: Option<&File>) -> Result<()> {
        let size = file
            .and_then(|file| file.metadata().ok())
            .filter(|about| about.is_file())
            .map(|about| about.len());
        // Most reports take one system call this way; `read_to_end` would take several.
        let mut start = vec![0; size.unwrap_or(0).min(SNIFF_BYTES) as usize];
        reader.read_exact(&mut start).map_err(unreadable)?;
        fill_to(512, &mut start, reader)?;
        let Some(packing) = Packing::of(&start) else { return self.report(start, reader, size) };
        if !self.named && !layout::has_archive_name(self.path) {
            return Ok(());
        }
        if self.depth >= 2 * ARCHIVE_DEPTH {
            return Err(Error::input(format!(
                "archives are nested past the limit of {ARCHIVE_DEPTH}"
            ))
            .with_hint("unpack the outer ones"));
        }
        let mut whole = start.chain(reader);
        let inner = Visit { depth: self.depth + 1, ..*self };
        match packing {
            Packing::Tar => archive::tar(&inner, &mut whole),
            Packing::Zip => archive::zip(&inner, &mut whole, file.zip(size)),
            Packing::Stream(codec) => {
                let decoder = codec.decoder(whole).map_err(unreadable)?;
                inner.stream(&mut self.meter.unpacked(decoder), None)
            }
        }
    }

    fn report(&self, mut bytes: Vec<u8>, reader: &mut dyn Read, size: Option<u64>) -> Result<()> {
        if !self.claimed && !self.receiver.claims(self.path) {
            return Ok(());
        }
        fill_to(SNIFF_BYTES, &mut bytes, reader)?;
        let is_whole = (bytes.len() as u64) < SNIFF_BYTES;
        let demanded = self.named || layout::is_page(self.path);
        if (!demanded || !is_whole) && !resembles_report(&bytes) {
            if !demanded {
                return Ok(());
            }
            // Only text is worth reading further.
            if parse::decode(&bytes).contains('\0') {
                return Err(parse::no_report());
            }
        }
        if !is_whole {
            self.meter.read_rest(reader, &mut bytes, size).map_err(unreadable)?;
        }
        let folder = self.folder.filter(|_| layout::has_neighbours(self.path));
        self.receiver.document(&Document {
            source: self.source,
            text: &parse::decode(&bytes),
            folder,
        })
    }
}

/// Reads on until `bytes` has `len` bytes, or the input ends.
fn fill_to(len: u64, bytes: &mut Vec<u8>, reader: &mut dyn Read) -> Result<()> {
    reader
        .take(len.saturating_sub(bytes.len() as u64))
        .read_to_end(bytes)
        .map(drop)
        .map_err(unreadable)
}

fn resembles_report(start: &[u8]) -> bool {
    let text = parse::decode(start);
    !text.chars().take(512).any(|c| c == '\0') && parse::resembles_report(&text)
}

fn unreadable(cause: io::Error) -> Error {
    let (message, hint) = match cause.kind() {
        io::ErrorKind::FileTooLarge => {
            return Error::input(cause.to_string())
                .with_hint("if it is real, unpack it or split it");
        }
        io::ErrorKind::UnexpectedEof => {
            ("the archive is cut short", "fetch it again, then ingest it with --replace")
        }
        io::ErrorKind::InvalidData => ("the archive is damaged", "fetch or pack it again"),
        _ => return Error::input("cannot be read").because(cause),
    };
    Error::input(message).because(cause).with_hint(hint)
}
