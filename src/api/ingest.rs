//! Reports into a lake, and what must be said of the runs that it had already.

use super::Reports;
use crate::base::error::{Error, Result, counted};
use crate::input::{Warnings, label_conflict};
use crate::lake::add::{self, KnownCopy, Mode};
use crate::lake::rewrite::MANY_PARTS;
use crate::lake::{Snapshot, Storage, StoredRun};
use crate::model::SpooledRun;
use crate::model::copies::Sighting;
use crate::model::labels::Given;
use crate::schema::RunFacts;
use foldhash::HashSet;

/// Options of [`Lake::ingest`](crate::Lake::ingest).
#[derive(Clone, Copy, Debug, Default)]
pub struct IngestOptions(pub(crate) Mode);

impl IngestOptions {
    /// Whether a run that is already stored gives way to its new copy. It keeps the labels that
    /// the copy does not give anew.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self(Mode { replace, ..self.0 })
    }

    /// Whether to replace a run even by a copy that knows less of it.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self(Mode { force, ..self.0 })
    }

    /// Whether to store runs again that were removed from the lake. By default they are skipped.
    #[must_use]
    pub fn restore(self, restore: bool) -> Self {
        Self(Mode { restore, ..self.0 })
    }

    /// Whether to only find out what would be added.
    #[must_use]
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self(Mode { dry_run, ..self.0 })
    }

    /// Whether to merge small parts when they have become many.
    #[must_use]
    pub fn compact(self, compact: bool) -> Self {
        Self(Mode { compact, ..self.0 })
    }
}

/// What [`Lake::ingest`](crate::Lake::ingest) did.
#[derive(Default)]
#[non_exhaustive]
pub struct Ingested {
    /// Runs stored.
    pub added: usize,
    /// How many of them took the place of a stored copy.
    pub replaced: usize,
    /// Runs passed over, since the lake or the reports had them already.
    pub duplicates: usize,
    /// How many of those gave their stored run something that it lacked.
    pub enriched: usize,
    /// Runs passed over, since they were removed from the lake. See [`IngestOptions::restore`].
    pub removed: usize,
    /// Threads stored.
    pub threads: usize,
    /// What the lake adds to [`Reports::warnings`].
    pub warnings: Vec<String>,
    stored: Vec<SpooledRun>,
}

#[cfg(feature = "query")]
impl Ingested {
    /// The `groupby app` table of the runs that were added, the most wasteful first.
    pub fn summary(&self) -> Result<crate::Table> {
        self.summary_of(usize::MAX)
    }

    pub(crate) fn summary_of(&self, most_apps: usize) -> Result<crate::Table> {
        let added = super::Lake::of_runs(self.stored.clone())?;
        let mut summary = added.query(&crate::Query::parse(
            "groupby app sort wasted_core_h desc, balance",
        )?)?;
        if summary.len() > most_apps {
            let left_out = counted(summary.len() - most_apps, "more app");
            summary = summary.first(most_apps);
            summary.notes.push(format!(
                "{left_out} wasted less; ovq \"groupby app\" lists all"
            ));
        }

        if summary.is_empty() {
            // They would advise an ingest, as if the whole lake were empty.
            summary.notes.clear();
        }
        Ok(summary)
    }
}

pub(super) fn refuse_own_lake(storage: &Storage, lakes: &[String]) -> Result<()> {
    if lakes.contains(&storage.store.identity()) {
        return Err(Error::input("the lake cannot be its own input")
            .in_file(storage.store.describe(""))
            .with_hint("give --lake another place; `ovq label` changes labels"));
    }
    Ok(())
}

pub(super) fn ingest(storage: &Storage, reports: &Reports, mode: Mode) -> Result<Ingested> {
    refuse_own_lake(storage, &reports.lakes)?;
    let is_lake = storage.format()?.is_some();
    let will_be_lake = !mode.dry_run && (is_lake || !reports.copies.is_empty());
    let ledger = reports.ledger_file.as_ref().filter(|_| will_be_lake);
    let (added, mut staged_ledger) = rayon::join(
        || add::add(storage, &reports.copies, mode),
        || ledger.map(|ledger| ledger.stage(storage)),
    );
    let added = added?;
    if let Some(ledger) = ledger.filter(|_| !added.removed.is_empty()) {
        // No file of the lake may hold the path of a removed run.
        let removed = added.removed.iter().map(|id| id.kin()).collect();
        staged_ledger = Some(ledger.without(&removed).stage(storage));
    }
    if let Some(Ok(publish)) = staged_ledger {
        // Without it, the next ingest only takes longer.
        let _ = publish(None);
    }
    let mut warnings = if mode.replace {
        Vec::new()
    } else {
        about_labels(storage, reports, &added.known)?
    };
    if added.mergeable_parts >= MANY_PARTS {
        warnings.push(format!(
            "the lake has {} small parts; `ovq compact`, or `ovq ingest --compact`, merges them, which speeds up queries",
            added.mergeable_parts
        ));
    }
    Ok(Ingested {
        added: added.stored.len(),
        replaced: added.replaced,
        duplicates: reports.duplicates() + reports.runs()
            - added.stored.len()
            - added.removed.len(),
        removed: added.removed.len(),
        enriched: added.enriched,
        threads: added.stored.iter().map(|run| run.threads).sum(),
        warnings,
        stored: added.stored,
    })
}

/// Warns of the labels that were not applied, since the lake had their runs already.
fn about_labels(
    storage: &Storage,
    reports: &Reports,
    known: &[KnownCopy<'_>],
) -> Result<Vec<String>> {
    let (mut conflicts, mut unlabelled) = (Warnings::default(), HashSet::default());
    let mut note = |copy: &Sighting, stored: &StoredRun| {
        let (source, labels) = (&copy.occasion.source, Given::of(&stored.facts));
        conflicts.add(source, label_conflict(stored.id, &labels, &copy.labels));
        if !reports.labels.is_empty() {
            let mut labelled = RunFacts {
                source: source.clone(),
                ..stored.facts.clone()
            };
            reports.labels.apply(&mut labelled);
            let differs = labelled.app != stored.facts.app || labelled.tags != stored.facts.tags;
            unlabelled.extend(differs.then_some(stored.id));
        }
    };
    known
        .iter()
        .for_each(|known| note(&known.copy.sighting, &known.stored));
    if !reports.labels.is_empty() && !reports.skipped.is_empty() {
        // Of the copies that the ledger vouched for, the one that was stored stands for all.
        let kin = reports.skipped.iter().map(|copy| copy.id.kin()).collect();
        let twins = Snapshot::read(storage, |snapshot| snapshot.twins(&kin))?;
        for copy in &reports.skipped {
            let stored = twins.get(&copy.id.kin()).into_iter().flatten();
            stored
                .filter(|run| run.facts.source == copy.occasion.source)
                .for_each(|run| note(copy, run));
        }
    }
    let mut warnings = conflicts.lines();
    if !unlabelled.is_empty() {
        warnings.push(format!(
            "--tag, --app and --path-pattern were not applied to {} that the lake had already; `ovq label` changes stored runs",
            counted(unlabelled.len(), "run")
        ));
    }
    Ok(warnings)
}
