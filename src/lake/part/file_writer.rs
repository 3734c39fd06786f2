//! Writes every Parquet file of ovq's: with checksums, and so that old readers take it too.

use super::Footer;
use super::chunk::{Chunk, Encoder};
use super::seal::Sealer;
use crate::base::error::{Doing, Result};

use crate::table::{Batches, Heading, arrow_schema};
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;
use std::io::{self, Write};
use std::sync::Arc;

pub(crate) const GROUP_ROWS: usize = 1 << 17;
/// The values that parquet's writer takes at once.
const BATCH: usize = 1 << 13;
const WRITE: &str = "write Parquet";

/// The properties of every file. Page indexes would have to be amended as the statistics are.
pub(crate) fn properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(BATCH)
        .set_data_page_row_count_limit(GROUP_ROWS)
}

/// Writes any table as one file.
pub(crate) fn write_batches(table: Batches, out: impl Write + Send) -> Result<()> {
    let mut file = FileWriter::new(out, &table.headings, properties())?;
    let mut group = file.new_group()?;
    for batch in table.batches {
        group.add(&batch?)?;
        if group.rows >= GROUP_ROWS {
            let full = std::mem::replace(&mut group, file.new_group()?);
            file.append(full.close()?)?;
        }
    }
    if group.rows > 0 {
        file.append(group.close()?)?;
    }
    file.finish(None).map(drop)
}

pub(crate) struct FileWriter<W: Write + Send> {
    writer: SerializedFileWriter<Sealer<W>>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
}

/// A row group that is being encoded from Arrow batches.
pub(crate) struct Group {
    schema: SchemaRef,
    columns: Vec<ArrowColumnWriter>,
    pub rows: usize,
}

impl Group {
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        self.rows += batch.num_rows();
        let mut leaves = Vec::new();
        for (field, array) in self.schema.fields().iter().zip(batch.columns()) {
            leaves.extend(compute_leaves(field, array).doing(WRITE)?);
        }
        let columns = self.columns.par_iter_mut().zip(leaves);
        columns
            .try_for_each(|(column, leaf)| column.write(&leaf))
            .doing(WRITE)
    }

    pub fn close(self) -> Result<Vec<ArrowColumnChunk>> {
        let chunks = self.columns.into_par_iter().map(ArrowColumnWriter::close);
        chunks.collect::<ParquetResult<_>>().doing(WRITE)
    }
}

impl<W: Write + Send> FileWriter<W> {
    pub fn new(out: W, headings: &[Heading], properties: WriterPropertiesBuilder) -> Result<Self> {
        let schema = arrow_schema(headings);
        let root = ArrowSchemaConverter::new()
            .convert(&schema)
            .doing(WRITE)?
            .root_schema_ptr();
        let writer =
            SerializedFileWriter::new(Sealer::new(out), root, Arc::new(properties.build()))
                .doing(WRITE)?;
        let factory = ArrowRowGroupWriterFactory::try_new(&writer, schema.clone()).doing(WRITE)?;
        Ok(Self {
            writer,
            factory,
            schema,
        })
    }

    /// What encodes the columns for [`FileWriter::append_encoded`].
    pub fn encoder(&self) -> Encoder {
        Encoder {
            schema: self.writer.schema_descr().clone(),
            properties: self.writer.properties().clone(),
        }
    }

    /// Adds an entry to the footer.
    pub fn add_note(&mut self, key: &str, value: &str) {
        let entry = KeyValue::new(key.to_owned(), value.to_owned());
        self.writer.append_key_value_metadata(entry);
    }

    pub fn new_group(&self) -> Result<Group> {
        Ok(Group {
            schema: self.schema.clone(),
            columns: self.factory.create_column_writers(0).doing(WRITE)?,
            rows: 0,
        })
    }

    pub fn append(&mut self, chunks: Vec<ArrowColumnChunk>) -> Result<()> {
        let mut group = self.writer.next_row_group().doing(WRITE)?;
        for mut chunk in chunks {
            amend_bounds(chunk.close_mut()).doing(WRITE)?;
            chunk.append_to_row_group(&mut group).doing(WRITE)?;
        }
        group.close().map(drop).doing(WRITE)
    }

    /// Appends a row group whose columns ovq has encoded itself, in any order.
    pub fn append_encoded(&mut self, mut chunks: Vec<Chunk>) -> Result<()> {
        chunks.sort_by_cached_key(|chunk| {
            self.schema
                .index_of(chunk.close.metadata.column_descr().name())
                .ok()
        });
        let mut group = self.writer.next_row_group().doing(WRITE)?;
        for mut chunk in chunks {
            amend_bounds(&mut chunk.close).doing(WRITE)?;
            group
                .append_column(&chunk.bytes, chunk.close)
                .doing(WRITE)?;
        }
        group.close().map(drop).doing(WRITE)
    }

    pub fn finish(mut self, footer: Option<&Footer>) -> Result<W> {
        self.writer.flush().doing(WRITE)?;
        if let Some(footer) = footer {
            self.writer.append_key_value_metadata(footer.entry());
        }
        let checksums = self.writer.inner_mut().end_data();
        self.writer.append_key_value_metadata(checksums);
        let columns = self.writer.schema_descr().num_columns();
        let sealer = self.writer.into_inner().doing(WRITE)?;
        sealer
            .finish(|footer| declare_type_order(footer, columns))
            .doing(WRITE)
    }
}

/// Makes the bounds of floats right under the order of their type, in which NaN has no place and
/// a zero stands for both zeros.
fn amend_bounds(close: &mut ColumnCloseResult) -> ParquetResult<()> {
    let Some(Statistics::Double(found)) = close.metadata.statistics() else {
        return Ok(());
    };
    let mut bounds = found.min_opt().copied().zip(found.max_opt().copied());
    if found.nan_count_opt().unwrap_or(0) > 0
        || bounds.is_some_and(|(min, max)| min.is_nan() || max.is_nan())
    {
        bounds = None;
    }
    let min = bounds.map(|(min, _)| if min == 0.0 { -0.0 } else { min });
    let max = bounds.map(|(_, max)| if max == 0.0 { 0.0 } else { max });
    let amended = Statistics::double(min, max, None, found.null_count_opt(), false);
    close.metadata = close
        .metadata
        .clone()
        .into_builder()
        .set_statistics(amended)
        .build()?;
    Ok(())
}

/// parquet declares floats to be in `IEEE_754_TOTAL_ORDER` and has no setting for it. Readers from
/// before 2026 then refuse the file or drop its statistics. The columns' orders end the footer, in
/// three bytes each, before a stop byte, the footer's length and the magic word.
fn declare_type_order(footer: &mut [u8], columns: usize) -> io::Result<()> {
    const TYPE_ORDER: [u8; 3] = [0x1c, 0, 0];
    const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
    let unexpected = || io::Error::other("the footer does not end with the columns' orders");
    let start = footer
        .len()
        .checked_sub(9 + 3 * columns)
        .ok_or_else(unexpected)?;
    for order in footer[start..start + 3 * columns].as_chunks_mut().0 {
        if ![TYPE_ORDER, TOTAL_ORDER].contains(order) {
            return Err(unexpected());
        }
        *order = TYPE_ORDER;
    }
    Ok(())
}
