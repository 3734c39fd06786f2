use super::Status;
use super::gate::MetricArgs;
use super::inputs::SomeRuns;
use super::output::Output;
use crate::{RankOptions, Result};

/// Say which of many builds or settings wins, and whether the difference is real
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq rank compiler,opt_level
  ovq rank variant campaign/ --overall
  ovq rank tag.solver --where "app = amg" --match cpu_model,workers"#)]
pub(super) struct Args {
    /// The columns or tags whose values are the candidates
    #[arg(value_name = "COLS")]
    candidates: String,
    #[command(flatten)]
    runs: SomeRuns,
    /// Candidates meet in runs that agree in these columns [default: app,hosts,processes,workers,run_command,dataset]
    #[arg(long = "match", value_name = "COLS")]
    match_on: Option<String>,
    #[command(flatten)]
    metric: MetricArgs,
    /// Give one row for each candidate, over all series
    #[arg(long)]
    overall: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target_or_chart()?;
        let columns = [self.match_on.as_deref(), self.metric.metric.as_deref()];
        self.runs.source.check_columns(&columns)?;
        let options = RankOptions {
            criteria: self.metric.criteria(self.match_on.as_deref())?,
            overall: self.overall,
        };
        target.table(&self.runs.select()?.rank(&self.candidates, &options)?)?;
        Ok(self.runs.source.status())
    }
}
