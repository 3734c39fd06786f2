//! The reference of every column, from the declarations in `schema`.

use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::did_you_mean;
use crate::schema::{LakeTable, SUMMARY, Spec};
use crate::table::{Table, Tabulator, names};

/// A column, and the tables that have it with this meaning.
type Entry = (&'static Spec, Vec<&'static str>);

/// Describes every column, those of one table, or one column: `name`, `type`, `unit`, `tables`,
/// `meaning` and `formula`.
///
/// A `name` that is both a table's and a column's, such as `threads`, means the column; write
/// `from threads` for the table.
pub(crate) fn columns(name: Option<&str>) -> Result<Table> {
    let name = name.map(|name| name.trim().to_lowercase());
    let level_of = |name: &str| {
        LakeTable::ALL
            .into_iter()
            .find(|table| name.strip_prefix("from ").unwrap_or(name) == table.name())
    };
    let mut tables = LakeTable::ALL;
    tables.sort_by_key(|table| !matches!(table, LakeTable::Runs | LakeTable::Threads));
    let mut all = entries(&tables);
    all.extend(SUMMARY.iter().map(|spec| (spec, LakeTable::ALL.map(LakeTable::name).into())));
    let entries = match name.as_deref() {
        None => all,
        Some(name) if all.iter().any(|(spec, _)| spec.name == name) => all
            .into_iter()
            .filter(|(spec, _)| {
                spec.name == name || spec.name.split_once('.').is_some_and(|(set, _)| set == name)
            })
            .collect(),
        Some(name) => match level_of(name) {
            Some(table) => entries(&[table]),
            None => {
                let hint = did_you_mean(name, all.iter().map(|(spec, _)| spec.name));
                return Err(Error::usage(format!("there is no column {}", quoted(name)))
                    .with_hint(hint.unwrap_or("`ovq columns` lists them all".into())));
            }
        },
    };
    let mut table = Tabulator::of(&entries)
        .column("name", |(spec, _)| spec.name.to_owned())
        .column("type", |(spec, _)| spec.ty.name().to_owned())
        .column("unit", |(spec, _)| spec.meaning.unit.map(str::to_owned))
        .column("tables", |(_, tables)| tables.join(", "))
        .column("meaning", |(spec, _)| spec.description().to_owned())
        .column("formula", |(spec, _)| spec.formula.map(str::to_owned))
        .finish();
    table.presentation.stand_in = Some(Box::new(in_sections(&entries)));
    Ok(table)
}

fn entries(tables: &[LakeTable]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let same = |a: &Spec, b: &Spec| a.name == b.name && a.description() == b.description();
    for spec in tables.iter().flat_map(|table| table.columns()) {
        if !entries.iter().any(|(known, _)| same(known, spec)) {
            let tables = LakeTable::ALL
                .into_iter()
                .filter(|table| table.column(spec.name).is_some_and(|own| same(own, spec)));
            entries.push((spec, tables.map(LakeTable::name).collect()));
        }
    }
    entries
}

/// For people: the tables as headings, and the formula after the meaning.
fn in_sections(entries: &[Entry]) -> Table {
    let mut table = Tabulator::of(entries)
        .column("name", |(spec, _)| spec.name.to_owned())
        .column("type", |(spec, _)| spec.ty.name().to_owned())
        .column("unit", |(spec, _)| spec.meaning.unit.map(str::to_owned))
        .column("meaning", |(spec, _)| match spec.formula {
            Some(formula) => format!("{} Formula: {formula}", spec.description()),
            None => spec.description().to_owned(),
        })
        .finish();
    let starts = (0..entries.len()).filter(|&at| at == 0 || entries[at].1 != entries[at - 1].1);
    table.presentation.captions =
        starts.map(|at| (at, format!("In {}", entries[at].1.join(", ")))).collect();
    table.presentation.fitting.whole = names(&["name", "type", "unit"]);
    table.presentation.fitting.prose = true;
    table
}
