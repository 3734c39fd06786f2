use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use super::output::Output;
use crate::{Error, Result};
use std::io::{self, IsTerminal, Write};

/// Delete runs from the lake, after showing them
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq remove "app = kripke"
  ovq remove 714925a8 --yes"#)]
pub(super) struct Args {
    /// A condition on runs, or the start of one run's id
    #[arg(value_name = "EXPR")]
    condition: String,
    #[command(flatten)]
    lake: LakeArg,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Go on even if the condition looks like a slip, as when a negated test names what no run has
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let (target, lake) = (self.output.target()?, self.lake.open()?);
        let runs = lake
            .select(&self.condition)?
            .force(self.force)
            .runs_to_change()?;
        if runs.is_empty() {
            messages::notes(&runs);
            messages::say("Removed nothing.");
            return Ok(Status::Done);
        }
        if !self.yes || self.output.is_wanted() {
            target.table(&runs)?;
        }
        if !self.yes && !confirms(runs.len())? {
            messages::say("Removed nothing.");
            return Ok(Status::Failed);
        }
        // By id, so that a run which arrived meanwhile is not removed unseen.
        let removed = lake.remove(runs.rows().filter_map(|run| run.get("run_id")?.as_str()))?;
        messages::done(&format!("Removed {}.", count(removed, "run")));
        Ok(Status::Done)
    }
}

fn confirms(runs: usize) -> Result<bool> {
    let runs = count(runs, "run");
    if !io::stdin().is_terminal() {
        let message = format!("{runs} would be removed, and there is no terminal to ask on");
        return Err(Error::usage(message).with_hint("add --yes to remove without asking"));
    }
    let _ = write!(io::stderr(), "Remove {runs}? [y/N] ");
    let answer = io::stdin()
        .lines()
        .next()
        .and_then(|line| line.ok())
        .unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
