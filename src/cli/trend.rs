use super::Status;
use super::config;
use super::gate::{self, JunitArg, MetricArgs, percent};
use super::inputs::SomeRuns;
use super::output::Output;
use crate::analysis::matching::Along;
use crate::render::report::histories;
use crate::{ErrorKind, Gate, Result, TrendOptions};

/// Find when each series of matching runs got better or worse, and what differed then
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq trend --where "app = amg"
  ovq trend --by app --along tag.build --fail-slower 5
  ovq trend --metric useful_balance -o history.svg"#)]
#[command(group = clap::ArgGroup::new("gate").args(["fail_slower", "fail_unjudged"]).multiple(true))]
pub(super) struct Args {
    #[command(flatten)]
    runs: SomeRuns,
    /// The columns that make a series [default: app,hosts,processes,workers,run_command,dataset]
    #[arg(long, value_name = "COLS")]
    by: Option<String>,
    /// Order each series by this column or tag [default: started_at, else run_date]
    #[arg(long, value_name = "COL")]
    along: Option<String>,
    #[command(flatten)]
    metric: MetricArgs,
    /// Exit with 3 if a series now is worse than at its best, by more than PCT percent and beyond noise
    #[arg(long, value_name = "PCT", value_parser = percent)]
    fail_slower: Option<f64>,
    /// Gate only the series with a run at or after this date, or this value of --along
    #[arg(long, value_name = "VALUE")]
    since: Option<String>,
    /// Exit with 3 if a gated series is too short to judge
    #[arg(long)]
    fail_unjudged: bool,
    #[command(flatten)]
    junit: JunitArg,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target_or_chart()?;
        self.junit.check(&self.output)?;
        let columns = [
            self.by.as_deref(),
            self.along.as_deref(),
            self.metric.metric.as_deref(),
        ];
        self.runs.source.check_columns(&columns)?;
        let options = TrendOptions {
            criteria: self.metric.criteria(self.by.as_deref())?,
            along: config::along(self.along.as_deref())
                .map(Along::parse)
                .transpose()?,
            since: self.since.clone(),
            tolerance: self.fail_slower,
            fails_unjudged: self.fail_unjudged,
        };
        let outcome = self.runs.select().and_then(|runs| {
            runs.trend_and(&options, |found| {
                target.is_chart.then(|| histories::file(found)).transpose()
            })
        });
        let (trend, chart) = match (outcome, options.requirement()) {
            (Err(error), Some(requirement)) if error.kind() != ErrorKind::Usage => {
                let gate = Gate::without_result("trend", requirement, &error);
                return gate::conclude_without_result(&gate, &error, &target, &self.junit);
            }
            (outcome, _) => outcome?,
        };

        let lake = self.runs.source.lake_option();
        let lake = lake.as_deref();
        let table = trend.table().clone().with_verdict(trend.gate(), lake);
        target.table_or_chart(&table, chart)?;
        let status = gate::conclude(trend.gate(), &target, &self.junit, lake)?;
        Ok(status.max(self.runs.source.status()))
    }
}
