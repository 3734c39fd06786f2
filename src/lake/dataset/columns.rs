//! The keys and the columns of a dataset, and the values that each run has in them.

use super::{DatasetOptions, partitions};
use crate::base::error::{Doing, Error, Result, quoted};
use crate::base::suggest::{did_you_mean, nearest};
use crate::lake::Source;
use crate::lake::part::corrupt;
use crate::schema::sets::{self, Set};
use crate::schema::{LakeTable, Meaning, Spec, Type, Value};
use crate::table::cells::{Cells, array_of, arrow_type, cells_in};
use crate::table::{Batches, Heading, Table, arrow_schema};
use arrow_array::{ArrayRef, LargeStringArray, RecordBatch, new_null_array};
use foldhash::HashMap;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::Arc;

const BUILD: &str = "build a batch";
const RUN_ID: &str = "run_id";

/// A column that has one value for a whole run.
pub(super) struct RunColumn {
    /// Its name in the dataset, and its type.
    pub heading: Heading,
    /// The column of `runs` that holds it.
    stored_in: &'static str,
    /// The set that it is a member of, if it is a tag or the like.
    set: Option<Set>,
}

/// Where a column of the files gets its values.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// An index into [`Layout::run_columns`].
    Run(usize),
    /// An index into [`Layout::row_columns`].
    Row(usize),
}

/// The keys and columns of a dataset.
pub(crate) struct Layout {
    pub table: LakeTable,
    key_count: usize,
    /// The keys, then the files' columns that are about a whole run, and last the run's id.
    pub(super) run_columns: Vec<RunColumn>,
    /// The files' other columns.
    pub row_columns: Vec<&'static Spec>,
    /// The files' columns, in their order.
    pub(super) file_columns: Vec<(Heading, Origin)>,
}

impl RunColumn {
    fn stored(spec: &'static Spec) -> Self {
        Self {
            heading: spec.into(),
            stored_in: spec.name,
            set: None,
        }
    }

    /// `name` is a column of `runs`, or a member such as `tag.branch`. `flag` is for messages.
    fn parse(name: &str, flag: &str) -> Result<Self> {
        if let Some((set, key)) = Set::of_member(name)
            && !key.is_empty()
        {
            return Ok(Self {
                heading: Heading::new(key, Type::Text, Meaning::PLAIN),
                stored_in: set.column,
                set: Some(set),
            });
        }
        if let Some(spec) = LakeTable::Runs.column(&name.to_lowercase()) {
            return Ok(Self::stored(spec));
        }
        let names = LakeTable::Runs.columns().into_iter().map(|spec| spec.name);
        let for_tags = "write a tag as tag.NAME; `ovq columns \"from runs\"` lists the columns";
        let hint = match did_you_mean(name, names) {
            Some(suggestion) => format!("{suggestion} Otherwise, {for_tags}"),
            None => for_tags.to_owned(),
        };
        let message = format!(
            "{flag} needs a tag or a column of the run, and {} is neither",
            quoted(name)
        );
        Err(Error::usage(message).with_hint(hint))
    }

    /// Its name as the user writes it, such as `tag.branch`.
    pub fn full_name(&self) -> String {
        match self.set {
            Some(set) => set.member_name(&self.heading.name),
            None => self.heading.name.clone(),
        }
    }

    /// Its values in some rows of `runs`. A column that their format lacks is null.
    fn values_in(&self, runs: &RecordBatch) -> ArrayRef {
        let Some(stored) = runs.column_by_name(self.stored_in) else {
            return new_null_array(&arrow_type(self.heading.ty), runs.num_rows());
        };
        if self.set.is_none() {
            return stored.clone();
        }
        let objects = Cells::or_text(stored);
        let members = (0..runs.num_rows())
            .map(|row| sets::member(objects.get(row).as_str()?, &self.heading.name));
        Arc::new(members.collect::<LargeStringArray>())
    }
}

fn parse_all(names: &[String], flag: &str) -> Result<Vec<RunColumn>> {
    names
        .iter()
        .map(|name| RunColumn::parse(name, flag))
        .collect()
}

/// Fails if one of `new_columns` has the name of another, or of one of the `table_columns`. Case
/// does not count, since DuckDB and Spark ignore it.
fn check_names<'a>(
    new_columns: impl IntoIterator<Item = &'a RunColumn>,
    table_columns: &[&Spec],
) -> Result<()> {
    let mut earlier = HashMap::default();
    for column in new_columns {
        let name = column.heading.name.to_lowercase();
        let full_name = quoted(&column.full_name());
        if table_columns.iter().any(|spec| spec.name == name) {
            let hint = match column.set {
                Some(_) => "leave it out, or tag the runs under another name",
                None => "leave it out",
            };
            let message = format!("{full_name} clashes with the table's column `{name}`");
            return Err(Error::usage(message).with_hint(hint));
        }
        if let Some(other) = earlier.insert(name.clone(), full_name.clone()) {
            let message = format!("{other} and {full_name} clash: both would be called `{name}`");
            return Err(Error::usage(message)
                .with_hint("name it only once; engines read a partition key as a column too"));
        }
    }
    Ok(())
}

