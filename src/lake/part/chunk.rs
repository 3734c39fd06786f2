//! One column of one row group, encoded by itself so that any core can do it.

use super::repeats;
use crate::base::error::{Doing, Result};
use crate::base::locked;
use crate::schema::{Spec, Type, Value};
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
use std::sync::{Arc, Mutex};

/// The values that parquet's writer is given at once.
pub(super) const BATCH: usize = 1 << 13;
const ENCODE: &str = "encode a column";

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
            let pages = Pages::new();
            let close = repeats::write(self.column(spec)?, spans, Box::new(pages.clone()));
            return pages.into_chunk(close.doing(ENCODE)?);
        }
        let mut column = self.open(spec)?;
        column.add(spans.iter().flat_map(|&(value, rows)| std::iter::repeat_n(value, rows)))?;
        column.close()
    }

    pub fn open(&self, spec: &Spec) -> Result<OpenColumn> {
        let pages = Pages::new();
        let writer =
            get_column_writer(self.column(spec)?, self.properties.clone(), Box::new(pages.clone()));
        Ok(OpenColumn { writer, pages })
    }

    fn column(&self, spec: &Spec) -> Result<ColumnDescPtr> {
        let column = self.schema.columns().iter().find(|column| column.name() == spec.name);
        let missing = || ParquetError::General(format!("no column {}", spec.name));
        column.cloned().ok_or_else(missing).doing(ENCODE)
    }
}

/// A column of anything but text, which takes a value for each row.
pub(super) struct OpenColumn {
    writer: ColumnWriter<'static>,
    pages: Pages,
}

impl OpenColumn {
    pub fn add<'a>(&mut self, values: impl Iterator<Item = Value<'a>>) -> Result<()> {
        let written = match &mut self.writer {
            ColumnWriter::BoolColumnWriter(writer) => write(writer, values, |value| match value {
                Value::Bool(value) => Some(value),
                _ => None,
            }),
            ColumnWriter::Int32ColumnWriter(writer) => write(writer, values, |value| match value {
                Value::Int(value) => Some(value as i32),
                Value::Date(days) => Some(days),
                _ => None,
            }),
            ColumnWriter::Int64ColumnWriter(writer) => write(writer, values, |value| match value {
                Value::Timestamp(micros) => Some(micros),
                _ => None,
            }),
            ColumnWriter::DoubleColumnWriter(writer) => write(writer, values, Value::as_f64),
            _ => Err(ParquetError::General("the column is text".to_owned())),
        };
        written.doing(ENCODE)
    }

    pub fn close(self) -> Result<Chunk> {
        self.pages.into_chunk(self.writer.close().doing(ENCODE)?)
    }
}

fn write<'a, T: DataType>(
    writer: &mut ColumnWriterImpl<'_, T>,
    values: impl Iterator<Item = Value<'a>>,
    physical: impl Fn(Value<'a>) -> Option<T::T>,
) -> ParquetResult<()> {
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
    writer.write_batch(&present, Some(&levels), None).map(drop)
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
        Ok(Chunk { bytes: written.into_inner().doing(ENCODE)?.into(), close })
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
