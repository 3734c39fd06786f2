//! The formats for programs. Text is encoded in parallel, a few batches at a time.

use super::{Format, WRITE};
use crate::base::error::{Doing, Error, Result};
use crate::lake::part;
use crate::schema::Value;
use crate::table::cells::{Cells, type_of};
use crate::table::{Batches, arrow_schema};
use arrow_array::{Array, RecordBatch};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{DataType, Field, FieldRef};
use rayon::prelude::*;
use std::io::{self, Write};
use std::sync::Arc;

/// The rows that one thread turns into text at once.
const TEXT_ROWS: usize = 1024;

type Out<'a> = &'a mut (dyn Write + Send);

pub(crate) fn write(table: Batches, format: Format, out: Out<'_>) -> Result<()> {
    let names: Vec<_> = table
        .headings
        .iter()
        .map(|heading| heading.name.clone())
        .collect();
    match format {
        Format::Parquet => part::write_batches(table, out),
        Format::Arrow => arrow(table, out),
        Format::Csv => {
            let header = csv(0..1, names.len(), |_, at| Value::Text(&names[at])).doing(WRITE)?;
            out.write_all(&header).doing(WRITE)?;
            text(table, out, |piece| {
                csv(0..piece.rows, names.len(), |row, at| {
                    piece.columns[at].get(row)
                })
            })
            .map(drop)
        }
        Format::Jsonl => text(table, out, |piece| json(piece, &names, |_| ("", "\n"))).map(drop),
        Format::Json => {
            let frame = |row| if row == 0 { ("[\n", "") } else { (",\n", "") };
            let rows = text(table, out, |piece| json(piece, &names, frame))?;
            out.write_all(if rows == 0 { b"[]\n" } else { b"\n]\n" })
                .doing(WRITE)
        }
        Format::Table | Format::Markdown => {
            let hint = "choose parquet, arrow, csv, jsonl or json; \
                to look at threads, try ovq \"from threads top 20\"";
            Err(Error::usage("this format is for reading, not for whole tables").with_hint(hint))
        }
    }
}

fn arrow(table: Batches, out: Out<'_>) -> Result<()> {
    let mut writer =
        arrow_ipc::writer::FileWriter::try_new(out, &arrow_schema(&table.headings)).doing(WRITE)?;
    for batch in table.batches {
        writer.write(&batch?).doing(WRITE)?;
    }
    writer.finish().doing(WRITE)
}

/// Some rows of a table.
struct Piece {
    first_row: usize,
    rows: usize,
    columns: Vec<Cells>,
    batch: RecordBatch,
}

impl Piece {
    fn new(batch: &RecordBatch, first_row: usize) -> Self {
        let columns = batch.columns().iter().map(Cells::or_text).collect();
        Self {
            first_row,
            rows: batch.num_rows(),
            columns,
            batch: batch.clone(),
        }
    }
}

/// Writes what `encode` makes of each piece, in order, and returns the number of rows.
fn text(
    table: Batches,
    out: Out<'_>,
    encode: impl Fn(&Piece) -> io::Result<Vec<u8>> + Sync,
) -> Result<usize> {
    let mut flush = |pieces: &mut Vec<Piece>| {
        let texts: Vec<_> = pieces
            .par_drain(..)
            .map(|piece| encode(&piece))
            .collect::<io::Result<_>>()?;
        texts.iter().try_for_each(|text| out.write_all(text))
    };
    let (mut pieces, mut rows) = (Vec::new(), 0);
    for batch in table.batches {
        let batch = batch?;
        for start in (0..batch.num_rows()).step_by(TEXT_ROWS) {
            let slice = batch.slice(start, TEXT_ROWS.min(batch.num_rows() - start));
            pieces.push(Piece::new(&slice, rows));
            rows += slice.num_rows();
        }
        if pieces.len() >= 2 * rayon::current_num_threads() {
            flush(&mut pieces).doing(WRITE)?;
        }
    }
    flush(&mut pieces).doing(WRITE)?;
    Ok(rows)
}

fn csv<'v>(
    rows: std::ops::Range<usize>,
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
    piece: &Piece,
    names: &[String],
    frame: impl Fn(usize) -> (&'static str, &'static str),
) -> io::Result<Vec<u8>> {
    let keys = names
        .iter()
        .map(serde_json::to_vec)
        .collect::<Result<Vec<_>, _>>()?;
    // SQL's lists, structs and long decimals are no text in JSON.
    let options = EncoderOptions::default().with_explicit_nulls(true);
    let mut columns = Vec::new();
    for array in piece.batch.columns() {
        let field = with_text_keys(&Field::new("", array.data_type().clone(), true));
        let array = arrow_cast::cast(array, field.data_type()).map_err(io::Error::other)?;
        columns.push((field, array));
    }
    let mut foreign = Vec::new();
    for (field, array) in &columns {
        let encoder = type_of(field.data_type())
            .is_none()
            .then(|| make_encoder(field, array, &options));
        foreign.push(encoder.transpose().map_err(io::Error::other)?);
    }
    let mut out = Vec::new();
    for row in 0..piece.rows {
        let (before, after) = frame(piece.first_row + row);
        write!(out, "{before}{{")?;
        for (at, (key, column)) in keys.iter().zip(&piece.columns).enumerate() {
            if at > 0 {
                out.push(b',');
            }
            out.extend(key);
            out.push(b':');
            match column.get(row) {
                Value::Null => out.extend(b"null"),
                _ if let Some(encoder) = &mut foreign[at] => encoder.encode(row, &mut out),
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

/// `field`, with text as the type of the keys of every map in it. JSON has no other keys.
fn with_text_keys(field: &Field) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::List(item) => DataType::List(with_text_keys(item)),
        DataType::Struct(members) => DataType::Struct(
            members
                .iter()
                .map(|member| with_text_keys(member))
                .collect(),
        ),
        DataType::Map(entries, is_sorted) if let DataType::Struct(pair) = entries.data_type() => {
            let key = Arc::new(Field::new(pair[0].name(), DataType::Utf8, false));
            let pair = vec![key, with_text_keys(&pair[1])];
            let entries = Field::new_struct(entries.name(), pair, false);
            DataType::Map(Arc::new(entries), *is_sorted)
        }
        other => other.clone(),
    };
    Arc::new(field.clone().with_data_type(data_type))
}
