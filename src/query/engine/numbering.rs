//! Gives the rows of a frame the numbers of their groups.

use super::frame::Frame;
use super::vector::{Cells, Spread, Vector};
use crate::base::error::Result;
use crate::schema::Value;
use foldhash::HashMap;
use std::ops::Range;
use std::sync::Arc;

const UNSEEN: u32 = u32::MAX;

/// Groups are numbered in the order of their first rows.
pub(super) struct Numbering {
    pub of_rows: Vec<u32>,
    pub first_rows: Vec<u32>,
}

impl Numbering {
    pub fn by(keys: &[Vector], rows: usize) -> Self {
        let mut all = Self { of_rows: vec![0; rows], first_rows: vec![0; rows.min(1)] };
        let mut keys: Vec<_> =
            keys.iter().filter(|key| !matches!(key.spread, Spread::Constant)).collect();
        while let Some(key) = keys.pop() {
            let mut of_values = Self::of_values(key);
            let Spread::By(places) = &key.spread else {
                all.refine(|row| of_values.of_rows[row], of_values.first_rows.len());
                continue;
            };
            // The keys of a run are told apart once for the run, and not for each of its rows.
            let is_alike = |other: &mut &Vector| {
                matches!(&other.spread, Spread::By(own) if Arc::ptr_eq(own, places))
                    && other.values.len() == key.values.len()
            };
            for other in keys.extract_if(.., is_alike) {
                let other = Self::of_values(other);
                of_values.refine(|place| other.of_rows[place], other.first_rows.len());
            }
            all.refine(|row| of_values.of_rows[places[row] as usize], of_values.first_rows.len());
        }
        all
    }

    /// Numbers a vector's values, however they spread.
    fn of_values(vector: &Vector) -> Self {
        #[derive(Clone, Copy, Hash, PartialEq, Eq)]
        enum Key<'a> {
            Null,
            Bits(u64),
            Text(&'a str),
        }
        let cells = Cells::of(&vector.values);
        let keys = (0..vector.values.len()).map(|place| match cells.get(place) {
            Value::Text(text) => Key::Text(text),
            Value::Bool(truth) => Key::Bits(truth.into()),
            Value::Int(number) => Key::Bits(number as u64),
            Value::Float(number) => {
                Key::Bits(if number.is_nan() { f64::NAN } else { number + 0.0 }.to_bits())
            }
            _ => Key::Null,
        });
        Self::of_keys(keys)
    }

    fn of_keys<K: Copy + Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Self {
        let (mut known, mut last) = (HashMap::default(), None);
        let mut first_rows = Vec::new();
        let number = |(row, key): (usize, K)| match last {
            Some((last_key, number)) if last_key == key => number,
            _ => {
                let number = *known.entry(key).or_insert_with(|| {
                    first_rows.push(row as u32);
                    first_rows.len() as u32 - 1
                });
                last = Some((key, number));
                number
            }
        };
        Self { of_rows: keys.enumerate().map(number).collect(), first_rows }
    }

    /// Splits the groups by another key, which has `count` values.
    fn refine(&mut self, other: impl Fn(usize) -> u32, count: usize) {
        let pairs = self.first_rows.len().saturating_mul(count);
        if pairs > 4 * self.of_rows.len() {
            *self =
                Self::of_keys(self.of_rows.iter().enumerate().map(|(row, &own)| (own, other(row))));
            return;
        }
        let mut numbers = vec![UNSEEN; pairs];
        self.first_rows.clear();
        for (row, own) in self.of_rows.iter_mut().enumerate() {
            let number = &mut numbers[*own as usize * count + other(row) as usize];
            if *number == UNSEEN {
                *number = self.first_rows.len() as u32;
                self.first_rows.push(row as u32);
            }
            *own = *number;
        }
    }

    /// The stretches of rows that are in one group, each with its number; and each group's first row.
    /// Where keys repeat, as a run's do, only the rows at which one changes are numbered.
    pub fn spans_by(keys: &[Vector], rows: usize) -> Result<(Spans, Vec<u32>)> {
        let starts = changes(keys, rows);
        let keys =
            Frame { rows, columns: keys.iter().cloned().map(Some).collect() }.take(&starts)?;
        let keys: Vec<_> = keys.columns.into_iter().flatten().collect();
        let Self { of_rows, first_rows } = Self::by(&keys, starts.len());
        let row = |start: usize| starts.get(start).map_or(rows, |&row| row as usize);
        let in_rows = |(group, own): (usize, Range<usize>)| (group, row(own.start)..row(own.end));
        let spans = spans(&of_rows).into_iter().map(in_rows).collect();
        Ok((spans, first_rows.iter().map(|&start| starts[start as usize]).collect()))
    }
}

/// Stretches of rows, each with the number of its group.
pub(super) type Spans = Vec<(usize, Range<usize>)>;

fn spans(groups: &[u32]) -> Spans {
    let mut start = 0;
    let span = |same: &[u32]| {
        start += same.len();
        (same[0] as usize, start - same.len()..start)
    };
    groups.chunk_by(|a, b| a == b).map(span).collect()
}

/// The first row, and those in which a key may differ from the row before.
fn changes(keys: &[Vector], rows: usize) -> Vec<u32> {
    const LANES: usize = 8;
    if rows == 0 || keys.iter().any(|key| matches!(key.spread, Spread::Each)) {
        return (0..rows as u32).collect();
    }
    let mut differs = vec![0_u8; rows.next_multiple_of(LANES)];
    differs[0] = 1;
    for key in keys {
        if let Spread::By(places) = &key.spread {
            for ((differs, before), own) in
                differs[1..].iter_mut().zip(&places[..]).zip(&places[1..])
            {
                *differs |= u8::from(before != own);
            }
        }
    }
    let mut starts = Vec::new();
    for (number, block) in differs.as_chunks::<LANES>().0.iter().enumerate() {
        let mut found = u64::from_le_bytes(*block);
        while found != 0 {
            starts.push((number * LANES) as u32 + found.trailing_zeros() / u8::BITS);
            found &= found - 1;
        }
    }
    starts
}
