//! Lets a part of an older format answer as it would after its upgrade. Only the columns that a
//! question needs are corrected, so that a large lake which cannot be upgraded stays usable.

use super::Part;
use super::part::corrupt;
use crate::base::error::{Doing, Result};
use crate::model::{RunId, derived, metrics};
use crate::schema::{Column, LakeTable, Metrics, Record, RunFacts, Type, Value};
use crate::table::cells::{Cells, array_of, cells_in};
use arrow_array::{ArrayRef, LargeStringArray, RecordBatch};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The runs of a part that had to be derived again from their threads.
#[derive(Default)]
pub(super) struct Corrections {
    rows: HashMap<RunId, CorrectedRow>,
    /// Those of them that have more helpers today.
    with_more_helpers: HashSet<RunId>,
}

struct CorrectedRow {
    facts: RunFacts,
    metrics: Metrics,
}

impl Part {
    /// These columns of `runs`, as an upgrade would write them.
    pub(super) fn corrected_columns(&self, names: &[&str]) -> Result<Vec<RecordBatch>> {
        let corrections = self.corrections()?;
        // With `threads`, a batch has a column even if none is asked for.
        let mut names = [names, &["threads"]].concat();
        names.sort_unstable();
        names.dedup();
        let inputs: Vec<_> = names
            .iter()
            .flat_map(|name| derived::inputs_of(name))
            .collect();
        let groups = self.group_runs(LakeTable::Runs, &self.runs_file)?;
        let batches = groups.into_par_iter().enumerate().map(|(number, places)| {
            let runs = self.runs[places].iter();
            let group = OldGroup {
                stored: self.runs_file.read_whole(number, &inputs)?,
                corrected: runs.map(|run| corrections.rows.get(&run.id)).collect(),
            };
            group
                .columns(&names)
                .map_err(|error| self.runs_file.blame(error))
        });
        batches.collect()
    }

    /// Whether an upgrade would change the threads of a run at these `places`.
    pub(super) fn has_corrected_threads(&self, places: Range<usize>) -> Result<bool> {
        if !self.is_outdated() {
            return Ok(false);
        }
        let corrected = &self.corrections()?.with_more_helpers;
        let runs = &self.runs[places];
        Ok(runs.iter().any(|run| corrected.contains(&run.id)))
    }

    fn corrections(&self) -> Result<&Corrections> {
        if let Some(known) = self.corrections.get() {
            return Ok(known);
        }
        let corrections = self.find_corrections()?;
        Ok(self.corrections.get_or_init(|| corrections))
    }

    fn find_corrections(&self) -> Result<Corrections> {
        let stored_workers = self.outdated_runs()?;
        let mut corrections = Corrections::default();
        if stored_workers.is_empty() {
            return Ok(corrections);
        }
        self.for_each_run(&|id| stored_workers.contains_key(&id), true, |id, run| {
            if run.facts.workers != stored_workers[&id] {
                corrections.with_more_helpers.insert(id);
            }
            let row = CorrectedRow {
                metrics: metrics::compute(&run),
                facts: run.facts,
            };
            corrections.rows.insert(id, row);
            Ok(())
        })?;
        Ok(corrections)
    }

    /// The runs that must be derived again from their threads, each with its stored `workers`.
    fn outdated_runs(&self) -> Result<HashMap<RunId, i32>> {
        let format = self.footer.format;
        let are_all_outdated = Metrics::specs().any(|spec| metrics::is_outdated(spec, format));
        let file = &self.runs_file;
        let mut outdated = HashMap::default();
        let mut facts = RunFacts::default();
        let mut metrics = Metrics::default();
        for (number, places) in self
            .group_runs(LakeTable::Runs, file)?
            .into_iter()
            .enumerate()
        {
            let batch = file.read_whole(number, &derived::TELLTALE_COLUMNS)?;
            let fact_cells = columns_in::<RunFacts>(&batch);
            let metric_cells = columns_in::<Metrics>(&batch);
            for (row, run) in self.runs[places].iter().enumerate() {
                copy_row(&fact_cells, row, &mut facts);
                copy_row(&metric_cells, row, &mut metrics);
                if are_all_outdated || derived::needs_threads(&facts, &metrics) {
                    outdated.insert(run.id, facts.workers);
                }
            }
        }
        Ok(outdated)
    }
}

