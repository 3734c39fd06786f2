//! Reads the tables as frames. What holds for a whole run is read from `runs`, and never from the
//! rows that repeat it. A row group without a chosen run is not read.

use super::arrays::column_in;
use super::chunks::Chunks;
use super::{OrBug, Session, collect, pool, views};
use crate::base::error::Result;
use crate::lake::RowGroup;
use crate::query::plan::Plan;
use crate::query::typed::data_type;
use crate::schema::sets::{self, Set};
use crate::schema::{LakeTable, Spec};
use arrow_array::RecordBatch;
use polars::prelude::{
    BooleanChunked, Column, DataFrame, Expr, IdxCa, IntoColumn, IntoLazy, LazyFrame, StringChunked,
    col,
};
use polars::series::IsSorted;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// The column with the number of a row's run among the chosen ones. It also lets a frame keep its
/// height where no other column is needed.
pub(super) const RUN: &str = "run number";

/// The rows of a table that meet some conditions.
pub(super) struct Rows<'a> {
    session: Session<'a>,
    pub table: LakeTable,
    /// For each run, whether it meets the conditions that are about a whole run.
    is_chosen: Vec<bool>,
    /// The other conditions.
    row_tests: Vec<Expr>,
}

/// The rows of one row group, before those of runs that are not chosen are dropped.
pub(super) struct GroupColumns {
    pub columns: Vec<Column>,
    /// How many rows each run of the group has.
    pub rows_per_run: Vec<usize>,
}

/// The names of the columns that `exprs` read.
fn columns_read<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<&'e str> {
    let mut names = BTreeSet::new();
    for part in exprs.into_iter().flatten() {
        if let Expr::Column(name) = part {
            names.insert(name.as_str());
        }
    }
    names
}

fn specs(table: LakeTable, names: &BTreeSet<&str>) -> Vec<&'static Spec> {
    table
        .columns()
        .into_iter()
        .filter(|spec| names.contains(spec.name))
        .collect()
}

