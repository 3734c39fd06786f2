//! Turns rows or groups into a result: computes its columns, and applies `having`, the order and
//! the limit.

use super::chunks::append;
use super::scan::{RUN, Rows};
use super::{OrBug, collect};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::plan::{Leaders, Plan};
use crate::query::typed::{Named, Typed};
use crate::schema::Type;
use polars::prelude::{
    DataFrame, Expr, IdxSize, IntoLazy, LazyFrame, SortMultipleOptions, col, lit,
};
use std::ops::ControlFlow;

const PASSES: &str = "passes having";
const POSITION: &str = "position in order";

/// The rows that are kept for `top N` are cut back to N once there are so many times as many.
/// Cutting after every chunk would sort the same rows again and again.
const SURPLUS_FACTOR: usize = 16;

/// The result of `plan` for these `rows`. Its first columns are the plan's output.
pub(super) fn result(plan: &Plan, rows: LazyFrame) -> Result<DataFrame> {
    collect(first_rows(plan, computed(plan, rows))?)
}

/// As [`result`], for a plan without groups. With a limit, it keeps only the rows that may still be
/// among the first.
pub(super) fn listing(plan: &Plan, rows: &Rows<'_>) -> Result<DataFrame> {
    let columns = working_columns(plan);
    let exprs = columns.iter().map(|column| &column.typed.expr);
    let chunks = rows.chunks(exprs.chain(plan.having.iter().map(|having| &having.test)))?;
    if chunks.len == 1 {
        return result(plan, (chunks.read)(0)?);
    }
    let top = plan.top.unwrap_or(usize::MAX);
    let mut kept = DataFrame::empty();
    chunks.for_each(
        |chunk| candidates(plan, chunk),
        |candidates| {
            append(&mut kept, candidates)?;
            if kept.height() / SURPLUS_FACTOR > top {
                kept = collect(first_rows(plan, kept.clone().lazy())?)?;
            }
            if plan.sort.is_empty() && kept.height() >= top {
                return Ok(ControlFlow::Break(()));
            }
            Ok(ControlFlow::Continue(()))
        },
    )?;
    collect(first_rows(plan, kept.lazy())?)
}

/// The rows of one `chunk` that may be in the result.
fn candidates(plan: &Plan, chunk: LazyFrame) -> Result<DataFrame> {
    if plan.top.is_some() || plan.leaders.is_some() {
        result(plan, chunk)
    } else {
        collect(computed(plan, chunk))
    }
}

fn sort_name(index: usize) -> String {
    format!("sort {index}")
}

fn leader_name(index: usize) -> String {
    format!("leader {index}")
}

/// The output, the sort keys and the leaders' keys, under names that cannot clash.
fn working_columns(plan: &Plan) -> Vec<Named> {
    let mut columns = Vec::new();
    for (index, column) in plan.output.iter().enumerate() {
        columns.push(Named::new(format!("output {index}"), column.typed.clone()));
    }
    for (index, key) in plan.sort.iter().enumerate() {
        columns.push(Named::new(sort_name(index), key.by.clone()));
    }
    if let Some(leaders) = &plan.leaders {
        for (index, key) in leaders.keys.iter().enumerate() {
            columns.push(Named::new(leader_name(index), key.clone()));
        }
    }
    columns
}

/// Drops all columns but the working ones and [`RUN`].
fn with_working_columns_only(plan: &Plan, rows: LazyFrame) -> LazyFrame {
    let columns = working_columns(plan).into_iter();
    let columns = columns.map(|column| col(column.name)).chain([col(RUN)]);
    rows.select(Vec::from_iter(columns))
}

/// Computes the working columns, and then applies `having`. The order matters, since a share is of
/// all groups.
fn computed(plan: &Plan, rows: LazyFrame) -> LazyFrame {
    let mut columns: Vec<_> = working_columns(plan)
        .into_iter()
        .map(|column| column.typed.expr.alias(column.name))
        .collect();
    let rows = match &plan.having {
        Some(having) => {
            columns.push(having.test.clone().alias(PASSES));
            rows.with_columns(columns).filter(col(PASSES))
        }
        None => rows.with_columns(columns),
    };
    with_working_columns_only(plan, rows)
}

/// The working column `name`, in the form in which polars compares it cheaply.
fn comparable(name: String, typed: &Typed) -> Expr {
    if typed.ty == Type::Text {
        kernels::ranks(col(name))
    } else {
        col(name)
    }
}

/// Sorts the rows and keeps the first. It can be applied to each chunk, and then again to all that
/// it has kept of them.
fn first_rows(plan: &Plan, mut rows: LazyFrame) -> Result<LazyFrame> {
    if !plan.sort.is_empty() {
        let keys = plan.sort.iter().enumerate();
        let keys = keys.map(|(index, key)| comparable(sort_name(index), &key.by));
        let options = SortMultipleOptions::default()
            .with_order_descending_multi(plan.sort.iter().map(|key| key.descends))
            .with_nulls_last(true);
        rows = rows.sort_by_exprs(Vec::from_iter(keys), options);
    }
    if let Some(leaders) = &plan.leaders {
        rows = with_working_columns_only(plan, leading_rows(leaders, rows)?);
    }
    if let Some(top) = plan.top {
        rows = rows.limit(top as IdxSize);
    }
    Ok(rows)
}

/// The first few of each group's `sorted_rows`.
fn leading_rows(leaders: &Leaders, sorted_rows: LazyFrame) -> Result<LazyFrame> {
    let keys = leaders.keys.iter().enumerate();
    let keys = keys.map(|(index, key)| comparable(leader_name(index), key));
    let start_of_group = col(POSITION).min().over(Vec::from_iter(keys)).or_bug()?;
    let is_among_first = (col(POSITION) - start_of_group).lt(lit(leaders.count as IdxSize));
    let is_ranked = col(sort_name(leaders.ranked_by)).is_not_null();
    Ok(sorted_rows
        .with_row_index(POSITION, None)
        .filter(is_among_first.and(is_ranked)))
}
