//! Rows in order. With a limit, only the rows that may still be among the first are kept.

use super::frame::Frame;
use super::vector::{Reader, Vector};
use super::{Execution, Stream};
use crate::base::error::Result;
use crate::query::plan::{SortKey, order};
use crate::schema::Value;
use rayon::prelude::*;
use std::cmp::Ordering;

#[inline]
pub(super) fn directed(key: &SortKey, a: Value<'_>, b: Value<'_>) -> Ordering {
    let is_reversed = if a.is_null() || b.is_null() { key.nulls_first } else { key.descends };
    if is_reversed { order(b, a) } else { order(a, b) }
}

/// Compares the rows of a frame.
pub(super) struct Ranking<'a>(Vec<(&'a SortKey, Reader<'a>)>);

impl<'a> Ranking<'a> {
    pub fn new(keys: &'a [SortKey], values: &'a [Vector]) -> Self {
        Self(keys.iter().zip(values.iter().map(Vector::reader)).collect())
    }

    #[inline]
    pub fn compare(&self, a: u32, b: u32) -> Ordering {
        for (key, values) in &self.0 {
            let order = directed(key, values.get(a as usize), values.get(b as usize));
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }
}

impl Execution<'_> {
    pub(super) fn order(
        &self,
        input: &Stream<'_>,
        keys: &[SortKey],
        offset: usize,
        limit: Option<usize>,
    ) -> Result<Frame> {
        let end = limit.map_or(usize::MAX, |limit| offset.saturating_add(limit));
        let narrow = |frame: Frame| {
            if frame.rows > end {
                frame.take(&self.first_rows(&frame, keys, end)?)
            } else {
                Ok(frame)
            }
        };
        let (mut kept, mut rows) = (Vec::new(), 0);
        input.for_each(narrow, |frame| {
            rows += frame.rows;
            kept.push(frame);
            if rows / 4 > end {
                kept = vec![narrow(Frame::concat(std::mem::take(&mut kept), &input.types)?)?];
                rows = end;
            }
            Ok(!keys.is_empty() || rows < end)
        })?;
        let all = Frame::concat(kept, &input.types)?;
        let first = self.first_rows(&all, keys, end)?;
        all.take(first.get(offset..).unwrap_or(&[]))
    }

    fn first_rows(&self, frame: &Frame, keys: &[SortKey], count: usize) -> Result<Vec<u32>> {
        let values = self.evaluate_all(keys.iter().map(|key| &key.expr), frame)?;
        let ranking = Ranking::new(keys, &values);
        let compare = |a: &u32, b: &u32| ranking.compare(*a, *b).then(a.cmp(b));
        let mut rows: Vec<u32> = (0..frame.rows as u32).collect();
        if count < rows.len() {
            rows.select_nth_unstable_by(count, compare);
            rows.truncate(count);
        }
        rows.par_sort_by(compare);
        Ok(rows)
    }
}
