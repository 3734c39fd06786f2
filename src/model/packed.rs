//! A run's threads, column by column. They take a quarter of the memory so, and a lake is written
//! from the columns as they are.
//!
//! A column is its values that are not null and, if only some rows are null, a byte for each row
//! that says whether it has a value.

use super::Run;
use crate::schema::{ColumnVisitor, Record, Thread, Type, Value};
use serde::{Deserialize, Serialize};

/// How one column is packed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Layout {
    values: usize,
    /// Whether its floats are stored as `i32`s of hundredths, as a page's own figures can be.
    /// Other values are as [`Value::to_bits`] gives them.
    in_hundredths: bool,
}

/// The threads of `run`, and the layout of each column.
pub(super) fn pack(run: &Run) -> (Vec<u8>, Vec<Layout>) {
    let teams: Vec<_> = run.processes().map(|(_, process)| &process.threads[..]).collect();
    let rows = teams.iter().map(|team| team.len()).sum();
    let layouts = Vec::with_capacity(Thread::COLUMNS.len());
    let mut packer = Packer { teams, rows, bytes: Vec::with_capacity(64 * rows), layouts };
    Thread::visit_columns(&mut packer);
    (packer.bytes, packer.layouts)
}

struct Packer<'a> {
    teams: Vec<&'a [Thread]>,
    rows: usize,
    bytes: Vec<u8>,
    layouts: Vec<Layout>,
}

impl ColumnVisitor<Thread> for Packer<'_> {
    #[inline(always)]
    fn column(&mut self, ty: Type, get: impl Fn(&Thread) -> Value<'_>) {
        let Self { teams, rows, bytes, layouts } = self;
        let values = || teams.iter().copied().flatten().map(&get);
        let bits = || values().filter_map(Value::to_bits);
        let start = bytes.len();
        let in_hundredths = ty == Type::Float && append_hundredths(bits(), bytes);
        if !in_hundredths {
            bytes.truncate(start);
            bits().for_each(|bits| bytes.extend_from_slice(&bits.to_le_bytes()[..ty.width()]));
        }
        let layout =
            Layout { values: (bytes.len() - start) / width(ty, in_hundredths), in_hundredths };
        if layout.has_flags(*rows) {
            bytes.extend(values().map(|value| u8::from(!value.is_null())));
        }
        layouts.push(layout);
    }
}

/// Returns whether each of the floats is exactly its hundredths.
#[inline(always)]
fn append_hundredths(floats: impl Iterator<Item = u64>, bytes: &mut Vec<u8>) -> bool {
    /// Adding this rounds to a whole number and leaves it in the lowest bits, without the call
    /// that `round` is on most processors.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    floats.fold(true, |are_exact, bits| {
        let hundredths = (f64::from_bits(bits) * 100.0 + ROUNDER).to_bits() as i32;
        bytes.extend_from_slice(&hundredths.to_le_bytes());
        are_exact & (float_bits(hundredths) == bits)
    })
}

/// The float that is so many hundredths, as [`Value::to_bits`] gives it.
#[inline]
pub(crate) fn float_bits(hundredths: i32) -> u64 {
    (f64::from(hundredths) / 100.0).to_bits()
}

#[inline]
fn width(ty: Type, in_hundredths: bool) -> usize {
    if in_hundredths { size_of::<i32>() } else { ty.width() }
}

impl Layout {
    fn has_flags(self, rows: usize) -> bool {
        self.values > 0 && self.values < rows
    }
}

/// One column of a run's threads.
#[derive(Clone, Copy)]
pub(crate) struct PackedColumn<'a> {
    ty: Type,
    in_hundredths: bool,
    pub rows: usize,
    values: &'a [u8],
    /// Empty if all rows are null, or none.
    has_value: &'a [u8],
}

/// The columns of [`Thread`] in what [`pack`] gave for so many `rows`.
pub(super) fn columns<'a>(
    mut bytes: &'a [u8],
    layouts: &[Layout],
    rows: usize,
) -> Option<Vec<PackedColumn<'a>>> {
    let mut columns = Vec::with_capacity(layouts.len());
    for (spec, layout) in Thread::specs().zip(layouts) {
        let (ty, in_hundredths) = (spec.ty, layout.in_hundredths);
        let values = bytes.split_off(..layout.values * width(ty, in_hundredths))?;
        let has_value = bytes.split_off(..if layout.has_flags(rows) { rows } else { 0 })?;
        columns.push(PackedColumn { ty, in_hundredths, rows, values, has_value });
    }
    Some(columns)
}

impl PackedColumn<'_> {
    pub fn is_all_null(self) -> bool {
        self.values.is_empty()
    }

    /// Stretches of rows: whether they have values, and how many they are.
    pub fn stretches(self) -> impl Iterator<Item = (bool, usize)> {
        let whole = self.has_value.is_empty().then_some((!self.is_all_null(), self.rows));
        let parts = self.has_value.chunk_by(|a, b| a == b).map(|same| (same[0] != 0, same.len()));
        whole.into_iter().chain(parts)
    }

    /// The values that are not null, if they are all floats in hundredths.
    #[inline]
    pub fn hundredths(self) -> Option<impl Iterator<Item = i32>> {
        self.in_hundredths
            .then(|| self.values.as_chunks().0.iter().copied().map(i32::from_le_bytes))
    }

    /// The values that are not null, as [`Value::to_bits`] gives them.
    #[inline]
    pub fn bits(self) -> impl Iterator<Item = u64> {
        self.values.chunks_exact(width(self.ty, self.in_hundredths)).map(
            move |value| match *value {
                [a, b, c, d] if self.in_hundredths => float_bits(i32::from_le_bytes([a, b, c, d])),
                [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
                [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
                _ => value[0].into(),
            },
        )
    }

    /// The value of every row.
    pub(super) fn values(self) -> impl Iterator<Item = Value<'static>> {
        let mut bits = self.bits();
        (0..self.rows).map(move |row| match self.has_value.get(row) {
            Some(0) => Value::Null,
            _ => bits.next().map_or(Value::Null, |bits| Value::from_bits(self.ty, bits)),
        })
    }
}
