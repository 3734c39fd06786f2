use super::Status;
use super::inputs::SomeRuns;
use super::output::Output;
use crate::analysis::scaling::Study;
use crate::query::Columns;
use crate::render::report::curves;
use crate::{Result, ScalingOptions};
use std::ffi::OsString;

/// Show speed-up and efficiency by process and thread layout
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq scaling experiment/
  ovq scaling --where "app = heat3d" --by app,compiler
  ovq scaling --weak --format csv
  ovq scaling experiment/ -o scaling.svg"#)]
pub(super) struct Args {
    #[command(flatten)]
    runs: SomeRuns,
    /// The columns that make a series [default: app, executable, compiler_flags, cpu_model,
    /// run_command, dataset]
    #[arg(long, value_name = "COLS")]
    by: Option<String>,
    /// The problem grows with the workers, so run_command and dataset may differ in a series
    #[arg(long)]
    weak: bool,
    /// Measure against this run, and not the median at the fewest workers
    #[arg(long, value_name = "RUN")]
    baseline: Option<OsString>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target_or_chart()?;
        self.runs.source.check_columns(&[self.by.as_deref()])?;
        let study = Study {
            keys: Columns::parse_if_given(self.by.as_deref())?,
            is_weak: self.weak,
        };
        let baseline = self
            .baseline
            .as_ref()
            .map(|run| self.runs.source.runs(run))
            .transpose()?;
        let options = ScalingOptions { study, baseline };
        let runs = self.runs.select()?;
        let (table, chart) = runs.scaling_and(&options, |found| {
            target.is_chart.then(|| curves::file(found)).transpose()
        })?;
        target.table_or_chart(&table, chart)?;
        Ok(self.runs.source.status())
    }
}
