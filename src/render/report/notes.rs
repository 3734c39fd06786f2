//! The notes of a result, as the command prints them below its table.

use super::label;
use crate::table::{Table, WARNING};
use maud::{Markup, html};

const NOTE_WIDTH: usize = 1000;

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

pub(super) fn paragraphs(notes: &[String]) -> Markup {
    html! {
        @for note in notes {
            p.note.warning[note.starts_with(WARNING)] { (label(&sentence(note), NOTE_WIDTH)) }
        }
    }
}
