//! Applies the `[[label]]` rules of ovq.toml, in order. Each sees the labels that the earlier ones
//! have given.

use crate::base::error::{Doing, Result, counted};
use crate::base::spool::Spool;
use crate::input::rules::Rules;
use crate::input::{Collected, ReadOptions};
use crate::lake::add::KnownCopy;
use crate::lake::part::{corrupt, run_id};
use crate::lake::{RowGroup, Snapshot, Source, Storage, Unstored};
use crate::model::{Run, RunId, SpooledRun};
use crate::query::{Choice, Chosen, Session};
use crate::schema::{LakeTable, RunFacts};
use crate::table::cells::cells_in;
use arrow_array::{ArrayRef, LargeStringArray, RecordBatch};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The rows of so many runs are in memory at once while reports are labelled.
const RUNS_AT_ONCE: usize = 8192;

/// The rules that each run has met.
pub(super) struct Matches<'a> {
    rules: &'a Rules,
    /// Indices into the rules, in their order.
    by_run: HashMap<RunId, Vec<usize>>,
    /// The runs that the rules change.
    pub changed: HashSet<RunId>,
}

impl<'a> Matches<'a> {
    /// Tries the rules on every run of the session. No run changes yet.
    pub fn find(session: Session<'_>, rules: &'a Rules) -> Result<Self> {
        let before = read_labels(session.source)?;
        let mut relabelled = Relabelled {
            source: session.source,
            labels: before.clone(),
        };
        let mut by_run = HashMap::<RunId, Vec<usize>>::default();
        for (index, rule) in rules.list.iter().enumerate() {
            let session = Session {
                source: &relabelled,
                ..session
            };
            let ids = ids_meeting(session, &rule.condition)
                .map_err(|error| error.in_file(&rule.file).at_line(rule.line))?;
            for run in &mut relabelled.labels {
                if ids.contains(&run.id) {
                    let mut facts = run.to_facts();
                    apply_rule(rules, index, &mut facts);
                    *run = RunLabels::new(run.id, facts);
                    by_run.entry(run.id).or_default().push(index);
                }
            }
        }
        let pairs = before.iter().zip(&relabelled.labels);
        let changed = pairs.filter(|(before, after)| before != after);
        Ok(Self {
            rules,
            by_run,
            changed: changed.map(|(run, _)| run.id).collect(),
        })
    }

    /// Gives a run the labels of the rules that it has met.
    pub fn apply(&self, id: RunId, facts: &mut RunFacts) {
        for &index in self.by_run.get(&id).into_iter().flatten() {
            apply_rule(self.rules, index, facts);
        }
    }
}

fn apply_rule(rules: &Rules, index: usize, facts: &mut RunFacts) {
    rules.list[index].labels.apply(facts);
    rules.overriding.apply(facts);
}

fn ids_meeting(session: Session<'_>, condition: &str) -> Result<HashSet<RunId>> {
    let choice = &Choice::parse(condition)?;
    let runs = Chosen { session, choice }.query("show run_id")?;
    Ok(HashSet::from_iter(runs.run_ids()?))
}

/// Applies the rules to runs that have just been read.
pub(super) fn label_collected(
    mut collected: Collected,
    options: &ReadOptions,
) -> Result<Collected> {
    let Some(rules) = options
        .rules
        .as_ref()
        .filter(|rules| !rules.list.is_empty())
    else {
        return Ok(collected);
    };
    let watcher = &options.watcher;
    let spool = Spool::new();
    for copies in collected.copies.chunks_mut(RUNS_AT_ONCE) {
        let source = &Unstored::new(copies.iter().map(|copy| copy.run.clone()).collect());
        let matches = Matches::find(Session { source, watcher }, rules)?;
        copies
            .par_iter_mut()
            .filter(|copy| matches.changed.contains(&copy.run.id))
            .try_for_each(|copy| -> Result<()> {
                let id = copy.run.id;
                let mut run = copy.run.load()?;
                matches.apply(id, &mut run.facts);
                copy.run = SpooledRun::new(id, &mut run, &spool)?;
                Ok(())
            })?;
    }
    Ok(collected)
}

