//! Cells as people read them: a column's numbers rounded alike, and ids cut short.

use super::printable;
use crate::model::{RunId, short_id};
use crate::schema::{Type, Value};
use crate::table::Table;

/// What stands for null.
pub(crate) const NONE: &str = "-";

pub(crate) fn is_balance(name: &str) -> bool {
    name.ends_with("balance") && !name.starts_with("stddev") && !name.starts_with("sum")
}

/// One column of a table, ready to be shown.
pub(crate) struct Rounded<'a> {
    table: &'a Table,
    at: usize,
    pub name: &'a str,
    pub ty: Type,
    decimals: usize,
    holds_ids: bool,
}

impl<'a> Rounded<'a> {
    pub fn columns(table: &'a Table) -> Vec<Self> {
        let column = |(at, (name, ty)): (usize, &'a (String, Type))| {
            let values = (0..table.len()).map(|row| table.grid.cell(row, at));
            let is_id =
                |value: Value<'_>| value.as_str().is_none_or(|text| RunId::parse(text).is_some());
            let holds_ids = *ty == Type::Text && !name.contains('.') && values.clone().all(is_id);
            let decimals = if *ty == Type::Float {
                decimals(name, values.filter_map(Value::as_f64))
            } else {
                0
            };
            Self { table, at, name, ty: *ty, decimals, holds_ids }
        };
        table.columns.iter().enumerate().map(column).collect()
    }

    pub fn value(&self, row: usize) -> Value<'a> {
        self.table.grid.cell(row, self.at)
    }

    pub fn text(&self, row: usize) -> String {
        match self.value(row) {
            Value::Null => NONE.to_owned(),
            Value::Float(number) => fixed(number, self.decimals),
            Value::Text(id) if self.holds_ids => short_id(id).to_owned(),
            Value::Text(text) => printable(text).into_owned(),
            other => other.to_string(),
        }
    }
}

/// The decimals that suit a column: by its name where that says what it holds, else by its size.
pub(crate) fn decimals(name: &str, numbers: impl Iterator<Item = f64>) -> usize {
    if is_balance(name) || name.ends_with("relative_time") || name == "efficiency" {
        return 3;
    }
    if name.ends_with("_s") || name.ends_with("_pct") || matches!(name, "speedup" | "busy_cpus") {
        return 2;
    }
    let (largest, whole) = numbers.fold((0.0, true), |(largest, whole), number: f64| {
        (number.abs().max(largest), whole && number.fract() == 0.0)
    });
    match largest {
        _ if whole => 0,
        1000.0.. => 1,
        10.0.. => 2,
        0.01.. => 3,
        tiny => (2.0 - tiny.log10().floor()).min(9.0) as usize,
    }
}

/// Never `-0.00`, and never hundreds of digits.
pub(crate) fn fixed(number: f64, decimals: usize) -> String {
    if number.abs() >= 1e15 {
        return format!("{number:.3e}");
    }
    let scale = 10_f64.powi(decimals as i32);
    format!("{:.decimals$}", (number * scale).round() / scale + 0.0)
}
