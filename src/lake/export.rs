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
        .flat_map(move |runs| or_failure(of_spooled(table, &runs)));
    Batches::new(Heading::all_of(table), batches)
}

fn of_spooled(table: LakeTable, runs: &[SpooledRun]) -> Result<Lazy> {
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
        parts.flat_map(move |(part, shadowed)| or_failure(of_part(table, part, shadowed)));
    Batches::new(Heading::all_of(table), batches)
}

/// A stored table of one part, with its own checked file where that holds just what ovq reads.
pub(super) fn file_of_part(
    table: LakeTable,
    (part, shadowed): (&Arc<Part>, &HashSet<RunId>),
    folder: &Path,
) -> Result<Option<PathBuf>> {
    let Some(file) = part.open(table)? else {
        return Ok(None);
    };
    let spare = folder.join(format!("{}-{}", table.name(), part.name));
    if !part.is_outdated() && shadowed.is_empty() {
        return file.checked_path(spare).map(Some);
    }
    let rows = Batches::new(
        Heading::all_of(table),
        of_part(table, part.clone(), shadowed.clone())?,
    );
    write_file(&spare, |out| part::write_batches(rows, out)).map(|()| Some(spare))
}

impl Snapshot {
    /// Where other engines find exactly its rows of `table`.
    pub fn locations(&self, storage: &Storage, table: LakeTable) -> Result<Vec<String>> {
        let refusal = |message: &str, command: &str| {
            let error = Error::lake(message).in_file(storage.store.describe(""));
            Err(error.with_hint(format!("run `ovq {command}`")))
        };
        if !table.is_stored() {
            return Err(
                Error::usage(format!("the table {} has no files", table.name()))
                    .with_hint("it is computed from `threads`"),
            );
        } else if self.parts.iter().any(|part| part.is_outdated()) {
            let message = "the lake needs an upgrade before other engines read its files";
            return refusal(message, "upgrade");
        } else if self.shadowed.iter().any(|runs| !runs.is_empty()) {
            return refusal("the lake stores some runs twice", "compact");
        } else if !self.lost.is_empty()
            || table == LakeTable::Runs && self.parts.iter().any(|part| !part.has_runs_file)
        {
            let message = "a part lacks one of its files, as while a write is unfinished";
            return refusal(message, "verify --repair");
        }
        let location = |part: &Arc<Part>| {
            let path = super::path(table, &part.name);
            let on_disk = storage
                .store
                .on_disk(&path)
                .map(|path| path.display().to_string());
            on_disk.unwrap_or_else(|| storage.store.describe(&path))
        };
        Ok(self.parts.iter().map(location).collect())
    }
}

fn of_part(table: LakeTable, part: Arc<Part>, shadowed: HashSet<RunId>) -> Result<Lazy> {
    let Some(file) = part.open(table)? else {
        return Ok(Box::new(std::iter::empty()));
    };
    let groups = part.group_runs(table, &file)?.into_iter().enumerate();
    Ok(Box::new(groups.flat_map(move |(group, places)| {
        if !part.is_outdated() && shadowed.is_empty() {
            return or_failure(
                file.read(group, None)
                    .map(|batches| as_stored(table, batches)),
            );
        }
        let ids = part.runs[places].iter().map(|run| run.id);
        or_failure(computed_anew(
            table,
            &part,
            &ids.filter(|id| !shadowed.contains(id)).collect(),
        ))
    })))
}

fn as_stored(
    table: LakeTable,
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
) -> Lazy {
    let schema = arrow_schema(&Heading::all_of(table));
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
    let (mut profiled, mut group) = (Vec::new(), RunGroup::default());
    part.for_each_run(
        &|id| wanted.contains(&id),
        table != LakeTable::Threads,
        |_, run| {
            if table.is_of_profile() {
                profiled.push(run)
            } else {
                group.push(run, table)
            }
            Ok(())
        },
    )?;
    if table.is_of_profile() {
        return Ok(Box::new(
            records::of_profiles(table, &profiled)?.into_iter().map(Ok),
        ));
    }
    Ok(Box::new(group.batches(table)?))
}
