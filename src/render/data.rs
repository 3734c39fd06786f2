//! The formats for programs. Rows are encoded in parallel, a bounded number at a time.

use super::{Format, WRITE};
use crate::batch;
use crate::base::error::{Doing, Error, Result};
use crate::schema::{Type, Value};
use crate::table::Grid;
use arrow_ipc::writer::FileWriter;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;
use std::io::{self, Write};
use std::ops::Range;

const TEXT_ROWS: usize = 1024;

type Out<'a> = &'a mut (dyn Write + Send);

enum Sink<'a> {
    Csv(Out<'a>),
    Json { out: Out<'a>, is_array: bool },
    Parquet(Box<ArrowWriter<Out<'a>>>),
    Arrow(Box<FileWriter<Out<'a>>>),
}

/// Writes one table, whose rows may come in several grids.
pub(crate) struct Writer<'a> {
    columns: &'a [(String, Type)],
    sink: Sink<'a>,
    rows: usize,
}

impl<'a> Writer<'a> {
    pub fn new(format: Format, columns: &'a [(String, Type)], out: Out<'a>) -> Result<Self> {
        let schema = batch::arrow_schema(columns.iter().map(|(name, ty)| (name.as_str(), *ty)));
        let sink = match format {
            Format::Csv => {
                let header = csv(0..1, columns.len(), |_, at| Value::Text(&columns[at].0));
                out.write_all(&header.doing(WRITE)?).doing(WRITE)?;
                Sink::Csv(out)
            }
            Format::Json | Format::Jsonl => Sink::Json { out, is_array: format == Format::Json },
            Format::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::ZSTD(ZstdLevel::default()));
                Sink::Parquet(Box::new(
                    ArrowWriter::try_new(out, schema, Some(properties.build())).doing(WRITE)?,
                ))
            }
            Format::Arrow => Sink::Arrow(Box::new(FileWriter::try_new(out, &schema).doing(WRITE)?)),
            Format::Table | Format::Markdown => {
                return Err(Error::usage("this format is for reading, not for whole tables")
                    .with_hint(
                        "choose parquet, arrow, csv, jsonl or json; to look at \
                         threads, try ovq \"from threads top 20\"",
                    ));
            }
        };
        Ok(Self { columns, sink, rows: 0 })
    }

    pub fn append(&mut self, grid: &dyn Grid) -> Result<()> {
        let (columns, before) = (self.columns, self.rows);
        self.rows += grid.len();
        let batch = |rows| batch::build(columns, rows, |row, at| grid.cell(row, at)).doing(WRITE);
        match &mut self.sink {
            Sink::Csv(out) => {
                let encode =
                    |rows| csv(rows, columns.len(), |row, at| grid.cell(row, at)).doing(WRITE);
                in_order(grid, TEXT_ROWS, encode, |text| out.write_all(&text).doing(WRITE))
            }
            Sink::Json { out, is_array } => {
                let is_array = *is_array;
                let frame = |row| match (is_array, before + row) {
                    (false, _) => ("", "\n"),
                    (true, 0) => ("[\n", ""),
                    (true, _) => (",\n", ""),
                };
                let encode = |rows| json(rows, columns, grid, frame).doing(WRITE);
                in_order(grid, TEXT_ROWS, encode, |text| out.write_all(&text).doing(WRITE))
            }
            Sink::Parquet(writer) => {
                in_order(grid, batch::ROWS, batch, |batch| writer.write(&batch).doing(WRITE))
            }
            Sink::Arrow(writer) => {
                in_order(grid, batch::ROWS, batch, |batch| writer.write(&batch).doing(WRITE))
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Json { out, is_array: true } => {
                out.write_all(if self.rows == 0 { b"[]\n" } else { b"\n]\n" }).doing(WRITE)
            }
            Sink::Csv(_) | Sink::Json { .. } => Ok(()),
            Sink::Parquet(writer) => writer.close().map(drop).doing(WRITE),
            Sink::Arrow(mut writer) => writer.finish().doing(WRITE),
        }
    }
}

fn in_order<T: Send>(
    grid: &dyn Grid,
    rows: usize,
    encode: impl Fn(Range<usize>) -> Result<T> + Sync,
    mut write: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let pieces: Vec<_> =
        (0..grid.len()).step_by(rows).map(|start| start..grid.len().min(start + rows)).collect();
    for window in pieces.chunks(2 * rayon::current_num_threads()) {
        let encoded: Vec<_> = window.par_iter().cloned().map(&encode).collect::<Result<_>>()?;
        encoded.into_iter().try_for_each(&mut write)?;
    }
    Ok(())
}

fn csv<'v>(
    rows: Range<usize>,
    width: usize,
    cell: impl Fn(usize, usize) -> Value<'v>,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let (mut record, mut field) = (csv::ByteRecord::new(), Vec::new());
    for row in rows {
        record.clear();
        for at in 0..width {
            field.clear();
            match cell(row, at) {
                Value::Text(text) if starts_formula(text) => write!(field, "'{text}")?,
                Value::Text(text) => field.extend(text.as_bytes()),
                value => write!(field, "{value}")?,
            }
            record.push_field(&field);
        }
        writer.write_byte_record(&record)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn starts_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// `frame` gives what stands before and after a row's object.
fn json(
    rows: Range<usize>,
    columns: &[(String, Type)],
    grid: &dyn Grid,
    frame: impl Fn(usize) -> (&'static str, &'static str),
) -> io::Result<Vec<u8>> {
    let keys =
        columns.iter().map(|(name, _)| serde_json::to_vec(name)).collect::<Result<Vec<_>, _>>()?;
    let mut out = Vec::new();
    for row in rows {
        let (before, after) = frame(row);
        write!(out, "{before}{{")?;
        for (at, key) in keys.iter().enumerate() {
            out.extend((at > 0).then_some(b','));
            out.extend(key);
            out.push(b':');
            match grid.cell(row, at) {
                Value::Null => out.extend(b"null"),
                Value::Text(text) => serde_json::to_writer(&mut out, text)?,
                Value::Float(number) => serde_json::to_writer(&mut out, &number)?,
                time @ (Value::Date(_) | Value::Timestamp(_)) => write!(out, "\"{time}\"")?,
                plain => write!(out, "{plain}")?,
            }
        }
        write!(out, "}}{after}")?;
    }
    Ok(out)
}
