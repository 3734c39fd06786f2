//! The notes of a result, as the command prints them below its table.

use crate::table::{Table, WARNING};

/// Each note as a sentence that begins with `Note:` or `Warning:`.
pub(super) fn sentences(result: &Table) -> impl Iterator<Item = String> {
    result.notes.iter().map(|note| sentence(note))
}

fn sentence(note: &str) -> String {
    let note = note.trim_end_matches('.');
    match note.strip_prefix(WARNING) {
        Some(warning) => format!("Warning: {warning}."),
        None => format!("Note: {note}."),
    }
}
