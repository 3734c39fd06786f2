use super::inputs::{FunctionFiles, Source};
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
    source: Source,
    /// Use only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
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
            let message =
                format!("the report is HTML, but {} names another format", name.display());
            return Err(Error::usage(message).with_hint("end the name in .html; `ovq show`, `scaling` and `trend` write charts to -o FILE.svg"));
        }
        let output = Output { format: Some(Format::Table), output: Some(name.clone()) };
        let target = output.target()?;
        self.source.takes_functions(&self.function_files);
        let page = self.source.matching(self.condition.as_deref())?.report_by(
            self.by.as_deref(),
            self.all,
            &self.source.for_commands()?,
        )?;
        target.text(&page)?;
        if self.output.as_os_str() != "-" {
            messages::done(&format!(
                "Wrote {} ({} kB).",
                self.output.display(),
                page.len().div_ceil(1000)
            ));
        }
        Ok(self.source.status())
    }
}
