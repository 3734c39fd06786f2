//! A table as a piece of HTML for a notebook, with its chart if it has one.

use crate::base::text::printable;
use crate::render::cells::Rounded;
use crate::table::Table;
use maud::{PreEscaped, html};

pub(crate) fn table(whole: &Table, most_rows: usize) -> String {
    let table = whole.for_people();
    let (columns, presentation) = (Rounded::columns(table), &table.presentation);
    let rows = table.len().min(most_rows);
    let piece = html! {
        @if let Some(headline) = &whole.presentation.opening.headline { p { b { (printable(headline)) } } }
        table {
            thead { tr { @for column in &columns { th { (printable(column.title)) } } } }
            tbody { @for row in 0..rows {
                @for (_, caption) in presentation.captions.iter().filter(|(first, _)| *first == row) {
                    tr { th colspan=(columns.len()) style="text-align:left" { (printable(caption)) } }
                }
                tr { @for column in &columns { td { (column.text(row)) } } }
                @for (_, line) in presentation.conclusions.iter().filter(|(last, _)| *last == row) {
                    tr { td colspan=(columns.len()) style="text-align:left" { (printable(line)) } }
                }
            } }
        }
        @if rows < table.len() { p { (rows) " of " (table.len()) " rows shown." } }
        @for line in presentation.footnotes.iter().chain(&whole.notes) { p { (printable(line)) } }
        @if let Ok(chart) = whole.to_svg() { (PreEscaped(chart)) }
    };
    piece.into_string()
}
