//! A column in the engine: a polars series, and how its values spread over the rows. A run's value
//! is held once however many threads it has, and what is computed from it is computed once too.

use crate::base::error::{Doing, Result};
use crate::query::plan::{Scalar, Ty};
use crate::schema::Value;
use polars::prelude::*;
use polars_arrow::array::{Array, BooleanArray, PrimitiveArray, Utf8ViewArray};

pub(super) const COMPUTE: &str = "compute the result";

/// For each row, the place of its value.
pub(super) type Places = Arc<Vec<u32>>;

#[derive(Clone)]
pub(super) enum Spread {
    /// A value for each row.
    Each,
    /// One value for all.
    Constant,
    By(Places),
}

#[derive(Clone)]
pub(super) struct Vector {
    /// In one chunk: booleans, int64, float64 or strings.
    pub values: Series,
    pub spread: Spread,
}

impl Vector {
    pub fn new(values: Series, spread: Spread) -> Self {
        Self { values: if values.n_chunks() == 1 { values } else { values.rechunk() }, spread }
    }

    pub fn of<'a>(ty: Ty, values: impl IntoIterator<Item = Value<'a>>) -> Self {
        let values = values.into_iter();
        let mut builder = Builder::new(ty, values.size_hint().0);
        values.for_each(|value| builder.push(value));
        Self::new(builder.finish(), Spread::Each)
    }

    pub fn constant(ty: Ty, value: &Scalar) -> Self {
        Self { spread: Spread::Constant, ..Self::of(ty, [value.value()]) }
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { cells: Cells::of(&self.values), spread: &self.spread }
    }

    /// The place of a row's value.
    #[inline]
    pub fn place(&self, row: usize) -> usize {
        self.spread.place(row)
    }

    /// A value for each of the `rows`.
    pub fn flat(&self, rows: usize) -> Result<Series> {
        match &self.spread {
            Spread::Each => Ok(self.values.clone()),
            Spread::Constant => Ok(self.values.new_from_index(0, rows)),
            Spread::By(places) => gather(&self.values, places),
        }
    }

    /// The rows where it is true.
    pub fn true_rows(&self, rows: usize) -> Vec<u32> {
        let reader = self.reader();
        (0..rows as u32).filter(|&row| reader.get(row as usize) == Value::Bool(true)).collect()
    }
}

/// The values at `places`.
pub(super) fn gather(values: &Series, places: &[u32]) -> Result<Series> {
    match values.dtype() {
        DataType::Float64 => values
            .f64()
            .and_then(|numbers| numbers.take(places))
            .map(IntoSeries::into_series)
            .doing(COMPUTE),
        DataType::Int64 => values
            .i64()
            .and_then(|numbers| numbers.take(places))
            .map(IntoSeries::into_series)
            .doing(COMPUTE),
        other => {
            let (cells, ty) =
                (Cells::of(values), if other.is_bool() { Ty::Bool } else { Ty::Text });
            Ok(Vector::of(ty, places.iter().map(|&place| cells.get(place as usize))).values)
        }
    }
}

impl Spread {
    #[inline]
    fn place(&self, row: usize) -> usize {
        match self {
            Self::Each => row,
            Self::Constant => 0,
            Self::By(places) => places[row] as usize,
        }
    }
}

/// A series' values, by their places.
#[derive(Clone, Copy)]
pub(super) enum Cells<'a> {
    Bool(&'a BooleanArray),
    Int(&'a PrimitiveArray<i64>),
    Float(&'a PrimitiveArray<f64>),
    Text(&'a Utf8ViewArray),
    Nulls,
}

impl<'a> Cells<'a> {
    pub fn of(series: &'a Series) -> Self {
        let any = series.chunks()[0].as_any();
        if let Some(array) = any.downcast_ref() {
            return Self::Float(array);
        }
        if let Some(array) = any.downcast_ref() {
            return Self::Int(array);
        }
        if let Some(array) = any.downcast_ref() {
            return Self::Text(array);
        }
        any.downcast_ref().map_or(Self::Nulls, Self::Bool)
    }

    #[inline]
    pub fn get(self, place: usize) -> Value<'a> {
        match self {
            Self::Bool(array) if array.is_valid(place) => Value::Bool(array.value(place)),
            Self::Int(array) if array.is_valid(place) => Value::Int(array.value(place)),
            Self::Float(array) if array.is_valid(place) => Value::Float(array.value(place)),
            Self::Text(array) if array.is_valid(place) => Value::Text(array.value(place)),
            _ => Value::Null,
        }
    }
}

/// A vector's values, by row.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub cells: Cells<'a>,
    spread: &'a Spread,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn get(self, row: usize) -> Value<'a> {
        self.cells.get(self.spread.place(row))
    }
}

pub(super) enum Builder {
    Bool(BooleanChunkedBuilder),
    Int(PrimitiveChunkedBuilder<Int64Type>),
    Float(PrimitiveChunkedBuilder<Float64Type>),
    Text(StringChunkedBuilder),
}

impl Builder {
    pub fn new(ty: Ty, room: usize) -> Self {
        let name = PlSmallStr::EMPTY;
        match ty {
            Ty::Bool => Self::Bool(BooleanChunkedBuilder::new(name, room)),
            Ty::Float => Self::Float(PrimitiveChunkedBuilder::new(name, room)),
            Ty::Text => Self::Text(StringChunkedBuilder::new(name, room)),
            _ => Self::Int(PrimitiveChunkedBuilder::new(name, room)),
        }
    }

    #[inline]
    pub fn push(&mut self, value: Value<'_>) {
        match (self, value) {
            (Self::Bool(builder), Value::Bool(truth)) => builder.append_value(truth),
            (Self::Int(builder), Value::Int(number) | Value::Timestamp(number)) => {
                builder.append_value(number)
            }
            (Self::Int(builder), Value::Date(days)) => builder.append_value(days.into()),
            (Self::Float(builder), Value::Float(number)) => builder.append_value(number),
            (Self::Text(builder), Value::Text(text)) => builder.append_value(text),
            (Self::Bool(builder), _) => builder.append_null(),
            (Self::Int(builder), _) => builder.append_null(),
            (Self::Float(builder), _) => builder.append_null(),
            (Self::Text(builder), _) => builder.append_null(),
        }
    }

    pub fn finish(self) -> Series {
        match self {
            Self::Bool(builder) => builder.finish().into_series(),
            Self::Int(builder) => builder.finish().into_series(),
            Self::Float(builder) => builder.finish().into_series(),
            Self::Text(builder) => builder.finish().into_series(),
        }
    }
}
