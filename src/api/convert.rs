//! Reports to one file that holds their `threads` table.

use crate::base::error::Result;
use crate::model::{Node, Process, Run};
use crate::render::{Format, Writer};
use crate::lake::part;
use crate::input::Reports;
use crate::schema::{Level, NodeFacts, ProcessFacts, Record, RunFacts, Thread, Value};
use crate::base::spool::HeldRun;
use crate::table::Grid;
use rayon::prelude::*;
use std::io::Write;

/// How many rows' worth of runs are in memory at once.
const ROWS_AT_ONCE: usize = 1 << 17;

impl Reports {
    /// Writes the `threads` table, in memory that does not grow with its length. The formats for
    /// people, [`Format::Table`] and [`Format::Markdown`], are refused.
    pub fn write(&self, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
        let held = self.held();
        if format == Format::Parquet {
            return part::write_threads(&held, out);
        }
        let columns: Vec<_> =
            Level::Threads.columns().iter().map(|spec| (spec.name.to_owned(), spec.ty)).collect();
        let mut writer = Writer::new(format, &columns, out)?;
        for group in part::divide(&held, ROWS_AT_ONCE, ROWS_AT_ONCE / 16) {
            let runs = group.par_iter().map(HeldRun::load).collect::<Result<Vec<_>>>()?;
            let rows = runs.iter().flat_map(|run| {
                run.threads().map(move |(node, process, thread)| (run, node, process, thread))
            });
            writer.append(&Threads(rows.collect()))?;
        }
        writer.finish()
    }
}

struct Threads<'a>(Vec<(&'a Run, &'a Node, &'a Process, &'a Thread)>);

impl Grid for Threads<'_> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn cell(&self, row: usize, column: usize) -> Value<'_> {
        const NODE: usize = RunFacts::COLUMNS.len();
        const PROCESS: usize = NODE + NodeFacts::COLUMNS.len();
        const THREAD: usize = PROCESS + ProcessFacts::COLUMNS.len();
        let (run, node, process, thread) = self.0[row];
        match column {
            ..NODE => (RunFacts::COLUMNS[column].get)(&run.facts),
            NODE..PROCESS => (NodeFacts::COLUMNS[column - NODE].get)(&node.facts),
            PROCESS..THREAD => (ProcessFacts::COLUMNS[column - PROCESS].get)(&process.facts),
            THREAD.. => (Thread::COLUMNS[column - THREAD].get)(thread),
        }
    }
}
