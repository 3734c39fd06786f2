//! SQL's window frames, which polars lacks. The rows are sorted, and a position is a row's number.

use super::accumulator::Accumulator;
use super::arrays::{self, Reader};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Reduction, SortKey, Ty};
use crate::schema::Value;
use polars::prelude::Column;
use std::ops::Range;

fn position(positions: &Reader, row: usize) -> usize {
    positions.get(row).as_f64().unwrap_or(0.0) as usize
}

/// One edge of frames that reach a `distance` along the sort key. The columns are the key, the
/// start and the end of the partition, and the same edge of the row's peers.
pub(super) fn edges_in_range(
    key: &SortKey,
    distance: f64,
    is_end: bool,
    columns: &[Column],
) -> Column {
    let [values, starts, ends, of_peers] = [0, 1, 2, 3].map(|at| Reader::of(&columns[at]));
    let sign = if key.descends { -1.0 } else { 1.0 };
    let along: Vec<_> =
        (0..columns[0].len()).map(|row| Some(sign * values.get(row).as_f64()?)).collect();
    let edge = |row: usize| {
        let Some(own) = along[row] else { return of_peers.get(row) };
        let partition = position(&starts, row)..position(&ends, row);
        let before = along[partition.clone()].partition_point(|other| match *other {
            None => key.nulls_first,
            Some(other) => other < own + distance || is_end && other == own + distance,
        });
        Value::Int((partition.start + before) as i64)
    };
    arrays::column_of(Ty::Long, (0..along.len()).map(edge))
}

/// The aggregate of each row's frame. The columns are the frame's start and end, the arguments,
/// and the filter.
///
/// A frame that only grows is added to, and any other is summed up anew. So frames that
/// `reach_the_end` of their partition are taken backwards.
pub(super) fn aggregate(
    aggregate: &Aggregate,
    reach_the_end: bool,
    columns: &[Column],
) -> Result<Column> {
    let readers: Vec<_> = columns.iter().map(Reader::of).collect();
    let (arguments, filter) = readers[2..].split_at(aggregate.arguments.len());
    let needs_order =
        matches!(aggregate.reduction, Reduction::Join(_) | Reduction::First | Reduction::Last);
    let goes_backwards = reach_the_end && !needs_order;
    let mut rows: Vec<_> = (0..columns[0].len()).collect();
    if goes_backwards {
        rows.reverse();
    }

    let (mut results, mut result_of_row) = (Vec::new(), vec![0; rows.len()]);
    let (mut accumulator, mut covered) = (Accumulator::new(aggregate), None::<Range<usize>>);
    for row in rows {
        let start = position(&readers[0], row);
        let frame = start..position(&readers[1], row).max(start);
        if covered.as_ref() != Some(&frame) {
            let more = match covered.replace(frame.clone()) {
                Some(old) if old.start == frame.start && old.end <= frame.end => old.end..frame.end,
                Some(old) if goes_backwards && old.end == frame.end && frame.start <= old.start => {
                    frame.start..old.start
                }
                _ => {
                    accumulator = Accumulator::new(aggregate);
                    frame
                }
            };
            for other in
                more.filter(|&other| filter.iter().all(|test| test.get(other) == Value::Bool(true)))
            {
                let [first, last] = [arguments.first(), arguments.last()]
                    .map(|argument| argument.map_or(Value::Bool(true), |values| values.get(other)));
                accumulator.add(first, last);
            }
            results.push(accumulator.result()?);
        }
        result_of_row[row] = results.len() - 1;
    }
    Ok(arrays::column_of(aggregate.ty(), result_of_row.into_iter().map(|at| results[at].value())))
}
