//! The lake's tables as frames, one for each row group. What holds for a whole run is read from
//! `runs` and never from the rows that repeat it; a row group with no chosen run is not read.

use super::frame::Frame;
use super::vector::{Spread, Vector};
use super::{Execution, Session, Stream, arrays, views};
use crate::base::error::Result;
use crate::base::locked;
use crate::lake::Part;
use crate::lake::part::{self, FileReader, corrupt};
use crate::model::RunId;
use crate::query::plan::{Expr, Kind, Plan, Scalar, Ty};
use crate::schema::{Level, Spec};
use crate::table::rows::{cells, of_run_rows};
use arrow_array::RecordBatch;
use foldhash::HashSet;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Metrics of format 2 that the twin of an older part does not suffice for.
const FROM_THREADS: [&str; 3] =
    ["useful_node_balance", "useful_process_balance", "useful_thread_balance"];

/// The columns of a table, with `None` for those that are not to be read.
pub(super) type Wanted = Vec<Option<&'static Spec>>;

/// A row group to read.
struct Task {
    part: usize,
    file: Arc<FileReader>,
    group: usize,
    /// Places among the part's runs.
    runs: Range<usize>,
}

pub(super) fn frame_of(batch: &RecordBatch, wanted: &[Option<&Spec>]) -> Result<Frame> {
    let column = |spec: &Spec| match batch.column_by_name(spec.name) {
        Some(array) if arrays::type_of(array.data_type()).is_some() => {
            Ok(arrays::vector(array, spec.ty.into()))
        }
        _ => Err(corrupt(format!("the column {} is missing", spec.name))),
    };
    let columns = wanted.iter().map(|spec| spec.map(column).transpose());
    Ok(Frame { rows: batch.num_rows(), columns: columns.collect::<Result<_>>()? })
}

fn names_of(wanted: &[Option<&'static Spec>]) -> Vec<&'static str> {
    wanted.iter().flatten().map(|spec| spec.name).collect()
}

/// A row for each of the part's runs.
fn runs_of(part: &Part, wanted: &Wanted, types: &[Ty]) -> Result<Frame> {
    let names = names_of(wanted);
    let frames: Result<Vec<_>> = if part.is_outdated()
        && wanted.iter().flatten().any(|spec| spec.since > part.footer.format)
    {
        let rows = part.run_rows(names.iter().any(|name| FROM_THREADS.contains(name)))?;
        of_run_rows(&rows)?.iter().map(|batch| frame_of(batch, wanted)).collect()
    } else {
        let read = |group| frame_of(&part.twin.read_whole(group, &names)?, wanted);
        part.twin.all_groups().into_par_iter().map(read).collect()
    };
    Frame::concat(frames.map_err(|error| part.twin.blame(error))?, types)
}

impl Session<'_> {
    /// [`runs_of`] each part. Subqueries ask for the same again and again.
    fn runs(&self, level: Level, wanted: &Wanted, types: &[Ty]) -> Result<Arc<Vec<Frame>>> {
        let key = (level, names_of(wanted));
        if let Some(frames) = locked(&self.runs).get(&key) {
            return Ok(frames.clone());
        }
        let read = |part: &Arc<Part>| {
            let mut frame = runs_of(part, wanted, types)?;
            if level != Level::Runs {
                for column in frame.columns.iter_mut().flatten() {
                    *column = Vector::new(column.flat(frame.rows)?, Spread::Each);
                }
            }
            Ok(frame)
        };
        let frames =
            Arc::new(self.snapshot.parts.par_iter().map(read).collect::<Result<Vec<_>>>()?);
        locked(&self.runs).insert(key, frames.clone());
        Ok(frames)
    }
}

impl<'a> Execution<'a> {
    /// The rows may still fail `tests`, which only spare work.
    pub(super) fn scan(
        &'a self,
        plan: &Plan,
        level: Level,
        needed: &[bool],
        tests: &[Expr],
    ) -> Result<Stream<'a>> {
        let columns = level.query_columns();
        let wanted_if = |of_run: bool| -> Wanted {
            columns
                .iter()
                .zip(needed)
                .map(|(&spec, &is_needed)| {
                    (is_needed && level.takes_from_runs(spec.name) == of_run).then_some(spec)
                })
                .collect()
        };
        let (of_runs, own) = (wanted_if(true), wanted_if(false));
        let snapshot = self.session.snapshot;
        let runs = self.session.runs(level, &of_runs, &plan.types)?;
        if level == Level::Runs {
            return Ok(Stream::new(&plan.types, runs.len(), move |at| {
                let (frame, shadowed) = (&runs[at], &snapshot.shadowed[at]);
                if shadowed.is_empty() {
                    Ok(frame.clone())
                } else {
                    frame.take(&counted_rows(&snapshot.parts[at], shadowed, 0..frame.rows as u32))
                }
            }));
        }

        let is_of_runs = |test: &&Expr| {
            !test.has(|kind| matches!(kind, Kind::Column(at) if of_runs[*at].is_none()))
        };
        let tests: Vec<_> = tests.iter().filter(is_of_runs).cloned().collect();
        let plan_part = |at: usize| {
            // A test that fails here does so again on the rows, if any has such a run.
            let passing = self
                .passing(&tests, &runs[at])
                .unwrap_or_else(|_| (0..runs[at].rows as u32).collect());
            tasks_of(
                at,
                &snapshot.parts[at],
                level,
                &counted_rows(&snapshot.parts[at], &snapshot.shadowed[at], passing),
            )
        };
        let tasks: Vec<_> =
            (0..runs.len()).into_par_iter().map(plan_part).collect::<Result<_>>()?;
        let tasks: Vec<Task> = tasks.into_iter().flatten().collect();
        Ok(Stream::new(&plan.types, tasks.len(), move |at| {
            let task = &tasks[at];
            self.session.watcher.check()?;
            let part = &snapshot.parts[task.part];
            task.read(part, level, &own, &runs[task.part], &snapshot.shadowed[task.part])
                .map_err(|error| task.file.blame(error))
        }))
    }
}

