//! Between polars' columns and the rest of ovq: Arrow arrays, and single values.

use super::frame::{self, OrBug};
use crate::base::error::{Doing, Result};
use crate::query::plan::{Scalar, Ty};
use crate::schema::{Type, Value};
use crate::table::cells::{Cells, arrow_type};
use crate::table::{BATCH_ROWS, BATCH_TEXT_BYTES, Heading, arrow_schema};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, Float64Array, PrimitiveArray, RecordBatch, StringViewArray};
use arrow_schema::{DataType, TimeUnit};
use polars::prelude::{
    BooleanChunked, ChunkTake, Column, DataFrame, Float64Chunked, Int64Chunked, IntoColumn,
    PlSmallStr, StringChunked,
};
use polars_arrow::array as held;
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::ArrowDataType;
use polars_buffer::Buffer;
use std::sync::Arc;

/// The type that a Parquet column has in queries; `None` if they cannot use it.
pub(crate) fn type_of(data_type: &DataType) -> Option<Ty> {
    use DataType::*;
    Some(match data_type {
        Boolean => Ty::Bool,
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 => Ty::Long,
        Float32 | Float64 => Ty::Float,
        Decimal128(..=18, scale @ 0..) => Ty::Decimal(*scale as u32),
        Utf8 | Utf8View | LargeUtf8 => Ty::Text,
        Date32 => Ty::Date,
        Timestamp(..) => Ty::Timestamp,
        _ => return None,
    })
}

fn bitmap(bits: &arrow_buffer::BooleanBuffer) -> Bitmap {
    Bitmap::from_u8_slice(bits.sliced().as_slice(), bits.len())
}

fn validity(array: &dyn Array) -> Option<Bitmap> {
    array.nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| bitmap(nulls.inner()))
}

fn integers<T: ArrowPrimitiveType>(array: &ArrayRef, convert: impl Fn(T::Native) -> i64) -> Column {
    let values = array.as_primitive::<T>().values().iter().map(|&value| convert(value)).collect();
    Int64Chunked::from_vec_validity(PlSmallStr::EMPTY, values, validity(array)).into_column()
}

/// The column shares the array's memory.
fn floats(array: &Float64Array) -> Column {
    let values = Buffer::from_owner(array.values().clone());
    let numbers = held::PrimitiveArray::<f64>::new(ArrowDataType::Float64, values, validity(array));
    Float64Chunked::with_chunk(PlSmallStr::EMPTY, numbers).into_column()
}

/// `array` must have a [`type_of`].
pub(super) fn from_arrow(array: &ArrayRef, ty: Ty) -> Result<Column> {
    Ok(match array.data_type() {
        DataType::Float64 => floats(array.as_primitive()),
        DataType::Float32 => floats(&array.as_primitive::<Float32Type>().unary(f64::from)),
        DataType::Int8 => integers::<Int8Type>(array, i64::from),
        DataType::Int16 => integers::<Int16Type>(array, i64::from),
        DataType::Int32 => integers::<Int32Type>(array, i64::from),
        DataType::Int64 => integers::<Int64Type>(array, i64::from),
        DataType::UInt8 => integers::<UInt8Type>(array, i64::from),
        DataType::UInt16 => integers::<UInt16Type>(array, i64::from),
        DataType::UInt32 => integers::<UInt32Type>(array, i64::from),
        DataType::Decimal128(..) => integers::<Decimal128Type>(array, |digits| digits as i64),
        DataType::Date32 => integers::<Date32Type>(array, i64::from),
        DataType::Timestamp(TimeUnit::Second, _) => {
            integers::<TimestampSecondType>(array, |time| time.saturating_mul(1_000_000))
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            integers::<TimestampMillisecondType>(array, |time| time.saturating_mul(1000))
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            integers::<TimestampMicrosecondType>(array, i64::from)
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            integers::<TimestampNanosecondType>(array, |time| time.div_euclid(1000))
        }
        DataType::Utf8View => texts(array.as_string_view())?,
        DataType::Boolean => {
            let truths = held::BooleanArray::from(bitmap(array.as_boolean().values()))
                .with_validity(validity(array));
            BooleanChunked::with_chunk(PlSmallStr::EMPTY, truths).into_column()
        }
        _ => {
            let cells = Cells::of(array).unwrap_or(Cells::Nulls);
            column_of(ty, (0..array.len()).map(|row| cells.get(row)))
        }
    })
}

