//! Reports into a lake.

use crate::base::error::Result;
use crate::lake::{Lake, fresh};
use crate::lake::part::{self, Twins};
use crate::query::Query;
use crate::input::{Reports, Warnings, conflict, stated_epoch};
use crate::table::Table;
use bytes::Bytes;
use std::collections::HashMap;

/// With this many small parts, queries are measurably slower.
const MANY_PARTS: usize = 32;

/// Options of [`Lake::ingest`].
#[derive(Clone, Copy, Debug, Default)]
pub struct IngestOptions {
    replace: bool,
    dry_run: bool,
}

impl IngestOptions {
    /// Whether a run that is already stored gives way to its new copy.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Whether to only find out what would be added.
    #[must_use]
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What [`Lake::ingest`] did.
#[non_exhaustive]
pub struct Ingested {
    /// Runs stored.
    pub added: usize,
    /// How many of them took the place of a stored copy.
    pub replaced: usize,
    /// Runs passed over, since the lake or the reports had them already.
    pub duplicates: usize,
    /// Threads stored.
    pub threads: usize,
    /// What the lake adds to [`Reports::warnings`].
    pub warnings: Vec<String>,
    twins: Vec<Bytes>,
}

impl Ingested {
    /// The `groupby app` table of the runs that were added.
    pub fn summary(&self) -> Result<Table> {
        // A question about runs reads no threads.
        let parts =
            self.twins.iter().map(|runs| Ok(Twins { threads: Bytes::new(), runs: runs.clone() }));
        Lake::of_parts(parts)?.query(&Query::parse("groupby app")?)
    }
}

impl Lake {
    /// A lake in memory, to ask questions straight of `reports`.
    pub fn from_reports(reports: &Reports) -> Result<Self> {
        Self::of_parts(
            part::plan(&reports.held()).into_iter().map(|runs| part::encode(runs, &fresh())),
        )
    }

    /// Stores the runs that the lake does not have yet. Other processes may do so at the same time.
    pub fn ingest(&self, reports: &Reports, options: &IngestOptions) -> Result<Ingested> {
        let dated = reports.copies.iter().filter(|copy| copy.epoch.is_some());
        let dated: HashMap<_, _> = dated.map(|copy| (copy.run.id, copy)).collect();
        let mut conflicts = Warnings::default();
        if !dated.is_empty() {
            self.stored_copies(
                |id| dated.contains_key(id),
                |id, stored| {
                    conflicts.add(
                        &dated[&id].source,
                        conflict(dated[&id], &stored.source, stated_epoch(stored)),
                    )
                },
            )?;
        }
        let added = self.add(&reports.held(), options.replace, options.dry_run)?;
        let mut warnings = conflicts.lines();
        if added.small_parts >= MANY_PARTS {
            warnings.push(format!(
                "the lake has {} small parts; `ovq compact` merges them, which speeds up queries",
                added.small_parts
            ));
        }
        Ok(Ingested {
            added: added.runs,
            replaced: added.replaced,
            duplicates: reports.duplicates() + reports.runs() - added.runs,
            threads: added.threads,
            warnings,
            twins: added.twins,
        })
    }
}
