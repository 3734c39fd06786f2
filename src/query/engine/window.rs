//! Window functions: a value for each row, from the rows of its partition. polars sorts the rows
//! and finds where each one's partition and peers begin and end; the functions follow from that.

use super::expression::{Failure, Lowering};
use super::frame::{self, OrBug, long, only_if};
use super::sort::{PLACE, key_name, sorted};
use super::{Session, needs, window_frame};
use crate::base::error::Result;
use crate::query::plan::{Bound, Plan, Scalar, SortKey, Ty, Window, WindowFunction};
use crate::schema::Value;
use polars::prelude::{self as pl, Column, DataFrame, DataType, LazyFrame, PlSmallStr};

/// Each row's position in the order, from 0.
const AT: &str = "at";
const RESULT: &str = "result";

/// Rows that lie together in the order.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The columns with its number, its first position, and the first position after it.
    number: &'static str,
    pub start: &'static str,
    pub end: &'static str,
}

pub(super) const PARTITION: Stretch =
    Stretch { number: "partition", start: "partition_start", end: "partition_end" };
/// The rows of a partition that tie in the order.
const PEERS: Stretch = Stretch { number: "peers", start: "peers_start", end: "peers_end" };

fn argument_name(at: usize) -> PlSmallStr {
    format!("argument{at}").into()
}

impl Session<'_> {
    /// The rows of `input`, with each window at its place after their columns.
    pub(super) fn windows(
        &self,
        input: &Plan,
        windows: &[(usize, &Window)],
        needed: &[bool],
    ) -> Result<DataFrame> {
        let exprs = windows.iter().flat_map(|(_, window)| window.exprs());
        let mut rows = self.collect(input, &needs(input, needed, exprs))?;
        for &(at, window) in windows {
            if rows.height() > 0 {
                let values = self.window(window, &rows)?;
                rows.with_column(values.with_name(frame::name(input.width() + at))).or_bug()?;
            }
        }
        Ok(rows)
    }

    fn window(&self, window: &Window, rows: &DataFrame) -> Result<Column> {
        self.watcher.check()?;
        let partition = window.partition.iter().map(|key| SortKey::new(key.clone(), false));
        let keys: Vec<_> = partition.chain(window.order.iter().cloned()).collect();
        let arguments = window.function.arguments();
        let named_keys = keys.iter().enumerate().map(|(at, key)| (key_name(at), &key.expr));
        let named_arguments =
            arguments.iter().enumerate().map(|(at, &expr)| (argument_name(at), expr));
        let inputs: Vec<_> = named_keys.chain(named_arguments).collect();
        let names = inputs.iter().map(|(name, _)| name.clone()).chain([frame::RUN.into()]);
        let rows =
            Lowering::new(self, rows.clone()).with_named(inputs.clone())?.select(names).or_bug()?;

        let mut steps = sorted(rows, &keys)
            .with_row_index(AT, None)
            .with_column(pl::col(AT).cast(DataType::Int64));
        steps = with_stretch(steps, PARTITION, window.partition.len())?;
        steps = with_stretch(steps, PEERS, keys.len())?;
        let failure = Failure::default();
        let result = result(window, &failure).alias(RESULT);
        let in_order = steps.select([pl::col(PLACE), result]).sort([PLACE], Default::default());
        frame::get(&failure.run(in_order)?, RESULT).cloned()
    }
}

/// Adds the columns of the stretches of rows that agree in the first `keys`.
fn with_stretch(rows: LazyFrame, stretch: Stretch, keys: usize) -> Result<LazyFrame> {
    let changes = (0..keys)
        .map(|at| pl::col(key_name(at)))
        .map(|key| key.clone().neq_missing(key.shift(long(1))));
    let begins = pl::any_horizontal(
        [pl::col(AT).eq(long(0))].into_iter().chain(changes).collect::<Vec<_>>(),
    )
    .or_bug()?;
    let ends = begins.clone().shift(long(-1)).fill_null(pl::lit(true));
    let start = pl::ternary_expr(begins.clone(), pl::col(AT), long(0)).cum_max(false);
    let end = pl::ternary_expr(ends, pl::col(AT) + long(1), long(i64::MAX)).cum_min(true);
    let number = begins.cast(DataType::Int64).cum_sum(false);
    Ok(rows.with_columns([
        number.alias(stretch.number),
        start.alias(stretch.start),
        end.alias(stretch.end),
    ]))
}

