//! What goes to standard error. All of it may quote a report, so all of it is made printable.

use console::Style;
use ovq::{Error, ErrorKind, printable};
use std::io::{self, Write};

fn line(label: &str, style: Style, text: &str) {
    let _ = writeln!(io::stderr(), "{}{}", style.for_stderr().apply_to(label), printable(text));
}

/// Ends a command whose reasons for failing have been printed.
pub(super) fn already_told() -> Error {
    Error::new(ErrorKind::Input, "")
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
    line("note: ", Style::new().cyan(), text);
}

pub(super) fn say(text: &str) {
    line("", Style::new(), text);
}

/// `1 run`, `2 runs`.
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
