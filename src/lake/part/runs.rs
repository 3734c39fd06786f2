//! Parquet back to runs.

use super::{FileReader, corrupt};
use crate::base::error::{Error, Result};
use crate::lake::contents::ListedRun;
use crate::lake::records::Reader;
use crate::model::{Node, Process, Run, RunId, derived};
use crate::schema::{
    Metrics, NodeFacts, ProcessFacts, Record, RunFacts, ThreadFacts, ThreadsBuilder, Value,
};
use crate::table::cells::cells_in;
use arrow_array::RecordBatch;
use rayon::prelude::*;

pub(crate) fn run_id(value: Value<'_>) -> Result<RunId> {
    value
        .as_str()
        .and_then(RunId::parse)
        .ok_or_else(|| corrupt("a run_id is malformed"))
}

/// The runs of a `runs` file.
pub(crate) fn listed_runs(file: &FileReader) -> Result<Vec<ListedRun>> {
    let mut runs = Vec::new();
    for batch in file.batches(file.all_groups(), Some(&["run_id", "threads"])) {
        let batch = batch?;
        let ids = cells_in(&batch, "run_id").map_err(corrupt)?;
        let threads = cells_in(&batch, "threads").map_err(corrupt)?;
        for row in 0..batch.num_rows() {
            runs.push(ListedRun {
                id: run_id(ids.get(row))?,
                threads: threads.get(row).as_f64().unwrap_or(0.0) as usize,
            });
        }
    }
    Ok(runs)
}

/// The columns of `T` in every row of a `runs` file. What its format lacks is null.
fn records<T: Record + Send + Sync>(file: &FileReader, complete: fn(&mut T)) -> Result<Vec<T>> {
    let names = Vec::from_iter(T::specs().map(|spec| spec.name));
    let mut records = Vec::new();
    for batch in file.batches(file.all_groups(), Some(&names)) {
        let batch = batch?;
        let (reader, start) = (Reader::of(&batch).map_err(corrupt)?, records.len());
        records.resize_with(start + batch.num_rows(), T::default);
        records[start..]
            .par_iter_mut()
            .enumerate()
            .try_for_each(|(row, record)| {
                *record = reader.record(row).map_err(corrupt)?;
                complete(record);
                Ok::<_, Error>(())
            })?;
    }
    Ok(records)
}

pub(crate) fn run_facts(file: &FileReader) -> Result<Vec<RunFacts>> {
    records(file, derived::fill)
}

pub(crate) fn run_rows(file: &FileReader) -> Result<Vec<(RunFacts, Metrics)>> {
    Ok(run_facts(file)?
        .into_iter()
        .zip(records(file, |_| {})?)
        .collect())
}

/// Rebuilds the runs in batches of `threads`, one at a time, and checks that each is whole.
pub(crate) fn for_each_run(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    mut take: impl FnMut(RunId, Run) -> Result<()>,
) -> Result<()> {
    let mut finish = |ended: Option<OpenRun>| {
        let Some((mut run, threads)) = ended else {
            return Ok(());
        };
        run.thread_arrays = threads.finish();
        derived::fill(&mut run.facts);
        let (id, rows) = (
            run_id(Value::Text(&run.facts.run_id))?,
            run.threads().count(),
        );
        let node_is_whole = |node: &Node| {
            let counts = node.processes.iter();
            let counts = counts.map(|own| (own.rows.len(), own.facts.process_threads as usize));
            counts.clone().all(|(rows, stated)| rows == stated)
                && counts.map(|(rows, _)| rows).sum::<usize>() == node.facts.node_threads as usize
        };
        if rows != run.facts.threads as usize || !run.nodes.iter().all(node_is_whole) {
            return Err(corrupt(format!("run {id} is not whole")));
        }
        if RunId::of(&run).kin() != id.kin() {
            return Err(corrupt(format!(
                "the threads of run {id} do not give its id"
            )));
        }
        take(id, run)
    };
    let mut open = None;
    for batch in batches {
        let batch = batch?;
        let readers = Readers::of(&batch).map_err(corrupt)?;
        for row in 0..batch.num_rows() {
            finish(readers.add(row, &mut open).map_err(corrupt)?)?;
        }
    }
    finish(open)
}

/// A run whose threads are still being read.
type OpenRun = (Run, ThreadsBuilder);

struct Readers(
    Reader<RunFacts>,
    Reader<NodeFacts>,
    Reader<ProcessFacts>,
    Reader<ThreadFacts>,
);

impl Readers {
    fn of(batch: &RecordBatch) -> Result<Self, String> {
        Ok(Self(
            Reader::of(batch)?,
            Reader::of(batch)?,
            Reader::of(batch)?,
            Reader::of(batch)?,
        ))
    }

    /// Adds a row to the open run, and returns the run that this row ends.
    fn add(&self, row: usize, open: &mut Option<OpenRun>) -> Result<Option<OpenRun>, String> {
        let Self(runs, nodes, processes, threads) = self;
        let ended = open.take_if(|(run, _)| !runs.has_key_of(row, &run.facts));
        let (run, builder) = match open {
            Some(open) => open,
            None => open.insert((
                Run {
                    facts: runs.record(row)?,
                    ..Default::default()
                },
                ThreadsBuilder::default(),
            )),
        };
        let node = match run.nodes.pop_if(|node| nodes.has_key_of(row, &node.facts)) {
            Some(node) => node,
            None => Node {
                facts: nodes.record(row)?,
                processes: Vec::new(),
            },
        };
        let node = run.nodes.push_mut(node);
        let is_open = |process: &mut Process| processes.has_key_of(row, &process.facts);
        let process = match node.processes.pop_if(is_open) {
            Some(process) => process,
            None => Process {
                facts: processes.record(row)?,
                rows: builder.rows()..builder.rows(),
            },
        };
        node.processes.push_mut(process).rows.end += 1;
        builder.push(&threads.record(row)?);
        Ok(ended)
    }
}
