//! The options that say where a result goes, and in which format.

use super::{Status, messages};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::Term;
use ovq::{Error, ErrorKind, Format, Result, Screen, Table, printable};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Output {
    /// How to write the result [default: by the extension of FILE, else table]
    #[arg(short, long, ignore_case = true, value_parser = format_parser())]
    pub format: Option<Format>,
    /// Write to FILE or s3://bucket/key; - is standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::names()).try_map(|name| name.parse::<Format>())
}

/// An [`Output`] that has been checked.
pub(super) struct Target<'a> {
    pub format: Format,
    file: Option<&'a Path>,
}

impl Output {
    pub fn target(&self) -> Result<Target<'_>> {
        let file = self.output.as_deref().filter(|path| *path != "-");
        let format = match (self.format, file) {
            (Some(format), _) => format,
            (None, None) => Format::Table,
            (None, Some(path)) => Format::of_path(path).ok_or_else(|| {
                Error::new(
                    ErrorKind::Usage,
                    format!("the name {} does not say which format to write", path.display()),
                )
                .with_hint(
                    "end it in .parquet, .arrow, .csv, .json, .jsonl or .md, or give --format",
                )
            })?,
        };
        if format.is_binary() && file.is_none() && io::stdout().is_terminal() {
            return Err(Error::new(
                ErrorKind::Usage,
                "this format is binary, and the output is a terminal",
            )
            .with_hint("give -o FILE, or pipe it"));
        }
        Ok(Target { format, file })
    }
}

impl Target<'_> {
    pub fn is_for_people(&self) -> bool {
        matches!(self.format, Format::Table | Format::Markdown)
    }

    pub fn screen(&self) -> Screen {
        if self.file.is_some() {
            return Screen::default();
        }
        let screen = Screen::default().color(console::colors_enabled());
        let size = Some(Term::stdout()).filter(Term::is_term).map(|terminal| terminal.size());
        let screen = size
            .map_or(screen, |(lines, columns)| screen.height(lines.into()).width(columns.into()));
        std::env::var("COLUMNS")
            .ok()
            .and_then(|columns| columns.parse().ok())
            .filter(|&columns| columns > 0)
            .map_or(screen, |columns| screen.width(columns))
    }

    pub fn write(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
        match self.file {
            Some(path) => ovq::write_file(path, write),
            None => to_stdout(self.format != Format::Table, write),
        }
    }

    pub fn text(&self, text: &str) -> Result<()> {
        self.write(|out| out.write_all(text.as_bytes()).map_err(cannot_write))
    }

    /// Writes the table, and its notes to standard error.
    pub fn table(&self, table: &Table) -> Result<()> {
        self.write(|out| {
            if self.format == Format::Table {
                table.print(&self.screen(), out)
            } else {
                table.write(self.format, out)
            }
        })?;
        // Markdown has them below the table.
        if self.format != Format::Markdown || self.file.is_some() {
            table.notes().iter().for_each(|note| messages::note(note));
        }
        Ok(())
    }
}

fn cannot_write(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the result: {cause}"))
}

/// A reader that has gone, as after `| head`, is no failure.
fn to_stdout(
    is_verbatim: bool,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let stdout =
        Stdout { is_closed: false, must_escape: is_verbatim && io::stdout().is_terminal() };
    let mut out = BufWriter::with_capacity(1 << 16, stdout);
    let outcome = write(&mut out).and_then(|()| out.flush().map_err(cannot_write));
    if out.get_ref().is_closed { Ok(()) } else { outcome }
}

struct Stdout {
    is_closed: bool,
    /// Whether CSV or JSON, which keep control characters, is going to a terminal.
    must_escape: bool,
}

impl Stdout {
    fn watch<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = match self.must_escape {
            true => io::stdout().write_all(
                String::from_utf8_lossy(bytes)
                    .split('\n')
                    .map(printable)
                    .collect::<Vec<_>>()
                    .join("\n")
                    .as_bytes(),
            ),
            false => io::stdout().write_all(bytes),
        };
        self.watch(outcome).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.watch(io::stdout().flush())
    }
}

/// Writes a command's whole result to standard output.
pub(super) fn print(bytes: &[u8]) -> Result<Status> {
    to_stdout(false, |out| out.write_all(bytes).map_err(cannot_write)).map(|()| Status::Done)
}
