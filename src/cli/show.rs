use super::inputs::{FunctionFiles, Source};
use super::output::{Output, Target};
use super::{Status, messages};
use crate::{Error, Format, Portrait, Result, Table};
use std::ffi::OsString;
use std::path::Path;

/// Explain one run: what ran where, where its time goes, and what to fix first
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq show 714925a8
  ovq show reports/openradioss-tabs.txt
  ovq show "app = kripke" reports/
  ovq show 714925a8 -o run.svg"#)]
pub(super) struct Args {
    /// The start of a run's id, a report's path, or a condition. If that is several runs, they are listed
    run: OsString,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    function_files: FunctionFiles,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        let target = self.output.target_or_chart()?;
        self.source.takes_functions(&self.function_files);
        let (runs, portrait) = self.source.runs(&self.run)?.runs_or_portrait()?;
        match portrait {
            Some(portrait) => write(&target, &runs, &portrait)?,
            None => self.list(&target, &runs)?,
        }
        Ok(self.source.status())
    }

    /// Lists several runs, and says how to see one of them.
    fn list(&self, target: &Target<'_>, runs: &Table) -> Result<()> {
        let count = runs.len();
        if target.is_chart {
            let message = format!("{count} runs are selected, but the chart shows one");
            return Err(Error::usage(message).with_hint("name one run by its id"));
        }
        target.table(runs)?;
        let input = if Path::new(&self.run).exists() {
            self.run.to_string_lossy()
        } else {
            "[INPUT]".into()
        };
        messages::note(&format!(
            "these are {count} runs. To explain one, type `ovq show RUN_ID {input}`"
        ));
        Ok(())
    }
}

/// People get the `portrait`, and programs get `run`, which is its row of `runs`.
pub(super) fn write(target: &Target<'_>, run: &Table, portrait: &Portrait) -> Result<()> {
    if target.is_for_people() {
        messages::notes(run);
    }
    match target.format {
        _ if target.is_chart => target.text(&crate::render::report::run::file(portrait)?),
        Format::Table => target.text(&portrait.render(&target.screen())),
        // Indented text stays text, whatever it holds.
        Format::Markdown => target.text(
            &portrait
                .to_string()
                .lines()
                .map(|line| format!("    {line}\n"))
                .collect::<String>(),
        ),
        _ => target.table(run),
    }
}
