//! What goes to standard error. All of it may quote a report, so all of it is made printable.

use crate::Error;
pub(super) use crate::base::error::counted as count;
use crate::base::text::printable;
use crate::base::watcher::Watcher;
use console::Style;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn line(label: &str, style: Style, text: &str) {
    let _ = writeln!(
        io::stderr(),
        "{}{}",
        style.for_stderr().apply_to(label),
        printable(text)
    );
}

/// Ends a command whose reasons for failing have been printed.
pub(super) fn already_told() -> Error {
    Error::input("")
}

pub(super) fn error(error: &Error) {
    if error.message().is_empty() {
        return;
    }
    line("error: ", Style::new().red().bold(), &error.to_string());
    let excerpt = error.excerpt().into_iter().flat_map(str::lines);
    excerpt
        .chain(error.details().iter().map(String::as_str))
        .for_each(|text| line("  ", Style::new(), text));
    if let Some(hint) = error.hint() {
        line("hint: ", Style::new().cyan(), hint);
    }
}

pub(super) fn warning(text: &str) {
    line("warning: ", Style::new().yellow(), text);
}

pub(super) fn note(text: &str) {
    match text.strip_prefix(crate::table::WARNING) {
        Some(text) => warning(text),
        None => line("note: ", Style::new().cyan(), text),
    }
}

pub(super) fn say(text: &str) {
    line("", Style::new(), text);
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub(super) fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Relaxed);
}

pub(super) fn is_quiet() -> bool {
    IS_QUIET.load(Relaxed)
}

/// Says what a command has done, unless it is to be quiet.
pub(super) fn done(text: &str) {
    if !is_quiet() {
        say(text);
    }
}

/// Tells of waits for the lock and of upgrades, even under `--quiet`.
pub(super) fn watcher() -> Watcher {
    Watcher::new(note)
}

pub(super) fn notes(table: &crate::Table) {
    table.notes().iter().for_each(|text| note(text));
}
