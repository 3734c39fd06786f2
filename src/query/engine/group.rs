//! Rows to groups. polars sums up each batch by itself and then the sums, so memory does not grow
//! with the rows, and the digits of a result do not depend on the number of cores.

use super::aggregate::{PARTIAL_ROW, Stages};
use super::expression::{Failure, Lowering};
use super::frame::{self, OrBug, RUN};
use super::scan::Wanted;
use super::sort::key_name;
use super::{Session, accumulator, arrays, needs};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Expr, Plan, Ty};
use polars::prelude::{self as pl, DataFrame, IntoLazy, LazyFrame};
use std::collections::BTreeMap;

/// A batch is divided by so many true-or-false keys at most.
const MOST_FLAGS: usize = 3;

impl Session<'_> {
    /// A column for each key, and for each aggregate at its place after them.
    pub(super) fn group(
        &self,
        input: &Plan,
        keys: &[Expr],
        aggregates: &[(usize, &Aggregate)],
    ) -> Result<DataFrame> {
        let flags = flags_beside_run(input, keys);
        // Where each run is summed up by itself, its own columns can join the sums and not the rows.
        let of_run = |(at, key)| Some((at, input.run_column(key).filter(|_| flags.is_some())?));
        let late_keys: Wanted = keys.iter().enumerate().filter_map(of_run).collect();
        let mut early_keys: Vec<_> = keys.iter().enumerate().collect();
        early_keys.retain(|(at, _)| late_keys.iter().all(|(late, _)| late != at));

        let exprs = || {
            early_keys
                .iter()
                .map(|(_, key)| *key)
                .chain(aggregates.iter().flat_map(|(_, aggregate)| aggregate.exprs()))
        };
        let batches = self.batches(input, &needs(input, &[], exprs()))?;
        let stages: Vec<_> = aggregates
            .iter()
            .map(|&(at, aggregate)| Stages::new(keys.len() + at, aggregate))
            .collect();
        let named_keys = early_keys.iter().map(|&(at, key)| (key_name(at), key));
        let inputs: BTreeMap<_, _> =
            named_keys.chain(stages.iter().flat_map(Stages::inputs)).collect();
        let sum_up = |rows| {
            let rows = Lowering::new(self, rows).with_named(inputs.clone())?;
            let rows = rows.select(inputs.keys().cloned().chain([RUN.into()])).or_bug()?;
            let key_columns = early_keys.iter().map(|&(at, _)| pl::col(key_name(at))).collect();
            partial_groups(rows, key_columns, flags.as_deref(), &stages)
        };
        let mut partial =
            batches.map(sum_up).primed_if(exprs().any(Expr::has_subquery))?.collect()?;
        if partial.height() == 0 {
            return of_no_rows(keys, aggregates);
        }
        if !late_keys.is_empty() {
            let runs =
                self.runs(&late_keys)?.take(frame::get(&partial, RUN)?.idx().or_bug()?).or_bug()?;
            for &(at, _) in &late_keys {
                partial
                    .with_column(
                        frame::get(&runs, &frame::name(at))?.clone().with_name(key_name(at)),
                    )
                    .or_bug()?;
            }
        }

        let failure = Failure::default();
        let key_columns = (0..keys.len()).map(|at| pl::col(key_name(at)).alias(frame::name(at)));
        let (mut merged, mut results) = (Vec::new(), Vec::new());
        for stages in &stages {
            merged.extend(stages.merge(&partial)?);
            results.push(stages.result(&mut partial, &failure)?);
        }
        let partial = partial.with_row_index(PARTIAL_ROW.into(), None).or_bug()?.lazy();
        failure.run(aggregated(partial, key_columns.collect(), merged).with_columns(results))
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
    key_columns: Vec<pl::Expr>,
    flags: Option<&[usize]>,
    stages: &[Stages<'_>],
) -> Result<DataFrame> {
    let mut sums = Vec::new();
    for stages in stages {
        sums.extend(stages.partial(&rows)?);
    }
    let Some(flags) = flags else {
        return frame::run(aggregated(rows.lazy(), key_columns, sums));
    };
    // Within one value of each flag, a run's rows are a group and lie together. polars sums up such
    // stretches several times faster than rows that it must hash and gather.
    sums.extend(key_columns.into_iter().map(pl::Expr::first));
    let pieces =
        flags.iter().try_fold(vec![rows], |pieces, &flag| divided(pieces, &key_name(flag)))?;
    let of_piece =
        |piece: DataFrame| frame::run(aggregated(piece.lazy(), vec![pl::col(RUN)], sums.clone()));
    frame::concat(pieces.into_iter().map(of_piece).collect::<Result<_>>()?)
}

/// The places of the true-or-false keys, if they are few and all others are facts of a run.
fn flags_beside_run(input: &Plan, keys: &[Expr]) -> Option<Vec<usize>> {
    let others: Vec<_> = (0..keys.len()).filter(|&at| !input.is_of_run(&keys[at])).collect();
    let are_flags = others.len() <= MOST_FLAGS && others.iter().all(|&at| keys[at].ty == Ty::Bool);
    (are_flags && others.len() < keys.len() && input.is_large()).then_some(others)
}

/// The rows of each piece in which `flag` is true, false and null, where there are any.
fn divided(pieces: Vec<DataFrame>, flag: &str) -> Result<Vec<DataFrame>> {
    let mut divided = Vec::new();
    for piece in pieces {
        let values = frame::get(&piece, flag)?.bool().or_bug()?;
        for is_kept in
            [values.clone(), !values, values.is_null()].iter().filter(|is_kept| is_kept.any())
        {
            divided.push(piece.filter(is_kept).or_bug()?);
        }
    }
    Ok(divided)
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