fn result(window: &Window, failure: &Failure) -> pl::Expr {
    let [at, start, end] = [AT, PARTITION.start, PARTITION.end].map(pl::col);
    let (from_start, size) =
        (|position: pl::Expr| position - start.clone(), end.clone() - start.clone());
    let share = |part: pl::Expr, whole: pl::Expr| {
        part.cast(DataType::Float64) / whole.cast(DataType::Float64)
    };
    let value_at = |position| pl::col(argument_name(0)).gather(position, false);
    match &window.function {
        WindowFunction::RowNumber => from_start(at) + long(1),
        WindowFunction::Rank => from_start(pl::col(PEERS.start)) + long(1),
        WindowFunction::DenseRank => {
            pl::col(PEERS.number) - pl::col(PEERS.number).gather(start.clone(), false) + long(1)
        }
        WindowFunction::PercentRank => {
            share(from_start(pl::col(PEERS.start)), at_least(size - long(1), long(1)))
        }
        WindowFunction::CumulativeShare => share(from_start(pl::col(PEERS.end)), size),
        &WindowFunction::Tile(tiles) => {
            failure.of_values(&[from_start(at), size], Ty::Long, move |values| {
                let [Value::Int(at), Value::Int(size)] = *values else { return Ok(Scalar::Null) };
                Ok(Scalar::Int(tile(at, size, tiles as i64) + 1))
            })
        }
        WindowFunction::Shifted { rows, .. } => {
            let other = at.clone() + distance(*rows);
            let is_there = other.clone().gt_eq(start.clone()).and(other.clone().lt(end));
            let position = pl::ternary_expr(is_there.clone(), other, at);
            pl::ternary_expr(is_there, value_at(position), pl::col(argument_name(1)))
        }
        WindowFunction::Nth(_, nth) => {
            let [first, after] = [false, true].map(|is_end| edge(window, is_end, failure));
            let position =
                nth.map_or(after.clone() - long(1), |nth| first.clone() + distance(nth as i64));
            let is_there = position.clone().gt_eq(first).and(position.clone().lt(after));
            only_if(is_there.clone(), value_at(pl::ternary_expr(is_there, position, at)))
        }
        WindowFunction::Aggregate(aggregate) => {
            let edges = [false, true].map(|is_end| edge(window, is_end, failure));
            let arguments = (0..aggregate.exprs().count()).map(|at| pl::col(argument_name(at)));
            let (aggregate, reaches_end) = (aggregate.clone(), window.frame.1 == Bound::Unbounded);
            let operands: Vec<_> = edges.into_iter().chain(arguments).collect();
            failure.of_columns(&operands, aggregate.ty(), move |columns| {
                window_frame::aggregate(&aggregate, reaches_end, columns)
            })
        }
    }
}

/// No partition has 2⁴⁰ rows, and a position that far away does not overflow.
fn distance(rows: i64) -> pl::Expr {
    long(rows.clamp(-1 << 40, 1 << 40))
}

fn at_least(value: pl::Expr, least: pl::Expr) -> pl::Expr {
    pl::ternary_expr(value.clone().lt(least.clone()), least, value)
}

/// The first position in each row's frame, or the first after it.
fn edge(window: &Window, is_end: bool, failure: &Failure) -> pl::Expr {
    let of = |stretch: Stretch| pl::col(if is_end { stretch.end } else { stretch.start });
    let [start, end] = [PARTITION.start, PARTITION.end].map(pl::col);
    match if is_end { window.frame.1 } else { window.frame.0 } {
        Bound::Unbounded => of(PARTITION),
        Bound::Peers => of(PEERS),
        Bound::Rows(rows) => {
            let position = at_least(pl::col(AT) + distance(rows) + long(is_end.into()), start);
            pl::ternary_expr(position.clone().gt(end.clone()), end, position)
        }
        Bound::Range(distance) => {
            let (key, values) =
                (window.order[0].clone(), pl::col(key_name(window.partition.len())));
            failure.of_columns(&[values, start, end, of(PEERS)], Ty::Long, move |columns| {
                Ok(window_frame::edges_in_range(&key, distance, is_end, columns))
            })
        }
    }
}

/// The first tiles are larger by one row, if `rows` do not divide.
fn tile(at: i64, rows: i64, tiles: i64) -> i64 {
    let (size, larger) = (rows / tiles, rows % tiles);
    let in_larger = larger * (size + 1);
    if at < in_larger { at / (size + 1) } else { larger + (at - in_larger) / size }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_tiles_take_the_rows_that_are_left_over() {
        let tiles =
            |rows, tiles| (0..rows).map(|at| super::tile(at, rows, tiles)).collect::<Vec<_>>();
        assert_eq!(tiles(7, 3), [0, 0, 0, 1, 1, 2, 2]);
        assert_eq!(tiles(2, 5), [0, 1]);
    }
}
