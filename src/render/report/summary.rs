//! The `groupby app` table, which sort.js makes sortable.

use super::{cap_remark, label};
use crate::render::rounding::{Rounded, is_balance};
use crate::schema::Value;
use crate::table::Table;
use maud::{Markup, html};

const MOST_APPS: usize = 1000;

pub(super) fn section(table: &Table) -> Markup {
    let rows = table.len().min(MOST_APPS);
    let mut columns = Rounded::columns(table);
    columns.retain(|column| (0..rows).any(|row| !column.value(row).is_null()));
    let class = |column: &Rounded<'_>, row| match column.value(row) {
        Value::Float(..0.8) if is_balance(column.name) => Some("poor"),
        Value::Float(..0.9) if is_balance(column.name) => Some("fair"),
        Value::Text(_) => Some("text"),
        _ => None,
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
    let remark = cap_remark(rows, table.len(), "with the lowest balance");
    let explanation = format!(
        "Medians over each application's runs; lost core hours are a \
         sum. Click a heading to sort.{remark}"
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
