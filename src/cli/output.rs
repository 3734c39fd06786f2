//! The options that say where a result goes, and in which format.

use super::{Status, messages};
use crate::api::convert::names_dataset;
use crate::api::outputs::check_output;
use crate::base::text::printable;
use crate::base::{cleanup, locked};
use crate::store::destination::write_file;
use crate::{Error, ErrorKind, Format, Result, Screen, Table};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::Term;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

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
    /// Whether the file is to hold a chart, and not the table.
    pub is_chart: bool,
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| {
        extensions
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    })
}

/// Formats that a name can promise, and that ovq writes nowhere.
pub(super) const PICTURES: [&str; 9] = [
    "png", "jpg", "jpeg", "gif", "webp", "pdf", "eps", "ps", "tiff",
];

/// The files that the command reads, which its output must spare.
static READ: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) fn spare(paths: impl IntoIterator<Item = PathBuf>) {
    let named = |path: PathBuf| {
        if path == *"-" {
            "/dev/stdin".into()
        } else {
            path
        }
    };
    locked(&READ).extend(paths.into_iter().map(named));
}

/// Lets Ctrl-C and `kill` take unfinished work with them.
pub(super) fn clean_up_on_signals() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else {
        return;
    };
    let watch = move || {
        for signal in signals.forever() {
            cleanup::clear_all_and(|| {
                drop(signal_hook::low_level::emulate_default_handler(signal))
            });
        }
    };
    if std::thread::Builder::new().spawn(watch).is_err() {
        // The signals must still end the process.
        for signal in [SIGINT, SIGTERM] {
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()));
        }
    }
}

impl Output {
    /// Whether the user has named a format or a file.
    pub fn is_asked_for(&self) -> bool {
        self.format.is_some() || self.output.is_some()
    }

    /// Whether to write a table that only tells what a command did.
    pub fn is_wanted(&self) -> bool {
        self.is_asked_for() || !messages::is_quiet()
    }

    /// For the commands that can draw: a name that ends in `.svg` asks for the chart.
    pub fn target_or_chart(&self) -> Result<Target<'_>> {
        match self.output.as_deref().filter(|_| self.format.is_none()) {
            Some(path) if has_extension(path, &["svg"]) => Ok(Target {
                format: Format::Table,
                file: Some(path),
                is_chart: true,
            }),
            Some(path) if has_extension(path, &PICTURES) => {
                Err(Error::usage("charts are written only as SVG")
                    .with_hint("end the name in .svg"))
            }
            _ => self.target(),
        }
    }

    pub fn target(&self) -> Result<Target<'_>> {
        let file = self.output.as_deref().filter(|path| *path != "-");
        if let Some(folder) = file.filter(|path| names_dataset(path)) {
            let message = format!("{} is the name of a folder", folder.display());
            return Err(Error::usage(message)
                .with_hint("name one file; only `ovq convert` writes a folder of files"));
        }
        let format = match (self.format, file) {
            (Some(format), _) => format,
            (None, None) => Format::Table,
            (None, Some(path)) => Format::of_path(path).ok_or_else(|| {
                let message = format!(
                    "the name {} does not say which format to write",
                    path.display()
                );
                let hint =
                    "end it in .parquet, .arrow, .csv, .json, .jsonl or .md, or give --format";
                Error::usage(message).with_hint(hint)
            })?,
        };
        if format.is_binary() && file.is_none() && io::stdout().is_terminal() {
            return Err(
                Error::usage("this format is binary, and the output is a terminal")
                    .with_hint("give -o FILE, or pipe the output into another program"),
            );
        }
        file.map(|path| check_output(path, &[])).transpose()?;
        Ok(Target {
            format,
            file,
            is_chart: false,
        })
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
        let size = Some(Term::stdout())
            .filter(Term::is_term)
            .map(|terminal| terminal.size());
        let screen = size.map_or(screen, |(lines, columns)| {
            screen.height(lines.into()).width(columns.into())
        });
        let columns = std::env::var("COLUMNS")
            .ok()
            .and_then(|columns| columns.parse().ok());
        columns
            .filter(|&columns| columns > 0)
            .map_or(screen, |columns| screen.width(columns))
    }

    pub fn write(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
        match self.file {
            Some(path) => {
                check_output(path, &locked(&READ))?;
                clean_up_on_signals();
                write_file(path, write)?;
                crate::store::sync_warning().inspect(|warning| messages::note(warning));
                Ok(())
            }
            None => to_stdout(self.format != Format::Table, write),
        }
    }

    pub fn text(&self, text: &str) -> Result<()> {
        self.write(|out| out.write_all(text.as_bytes()).map_err(cannot_write))
    }

    pub fn table_or_chart(&self, table: &Table, chart: Option<String>) -> Result<()> {
        let Some(chart) = chart else {
            return self.table(table);
        };
        messages::notes(table);
        self.text(&chart)
    }

    /// Writes the table or its chart, and its notes to standard error.
    pub fn table(&self, table: &Table) -> Result<()> {
        if self.is_chart {
            return self.table_or_chart(table, Some(table.to_svg()?));
        }
        self.write(|out| match self.format {
            Format::Table => table.print(&self.screen(), out),
            other => table.write(other, out),
        })?;
        // Markdown has them below the table.
        if self.format != Format::Markdown || self.file.is_some() {
            messages::notes(table);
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
    let stdout = Stdout {
        is_closed: false,
        must_escape: is_verbatim && io::stdout().is_terminal(),
    };
    let mut out = BufWriter::with_capacity(1 << 16, stdout);
    let outcome = write(&mut out).and_then(|()| out.flush().map_err(cannot_write));
    if out.get_ref().is_closed {
        Ok(())
    } else {
        outcome
    }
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
            true => {
                let text = String::from_utf8_lossy(bytes);
                write!(
                    io::stdout(),
                    "{}",
                    itertools::join(text.split('\n').map(printable), "\n")
                )
            }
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