/// The columns of `T` that `batch` has, each with its cells.
fn columns_in<T: Record>(batch: &RecordBatch) -> Vec<(&'static Column<T>, Cells)> {
    let columns = T::COLUMNS.iter();
    columns
        .filter_map(|column| Some((column, cells_in(batch, column.spec.name).ok()?)))
        .collect()
}

fn copy_row<T>(columns: &[(&Column<T>, Cells)], row: usize, record: &mut T) {
    for (column, cells) in columns {
        (column.set)(record, cells.get(row));
    }
}

fn column_named<T: Record>(name: &str) -> Option<&'static Column<T>> {
    T::COLUMNS.iter().find(|column| column.spec.name == name)
}

/// A row group of an older `runs` file.
struct OldGroup<'a> {
    stored: RecordBatch,
    /// For each row, what takes its place, if its run was derived again.
    corrected: Vec<Option<&'a CorrectedRow>>,
}

impl OldGroup<'_> {
    fn columns(&self, names: &[&str]) -> Result<RecordBatch> {
        let mut arrays = Vec::new();
        for &name in names {
            if let Some(column) = column_named::<Metrics>(name) {
                arrays.push((name, self.numbers(column, |row| &row.metrics)?));
            } else if let Some(column) = column_named::<RunFacts>(name) {
                let array = match column.spec.ty {
                    Type::Text => self.texts(column)?,
                    _ => self.numbers(column, |row| &row.facts)?,
                };
                arrays.push((name, array));
            }
        }
        RecordBatch::try_from_iter(arrays).doing("build a batch")
    }

    /// The stored cells of a column. They are null if the format lacks it.
    fn stored_cells<T>(&self, column: &Column<T>) -> Result<Cells> {
        let spec = &column.spec;
        if spec.since > 1 && self.stored.column_by_name(spec.name).is_none() {
            return Ok(Cells::Nulls);
        }
        cells_in(&self.stored, spec.name).map_err(corrupt)
    }

    /// A column that is not text. It changes only in the runs that were derived again.
    fn numbers<T>(&self, column: &Column<T>, record: fn(&CorrectedRow) -> &T) -> Result<ArrayRef> {
        if let Some(stored) = self.stored.column_by_name(column.spec.name)
            && self.corrected.iter().all(Option::is_none)
        {
            return Ok(stored.clone());
        }
        let stored = self.stored_cells(column)?;
        let rows = self.corrected.iter().enumerate();
        let values = rows.map(|(row, corrected)| match corrected {
            Some(corrected) => (column.get)(record(corrected)),
            None => stored.get(row),
        });
        Ok(array_of(column.spec.ty, values))
    }

    /// A column of text, after [`derived::fill`]. Most texts repeat, so each is derived once.
    fn texts(&self, column: &Column<RunFacts>) -> Result<ArrayRef> {
        let mut inputs = Vec::new();
        for name in derived::inputs_of(column.spec.name) {
            if let Some(input) = column_named::<RunFacts>(name) {
                inputs.push((input, self.stored_cells(input)?));
            }
        }
        let mut texts: Vec<Option<Arc<str>>> = Vec::with_capacity(self.corrected.len());
        let mut by_inputs = HashMap::default();
        let text_of = |facts: &RunFacts| (column.get)(facts).as_str().map(Arc::<str>::from);
        for (row, corrected) in self.corrected.iter().enumerate() {
            if let Some(corrected) = corrected {
                texts.push(text_of(&corrected.facts));
                continue;
            }
            let cells = inputs.iter().map(|(_, cells)| cells.get(row));
            let key: Vec<_> = cells.map(Value::as_str).collect();
            let text = by_inputs.entry(key).or_insert_with(|| {
                let mut facts = RunFacts::default();
                copy_row(&inputs, row, &mut facts);
                derived::fill(&mut facts);
                text_of(&facts)
            });
            texts.push(text.clone());
        }
        let array: LargeStringArray = texts.iter().map(Option::as_deref).collect();
        Ok(Arc::new(array))
    }
}