impl Layout {
    pub(super) fn new(options: &DatasetOptions) -> Result<Self> {
        let table = options.table;
        let keys = parse_all(&options.keys, "--partition-by")?;
        let added = parse_all(&options.added_columns, "--with")?;
        keys.iter().try_for_each(partitions::check_key_name)?;

        // Keys are left out of the files, as Spark leaves them out.
        let mut table_columns = table.columns();
        table_columns.retain(|spec| {
            let is_key = |key: &RunColumn| key.set.is_none() && key.stored_in == spec.name;
            !(table.takes_from_runs(spec.name) && keys.iter().any(is_key))
        });
        check_names(keys.iter().chain(&added), &table_columns)?;

        let mut layout = Self {
            table,
            key_count: keys.len(),
            run_columns: keys,
            row_columns: Vec::new(),
            file_columns: Vec::new(),
        };
        for spec in table_columns {
            if table.takes_from_runs(spec.name) {
                layout.add_run_column(RunColumn::stored(spec));
            } else {
                let origin = Origin::Row(layout.row_columns.len());
                layout.file_columns.push((spec.into(), origin));
                layout.row_columns.push(spec);
            }
        }
        for column in added {
            layout.add_run_column(column);
        }
        layout.run_columns.push(RunColumn::parse(RUN_ID, "")?);
        Ok(layout)
    }

    fn add_run_column(&mut self, column: RunColumn) {
        let origin = Origin::Run(self.run_columns.len());
        self.file_columns.push((column.heading.clone(), origin));
        self.run_columns.push(column);
    }

    pub(super) fn keys(&self) -> &[RunColumn] {
        &self.run_columns[..self.key_count]
    }

    pub(super) fn headings(&self) -> Vec<Heading> {
        let columns = self.file_columns.iter();
        columns.map(|(heading, _)| heading.clone()).collect()
    }
}

/// These `columns` of the runs that are chosen.
pub(super) fn read_runs(
    source: &dyn Source,
    is_chosen: &[bool],
    columns: &[RunColumn],
) -> Result<Table> {
    let stored_names: Vec<_> = columns.iter().map(|column| column.stored_in).collect();
    let batches = source
        .run_columns(&stored_names, is_chosen)?
        .into_par_iter()
        .map(|runs| {
            let arrays = columns
                .iter()
                .map(|column| (&column.heading.name, column.values_in(&runs)));
            RecordBatch::try_from_iter(arrays).doing(BUILD)
        })
        .collect::<Result<_>>()?;
    let headings = columns.iter().map(|column| column.heading.clone());
    Ok(Table::new(headings.collect(), batches))
}

/// Each run's row in `runs`, by the id in its last column.
pub(super) fn rows_by_id(runs: &Table) -> HashMap<String, usize> {
    let id_column = runs.headings.len() - 1;
    (0..runs.len())
        .map(|row| (runs.cell(row, id_column).to_string(), row))
        .collect()
}

/// A warning for each tag or the like among `columns` that none of `runs` has. It may be a typo.
pub(super) fn unused_members(
    source: &dyn Source,
    runs: &Table,
    columns: &[RunColumn],
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        if let Some(set) = column.set
            && !runs.is_empty()
            && runs.rows().all(|run| run.cell(index).is_null())
        {
            let mut warning = format!("no run has {}, so it is null", column.full_name());
            let known = member_names(source, set)?;
            let others = known.iter().filter(|name| **name != column.heading.name);
            if let Some(name) = nearest(&column.heading.name, others.map(String::as_str)) {
                warning += &format!("; did you mean {}?", set.member_name(name));
            }
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

/// The names that any run has in `set`.
fn member_names(source: &dyn Source, set: Set) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for runs in source.run_columns(&[set.column], &vec![true; source.run_count()])? {
        let objects = cells_in(&runs, set.column).unwrap_or(Cells::Nulls);
        for object in (0..runs.num_rows()).filter_map(|row| objects.get(row).as_str()) {
            names.extend(sets::parse(object).into_keys());
        }
    }
    Ok(names)
}

impl DatasetOptions {
    /// Fails if a key or an added column is unknown, or clashes with another column.
    pub(crate) fn check_columns(&self) -> Result<()> {
        Layout::new(self).map(drop)
    }
}

/// The `rows` of a table with the columns that `options` add, for a single file. Their runs are
/// those of `source`. Also returns the warnings.
pub(crate) fn with_run_columns(
    rows: Batches,
    source: &dyn Source,
    options: &DatasetOptions,
) -> Result<(Batches, Vec<String>)> {
    let mut columns = parse_all(&options.added_columns, "--with")?;
    check_names(&columns, &options.table.columns())?;
    let added: Vec<_> = columns.iter().map(|added| added.heading.clone()).collect();
    columns.push(RunColumn::parse(RUN_ID, "")?);
    let runs = read_runs(source, &vec![true; source.run_count()], &columns)?;
    let warnings = unused_members(source, &runs, &columns)?;

    let headings = [&rows.headings[..], &added].concat();
    let schema = arrow_schema(&headings);
    let row_of_run = rows_by_id(&runs);
    let batches = rows.batches.map(move |batch| {
        let batch = batch?;
        let ids = cells_in(&batch, RUN_ID).map_err(corrupt)?;
        let run_rows: Vec<_> = (0..batch.num_rows())
            .map(|row| row_of_run.get(ids.get(row).as_str()?))
            .collect();
        let mut arrays = batch.columns().to_vec();
        for (index, heading) in added.iter().enumerate() {
            let values = run_rows
                .iter()
                .map(|row| row.map_or(Value::Null, |&row| runs.cell(row, index)));
            arrays.push(array_of(heading.ty, values));
        }
        RecordBatch::try_new(schema.clone(), arrays).doing(BUILD)
    });
    Ok((Batches::new(headings, batches), warnings))
}
