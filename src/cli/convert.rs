use super::Status;
use super::inputs::{Inputs, status_of};
use super::labels::Labels;
use super::messages::{self, count};
use super::output::Output;
use crate::schema::LakeTable;
use crate::{Error, Reports, Result};

/// Write the threads of reports, or another of their tables, as one Parquet, Arrow, CSV or JSON Lines file
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq convert reports/ -o threads.parquet
  ovq convert topology.html -o - --format csv
  ovq convert reports/ --table functions --where "app = amg" -o functions.parquet
  ovq convert campaign.zip -o s3://bucket/threads.parquet"#)]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// threads, runs, nodes, processes, functions, thread_functions or loops
    #[arg(long, value_name = "NAME", default_value = "threads")]
    table: String,
    /// Take only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    labels: Labels,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let (target, table, paths) = (
            self.output.target()?,
            LakeTable::named(&self.table)?,
            self.inputs.paths()?,
        );
        if target.is_for_people() {
            return Err(
                Error::usage("convert writes parquet, arrow, csv, jsonl or json")
                    .with_hint("give -o threads.parquet, or -o - with --format csv"),
            );
        }
        let options = self.labels.options()?.for_table(table);
        let mut reports = self
            .inputs
            .read(options, |options| Reports::read(&paths, options))?;
        self.inputs
            .narrow(&mut reports, self.condition.as_deref())?;
        // An older file is worth more than an empty one.
        if reports.runs() == 0 && !reports.refused().is_empty() {
            return Ok(Status::Failed);
        }
        target.write(|out| reports.write_table(table, target.format, out))?;
        let skipped = (reports.duplicates() > 0)
            .then(|| format!("; {} skipped", count(reports.duplicates(), "duplicate")));
        let rows = match table {
            LakeTable::Threads => count(reports.threads(), "thread"),
            _ => format!("the table {}", table.name()),
        };
        let runs = count(reports.runs(), "run");
        messages::done(&format!(
            "Wrote {rows} of {runs}{}.",
            skipped.unwrap_or_default()
        ));
        Ok(status_of(&reports))
    }
}
