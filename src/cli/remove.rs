use super::Status;
use super::inputs::LakeArg;
use super::messages::{self, count};
use super::output::Output;
use crate::{Error, ErrorKind, Result};
use std::io::{self, IsTerminal, Write};

/// Delete runs from the lake, after showing them. Later ingests skip them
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
    /// Go on even if the condition has a likely typo, such as `app != x` where no run has the app x
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let target = self.output.target()?;
        let lake = self.lake.open()?;
        let was_interrupted = lake.finish_interrupted_write()?;
        if was_interrupted {
            messages::done("Finished a write that had been interrupted.");
        }
        let selection = match lake.select(&self.condition) {
            // The run with this id may be the one whose removal was interrupted.
            Err(error) if was_interrupted && error.kind() == ErrorKind::NotFound => {
                messages::say("No other run has this id.");
                return Ok(Status::Done);
            }
            selection => selection?,
        };
        let runs = selection.force(self.force).runs_to_change()?;
        if runs.is_empty() {
            messages::notes(&runs);
            messages::say(if was_interrupted {
                "No run is left to remove."
            } else {
                "Removed nothing."
            });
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
