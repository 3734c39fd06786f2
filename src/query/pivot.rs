//! Turns the values of a grouped query's last key into columns.

use super::engine::Session;
use super::plan::Plan;
use crate::base::error::{Error, Result};
use crate::base::text::natural_key;
use crate::schema::Value;
use crate::table::{Heading, Row, Table, Tabulator};
use foldhash::{HashMap, HashSet};
use std::cmp::Ordering;

const MOST_COLUMNS: usize = 1000;

/// The value of a key as text. `None` stands for null.
type KeyText = Option<String>;

/// A row of the result.
struct WideRow<'a> {
    /// The first of its groups, which has its keys.
    first_group: Row<'a>,
    /// Its cells, by the value of the pivot.
    cells: HashMap<KeyText, Value<'a>>,
}

/// Runs a `plan` whose output is some keys, then the pivot, and last one aggregate.
pub(super) fn run(plan: &Plan, session: Session<'_>) -> Result<Table> {
    let groups = session.table(&Plan {
        top: None,
        ..plan.clone()
    })?;
    let [keys @ .., pivot, aggregate] = &groups.headings[..] else {
        return Ok(groups);
    };
    let mut rows = wide_rows(&groups, keys.len());
    rows.truncate(plan.top.unwrap_or(usize::MAX));
    if rows.is_empty() {
        return Ok(groups.clone());
    }
    let missing_cell = if plan.ends_with_count() {
        Value::Int(0)
    } else {
        Value::Null
    };

    let mut table = Tabulator::new(&rows);
    for (column, key) in keys.iter().enumerate() {
        table = table.values(key, |row| row.first_group.cell(column));
    }
    let mut taken_names: Vec<_> = keys.iter().map(|key| key.name.to_lowercase()).collect();
    for value in pivot_values(&rows, &pivot.name)? {
        let mut name = value.clone().unwrap_or(format!("no {}", pivot.name));
        // Other engines take names that differ only in letter case for the same.
        while name.is_empty() || taken_names.contains(&name.to_lowercase()) {
            name.push('_');
        }
        taken_names.push(name.to_lowercase());
        let heading = Heading {
            name,
            ..aggregate.clone()
        };
        table = table.values(&heading, |row| {
            row.cells.get(value).copied().unwrap_or(missing_cell)
        });
    }
    Ok(table.finish())
}

fn key_text(value: Value<'_>) -> KeyText {
    (!value.is_null()).then(|| value.to_string())
}

/// Joins the `groups` that agree in their first `key_count` columns. The rows keep the order in
/// which they first appear.
fn wide_rows(groups: &Table, key_count: usize) -> Vec<WideRow<'_>> {
    let mut rows = Vec::new();
    let mut index_of_keys = HashMap::default();
    for group in groups.rows() {
        let keys = Vec::from_iter((0..key_count).map(|column| key_text(group.cell(column))));
        let index = *index_of_keys.entry(keys).or_insert(rows.len());
        if index == rows.len() {
            rows.push(WideRow {
                first_group: group,
                cells: HashMap::default(),
            });
        }
        let pivot_value = key_text(group.cell(key_count));
        rows[index]
            .cells
            .insert(pivot_value, group.cell(key_count + 1));
    }
    rows
}

/// The values that become columns, in their order.
fn pivot_values<'r>(rows: &'r [WideRow<'_>], pivot: &str) -> Result<Vec<&'r KeyText>> {
    let distinct: HashSet<_> = rows.iter().flat_map(|row| row.cells.keys()).collect();
    if distinct.len() > MOST_COLUMNS {
        let count = distinct.len();
        let message =
            format!("{pivot} has {count} values, and `pivot` makes at most {MOST_COLUMNS} columns");
        let hint = "pivot a column with fewer values, or narrow the query with `where`";
        return Err(Error::usage(message).with_hint(hint));
    }
    let mut values = Vec::from_iter(distinct);
    values.sort_by(|a, b| column_order(a, b));
    Ok(values)
}

/// Numbers come first, by their size. Then come texts in their natural order, and last null.
fn column_order(a: &KeyText, b: &KeyText) -> Ordering {
    let (Some(a), Some(b)) = (a, b) else {
        return a.is_none().cmp(&b.is_none());
    };
    let number = |text: &str| text.parse().unwrap_or(f64::INFINITY);
    f64::total_cmp(&number(a), &number(b))
        .then_with(|| natural_key(a).cmp(&natural_key(b)))
        .then(a.cmp(b))
}
