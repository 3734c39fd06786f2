//! Runs out of a file that `convert` has written, as Parquet or as Arrow.

use super::part::{self, FileReader, corrupt};
use crate::base::error::{Error, ErrorKind, Result};
use crate::lake::DATASET_NOTE;
use crate::model::{Run, RunId, validity};
use crate::schema::LakeTable;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

/// Calls `take` on each run of a Parquet or Arrow file that holds the `threads` table.
pub(crate) fn read_file(
    location: &Path,
    mut take: impl FnMut(RunId, Run) -> Result<()>,
) -> Result<()> {
    let checked = |id, run: Run| {
        check_values(id, &run).map_err(|error| error.in_file(location.display()))?;
        take(id, run)
    };
    let outcome = if is_arrow(location) {
        read_arrow(location, checked)
    } else {
        read_parquet(location, checked)
    };
    outcome.map_err(|error| match error.kind() {
        ErrorKind::Lake => {
            let reason =
                std::error::Error::source(&error).map_or(error.message(), ToString::to_string);
            Error::input(format!(
                "this is not a whole `threads` table of ovq's: {reason}"
            ))
            .with_hint("give the file as `ovq convert` wrote it; to take some runs, use --where")
            .in_file(location.display())
        }
        _ => error,
    })
}

/// Fails if the run has a value that no report gives, as after an edit of the file.
fn check_values(id: RunId, run: &Run) -> Result<()> {
    match validity::fault(run) {
        Some((column, fault)) => Err(Error::input(format!(
            "the column {column} of run {id} {fault}"
        ))
        .with_hint("give the file as `ovq convert` wrote it; `ovq label` changes labels")),
        None => Ok(()),
    }
}

fn is_arrow(location: &Path) -> bool {
    let mut magic = [0; 6];
    File::open(location)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && &magic == b"ARROW1"
}

fn read_arrow(path: &Path, take: impl FnMut(RunId, Run) -> Result<()>) -> Result<()> {
    let file = BufReader::new(File::open(path).map_err(corrupt)?);
    let read = || {
        let batches = arrow_ipc::reader::FileReader::try_new(file, None).map_err(corrupt)?;
        part::for_each_run(batches.map(|batch| batch.map_err(corrupt)), take)
    };
    // arrow panics on some damaged files.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .map_err(|_| corrupt("it cannot be decoded"))?
}

fn read_parquet(location: &Path, take: impl FnMut(RunId, Run) -> Result<()>) -> Result<()> {
    let file = FileReader::from_location(location)?;
    let mut needed = LakeTable::Threads
        .columns()
        .into_iter()
        .filter(|spec| spec.since == 1);
    if let Some(lacking) = needed.find(|spec| file.schema().index_of(spec.name).is_err()) {
        if file.note(DATASET_NOTE).is_some() {
            let message = "the files of a dataset lack columns, so they cannot be an input";
            return Err(Error::input(message)
                .with_hint(
                    "give the reports, the lake, or one file from `ovq convert -o FILE.parquet`",
                )
                .in_file(location.display()));
        }
        return Err(corrupt(format!("the column {} is missing", lacking.name)));
    }
    part::for_each_run(file.batches(file.all_groups(), None), take)
}
