//! One row group of `threads` and of `runs`. A run's, node's or process's value is encoded once, for
//! the span of rows that it stands for.

use super::chunk::{Chunk, Encoder};
use crate::base::error::Result;
use crate::model::{HeldRun, Outline};
use crate::schema::{Column, Level, NodeFacts, ProcessFacts, Record, RunFacts, Thread};
use rayon::prelude::*;

/// The chunks of `group` for each of `tables`.
pub(super) fn encode(group: &[HeldRun], tables: &[(Level, Encoder)]) -> Result<Vec<Vec<Chunk>>> {
    let outlines = group.par_iter().map(HeldRun::outline).collect::<Result<Vec<_>>>()?;
    let encode_table = |(level, encoder): &(Level, Encoder)| match level {
        Level::Threads => thread_chunks(&outlines, encoder),
        _ => run_chunks(&outlines, encoder),
    };
    tables.par_iter().map(encode_table).collect()
}

fn thread_chunks(outlines: &[Outline], encoder: &Encoder) -> Result<Vec<Chunk>> {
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
    let packed = outlines.iter().map(Outline::thread_columns).collect::<Result<Vec<_>>>()?;
    let own_chunk = |(at, column): (usize, &Column<Thread>)| {
        let pieces: Vec<_> = packed.iter().map(|columns| columns[at]).collect();
        encoder.packed(&column.spec, &pieces)
    };
    chunks::<RunFacts>(&of_runs, encoder)
        .chain(chunks::<NodeFacts>(&of_nodes, encoder))
        .chain(chunks::<ProcessFacts>(&of_processes, encoder))
        .chain(Thread::COLUMNS.par_iter().enumerate().map(own_chunk))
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
