//! Parquet back to runs.

use crate::batch::{self, Reader};
use crate::base::error::{Error, Result};
use crate::model::{Node, Process, Run, RunId};
use crate::schema::{Metrics, NodeFacts, ProcessFacts, RunFacts, Thread, Value};
use crate::base::spool::{HeldRun, Spool};
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(super) fn corrupt(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::lake("the part is corrupt")
        .because(cause)
        .with_hint("`ovq verify` says what is damaged and how to mend it")
}

fn for_each_batch(
    file: &Bytes,
    columns: Option<&[&str]>,
    rows: Option<Range<usize>>,
    mut take: impl FnMut(&RecordBatch) -> Result<()>,
) -> Result<()> {
    let plain = ArrowReaderMetadata::load(file, ArrowReaderOptions::new()).map_err(corrupt)?;
    // Views share a run's long strings between its rows.
    let fields = plain.schema().fields().iter().map(|field| match field.data_type() {
        DataType::Utf8 => field.as_ref().clone().with_data_type(DataType::Utf8View),
        _ => field.as_ref().clone(),
    });
    let options =
        ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields.collect::<Vec<_>>())));
    let metadata =
        ArrowReaderMetadata::try_new(plain.metadata().clone(), options).map_err(corrupt)?;
    let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata)
        .with_batch_size(batch::ROWS);
    if let Some(columns) = columns {
        let mask = ProjectionMask::columns(builder.parquet_schema(), columns.iter().copied());
        builder = builder.with_projection(mask);
    }
    if let Some(rows) = rows {
        builder = builder.with_offset(rows.start).with_limit(rows.len());
    }
    let mut batches = builder.build().map_err(corrupt)?;
    // parquet panics on some damaged pages.
    while let Some(batch) = catch_unwind(AssertUnwindSafe(|| batches.next()))
        .map_err(|_| corrupt("a page cannot be decoded"))?
    {
        take(&batch.map_err(corrupt)?)?;
    }
    Ok(())
}

fn run_id(value: Value<'_>) -> Result<RunId> {
    value.as_str().and_then(RunId::parse).ok_or_else(|| corrupt("a run_id is malformed"))
}

/// The id and the number of threads of each run in a `runs` file.
pub(crate) fn run_sizes(file: &Bytes) -> Result<Vec<(RunId, usize)>> {
    let mut sizes = Vec::new();
    for_each_batch(file, Some(&["run_id", "threads"]), None, |batch| {
        let [ids, threads] = batch.columns() else { return Err(corrupt("a column is missing")) };
        let (ids, threads) = (batch::Cells::of(ids), batch::Cells::of(threads));
        for row in 0..batch.num_rows() {
            sizes.push((run_id(ids.get(row))?, threads.get(row).as_f64().unwrap_or(0.0) as usize));
        }
        Ok(())
    })?;
    Ok(sizes)
}

/// Every row of a `runs` file.
pub(crate) fn run_rows(file: &Bytes) -> Result<Vec<(RunFacts, Metrics)>> {
    let mut rows = Vec::new();
    for_each_batch(file, None, None, |batch| {
        let (facts, metrics) =
            (Reader::of(batch).map_err(corrupt)?, Reader::of(batch).map_err(corrupt)?);
        for row in 0..batch.num_rows() {
            rows.push((facts.record(row).map_err(corrupt)?, metrics.record(row).map_err(corrupt)?));
        }
        Ok(())
    })?;
    Ok(rows)
}

/// Rebuilds the runs in `rows` of a `threads` file, one at a time, and checks that each is whole.
pub(crate) fn for_each_run(
    file: &Bytes,
    rows: Option<Range<usize>>,
    mut take: impl FnMut(RunId, Run) -> Result<()>,
) -> Result<()> {
    let mut finish = |run: Option<Run>| {
        let Some(run) = run else { return Ok(()) };
        let (id, rows) = (run_id(Value::Text(&run.facts.run_id))?, run.threads().count());
        let node_is_whole = |node: &Node| {
            let counts = node
                .processes
                .iter()
                .map(|process| (process.threads.len(), process.facts.process_threads as usize));
            counts.clone().all(|(rows, stated)| rows == stated)
                && counts.map(|(rows, _)| rows).sum::<usize>() == node.facts.node_threads as usize
        };
        if rows != run.facts.threads as usize || !run.nodes.iter().all(node_is_whole) {
            return Err(corrupt(format!("run {id} is not whole")));
        }
        if RunId::of(&run) != id {
            return Err(corrupt(format!("the threads of run {id} do not give its id")));
        }
        take(id, run)
    };
    let mut open: Option<Run> = None;
    for_each_batch(file, None, rows, |batch| {
        let readers = Readers::of(batch).map_err(corrupt)?;
        for row in 0..batch.num_rows() {
            finish(readers.add(row, &mut open).map_err(corrupt)?)?;
        }
        Ok(())
    })?;
    finish(open)
}

/// Sets the runs of a `threads` file aside, to be written again.
pub(crate) fn hold_runs(file: &Bytes, spool: &Spool) -> Result<Vec<HeldRun>> {
    let mut held = Vec::new();
    for_each_run(file, None, |id, run| spool.hold(id, &run).map(|run| held.push(run)))?;
    Ok(held)
}

struct Readers<'a>(
    Reader<'a, RunFacts>,
    Reader<'a, NodeFacts>,
    Reader<'a, ProcessFacts>,
    Reader<'a, Thread>,
);

impl<'a> Readers<'a> {
    fn of(batch: &'a RecordBatch) -> Result<Self, String> {
        Ok(Self(Reader::of(batch)?, Reader::of(batch)?, Reader::of(batch)?, Reader::of(batch)?))
    }

    /// Adds a row to the open run, and returns the run that this row ends.
    fn add(&self, row: usize, open: &mut Option<Run>) -> Result<Option<Run>, String> {
        let Self(runs, nodes, processes, threads) = self;
        let ended = open.take_if(|run| !runs.has_key_of(row, &run.facts));
        let run = match open {
            Some(run) => run,
            None => open.insert(Run { facts: runs.record(row)?, nodes: Vec::new() }),
        };
        let node = match run.nodes.pop_if(|node| nodes.has_key_of(row, &node.facts)) {
            Some(node) => node,
            None => Node { facts: nodes.record(row)?, processes: Vec::new() },
        };
        let node = run.nodes.push_mut(node);
        let process =
            match node.processes.pop_if(|process| processes.has_key_of(row, &process.facts)) {
                Some(process) => process,
                None => Process { facts: processes.record(row)?, threads: Vec::new() },
            };
        node.processes.push_mut(process).threads.push(threads.record(row)?);
        Ok(ended)
    }
}
