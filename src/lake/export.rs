//! The stored tables as Arrow batches, of a lake or of runs that have just been read.

use super::part::{self, corrupt};
use super::snapshot::open_together;
use super::{Part, Snapshot, Storage};
use crate::base::error::{Error, Result};
use crate::lake::records;
use crate::lake::run_group::RunGroup;
use crate::model::{RunId, SpooledRun};
use crate::schema::LakeTable;
use crate::store::destination::write_file;
use crate::table::cells::as_declared;
use crate::table::{Batches, Heading, arrow_schema};
use arrow_array::RecordBatch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Batches, each of which is made only when it is reached.
pub(super) type Lazy = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// The batches, or their failure as the only item.
fn or_failure(batches: Result<Lazy>) -> Lazy {
    batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
}

/// A stored table of spooled runs.
pub(crate) fn table_of_runs(table: LakeTable, runs: &[SpooledRun]) -> Batches {
    let groups: Vec<_> = part::groups(runs, table)
        .into_iter()
        .map(<[_]>::to_vec)
        .collect();
    let batches = groups
        .into_iter()
        .flat_map(move |runs| or_failure(spooled_batches(table, &runs)));
    Batches::new(Heading::for_table(table), batches)
}

fn spooled_batches(table: LakeTable, runs: &[SpooledRun]) -> Result<Lazy> {
    if !table.is_of_profile() {
        return Ok(Box::new(RunGroup::load(runs, table)?.batches(table)?));
    }
    let runs: Vec<_> = runs
        .par_iter()
        .map(SpooledRun::load)
        .collect::<Result<_>>()?;
    Ok(Box::new(
        records::of_profiles(table, &runs)?.into_iter().map(Ok),
    ))
}

/// A stored table of a lake.
pub(crate) fn table_of_lake(table: LakeTable, snapshot: Snapshot) -> Batches {
    open_together(snapshot.parts.iter().map(|part| &**part), &[table]);
    let parts = snapshot.parts.into_iter().zip(snapshot.shadowed);
    let batches =
        parts.flat_map(move |(part, shadowed)| or_failure(part_batches(table, part, shadowed)));
    Batches::new(Heading::for_table(table), batches)
}

/// A stored table of one part, as a checked file on this machine. That is the part's own file if
/// it holds just what ovq reads, and else a copy in `folder`.
pub(super) fn file_of_part(
    table: LakeTable,
    part: &Arc<Part>,
    shadowed: &HashSet<RunId>,
    folder: &Path,
) -> Result<Option<PathBuf>> {
    let Some(file) = part.open(table)? else {
        return Ok(None);
    };
    let copy = folder.join(format!("{}-{}", table.name(), part.name));
    if !part.is_outdated() && shadowed.is_empty() {
        return file.checked_path(copy).map(Some);
    }
    let rows = Batches::new(
        Heading::for_table(table),
        part_batches(table, part.clone(), shadowed.clone())?,
    );
    write_file(&copy, |out| part::write_batches(rows, out))?;
    Ok(Some(copy))
}

impl Snapshot {
    /// Where other engines find exactly its rows of `table`.
    pub fn locations(&self, storage: &Storage, table: LakeTable) -> Result<Vec<String>> {
        if !table.is_stored() {
            let message = format!("the table {} has no files", table.name());
            return Err(Error::usage(message).with_hint("it is computed from `threads`"));
        }
        self.check_for_other_engines(table)
            .map_err(|error| error.in_file(storage.store.describe("")))?;
        let mut locations = Vec::new();
        for part in &self.parts {
            let path = super::path(table, &part.name);
            locations.push(match storage.store.on_disk(&path) {
                Some(on_disk) => on_disk.display().to_string(),
                None => storage.store.describe(&path),
            });
        }
        Ok(locations)
    }

    /// Fails if the files of `table` hold other rows than ovq reads from them.
    fn check_for_other_engines(&self, table: LakeTable) -> Result<()> {
        let lacks_runs_file = self.parts.iter().any(|part| !part.has_runs_file);
        if self.parts.iter().any(|part| part.is_outdated()) {
            let message = "the lake needs an upgrade before other engines read its files";
            return Err(Error::lake(message).with_hint("run `ovq upgrade`"));
        }
        if self.shadowed.iter().any(|runs| !runs.is_empty()) {
            let message = "the lake stores some runs twice";
            return Err(Error::lake(message).with_hint("run `ovq compact`"));
        }
        if !self.lost.is_empty() || table == LakeTable::Runs && lacks_runs_file {
            let message = "a part lacks one of its files, as while a write is unfinished";
            return Err(Error::lake(message).with_hint("run `ovq verify --repair`"));
        }
        Ok(())
    }
}

/// The rows that a part has in `table`, without the `shadowed` runs.
fn part_batches(table: LakeTable, part: Arc<Part>, shadowed: HashSet<RunId>) -> Result<Lazy> {
    let Some(file) = part.open(table)? else {
        return Ok(Box::new(std::iter::empty()));
    };
    let groups = part.group_runs(table, &file)?.into_iter().enumerate();
    Ok(Box::new(groups.flat_map(move |(group, places)| {
        if !part.is_outdated() && shadowed.is_empty() {
            let batches = file.read(group, None);
            return or_failure(batches.map(|batches| as_stored(table, batches)));
        }
        let ids = part.runs[places].iter().map(|run| run.id);
        let wanted = ids.filter(|id| !shadowed.contains(id)).collect();
        or_failure(computed_anew(table, &part, &wanted))
    })))
}

/// Gives `batches` from a file the types that their table declares.
fn as_stored(
    table: LakeTable,
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
) -> Lazy {
    let schema = arrow_schema(&Heading::for_table(table));
    Box::new(batches.map(move |batch| {
        let arrays = batch?.columns().iter().cloned().map(as_declared).collect();
        RecordBatch::try_new(schema.clone(), arrays).map_err(corrupt)
    }))
}

/// The rows that an upgrade would give the `wanted` runs.
pub(super) fn computed_anew(
    table: LakeTable,
    part: &Part,
    wanted: &HashSet<RunId>,
) -> Result<Lazy> {
    let is_wanted = |id| wanted.contains(&id);
    if table.is_of_profile() {
        let mut runs = Vec::new();
        part.for_each_run(&is_wanted, true, |_, run| {
            runs.push(run);
            Ok(())
        })?;
        let batches = records::of_profiles(table, &runs)?;
        return Ok(Box::new(batches.into_iter().map(Ok)));
    }
    let mut group = RunGroup::default();
    part.for_each_run(&is_wanted, table == LakeTable::Runs, |_, run| {
        group.push(run, table);
        Ok(())
    })?;
    Ok(Box::new(group.batches(table)?))
}
