//! Reports into a lake, and what must be said of the runs that it had already.

use super::Reports;
use crate::base::error::{Error, Result, counted};
use crate::base::text::listed;
use crate::input::{Sighting, Warnings, conflict};
use crate::lake::add::{self, Mode};
use crate::lake::rewrite::MANY_PARTS;
use crate::lake::{Snapshot, Storage};
use crate::model::copies::stated_epoch;
use crate::model::{SpooledRun, labels};
use crate::schema::RunFacts;

use foldhash::HashMap;
use std::collections::BTreeSet;

/// Options of [`Lake::ingest`](crate::Lake::ingest).
#[derive(Clone, Copy, Debug, Default)]
pub struct IngestOptions(pub(super) Mode);

impl IngestOptions {
    /// Whether a run that is already stored gives way to its new copy, labels and all.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self(Mode { replace, ..self.0 })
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
        let mut summary =
            added.query(&crate::Query::parse("groupby app sort wasted_core_h desc, balance")?)?;
        if summary.len() > most_apps {
            let left_out = counted(summary.len() - most_apps, "more app");
            summary = added.query(&crate::Query::parse(&format!(
                "groupby app sort wasted_core_h desc, balance top {most_apps}"
            ))?)?;
            summary.notes.push(format!("{left_out} wasted less; ovq \"groupby app\" lists all"));
        }
        // Without wall times there is no waste to show, though the order names it.
        summary.presentation.fitting.spare.push("wasted_core_h".to_owned());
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
    let (snapshot, mut warnings) = Snapshot::read(storage, |snapshot| {
        Ok((snapshot.clone(), about_stored_runs(snapshot, reports, mode)?))
    })?;
    let arrivals: Vec<_> =
        reports.copies.iter().map(|copy| (copy.run.clone(), copy.sighting.epoch)).collect();
    let will_be_lake = !mode.dry_run && (is_lake || !arrivals.is_empty());
    let ledger = reports.ledger_file.as_ref().filter(|_| will_be_lake);
    let (added, staged_ledger) = rayon::join(
        || add::add(storage, snapshot, &arrivals, mode),
        || ledger.map(|ledger| ledger.stage(storage)),
    );
    let added = added?;
    if let Some(Ok(publish)) = staged_ledger {
        // Without it, the next ingest only takes longer.
        let _ = publish(None);
    }
    if added.mergeable_parts >= MANY_PARTS {
        warnings.push(format!(
            "the lake has {} small parts; `ovq compact`, or `ovq ingest --compact`, merges them, which speeds up queries",
            added.mergeable_parts
        ));
    }
    Ok(Ingested {
        added: added.runs,
        replaced: added.replaced,
        duplicates: reports.duplicates() + reports.runs() - added.runs,
        enriched: added.enriched,
        threads: added.threads,
        warnings,
        stored: added.stored,
    })
}

/// Warns of copies that may be other runs, and of labels that are not applied or are dropped.
fn about_stored_runs(snapshot: &Snapshot, reports: &Reports, mode: Mode) -> Result<Vec<String>> {
    let are_labels_at_stake = mode.replace || !reports.labels.is_empty();
    let skipped = reports.skipped.iter().filter(|_| are_labels_at_stake).map(|copy| (copy, None));
    let read = reports
        .copies
        .iter()
        .filter(|copy| are_labels_at_stake || copy.sighting.epoch.is_some())
        .map(|copy| (&copy.sighting, Some(&copy.run)));
    let mut copies = HashMap::<_, Vec<(&Sighting, Option<&SpooledRun>)>>::default();
    for copy in read.chain(skipped) {
        copies.entry(copy.0.id).or_default().push(copy);
    }
    let (mut conflicts, mut dropped, mut unlabelled) = (Warnings::default(), Dropped::default(), 0);
    snapshot.stored_runs(
        |id| copies.contains_key(id),
        |stored| {
            // The copy that was stored stands for all, whether it was read now or the ledger vouched for it.
            let all = &copies[&stored.id];
            let is_best = |(copy, _): &&(&Sighting, _)| copy.source == stored.facts.source;
            let (copy, spooled) = *all.iter().find(is_best).unwrap_or(&all[0]);
            conflicts.add(
                &copy.source,
                conflict(copy, &stored.facts.source, stated_epoch(&stored.facts)),
            );
            if let Some(spooled) = spooled
                && mode.replace
            {
                dropped.note(&stored.facts, &spooled.load_threads()?.facts);
            } else {
                let mut labelled = RunFacts { source: copy.source.clone(), ..stored.facts.clone() };
                reports.labels.apply(&mut labelled);
                unlabelled += usize::from(
                    labelled.app != stored.facts.app || labelled.tags != stored.facts.tags,
                );
            }
            Ok(())
        },
    )?;
    let mut warnings = conflicts.lines();
    warnings.extend(dropped.warning());
    if unlabelled > 0 {
        warnings.push(format!(
            "--tag, --app and --path-pattern were not applied to {} that the lake had already; `ovq label` changes stored runs",
            counted(unlabelled, "run")
        ));
    }
    Ok(warnings)
}

/// The labels that `--replace` takes away.
#[derive(Default)]
struct Dropped {
    runs: usize,
    tags: BTreeSet<String>,
    apps: BTreeSet<String>,
}

impl Dropped {
    fn note(&mut self, stored: &RunFacts, new: &RunFacts) {
        let mut tags = labels::tags_of(stored);
        let kept = labels::tags_of(new);
        tags.retain(|key, _| !kept.contains_key(key));
        let app = labels::given_app(stored)
            .filter(|app| *app != new.app && labels::given_app(new).is_none());
        self.runs += usize::from(!tags.is_empty() || app.is_some());
        self.tags.extend(tags.into_keys());
        self.apps.extend(app.map(str::to_owned));
    }

    fn warning(&self) -> Option<String> {
        let named = |kind: &str, names: &BTreeSet<String>| {
            (!names.is_empty()).then(|| {
                format!(
                    "the {kind}{} {}",
                    if names.len() > 1 { "s" } else { "" },
                    listed(names, 20)
                )
            })
        };
        let labels: Vec<_> =
            [named("tag", &self.tags), named("app", &self.apps)].into_iter().flatten().collect();
        (self.runs > 0).then(|| {
            format!(
                "--replace drops {} of {}; `ovq label` changes one label and keeps the others",
                labels.join(" and "),
                counted(self.runs, "run")
            )
        })
    }
}
