use super::Status;
use super::compare::{MetricArgs, percent};
use super::inputs::SomeRuns;
use super::messages;
use super::output::Output;
use crate::analysis::matching::Along;
use crate::render::report::histories;
use crate::{Result, Trend, TrendOptions};

/// Find when each series of like runs got better or worse, and what differed then
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq trend --where "app = amg"
  ovq trend --by app --along tag.build --fail-slower 5
  ovq trend --metric useful_balance -o history.svg"#)]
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
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target_or_chart()?;
        let options = TrendOptions {
            criteria: self.metric.criteria(self.by.as_deref())?,
            along: self.along.as_deref().map(Along::parse).transpose()?,
            since: self.since.clone(),
        };
        let runs = self.runs.select()?;
        let (trend, chart) = runs.trend_and(&options, |found| {
            target.is_chart.then(|| histories::file(found)).transpose()
        })?;
        target.table_or_chart(trend.table(), chart)?;
        let is_gate = self.fail_slower.is_some() || self.fail_unjudged;
        Ok(self.runs.source.status().max(if is_gate {
            self.gate(&trend)
        } else {
            Status::Done
        }))
    }

    fn gate(&self, trend: &Trend) -> Status {
        const MOST_LISTED: usize = 20;
        let (judged, unjudged) = (trend.judged(), trend.unjudged());
        let mut trips = self.fail_unjudged && unjudged > 0;
        if let Some(percent) = self.fail_slower
            && let worse @ 1.. = trend.worse_by_more_than(percent)
        {
            let all = judged + unjudged;
            messages::say(&format!(
                "{worse} of {all} series got worse by more than {percent}%."
            ));
            for found in trend.regressions(percent).take(MOST_LISTED) {
                messages::say(&format!("  {}", found.description));
                if let Some(lake) = self.runs.source.lake_option() {
                    let command = format!("ovq label {} --tag baseline=yes{lake}", found.run);
                    messages::say(&format!("    to accept it: {command}"));
                }
            }
            trips = true;
        }
        messages::obstacles(&trend.obstacles, self.runs.source.lake_option());
        let mut tally = format!("The gate judged {judged} series, and could not judge {unjudged}");
        if trend.older > 0 {
            tally += &format!("; --since left out {}", trend.older);
        }
        if trend.left_out > 0 {
            tally += &format!(
                "; no figure or no place for {}",
                messages::count(trend.left_out, "run")
            );
        }
        messages::say(&(tally + "."));
        match (trips, &trend.obstacles[..]) {
            (true, _) => Status::GateTripped,
            (false, []) => Status::Done,
            (false, _) => Status::Failed,
        }
    }
}
