//! Arrow arrays into the engine, and its frames out as a [`Table`].

use super::frame::Frame;
use super::vector::{Builder, Spread, Vector};
use crate::base::error::Result;
use crate::query::plan::Ty;
use crate::schema::Value;
use crate::table::cells::Cells;
use crate::table::rows::Batcher;
use crate::table::{BATCH_ROWS, Heading, Table};
use arrow_array::cast::AsArray;
use arrow_array::types::{self as arrow_types, ArrowPrimitiveType};
use arrow_array::{Array, ArrayRef, StringViewArray};
use arrow_schema::{DataType, TimeUnit};
use foldhash::HashMap;
use polars::prelude::{Float64Chunked, Int64Chunked, IntoSeries, PlSmallStr};
use polars_arrow::bitmap::Bitmap;
use rayon::prelude::*;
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

fn validity(array: &dyn Array) -> Option<Bitmap> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0)?;
    Some(Bitmap::from_u8_slice(nulls.inner().sliced().as_slice(), array.len()))
}

fn integers<T: ArrowPrimitiveType>(array: &ArrayRef, convert: impl Fn(T::Native) -> i64) -> Vector {
    let values = array.as_primitive::<T>().values().iter().map(|&value| convert(value)).collect();
    Vector::new(
        Int64Chunked::from_vec_validity(PlSmallStr::EMPTY, values, validity(array)).into_series(),
        Spread::Each,
    )
}

fn floats(array: &ArrayRef, values: Vec<f64>) -> Vector {
    Vector::new(
        Float64Chunked::from_vec_validity(PlSmallStr::EMPTY, values, validity(array)).into_series(),
        Spread::Each,
    )
}

/// `array` must have a [`type_of`].
pub(super) fn vector(array: &ArrayRef, ty: Ty) -> Vector {
    use arrow_types::*;
    match array.data_type() {
        DataType::Float64 => floats(array, array.as_primitive::<Float64Type>().values().to_vec()),
        DataType::Float32 => floats(
            array,
            array
                .as_primitive::<Float32Type>()
                .values()
                .iter()
                .map(|&value| value.into())
                .collect(),
        ),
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
        DataType::Utf8View => texts(array.as_string_view()),
        DataType::Boolean if array.null_count() == 0 => {
            let mut truths = vec![0; array.len()];
            for row in array.as_boolean().values().set_indices() {
                truths[row] = 1;
            }
            let values = Vector::of(Ty::Bool, [Value::Bool(false), Value::Bool(true)]).values;
            Vector::new(values, Spread::By(Arc::new(truths)))
        }

        _ => {
            let cells = Cells::of(array).unwrap_or(Cells::Nulls);
            Vector::of(ty, (0..array.len()).map(|row| cells.get(row)))
        }
    }
}

/// Rows that come from one entry of a Parquet dictionary have equal views, so each text is copied
/// once and none is compared.
fn texts(array: &StringViewArray) -> Vector {
    let mut values = Builder::new(Ty::Text, 16);
    let mut known = HashMap::<Option<u128>, u32>::default();
    let mut last = None;
    let mut places = Vec::with_capacity(array.len());
    for (row, &view) in array.views().iter().enumerate() {
        let view = array.is_valid(row).then_some(view);
        let place = match last {
            Some((last_view, place)) if last_view == view => place,
            _ => {
                let count = known.len() as u32;
                *known.entry(view).or_insert_with(|| {
                    values.push(view.map_or(Value::Null, |_| Value::Text(array.value(row))));
                    count
                })
            }
        };
        last = Some((view, place));
        places.push(place);
    }
    Vector::new(values.finish(), Spread::By(Arc::new(places)))
}

pub(super) fn table(frames: &[Frame], types: &[Ty], headings: Vec<Heading>) -> Result<Table> {
    let pieces: Vec<_> = frames
        .iter()
        .flat_map(|frame| (0..frame.rows).step_by(BATCH_ROWS).map(move |start| (frame, start)))
        .collect();
    let convert = |&(frame, start): &(&Frame, usize)| {
        let readers = (0..types.len())
            .map(|at| Ok(frame.column(at)?.reader()))
            .collect::<Result<Vec<_>>>()?;
        let mut batcher = Batcher::new(&headings);
        for row in start..frame.rows.min(start + BATCH_ROWS) {
            batcher.push_row(
                readers.iter().zip(types).map(|(reader, ty)| ty.result_value(reader.get(row))),
            )?;
        }
        batcher.finish()
    };
    let batches = pieces.par_iter().map(convert).collect::<Result<Vec<_>>>()?;
    Ok(Table::new(headings, batches.concat()))
}
