//! Rows to groups. Of a large table, polars sums up each chunk by itself and then the sums. So
//! memory does not grow with the rows, and a result's digits do not depend on the number of cores.

use super::aggregate::{PARTIAL_ROW, Reducer};
use super::chunks::append;
use super::scan::{RUN, Rows};
use super::{OrBug, collect};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::plan::{Grouping, key_name};
use crate::query::typed::Typed;
use crate::schema::{LakeTable, Type};
use polars::prelude::{DataFrame, Expr, IntoLazy, LazyFrame, col, len};

/// A chunk is divided by so many true-or-false keys at most.
const MOST_FLAGS: usize = 3;

/// A key of the grouping, with its place.
type Key<'a> = (usize, &'a Typed);

/// A row for each group, with its keys and aggregates.
pub(super) fn groups(rows: &Rows<'_>, grouping: &Grouping) -> Result<LazyFrame> {
    let keys: Vec<Key<'_>> = grouping.keys.iter().enumerate().collect();
    let reducers: Vec<_> = grouping
        .aggregates
        .iter()
        .enumerate()
        .map(Reducer::new)
        .collect();
    let arguments = grouping
        .aggregates
        .iter()
        .flat_map(|aggregate| &aggregate.arguments);
    let arguments: Vec<_> = arguments.map(|argument| &argument.expr).collect();
    if rows.table == LakeTable::Runs {
        let runs = rows.runs(exprs(&keys).chain(arguments))?.lazy();
        let aggregates = reducers.iter().map(Reducer::whole).collect();
        return Ok(aggregated(
            with_inputs(runs, &keys, &reducers),
            &keys,
            aggregates,
        ));
    }

    let mut partial = partial_groups(rows, &keys, &reducers, arguments)?;
    let mut last_steps = Vec::new();
    for reducer in &reducers {
        last_steps.extend(reducer.last_step(&mut partial)?);
    }
    let partial = partial.lazy().with_row_index(PARTIAL_ROW, None);
    let merged = reducers.iter().map(Reducer::merged).collect();
    Ok(aggregated(partial, &keys, merged).with_columns(last_steps))
}

fn exprs<'a>(keys: &[Key<'a>]) -> impl Iterator<Item = &'a Expr> {
    keys.iter().map(|(_, key)| &key.expr)
}

/// `rows` with a column for each key, and for each computed argument.
fn with_inputs(rows: LazyFrame, keys: &[Key<'_>], reducers: &[Reducer<'_>]) -> LazyFrame {
    let keys = keys
        .iter()
        .map(|&(at, key)| key.expr.clone().alias(key_name(at)));
    rows.with_columns(Vec::from_iter(
        keys.chain(reducers.iter().flat_map(Reducer::computed_arguments)),
    ))
}

/// Like rows, groups have a column [`RUN`] that keeps their number.
fn aggregated(rows: LazyFrame, keys: &[Key<'_>], mut aggregates: Vec<Expr>) -> LazyFrame {
    aggregates.push(len().alias(RUN));
    if keys.is_empty() {
        return rows.select(aggregates);
    }
    let mut by = Vec::new();
    for &(at, key) in keys {
        let column = col(key_name(at));
        if key.ty == Type::Text {
            by.push(kernels::ranks(column.clone()).alias(format!("rank {at}")));
            aggregates.push(column.first());
        } else {
            by.push(column);
        }
    }
    rows.group_by_stable(by).agg(aggregates)
}

/// What each chunk holds of each group: a row or several, with the keys.
fn partial_groups<'a>(
    rows: &'a Rows<'_>,
    keys: &[Key<'a>],
    reducers: &[Reducer<'_>],
    arguments: Vec<&'a Expr>,
) -> Result<DataFrame> {
    let (of_run, flags): (Vec<Key<'_>>, Vec<_>) =
        keys.iter().partition(|(_, key)| rows.is_of_run(&key.expr));
    let goes_by_run = !of_run.is_empty()
        && flags.len() <= MOST_FLAGS
        && flags.iter().all(|(_, key)| key.ty == Type::Bool);
    let early_keys = if goes_by_run { &flags } else { keys };

    let sum_up = |chunk| {
        let chunk = collect(with_inputs(chunk, early_keys, reducers))?;
        let sums = reducers
            .iter()
            .flat_map(|reducer| reducer.partial(&chunk))
            .collect();
        match goes_by_run {
            true => by_run(chunk, &flags, sums),
            false => collect(aggregated(chunk.lazy(), keys, sums)),
        }
    };
    let mut partial = DataFrame::empty();
    let chunks = rows.chunks(exprs(early_keys).chain(arguments))?;
    chunks.for_each(sum_up, |sums| append(&mut partial, sums).map(|()| true))?;
    if !goes_by_run {
        return Ok(partial);
    }

    // The run's own keys join its sums, and not its rows.
    let runs = collect(with_inputs(rows.runs(exprs(&of_run))?.lazy(), &of_run, &[]))?;
    let numbers = partial
        .column(RUN)
        .and_then(|numbers| numbers.idx().cloned())
        .or_bug()?;
    for (at, _) in of_run {
        let key = runs
            .column(&key_name(at))
            .and_then(|key| key.take(&numbers))
            .or_bug()?;
        partial.with_column(key).or_bug()?;
    }
    Ok(partial)
}

/// Within one value of each flag, a run's rows are a group and lie together. polars sums up such
/// stretches several times faster than rows that it must hash and gather.
fn by_run(chunk: DataFrame, flags: &[Key<'_>], mut sums: Vec<Expr>) -> Result<DataFrame> {
    let mut pieces = vec![chunk];
    for &(at, _) in flags {
        pieces = divided(pieces, &key_name(at))?;
        sums.push(col(key_name(at)).first());
    }
    let mut partial = DataFrame::empty();
    for piece in pieces {
        append(
            &mut partial,
            collect(piece.lazy().group_by_stable([col(RUN)]).agg(&sums))?,
        )?;
    }
    Ok(partial)
}

/// The rows of each piece in which `flag` is false, true and null. The first may be none.
fn divided(pieces: Vec<DataFrame>, flag: &str) -> Result<Vec<DataFrame>> {
    let mut divided = Vec::new();
    for piece in pieces {
        let values = piece.column(flag).and_then(|flag| flag.bool()).or_bug()?;
        for is_kept in [!values, values.clone(), values.is_null()] {
            if divided.is_empty() || is_kept.any() {
                divided.push(piece.filter(&is_kept).or_bug()?);
            }
        }
    }
    Ok(divided)
}
