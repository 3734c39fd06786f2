use super::Status;
use super::inputs::Source;
use super::output::Output;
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
    source: Source,
    /// Use only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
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
        let mut options = ScalingOptions::default().weak(self.weak);
        if let Some(columns) = &self.by {
            options = options.by(columns)?;
        }
        if let Some(run) = &self.baseline {
            options = options.baseline(self.source.runs(run)?);
        }
        let runs = self.source.matching(self.condition.as_deref())?;
        let (table, chart) = runs.scaling_and(&options, |found| {
            target.is_chart.then(|| curves::file(found)).transpose()
        })?;
        target.table_or_chart(&table, chart)?;
        Ok(self.source.status())
    }
}
