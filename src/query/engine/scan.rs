//! The tables as frames. What holds for a whole run is read from `runs` and never from the rows
//! that repeat it, and a row group with no chosen run is not read.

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
    tests: Vec<Expr>,
}

fn columns_read<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<&'e str> {
    let name = |part: &'e Expr| match part {
        Expr::Column(name) => Some(name.as_str()),
        _ => None,
    };
    exprs.into_iter().flatten().filter_map(name).collect()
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

impl<'a> Session<'a> {
    pub(super) fn choose(self, plan: &Plan) -> Result<Rows<'a>> {
        self.watcher.check()?;
        let is_chosen = vec![true; self.source.run_count()];
        let mut rows = Rows {
            session: self,
            table: plan.table,
            is_chosen,
            tests: Vec::new(),
        };
        let tests = plan
            .conditions
            .iter()
            .map(|condition| condition.test.clone());
        let (of_runs, others): (Vec<_>, Vec<_>) = tests.partition(|test| rows.is_of_run(test));
        if !of_runs.is_empty() {
            let chosen = collect(passing(rows.runs(&of_runs)?, &of_runs).select([col(RUN)]))?;
            rows.is_chosen.fill(false);
            for run in chosen.columns()[0].idx().or_bug()?.iter().flatten() {
                rows.is_chosen[run as usize] = true;
            }
        }
        Ok(Rows {
            tests: others,
            ..rows
        })
    }
}

impl Rows<'_> {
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
        let members: Vec<_> = names
            .iter()
            .filter_map(|&name| Some((name, Set::of_member(name)?)))
            .collect();
        let mut stored = names.clone();
        stored.extend(members.iter().map(|(_, (set, _))| set.column));

        let stored = specs(LakeTable::Runs, &stored);
        let mut columns = pool::in_parallel(|| {
            let batches = self
                .session
                .source
                .run_columns(&names_of(&stored), &self.is_chosen)?;
            stored
                .par_iter()
                .map(|spec| whole_column(&batches, spec))
                .collect::<Result<Vec<_>>>()
        })?;
        for (name, (set, key)) in members {
            let objects = columns.iter().find(|column| column.name() == set.column);
            let objects = objects
                .and_then(Column::try_str)
                .into_iter()
                .flat_map(StringChunked::iter);
            let values: StringChunked = objects.map(|object| sets::member(object?, key)).collect();
            columns.push(values.with_name(name.into()).into_column());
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

    /// The rows, with the columns that `exprs` read.
    pub fn chunks<'e>(&'e self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Chunks<'e>> {
        let exprs: Vec<_> = exprs.into_iter().chain(&self.tests).collect();
        let runs = self.runs(exprs.iter().copied())?;
        if self.table == LakeTable::Runs {
            return Ok(Chunks {
                len: 1,
                read: Box::new(move |_| Ok(runs.clone().lazy())),
            });
        }
        let mut own = specs(self.table, &columns_read(exprs));
        own.retain(|spec| !self.table.takes_from_runs(spec.name));
        let stored = if self.table.is_of_profile() {
            self.table
        } else {
            LakeTable::Threads
        };
        let groups = pool::in_parallel(|| self.session.source.row_groups(stored, &self.is_chosen))?;
        let len = groups.len().max(1);
        let read = move |at: usize| {
            self.session.watcher.check()?;
            let rows = match groups.get(at) {
                Some(group) => read_group(group, self.table, &own, &runs)
                    .map_err(|error| group.blame(error))?,
                None => no_rows(&own, &runs)?,
            };
            Ok(passing(rows, &self.tests))
        };
        Ok(Chunks {
            len,
            read: Box::new(read),
        })
    }
}

fn whole_column(batches: &[RecordBatch], spec: &Spec) -> Result<Column> {
    let mut all = Column::new_empty(spec.name.into(), &data_type(spec.ty));
    for batch in batches {
        all.append_owned(column_in(batch, spec)?).or_bug()?;
    }
    Ok(all.rechunk())
}

fn no_rows(own: &[&Spec], runs: &DataFrame) -> Result<DataFrame> {
    let own = own
        .iter()
        .map(|spec| Column::new_empty(spec.name.into(), &data_type(spec.ty)));
    DataFrame::new(0, own.chain(runs.clear().into_columns()).collect()).or_bug()
}

/// The rows of the chosen runs in `group`: their `own` columns, and those of `runs`.
fn read_group(
    group: &RowGroup<'_>,
    table: LakeTable,
    own: &[&'static Spec],
    runs: &DataFrame,
) -> Result<DataFrame> {
    let columns_in = |batch| {
        own.iter()
            .map(|spec| column_in(&batch, spec))
            .collect::<Result<_>>()
    };
    let (columns, rows_of_runs) = match table {
        LakeTable::Threads => {
            let sizes = group.runs.iter().map(|run| run.threads).collect();
            (columns_in(group.read(&names_of(own))?)?, sizes)
        }
        LakeTable::Nodes | LakeTable::Processes => views::read(group, table, own)?,
        _ => {
            let batch = group.read(&[names_of(own), vec!["run_id"]].concat())?;
            let sizes = group.rows_by_id(&batch)?;
            (columns_in(batch)?, sizes)
        }
    };
    let sizes = || group.runs.iter().zip(&rows_of_runs);
    let mut numbers = Vec::with_capacity(rows_of_runs.iter().sum());
    for (run, &rows) in sizes() {
        if let Some(number) = run.number {
            numbers.resize(numbers.len() + rows, number);
        }
    }
    let mut numbers = IdxCa::from_vec(RUN.into(), numbers);

    let mut columns: Vec<Column> = columns;
    if group.runs.iter().any(|run| run.number.is_none()) {
        let is_kept: BooleanChunked = sizes()
            .flat_map(|(run, &rows)| std::iter::repeat_n(run.number.is_some(), rows))
            .collect();
        for column in &mut columns {
            *column = column.filter(&is_kept).or_bug()?;
        }
    }
    for of_run in runs.columns().iter().filter(|column| column.name() != RUN) {
        columns.push(of_run.take(&numbers).or_bug()?);
    }
    let height = numbers.len();
    numbers.set_sorted_flag(IsSorted::Ascending);
    columns.push(numbers.into_column());
    DataFrame::new(height, columns).or_bug()
}
