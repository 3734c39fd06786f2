use super::Status;
use super::gate::{self, JunitArg, MetricArgs, percent};
use super::inputs::{FunctionFiles, Source};
use super::output::Output;
use crate::{CompareOptions, Comparison, ErrorKind, Gate, Result};
use std::ffi::OsString;
use std::num::NonZeroUsize;

/// Compare A with B, on matching runs; a speedup above 1 means that B is better
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq compare "compiler = gcc" "compiler = icx"
  ovq compare old/topology.html new/topology.html
  ovq compare "tag.branch = main" "tag.branch = fix" --fail-slower 5 --format markdown
  ovq compare old/ new/ --functions"#)]
#[command(group = clap::ArgGroup::new("gate").args(["fail_slower", "fail_unmatched"]).multiple(true))]
pub(super) struct Args {
    /// The runs before the change: the start of a run's id, a report's path, or a condition
    a: OsString,
    /// The runs after the change, named in the same way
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
    junit: JunitArg,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        self.output.target_or_chart()?;
        self.junit.check(&self.output)?;
        let columns = [self.match_on.as_deref(), self.metric.metric.as_deref()];
        self.source.check_columns(&columns)?;
        let options = self.options()?;
        let outcome = self.compare(&options);
        let target = self.output.target_or_chart()?;
        let comparison = match (outcome, options.requirement()) {
            (Err(error), Some(requirement)) if error.kind() != ErrorKind::Usage => {
                let mut gate = Gate::without_result("compare", requirement, &error);
                if self.fail_unmatched && is_for_want_of_partners(&error) {
                    gate.refuse_unmatched("no run has a partner".to_owned());
                }
                return gate::conclude_without_result(&gate, &error, &target, &self.junit);
            }
            (outcome, _) => outcome?,
        };

        let lake = self.source.lake_option();
        let lake = lake.as_deref();
        target.table(
            &comparison
                .table()
                .clone()
                .with_verdict(comparison.gate(), lake),
        )?;
        let status = gate::conclude(comparison.gate(), &target, &self.junit, lake)?;
        Ok(status.max(self.source.status()))
    }

    fn compare(&mut self, options: &CompareOptions) -> Result<Comparison> {
        self.source
            .needs_functions(self.function_files.are_wanted());
        let a = self.source.runs(&self.a)?;
        let b = self.source.runs(&self.b)?;
        a.compare(&b, options)
    }

    fn options(&self) -> Result<CompareOptions> {
        Ok(CompareOptions {
            criteria: self.metric.criteria(self.match_on.as_deref())?,
            last: self.last.map(NonZeroUsize::get),
            tolerance: self.fail_slower,
            fails_unmatched: self.fail_unmatched,
            side_names: Some([&self.a, &self.b].map(|side| side.to_string_lossy().into_owned())),
            by_function: self.functions,
            by_loop: self.loops,
        })
    }
}

/// The details of such an error list the runs, none of which has a partner.
fn is_for_want_of_partners(error: &crate::Error) -> bool {
    error.kind() == ErrorKind::NotFound && !error.details().is_empty()
}
