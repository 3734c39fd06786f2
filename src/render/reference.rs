//! The reference of every column, from the declarations in `schema`.

use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::did_you_mean;
use crate::schema::{LakeTable, SUMMARY, Spec};
use crate::table::{Table, Tabulator};

/// A column, and the tables that have it with this meaning.
type Entry = (&'static Spec, Vec<&'static str>);

/// Describes every column, those of one table, or one column: `name`, `type`, `unit`, `tables`,
/// `meaning` and `formula`.
///
/// A `name` that is both a table's and a column's, such as `threads`, means the column; write
/// `from threads` for the table.
pub(crate) fn columns(name: Option<&str>) -> Result<Table> {
    let name = name.map(|name| name.trim().to_lowercase());

    let mut tables = LakeTable::ALL;
    tables.sort_by_key(|table| !matches!(table, LakeTable::Runs | LakeTable::Threads));
    let mut all = entries(&tables);
    all.extend(
        SUMMARY
            .iter()
            .map(|spec| (spec, LakeTable::ALL.map(LakeTable::name).into())),
    );
    if let Some(name) = &name {
        all = named(all, name)?;
    }
    let table = named_and_typed(&all)
        .column("tables", |(_, tables)| tables.join(", "))
        .column("meaning", |(spec, _)| spec.description())
        .column("formula", |(spec, _)| spec.formula);
    Ok(table.finish().with_stand_in(in_sections(&all)))
}

/// The column or the table of that `name`.
fn named(mut all: Vec<Entry>, name: &str) -> Result<Vec<Entry>> {
    if all.iter().any(|(spec, _)| spec.name == name) {
        all.retain(|(spec, _)| spec.name == name || spec.name.split('.').next() == Some(name));
        return Ok(all);
    }
    let table = LakeTable::ALL
        .into_iter()
        .find(|own| own.name() == name.trim_start_matches("from "));
    table.map(|table| entries(&[table])).ok_or_else(|| {
        let hint = did_you_mean(name, all.iter().map(|(spec, _)| spec.name));
        Error::usage(format!("there is no column {}", quoted(name)))
            .with_hint(hint.unwrap_or("`ovq columns` lists them all".into()))
    })
}

fn named_and_typed(entries: &[Entry]) -> Tabulator<'_, Entry> {
    Tabulator::of(entries)
        .column("name", |(spec, _)| spec.name)
        .column("type", |(spec, _)| spec.ty.name())
        .column("unit", |(spec, _)| spec.meaning.unit)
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
    let mut table = named_and_typed(entries)
        .column("meaning", |(spec, _)| match spec.formula {
            Some(formula) => format!("{} Formula: {formula}", spec.description()),
            None => spec.description().to_owned(),
        })
        .finish();
    let starts = (0..entries.len()).filter(|&at| at == 0 || entries[at].1 != entries[at - 1].1);
    table.presentation.captions = starts
        .map(|at| (at, format!("In {}", entries[at].1.join(", "))))
        .collect();
    table.presentation.fitting.prose = true;
    table.fitted(&[], &["name", "type", "unit"])
}
