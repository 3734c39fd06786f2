//! Tables on the page. page.js lets the reader sort and filter them.

use super::{label, links};
use crate::analysis::overview::Cost;
use crate::analysis::run::RunRow;
use crate::render::advice::core_hours;
use crate::render::cells::{Rounded, Tone};
use crate::schema::{Meaning, Role, Value};
use crate::table::{Table, Tabulator, names};
use maud::{Markup, html};
use std::ops::Range;

const CELL_WIDTH: usize = 160;
const HEADING_WIDTH: usize = 80;

pub(super) const MARKS: &str = "A balance under 0.9 is marked with !, and one under 0.8 with !!.";

/// Rows that stand below one caption.
pub(super) struct Captioned<'a> {
    pub caption: &'a str,
    pub rows: Range<usize>,
}

pub(super) fn captioned_rows(table: &Table) -> Vec<Captioned<'_>> {
    let captions = &table.presentation.captions;
    let ends = captions
        .iter()
        .skip(1)
        .map(|next| next.first_row)
        .chain([table.len()]);
    let mut sections = Vec::new();
    for (caption, end) in captions.iter().zip(ends) {
        if caption.first_row < end {
            sections.push(Captioned {
                caption: &caption.text,
                rows: caption.first_row..end,
            });
        }
    }
    sections
}

pub(super) fn whole(table: &Table) -> Markup {
    rows(table, 0..table.len())
}

/// Some rows of a table, in which apps and runs are links.
pub(super) fn rows(table: &Table, rows: Range<usize>) -> Markup {
    with_cells(table, rows, |column, row| match column.value(row) {
        Value::Text(name) if column.name == "app" => links::app(name),
        Value::Text(id) if column.role == Role::RunId => links::run(id),
        _ => plain_cell(column, row),
    })
}

/// Some rows of a table, without the columns that are empty there. `cell` fills each cell.
pub(super) fn with_cells(
    table: &Table,
    rows: Range<usize>,
    cell: impl Fn(&Rounded<'_>, usize) -> Markup,
) -> Markup {
    let mut columns = Rounded::columns(table);
    columns.retain(|column| rows.clone().any(|row| !column.value(row).is_null()));
    html! {
        .table { table {
            thead { tr { @for column in &columns {
                th.text[!column.ty.is_number()] scope="col" { (heading(column.title)) }
            } } }
            tbody { @for row in rows { tr { @for column in &columns {
                td class=[cell_class(column, row)] { (cell(column, row)) }
            } } } }
        } }
    }
}

fn cell_class(column: &Rounded<'_>, row: usize) -> Option<&'static str> {
    match column.tone(row) {
        _ if !column.ty.is_number() => Some("text"),
        Tone::Poor => Some("poor"),
        Tone::Fair => Some("fair"),
        _ => None,
    }
}

pub(super) fn plain_cell(column: &Rounded<'_>, row: usize) -> Markup {
    let mut text = column.text(row);
    // Core hours span many powers of ten in one column. A cell that would read 0 gets more decimals.
    if column.name.ends_with("core_h")
        && text.parse() == Ok(0.0)
        && let Some(hours) = column.value(row).as_f64().filter(|hours| *hours > 0.0)
    {
        text = core_hours(hours);
    }
    html! { (label(&text, CELL_WIDTH)) }
}

/// These `columns` of some runs. `source` is the table that they were read from.
pub(super) fn runs(source: &Table, runs: &[&RunRow<'_>], columns: &[&str]) -> Table {
    Tabulator::new(runs)
        .keys(source, &names(columns), |&run| run)
        .finish()
}

/// A row for each name and its cost. `title` heads the names.
pub(super) fn costs(title: &str, costs: &[(impl AsRef<str>, Cost)]) -> Table {
    Tabulator::new(costs)
        .column(title, |(name, _)| name.as_ref())
        .column("runs", |(_, cost)| cost.runs as i32)
        .figure("core_h", Meaning::CORE_HOURS, |(_, cost)| cost.core_h)
        .figure("wasted_core_h", Meaning::CORE_HOURS, |(_, cost)| {
            cost.wasted_core_h
        })
        .figure("wasted_pct", Meaning::rounded(1), |(_, cost)| {
            cost.wasted_pct()
        })
        .finish()
}

/// Names with their percentages of the time, as figures and as bars.
pub(super) fn shares(title: &str, shares: &[(impl AsRef<str>, f64)]) -> Markup {
    let table = Tabulator::new(shares)
        .column(title, |(name, _)| name.as_ref())
        .figure("time_pct", Meaning::rounded(1), |(_, percent)| *percent)
        .finish();
    with_cells(&table, 0..table.len(), |column, row| {
        if !column.ty.is_number() {
            return plain_cell(column, row);
        }
        let percent = column.text(row);
        html! { meter max="100" value=(percent) aria-hidden="true" {} span { (percent) } }
    })
}

/// Writes a column's name as words, such as `wall time (s)` for `wall_time_s`.
fn heading(name: &str) -> String {
    const ENDINGS: [(&str, &str); 4] = [
        ("_id", ""),
        ("_pct", " (%)"),
        ("_s", " (s)"),
        ("_h", " hours"),
    ];
    let reworded = ENDINGS
        .into_iter()
        .find_map(|(ending, words)| Some(format!("{}{words}", name.strip_suffix(ending)?)));
    label(
        &reworded.as_deref().unwrap_or(name).replace('_', " "),
        HEADING_WIDTH,
    )
}
