//! A part: some whole runs as two Parquet files, `threads` and its twin `runs`.

mod chunk;
mod footer;
mod read;
mod repeats;
mod write;

pub(crate) use footer::{FORMAT, Footer, newer_format};
pub(crate) use read::{for_each_run, hold_runs, run_rows, run_sizes};
pub(crate) use write::{encode, write_threads};

use crate::base::spool::HeldRun;
use bytes::Bytes;

/// Few and large: a file for each run was 7 times bigger and over 30 times slower to query.
pub(crate) const PART_ROWS: usize = 2_000_000;

/// The two files of a part.
#[derive(Clone)]
pub(crate) struct Twins {
    pub threads: Bytes,
    pub runs: Bytes,
}

/// Divides `runs` in order, never inside a run.
pub(crate) fn divide(runs: &[HeldRun], most_rows: usize, most_runs: usize) -> Vec<&[HeldRun]> {
    let mut pieces = Vec::new();
    let (mut start, mut rows) = (0, 0);
    for (at, run) in runs.iter().enumerate() {
        if at > start && (rows + run.threads > most_rows || at - start == most_runs) {
            pieces.push(&runs[start..at]);
            (start, rows) = (at, 0);
        }
        rows += run.threads;
    }
    pieces.extend(Some(&runs[start..]).filter(|rest| !rest.is_empty()));
    pieces
}

/// Divides `runs` into parts.
pub(crate) fn plan(runs: &[HeldRun]) -> Vec<&[HeldRun]> {
    divide(runs, PART_ROWS, usize::MAX)
}
