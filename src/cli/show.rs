use super::inputs::Source;
use super::output::Output;
use super::{Status, messages};
use ovq::{Format, Result};
use std::ffi::OsString;

/// Explain one run: what ran where, its balance, its processes and its slowest threads
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq show 714925a8
  ovq show reports/openradioss-tabs.txt
  ovq show "app = kripke" reports/"#)]
pub(super) struct Args {
    /// The start of a run's id, a report's path, or a condition; several runs are listed
    run: OsString,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        self.source.start();
        let target = self.output.target()?;
        let selection = self.source.runs(&self.run)?;
        let runs = selection.runs()?;
        if runs.len() > 1 {
            target.table(&runs)?;
            let path = Some(self.run.to_string_lossy())
                .filter(|_| std::path::Path::new(&self.run).exists());
            messages::note(&format!(
                "these are {} runs; `ovq show RUN_ID {}` explains one",
                runs.len(),
                path.unwrap_or("[INPUT]".into())
            ));
            return Ok(self.source.status());
        }
        let portrait = selection.show()?;
        match target.format {
            Format::Table => target.text(&portrait.render(&target.screen())),
            // Indented text stays text, whatever it holds.
            Format::Markdown => target.text(
                &portrait
                    .to_string()
                    .lines()
                    .map(|line| format!("    {line}\n"))
                    .collect::<String>(),
            ),
            _ => target.table(&runs),
        }?;
        Ok(self.source.status())
    }
}