/// A warning if the rules would change any of the `known` runs, which the lake had already.
pub(super) fn about_known_runs(
    storage: &Storage,
    rules: &Rules,
    known: &[KnownCopy<'_>],
) -> Result<Option<String>> {
    if rules.list.is_empty() || known.is_empty() {
        return Ok(None);
    }
    let watcher = &storage.watcher;
    let matches = Snapshot::read(storage, |source| {
        Matches::find(Session { source, watcher }, rules)
    })?;
    let known_ids: HashSet<_> = known.iter().map(|known| known.stored.id).collect();
    let count = known_ids.intersection(&matches.changed).count();
    Ok((count > 0).then(|| {
        format!(
            "the [[label]] rules were not applied to {} that the lake had already; \
            `ovq label --rules` applies them",
            counted(count, "run")
        )
    }))
}

/// The facts of a run that labels read or change.
#[derive(Clone, PartialEq)]
struct RunLabels {
    id: RunId,
    source: String,
    app: String,
    app_source: String,
    tags: Option<String>,
}

impl RunLabels {
    fn new(id: RunId, facts: RunFacts) -> Self {
        Self {
            id,
            source: facts.source,
            app: facts.app,
            app_source: facts.app_source,
            tags: facts.tags,
        }
    }

    fn to_facts(&self) -> RunFacts {
        RunFacts {
            source: self.source.clone(),
            app: self.app.clone(),
            app_source: self.app_source.clone(),
            tags: self.tags.clone(),
            ..RunFacts::default()
        }
    }
}

/// The labels of every run of `source`, in its order.
fn read_labels(source: &dyn Source) -> Result<Vec<RunLabels>> {
    let names = ["run_id", "source", "app", "app_source", "tags"];
    let mut labels = Vec::new();
    for runs in source.run_columns(&names, &vec![true; source.run_count()])? {
        let column = |name| cells_in(&runs, name).map_err(corrupt);
        let ids = column("run_id")?;
        let sources = column("source")?;
        let apps = column("app")?;
        let app_sources = column("app_source")?;
        let tags = column("tags")?;
        for row in 0..runs.num_rows() {
            labels.push(RunLabels {
                id: run_id(ids.get(row))?,
                source: sources.get(row).to_string(),
                app: apps.get(row).to_string(),
                app_source: app_sources.get(row).to_string(),
                tags: tags.get(row).as_str().map(str::to_owned),
            });
        }
    }
    Ok(labels)
}

/// A source whose table `runs` has other labels. Its other tables are as they were.
struct Relabelled<'a> {
    source: &'a dyn Source,
    /// For each run of the source.
    labels: Vec<RunLabels>,
}

/// The columns of `batch`, with the `labels` of its rows in the place of its own.
fn with_labels(batch: &RecordBatch, labels: &[&RunLabels]) -> Result<RecordBatch> {
    let mut columns = Vec::new();
    for (field, stored) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let label: fn(&RunLabels) -> Option<&str> = match field.name().as_str() {
            "app" => |run| Some(&run.app),
            "app_source" => |run| Some(&run.app_source),
            "tags" => |run| run.tags.as_deref(),
            _ => {
                columns.push((field.name(), stored.clone()));
                continue;
            }
        };
        let texts: LargeStringArray = labels.iter().map(|run| label(run)).collect();
        columns.push((field.name(), Arc::new(texts) as ArrayRef));
    }
    if columns.is_empty() {
        return Ok(batch.clone());
    }
    RecordBatch::try_from_iter(columns).doing("build a batch")
}

impl Source for Relabelled<'_> {
    fn run_count(&self) -> usize {
        self.labels.len()
    }

    fn run_columns(&self, names: &[&str], is_chosen: &[bool]) -> Result<Vec<RecordBatch>> {
        let mut chosen = std::iter::zip(&self.labels, is_chosen)
            .filter(|(_, is_chosen)| **is_chosen)
            .map(|(labels, _)| labels);
        let mut batches = Vec::new();
        for batch in self.source.run_columns(names, is_chosen)? {
            let labels: Vec<_> = chosen.by_ref().take(batch.num_rows()).collect();
            batches.push(with_labels(&batch, &labels)?);
        }
        Ok(batches)
    }

    fn row_groups(&self, table: LakeTable, is_chosen: &[bool]) -> Result<Vec<RowGroup<'_>>> {
        self.source.row_groups(table, is_chosen)
    }

    fn whole_runs(
        &self,
        wanted: &dyn Fn(&RunId) -> bool,
        take: &mut dyn FnMut(RunId, Run) -> Result<()>,
    ) -> Result<()> {
        self.source.whole_runs(wanted, take)
    }

    fn files(&self, table: LakeTable, folder: &Path) -> Result<Vec<PathBuf>> {
        self.source.files(table, folder)
    }

    fn profiled_runs(&self) -> HashSet<RunId> {
        self.source.profiled_runs()
    }
}