/// Rows that come from one entry of a Parquet dictionary have equal views, so each text is copied
/// once and none is compared.
fn texts(array: &StringViewArray) -> Result<Column> {
    let (mut distinct, mut known) = (Vec::new(), foldhash::HashMap::default());
    let mut places = Vec::with_capacity(array.len());
    let mut last = None;
    for (row, &view) in array.views().iter().enumerate() {
        let view = array.is_valid(row).then_some(view);
        let place = match last {
            Some((last_view, place)) if last_view == view => place,
            _ => *known.entry(view).or_insert_with(|| {
                distinct.push(view.map(|_| array.value(row)));
                distinct.len() as u32 - 1
            }),
        };
        last = Some((view, place));
        places.push(place);
    }
    let distinct: StringChunked = distinct.into_iter().collect();
    Ok(distinct.take(&places[..]).or_bug()?.into_column())
}

pub(super) fn column_of<'a>(ty: Ty, values: impl IntoIterator<Item = Value<'a>>) -> Column {
    let values = values.into_iter();
    let truth = |value| if let Value::Bool(truth) = value { Some(truth) } else { None };
    let integer =
        |value| if let Scalar::Int(number) = Scalar::from(value) { Some(number) } else { None };
    match ty {
        Ty::Bool => values.map(truth).collect::<BooleanChunked>().into_column(),
        Ty::Float => values.map(Value::as_f64).collect::<Float64Chunked>().into_column(),
        Ty::Text => values.map(Value::as_str).collect::<StringChunked>().into_column(),
        _ => values.map(integer).collect::<Int64Chunked>().into_column(),
    }
}

pub(super) fn of_cells(columns: &[Vec<Scalar>], types: &[Ty]) -> Result<DataFrame> {
    let column = |at: usize| {
        column_of(types[at], columns[at].iter().map(Scalar::value)).with_name(frame::name(at))
    };
    frame::of(columns.first().map_or(0, Vec::len), (0..columns.len()).map(column).collect())
}

pub(super) fn scalars(column: &Column) -> Vec<Scalar> {
    let values = Reader::of(column);
    (0..column.len()).map(|row| values.get(row).into()).collect()
}

/// A column's values by row.
pub(super) enum Reader {
    Bool(held::BooleanArray),
    Int(held::PrimitiveArray<i64>),
    Float(held::PrimitiveArray<f64>),
    Text(held::Utf8ViewArray),
    Nulls,
}

impl Reader {
    pub fn of(column: &Column) -> Self {
        let series = column.as_materialized_series().rechunk();
        let Some(any) = series.chunks().first().map(|chunk| chunk.as_any()) else {
            return Self::Nulls;
        };
        (any.downcast_ref().cloned().map(Self::Float))
            .or_else(|| any.downcast_ref().cloned().map(Self::Int))
            .or_else(|| any.downcast_ref().cloned().map(Self::Text))
            .or_else(|| any.downcast_ref().cloned().map(Self::Bool))
            .unwrap_or(Self::Nulls)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        let value = match self {
            Self::Bool(array) => array.get(row).map(Value::Bool),
            Self::Int(array) => held::StaticArray::get(array, row).map(Value::Int),
            Self::Float(array) => held::StaticArray::get(array, row).map(Value::Float),
            Self::Text(array) => array.get(row).map(Value::Text),
            Self::Nulls => None,
        };
        value.unwrap_or(Value::Null)
    }
}

