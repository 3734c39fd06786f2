use super::inputs::{FunctionFiles, Inputs, LakeArg, status_of};
use super::labels::Labels;
use super::messages::{self, count};
use super::output::Output;
use super::{Status, config};
use crate::{Error, ErrorKind, Format, IngestOptions, Ingested, Reports, Result};
use serde_json::json;

/// The apps that people are shown.
const MOST_APPS: usize = 10;

/// Add reports to the lake, and summarise what was added
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq ingest reports/
  ovq ingest campaign.tar.zst --tag branch=main --lake /data/lake
  ovq ingest runs/ --path-pattern 'runs/(?<app>[^/]+)/(?<size>[^/]+)/' --dry-run
  ovq ingest s3://bucket/reports --env SLURM_JOB_ID,SLURM_JOB_ACCOUNT
  ovq ingest runs/ --shard 3/16 --format json
  ovq ingest ours/ --where 'app = amg' --lake share/")]
pub(super) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    lake: LakeArg,
    /// Take only the runs that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    /// Merge the lake's small parts if they have become many
    #[arg(long)]
    compact: bool,
    #[command(flatten)]
    function_files: FunctionFiles,
    /// Replace stored runs by these copies. Their labels stay, unless you give new values
    #[arg(long)]
    replace: bool,
    /// Replace a run even by a copy that knows less of it
    #[arg(long, requires = "replace")]
    force: bool,
    /// Store runs again that `ovq remove` has deleted; without this, they are skipped
    #[arg(long)]
    restore: bool,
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
        let target = self.output.target()?;
        let lake = self.lake.open_or_new()?;
        let paths = self.inputs.paths()?;
        let read_options = self
            .labels
            .options()?
            .functions(self.function_files.are_wanted());
        let shows_labels = read_options.labels.pattern().is_some() || config::get().has_labels();
        let options = IngestOptions::default()
            .replace(self.replace)
            .force(self.force)
            .restore(self.restore)
            .dry_run(self.dry_run)
            .compact(self.compact);
        // A condition is tested on the runs themselves, so no file can be passed over.
        let read = |read: &_| match self.condition {
            Some(_) => Reports::read_to_ingest(&paths, read, None),
            None => lake.read_new(&paths, read, &options),
        };
        let mut reports = match self.inputs.read(read_options, config::get(), read) {
            Err(error) if error.kind() == ErrorKind::NotFound && target.format == Format::Json => {
                // A script that asked for JSON gets some, even if there was nothing to read.
                target.text(&as_json(&Ingested::default(), std::slice::from_ref(&error)))?;
                return Err(error);
            }
            reports => reports?,
        };
        self.inputs
            .narrow(&mut reports, self.condition.as_deref())?;
        let ingested = lake.ingest(&reports, &options)?;
        self.inputs.warn(&ingested.warnings);
        messages::done(&self.counts(&reports, &ingested));
        let is_asked_for = self.output.is_asked_for();
        if target.format == Format::Json {
            target.text(&as_json(&ingested, reports.refused()))?;
        } else if self.dry_run && shows_labels && target.is_for_people() {
            let mut labels = reports.labels()?;
            labels.presentation.fitting.prose = true;
            target.table(&labels)?;
        } else if is_asked_for {
            target.table(&ingested.summary()?)?;
        } else if ingested.added > 0 && !messages::is_quiet() {
            target.table(&ingested.summary_of(MOST_APPS)?)?;
        }
        if !self.dry_run && !is_asked_for && ingested.added + ingested.enriched > 0 {
            let lake = self.lake.option();
            messages::done(&format!("Next, see what to fix first: ovq advise{lake}"));
        }
        let status = status_of(&reports);
        // The process ends here, which frees them much faster.
        std::mem::forget((reports, ingested));
        Ok(status)
    }

    fn counts(&self, reports: &Reports, ingested: &Ingested) -> String {
        let verb = if self.dry_run { "Would add" } else { "Added" };
        let runs = count(ingested.added, "run");
        let threads = count(ingested.threads, "thread");
        let mut text = format!(
            "{verb} {runs} ({threads}) to {}",
            self.lake.path().display()
        );
        for (number, noun, fate) in [
            (ingested.replaced, "stored run", "replaced"),
            (ingested.duplicates, "duplicate", "skipped"),
            (ingested.enriched, "stored run", "enriched"),
            (ingested.removed, "removed run", "skipped (see --restore)"),
            (reports.refused().len(), "file", "refused"),
        ] {
            if number > 0 {
                text += &format!("; {} {fate}", count(number, noun));
            }
        }
        text + "."
    }
}

fn as_json(done: &Ingested, errors: &[Error]) -> String {
    let errors: Vec<_> = errors.iter().map(error_as_json).collect();
    let outcome = json!({
        "added": done.added,
        "duplicates": done.duplicates,
        "refused": errors.len(),
        "threads": done.threads,
        "enriched": done.enriched,
        "removed": done.removed,
        "errors": errors,
    });
    format!("{outcome}\n")
}

fn error_as_json(error: &Error) -> serde_json::Value {
    json!({
        "source": error.file(),
        "line": error.line(),
        "message": error.message(),
        "hint": error.hint(),
    })
}
