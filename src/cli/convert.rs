use super::Status;
use super::inputs::{Inputs, status_of};
use super::labels::Labels;
use super::messages::{self, count};
use super::output::Output;
use ovq::{Error, ErrorKind, Result};

/// Write the threads of reports as one Parquet, Arrow, CSV or JSON Lines file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq convert reports/ -o threads.parquet
  ovq convert topology.html -o - --format csv
  ovq convert campaign.zip -o s3://bucket/threads.parquet")]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    labels: Labels,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        self.inputs.start();
        let target = self.output.target()?;
        if target.is_for_people() {
            return Err(Error::new(
                ErrorKind::Usage,
                "convert writes parquet, arrow, csv, jsonl or json",
            )
            .with_hint("give -o threads.parquet, or -o - with --format csv"));
        }
        let reports = self.inputs.read(self.labels.options()?)?;
        // An older file is worth more than an empty one.
        if reports.runs() == 0 && !reports.refused().is_empty() {
            return Ok(Status::Failed);
        }
        target.write(|out| reports.write(target.format, out))?;
        if !self.inputs.quiet {
            let skipped = (reports.duplicates() > 0)
                .then(|| format!("; {} skipped", count(reports.duplicates(), "duplicate")));
            let (threads, runs) =
                (count(reports.threads(), "thread"), count(reports.runs(), "run"));
            messages::say(&format!("Wrote {threads} of {runs}{}.", skipped.unwrap_or_default()));
        }
        Ok(status_of(&reports))
    }
}
