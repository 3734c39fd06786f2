//! Finds the reports in folders, buckets, archives and standard input, and the files around them.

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
mod visit;
mod walk;

pub(crate) use exclusions::Exclusions;
pub(crate) use experiment::{ABORTED, NO_THREAD, is_of_report, no_run};
pub(crate) use folder::Folder;
pub(crate) use neighbour::{Need, Neighbour};
pub(crate) use stamps::Stamps;
pub(crate) use tree::{Tree, is_remote};
pub(crate) use visit::read;
pub(crate) use walk::{Found, Visitor, is_excluded_input, walk};

use super::parse;
use crate::base::error::{Error, Result, Warning};
use crate::base::limits::SNIFF_BYTES;
use crate::base::spool::Spool;
use listing::EntryKind;
use packing::Packing;
use std::io::{self, Read};
use std::path::Path;

/// This much of a file shows whether it is text, or which kind of archive it is.
const HEAD_BYTES: u64 = 512;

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
    !start.chars().take(HEAD_BYTES as usize).any(|c| c == '\0') && parse::resembles_report(start)
}

fn unreadable(cause: io::Error) -> Error {
    // The cause may already be an error of ovq's, as for a full TMPDIR or a forbidden object.
    let cause = match cause.downcast::<Error>() {
        Ok(error) => return error,
        Err(cause) => cause,
    };
    match cause.kind() {
        io::ErrorKind::FileTooLarge => {
            Error::input(cause.to_string()).with_hint("if it is real, unpack it or split it")
        }
        io::ErrorKind::UnexpectedEof => Error::input("the archive is cut short")
            .because(cause)
            .with_hint("fetch it again, and ingest it again"),
        io::ErrorKind::InvalidData => Error::input("the archive is damaged")
            .because(cause)
            .with_hint("fetch or pack it again"),
        io::ErrorKind::PermissionDenied => Error::input("cannot be read")
            .because(cause)
            .with_hint("ask its owner for the right to read it, or leave it out with --exclude"),
        _ => Error::input("cannot be read").because(cause),
    }
}

/// Whether the plain file or the object at `path` is one that ovq would read reports from.
pub(crate) fn is_report_or_archive(tree: &Tree, path: &Path) -> bool {
    if !is_remote(path) && !path.is_file() {
        return false;
    }
    let mut file = match tree.open_plain(path, None) {
        Ok((file, _)) => file,
        // An archived report cannot be read, but it can be overwritten.
        Err(_) => {
            return (names::is_page(path) || names::has_archive_name(path))
                && tree.is(path, EntryKind::File);
        }
    };
    let mut start = Vec::new();
    if fill_to(SNIFF_BYTES, &mut start, &mut file).is_err() {
        return false;
    }
    match Packing::detect(&start) {
        Some(_) => names::has_archive_name(path) || names::has_neighbours(path),
        None => resembles_report(&parse::decode(&start)),
    }
}
