//! The reference of every column, from the declarations in `schema`.

use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::did_you_mean;
use crate::schema::{LakeTable, SUMMARY, Spec};
use crate::table::{Caption, Table, Tabulator};

struct Entry {
    spec: &'static Spec,
    /// The tables that have the column with this meaning, joined by commas.
    tables: String,
}

/// Describes every column, those of one table, or one column: `name`, `type`, `unit`, `tables`,
/// `meaning` and `formula`.
///
/// A `name` that is both a table's and a column's, such as `threads`, means the column; write
/// `from threads` for the table.
pub(crate) fn columns(name: Option<&str>) -> Result<Table> {
    let mut entries = every_entry();
    let Some(name) = name.map(|name| name.trim().to_lowercase()) else {
        return Ok(tabulate(&entries, captions_by_tables(&entries)));
    };
    if entries.iter().any(|entry| entry.spec.name == name) {
        // The column `summary` comes with its members.
        entries.retain(|entry| {
            entry.spec.name == name || entry.spec.name.split('.').next() == Some(&name)
        });
        return Ok(tabulate(&entries, captions_by_tables(&entries)));
    }
    let table_name = name.trim_start_matches("from ");
    match LakeTable::ALL
        .into_iter()
        .find(|table| table.name() == table_name)
    {
        Some(table) => {
            let caption = Caption {
                first_row: 0,
                text: describe(table),
            };
            Ok(tabulate(&entries_of(&[table]), vec![caption]))
        }
        None => Err(unknown_column(&name, &entries)),
    }
}

fn unknown_column(name: &str, entries: &[Entry]) -> Error {
    let hint = did_you_mean(name, entries.iter().map(|entry| entry.spec.name));
    Error::usage(format!("there is no column {}", quoted(name)))
        .with_hint(hint.unwrap_or("`ovq columns` lists them all".into()))
}

fn describe(table: LakeTable) -> String {
    format!(
        "The table {} has one row for each {}, identified by {}.",
        table.name(),
        table.row_noun(),
        table.key().join(", ")
    )
}

/// The columns of runs come first, and then those of threads.
fn every_entry() -> Vec<Entry> {
    let mut tables = LakeTable::ALL;
    tables.sort_by_key(|table| !matches!(table, LakeTable::Runs | LakeTable::Threads));
    let mut entries = entries_of(&tables);
    entries.extend(SUMMARY.iter().map(|spec| Entry {
        spec,
        tables: LakeTable::ALL.map(LakeTable::name).join(", "),
    }));
    entries
}

fn means_the_same(a: &Spec, b: &Spec) -> bool {
    a.name == b.name && a.description() == b.description()
}

/// Each column of these `tables` once.
fn entries_of(tables: &[LakeTable]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for spec in tables.iter().flat_map(|table| table.columns()) {
        if !entries.iter().any(|entry| means_the_same(entry.spec, spec)) {
            let tables = tables_with(spec).join(", ");
            entries.push(Entry { spec, tables });
        }
    }
    entries
}

fn tables_with(spec: &Spec) -> Vec<&'static str> {
    let has_column = |table: &LakeTable| {
        let column = table.column(spec.name);
        column.is_some_and(|column| means_the_same(column, spec))
    };
    let tables = LakeTable::ALL.into_iter().filter(has_column);
    tables.map(LakeTable::name).collect()
}

fn captions_by_tables(entries: &[Entry]) -> Vec<Caption> {
    let mut captions = Vec::new();
    let mut start = 0;
    for section in entries.chunk_by(|a, b| a.tables == b.tables) {
        captions.push(Caption {
            first_row: start,
            text: format!("In {}", section[0].tables),
        });
        start += section.len();
    }
    captions
}

/// Programs get a column for each fact. People get captions, and the formula after the meaning.
fn tabulate(entries: &[Entry], captions: Vec<Caption>) -> Table {
    let for_programs = named_and_typed(entries)
        .column("tables", |entry| entry.tables.clone())
        .column("meaning", |entry| entry.spec.description())
        .column("formula", |entry| entry.spec.formula)
        .finish();
    let mut for_people = named_and_typed(entries)
        .column("meaning", |entry| meaning_with_formula(entry.spec))
        .finish();
    for_people.presentation.captions = captions;
    for_people.presentation.fitting.prose = true;
    for_programs.with_stand_in(for_people.fitted(&[], &["name", "type", "unit"]))
}

fn named_and_typed(entries: &[Entry]) -> Tabulator<'_, Entry> {
    Tabulator::new(entries)
        .column("name", |entry| entry.spec.name)
        .column("type", |entry| entry.spec.ty.name())
        .column("unit", |entry| entry.spec.meaning.unit)
}

fn meaning_with_formula(spec: &Spec) -> String {
    match spec.formula {
        Some(formula) => format!("{} Formula: {formula}", spec.description()),
        None => spec.description().to_owned(),
    }
}
