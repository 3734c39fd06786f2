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

/// The columns of `T` in every row of a `runs` file, after `complete`. A column that its format
/// lacks is null.
fn records<T: Record + Send + Sync>(file: &FileReader, complete: fn(&mut T)) -> Result<Vec<T>> {
    let names: Vec<_> = T::specs().map(|spec| spec.name).collect();
    let mut records = Vec::new();
    for batch in file.batches(file.all_groups(), Some(&names)) {
        let batch = batch?;
        let reader = Reader::from_batch(&batch).map_err(corrupt)?;
        let start = records.len();
        records.resize_with(start + batch.num_rows(), T::default);
        let new_records = records[start..].par_iter_mut().enumerate();
        new_records.try_for_each(|(row, record)| {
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
    let facts = run_facts(file)?;
    let metrics = records(file, |_| {})?;
    Ok(facts.into_iter().zip(metrics).collect())
}

/// Rebuilds the runs in batches of `threads`, one at a time, and checks that each is whole.
pub(crate) fn for_each_run(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    mut take: impl FnMut(RunId, Run) -> Result<()>,
) -> Result<()> {
    let mut open: Option<OpenRun> = None;
    for batch in batches {
        let batch = batch?;
        let readers = Readers::new(&batch).map_err(corrupt)?;
        for row in 0..batch.num_rows() {
            let has_ended = |open: &mut OpenRun| !readers.runs.has_key_of(row, &open.run.facts);
            if let Some(ended) = open.take_if(has_ended) {
                ended.finish(&mut take)?;
            }
            let run = match &mut open {
                Some(run) => run,
                None => open.insert(OpenRun::new(readers.runs.record(row).map_err(corrupt)?)),
            };
            run.add_thread(&readers, row).map_err(corrupt)?;
        }
    }
    open.map_or(Ok(()), |last| last.finish(take))
}

/// The columns of a batch of `threads`, by what they describe.
struct Readers {
    runs: Reader<RunFacts>,
    nodes: Reader<NodeFacts>,
    processes: Reader<ProcessFacts>,
    threads: Reader<ThreadFacts>,
}

impl Readers {
    fn new(batch: &RecordBatch) -> Result<Self, String> {
        Ok(Self {
            runs: Reader::from_batch(batch)?,
            nodes: Reader::from_batch(batch)?,
            processes: Reader::from_batch(batch)?,
            threads: Reader::from_batch(batch)?,
        })
    }
}

/// A run whose threads are still being read.
struct OpenRun {
    run: Run,
    threads: ThreadsBuilder,
}

impl OpenRun {
    fn new(facts: RunFacts) -> Self {
        Self {
            run: Run {
                facts,
                ..Default::default()
            },
            threads: ThreadsBuilder::default(),
        }
    }

    /// Adds the thread in `row`. It belongs to the last node and process, or begins new ones.
    fn add_thread(&mut self, readers: &Readers, row: usize) -> Result<(), String> {
        let nodes = &mut self.run.nodes;
        let node = match nodes.last_mut() {
            Some(node) if readers.nodes.has_key_of(row, &node.facts) => node,
            _ => nodes.push_mut(Node {
                facts: readers.nodes.record(row)?,
                processes: Vec::new(),
            }),
        };
        let next_row = self.threads.rows();
        match node.processes.last_mut() {
            Some(process) if readers.processes.has_key_of(row, &process.facts) => {
                process.rows.end += 1;
            }
            _ => node.processes.push(Process {
                facts: readers.processes.record(row)?,
                rows: next_row..next_row + 1,
            }),
        }
        self.threads.push(&readers.threads.record(row)?);
        Ok(())
    }

    /// Checks the run, and hands it to `take`.
    fn finish(self, take: impl FnOnce(RunId, Run) -> Result<()>) -> Result<()> {
        let mut run = self.run;
        run.thread_arrays = self.threads.finish();
        derived::fill(&mut run.facts);
        let id = run_id(Value::Text(&run.facts.run_id))?;
        if run.threads().count() != run.facts.threads as usize || !run.nodes.iter().all(is_whole) {
            return Err(corrupt(format!("run {id} is not whole")));
        }
        if RunId::from_run(&run).kin() != id.kin() {
            return Err(corrupt(format!(
                "the threads of run {id} do not give its id"
            )));
        }
        take(id, run)
    }
}

/// Whether a node and its processes have as many threads as they state.
fn is_whole(node: &Node) -> bool {
    let mut threads = 0;
    for process in &node.processes {
        if process.rows.len() != process.facts.process_threads as usize {
            return false;
        }
        threads += process.rows.len();
    }
    threads == node.facts.node_threads as usize
}
