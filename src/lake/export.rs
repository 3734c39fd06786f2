//! The stored tables as Arrow batches, of a lake or of runs that have just been read.

use super::part::{self, corrupt};
use super::{Part, Snapshot};
use crate::base::error::Result;
use crate::model::{Run, RunId, SpooledRun};
use crate::schema::Level;
use crate::table::cells::{Cells, array_of};
use crate::table::{BATCH_ROWS, Batches, Heading, arrow_schema, rows};
use arrow_array::RecordBatch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::sync::Arc;

type Pieces = Box<dyn Iterator<Item = Result<Vec<RecordBatch>>> + Send>;

fn or_failure(pieces: Result<Pieces>) -> Pieces {
    pieces.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
}

/// A stored table of held runs.
pub(crate) fn table_of_runs(level: Level, runs: &[SpooledRun]) -> Batches {
    let groups: Vec<Vec<SpooledRun>> =
        part::groups(runs, level).into_iter().map(<[_]>::to_vec).collect();
    let pieces = groups.into_iter().flat_map(move |group| {
        let load = if level.is_of_profile() { SpooledRun::load } else { SpooledRun::load_threads };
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
            part.for_each_run(&|id| wanted.contains(&id), level.is_of_profile(), |_, run| {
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
