use super::Status;
use super::inputs::{Inputs, LakeArg, status_of};
use super::labels::Labels;
use super::messages::{self, count};
use super::output::Output;
use ovq::{Error, ErrorKind, Format, IngestOptions, Ingested, Lake, Reports, Result};
use serde_json::json;

/// Add reports to the lake, and summarise what was added
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq ingest reports/
  ovq ingest campaign.tar.zst --tag branch=main --lake /data/lake
  ovq ingest runs/ --path-pattern 'runs/(?<app>[^/]+)/(?<size>[^/]+)/' --replace
  ovq ingest runs/ --shard 3/16 --format json")]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    lake: LakeArg,
    /// Let these copies take the place of stored ones, as when correcting labels
    #[arg(long)]
    replace: bool,
    /// Show what would be added, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    labels: Labels,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        self.inputs.start();
        let (target, options) = (self.output.target()?, self.labels.options()?);
        let lake = Lake::open_or_new(self.lake.path())?;
        let reports = match self.inputs.read(options) {
            Err(error) if error.kind() == ErrorKind::NotFound && target.format == Format::Json => {
                return target.text(&as_json([0; 4], std::slice::from_ref(&error))).and(Err(error));
            }
            reports => reports?,
        };
        let ingested = lake.ingest(
            &reports,
            &IngestOptions::default().replace(self.replace).dry_run(self.dry_run),
        )?;
        self.inputs.warn(&ingested.warnings);
        if !self.inputs.quiet {
            messages::say(&self.counts(&reports, &ingested));
        }
        let is_asked_for = self.output.format.is_some() || self.output.output.is_some();
        if target.format == Format::Json {
            let counts =
                [ingested.added, ingested.duplicates, reports.refused().len(), ingested.threads];
            target.text(&as_json(counts, reports.refused()))?;
        } else if is_asked_for || ingested.added > 0 && !self.inputs.quiet {
            target.table(&ingested.summary()?)?;
        }
        Ok(status_of(&reports))
    }

    fn counts(&self, reports: &Reports, ingested: &Ingested) -> String {
        let verb = if self.dry_run { "Would add" } else { "Added" };
        let (runs, threads) = (count(ingested.added, "run"), count(ingested.threads, "thread"));
        let mut text = format!("{verb} {runs} ({threads}) to {}", self.lake.path().display());
        for (number, noun, fate) in [
            (ingested.replaced, "stored run", "replaced"),
            (ingested.duplicates, "duplicate", "skipped"),
            (reports.refused().len(), "file", "refused"),
        ] {
            text.extend((number > 0).then(|| format!("; {} {fate}", count(number, noun))));
        }
        text + "."
    }
}

fn as_json([added, duplicates, refused, threads]: [usize; 4], errors: &[Error]) -> String {
    let describe = |error: &Error| {
        let (source, line, message, hint) =
            (error.file(), error.line(), error.message(), error.hint());
        json!({"source": source, "line": line, "message": message, "hint": hint})
    };
    let errors: Vec<_> = errors.iter().map(describe).collect();
    let counts = json!({
        "added": added,
        "duplicates": duplicates,
        "refused": refused,
        "threads": threads,
        "errors": errors,
    });
    format!("{counts}\n")
}
