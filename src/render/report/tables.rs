//! Tables on the page. page.js makes them sort and filter.

use super::label;
use super::links::Links;
use crate::analysis::overview::{Cost, RUN_COLUMNS};
use crate::analysis::run::Run;
use crate::render::advice::core_hours;
use crate::render::cells::{Rounded, Tone};
use crate::schema::{Meaning, Role, Value};
use crate::table::{Table, Tabulator};
use maud::{Markup, html};
use std::ops::Range;

pub(super) const MARKS: &str = "A balance under 0.9 is marked with !, and one under 0.8 with !!.";

/// Some rows of a table, without the columns that are empty there. Apps and runs are links.
pub(super) fn table(table: &Table, rows: Range<usize>, links: &Links) -> Markup {
    with_cells(table, rows, |column, row| match column.value(row) {
        Value::Text(name) if column.name == "app" => Some(links.app(name)),
        Value::Text(id) if column.role == Role::RunId => Some(links.run(id)),
        _ => None,
    })
}

pub(super) fn whole(all: &Table, links: &Links) -> Markup {
    table(all, 0..all.len(), links)
}

/// `special` gives the cells that are more than text.
pub(super) fn with_cells(
    table: &Table,
    rows: Range<usize>,
    special: impl Fn(&Rounded<'_>, usize) -> Option<Markup>,
) -> Markup {
    let mut columns = Rounded::columns(table);
    columns.retain(|column| rows.clone().any(|row| !column.value(row).is_null()));
    let class = |column: &Rounded<'_>, row| match column.tone(row) {
        Tone::Poor => Some("poor"),
        Tone::Fair => Some("fair"),
        _ => (!column.ty.is_number()).then_some("text"),
    };
    html! {
        .table { table {
            thead { tr { @for column in &columns { th.text[!column.ty.is_number()] scope="col" { (heading(column.title)) } } } }
            tbody { @for row in rows.clone() { tr { @for column in &columns {
                td class=[class(column, row)] {
                    @match special(column, row) {
                        Some(cell) => (cell),
                        None => (label(&text_of(column, row), 160)),
                    }
                }
            } } } }
        } }
    }
}

/// Core hours span many powers of ten in one column, so each cell gets the decimals that it needs.
fn text_of(column: &Rounded<'_>, row: usize) -> String {
    let text = column.text(row);
    let is_lost = column.name.ends_with("core_h") && text.parse() == Ok(0.0);
    column
        .value(row)
        .as_f64()
        .filter(|&hours| is_lost && hours > 0.0)
        .map_or(text, core_hours)
}

pub(super) fn of_runs(all: &Table, runs: &[Run<'_>], with_app: bool) -> Table {
    let shown = RUN_COLUMNS
        .split(", ")
        .filter(|name| with_app || *name != "app");
    Tabulator::of(runs)
        .keys(all, &Vec::from_iter(shown.map(str::to_owned)), |&run| run)
        .finish()
}

pub(super) fn of_costs(name: &str, costs: &[(impl AsRef<str>, Cost)]) -> Table {
    Tabulator::of(costs)
        .column(name, |(name, _)| name.as_ref())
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
    let table = Tabulator::of(shares)
        .column(title, |(name, _)| name.as_ref())
        .figure("time_pct", Meaning::rounded(1), |(_, percent)| *percent)
        .finish();
    let bar = |column: &Rounded<'_>, row| html! { meter max="100" value=(column.text(row)) aria-hidden="true" {} span { (column.text(row)) } };
    with_cells(&table, 0..table.len(), |column, row| {
        column.ty.is_number().then(|| bar(column, row))
    })
}

/// `wall_time_s` as `wall time (s)`.
fn heading(name: &str) -> String {
    let name = if name == "run_id" { "run" } else { name };
    let units = [("_pct", " (%)"), ("_s", " (s)"), ("_h", " hours")];
    let with_unit = |(suffix, unit)| Some(format!("{}{unit}", name.strip_suffix(suffix)?));
    label(
        &units
            .into_iter()
            .find_map(with_unit)
            .unwrap_or(name.to_owned())
            .replace('_', " "),
        80,
    )
}
