//! The stored tables as Arrow batches, of a lake or of runs that have just been read.

use super::part::{self, corrupt};
use super::{Part, Snapshot};
use crate::base::error::Result;
use crate::model::{RunId, SpooledRun};
use crate::schema::Level;
use crate::table::cells::as_declared;
use crate::table::run_group::RunGroup;
use crate::table::{Batches, Heading, arrow_schema, rows};
use arrow_array::RecordBatch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::sync::Arc;

/// Batches, each of which is made only when it is reached.
type Lazy = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

fn or_failure(batches: Result<Lazy>) -> Lazy {
    batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
}

/// A stored table of spooled runs.
pub(crate) fn table_of_runs(level: Level, runs: &[SpooledRun]) -> Batches {
    let groups: Vec<_> = part::groups(runs, level).into_iter().map(<[_]>::to_vec).collect();
    let batches = groups.into_iter().flat_map(move |runs| or_failure(of_spooled(level, &runs)));
    Batches::new(Heading::all_of(level), batches)
}

fn of_spooled(level: Level, runs: &[SpooledRun]) -> Result<Lazy> {
    if !level.is_of_profile() {
        return Ok(Box::new(RunGroup::load(runs, level)?.batches(level)?));
    }
    let runs: Vec<_> = runs.par_iter().map(SpooledRun::load).collect::<Result<_>>()?;
    Ok(Box::new(rows::of_profiles(level, &runs)?.into_iter().map(Ok)))
}

/// A stored table of a lake.
pub(crate) fn table_of_lake(level: Level, snapshot: Snapshot) -> Batches {
    let parts = snapshot.parts.into_iter().zip(snapshot.shadowed);
    let batches =
        parts.flat_map(move |(part, shadowed)| or_failure(of_part(level, part, shadowed)));
    Batches::new(Heading::all_of(level), batches)
}

fn of_part(level: Level, part: Arc<Part>, shadowed: HashSet<RunId>) -> Result<Lazy> {
    let Some(file) = part.open(level)? else { return Ok(Box::new(std::iter::empty())) };
    let groups = part.group_runs(level, &file)?.into_iter().enumerate();
    Ok(Box::new(groups.flat_map(move |(group, places)| {
        if !part.is_outdated() && shadowed.is_empty() {
            return or_failure(file.read(group, None).map(|batches| as_stored(level, batches)));
        }
        let ids = part.runs[places].iter().map(|(id, _)| *id);
        or_failure(computed_anew(level, &part, &ids.filter(|id| !shadowed.contains(id)).collect()))
    })))
}

fn as_stored(
    level: Level,
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
) -> Lazy {
    let schema = arrow_schema(&Heading::all_of(level));
    Box::new(batches.map(move |batch| {
        let arrays = batch?.columns().iter().cloned().map(as_declared).collect();
        RecordBatch::try_new(schema.clone(), arrays).map_err(corrupt)
    }))
}

/// The rows that an upgrade would give the `wanted` runs.
fn computed_anew(level: Level, part: &Part, wanted: &HashSet<RunId>) -> Result<Lazy> {
    let (mut profiled, mut group) = (Vec::new(), RunGroup::default());
    part.for_each_run(&|id| wanted.contains(&id), level.is_of_profile(), |_, run| {
        if level.is_of_profile() {
            profiled.push(run)
        } else {
            group.push(run, level)
        }
        Ok(())
    })?;
    if level.is_of_profile() {
        return Ok(Box::new(rows::of_profiles(level, &profiled)?.into_iter().map(Ok)));
    }
    Ok(Box::new(group.batches(level)?))
}
