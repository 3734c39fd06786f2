//! One column of one row group, encoded by itself so that any core can do it.

use super::indexed::Indexed;
use crate::base::error::{Doing, Result};
use crate::base::locked;
use crate::lake::run_group::repeats;
use crate::schema::{Type, Value};
use crate::table::Heading;
use crate::table::cells::Cells;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef};
use bytes::Bytes;
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::writer::{
    ColumnCloseResult, ColumnWriter, ColumnWriterImpl, get_column_writer,
};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};
use std::iter::repeat_n;
use std::sync::{Arc, Mutex};

const ENCODE: &str = "encode a column";
/// Numbers that repeat for this many rows on average are smaller and quicker in a dictionary.
const LONG_SPAN_ROWS: usize = 8;

pub(crate) struct Chunk {
    pub bytes: Bytes,
    pub close: ColumnCloseResult,
}

pub(crate) struct Encoder {
    pub schema: SchemaDescriptor,
    pub properties: WriterPropertiesPtr,
}

impl Encoder {
    /// Encodes a plain array, or a run-end array of a [`RunGroup`](crate::lake::run_group::RunGroup).
    pub fn encode(&self, heading: &Heading, array: &ArrayRef) -> Result<Chunk> {
        let (values, rows) = match (repeats(array), heading.ty) {
            (Some(repeats), _) => repeats,
            (None, Type::Float) => {
                let floats = array.as_primitive::<Float64Type>();
                let bits = floats.values().iter().map(|number| number.to_bits());
                return self.numbers(heading, array, bits);
            }
            (None, Type::Int) => {
                let integers = array.as_primitive::<Int32Type>();
                let bits = integers.values().iter().map(|&number| number as u64);
                return self.numbers(heading, array, bits);
            }
            (None, Type::Bool) => {
                let bits = array.as_boolean().values().iter().map(u64::from);
                return self.numbers(heading, array, bits);
            }
            (None, _) => (array.clone(), vec![1; array.len()]),
        };
        let cells = Cells::from_array(&values).unwrap_or(Cells::Nulls);
        let spans: Vec<_> = (0..values.len())
            .map(|place| cells.get(place))
            .zip(rows)
            .collect();
        self.repeated(heading, &spans)
    }

    /// Encodes values that each stand for a number of rows.
    pub fn repeated(&self, heading: &Heading, spans: &[(Value<'_>, usize)]) -> Result<Chunk> {
        let rows: usize = spans.iter().map(|(_, rows)| rows).sum();
        let has_long_spans = rows >= LONG_SPAN_ROWS * spans.len();
        if heading.ty == Type::Text || heading.ty != Type::Bool && has_long_spans {
            return self.with_dictionary(heading, Indexed::of_spans(heading.ty, spans));
        }
        let stretches = spans.iter().map(|&(value, rows)| (!value.is_null(), rows));
        let known = spans
            .iter()
            .filter_map(|&(value, rows)| Some(repeat_n(value.to_bits()?, rows)));
        self.row_by_row(heading, stretches, known)
    }

    /// Encodes a column with a value for each row. `bits` has one for the null rows too.
    fn numbers(
        &self,
        heading: &Heading,
        array: &ArrayRef,
        bits: impl Iterator<Item = u64>,
    ) -> Result<Chunk> {
        let mut bits: Vec<_> = bits.collect();
        let mut stretches = vec![(true, array.len())];
        if let Some(validity) = array.nulls() {
            let has_value: Vec<_> = validity.iter().collect();
            stretches = has_value
                .chunk_by(|a, b| a == b)
                .map(|same| (same[0], same.len()))
                .collect();
            bits = validity.valid_indices().map(|row| bits[row]).collect();
        }
        if heading.ty != Type::Bool
            && self
                .properties
                .dictionary_enabled(&heading.name.as_str().into())
        {
            return self.with_dictionary(heading, Indexed::of_rows(heading.ty, stretches, &bits));
        }
        self.row_by_row(
            heading,
            stretches.into_iter(),
            std::iter::once(bits.into_iter()),
        )
    }

    fn with_dictionary(&self, heading: &Heading, column: Indexed) -> Result<Chunk> {
        let mut pages = Pages::new();
        let close = column
            .write(self.column(heading)?, &mut pages)
            .doing(ENCODE)?;
        pages.into_chunk(close)
    }

    /// Through parquet's writer, for anything but text. `stretches` say which rows are not null,
    /// and `values` has the bits of those.
    fn row_by_row(
        &self,
        heading: &Heading,
        stretches: impl Iterator<Item = (bool, usize)>,
        values: impl Iterator<Item = impl Iterator<Item = u64>>,
    ) -> Result<Chunk> {
        let mut levels = Vec::new();
        for (has_value, rows) in stretches {
            levels.extend(repeat_n(i16::from(has_value), rows));
        }
        let pages = Pages::new();
        let mut writer = get_column_writer(
            self.column(heading)?,
            self.properties.clone(),
            Box::new(pages.clone()),
        );
        let written = match &mut writer {
            ColumnWriter::BoolColumnWriter(to) => write(to, &levels, values, |bits| bits != 0),
            ColumnWriter::Int32ColumnWriter(to) => write(to, &levels, values, |bits| bits as i32),
            ColumnWriter::Int64ColumnWriter(to) => write(to, &levels, values, |bits| bits as i64),
            ColumnWriter::DoubleColumnWriter(to) => write(to, &levels, values, f64::from_bits),
            _ => Err(ParquetError::General("the column is text".to_owned())),
        };
        pages.into_chunk(written.and_then(|()| writer.close()).doing(ENCODE)?)
    }

    fn column(&self, heading: &Heading) -> Result<ColumnDescPtr> {
        let column = self
            .schema
            .columns()
            .iter()
            .find(|column| column.name() == heading.name);
        let missing = || ParquetError::General(format!("no column {}", heading.name));
        column.cloned().ok_or_else(missing).doing(ENCODE)
    }
}

fn write<T: DataType>(
    writer: &mut ColumnWriterImpl<'_, T>,
    levels: &[i16],
    values: impl Iterator<Item = impl Iterator<Item = u64>>,
    physical: impl Fn(u64) -> T::T,
) -> ParquetResult<()> {
    let mut column = Vec::with_capacity(levels.len());
    for span in values {
        column.extend(span.map(&physical));
    }
    writer.write_batch(&column, Some(levels), None).map(drop)
}

/// A chunk's pages in memory. Shared, since parquet's writer does not hand back what it writes to.
#[derive(Clone)]
struct Pages(Arc<Mutex<TrackedWrite<Vec<u8>>>>);

impl Pages {
    fn new() -> Self {
        Self(Arc::new(Mutex::new(TrackedWrite::new(Vec::new()))))
    }

    fn into_chunk(self, close: ColumnCloseResult) -> Result<Chunk> {
        let written = std::mem::replace(&mut *locked(&self.0), TrackedWrite::new(Vec::new()));
        Ok(Chunk {
            bytes: written.into_inner().doing(ENCODE)?.into(),
            close,
        })
    }
}

impl PageWriter for Pages {
    fn write_page(&mut self, page: CompressedPage) -> ParquetResult<PageWriteSpec> {
        SerializedPageWriter::new(&mut *locked(&self.0)).write_page(page)
    }

    fn close(&mut self) -> ParquetResult<()> {
        Ok(())
    }
}
