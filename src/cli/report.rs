use super::inputs::{FunctionFiles, SomeRuns};
use super::output::{Output, PICTURES, has_extension};
use super::{Status, messages};
use crate::{Error, Format, Result};
use std::path::PathBuf;

/// Write one HTML page, from the verdict down to single runs, which works offline
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq report
  ovq report --by tag.team -o teams.html
  ovq report reports/ --where "workers >= 16" -o large.html"#)]
pub(super) struct Args {
    #[command(flatten)]
    runs: SomeRuns,
    #[command(flatten)]
    function_files: FunctionFiles,
    /// Group by these columns, such as tag.team, above the apps
    #[arg(long, value_name = "COLS")]
    by: Option<String>,
    /// Sum advice over every run, also those that are out of date
    #[arg(long)]
    all: bool,
    /// The page to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "ovq-report.html")]
    output: PathBuf,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let name = &self.output;
        if Format::of_path(name).is_some()
            || has_extension(name, &PICTURES)
            || has_extension(name, &["svg", "xlsx", "docx", "pptx", "tex"])
        {
            let message = format!(
                "the report is HTML, but {} names another format",
                name.display()
            );
            return Err(Error::usage(message).with_hint("end the name in .html. For a chart, give -o FILE.svg to a query, or to show, compare, rank, scaling or trend"));
        }
        let output = Output {
            format: Some(Format::Table),
            output: Some(name.clone()),
        };
        let target = output.target()?;
        self.runs.source.takes_functions(&self.function_files);
        let (runs, source) = (self.runs.select()?, self.runs.source.for_commands()?);
        let page = runs.report_by(self.by.as_deref(), self.all, &source)?;
        target.text(&page)?;
        if self.output.as_os_str() != "-" {
            let size = page.len().div_ceil(1000);
            messages::done(&format!("Wrote {} ({size} kB).", self.output.display()));
        }
        Ok(self.runs.source.status())
    }
}
