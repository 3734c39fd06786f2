use super::Status;
use super::inputs::Source;
use super::messages::{self, count};
use super::output::Output;
use ovq::{CompareOptions, Result};
use std::ffi::OsString;

/// Compare A with B, on matched runs; a speedup above 1 means that B is better
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq compare "compiler = gcc" "compiler = icx"
  ovq compare old/topology.html new/topology.html
  ovq compare "tag.branch = main" "tag.branch = fix" --fail-slower 5 --format markdown"#)]
pub(super) struct Args {
    /// The start of a run's id, a report's path, or a condition
    a: OsString,
    /// Likewise
    b: OsString,
    #[command(flatten)]
    source: Source,
    /// Pair runs on these columns [default: hosts,processes,workers,run_command,dataset]
    #[arg(long = "match", value_name = "COLS")]
    match_on: Option<String>,
    /// The number to compare [default: wall_time_s]
    #[arg(long, value_name = "COL")]
    metric: Option<String>,
    /// Exit with 3 if B is worse by more than PCT percent in a pair that is not inconclusive
    #[arg(long, value_name = "PCT", value_parser = percent)]
    fail_slower: Option<f64>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        self.source.start();
        let target = self.output.target()?;
        let options = self
            .match_on
            .iter()
            .try_fold(CompareOptions::default(), |options, columns| options.match_on(columns))?;
        let options =
            self.metric.iter().try_fold(options, |options, metric| options.metric(metric))?;
        let comparison =
            self.source.runs(&self.a)?.compare(&self.source.runs(&self.b)?, &options)?;
        target.table(comparison.table())?;
        if let Some(percent) = self.fail_slower
            && let worse @ 1.. = comparison.worse_by_more_than(percent)
        {
            messages::say(&format!(
                "B is worse by more than {percent}% in {worse} of {}.",
                count(comparison.table().len(), "pair")
            ));
            return Ok(Status::GateTripped);
        }
        Ok(self.source.status())
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("give a percentage of 0 or more, such as 5")
}
