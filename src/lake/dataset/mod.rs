//! Datasets: one table as a folder of Parquet files, in Hive's partitions, which any engine reads.
//!
//! The steps are: choose the `columns`, put each run in one of the `partitions`, `shuffle` the rows
//! into that order, encode and stage the `files`, and publish them beside the `existing` ones.
//! Nothing in the folder changes before the last step.

mod columns;
mod existing;
mod files;
mod lookalikes;
mod options;
mod partitions;
mod shuffle;

pub(crate) use columns::{Layout, with_run_columns};
pub use options::DatasetOptions;
pub(crate) use shuffle::Rows;

use super::Source;
use crate::base::error::Result;
use crate::base::watcher::Watcher;
use crate::store::output_folder::{OutputFolder, Staging};
use crate::table::Table;
use existing::Existing;
use partitions::Partitions;
use shuffle::Shuffled;
use std::path::Path;

/// What [`Selection::write_dataset`](crate::Selection::write_dataset) wrote.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Dataset {
    /// The runs that have rows in the table.
    pub runs: usize,
    /// The rows in all files.
    pub rows: usize,
    /// The files that were written.
    pub files: usize,
    /// The partitions that were written. A dataset without keys has one.
    pub partitions: usize,
    /// The files of an earlier export that were replaced or deleted.
    pub replaced_files: usize,
    /// What may mislead, such as a tag that no run has.
    pub warnings: Vec<String>,
    /// Whether the lake was whole. If it has lost runs, a warning says so.
    pub is_complete: bool,
}

/// A folder that has been checked, and that no other export is writing to.
pub(crate) struct DatasetWriter<'a> {
    options: &'a DatasetOptions,
    pub layout: Layout,
    folder: OutputFolder,
    staging: Staging,
    existing: Existing,
}

/// The chosen runs, with their rows set aside in the order of the files.
pub(crate) struct Contents {
    /// A row for each run, with the columns of [`Layout::run_columns`].
    runs: Table,
    partitions: Partitions,
    shuffled: Shuffled,
    pub warnings: Vec<String>,
    is_complete: bool,
}

impl<'a> DatasetWriter<'a> {
    /// Fails if the options or the folder's contents rule the dataset out.
    pub fn open(location: &Path, options: &'a DatasetOptions) -> Result<Self> {
        let layout = Layout::new(options)?;
        let folder = OutputFolder::from_location(location)?;
        let staging = folder.begin_staging()?;
        let existing = Existing::find(&folder, &layout, options)?;
        Ok(Self {
            options,
            layout,
            folder,
            staging,
            existing,
        })
    }

    /// Reads the chosen runs of `source`, which `is_chosen` marks, and their `rows`.
    pub fn read(
        &self,
        source: &dyn Source,
        is_chosen: &[bool],
        rows: &Rows<'_>,
        watcher: &Watcher,
    ) -> Result<Contents> {
        let runs = columns::read_runs(source, is_chosen, &self.layout.run_columns)?;
        let sizes = rows.count_by_run(&runs, &self.layout)?;
        let partitions = Partitions::new(&runs, &sizes, self.layout.keys())?;
        lookalikes::check(
            self.layout.keys(),
            &partitions.paths,
            &self.existing.partitions(),
            self.staging.ignores_case(),
        )?;
        let shuffled = Shuffled::new(rows, &runs, sizes, &partitions, &self.layout, watcher)?;
        let mut warnings = columns::unused_members(source, &runs, &self.layout.run_columns)?;
        warnings.extend(source.warning());
        Ok(Contents {
            runs,
            partitions,
            shuffled,
            warnings,
            is_complete: source.warning().is_none(),
        })
    }

    /// Writes all files, and then puts them in the place of those that they replace.
    pub fn write(self, contents: Contents, watcher: &Watcher) -> Result<Dataset> {
        let paths = &contents.partitions.paths;
        let old = self
            .existing
            .inspect(&self.folder, paths, &self.layout, self.options)?;
        let staged = files::stage(&contents, &self, watcher)?;
        watcher.check()?;

        let names = old.name_new_files(staged.iter().map(|file| &paths[file.partition]));
        let moves: Vec<_> = staged
            .iter()
            .zip(&names)
            .map(|(file, name)| (file.path.as_path(), name.as_str()))
            .collect();
        self.folder.publish(&moves, &old.replaced)?;

        let mut warnings = contents.warnings;
        warnings.extend(old.warning(&self.folder));
        let sizes = &contents.shuffled.sizes;
        Ok(Dataset {
            runs: sizes.iter().filter(|rows| **rows > 0).count(),
            rows: sizes.iter().sum(),
            files: staged.len(),
            partitions: paths.len(),
            replaced_files: old.replaced.len(),
            warnings,
            is_complete: contents.is_complete,
        })
    }
}
