//! Inputs to complete runs, in parallel: find, parse, add the neighbours, label, and keep the best
//! copy of each.

mod app;
mod compiler;
mod copies;
mod enrich;
mod options;
mod qaas;
mod warnings;

pub(crate) use copies::{RunCopy, conflict};
pub use options::ReadOptions;
pub(crate) use qaas::stated_epoch;
pub(crate) use warnings::Warnings;

use crate::base::error::{Error, ErrorKind, Result};
use crate::model::RunId;
use crate::input::parse;
use crate::input::files::{self, Document, Receiver};
use crate::base::spool::{HeldRun, Spool};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The runs read from some inputs, each once, and what could not be read.
///
/// Runs wait in temporary files, so this is small however many there are.
pub struct Reports {
    pub(crate) copies: Vec<RunCopy>,
    duplicates: usize,
    refused: Vec<Error>,
    warnings: Vec<String>,
}

impl Reports {
    /// Reads report files, folders and archives; `-` is standard input. Work is spread over the
    /// current rayon pool, and the result does not depend on its size.
    ///
    /// A damaged report does not fail the call: see [`Reports::refused`]. Finding nothing at all
    /// does.
    pub fn read<P: AsRef<Path>>(
        inputs: impl IntoIterator<Item = P>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut inputs: Vec<PathBuf> =
            inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let mut stdin_seen = false;
        inputs.retain(|input| input != "-" || !std::mem::replace(&mut stdin_seen, true));
        Self::read_paths(&inputs, options)
    }

    fn read_paths(inputs: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        let (files, refused) = source::walk(inputs);
        let gathered = Gathered { refused, ..Default::default() };
        let reader = Reader { options, spool: Spool::new(), gathered: Mutex::new(gathered) };
        let done = AtomicUsize::new(0);
        files.par_iter().with_max_len(16).for_each(|file| {
            source::read(file, &reader);
            options.report_progress(done.fetch_add(1, Relaxed) + 1, files.len());
        });

        let Gathered { copies, mut refused, mut warnings, unclaimed } =
            std::mem::take(&mut *reader.gathered());
        // The machine's failure is not the input's.
        if let Some(at) = refused.iter().position(|error| error.kind() == ErrorKind::Io) {
            return Err(refused.swap_remove(at));
        }
        if copies.is_empty() && refused.is_empty() && !unclaimed {
            let place = match inputs {
                [only] => format!(" in {}", only.display()),
                _ => String::new(),
            };
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("no topology report found{place}"),
            )
            .with_hint(
                "ovq reads ONE View's topology.html, or that page saved as text; \
                 stability reports and some comparisons have none",
            ));
        }
        refused.sort_by_cached_key(ToString::to_string);
        let read = copies.len();
        let copies = copies::best(copies, &mut warnings);
        Ok(Self { duplicates: read - copies.len(), copies, refused, warnings: warnings.lines() })
    }

    /// The number of distinct runs.
    pub fn runs(&self) -> usize {
        self.copies.len()
    }

    /// The number of threads in those runs.
    pub fn threads(&self) -> usize {
        self.copies.iter().map(|copy| copy.run.threads).sum()
    }

    /// The number of further copies of those runs, which were passed over.
    pub fn duplicates(&self) -> usize {
        self.duplicates
    }

    /// One error for each file that was refused.
    pub fn refused(&self) -> &[Error] {
        &self.refused
    }

    /// What was read but may mislead, one line for each kind.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn held(&self) -> Vec<HeldRun> {
        self.copies.iter().map(|copy| copy.run.clone()).collect()
    }
}

#[derive(Default)]
struct Gathered {
    copies: Vec<RunCopy>,
    refused: Vec<Error>,
    warnings: Warnings,
    /// Whether files were left to other shards.
    unclaimed: bool,
}

struct Reader<'a> {
    options: &'a ReadOptions,
    spool: Spool,
    gathered: Mutex<Gathered>,
}

impl Reader<'_> {
    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Receiver for Reader<'_> {
    fn claims(&self, below: &Path) -> bool {
        let claimed = self.options.in_shard(below);
        if !claimed {
            self.gathered().unclaimed = true;
        }
        claimed
    }

    fn document(&self, document: &Document<'_>) -> Result<()> {
        let mut page = parse::report(document.text)?;
        let titles: Vec<_> =
            page.runs.iter().map(|run| run.facts.experiment_name.clone()).collect();
        enrich::from_neighbours(&mut page, document.folder);
        let labels = self.options.labels(document.source, &mut page.warnings);
        let mut copies = Vec::new();
        for (mut run, title) in page.runs.into_iter().zip(titles) {
            let id = RunId::of(&run);
            run.facts.run_id = id.to_string();
            run.facts.source = document.source.to_owned();
            run.facts.tags = labels.tags.clone();
            qaas::fill(&mut run.facts);
            app::fill(&mut run.facts, labels.app.as_deref(), title.as_deref());
            page.warnings.extend(warnings::misleading(&run.facts, title.as_deref()));
            copies.push(RunCopy::new(self.spool.hold(id, &run)?, run));
        }
        let mut gathered = self.gathered();
        gathered.copies.append(&mut copies);
        gathered.warnings.add(document.source, page.warnings);
        Ok(())
    }

    fn refuse(&self, error: Error) {
        self.gathered().refused.push(error);
    }

    fn spool(&self) -> &Spool {
        &self.spool
    }
}
