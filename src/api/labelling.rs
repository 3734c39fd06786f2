//! Changes the labels of stored runs: as the caller says, or by the rules of ovq.toml.

use super::rules::Matches;
use super::{Config, Selection};
use crate::base::error::{Error, Result, counted};
use crate::input::rules::Rules;
use crate::lake::Snapshot;
use crate::model::RunId;
use crate::model::labels::{self, Labels};
use crate::schema::{Meaning, RunFacts};
use crate::table::{Table, Tabulator};
use foldhash::HashSet;

/// A run whose labels change.
struct Change {
    id: RunId,
    source: String,
    description: String,
}

impl Selection {
    /// Changes these labels of the runs and nothing else, or with `dry_run` only finds out what
    /// would change. The table has a row for each run that changes: `run_id`, `source`, `changes`.
    pub fn label(&self, labels: &Labels, dry_run: bool) -> Result<Table> {
        if labels.is_empty() {
            return Err(Error::usage("no label is given")
                .with_hint("add --app, --tag, --untag, --path-pattern or --rules"));
        }
        let runs = self.runs_to_change()?;
        let sources = runs.rows().filter_map(|run| run.get("source")?.as_str());
        let missed = sources.filter(|source| labels.misses(source)).count();
        let ids = HashSet::from_iter(runs.run_ids()?);
        let mut changes = self.change_labels(&ids, |_, facts| labels.apply(facts), dry_run)?;
        changes.notes = runs.notes;
        if missed > 0 {
            changes.notes.push(format!(
                "the path pattern does not match the source of {}",
                counted(missed, "run")
            ));
        }
        Ok(changes)
    }

    /// As [`Selection::label`], with the labels that the `[[label]]` rules of `config` give.
    pub fn label_by_rules(&self, config: &Config, dry_run: bool) -> Result<Table> {
        if config.rules.is_empty() {
            return Err(
                Error::not_found("there are no [[label]] rules to apply").with_hint(
                    "write them in ovq.toml in this folder, or name another file with --config",
                ),
            );
        }
        let rules = Rules {
            list: config.rules.clone(),
            overriding: Labels::default(),
        };
        let runs = self.runs_to_change()?;
        let matches = self.ask(|chosen| Matches::find(chosen.session, &rules))?;
        let mut ids = HashSet::from_iter(runs.run_ids()?);
        ids.retain(|id| matches.changed.contains(id));
        let changes = self.change_labels(&ids, |id, facts| matches.apply(id, facts), dry_run)?;
        Ok(changes.noting(runs.notes))
    }

    /// Calls `edit` on the stored runs with these `ids`, and lists those that it changes.
    fn change_labels(
        &self,
        ids: &HashSet<RunId>,
        edit: impl Fn(RunId, &mut RunFacts) + Sync,
        dry_run: bool,
    ) -> Result<Table> {
        let changes = Snapshot::read(self.lake.storage()?, |snapshot| {
            find_changes(snapshot, ids, &edit)
        })?;
        if !dry_run && !changes.is_empty() {
            let changed = changes.iter().map(|change| change.id).collect();
            self.lake.writer()?.relabel(&changed, &edit)?;
        }
        let mut table = Tabulator::new(&changes)
            .figure("run_id", Meaning::RUN_ID, |change| change.id.to_string())
            .column("source", |change| change.source.as_str())
            .column("changes", |change| change.description.as_str())
            .finish();
        table.presentation.fitting.prose = true;
        Ok(table)
    }
}

fn find_changes(
    snapshot: &Snapshot,
    ids: &HashSet<RunId>,
    edit: impl Fn(RunId, &mut RunFacts),
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    snapshot.stored_runs(
        |id| ids.contains(id),
        |stored| {
            let mut after = stored.facts.clone();
            edit(stored.id, &mut after);
            if after != stored.facts {
                changes.push(Change {
                    id: stored.id,
                    description: labels::changes(&stored.facts, &after).join("; "),
                    source: after.source,
                });
            }
            Ok(())
        },
    )?;
    Ok(changes)
}
