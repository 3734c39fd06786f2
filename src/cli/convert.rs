use super::inputs::{Inputs, status_of};
use super::labels::Labels;
use super::messages::{self, count};
use super::output::{self, Output};
use super::{Status, config};
use crate::api::convert::{names_dataset, only_lake, open_dataset};
use crate::schema::LakeTable;
use crate::{Config, Dataset, DatasetOptions, Error, Format, Lake, Reports, Result};
use std::path::{Path, PathBuf};

/// Convert reports or a lake to one file, or to a partitioned Parquet dataset
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq convert reports/ -o threads.parquet
  ovq convert topology.html -o - --format csv
  ovq convert reports/ --table functions --where "app = amg" -o functions.parquet
  ovq convert campaign.zip -o s3://bucket/threads.parquet
  ovq convert ovq-lake -o export/ --partition-by app,run_date --with tag.branch --overwrite"#)]
#[command(mut_arg("output", |output| output.help(
    "Write to FILE or s3://bucket/key; - is standard output. A name that ends in / is a dataset"
)))]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// The table to write: threads, runs, nodes, processes, functions, thread_functions or loops
    #[arg(long, value_name = "NAME", default_value = "threads")]
    table: String,
    /// Take only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    /// Add these tags or parameters as columns; tag.branch is called branch
    #[arg(long = "with", value_name = "tag.NAME,...")]
    added_columns: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    dataset: DatasetFlags,
    #[command(flatten)]
    labels: Labels,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Datasets (-o DIR/)")]
struct DatasetFlags {
    /// Make folders such as app=amg/, by these columns of the run or tags
    #[arg(long, value_name = "KEY,...")]
    partition_by: Vec<String>,
    /// Start a new file before one grows past this size [default: 256MB]
    #[arg(long, value_name = "SIZE")]
    max_file_size: Option<String>,
    /// Replace ovq's earlier files in the partitions that are written
    #[arg(long)]
    overwrite: bool,
}

impl DatasetFlags {
    fn first_given(&self) -> Option<&'static str> {
        if !self.partition_by.is_empty() {
            Some("--partition-by")
        } else if self.max_file_size.is_some() {
            Some("--max-file-size")
        } else {
            self.overwrite.then_some("--overwrite")
        }
    }
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let options = self.options()?;
        match self.output.output.as_deref() {
            Some(folder) if names_dataset(folder) => self.write_dataset(folder, &options),
            _ => self.write_file(&options),
        }
    }

    fn options(&self) -> Result<DatasetOptions> {
        let mut options = DatasetOptions::default()
            .table(&self.table)?
            .overwrite(self.dataset.overwrite);
        for keys in &self.dataset.partition_by {
            options = options.partition_by(keys);
        }
        for columns in &self.added_columns {
            options = options.with(columns);
        }
        if let Some(size) = &self.dataset.max_file_size {
            options = options.max_file_size(DatasetOptions::parse_size(size)?);
        }
        options.shard = self.labels.options()?.shard_name();
        options.check_columns()?;
        Ok(options)
    }

    fn read(&self, paths: &[PathBuf], table: LakeTable) -> Result<Reports> {
        let options = self.labels.options()?.for_table(table);
        // A lake is exported with the labels that its queries show.
        let config = match only_lake(paths) {
            Some(_) => &Config::default(),
            None => config::get(),
        };
        let mut reports = self
            .inputs
            .read(options, config, |options| Reports::read(paths, options))?;
        self.inputs
            .narrow(&mut reports, self.condition.as_deref())?;
        if reports.are_all_refused() {
            return Err(messages::already_told());
        }
        Ok(reports)
    }

    fn write_file(&self, options: &DatasetOptions) -> Result<Status> {
        if let Some(flag) = self.dataset.first_given() {
            return Err(Error::usage(format!(
                "{flag} is for a dataset, and the output is one file"
            ))
            .with_hint("end the output's name in /, as in -o threads/"));
        }
        let target = self.output.target()?;
        let paths = self.inputs.paths()?;
        if target.is_for_people() {
            return Err(
                Error::usage("convert writes parquet, arrow, csv, jsonl or json").with_hint(
                    "give -o threads.parquet, or -o threads/ for a dataset, or -o - with --format csv",
                ),
            );
        }
        let reports = self.read(&paths, options.table)?;
        target.write(|out| {
            let warnings = reports.write_file(options, target.format, out)?;
            self.inputs.warn(&warnings);
            Ok(())
        })?;
        let rows = match options.table {
            LakeTable::Threads => count(reports.threads(), "thread"),
            table => format!("the table {}", table.name()),
        };
        let runs = count(reports.runs(), "run");
        let skipped = skipped(reports.duplicates());
        messages::done(&format!("Wrote {rows} of {runs}{skipped}."));
        Ok(status_of(&reports))
    }

    fn write_dataset(&self, folder: &Path, options: &DatasetOptions) -> Result<Status> {
        if !matches!(self.output.format, None | Some(Format::Parquet)) {
            return Err(Error::usage("a dataset is always written as Parquet")
                .with_hint("leave --format out, or give -o the name of one file"));
        }
        let paths = self.inputs.paths()?;
        output::clean_up_on_signals();
        let writer = open_dataset(folder, options)?;

        if self.labels.options()?.takes_runs_as_they_are()
            && let Some(lake) = only_lake(&paths)
        {
            super::threads::use_huge_pages(true);
            let lake = Lake::open(lake)?.watched(&messages::watcher());
            let dataset = lake
                .matching(self.condition.as_deref())?
                .fill_dataset(writer)?;
            self.tell(&dataset, options, 0);
            return Ok(match dataset.is_complete {
                true => Status::Done,
                false => Status::Failed,
            });
        }
        let reports = self.read(&paths, options.table)?;
        let dataset = Lake::from_reports(&reports)?.all().fill_dataset(writer)?;
        self.tell(&dataset, options, reports.duplicates());
        Ok(status_of(&reports))
    }

    fn tell(&self, dataset: &Dataset, options: &DatasetOptions, duplicates: usize) {
        self.inputs.warn(&dataset.warnings);
        messages::warn_of_unsynced_files();
        let runs = count(dataset.runs, "run");
        let mut text = match options.table {
            LakeTable::Runs => format!("Wrote {runs}"),
            LakeTable::Threads => format!("Wrote {} of {runs}", count(dataset.rows, "thread")),
            _ => format!("Wrote {} of {runs}", count(dataset.rows, "row")),
        };
        text += &format!(" as {}", count(dataset.files, "file"));
        if !options.keys.is_empty() {
            text += &format!(" in {}", count(dataset.partitions, "partition"));
        }
        if dataset.replaced_files > 0 {
            text += &format!("; {} replaced", count(dataset.replaced_files, "older file"));
        }
        messages::done(&format!("{text}{}.", skipped(duplicates)));
    }
}

fn skipped(duplicates: usize) -> String {
    match duplicates {
        0 => String::new(),
        _ => format!("; {} skipped", count(duplicates, "duplicate")),
    }
}