fn names_of(specs: &[&'static Spec]) -> Vec<&'static str> {
    specs.iter().map(|spec| spec.name).collect()
}

fn passing(rows: DataFrame, tests: &[Expr]) -> LazyFrame {
    tests.iter().cloned().fold(rows.lazy(), LazyFrame::filter)
}

impl<'a> Rows<'a> {
    /// The rows that meet the conditions of `plan`.
    pub fn chosen_by(plan: &Plan, session: Session<'a>) -> Result<Self> {
        session.watcher.check()?;
        let mut rows = Self {
            session,
            table: plan.table,
            is_chosen: vec![true; session.source.run_count()],
            row_tests: Vec::new(),
        };
        let mut run_tests = Vec::new();
        for condition in &plan.conditions {
            if rows.is_of_run(&condition.test) {
                run_tests.push(condition.test.clone());
            } else {
                rows.row_tests.push(condition.test.clone());
            }
        }
        if !run_tests.is_empty() {
            let all_runs = rows.runs(&run_tests)?;
            let chosen = collect(passing(all_runs, &run_tests).select([col(RUN)]))?;
            rows.is_chosen.fill(false);
            for run in chosen.columns()[0].idx().or_bug()?.iter().flatten() {
                rows.is_chosen[run as usize] = true;
            }
        }
        Ok(rows)
    }

    /// Whether `expr` has one value for a whole run.
    pub fn is_of_run(&self, expr: &Expr) -> bool {
        columns_read([expr])
            .iter()
            .all(|name| self.table.takes_from_runs(name))
    }

    /// A row for each chosen run, with the columns of a run that `exprs` read.
    pub fn runs<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<DataFrame> {
        let mut names = columns_read(exprs);
        names.retain(|name| self.table.takes_from_runs(name));
        // A member such as `tag.branch` is taken from the column of its set.
        let stored_names = names
            .iter()
            .map(|&name| Set::of_member(name).map_or(name, |(set, _)| set.column))
            .collect();
        let mut columns = self.stored_run_columns(&stored_names)?;
        for &name in &names {
            if let Some((set, key)) = Set::of_member(name) {
                let values = member_values(&columns, set, key);
                columns.push(values.with_name(name.into()).into_column());
            }
        }
        columns.retain(|column| names.contains(column.name().as_str()));

        let count = self
            .is_chosen
            .iter()
            .filter(|is_chosen| **is_chosen)
            .count();
        columns.push(IdxCa::from_vec(RUN.into(), (0..count as u32).collect()).into_column());
        DataFrame::new(count, columns).or_bug()
    }

    fn stored_run_columns(&self, names: &BTreeSet<&str>) -> Result<Vec<Column>> {
        let specs = specs(LakeTable::Runs, names);
        let source = self.session.source;
        pool::in_parallel(|| {
            let batches = source.run_columns(&names_of(&specs), &self.is_chosen)?;
            specs
                .par_iter()
                .map(|spec| whole_column(&batches, spec))
                .collect()
        })
    }

    /// The rows, with the columns that `exprs` read.
    pub fn chunks<'e>(&'e self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Chunks<'e>> {
        let exprs: Vec<_> = exprs.into_iter().chain(&self.row_tests).collect();
        let runs = self.runs(exprs.iter().copied())?;
        if self.table == LakeTable::Runs {
            return Ok(Chunks {
                len: 1,
                read: Box::new(move |_| Ok(runs.clone().lazy())),
            });
        }
        let mut row_specs = specs(self.table, &columns_read(exprs));
        row_specs.retain(|spec| !self.table.takes_from_runs(spec.name));
        let stored_table = if self.table.is_stored() {
            self.table
        } else {
            LakeTable::Threads
        };
        let source = self.session.source;
        let groups = pool::in_parallel(|| source.row_groups(stored_table, &self.is_chosen))?;
        Ok(Chunks {
            len: groups.len().max(1),
            read: Box::new(move |index| self.read_chunk(groups.get(index), &row_specs, &runs)),
        })
    }

    /// The passing rows of `group`, with the columns of `row_specs` and those of `runs`. Without a
    /// group, there are no rows.
    fn read_chunk(
        &self,
        group: Option<&RowGroup<'_>>,
        row_specs: &[&'static Spec],
        runs: &DataFrame,
    ) -> Result<LazyFrame> {
        self.session.watcher.check()?;
        let rows = match group {
            Some(group) => read_group(group, self.table, row_specs)
                .and_then(|columns| chosen_rows(group, columns, runs))
                .map_err(|error| group.blame(error))?,
            None => no_rows(row_specs, runs)?,
        };
        Ok(passing(rows, &self.row_tests))
    }
}

/// Each run's value for `key`. The JSON objects of `set` must be among the `columns`.
fn member_values(columns: &[Column], set: Set, key: &str) -> StringChunked {
    let objects = columns.iter().find(|column| column.name() == set.column);
    objects
        .and_then(Column::try_str)
        .into_iter()
        .flat_map(StringChunked::iter)
        .map(|object| sets::member(object?, key))
        .collect()
}

fn whole_column(batches: &[RecordBatch], spec: &Spec) -> Result<Column> {
    let mut column = empty_column(spec);
    for batch in batches {
        column.append_owned(column_in(batch, spec)?).or_bug()?;
    }
    Ok(column.rechunk())
}

fn empty_column(spec: &Spec) -> Column {
    Column::new_empty(spec.name.into(), &data_type(spec.ty))
}

fn no_rows(row_specs: &[&Spec], runs: &DataFrame) -> Result<DataFrame> {
    let columns = row_specs.iter().map(|spec| empty_column(spec));
    DataFrame::new(0, columns.chain(runs.clear().into_columns()).collect()).or_bug()
}

fn read_group(
    group: &RowGroup<'_>,
    table: LakeTable,
    specs: &[&'static Spec],
) -> Result<GroupColumns> {
    if matches!(table, LakeTable::Nodes | LakeTable::Processes) {
        return views::read(group, table, specs);
    }
    let (batch, rows_per_run) = read_stored(group, table, &names_of(specs))?;
    let columns = specs.iter().map(|spec| column_in(&batch, spec));
    Ok(GroupColumns {
        columns: columns.collect::<Result<_>>()?,
        rows_per_run,
    })
}

/// The columns `names` of a row group of a stored table, and how many rows each of its runs has.
pub(in crate::query) fn read_stored(
    group: &RowGroup<'_>,
    table: LakeTable,
    names: &[&str],
) -> Result<(RecordBatch, Vec<usize>)> {
    if table.is_of_profile() {
        let batch = group.read(&[names, &["run_id"]].concat())?;
        let rows_per_run = group.rows_by_id(&batch)?;
        return Ok((batch, rows_per_run));
    }
    let rows_per_run = group.runs.iter().map(|run| run.threads).collect();
    Ok((group.read(names)?, rows_per_run))
}

/// Keeps the rows of the chosen runs of `group`, and gives each row its run's columns from `runs`.
fn chosen_rows(group: &RowGroup<'_>, read: GroupColumns, runs: &DataFrame) -> Result<DataFrame> {
    let GroupColumns {
        mut columns,
        rows_per_run,
    } = read;
    let mut run_numbers = Vec::with_capacity(rows_per_run.iter().sum());
    for (run, &rows) in group.runs.iter().zip(&rows_per_run) {
        if let Some(number) = run.number {
            run_numbers.resize(run_numbers.len() + rows, number);
        }
    }
    let mut run_numbers = IdxCa::from_vec(RUN.into(), run_numbers);

    if group.runs.iter().any(|run| run.number.is_none()) {
        let is_kept: BooleanChunked = std::iter::zip(&group.runs, &rows_per_run)
            .flat_map(|(run, &rows)| std::iter::repeat_n(run.number.is_some(), rows))
            .collect();
        for column in &mut columns {
            *column = column.filter(&is_kept).or_bug()?;
        }
    }
    for run_column in runs.columns().iter().filter(|column| column.name() != RUN) {
        columns.push(run_column.take(&run_numbers).or_bug()?);
    }
    let height = run_numbers.len();
    run_numbers.set_sorted_flag(IsSorted::Ascending);
    columns.push(run_numbers.into_column());
    DataFrame::new(height, columns).or_bug()
}
