//! The `groupby app` table, which sort.js makes sortable.

use super::{cap_remark, label};
use crate::render::cells::{Rounded, Tone};
use crate::table::Table;
use maud::{Markup, html};

const MOST_APPS: usize = 1000;

pub(super) fn section(table: &Table) -> Markup {
    let rows = table.len().min(MOST_APPS);
    let mut columns = Rounded::columns(table);
    columns.retain(|column| (0..rows).any(|row| !column.value(row).is_null()));
    // On a phone only the first few are in sight.
    let leading = ["app", "wasted_core_h", "balance", "runs"];
    columns.sort_by_key(|column| {
        leading.iter().position(|name| *name == column.name).unwrap_or(leading.len())
    });
    let class = |column: &Rounded<'_>, row| match column.tone(row) {
        Tone::Poor => Some("poor"),
        Tone::Fair => Some("fair"),
        _ => (!column.ty.is_number()).then_some("text"),
    };
    let content = html! {
        .scroll {
            table {
                thead { tr {
                    @for column in &columns {
                        th.text[!column.ty.is_number()] scope="col" {
                            button { (heading(column.name)) }
                        }
                    }
                } }
                tbody { @for row in 0..rows { tr {
                    @for column in &columns {
                        td class=[class(column, row)] { (label(&column.text(row), 48)) }
                    }
                } } }
            }
        }
    };
    let remark = cap_remark(rows, table.len(), "that waste most");
    let explanation = format!(
        "Medians over each application's runs; core hours are sums. Click a heading to sort.{remark}"
    );
    super::section("Applications", &explanation, Some(content), "")
}

/// `wall_time_s` as `wall time (s)`.
fn heading(name: &str) -> String {
    let units = [("_pct", " (%)"), ("_s", " (s)"), ("_h", " hours")];
    let with_unit = units
        .iter()
        .find_map(|(suffix, unit)| Some(format!("{}{unit}", name.strip_suffix(suffix)?)));
    with_unit.unwrap_or(name.to_owned()).replace('_', " ")
}
