//! What `compare` and `trend` share: the options of their metric, and how their gates end.

use super::Status;
use super::messages;
use super::output::{Output, Target};
use crate::analysis::criteria::Criteria;
use crate::analysis::groups::MOST_LISTED;
use crate::base::error::Doing;
use crate::render::gate::{LakeOption, MOST_SLOWDOWNS};
use crate::table::opening::Opening;
use crate::{Better, Error, Format, Gate, GateOutcome, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct MetricArgs {
    /// The number to judge by: a column, a tag or an expression [default: wall_time_s]
    #[arg(long, value_name = "COL")]
    pub metric: Option<String>,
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

/// The flags that make a gate must be in the group `gate`.
#[derive(clap::Args)]
pub(super) struct JunitArg {
    /// Also write the gate's verdict to FILE as JUnit XML, for the test tab of a CI system
    #[arg(long, value_name = "FILE", requires = "gate")]
    junit: Option<PathBuf>,
}

impl JunitArg {
    /// Fails if the file must not be written. `main` is where the table goes.
    pub fn check(&self, main: &Output) -> Result<()> {
        let Some(junit) = &self.junit else {
            return Ok(());
        };
        let table = main.output.clone().unwrap_or_else(|| "-".into());
        if std::path::absolute(junit).ok() == std::path::absolute(table).ok() {
            return Err(
                Error::usage("--junit names the place that the table goes to")
                    .with_hint("give --junit a file of its own, such as junit.xml"),
            );
        }
        let checked = self.as_output().target().map(drop);
        checked.map_err(|error| error.with_hint("give --junit another name"))
    }

    fn as_output(&self) -> Output {
        Output {
            format: Some(Format::Table),
            output: self.junit.clone(),
        }
    }

    fn write(&self, gate: &Gate, lake: LakeOption<'_>) -> Result<()> {
        if self.junit.is_none() {
            return Ok(());
        }
        self.as_output().target()?.text(&gate.junit_naming(lake)?)
    }
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("give a percentage of 0 or more, such as 5")
}

/// Writes the JUnit file. The verdict is repeated on standard error, unless the reader of that has
/// just seen it above the table.
pub(super) fn conclude(
    gate: Option<&Gate>,
    target: &Target<'_>,
    junit: &JunitArg,
    lake: LakeOption<'_>,
) -> Result<Status> {
    let Some(gate) = gate else {
        return Ok(Status::Done);
    };
    if !target.is_beside_messages() {
        say_verdict(gate, lake);
    }
    junit.write(gate, lake)?;
    Ok(status(gate))
}

fn say_verdict(gate: &Gate, lake: LakeOption<'_>) {
    for failure in &gate.failures {
        messages::say(&format!("The gate failed: {failure}."));
    }
    for slowdown in gate.slowdowns().iter().take(MOST_SLOWDOWNS) {
        messages::say(&format!("  {}", slowdown.description));
        if let Some(command) = slowdown.command(lake) {
            messages::say(&format!("    to accept it: {command}"));
        }
    }
    for obstacle in gate.obstacles.iter().take(MOST_LISTED) {
        messages::error(&obstacle.error(lake.unwrap_or_default()));
    }
    if gate.obstacles.len() > MOST_LISTED {
        let count = gate.obstacles.len();
        messages::note(&format!(
            "these are the first {MOST_LISTED} of {count} errors"
        ));
    }
    if let Some(tally) = &gate.tally {
        messages::say(tally);
    }
}

/// A gate that has no table still writes its verdict, so that a pipeline does not show an old one.
pub(super) fn conclude_without_result(
    gate: &Gate,
    error: &Error,
    target: &Target<'_>,
    junit: &JunitArg,
) -> Result<Status> {
    if target.is_beside_messages() {
        error
            .details()
            .iter()
            .for_each(|detail| messages::note(detail));
    } else {
        messages::error(error);
    }
    if target.is_for_people() && !target.is_chart {
        let mut opening = Opening::default();
        gate.announce(&mut opening, None);
        target.write(|out| {
            let written = opening.write(target.format, &target.screen(), out);
            written.doing("write the verdict")
        })?;
    }
    junit.write(gate, None)?;
    Ok(status(gate))
}

fn status(gate: &Gate) -> Status {
    match gate.outcome() {
        GateOutcome::Passed => Status::Done,
        GateOutcome::NotJudged => Status::Failed,
        GateOutcome::Failed => Status::GateTripped,
    }
}
