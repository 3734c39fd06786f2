use super::Status;
use super::inputs::{FunctionFiles, Source};
use super::messages::{self, count};
use super::output::Output;
use crate::analysis::criteria::Criteria;
use crate::{Better, CompareOptions, ErrorKind, Result};
use std::ffi::OsString;
use std::num::NonZeroUsize;

/// Compare A with B, on matched runs; a speedup above 1 means that B is better
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq compare "compiler = gcc" "compiler = icx"
  ovq compare old/topology.html new/topology.html
  ovq compare "tag.branch = main" "tag.branch = fix" --fail-slower 5 --format markdown
  ovq compare old/ new/ --functions"#)]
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
    #[command(flatten)]
    metric: MetricArgs,
    /// Keep only the N newest runs of each side of a pair
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
    /// Show which functions the difference in wall time is in
    #[arg(long, conflicts_with = "no_functions")]
    functions: bool,
    /// Show which loops got faster or slower, and how far they are vectorised
    #[arg(long, conflicts_with_all = ["no_functions", "functions"])]
    loops: bool,
    #[command(flatten)]
    function_files: FunctionFiles,
    /// Exit with 3 if B is worse by more than PCT percent, and by more than chance, in some pair
    #[arg(long, value_name = "PCT", value_parser = percent)]
    fail_slower: Option<f64>,
    /// Exit with 3 if a run of either side has no partner
    #[arg(long)]
    fail_unmatched: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub(super) struct MetricArgs {
    /// The number to judge by: a column, a tag or an expression [default: wall_time_s]
    #[arg(long, value_name = "COL")]
    metric: Option<String>,
    /// Which way the metric is better [default: as its column declares]
    #[arg(long, value_name = "higher|lower")]
    better: Option<Better>,
}

impl MetricArgs {
    /// `keys` is the value of `--match` or `--by`.
    pub fn criteria(&self, keys: Option<&str>) -> Result<Criteria> {
        Criteria::parse(keys, self.metric.as_deref(), self.better)
    }
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let (target, options) = (self.output.target()?, self.options()?);
        self.source
            .needs_functions(self.function_files.are_wanted());
        let is_gate = self.fail_slower.is_some() || self.fail_unmatched;
        let (a, b) = (self.source.runs(&self.a)?, self.source.runs(&self.b)?);
        let comparison = match a.compare(&b, &options) {
            Err(error) if is_gate && is_unmatched(&error) => {
                messages::error(&error);
                messages::warning("the gate judged 0 pairs, since no run has a partner");
                return Ok(if self.fail_unmatched {
                    Status::GateTripped
                } else {
                    Status::Failed
                });
            }
            comparison => comparison?,
        };
        target.table(comparison.table())?;
        let mut status = self.source.status();
        if let Some(percent) = self.fail_slower
            && let worse @ 1.. = comparison.worse_by_more_than(percent)
        {
            let pairs = count(comparison.pairs, "pair");
            messages::say(&format!(
                "B is worse by more than {percent}% in {worse} of {pairs}."
            ));
            status = Status::GateTripped;
        }
        let lone = count(comparison.unmatched(), "run");
        if self.fail_unmatched && comparison.unmatched() > 0 {
            messages::say(&format!("There is no partner for {lone}."));
            status = Status::GateTripped;
        }
        if is_gate {
            if self.fail_slower.is_some() && !comparison.obstacles.is_empty() {
                messages::obstacles(&comparison.obstacles, self.source.lake_option());
                status = status.max(Status::Failed);
            }
            let (judged, unjudged) = (count(comparison.judged(), "pair"), comparison.unjudged());
            messages::say(&format!(
                "The gate judged {judged}, and could not judge {unjudged}; no partner for {lone}."
            ));
        }
        Ok(status)
    }

    fn options(&self) -> Result<CompareOptions> {
        Ok(CompareOptions {
            criteria: self.metric.criteria(self.match_on.as_deref())?,
            last: self.last.map(NonZeroUsize::get),
            tolerance: self.fail_slower,
            by_function: self.functions,
            by_loop: self.loops,
        })
    }
}

/// Its details list the runs, all of which lack a partner.
fn is_unmatched(error: &crate::Error) -> bool {
    error.kind() == ErrorKind::NotFound && !error.details().is_empty()
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("give a percentage of 0 or more, such as 5")
}
