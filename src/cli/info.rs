use super::inputs::Source;
use super::output::Output;
use super::{Status, messages};
use crate::{Error, Format, Result};

/// Show what is in the lake: its runs, apps and tags, and its size
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq info
  ovq info --lake /data/lake --format json
  ovq info reports/")]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target()?;
        let is_json = matches!(target.format, Format::Json | Format::Jsonl);
        if !is_json && !target.is_for_people() {
            return Err(Error::usage("info writes only table, markdown or json")
                .with_hint("give --format json; for a table of apps, ask ovq \"count by app\""));
        }
        self.source.needs_functions(true);
        let info = self.source.lake()?.info()?;
        if is_json {
            target.text(&(info.to_json() + "\n"))?;
        } else {
            target.write(|out| info.write(target.format, &target.screen(), out))?;
        }
        for note in &info.notes {
            messages::note(note);
        }
        Ok(self.source.status())
    }
}
