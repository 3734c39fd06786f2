use super::inputs::{FunctionFiles, Source};
use super::output::{Output, Target};
use super::{Status, messages};
use crate::{Format, Portrait, Result, Table};
use std::ffi::OsString;

/// Explain one run: what ran where, where its time goes, and what to mend first
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  ovq show 714925a8
  ovq show reports/openradioss-tabs.txt
  ovq show "app = kripke" reports/
  ovq show 714925a8 -o run.svg"#)]
pub(super) struct Args {
    /// The start of a run's id, a report's path, or a condition; several runs are listed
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
        let Some(portrait) = portrait else {
            if target.is_chart {
                let message = format!("{} runs are selected, and the chart is of one", runs.len());
                return Err(crate::Error::usage(message).with_hint("name one by its id"));
            }
            target.table(&runs)?;
            let is_path = std::path::Path::new(&self.run).exists();
            let (count, input) = (
                runs.len(),
                if is_path {
                    self.run.to_string_lossy()
                } else {
                    "[INPUT]".into()
                },
            );
            messages::note(&format!(
                "these are {count} runs; `ovq show RUN_ID {input}` explains one"
            ));
            return Ok(self.source.status());
        };
        write(&target, &runs, &portrait).map(|()| self.source.status())
    }
}

/// `run` is the portrait's row, which programs get.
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
