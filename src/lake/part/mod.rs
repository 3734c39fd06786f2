//! A part: some whole runs, as one Parquet file in each stored table.

mod chunk;
mod dictionary;
mod encode;
mod file_reader;
mod file_writer;
mod footer;
mod hybrid;
mod indexed;
mod profiles;
mod runs;
mod seal;

pub(crate) use chunk::{Chunk, Encoder};
pub(crate) use encode::{
    encode, encode_runs_file, encode_void, groups_at_once, properties_of, write_table,
};
pub(crate) use file_reader::{FetchedColumns, FileReader, corrupt};
pub(crate) use file_writer::{FileWriter, GROUP_ROWS, Group, properties, write_batches};
pub(crate) use footer::{Footer, newer_format};
pub(crate) use profiles::{Profiles, TableGroups};
pub(crate) use runs::{for_each_run, listed_runs, run_facts, run_id, run_rows};

use crate::model::SpooledRun;
use crate::schema::LakeTable;
use bytes::Bytes;

/// Parts are few and large, since every file costs a footer on disk and a read in each query.
pub(crate) const PART_ROWS: usize = 2_000_000;
/// Bounds a row group's dictionaries when runs have one thread each.
pub(crate) const GROUP_RUNS: usize = 4096;

/// A part's files.
#[derive(Clone, Default)]
pub(crate) struct Files(pub Vec<(LakeTable, Bytes)>);

impl Files {
    pub fn get(&self, table: LakeTable) -> Bytes {
        let file = self.0.iter().find(|(of_file, _)| *of_file == table);
        file.map(|(_, bytes)| bytes.clone()).unwrap_or_default()
    }
}

/// How much of a part so many rows fill. A part is encoded in memory, so its functions count too.
pub(crate) fn weight(threads: usize, function_rows: usize) -> usize {
    /// So many rows of `thread_functions` need about as much memory as one thread.
    const FUNCTION_ROWS_A_THREAD: usize = 4;
    threads.max(function_rows / FUNCTION_ROWS_A_THREAD)
}

/// Divides `runs` in order, never inside a run.
pub(crate) fn divide(
    runs: &[SpooledRun],
    rows_of: impl Fn(&SpooledRun) -> usize,
    most_rows: usize,
    most_runs: usize,
) -> Vec<&[SpooledRun]> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut rows = 0;
    for (place, run) in runs.iter().enumerate() {
        let is_full = rows + rows_of(run) > most_rows || place - start == most_runs;
        if place > start && is_full {
            pieces.push(&runs[start..place]);
            start = place;
            rows = 0;
        }
        rows += rows_of(run);
    }
    if start < runs.len() {
        pieces.push(&runs[start..]);
    }
    pieces
}

/// Divides `runs` into parts.
pub(crate) fn plan(runs: &[SpooledRun]) -> Vec<&[SpooledRun]> {
    divide(
        runs,
        |run| weight(run.threads, run.function_rows),
        PART_ROWS,
        usize::MAX,
    )
}

/// Divides `runs` into the row groups of a table.
pub(crate) fn groups(runs: &[SpooledRun], table: LakeTable) -> Vec<&[SpooledRun]> {
    let rows_of = |run: &SpooledRun| {
        if table.is_of_profile() {
            run.threads.max(run.function_rows)
        } else {
            run.threads
        }
    };
    // Each row group costs every reader of `runs` more than some hundred rows do.
    let most_rows = if table == LakeTable::Runs {
        PART_ROWS
    } else {
        GROUP_ROWS
    };
    divide(runs, rows_of, most_rows, GROUP_RUNS)
}
