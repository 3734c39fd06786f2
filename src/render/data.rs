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

/// So many pieces for each thread are gathered before they are encoded, to keep all threads busy.
const PIECES_A_THREAD: usize = 2;

type Out<'a> = &'a mut (dyn Write + Send);

pub(crate) fn write(table: Batches, format: Format, out: Out<'_>) -> Result<()> {
    match format {
        Format::Parquet => part::write_batches(table, out),
        Format::Arrow => write_arrow(table, out),
        Format::Csv => write_csv(table, out),
        Format::Jsonl => write_json(table, JsonLayout::Lines, out),
        Format::Json => write_json(table, JsonLayout::Array, out),
        Format::Table | Format::Markdown => {
            let hint = "choose parquet, arrow, csv, jsonl or json; \
                to look at threads, try ovq \"from threads top 20\"";
            Err(Error::usage("this format is for reading, not for whole tables").with_hint(hint))
        }
    }
}

fn write_arrow(table: Batches, out: Out<'_>) -> Result<()> {
    let schema = arrow_schema(&table.headings);
    let mut writer = arrow_ipc::writer::FileWriter::try_new(out, &schema).doing(WRITE)?;
    for batch in table.batches {
        writer.write(&batch?).doing(WRITE)?;
    }
    writer.finish().doing(WRITE)
}

/// Some rows of a table, which one thread turns into text.
struct Piece {
    /// The index of its first row in the whole table.
    first_row: usize,
    batch: RecordBatch,
    columns: Vec<Cells>,
}

impl Piece {
    fn new(batch: RecordBatch, first_row: usize) -> Self {
        Self {
            first_row,
            columns: batch.columns().iter().map(Cells::or_text).collect(),
            batch,
        }
    }
}

/// Writes the text that `encode` makes of each piece, in order. Returns the number of rows.
fn write_pieces(
    table: Batches,
    out: Out<'_>,
    encode: impl Fn(&Piece) -> io::Result<Vec<u8>> + Sync,
) -> Result<usize> {
    let mut pieces = Vec::new();
    let mut rows = 0;
    for batch in table.batches {
        let batch = batch?;
        for start in (0..batch.num_rows()).step_by(TEXT_ROWS) {
            let len = TEXT_ROWS.min(batch.num_rows() - start);
            pieces.push(Piece::new(batch.slice(start, len), rows));
            rows += len;
        }
        if pieces.len() >= PIECES_A_THREAD * rayon::current_num_threads() {
            drain_pieces(&mut pieces, out, &encode).doing(WRITE)?;
        }
    }
    drain_pieces(&mut pieces, out, &encode).doing(WRITE)?;
    Ok(rows)
}

/// Encodes the `pieces` in parallel, and writes them in order.
fn drain_pieces(
    pieces: &mut Vec<Piece>,
    out: Out<'_>,
    encode: &(impl Fn(&Piece) -> io::Result<Vec<u8>> + Sync),
) -> io::Result<()> {
    let texts: Vec<_> = pieces
        .par_drain(..)
        .map(|piece| encode(&piece))
        .collect::<io::Result<_>>()?;
    texts.iter().try_for_each(|text| out.write_all(text))
}

fn write_csv(table: Batches, out: Out<'_>) -> Result<()> {
    let headings = &table.headings;
    let header = csv_rows(1, headings.len(), |_, column| {
        Value::Text(&headings[column].name)
    });
    out.write_all(&header.doing(WRITE)?).doing(WRITE)?;
    write_pieces(table, out, |piece| {
        let columns = &piece.columns;
        csv_rows(piece.batch.num_rows(), columns.len(), |row, column| {
            columns[column].get(row)
        })
    })?;
    Ok(())
}

/// `cell` gives the value in a row and a column.
fn csv_rows<'v>(
    rows: usize,
    columns: usize,
    cell: impl Fn(usize, usize) -> Value<'v>,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut record = csv::ByteRecord::new();
    let mut field = Vec::new();
    for row in 0..rows {
        record.clear();
        for column in 0..columns {
            field.clear();
            match cell(row, column) {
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

/// Whether a spreadsheet would run `text` as a formula.
fn starts_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

#[derive(Clone, Copy, PartialEq)]
enum JsonLayout {
    Array,
    Lines,
}

fn write_json(table: Batches, layout: JsonLayout, out: Out<'_>) -> Result<()> {
    let keys: Vec<_> = table
        .headings
        .iter()
        .map(|heading| serde_json::to_vec(&heading.name))
        .collect::<Result<_, _>>()
        .doing(WRITE)?;
    let rows = write_pieces(table, out, |piece| json_rows(piece, &keys, layout))?;
    let end = match layout {
        JsonLayout::Lines => "",
        JsonLayout::Array if rows == 0 => "[]\n",
        JsonLayout::Array => "\n]\n",
    };
    out.write_all(end.as_bytes()).doing(WRITE)
}

/// `keys` are the names of the columns, already as JSON.
fn json_rows(piece: &Piece, keys: &[Vec<u8>], layout: JsonLayout) -> io::Result<Vec<u8>> {
    // Arrow encodes the types that only SQL has, such as lists, structs and long decimals.
    let mut foreign_columns = Vec::new();
    for (index, array) in piece.batch.columns().iter().enumerate() {
        if type_of(array.data_type()).is_none() {
            let field = with_text_keys(&Field::new("", array.data_type().clone(), true));
            let array = arrow_cast::cast(array, field.data_type()).map_err(io::Error::other)?;
            foreign_columns.push((index, field, array));
        }
    }
    let options = EncoderOptions::default().with_explicit_nulls(true);
    let mut encoders = Vec::from_iter(keys.iter().map(|_| None));
    for (index, field, array) in &foreign_columns {
        encoders[*index] = Some(make_encoder(field, array, &options).map_err(io::Error::other)?);
    }

    let mut out = Vec::new();
    for row in 0..piece.batch.num_rows() {
        if layout == JsonLayout::Array {
            let is_first = piece.first_row + row == 0;
            out.extend(if is_first { b"[\n" } else { b",\n" });
        }
        out.push(b'{');
        for (index, key) in keys.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.extend(key);
            out.push(b':');
            let value = piece.columns[index].get(row);
            match &mut encoders[index] {
                Some(encoder) if !value.is_null() => encoder.encode(row, &mut out),
                _ => write_json_value(value, &mut out)?,
            }
        }
        out.push(b'}');
        if layout == JsonLayout::Lines {
            out.push(b'\n');
        }
    }
    Ok(out)
}

fn write_json_value(value: Value<'_>, out: &mut Vec<u8>) -> io::Result<()> {
    match value {
        Value::Null => out.extend(b"null"),
        Value::Text(text) => serde_json::to_writer(out, text)?,
        Value::Float(number) => serde_json::to_writer(out, &number)?,
        Value::Date(_) | Value::Timestamp(_) => write!(out, "\"{value}\"")?,
        Value::Bool(_) | Value::Int(_) => write!(out, "{value}")?,
    }
    Ok(())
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
