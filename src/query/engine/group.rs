//! Rows to groups. polars sums up each batch by itself and then the sums, so memory does not grow
//! with the rows, and the digits of a result do not depend on the number of cores.

use super::aggregate::Stages;
use super::expression::{Failure, Lowering};
use super::frame::{self, RUN};
use super::sort::key_name;
use super::{Session, accumulator, arrays, needs};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Expr, Plan, Ty};
use polars::prelude::{self as pl, DataFrame, DataType, IntoLazy, LazyFrame};

/// So many true-or-false keys fit beside a run's number in one integer.
const MOST_FLAGS: usize = 3;

impl Session<'_> {
    /// A column for each key, and for each aggregate at its place after them.
    pub(super) fn group(
        &self,
        input: &Plan,
        keys: &[Expr],
        aggregates: &[(usize, &Aggregate)],
    ) -> Result<DataFrame> {
        let exprs =
            || keys.iter().chain(aggregates.iter().flat_map(|(_, aggregate)| aggregate.exprs()));
        let batches = self.batches(input, &needs(input, &[], exprs()))?;
        let stages: Vec<_> = aggregates
            .iter()
            .map(|&(at, aggregate)| Stages::new(keys.len() + at, aggregate))
            .collect();
        let sum_up = |rows| {
            let inputs = keys.iter().enumerate().map(|(at, key)| (key_name(at), key));
            let rows = Lowering::new(self, rows)
                .with_named(inputs.chain(stages.iter().flat_map(Stages::inputs)))?;
            partial_groups(rows, input, keys, &stages)
        };
        let partial = batches.map(sum_up).primed_if(exprs().any(Expr::has_subquery))?.collect()?;
        if partial.height() == 0 {
            return of_no_rows(keys, aggregates);
        }

        let failure = Failure::default();
        let key_columns = (0..keys.len()).map(|at| pl::col(key_name(at)).alias(frame::name(at)));
        let mut merged = Vec::new();
        for stages in &stages {
            merged.extend(stages.merge(&partial)?);
        }
        let results: Vec<_> = stages.iter().map(|stages| stages.result(&failure)).collect();
        failure.run(aggregated(partial.lazy(), key_columns.collect(), merged).with_columns(results))
    }
}

fn aggregated(rows: LazyFrame, keys: Vec<pl::Expr>, mut aggregates: Vec<pl::Expr>) -> LazyFrame {
    if !keys.is_empty() {
        return rows.group_by_stable(keys).agg(aggregates);
    }
    aggregates.push(pl::len());
    rows.select(aggregates)
}

/// A row for each group of one batch, or several.
fn partial_groups(
    rows: DataFrame,
    input: &Plan,
    keys: &[Expr],
    stages: &[Stages<'_>],
) -> Result<DataFrame> {
    let mut sums = Vec::new();
    for stages in stages {
        sums.extend(stages.partial(&rows)?);
    }
    let mut key_columns: Vec<_> = (0..keys.len()).map(|at| pl::col(key_name(at))).collect();
    if let Some(number) = number_of_group(input, keys) {
        sums.extend(key_columns.into_iter().map(pl::Expr::first));
        key_columns = vec![number.alias(RUN)];
    }
    frame::run(aggregated(rows.lazy(), key_columns, sums))
}

/// One integer that tells the groups apart, if the keys are facts of a run and a few flags. polars
/// groups by it several times faster than by texts, or by several columns.
fn number_of_group(input: &Plan, keys: &[Expr]) -> Option<pl::Expr> {
    let others: Vec<_> = (0..keys.len()).filter(|&at| !input.is_of_run(&keys[at])).collect();
    let are_flags = others.len() <= MOST_FLAGS && others.iter().all(|&at| keys[at].ty == Ty::Bool);
    if !are_flags || others.len() == keys.len() {
        return None;
    }
    let number = |value: u32| pl::lit(pl::Scalar::from(value));
    let with_flag = |so_far: pl::Expr, at: usize| {
        so_far * number(3) + pl::col(key_name(at)).cast(DataType::UInt32).fill_null(number(2))
    };
    Some(others.into_iter().fold(pl::col(RUN), with_flag))
}

/// Without keys there is always one row.
fn of_no_rows(keys: &[Expr], aggregates: &[(usize, &Aggregate)]) -> Result<DataFrame> {
    if !keys.is_empty() {
        return frame::blank(0);
    }
    let column = |&(at, aggregate): &(usize, &Aggregate)| {
        let result = accumulator::of_no_rows(&aggregate.reduction);
        arrays::column_of(aggregate.ty(), [result.value()]).with_name(frame::name(at))
    };
    frame::of(1, aggregates.iter().map(column).collect())
}
