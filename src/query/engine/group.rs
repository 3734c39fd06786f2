//! Turns rows into groups. For a large table, polars aggregates each chunk by itself, and then merges
//! those partial results. So memory does not grow with the rows, and the digits of a result do not
//! depend on the number of cores.

use super::aggregate::{PARTIAL_ROW, Reducer};
use super::chunks::append;
use super::scan::{RUN, Rows};
use super::{OrBug, collect};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::plan::{Grouping, key_name};
use crate::query::typed::Typed;
use crate::schema::{LakeTable, Type};
use polars::prelude::{DataFrame, Expr, IntoLazy, LazyFrame, PlSmallStr, col, len};
use std::ops::ControlFlow;

/// A chunk is split by at most so many flags, which are keys that are true or false. Each flag
/// multiplies the number of pieces.
const MOST_FLAGS: usize = 3;

#[derive(Clone)]
struct Key<'a> {
    /// The name of its column.
    name: PlSmallStr,
    typed: &'a Typed,
}

/// A row for each group, with its keys and aggregates.
pub(super) fn groups(rows: &Rows<'_>, grouping: &Grouping) -> Result<LazyFrame> {
    let keys = Vec::from_iter(grouping.keys.iter().enumerate().map(|(index, typed)| Key {
        name: key_name(index),
        typed,
    }));
    let aggregates = grouping.aggregates.iter().enumerate();
    let reducers =
        Vec::from_iter(aggregates.map(|(index, aggregate)| Reducer::new(index, aggregate)));
    if rows.table == LakeTable::Runs {
        let runs = rows.runs(inputs(&keys, &reducers))?.lazy();
        let runs = with_inputs(runs, &keys, &reducers);
        let aggregates = reducers.iter().map(Reducer::whole).collect();
        return Ok(aggregated(runs, &keys, aggregates));
    }

    let mut partial = partial_groups(rows, &keys, &reducers)?;
    let mut last_steps = Vec::new();
    for reducer in &reducers {
        last_steps.extend(reducer.last_step(&mut partial)?);
    }
    let partial = partial.lazy().with_row_index(PARTIAL_ROW, None);
    let merged = reducers.iter().map(Reducer::merged).collect();
    Ok(aggregated(partial, &keys, merged).with_columns(last_steps))
}

