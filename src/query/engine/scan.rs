//! The tables as frames, one for each row group. What holds for a whole run is read from `runs`
//! and never from the rows that repeat it, and a row group with no chosen run is not read.

use super::batches::Batches;
use super::expression::Lowering;
use super::frame::{self, OrBug, RUN};
use super::{Session, arrays, mark, pool, views};
use crate::base::error::Result;
use crate::base::locked;
use crate::lake::RowGroup;
use crate::lake::part::{self, FileReader, corrupt};
use crate::query::plan::{Expr, Plan, Ty};
use crate::schema::{LakeTable, Spec};
use crate::table::rows::cells;
use arrow_array::{RecordBatch, UInt32Array};
use arrow_select::take::take_record_batch;
use polars::prelude::{BooleanChunked, Column, DataFrame, IdxCa, IntoColumn};
use polars::series::IsSorted;
use rayon::prelude::*;

/// Columns of a table, each with its place.
pub(super) type Wanted = Vec<(usize, &'static Spec)>;

pub(super) fn names_of(wanted: &Wanted) -> Vec<&'static str> {
    wanted.iter().map(|(_, spec)| spec.name).collect()
}

/// A column that came with a later format than its file is null.
pub(super) fn column_in(batch: &RecordBatch, spec: &Spec) -> Result<Column> {
    match batch.column_by_name(spec.name) {
        Some(array) => arrays::from_arrow(array, spec.ty.into()),
        None if spec.since > 1 => {
            Ok(Column::full_null("".into(), batch.num_rows(), &frame::data_type(spec.ty.into())))
        }
        None => Err(corrupt(format!("the column {} is missing", spec.name))),
    }
}

pub(super) fn columns_in(batch: &RecordBatch, wanted: &Wanted) -> Result<Vec<Column>> {
    wanted
        .iter()
        .map(|&(at, spec)| Ok(column_in(batch, spec)?.with_name(frame::name(at))))
        .collect()
}

impl Session<'_> {
    /// A row for each run. A column is read once, however many steps ask for it.
    pub(super) fn runs(&self, wanted: &Wanted) -> Result<DataFrame> {
        let mut unread = wanted.clone();
        unread.retain(|(_, spec)| !locked(&self.run_columns).contains_key(spec.name));
        if !unread.is_empty() {
            let read = pool::in_parallel(|| {
                let batches = self.source.run_columns(&names_of(&unread), None)?;
                let whole = |&(_, spec): &(usize, &'static Spec)| {
                    let mut all = Column::new_empty("".into(), &frame::data_type(spec.ty.into()));
                    for batch in &batches {
                        all.append_owned(column_in(batch, spec)?).or_bug()?;
                    }
                    Ok((spec.name, all.rechunk()))
                };
                unread.par_iter().map(whole).collect::<Result<Vec<_>>>()
            });
            locked(&self.run_columns).extend(read?);
        }
        let known = locked(&self.run_columns);
        let columns =
            wanted.iter().map(|&(at, spec)| known[spec.name].clone().with_name(frame::name(at)));
        let count = self.source.run_count();
        let numbers = IdxCa::from_vec(RUN.into(), (0..count as u32).collect()).into_column();
        frame::of(count, columns.chain([numbers]).collect())
    }

    /// The rows of the runs at these `places`. Of a few runs among many, only those are converted.
    fn some_runs(&self, places: &Column, wanted: &Wanted) -> Result<DataFrame> {
        let numbers = places.idx().or_bug()?;
        let is_read =
            wanted.iter().all(|(_, spec)| locked(&self.run_columns).contains_key(spec.name));
        if is_read || places.len() > self.source.run_count() / 8 {
            return self.runs(wanted)?.take(numbers).or_bug();
        }
        let chosen: Vec<_> = numbers.iter().flatten().collect();
        let mut numbers = chosen.iter().copied().peekable();
        let (mut frames, mut first) = (Vec::new(), 0);
        for batch in
            pool::in_parallel(|| self.source.run_columns(&names_of(wanted), Some(&chosen)))?
        {
            let end = first + batch.num_rows() as u32;
            let rows = UInt32Array::from_iter_values(std::iter::from_fn(|| {
                numbers.next_if(|place| *place < end).map(|place| place - first)
            }));
            if !rows.is_empty() {
                let batch = take_record_batch(&batch, &rows).map_err(frame::bug)?;
                frames.push(frame::of(rows.len(), columns_in(&batch, wanted)?)?);
            }
            first = end;
        }
        let mut runs = frame::concat(frames)?;
        runs.with_column(places.clone()).or_bug()?;
        Ok(runs)
    }

    /// The rows of the runs that pass those `tests` that are about a whole run; and the other tests.
    pub(super) fn scan<'p>(
        &'p self,
        table: LakeTable,
        needed: &[bool],
        tests: &[Expr],
    ) -> Result<(Batches<'p>, Vec<Expr>)> {
        let specs = table.query_columns();
        let wanted = |needed: &[bool], of_run: bool| -> Wanted {
            let is_wanted = |(at, spec): &(usize, &Spec)| {
                needed[*at] && table.takes_from_runs(spec.name) == of_run
            };
            specs.iter().copied().enumerate().filter(is_wanted).collect()
        };
        let mut read = needed.to_vec();
        mark(&mut read, tests);
        if table == LakeTable::Runs && (tests.is_empty() || tests.iter().any(Expr::can_fail)) {
            return Ok((Batches::of(self.runs(&wanted(&read, true))?), tests.to_vec()));
        }
        if table == LakeTable::Runs {
            let mut tested = vec![false; needed.len()];
            mark(&mut tested, tests);
            let chosen = Lowering::new(self, self.runs(&wanted(&tested, true))?).filter(tests)?;
            return Ok((
                Batches::of(self.some_runs(frame::get(&chosen, RUN)?, &wanted(needed, true))?),
                Vec::new(),
            ));
        }
        let runs = self.runs(&wanted(&read, true))?;

        let plan = Plan::scan(table);
        let (of_runs, others): (Vec<_>, Vec<_>) =
            tests.iter().cloned().partition(|test| plan.is_of_run(test));
        // A test may fail on a run that has no row here, or that another test would leave out.
        let (chosen, tests) = match Lowering::new(self, runs.clone()).filter(&of_runs) {
            Ok(chosen) => (chosen, others),
            Err(_) => (runs.clone(), tests.to_vec()),
        };
        let mut is_chosen = vec![false; runs.height()];
        for run in frame::get(&chosen, RUN)?.idx().or_bug()?.iter().flatten() {
            is_chosen[run as usize] = true;
        }

        let mut read = needed.to_vec();
        mark(&mut read, &tests);
        let names = wanted(&read, true).into_iter().map(|(at, _)| frame::name(at));
        let (runs, own) = (runs.select(names).or_bug()?, wanted(&read, false));
        let stored = if table.is_of_profile() { table } else { LakeTable::Threads };
        let groups = pool::in_parallel(|| self.source.row_groups(stored, &is_chosen))?;
        let batches = Batches::new(groups.len(), move |at| {
            self.watcher.check()?;
            read_group(&groups[at], table, &own, &runs).map_err(|error| groups[at].blame(error))
        });
        Ok((batches, tests))
    }
}

