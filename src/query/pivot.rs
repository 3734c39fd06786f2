//! Turns the values of a grouped table's last key into columns.

use crate::base::error::{Error, Result};
use crate::base::text::natural_key;
use crate::schema::Value;
use crate::table::{Heading, Table, Tabulator};
use foldhash::HashMap;
use std::cmp::Ordering;

const MOST_COLUMNS: usize = 1000;

/// Numbers by their size, then text in its natural order, then null.
fn in_order(a: &Option<String>, b: &Option<String>) -> Ordering {
    let (Some(a), Some(b)) = (a, b) else {
        return b.is_some().cmp(&a.is_some());
    };
    let [x, y] = [a, b].map(|text| text.parse().unwrap_or(f64::INFINITY));
    x.total_cmp(&y)
        .then_with(|| natural_key(a).cmp(&natural_key(b)))
        .then(a.cmp(b))
}

/// `long` has the keys, and last the cells. Rows keep the order in which they first appear. `blank`
/// stands where there is no group.
pub(super) fn widened(long: &Table, top: Option<usize>, blank: Value<'static>) -> Result<Table> {
    let [keys @ .., pivot, cells] = &long.headings[..] else {
        return Ok(long.clone());
    };
    let text = |row, column| {
        Some(long.cell(row, column))
            .filter(|value| !value.is_null())
            .map(|value| value.to_string())
    };

    // Each wide row's first long row, and its long rows by the pivot's value.
    let mut rows: Vec<(usize, HashMap<Option<String>, usize>)> = Vec::new();
    let mut places = HashMap::default();
    for row in 0..long.len() {
        let key: Vec<_> = (0..keys.len()).map(|column| text(row, column)).collect();
        let place = *places.entry(key).or_insert(rows.len());
        if place == rows.len() {
            rows.push((row, HashMap::default()));
        }
        rows[place].1.insert(text(row, keys.len()), row);
    }
    rows.truncate(top.unwrap_or(usize::MAX));

    let distinct: foldhash::HashSet<_> = rows.iter().flat_map(|(_, own)| own.keys()).collect();
    let mut values = Vec::from_iter(distinct);
    if values.len() > MOST_COLUMNS {
        let (name, count) = (&pivot.name, values.len());
        let message =
            format!("{name} has {count} values, and `pivot` makes at most {MOST_COLUMNS} columns");
        return Err(Error::usage(message)
            .with_hint("pivot a column with fewer values, or narrow the query with `where`"));
    }
    values.sort_by(|a, b| in_order(a, b));

    let mut table = Tabulator::of(&rows);
    let mut taken: Vec<_> = keys.iter().map(|key| key.name.to_lowercase()).collect();
    for (column, key) in keys.iter().enumerate() {
        table = table.values(key, |(first, _)| long.cell(*first, column));
    }
    for value in values {
        let mut name = value.clone().unwrap_or(format!("no {}", pivot.name));
        // Other engines take names that differ only in case for the same.
        while name.is_empty() || taken.contains(&name.to_lowercase()) {
            name.push('_');
        }
        taken.push(name.to_lowercase());
        table = table.values(
            &Heading {
                name,
                ..cells.clone()
            },
            |(_, own)| {
                own.get(value)
                    .map_or(blank, |&row| long.cell(row, keys.len() + 1))
            },
        );
    }
    Ok(if rows.is_empty() {
        long.clone()
    } else {
        table.finish()
    })
}
