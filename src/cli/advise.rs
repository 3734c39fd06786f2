use super::Status;
use super::inputs::{FunctionFiles, Source};
use super::output::Output;
use crate::{AdviseOptions, Result};

/// Say what to mend first, ranked by the core hours that it could save
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq advise
  ovq advise experiment/
  ovq advise --by tag.team --top 20
  ovq advise --mended
  ovq advise --where "app = amg" --format csv"#)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
    /// Use only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    /// Sum over the runs that agree in these columns [default: app]
    #[arg(long, value_name = "COLS")]
    by: Option<String>,
    /// Give only the first N findings [default: 10 in a list for people, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Sum over every run, also those that are out of date
    #[arg(long)]
    all: bool,
    /// List the findings that went away, with the gain that was predicted and realised
    #[arg(long, conflicts_with = "all")]
    mended: bool,
    #[command(flatten)]
    function_files: FunctionFiles,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let (target, mut options) =
            (self.output.target()?, AdviseOptions::default().all(self.all).mended(self.mended));
        if let Some(columns) = &self.by {
            options = options.by(columns)?;
        }
        if let Some(count) = self.top {
            options = options.top(count);
        }
        self.source.takes_functions(&self.function_files);
        target.table(&self.source.matching(self.condition.as_deref())?.advise(&options)?)?;
        Ok(self.source.status())
    }
}
