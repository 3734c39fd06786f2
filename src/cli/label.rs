use super::inputs::LakeArg;
use super::labels::{labels, parse_name, parse_tag};
use super::messages::{self, count};
use super::output::Output;
use super::{Status, config};
use crate::Result;

/// Change the app or tags of stored runs, and nothing else
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq label "app = amg" --tag version=v2 --untag draft
  ovq label 714925a8 --app amg2013
  ovq label --rules --dry-run
  ovq label true --path-pattern '(?<study>[^/]+)/[^/]+$' --dry-run"#)]
pub(super) struct Args {
    /// A condition on runs, or the start of one run's id
    #[arg(value_name = "EXPR", required_unless_present = "rules")]
    condition: Option<String>,
    /// Set the name of the application
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    app: Option<String>,
    /// Add a tag, or change its value; can be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_tag)]
    tag: Vec<(String, String)>,
    /// Remove a tag; can be repeated
    #[arg(long, value_name = "KEY", value_parser = parse_name)]
    untag: Vec<String>,
    /// Match REGEX on each run's source, and make a tag of each named group; the group `app` sets the app
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    path_pattern: Option<String>,
    /// Apply the label rules of ovq.toml, to all runs or to those of EXPR
    #[arg(long, conflicts_with_all = ["app", "tag", "untag", "path_pattern"])]
    rules: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Go on even if the condition has a likely typo, such as `app != x` when no run has the app x
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    lake: LakeArg,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let target = self.output.target()?;
        let mut labels = labels(self.app.as_deref(), &self.tag, self.path_pattern.as_deref())?;
        for key in &self.untag {
            labels = labels.untag(key);
        }
        let runs = self.lake.open()?.matching(self.condition.as_deref())?;
        let runs = runs.force(self.force);
        let changes = if self.rules {
            runs.label_by_rules(config::get(), self.dry_run)?
        } else {
            runs.label(&labels, self.dry_run)?
        };
        if changes.is_empty() && target.is_for_people() {
            messages::notes(&changes);
        } else if self.dry_run || self.output.is_wanted() {
            target.table(&changes)?;
        }
        let verb = if self.dry_run {
            "Would relabel"
        } else {
            "Relabelled"
        };
        messages::done(&format!("{verb} {}.", count(changes.len(), "run")));
        Ok(Status::Done)
    }
}
