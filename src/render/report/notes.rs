//! The notes of a result, which its command prints below the table.

use super::label;
use crate::base::error::counted;
use crate::table::WARNING;
use maud::{Markup, html};

const NOTE_WIDTH: usize = 1000;

/// Each note as a sentence that begins with `Note:` or `Warning:`.
pub(super) fn sentences(notes: &[String]) -> impl Iterator<Item = String> {
    notes.iter().map(|note| sentence(note))
}

fn sentence(note: &str) -> String {
    let note = note.trim_end_matches('.');
    match note.strip_prefix(WARNING) {
        Some(warning) => format!("Warning: {warning}."),
        None => format!("Note: {note}."),
    }
}

fn paragraph(note: &str) -> Markup {
    html! { p.note.warning[note.starts_with(WARNING)] { (label(&sentence(note), NOTE_WIDTH)) } }
}

pub(super) fn paragraphs(notes: &[String]) -> Markup {
    html! { @for note in notes { (paragraph(note)) } }
}

/// The one line of a result without data. Its notes and its `command` are folded away, so that only
/// a warning takes more room.
pub(super) fn empty_result(
    title: &str,
    reason: &str,
    notes: &[String],
    command: Option<&Markup>,
) -> Markup {
    let (warnings, others): (Vec<_>, Vec<_>) =
        notes.iter().partition(|note| note.starts_with(WARNING));
    html! {
        section.empty {
            h2 { (title) } " " p { (reason) } " "
            @if !others.is_empty() { details {
                summary { (counted(others.len(), "note")) }
                @for note in others { (paragraph(note)) }
                @if let Some(command) = command { (command) }
            } }
            @for warning in warnings { (paragraph(warning)) }
        }
    }
}
