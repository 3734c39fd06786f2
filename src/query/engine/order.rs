//! Rows or groups to a result: its columns, `having`, the order and the limit.

use super::chunks::append;
use super::scan::{RUN, Rows};
use super::{OrBug, collect};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::plan::Plan;
use crate::query::typed::Typed;
use crate::schema::Type;
use polars::prelude::{
    DataFrame, Expr, IdxSize, IntoLazy, LazyFrame, SortMultipleOptions, col, lit,
};

const PASSES: &str = "passes having";
const PLACE: &str = "place in order";

/// The output comes first.
pub(super) fn result(plan: &Plan, rows: LazyFrame) -> Result<DataFrame> {
    collect(first_rows(plan, computed(plan, rows))?)
}

/// The same of a plan without groups. With a limit, only the rows that may still be among the
/// first are kept.
pub(super) fn listing(plan: &Plan, rows: &Rows<'_>) -> Result<DataFrame> {
    let having = plan.having.iter().map(|(_, test)| test);
    let chunks = rows.chunks(columns(plan).map(|(_, typed)| &typed.expr).chain(having))?;
    if chunks.len == 1 {
        return result(plan, (chunks.read)(0)?);
    }
    let is_limited = plan.top.is_some() || plan.leaders.is_some();
    let of_chunk = |chunk| {
        if is_limited {
            result(plan, chunk)
        } else {
            collect(computed(plan, chunk))
        }
    };
    let (mut kept, top) = (DataFrame::empty(), plan.top.unwrap_or(usize::MAX));
    chunks.for_each(of_chunk, |more| {
        append(&mut kept, more)?;
        if kept.height() / 16 > top {
            kept = collect(first_rows(plan, kept.clone().lazy())?)?;
        }
        Ok(!plan.sort.is_empty() || kept.height() < top)
    })?;
    collect(first_rows(plan, kept.lazy())?)
}

fn name(role: &str, at: usize) -> String {
    format!("{role} {at}")
}

/// The output, the sort keys and the leaders' keys, each with its name here.
fn columns(plan: &Plan) -> impl Iterator<Item = (String, &Typed)> {
    let output = plan
        .output
        .iter()
        .enumerate()
        .map(|(at, (_, typed))| (name("output", at), typed));
    let sort = plan
        .sort
        .iter()
        .enumerate()
        .map(|(at, key)| (name("sort", at), &key.by));
    let leaders = plan
        .leaders
        .iter()
        .flat_map(|leaders| leaders.keys.iter().enumerate());
    output
        .chain(sort)
        .chain(leaders.map(|(at, key)| (name("leader", at), key)))
}

/// All is computed before `having` applies, since a share is of all groups.
fn computed(plan: &Plan, rows: LazyFrame) -> LazyFrame {
    let columns_now = columns(plan).map(|(name, typed)| typed.expr.clone().alias(name));
    let having = plan
        .having
        .iter()
        .map(|(_, test)| test.clone().alias(PASSES));
    let mut rows = rows.with_columns(Vec::from_iter(columns_now.chain(having)));
    if plan.having.is_some() {
        rows = rows.filter(col(PASSES));
    }
    rows.select(Vec::from_iter(
        columns(plan).map(|(name, _)| col(name)).chain([col(RUN)]),
    ))
}

fn comparable(name: String, typed: &Typed) -> Expr {
    if typed.ty == Type::Text {
        kernels::ranks(col(name))
    } else {
        col(name)
    }
}

/// It can be applied to some rows, and again to what it has kept of them all.
fn first_rows(plan: &Plan, mut rows: LazyFrame) -> Result<LazyFrame> {
    if !plan.sort.is_empty() {
        let keys = plan
            .sort
            .iter()
            .enumerate()
            .map(|(at, key)| comparable(name("sort", at), &key.by));
        let options = SortMultipleOptions::default()
            .with_order_descending_multi(plan.sort.iter().map(|key| key.descends))
            .with_nulls_last(true);
        rows = rows.sort_by_exprs(Vec::from_iter(keys), options);
    }
    if let Some(leaders) = &plan.leaders {
        let keys = leaders
            .keys
            .iter()
            .enumerate()
            .map(|(at, key)| comparable(name("leader", at), key));
        let first_of_group = col(PLACE).min().over(Vec::from_iter(keys)).or_bug()?;
        let is_ranked = col(name("sort", leaders.ranked_by)).is_not_null();
        let leads = (col(PLACE) - first_of_group).lt(lit(leaders.count as IdxSize));
        let kept = columns(plan).map(|(name, _)| col(name)).chain([col(RUN)]);
        let leading = rows
            .with_row_index(PLACE, None)
            .filter(leads.and(is_ranked));
        rows = leading.select(Vec::from_iter(kept));
    }
    Ok(match plan.top {
        Some(top) => rows.limit(top as IdxSize),
        None => rows,
    })
}
