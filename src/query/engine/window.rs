//! Window functions: a value for each row, from the rows of its partition.

use super::Execution;
use super::frame::Frame;
use super::group::blank;
use super::numbering::Numbering;
use super::sort::Ranking;
use super::vector::{Reader, Spread, Vector};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Bound, Reduction, Scalar, Window, WindowFunction};
use crate::schema::Value;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The rows of one partition, in order.
struct Partition<'a> {
    window: &'a Window,
    rows: &'a [u32],
    /// The stretches of rows that tie.
    ties: Vec<Range<usize>>,
    first_key: Option<Reader<'a>>,
}

/// A partition's values, and for each of its rows the place of its own. Rows often share one.
#[derive(Default)]
struct Results {
    values: Vec<Scalar>,
    places: Vec<u32>,
}

impl FromIterator<Scalar> for Results {
    fn from_iter<I: IntoIterator<Item = Scalar>>(values: I) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        Self { places: (0..values.len() as u32).collect(), values }
    }
}

impl Execution<'_> {
    pub(super) fn window(&self, window: &Window, frame: &Frame) -> Result<Vector> {
        let partitions =
            Numbering::by(&self.evaluate_all(&window.partition, frame)?, frame.rows).of_rows;
        let keys = self.evaluate_all(window.order.iter().map(|key| &key.expr), frame)?;
        let ranking = Ranking::new(&window.order, &keys);
        let mut rows: Vec<u32> = (0..frame.rows as u32).collect();
        rows.par_sort_by(|&a, &b| {
            partitions[a as usize].cmp(&partitions[b as usize]).then_with(|| ranking.compare(a, b))
        });

        let arguments = match &window.function {
            WindowFunction::Shifted { value, default, .. } => {
                self.evaluate_all([value, default], frame)?
            }
            WindowFunction::Nth(value, _) => self.evaluate_all([value], frame)?,
            WindowFunction::Aggregate(aggregate) => self.evaluate_all(aggregate.exprs(), frame)?,
            _ => Vec::new(),
        };
        let arguments: Vec<_> = arguments.iter().map(Vector::reader).collect();
        let compute = |rows: &[u32]| {
            self.session.watcher.check()?;
            let mut end = 0;
            let stretch = |tied: &[u32]| {
                end += tied.len();
                end - tied.len()..end
            };
            let ties = rows.chunk_by(|&a, &b| ranking.compare(a, b).is_eq()).map(stretch).collect();
            Partition { window, rows, ties, first_key: keys.first().map(Vector::reader) }
                .results(&arguments)
        };
        let results: Vec<_> = rows
            .par_chunk_by(|&a, &b| partitions[a as usize] == partitions[b as usize])
            .map(compute)
            .collect::<Result<_>>()?;

        let (mut places, mut offset) = (vec![0; frame.rows], 0);
        let mut rows = rows.into_iter();
        for results in &results {
            for (place, row) in results.places.iter().zip(&mut rows) {
                places[row as usize] = offset + place;
            }
            offset += results.values.len() as u32;
        }
        let values = Vector::of(
            window.ty(),
            results.iter().flat_map(|results| &results.values).map(Scalar::value),
        );
        Ok(Vector { spread: Spread::By(Arc::new(places)), ..values })
    }
}

