//! Rows in order. With a limit, only the rows that may still be among the first are kept.

use super::expression::Lowering;
use super::{Session, frame, needs};
use crate::base::error::Result;
use crate::query::plan::{Plan, SortKey};
use polars::prelude::{
    self as pl, DataFrame, IdxSize, IntoLazy, LazyFrame, PlSmallStr, SortMultipleOptions,
};

/// The place that a row had before it was sorted.
pub(super) const PLACE: &str = "place";

pub(super) fn key_name(at: usize) -> PlSmallStr {
    format!("key{at}").into()
}

/// `rows` by the columns that [`key_name`] names. Ties keep their order.
pub(super) fn sorted(rows: DataFrame, keys: &[SortKey]) -> LazyFrame {
    let columns: Vec<_> =
        (0..keys.len()).map(key_name).chain([PLACE.into()]).map(pl::col).collect();
    let options = SortMultipleOptions::default()
        .with_order_descending_multi(keys.iter().map(|key| key.descends).chain([false]))
        .with_nulls_last_multi(keys.iter().map(|key| !key.nulls_first).chain([true]));
    rows.lazy().with_row_index(PLACE, None).sort_by_exprs(columns, options)
}

/// The first `count` rows.
fn first_rows(rows: DataFrame, keys: &[SortKey], count: usize) -> Result<DataFrame> {
    if keys.is_empty() || rows.height() <= 1 {
        return Ok(rows.head(Some(count)));
    }
    let is_cut = count < rows.height();
    let all = sorted(rows, keys);
    let first = frame::run(if is_cut { all.limit(count as IdxSize) } else { all })?;
    Ok(first.drop_many([PLACE]))
}

impl Session<'_> {
    pub(super) fn order(
        &self,
        input: &Plan,
        keys: &[SortKey],
        offset: usize,
        limit: Option<usize>,
        needed: &[bool],
    ) -> Result<DataFrame> {
        let end = limit.map_or(usize::MAX, |limit| offset.saturating_add(limit));
        let narrowed = |rows: DataFrame| {
            if rows.height() > end { first_rows(rows, keys, end) } else { Ok(rows) }
        };
        let with_keys = |rows| {
            let named = || keys.iter().enumerate().map(|(at, key)| (key_name(at), &key.expr));
            let keyed = Lowering::new(self, rows).with_named(named())?;
            let mut kept = frame::keeping(&keyed, &input.types, needed)?.into_columns();
            for (name, _) in named() {
                kept.push(frame::get(&keyed, &name)?.clone());
            }
            narrowed(frame::of(keyed.height(), kept)?)
        };

        let batches =
            self.batches(input, &needs(input, needed, keys.iter().map(|key| &key.expr)))?;
        let (mut kept, mut rows) = (Vec::new(), 0);
        batches.for_each(with_keys, |batch| {
            rows += batch.height();
            kept.push(batch);
            if rows / 16 > end {
                kept = vec![narrowed(frame::concat(std::mem::take(&mut kept))?)?];
                rows = end;
            }
            Ok(!keys.is_empty() || rows < end)
        })?;
        let first = first_rows(frame::concat(kept)?, keys, end)?;
        Ok(first.tail(Some(first.height().saturating_sub(offset))))
    }
}
