//! `ovq.convert`.

use super::{LabelArguments, Refusal, detached, refusals, tell_all};
use crate::api::convert::{names_dataset, only_lake, open_dataset};
use crate::api::outputs::check_output;
use crate::base::watcher::Watcher;
use crate::store::destination::write_file;
use crate::{DatasetOptions, Error, Format, Lake, ReadOptions, Reports, Result};
use pyo3::prelude::*;
use std::path::PathBuf;

/// The keywords of `ovq.convert`, but for the labels.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(super) struct Conversion {
    inputs: Vec<PathBuf>,
    output: PathBuf,
    table: String,
    condition: Option<String>,
    format: Option<String>,
    partition_by: Option<String>,
    added_columns: Option<String>,
    max_file_size: Option<String>,
    overwrite: bool,
}

/// The runs and the files that were written, and the inputs that were refused.
type Converted = (usize, usize, Vec<Refusal>);

#[pyfunction]
pub(super) fn convert(
    py: Python<'_>,
    conversion: Conversion,
    labels: LabelArguments,
) -> PyResult<Converted> {
    detached(py, |watcher| {
        let options = conversion.options()?;
        let config = labels.config()?;
        let mut reading = labels
            .options_without_config(watcher)?
            .for_table(options.table);
        // A lake is exported with the labels that its queries show.
        if only_lake(&conversion.inputs).is_none() {
            reading = reading.config(&config)?;
        }
        if names_dataset(&conversion.output) {
            conversion.write_dataset(&options, &reading, watcher)
        } else {
            conversion.write_file(&options, &reading, watcher)
        }
    })
}

impl Conversion {
    fn options(&self) -> Result<DatasetOptions> {
        let mut options = DatasetOptions::default()
            .table(&self.table)?
            .overwrite(self.overwrite);
        if let Some(keys) = &self.partition_by {
            options = options.partition_by(keys);
        }
        if let Some(columns) = &self.added_columns {
            options = options.with(columns);
        }
        if let Some(size) = &self.max_file_size {
            options = options.max_file_size(DatasetOptions::parse_size(size)?);
        }
        options.check_columns()?;
        Ok(options)
    }

    fn format(&self) -> Result<Option<Format>> {
        self.format.as_deref().map(str::parse).transpose()
    }

    fn read(&self, reading: &ReadOptions, watcher: &Watcher) -> Result<Reports> {
        let mut reports = Reports::read(&self.inputs, reading)?;
        tell_all(watcher, reports.warnings());
        if let Some(condition) = &self.condition {
            tell_all(watcher, &reports.retain(condition)?);
        }
        Ok(reports)
    }

    fn write_dataset(
        &self,
        options: &DatasetOptions,
        reading: &ReadOptions,
        watcher: &Watcher,
    ) -> Result<Converted> {
        if !matches!(self.format()?, None | Some(Format::Parquet)) {
            return Err(Error::usage("a dataset is always written as Parquet")
                .with_hint("leave `format` out, or name one file"));
        }
        let writer = open_dataset(&self.output, options)?;
        let mut refused = Vec::new();
        let runs = if reading.takes_runs_as_they_are()
            && let Some(lake) = only_lake(&self.inputs)
        {
            let lake = Lake::open(lake)?.watched(watcher);
            lake.matching(self.condition.as_deref())?
        } else {
            let reports = self.read(reading, watcher)?;
            refused = refusals(&reports);
            if reports.are_all_refused() {
                return Ok((0, 0, refused));
            }
            Lake::from_reports(&reports)?.watched(watcher).all()
        };
        let dataset = runs.fill_dataset(writer)?;
        tell_all(watcher, &dataset.warnings);
        Ok((dataset.runs, dataset.files, refused))
    }

    fn write_file(
        &self,
        options: &DatasetOptions,
        reading: &ReadOptions,
        watcher: &Watcher,
    ) -> Result<Converted> {
        if self.partition_by.is_some() || self.max_file_size.is_some() || self.overwrite {
            return Err(Error::usage(
                "`partition_by`, `max_file_size` and `overwrite` are for a dataset, and the output is one file",
            )
            .with_hint("give the output as a str that ends in /, since a Path drops that"));
        }
        let format = self.format()?.or_else(|| Format::of_path(&self.output));
        let format = format.ok_or_else(|| {
            Error::usage("the output's name does not say which format to write").with_hint(
                "end it in .parquet, .arrow, .csv, .json or .jsonl, or in / for a dataset",
            )
        })?;
        check_output(&self.output, &self.inputs)?;
        let reports = self.read(reading, watcher)?;
        if reports.are_all_refused() {
            return Ok((0, 0, refusals(&reports)));
        }
        write_file(&self.output, |out| {
            tell_all(watcher, &reports.write_file(options, format, out)?);
            Ok(())
        })?;
        Ok((reports.runs(), 1, refusals(&reports)))
    }
}