impl Partition<'_> {
    /// For each row: its position, the number of its stretch of ties, and that stretch.
    fn positions(&self) -> impl Iterator<Item = (usize, usize, &Range<usize>)> {
        self.ties
            .iter()
            .enumerate()
            .flat_map(|(number, tied)| tied.clone().map(move |at| (at, number, tied)))
    }

    fn results(&self, arguments: &[Reader<'_>]) -> Result<Results> {
        let len = self.rows.len();
        let count = |number: usize| Scalar::Int(number as i64);
        let value_at = |argument: usize, at: usize| {
            Scalar::from(arguments[argument].get(self.rows[at] as usize))
        };
        if let WindowFunction::Aggregate(aggregate) = &self.window.function {
            return self.aggregate(aggregate, arguments);
        }
        let result = |(at, number, tied): (usize, usize, &Range<usize>)| match &self.window.function
        {
            WindowFunction::RowNumber => count(at + 1),
            WindowFunction::Rank => count(tied.start + 1),
            WindowFunction::DenseRank => count(number + 1),
            WindowFunction::PercentRank => {
                Scalar::Float(tied.start as f64 / (len - 1).max(1) as f64)
            }
            WindowFunction::CumulativeShare => Scalar::Float(tied.end as f64 / len as f64),
            WindowFunction::Tile(tiles) => count(tile(at, len, *tiles) + 1),
            WindowFunction::Shifted { rows, .. } => {
                match at.checked_add_signed(*rows as isize).filter(|other| *other < len) {
                    Some(other) => value_at(0, other),
                    None => value_at(1, at),
                }
            }
            WindowFunction::Nth(_, nth) => {
                let mut frame = self.frame(at, tied);
                let chosen = match nth {
                    Some(nth) => frame.nth(*nth),
                    None => frame.next_back(),
                };
                chosen.map_or(Scalar::Null, |other| value_at(0, other))
            }
            WindowFunction::Aggregate(_) => Scalar::Null,
        };
        Ok(self.positions().map(result).collect())
    }

    fn frame(&self, at: usize, tied: &Range<usize>) -> Range<usize> {
        let (start, end) = (
            self.edge(self.window.frame.0, at, tied, false),
            self.edge(self.window.frame.1, at, tied, true),
        );
        start..end.max(start)
    }

    /// The first position in the frame, or the first after it.
    fn edge(&self, bound: Bound, at: usize, tied: &Range<usize>, is_end: bool) -> usize {
        let of_peers = if is_end { tied.end } else { tied.start };
        match bound {
            Bound::Unbounded => usize::from(is_end) * self.rows.len(),
            Bound::Rows(distance) => (at + usize::from(is_end))
                .saturating_add_signed(distance as isize)
                .min(self.rows.len()),
            Bound::Peers => of_peers,
            Bound::Range(distance) => {
                let key = &self.window.order[0];
                let sign = if key.descends { -1.0 } else { 1.0 };
                let along = |row: u32| Some(sign * self.first_key?.get(row as usize).as_f64()?);
                let Some(own) = along(self.rows[at]) else { return of_peers };
                self.rows.partition_point(|&row| match along(row) {
                    None => key.nulls_first,
                    Some(other) => other < own + distance || is_end && other == own + distance,
                })
            }
        }
    }

    /// A frame that only grows is added to; any other is summed up anew. So frames that reach to
    /// the partition's end are taken backwards.
    fn aggregate(&self, aggregate: &Aggregate, columns: &[Reader<'_>]) -> Result<Results> {
        let (arguments, filter) = columns.split_at(aggregate.arguments.len());
        let mut frames: Vec<_> =
            self.positions().map(|(at, _, tied)| self.frame(at, tied)).collect();
        let needs_order = matches!(
            aggregate.reduction,
            Reduction::Join(_) | Reduction::First | Reduction::Last | Reduction::List
        );
        let goes_backwards = self.window.frame.1 == Bound::Unbounded && !needs_order;
        if goes_backwards {
            frames.reverse();
        }
        let mut results = Results::default();
        let (mut state, mut covered) = (blank(aggregate), None::<Range<usize>>);
        let mut seen = foldhash::HashSet::default();
        for frame in frames {
            if covered.as_ref() != Some(&frame) {
                let more = match covered {
                    Some(old) if old.start == frame.start && old.end <= frame.end => {
                        old.end..frame.end
                    }
                    Some(old)
                        if goes_backwards && old.end == frame.end && frame.start <= old.start =>
                    {
                        frame.start..old.start
                    }
                    _ => {
                        state = blank(aggregate);
                        seen.clear();
                        frame.clone()
                    }
                };
                for row in self.rows[more].iter().map(|&row| row as usize) {
                    let [first, last] = [arguments.first(), arguments.last()].map(|argument| {
                        argument.map_or(Value::Bool(true), |argument| argument.get(row))
                    });
                    let passes =
                        filter.first().is_none_or(|test| test.get(row) == Value::Bool(true));
                    if passes && (!aggregate.is_distinct || seen.insert(Scalar::from(first))) {
                        state.add(first, last);
                    }
                }
                results.values.push(state.result(&aggregate.reduction)?);
                covered = Some(frame);
            }
            results.places.push(results.values.len() as u32 - 1);
        }
        if goes_backwards {
            results.places.reverse();
        }
        Ok(results)
    }
}

/// The first tiles are larger by one row, if `len` does not divide.
fn tile(at: usize, len: usize, tiles: usize) -> usize {
    let (size, larger) = (len / tiles, len % tiles);
    let in_larger = larger * (size + 1);
    if at < in_larger { at / (size + 1) } else { larger + (at - in_larger) / size }
}
