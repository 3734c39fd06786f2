//! A table as a piece of HTML for a notebook, with its chart if it has one.

use crate::base::text::printable;
use crate::render::cells::Rounded;
use crate::table::Table;
use maud::{Markup, PreEscaped, html};

pub(crate) fn table(result: &Table, most_rows: usize) -> String {
    let table = result.for_people();
    let columns = Rounded::columns(table);
    let shown_rows = table.len().min(most_rows);
    let headline = &result.presentation.opening.headline;
    let footnotes = table.presentation.footnotes.iter().chain(&result.notes);
    let markup = html! {
        @if let Some(headline) = headline { p { b { (printable(headline)) } } }
        table {
            thead { tr { @for column in &columns { th { (printable(column.title)) } } } }
            tbody { @for row in 0..shown_rows { (row_with_its_lines(table, &columns, row)) } }
        }
        @if shown_rows < table.len() { p { (shown_rows) " of " (table.len()) " rows shown." } }
        @for line in footnotes { p { (printable(line)) } }
        @if let Ok(chart) = result.to_svg() { (PreEscaped(chart)) }
    };
    markup.into_string()
}

/// A row, below the caption of a section that it begins, and above the conclusion of one that it ends.
fn row_with_its_lines(table: &Table, columns: &[Rounded<'_>], row: usize) -> Markup {
    let captions = table.presentation.captions.iter();
    let conclusions = table.presentation.conclusions.iter();
    html! {
        @for caption in captions.filter(|caption| caption.first_row == row) {
            tr { th colspan=(columns.len()) style="text-align:left" { (printable(&caption.text)) } }
        }
        tr { @for column in columns { td { (column.text(row)) } } }
        @for conclusion in conclusions.filter(|conclusion| conclusion.last_row == row) {
            tr { td colspan=(columns.len()) style="text-align:left" { (printable(&conclusion.text)) } }
        }
    }
}