/// Those of the part's runs at `places` that are no second copies.
fn counted_rows(
    part: &Part,
    shadowed: &HashSet<RunId>,
    places: impl IntoIterator<Item = u32>,
) -> Vec<u32> {
    places.into_iter().filter(|&place| !shadowed.contains(&part.runs[place as usize].0)).collect()
}

/// The row groups that hold any of the `chosen` runs.
fn tasks_of(at: usize, part: &Part, level: Level, chosen: &[u32]) -> Result<Vec<Task>> {
    let stored = if level.is_further() { level } else { Level::Threads };
    if chosen.is_empty() {
        return Ok(Vec::new());
    }
    let Some(file) = part.open(stored)? else { return Ok(Vec::new()) };
    let has_chosen = |runs: &Range<usize>| {
        chosen
            .get(chosen.partition_point(|&run| (run as usize) < runs.start))
            .is_some_and(|&run| (run as usize) < runs.end)
    };
    let groups = part
        .group_runs(stored, &file)?
        .into_iter()
        .enumerate()
        .filter(|(_, runs)| has_chosen(runs));
    Ok(groups.map(|(group, runs)| Task { part: at, file: file.clone(), group, runs }).collect())
}

impl Task {
    fn read(
        &self,
        part: &Part,
        level: Level,
        own: &Wanted,
        of_runs: &Frame,
        shadowed: &HashSet<RunId>,
    ) -> Result<Frame> {
        let runs = &part.runs[self.runs.clone()];
        let mut names = names_of(own);
        // For each row, the place of its run among `runs`.
        let mut places = Vec::new();
        let mut frame = if level.is_further() {
            names.push("run_id");
            let batch = self.file.read_whole(self.group, &names)?;
            places = places_by_id(&batch, runs)?;
            frame_of(&batch, own)?
        } else if level == Level::Threads {
            for (place, (_, threads)) in runs.iter().enumerate() {
                places.resize(places.len() + threads, place as u32);
            }
            frame_of(&self.file.read_whole(self.group, &names)?, own)?
        } else {
            views::read(&self.file, self.group, level, own, runs, &mut places)?
        };

        let places = Arc::new(places);
        for (column, of_run) in frame.columns.iter_mut().zip(&of_runs.columns) {
            if let Some(of_run) = of_run {
                *column = Some(Vector::new(
                    of_run.values.slice(self.runs.start as i64, runs.len()),
                    Spread::By(places.clone()),
                ));
            }
        }
        if shadowed.is_empty() {
            return Ok(frame);
        }
        let counts = |&row: &u32| !shadowed.contains(&runs[places[row as usize] as usize].0);
        frame.take(&(0..frame.rows as u32).filter(counts).collect::<Vec<_>>())
    }
}

fn places_by_id(batch: &RecordBatch, runs: &[(RunId, usize)]) -> Result<Vec<u32>> {
    let ids = cells(batch, "run_id").map_err(corrupt)?;
    let (mut places, mut place) = (Vec::with_capacity(batch.num_rows()), 0);
    for row in 0..batch.num_rows() {
        if row == 0 || crate::query::plan::order(ids.get(row), ids.get(row - 1)).is_ne() {
            let id = part::run_id(ids.get(row))?;
            place += runs[place..]
                .iter()
                .position(|(own, _)| *own == id)
                .ok_or_else(|| corrupt(format!("run {id} is not in its threads part")))?;
        }
        places.push(place as u32);
    }
    Ok(places)
}

impl<'a> Execution<'a> {
    /// A Parquet file of the user's, whose columns of other types were left out when it was bound.
    pub(super) fn parquet(
        &'a self,
        plan: &'a Plan,
        path: &std::path::Path,
        needed: &[bool],
    ) -> Result<Stream<'a>> {
        let file = FileReader::at(path)?;
        let names: Vec<_> =
            file.schema().fields().iter().map(|field| field.name().clone()).collect();
        let needed = needed.to_vec();
        Ok(Stream::new(&plan.types, file.group_sizes().len(), move |group| {
            let wanted: Vec<_> = names
                .iter()
                .zip(&needed)
                .filter(|(_, is_needed)| **is_needed)
                .map(|(name, _)| name.as_str())
                .collect();
            let batch = file.read_whole(group, &wanted)?;
            let column = |(name, &ty): (&String, &Ty)| match batch.column_by_name(name) {
                Some(array) => Some(arrays::vector(array, ty)),
                None => Some(Vector::constant(ty, &Scalar::Null)),
            };
            Ok(Frame {
                rows: batch.num_rows(),
                columns: names.iter().zip(&plan.types).map(column).collect(),
            })
        }))
    }
}
