//! Tables for other engines: as a dataset, or as one file with further columns.

use super::{Lake, Reports, Selection, is_lake};
use crate::base::error::Result;
use crate::lake::dataset::{self, Dataset, DatasetOptions, DatasetWriter, Layout, Rows};
use crate::lake::part::{corrupt, run_id};
use crate::query::Chosen;
use crate::render::{Format, data};
use crate::schema::LakeTable;
use crate::table::Batches;
use crate::table::cells::cells_in;
use foldhash::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Whether an output's name asks for a dataset.
pub(crate) fn names_dataset(output: &Path) -> bool {
    output.as_os_str().as_encoded_bytes().ends_with(b"/")
}

/// The lake, if `inputs` are just one lake.
pub(crate) fn only_lake(inputs: &[PathBuf]) -> Option<&Path> {
    match inputs {
        [only] if is_lake(only) => Some(only),
        _ => None,
    }
}

/// Checks all that can be checked before any run is read.
pub(crate) fn open_dataset<'a>(
    folder: &Path,
    options: &'a DatasetOptions,
) -> Result<DatasetWriter<'a>> {
    super::outputs::check_output(&folder.join("*.parquet"), &[])?;
    DatasetWriter::open(folder, options)
}

impl Selection {
    /// Writes a table of these runs as a folder of Parquet files, on a disk or under `s3://`.
    /// docs/data-lakes.md has the rules. A failure leaves only finished files in the folder.
    pub fn write_dataset(
        &self,
        folder: impl AsRef<Path>,
        options: &DatasetOptions,
    ) -> Result<Dataset> {
        self.fill_dataset(open_dataset(folder.as_ref(), options)?)
    }

    pub(crate) fn fill_dataset(&self, writer: DatasetWriter<'_>) -> Result<Dataset> {
        let (contents, watcher) = self.ask(|chosen| {
            let session = chosen.session;
            let (is_chosen, notes) = mark_chosen(chosen)?;
            let rows = find_rows(chosen, &is_chosen, &writer.layout)?;
            let mut contents = writer.read(session.source, &is_chosen, &rows, session.watcher)?;
            contents.warnings.extend(notes);
            Ok((contents, session.watcher.clone()))
        })?;
        writer.write(contents, &watcher)
    }
}

/// For each run of the source, whether it is chosen. Also returns why none is, if so.
fn mark_chosen(chosen: Chosen<'_>) -> Result<(Vec<bool>, Vec<String>)> {
    let source = chosen.session.source;
    let every_run = vec![true; source.run_count()];
    if chosen.choice.conditions.is_empty() {
        return Ok((every_run, Vec::new()));
    }
    let found = chosen.query("show run_id")?;
    let chosen_ids = HashSet::from_iter(found.run_ids()?);
    let mut is_chosen = Vec::new();
    for runs in source.run_columns(&["run_id"], &every_run)? {
        let ids = cells_in(&runs, "run_id").map_err(corrupt)?;
        for row in 0..runs.num_rows() {
            is_chosen.push(chosen_ids.contains(&run_id(ids.get(row))?));
        }
    }
    Ok((is_chosen, found.notes))
}

fn find_rows<'a>(chosen: Chosen<'a>, is_chosen: &[bool], layout: &Layout) -> Result<Rows<'a>> {
    let table = layout.table;
    if table == LakeTable::Runs {
        return Ok(Rows::OnePerRun);
    }
    if table.is_stored() {
        let groups = chosen.session.source.row_groups(table, is_chosen)?;
        return Ok(Rows::Stored(groups));
    }
    let names = itertools::join(layout.row_columns.iter().map(|spec| spec.name), ", ");
    let query = format!("from {} show run_id, {names} sort run_id", table.name());
    Ok(Rows::Computed(Box::new(chosen.query(&query)?)))
}

impl Reports {
    /// As [`Reports::table`], with these comma-separated tags or parameters as further columns.
    /// `tag.branch` is called `branch`.
    pub fn table_with(&self, name: &str, columns: &str) -> Result<Batches> {
        let options = DatasetOptions::default().table(name)?.with(columns);
        Ok(self.table_with_warnings(&options)?.0)
    }

    fn table_with_warnings(&self, options: &DatasetOptions) -> Result<(Batches, Vec<String>)> {
        let lake = Lake::from_reports(self)?;
        lake.ask(|session| {
            let rows = lake.table(options.table.name())?;
            dataset::with_run_columns(rows, session.source, options)
        })
    }

    /// Writes the table of `options` as one file, with the columns that they add. Returns the
    /// warnings.
    pub(crate) fn write_file(
        &self,
        options: &DatasetOptions,
        format: Format,
        out: &mut (dyn Write + Send),
    ) -> Result<Vec<String>> {
        if options.added_columns.is_empty() {
            self.write_table(options.table, format, out)?;
            return Ok(Vec::new());
        }
        let (rows, warnings) = self.table_with_warnings(options)?;
        data::write(rows, format, out)?;
        Ok(warnings)
    }
}
