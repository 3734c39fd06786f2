use super::inputs::{FunctionFiles, SomeRuns};
use super::output::{Output, PICTURES, has_extension};
use super::{Status, config, messages};
use crate::{Error, Format, ReportOptions, Result};
use std::path::{Path, PathBuf};

/// Write one HTML page with the core hours, the advice and the runs; it works offline
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq report
  ovq report --by tag.team -o teams.html
  ovq report --along tag.build
  ovq report reports/ --where "workers >= 16" -o large.html"#)]
pub(super) struct Args {
    #[command(flatten)]
    runs: SomeRuns,
    #[command(flatten)]
    function_files: FunctionFiles,
    /// Add a view for each group of runs that agree in these columns, such as tag.team
    #[arg(long, value_name = "COLS")]
    by: Option<String>,
    /// Order the runs along this column or tag [default: their time]
    #[arg(long, value_name = "COL")]
    along: Option<String>,
    /// Sum every finding, even those that newer runs no longer have
    #[arg(long)]
    all: bool,
    /// The page to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "ovq-report.html")]
    output: PathBuf,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        check_is_page(&self.output)?;
        let output = Output {
            format: Some(Format::Table),
            output: Some(self.output.clone()),
        };
        let target = output.target()?;
        let along = config::along(self.along.as_deref());
        let options = ReportOptions::parse(self.by.as_deref(), along, self.all)?;
        self.runs.source.takes_functions(&self.function_files);
        let runs = self.runs.select()?;
        let page = runs.report_from(&options, &self.runs.source.for_commands()?)?;
        target.text(&page)?;
        if self.output.as_os_str() != "-" {
            let size = page.len().div_ceil(1000);
            messages::done(&format!("Wrote {} ({size} kB).", self.output.display()));
        }
        Ok(self.runs.source.status())
    }
}

/// Fails if the name promises a format other than HTML.
fn check_is_page(name: &Path) -> Result<()> {
    let names_another_format = Format::of_path(name).is_some()
        || has_extension(name, &PICTURES)
        || has_extension(name, &["svg", "xlsx", "docx", "pptx", "tex"]);
    if !names_another_format {
        return Ok(());
    }
    let message = format!(
        "the report is HTML, but {} names another format",
        name.display()
    );
    let hint = "end the name in .html. For a chart, give -o FILE.svg to a query, or to show, compare, \
        rank, scaling or trend";
    Err(Error::usage(message).with_hint(hint))
}
