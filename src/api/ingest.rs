//! Reports into a lake, and what must be said of the runs that it had already.

use super::Reports;
use crate::base::error::{Error, Result, counted};
use crate::input::{Warnings, label_conflict};
use crate::lake::add::{self, Added, KnownCopy, Mode};
use crate::lake::compaction::MANY_PARTS;
use crate::lake::{Snapshot, Storage, StoredRun};
use crate::model::copies::Sighting;
use crate::model::labels::{Given, Labels};
use crate::model::{RunId, SpooledRun};
use crate::schema::RunFacts;
use foldhash::HashSet;

/// Options of [`Lake::ingest`](crate::Lake::ingest).
#[derive(Clone, Copy, Debug, Default)]
pub struct IngestOptions(pub(crate) Mode);

impl IngestOptions {
    /// Whether a new copy takes the place of its stored run. The run keeps its labels, unless the
    /// copy has new values for them.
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
        let query = crate::Query::parse("groupby app sort wasted_core_h desc, balance")?;
        let mut summary = added.query(&query)?;
        if summary.len() > most_apps {
            let left_out = counted(summary.len() - most_apps, "more app");
            summary = summary.first(most_apps);
            summary.notes.push(format!(
                "{left_out} wasted less; ovq \"groupby app\" lists all"
            ));
        }
        if summary.is_empty() {
            // The notes would advise an ingest, as if the whole lake were empty.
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
    let added = add_with_ledger(storage, reports, mode)?;
    let mut warnings = Vec::new();
    if !mode.replace {
        warnings = label_warnings(storage, reports, &added.known)?;
    }
    #[cfg(feature = "query")]
    if let Some(rules) = reports.rules.as_ref().filter(|_| !mode.replace) {
        // The runs are stored by now, so a rule that fails on older runs is only worth a warning.
        let about_rules = super::rules::about_known_runs(storage, rules, &added.known);
        warnings.extend(about_rules.unwrap_or_else(|error| Some(error.to_string())));
    }
    if added.mergeable_parts >= MANY_PARTS {
        warnings.push(format!(
            "the lake has {} small parts; `ovq compact`, or `ovq ingest --compact`, merges them, which speeds up queries",
            added.mergeable_parts
        ));
    }
    let known_runs = reports.runs() - added.stored.len() - added.removed.len();
    Ok(Ingested {
        added: added.stored.len(),
        replaced: added.replaced,
        duplicates: reports.duplicates() + known_runs,
        enriched: added.enriched,
        removed: added.removed.len(),
        threads: added.stored.iter().map(|run| run.threads).sum(),
        warnings,
        stored: added.stored,
    })
}

/// Adds the runs, and then the ledger of their files. The ledger is synced while the runs are.
fn add_with_ledger<'r>(storage: &Storage, reports: &'r Reports, mode: Mode) -> Result<Added<'r>> {
    let is_lake = storage.format()?.is_some();
    let will_be_lake = !mode.dry_run && (is_lake || !reports.copies.is_empty());
    let Some(ledger) = reports.ledger_file.as_ref().filter(|_| will_be_lake) else {
        return add::add(storage, &reports.copies, mode);
    };
    let (added, mut staged) = rayon::join(
        || add::add(storage, &reports.copies, mode),
        || ledger.stage(storage),
    );
    let added = added?;
    if !added.removed.is_empty() {
        // No file of the lake may hold the path of a removed run.
        let removed = added.removed.iter().map(|id| id.kin()).collect();
        staged = ledger.without(&removed).stage(storage);
    }
    // Without a ledger, the next ingest only takes longer.
    let _ = staged.and_then(|publish| publish(None));
    Ok(added)
}

/// Warns of the labels that were not applied, since the lake had their runs already.
fn label_warnings(
    storage: &Storage,
    reports: &Reports,
    known: &[KnownCopy<'_>],
) -> Result<Vec<String>> {
    let mut unapplied = UnappliedLabels::default();
    for KnownCopy { copy, stored } in known {
        unapplied.note(&copy.sighting, stored, &reports.labels);
    }
    if !reports.labels.is_empty() && !reports.skipped.is_empty() {
        // Of the copies that the ledger vouched for, the one that was stored stands for all.
        let kin = reports.skipped.iter().map(|copy| copy.id.kin()).collect();
        let twins = Snapshot::read(storage, |snapshot| snapshot.twins(&kin))?;
        for copy in &reports.skipped {
            for stored in twins.get(&copy.id.kin()).into_iter().flatten() {
                if stored.facts.source == copy.occasion.source {
                    unapplied.note(copy, stored, &reports.labels);
                }
            }
        }
    }
    Ok(unapplied.into_warnings())
}

#[derive(Default)]
struct UnappliedLabels {
    /// The labels that a copy came with, and that its stored run has with another value.
    conflicts: Warnings,
    /// The stored runs that the options would have labelled differently.
    runs: HashSet<RunId>,
}

impl UnappliedLabels {
    fn note(&mut self, copy: &Sighting, stored: &StoredRun, options: &Labels) {
        let source = &copy.occasion.source;
        let conflict = label_conflict(stored.id, &Given::from_facts(&stored.facts), &copy.labels);
        self.conflicts.add(source, conflict);
        if options.is_empty() {
            return;
        }
        let mut labelled = RunFacts {
            source: source.clone(),
            ..stored.facts.clone()
        };
        options.apply(&mut labelled);
        if labelled.app != stored.facts.app || labelled.tags != stored.facts.tags {
            self.runs.insert(stored.id);
        }
    }

    fn into_warnings(self) -> Vec<String> {
        let mut warnings = self.conflicts.lines();
        if !self.runs.is_empty() {
            warnings.push(format!(
                "--tag, --app and --path-pattern were not applied to {} that the lake had already; `ovq label` changes stored runs",
                counted(self.runs.len(), "run")
            ));
        }
        warnings
    }
}
