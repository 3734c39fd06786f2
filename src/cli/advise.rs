use super::Status;
use super::config;
use super::inputs::{FunctionFiles, SomeRuns};
use super::output::Output;
use crate::analysis::matching::Along;
use crate::query::Columns;
use crate::{AdviseOptions, Result};

/// Say what to fix first, ranked by the core hours that it could save
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq advise
  ovq advise experiment/
  ovq advise --by tag.team --top 20
  ovq advise --mended --along tag.build
  ovq advise --where "app = amg" --format csv"#)]
pub(super) struct Args {
    #[command(flatten)]
    runs: SomeRuns,
    /// Sum over the runs that agree in these columns [default: app]
    #[arg(long, value_name = "COLS")]
    by: Option<String>,
    /// Order the runs along this column or tag [default: their time]
    #[arg(long, value_name = "COL")]
    along: Option<String>,
    /// Give only the first N findings [default: 10 in a list for people, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Sum every finding of every run, even those that newer runs no longer have
    #[arg(long)]
    all: bool,
    /// List the findings that were fixed, with the predicted and the realised gain
    #[arg(long, conflicts_with = "all")]
    mended: bool,
    #[command(flatten)]
    function_files: FunctionFiles,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target()?;
        let columns = [self.by.as_deref(), self.along.as_deref()];
        self.runs.source.check_columns(&columns)?;
        let options = AdviseOptions {
            keys: Columns::parse_if_given(self.by.as_deref())?,
            along: config::along(self.along.as_deref())
                .map(Along::parse)
                .transpose()?,
            top: self.top,
            counts_all: self.all,
            lists_fixes: self.mended,
        };

        self.runs.source.takes_functions(&self.function_files);
        target.table(&self.runs.select()?.advise(&options)?)?;
        Ok(self.runs.source.status())
    }
}
