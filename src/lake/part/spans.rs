//! One row group of `threads` and of `runs`. A run's, node's or process's value is encoded once, for
//! the span of rows that it stands for.

use super::chunk::{Chunk, Encoder, OpenColumn};
use super::divide;
use crate::base::error::Result;
use crate::model::{HeldRun, Run, metrics};
use crate::schema::{Level, Metrics, NodeFacts, ProcessFacts, Record, RunFacts, Thread};
use rayon::prelude::*;

/// So many threads stay in the processor's cache while each column takes its values from them.
const THREADS_AT_ONCE: usize = 16_384;

/// What is kept of a run when its threads have been encoded.
struct Outline {
    run: Run,
    metrics: Metrics,
}

impl Outline {
    fn of(mut run: Run) -> Self {
        let metrics = metrics::of(&run);
        for process in run.nodes.iter_mut().flat_map(|node| &mut node.processes) {
            process.threads = Vec::new();
        }
        Self { run, metrics }
    }
}

/// The chunks of `group` for each of `tables`.
pub(super) fn encode(group: &[HeldRun], tables: &[(Level, Encoder)]) -> Result<Vec<Vec<Chunk>>> {
    let mut thread_columns = Vec::new();
    if let Some((_, encoder)) = tables.iter().find(|(level, _)| *level == Level::Threads) {
        thread_columns = Thread::specs().map(|spec| encoder.open(spec)).collect::<Result<_>>()?;
    }
    let mut outlines = Vec::new();
    for few in divide(group, |run| run.threads, THREADS_AT_ONCE, usize::MAX) {
        let runs = few.par_iter().map(HeldRun::load_threads).collect::<Result<Vec<_>>>()?;
        add_threads(&runs, &mut thread_columns)?;
        outlines.par_extend(runs.into_par_iter().map(Outline::of));
    }
    let mut encoded = Vec::new();
    for (level, encoder) in tables {
        encoded.push(match level {
            Level::Threads => {
                thread_chunks(&outlines, std::mem::take(&mut thread_columns), encoder)?
            }
            _ => run_chunks(&outlines, encoder)?,
        });
    }
    Ok(encoded)
}

fn add_threads(runs: &[Run], columns: &mut [OpenColumn]) -> Result<()> {
    let teams: Vec<_> =
        runs.iter().flat_map(Run::processes).map(|(_, process)| &process.threads).collect();
    let threads = || teams.iter().copied().flatten();
    let pairs = columns.par_iter_mut().zip(Thread::COLUMNS);
    pairs.try_for_each(|(open, column)| open.add(threads().map(column.get)))
}

fn thread_chunks(
    outlines: &[Outline],
    thread_columns: Vec<OpenColumn>,
    encoder: &Encoder,
) -> Result<Vec<Chunk>> {
    let (mut of_runs, mut of_nodes, mut of_processes) = (Vec::new(), Vec::new(), Vec::new());
    for Outline { run, .. } in outlines {
        of_runs.push((&run.facts, run.facts.threads as usize));
        for node in &run.nodes {
            of_nodes.push((&node.facts, node.facts.node_threads as usize));
            for process in &node.processes {
                of_processes.push((&process.facts, process.facts.process_threads as usize));
            }
        }
    }
    chunks::<RunFacts>(&of_runs, encoder)
        .chain(chunks::<NodeFacts>(&of_nodes, encoder))
        .chain(chunks::<ProcessFacts>(&of_processes, encoder))
        .chain(thread_columns.into_par_iter().map(OpenColumn::close))
        .with_max_len(1)
        .collect()
}

fn run_chunks(outlines: &[Outline], encoder: &Encoder) -> Result<Vec<Chunk>> {
    let facts: Vec<_> = outlines.iter().map(|outline| (&outline.run.facts, 1)).collect();
    let metrics: Vec<_> = outlines.iter().map(|outline| (&outline.metrics, 1)).collect();
    chunks(&facts, encoder).chain(chunks(&metrics, encoder)).collect()
}

/// The columns of `records`, each of which stands for a number of rows.
fn chunks<T: Record + Sync>(
    records: &[(&T, usize)],
    encoder: &Encoder,
) -> impl IndexedParallelIterator<Item = Result<Chunk>> {
    T::COLUMNS.par_iter().map(move |column| {
        let spans: Vec<_> =
            records.iter().map(|&(record, rows)| ((column.get)(record), rows)).collect();
        encoder.repeated(&column.spec, &spans)
    })
}
