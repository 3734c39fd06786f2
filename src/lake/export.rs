//! Runs out of what ovq has written: a lake's tables as Arrow, and `convert`'s files as runs.

use super::part::{self, FileReader, corrupt};
use super::{Part, Snapshot, store};
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{HeldRun, Run, RunId};
use crate::schema::Level;
use crate::table::cells::{Cells, array_of};
use crate::table::{BATCH_ROWS, Batches, Heading, arrow_schema, rows};
use arrow_array::RecordBatch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

type Pieces = Box<dyn Iterator<Item = Result<Vec<RecordBatch>>> + Send>;

fn or_failure(pieces: Result<Pieces>) -> Pieces {
    pieces.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
}

/// A stored table of held runs.
pub(crate) fn table_of_runs(level: Level, runs: &[HeldRun]) -> Batches {
    let groups: Vec<Vec<HeldRun>> =
        part::groups(runs, level).into_iter().map(<[_]>::to_vec).collect();
    let pieces = groups.into_iter().flat_map(move |group| {
        let load = if level.is_further() { HeldRun::load } else { HeldRun::load_threads };
        or_failure(
            group.par_iter().map(load).collect::<Result<_>>().map(|runs| pieces_of(level, runs)),
        )
    });
    Batches::new(Heading::all_of(level), pieces)
}

/// One run can have a million threads, each of which repeats its texts: so `threads` comes a few
/// batches at a time.
fn pieces_of(level: Level, runs: Vec<Run>) -> Pieces {
    if level != Level::Threads {
        return Box::new(std::iter::once(rows::of_runs(level, &runs)));
    }
    let all: usize = runs.iter().map(|run| run.facts.threads as usize).sum();
    let at_once = BATCH_ROWS * rayon::current_num_threads().min(16);
    Box::new((0..all).step_by(at_once).map(move |first| {
        let starts: Vec<_> = (first..all.min(first + at_once)).step_by(BATCH_ROWS).collect();
        let batches = starts
            .par_iter()
            .map(|&start| rows::of_threads(&runs, start..all.min(start + BATCH_ROWS)));
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    }))
}

/// A stored table of a lake.
pub(crate) fn table_of_lake(level: Level, snapshot: Snapshot) -> Batches {
    let parts = snapshot.parts.into_iter().zip(snapshot.shadowed);
    let pieces =
        parts.flat_map(move |(part, shadowed)| or_failure(pieces_of_part(level, part, shadowed)));
    Batches::new(Heading::all_of(level), pieces)
}

fn pieces_of_part(level: Level, part: Arc<Part>, shadowed: HashSet<RunId>) -> Result<Pieces> {
    let Some(file) = part.open(level)? else { return Ok(Box::new(std::iter::empty())) };
    let groups = part.group_runs(level, &file)?.into_iter().enumerate();
    Ok(Box::new(groups.flat_map(move |(group, places)| {
        if !part.is_outdated() && shadowed.is_empty() {
            let batches = file.read(group, None);
            return or_failure(batches.map(|batches| {
                Box::new(batches.map(move |batch| Ok(vec![as_declared(level, &batch?)?]))) as Pieces
            }));
        }
        let wanted: HashSet<_> = part.runs[places]
            .iter()
            .map(|(id, _)| *id)
            .filter(|id| !shadowed.contains(id))
            .collect();
        let mut runs = Vec::new();
        let outcome =
            part.for_each_run(&|id| wanted.contains(&id), level.is_further(), |_, run| {
                runs.push(run);
                Ok(())
            });
        or_failure(outcome.map(|()| pieces_of(level, runs)))
    })))
}

/// A batch as it was read, with plain strings for its views.
fn as_declared(level: Level, batch: &RecordBatch) -> Result<RecordBatch> {
    let headings = Heading::all_of(level);
    let plain = |(heading, array): (&Heading, &arrow_array::ArrayRef)| match Cells::of(array) {
        Some(views @ Cells::View(_)) => {
            array_of(heading.ty, (0..array.len()).map(|row| views.get(row)))
        }
        _ => array.clone(),
    };
    RecordBatch::try_new(
        arrow_schema(&headings),
        headings.iter().zip(batch.columns()).map(plain).collect(),
    )
    .map_err(corrupt)
}

/// Calls `take` on each run of a Parquet or Arrow file that holds the `threads` table.
pub(crate) fn read_file(location: &Path, take: impl FnMut(RunId, Run) -> Result<()>) -> Result<()> {
    let outcome =
        if is_arrow(location) { read_arrow(location, take) } else { read_parquet(location, take) };
    outcome.map_err(|error| match error.kind() {
        ErrorKind::Lake => {
            let reason =
                std::error::Error::source(&error).map_or(error.message(), ToString::to_string);
            Error::input(format!("this is not a whole `threads` table of ovq's: {reason}"))
                .with_hint(
                    "give the file as `ovq convert` wrote it; to take some runs, use --where",
                )
                .in_file(location.display())
        }
        _ => error,
    })
}

fn is_arrow(location: &Path) -> bool {
    let mut magic = [0; 6];
    File::open(location).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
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
    let file = FileReader::at(location)?;
    if let Some(lacking) = Level::Threads
        .columns()
        .iter()
        .find(|spec| spec.since == 1 && file.schema().index_of(spec.name).is_err())
    {
        return Err(corrupt(format!("the column {} is missing", lacking.name)));
    }
    part::for_each_run(file.batches(file.all_groups(), None), take)
}

impl FileReader {
    /// Opens a file outside any lake: at a path or `s3://bucket/key`.
    pub fn at(location: &Path) -> Result<Self> {
        let name = location.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| {
            Error::input("the name is not that of a file, or is not UTF-8")
                .in_file(location.display())
        })?;
        Self::open(&store::open(location.parent().unwrap_or(Path::new("")))?, name)
    }
}
