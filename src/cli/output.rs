//! The options that say where a result goes, and in which format.

use super::stdout::{self, cannot_write};
use super::{Status, messages};
use crate::api::convert::names_dataset;
use crate::api::outputs::check_output;
use crate::base::{cleanup, locked};
use crate::store::destination::write_file;
use crate::{Error, Format, Result, Screen, Table};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::Term;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io::{self, IsTerminal, Write};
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

/// The files that the command reads, which its output must not replace.
static READ_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Keeps the output from replacing these files.
pub(super) fn spare(paths: impl IntoIterator<Item = PathBuf>) {
    let mut read_files = locked(&READ_FILES);
    for path in paths {
        let is_stdin = path == *"-";
        read_files.push(if is_stdin { "/dev/stdin".into() } else { path });
    }
}

/// From now on, Ctrl-C and `kill` delete unfinished files before they end the process.
pub(super) fn clean_up_on_signals() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else {
        return;
    };
    let watcher = std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            cleanup::clear_all_and(|| {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
    if watcher.is_err() {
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
            (None, Some(path)) => format_of_name(path)?,
        };
        if format.is_binary() && file.is_none() && io::stdout().is_terminal() {
            return Err(
                Error::usage("this format is binary, and the output is a terminal")
                    .with_hint("give -o FILE, or pipe the output into another program"),
            );
        }
        if let Some(path) = file {
            check_output(path, &[])?;
        }
        Ok(Target {
            format,
            file,
            is_chart: false,
        })
    }
}

fn format_of_name(path: &Path) -> Result<Format> {
    if has_extension(path, &["svg"]) {
        return Err(Error::usage("this result has no chart")
            .with_hint("to write its table, end the name in .md, .csv, .json or .parquet"));
    }
    Format::of_path(path).ok_or_else(|| {
        let name = path.display();
        Error::usage(format!(
            "the name {name} does not say which format to write"
        ))
        .with_hint("end it in .parquet, .arrow, .csv, .json, .jsonl or .md, or give --format")
    })
}

impl Target<'_> {
    pub fn is_for_people(&self) -> bool {
        matches!(self.format, Format::Table | Format::Markdown)
    }

    /// Whether people read the result in the same place as the messages, such as one terminal or log.
    pub fn is_beside_messages(&self) -> bool {
        let (Ok(out), Ok(err)) = (
            rustix::fs::fstat(io::stdout()),
            rustix::fs::fstat(io::stderr()),
        ) else {
            return false;
        };
        let is_same_file = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
        self.file.is_none() && self.is_for_people() && is_same_file
    }

    pub fn screen(&self) -> Screen {
        if self.file.is_some() {
            return Screen::default();
        }
        let mut screen = Screen::default().color(console::colors_enabled());
        let terminal = Term::stdout();
        if terminal.is_term() {
            let (lines, columns) = terminal.size();
            screen = screen.height(lines.into()).width(columns.into());
        }
        if let Ok(columns) = std::env::var("COLUMNS")
            && let Ok(columns @ 1..) = columns.parse::<usize>()
        {
            screen = screen.width(columns);
        }
        screen
    }

    pub fn write(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
        let Some(path) = self.file else {
            return stdout::write(self.format != Format::Table, write);
        };
        check_output(path, &locked(&READ_FILES))?;
        clean_up_on_signals();
        write_file(path, write)?;
        messages::warn_of_unsynced_files();
        Ok(())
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

/// Writes a command's whole result to standard output.
pub(super) fn print(bytes: &[u8]) -> Result<Status> {
    stdout::write(false, |out| out.write_all(bytes).map_err(cannot_write))?;
    Ok(Status::Done)
}