/// The expressions over the rows that the `keys` and the `reducers` need.
fn inputs<'a>(keys: &[Key<'a>], reducers: &[Reducer<'a>]) -> Vec<&'a Expr> {
    let keys = keys.iter().map(|key| &key.typed.expr);
    let arguments = reducers.iter().flat_map(Reducer::arguments);
    keys.chain(arguments.map(|argument| &argument.expr))
        .collect()
}

/// `rows` with a column for each key, and for each computed argument.
fn with_inputs(rows: LazyFrame, keys: &[Key<'_>], reducers: &[Reducer<'_>]) -> LazyFrame {
    let keys = keys
        .iter()
        .map(|key| key.typed.expr.clone().alias(key.name.clone()));
    let arguments = reducers.iter().flat_map(Reducer::computed_arguments);
    rows.with_columns(Vec::from_iter(keys.chain(arguments)))
}

fn aggregated(rows: LazyFrame, keys: &[Key<'_>], mut aggregates: Vec<Expr>) -> LazyFrame {
    // Groups need a column `RUN` just as rows do, so that a frame of them is never without a column.
    aggregates.push(len().alias(RUN));
    if keys.is_empty() {
        return rows.select(aggregates);
    }
    let mut group_by = Vec::new();
    for key in keys {
        let column = col(key.name.clone());
        if key.typed.ty == Type::Text {
            let ranks = kernels::ranks(column.clone());
            group_by.push(ranks.alias(format!("rank of {}", key.name)));
            aggregates.push(column.first());
        } else {
            group_by.push(column);
        }
    }
    rows.group_by_stable(group_by).agg(aggregates)
}

/// What each chunk holds of each group, in one or more rows with the group's keys.
fn partial_groups(
    rows: &Rows<'_>,
    keys: &[Key<'_>],
    reducers: &[Reducer<'_>],
) -> Result<DataFrame> {
    let (run_keys, row_keys): (Vec<_>, Vec<_>) = keys
        .iter()
        .cloned()
        .partition(|key| rows.is_of_run(&key.typed.expr));
    let are_few_flags =
        row_keys.len() <= MOST_FLAGS && row_keys.iter().all(|key| key.typed.ty == Type::Bool);
    if run_keys.is_empty() || !are_few_flags {
        return aggregate_chunks(rows, keys, reducers, by_keys);
    }
    let partial = aggregate_chunks(rows, &row_keys, reducers, by_run)?;
    with_run_keys(partial, rows, &run_keys)
}

/// Calls `aggregate` on each chunk, with the `keys` and the partial aggregates, and joins its results.
fn aggregate_chunks(
    rows: &Rows<'_>,
    keys: &[Key<'_>],
    reducers: &[Reducer<'_>],
    aggregate: fn(DataFrame, &[Key<'_>], Vec<Expr>) -> Result<DataFrame>,
) -> Result<DataFrame> {
    let mut partial = DataFrame::empty();
    rows.chunks(inputs(keys, reducers))?.for_each(
        |chunk| {
            let chunk = collect(with_inputs(chunk, keys, reducers))?;
            let aggregates = reducers.iter().flat_map(|reducer| reducer.partial(&chunk));
            let aggregates = aggregates.collect();
            aggregate(chunk, keys, aggregates)
        },
        |groups| append(&mut partial, groups).map(ControlFlow::Continue),
    )?;
    Ok(partial)
}

fn by_keys(chunk: DataFrame, keys: &[Key<'_>], aggregates: Vec<Expr>) -> Result<DataFrame> {
    collect(aggregated(chunk.lazy(), keys, aggregates))
}

/// For one value of each flag, a run's rows are a group and lie together. polars aggregates such
/// stretches several times faster than rows that it must hash and gather.
fn by_run(chunk: DataFrame, flags: &[Key<'_>], mut aggregates: Vec<Expr>) -> Result<DataFrame> {
    let mut pieces = vec![chunk];
    for flag in flags {
        pieces = split_by_flag(pieces, &flag.name)?;
        aggregates.push(col(flag.name.clone()).first());
    }
    let mut partial = DataFrame::empty();
    for piece in pieces {
        let groups = collect(piece.lazy().group_by_stable([col(RUN)]).agg(&aggregates))?;
        append(&mut partial, groups)?;
    }
    Ok(partial)
}

/// Splits each piece into the rows in which `flag` is false, true and null. Empty pieces are left
/// out, except the first, so that the columns are always known.
fn split_by_flag(pieces: Vec<DataFrame>, flag: &str) -> Result<Vec<DataFrame>> {
    let mut smaller_pieces = Vec::new();
    for piece in pieces {
        let values = piece.column(flag).and_then(|flag| flag.bool()).or_bug()?;
        for is_kept in [!values, values.clone(), values.is_null()] {
            if smaller_pieces.is_empty() || is_kept.any() {
                smaller_pieces.push(piece.filter(&is_kept).or_bug()?);
            }
        }
    }
    Ok(smaller_pieces)
}

/// Adds the keys that hold for a whole run to the results of [`by_run`]. Those are far fewer than
/// the rows.
fn with_run_keys(mut partial: DataFrame, rows: &Rows<'_>, keys: &[Key<'_>]) -> Result<DataFrame> {
    let runs = rows.runs(inputs(keys, &[]))?.lazy();
    let runs = collect(with_inputs(runs, keys, &[]))?;
    let run_numbers = partial.column(RUN).or_bug()?.idx().or_bug()?.clone();
    for key in keys {
        let values = runs
            .column(&key.name)
            .or_bug()?
            .take(&run_numbers)
            .or_bug()?;
        partial.with_column(values).or_bug()?;
    }
    Ok(partial)
}