/// The rows of the chosen runs in `group`: their `own` columns, and those of `runs`.
fn read_group(
    group: &RowGroup<'_>,
    table: LakeTable,
    own: &Wanted,
    runs: &DataFrame,
) -> Result<DataFrame> {
    let (columns, rows_of_runs) = match table {
        LakeTable::Threads => {
            let sizes = group.runs.iter().map(|run| run.threads).collect();
            (columns_in(&group.read(&names_of(own))?, own)?, sizes)
        }
        LakeTable::Nodes | LakeTable::Processes => views::read(group, table, own)?,
        _ => {
            let batch = group.read(&[names_of(own), vec!["run_id"]].concat())?;
            (columns_in(&batch, own)?, rows_by_id(&batch, group)?)
        }
    };
    let mut rows = frame::of(rows_of_runs.iter().sum(), columns)?;
    let sizes = || group.runs.iter().zip(&rows_of_runs);
    if group.runs.iter().any(|run| run.place.is_none()) {
        let is_kept =
            sizes().flat_map(|(run, &rows)| std::iter::repeat_n(run.place.is_some(), rows));
        rows = rows.filter(&is_kept.collect::<BooleanChunked>()).or_bug()?;
    }

    let mut places = Vec::with_capacity(rows.height());
    for (run, &rows) in sizes() {
        if let Some(place) = run.place {
            places.resize(places.len() + rows, place);
        }
    }
    let mut places = IdxCa::from_vec(RUN.into(), places);
    for of_run in runs.columns() {
        rows.with_column(of_run.take(&places).or_bug()?).or_bug()?;
    }
    places.set_sorted_flag(IsSorted::Ascending);
    rows.with_column(places.into_column()).or_bug()?;
    Ok(rows)
}

/// How many rows of `batch` each run of `group` has. They are in the order of the runs.
fn rows_by_id(batch: &RecordBatch, group: &RowGroup<'_>) -> Result<Vec<usize>> {
    let ids = cells(batch, "run_id").map_err(corrupt)?;
    let (mut sizes, mut place) = (vec![0; group.runs.len()], 0);
    for row in 0..batch.num_rows() {
        if row == 0 || crate::query::plan::order(ids.get(row), ids.get(row - 1)).is_ne() {
            let id = part::run_id(ids.get(row))?;
            let further_on = group.runs[place..].iter().position(|run| run.id == id);
            place += further_on
                .ok_or_else(|| corrupt(format!("run {id} is not in its threads part")))?;
        }
        sizes[place] += 1;
    }
    Ok(sizes)
}

/// A Parquet file of the user's. Its columns of other types were left out when it was bound.
pub(super) fn parquet<'p>(
    path: &std::path::Path,
    types: &'p [Ty],
    needed: &[bool],
) -> Result<Batches<'p>> {
    let file = FileReader::at(path)?;
    let fields = file.schema().fields().iter().enumerate().filter(|(at, _)| needed[*at]);
    let wanted: Vec<_> = fields.map(|(at, field)| (at, field.name().clone())).collect();
    Ok(Batches::new(file.group_sizes().len(), move |group| {
        let names: Vec<_> = wanted.iter().map(|(_, name)| name.as_str()).collect();
        let batch = file.read_whole(group, &names).map_err(part::as_input_error)?;
        let mut columns = Vec::new();
        for (at, name) in &wanted {
            let column = match batch.column_by_name(name) {
                Some(array) => arrays::from_arrow(array, types[*at])?,
                None => {
                    Column::full_null("".into(), batch.num_rows(), &frame::data_type(types[*at]))
                }
            };
            columns.push(column.with_name(frame::name(*at)));
        }
        frame::of(batch.num_rows(), columns)
    }))
}
