//! One column of one row group, encoded by itself so that any core can do it.

use super::repeats;
use crate::base::error::{Doing, Result};
use crate::schema::{Spec, Type, Value};
use bytes::Bytes;
use parquet::column::page::PageWriter;
use parquet::column::writer::{
    ColumnCloseResult, ColumnWriter, ColumnWriterImpl, get_column_writer,
};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

/// The values that parquet's writer is given at once.
pub(super) const BATCH: usize = 1 << 13;

pub(super) struct Chunk {
    pub bytes: Bytes,
    pub close: ColumnCloseResult,
}

pub(super) struct Encoder {
    pub schema: SchemaDescriptor,
    pub properties: WriterPropertiesPtr,
}

impl Encoder {
    /// Encodes values that each stand for a number of rows.
    pub fn repeated(&self, spec: &Spec, spans: &[(Value<'_>, usize)]) -> Result<Chunk> {
        let rows: usize = spans.iter().map(|(_, rows)| rows).sum();
        if spec.ty == Type::Text || spec.ty != Type::Bool && rows >= 8 * spans.len() {
            return self.chunk(spec, |column, pages| repeats::write(column, spans, pages));
        }
        self.plain(spec, spans.iter().flat_map(|&(value, rows)| std::iter::repeat_n(value, rows)))
    }

    /// Encodes anything but text, a value for each row.
    pub fn plain<'a>(&self, spec: &Spec, values: impl Iterator<Item = Value<'a>>) -> Result<Chunk> {
        self.chunk(spec, |column, pages| {
            match get_column_writer(column, self.properties.clone(), pages) {
                ColumnWriter::BoolColumnWriter(writer) => {
                    write(writer, values, |value| match value {
                        Value::Bool(value) => Some(value),
                        _ => None,
                    })
                }
                ColumnWriter::Int32ColumnWriter(writer) => {
                    write(writer, values, |value| match value {
                        Value::Int(value) => Some(value as i32),
                        Value::Date(days) => Some(days),
                        _ => None,
                    })
                }
                ColumnWriter::Int64ColumnWriter(writer) => {
                    write(writer, values, |value| match value {
                        Value::Timestamp(micros) => Some(micros),
                        _ => None,
                    })
                }
                ColumnWriter::DoubleColumnWriter(writer) => write(writer, values, Value::as_f64),
                _ => Err(ParquetError::General(format!("{} is text", spec.name))),
            }
        })
    }

    fn chunk(
        &self,
        spec: &Spec,
        write: impl FnOnce(ColumnDescPtr, Box<dyn PageWriter + '_>) -> ParquetResult<ColumnCloseResult>,
    ) -> Result<Chunk> {
        let encode = || {
            let column = self.schema.columns().iter().find(|column| column.name() == spec.name);
            let column =
                column.ok_or_else(|| ParquetError::General(format!("no column {}", spec.name)))?;
            let mut sink = TrackedWrite::new(Vec::new());
            let close = write(column.clone(), Box::new(SerializedPageWriter::new(&mut sink)))?;
            Ok::<_, ParquetError>(Chunk { bytes: sink.into_inner()?.into(), close })
        };
        encode().doing("encode a column")
    }
}

fn write<'a, T: DataType>(
    mut writer: ColumnWriterImpl<'_, T>,
    values: impl Iterator<Item = Value<'a>>,
    physical: impl Fn(Value<'a>) -> Option<T::T>,
) -> ParquetResult<ColumnCloseResult> {
    // A batch at a time, which stays in the processor's cache.
    let (mut present, mut levels) = (Vec::with_capacity(BATCH), Vec::with_capacity(BATCH));
    values.map(physical).try_for_each(|value| {
        levels.push(i16::from(value.is_some()));
        present.extend(value);
        if levels.len() == BATCH {
            writer.write_batch(&present, Some(&levels), None)?;
            present.clear();
            levels.clear();
        }
        Ok::<_, ParquetError>(())
    })?;
    writer.write_batch(&present, Some(&levels), None)?;
    writer.close()
}
