//! Turns tables and findings into bytes. The formats for programs keep every digit, and those for
//! people round and fit. Nothing here judges a run: it only draws what an analysis found.

#[cfg(feature = "query")]
pub(crate) mod advice;
mod cells;
#[cfg(feature = "query")]
pub(crate) mod comparison;
pub(crate) mod data;
mod fit;
#[cfg(feature = "query")]
pub(crate) mod gate;
#[cfg(feature = "query")]
mod info;
#[cfg(feature = "query")]
mod keys;
mod markdown;
mod opening;
#[cfg(feature = "query")]
pub(crate) mod portrait;
#[cfg(feature = "query")]
pub(crate) mod rank;
pub(crate) mod reference;
#[cfg(feature = "report")]
pub(crate) mod report;
#[cfg(feature = "query")]
pub(crate) mod scaling;
mod symbols;
mod terminal;
#[cfg(feature = "query")]
pub(crate) mod trend;

pub use terminal::Screen;

use crate::base::error::{Doing, Error, Result, quoted};
use crate::table::Table;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

const WRITE: &str = "write the result";

/// A way to write a [`Table`]. `FromStr` takes the names that `--format` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned, rounded text.
    Table,
    /// CSV, in which text that a spreadsheet would take for a formula gets a leading `'`.
    Csv,
    /// One array of objects.
    Json,
    /// An object on each line.
    Jsonl,
    /// A rounded table for a pull request.
    Markdown,
    /// Parquet with zstd.
    Parquet,
    /// An Arrow IPC file.
    Arrow,
}

impl Format {
    /// Each format with its name, then its other file extensions.
    const NAMES: [(Self, &[&str]); 7] = [
        (Self::Table, &["table", "txt"]),
        (Self::Csv, &["csv"]),
        (Self::Json, &["json"]),
        (Self::Jsonl, &["jsonl", "ndjson"]),
        (Self::Markdown, &["markdown", "md"]),
        (Self::Parquet, &["parquet"]),
        (Self::Arrow, &["arrow", "ipc", "feather"]),
    ];

    /// The name of every format.
    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        Self::NAMES.iter().map(|(_, names)| names[0])
    }

    /// The format that a file's extension stands for.
    pub(crate) fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        path.as_ref().extension()?.to_str()?.parse().ok()
    }

    /// Whether it is unfit for a terminal.
    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        for (format, names) in Self::NAMES {
            if names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                return Ok(format);
            }
        }
        Err(Error::usage(format!("there is no format {}", quoted(name))))
    }
}

impl Table {
    /// Writes the table in any format, with no limit on its width or length.
    pub fn write(&self, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
        match format {
            Format::Table => self.print(&Screen::default(), out),
            Format::Markdown => {
                self.presentation.opening.write_markdown(out).doing(WRITE)?;
                markdown::write(self, out).doing(WRITE)
            }
            _ => data::write(self.batches(), format, out),
        }
    }

    /// Writes aligned text that fits `screen`.
    pub fn print(&self, screen: &Screen, out: &mut dyn Write) -> Result<()> {
        let opening = &self.presentation.opening;
        opening.write_text(screen, out).doing(WRITE)?;
        terminal::write(self.for_people(), screen, out).doing(WRITE)
    }

    pub(crate) fn rendered(&self, screen: &Screen) -> String {
        let mut text = Vec::new();
        // Writing to memory cannot fail.
        let _ = self.print(screen, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered(&Screen::default()))
    }
}