/// Calls `compute` with each row's operands. A run's threads repeat its values, so a row that is
/// the same as the one before gets that one's result.
pub(super) fn row_by_row(
    operands: &[Column],
    ty: Ty,
    compute: &dyn Fn(&[Value<'_>]) -> Result<Scalar>,
) -> Result<Column> {
    let rows = operands.iter().map(Column::len).find(|&len| len != 1).unwrap_or(1);
    let readers: Vec<_> =
        operands.iter().map(|column| (Reader::of(column), column.len() > 1)).collect();
    let is_same = |a: &Value<'_>, b: &Value<'_>| match (a, b) {
        (Value::Text(a), Value::Text(b)) => std::ptr::eq(*a, *b) || a == b,
        _ => a.to_bits() == b.to_bits() && a.is_null() == b.is_null(),
    };
    let (mut values, mut before) = (Vec::new(), Vec::new());
    let (mut results, mut result_of_row) = (Vec::new(), Vec::with_capacity(rows));
    for row in 0..rows {
        values.clear();
        values.extend(
            readers.iter().map(|(reader, varies)| reader.get(if *varies { row } else { 0 })),
        );
        if row == 0 || !values.iter().zip(&before).all(|(a, b)| is_same(a, b)) {
            results.push(compute(&values)?);
        }
        result_of_row.push(results.len() as u32 - 1);
        std::mem::swap(&mut values, &mut before);
    }
    let distinct = column_of(ty, results.iter().map(Scalar::value));
    if results.len() == rows { Ok(distinct) } else { distinct.take_slice(&result_of_row).or_bug() }
}

fn numbers<T: ArrowPrimitiveType>(
    column: &Column,
    ty: Type,
    convert: impl Fn(i64) -> T::Native,
) -> Result<ArrayRef> {
    let array: PrimitiveArray<T> =
        column.i64().or_bug()?.iter().map(|number| number.map(&convert)).collect();
    Ok(Arc::new(array.with_data_type(arrow_type(ty))))
}

/// A column of the type `ty` as an array of the type that results give it.
fn to_arrow(column: &Column, ty: Ty, shown: Type) -> Result<ArrayRef> {
    match (ty, shown) {
        (Ty::Null, _) => Ok(arrow_array::new_null_array(&arrow_type(shown), column.len())),
        (Ty::Bool, _) => {
            Ok(Arc::new(column.bool().or_bug()?.iter().collect::<arrow_array::BooleanArray>()))
        }
        (Ty::Text, _) => {
            Ok(Arc::new(column.str().or_bug()?.iter().collect::<arrow_array::StringArray>()))
        }
        (Ty::Float, _) => Ok(Arc::new(column.f64().or_bug()?.iter().collect::<Float64Array>())),
        (Ty::Decimal(_), _) => numbers::<Float64Type>(column, shown, |digits| {
            ty.result_value(Value::Int(digits)).as_f64().unwrap_or_default()
        }),
        (Ty::Date, _) => numbers::<Date32Type>(column, shown, |days| days as i32),
        (Ty::Timestamp, _) => numbers::<TimestampMicrosecondType>(column, shown, i64::from),
        (_, Type::Int) => numbers::<Int32Type>(column, shown, |number| number as i32),
        _ => numbers::<Int64Type>(column, shown, i64::from),
    }
}

/// The rows of a result, in batches of a bounded size.
pub(super) fn record_batches(
    rows: &DataFrame,
    types: &[Ty],
    headings: &[Heading],
) -> Result<Vec<RecordBatch>> {
    let schema = arrow_schema(headings);
    let has_room = |rows: &DataFrame| {
        let bytes = |texts: &StringChunked| {
            texts.downcast_iter().map(|chunk| chunk.total_bytes_len()).sum::<usize>()
        };
        rows.columns()
            .iter()
            .filter_map(Column::try_str)
            .all(|texts| bytes(texts) <= BATCH_TEXT_BYTES)
    };
    let (mut batches, mut start) = (Vec::new(), 0);
    while start < rows.height() {
        let mut some = rows.slice(start as i64, BATCH_ROWS);
        while !has_room(&some) && some.height() > 1 {
            some = some.head(Some(some.height() / 2));
        }
        let array =
            |at: usize| to_arrow(frame::get(&some, &frame::name(at))?, types[at], headings[at].ty);
        let arrays = (0..types.len()).map(array).collect::<Result<_>>()?;
        batches.push(RecordBatch::try_new(schema.clone(), arrays).doing("build a batch")?);
        start += some.height();
    }
    Ok(batches)
}
