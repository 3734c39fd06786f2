//! What goes to standard error. All of it may quote a report, so all of it is made printable.

use crate::Error;
pub(super) use crate::base::error::counted as count;
use crate::base::text::printable;
use crate::base::watcher::Watcher;
use console::Style;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn print_line(label: &str, style: Style, text: &str) {
    let _ = writeln!(
        io::stderr(),
        "{}{}",
        style.for_stderr().apply_to(label),
        printable(text)
    );
}

/// An error that ends a command and prints nothing, since its reasons have been printed already.
pub(super) fn already_told() -> Error {
    Error::input("")
}

pub(super) fn error(error: &Error) {
    if error.message().is_empty() {
        return;
    }
    print_line("error: ", Style::new().red().bold(), &error.to_string());
    let excerpt = error.excerpt().unwrap_or("").lines();
    let details = error.details().iter().map(String::as_str);
    for text in excerpt.chain(details) {
        print_line("  ", Style::new(), text);
    }
    if let Some(hint) = error.hint() {
        print_line("hint: ", Style::new().cyan(), hint);
    }
}

pub(super) fn warning(text: &str) {
    print_line("warning: ", Style::new().yellow(), text);
}

pub(super) fn note(text: &str) {
    match text.strip_prefix(crate::table::WARNING) {
        Some(text) => warning(text),
        None => print_line("note: ", Style::new().cyan(), text),
    }
}

pub(super) fn say(text: &str) {
    print_line("", Style::new(), text);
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
    for text in table.notes() {
        note(text);
    }
}

/// Warns if a file was written that the file system could not sync.
pub(super) fn warn_of_unsynced_files() {
    if let Some(warning) = crate::store::sync_warning() {
        note(warning);
    }
}
