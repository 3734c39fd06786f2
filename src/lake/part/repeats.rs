//! Encodes a column whose values repeat over many rows, as three quarters of `threads` do.
//!
//! parquet's writer looks at every row. A dictionary page and run-length encoded indices can be
//! written from the spans alone, in time that does not depend on their length.

use crate::schema::Value;
use foldhash::HashMap;
use parquet::basic::{Compression, Encoding, Type as Physical, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;
use std::cell::RefCell;

/// Longer strings get no minimum and maximum, which would only swell the footer.
const LONGEST_BOUND: usize = 64;

#[derive(Hash, PartialEq, Eq)]
enum Key<'a> {
    Text(&'a str),
    Bits(u64),
}

#[derive(Default)]
struct Dictionary<'a> {
    indices: HashMap<Key<'a>, u32>,
    values: Vec<Value<'a>>,
    /// The values in Parquet's plain encoding.
    page: Vec<u8>,
}

impl<'a> Dictionary<'a> {
    fn index(&mut self, value: Value<'a>) -> Option<u32> {
        let (key, width) = match value {
            Value::Text(text) => (Key::Text(text), 4),
            Value::Int(value) => (Key::Bits(value as u64), 4),
            Value::Date(days) => (Key::Bits(days as u64), 4),
            Value::Timestamp(micros) => (Key::Bits(micros as u64), 8),
            Value::Float(value) => (Key::Bits(value.to_bits()), 8),
            Value::Null | Value::Bool(_) => return None,
        };
        Some(*self.indices.entry(key).or_insert_with_key(|key| {
            let (number, text) = match *key {
                Key::Text(text) => (text.len() as u64, text),
                Key::Bits(bits) => (bits, ""),
            };
            self.page.extend(&number.to_le_bytes()[..width]);
            self.page.extend(text.as_bytes());
            self.values.push(value);
            self.values.len() as u32 - 1
        }))
    }

    fn statistics(&self, physical: Physical, nulls: u64) -> Statistics {
        fn range<T: PartialOrd + Copy>(
            values: impl Iterator<Item = T> + Clone,
        ) -> (Option<T>, Option<T>) {
            let min = values.clone().reduce(|a, b| if b < a { b } else { a });
            (min, values.reduce(|a, b| if b > a { b } else { a }))
        }
        let values = self.values.iter().copied();
        let (low, high) = range(values.clone().filter_map(|value| match value {
            Value::Int(value) | Value::Timestamp(value) => Some(value),
            Value::Date(days) => Some(days.into()),
            _ => None,
        }));
        let nulls = Some(nulls);
        match physical {
            Physical::INT32 => {
                Statistics::int32(low.map(|n| n as i32), high.map(|n| n as i32), None, nulls, false)
            }
            Physical::INT64 => Statistics::int64(low, high, None, nulls, false),
            Physical::DOUBLE => {
                let (low, high) = range(values.filter_map(Value::as_f64));
                Statistics::double(low, high, None, nulls, false)
            }
            _ => {
                let (low, high) = range(values.filter_map(Value::as_str));
                let short =
                    low.zip(high).filter(|(low, high)| low.len().max(high.len()) <= LONGEST_BOUND);
                let (low, high) =
                    short.map(|(low, high)| (ByteArray::from(low), ByteArray::from(high))).unzip();
                Statistics::byte_array(low, high, None, nulls, false)
            }
        }
    }
}

/// Parquet's run-length encoding of values that are `bits` wide.
fn run_lengths(spans: impl Iterator<Item = (u32, usize)>, bits: u32) -> Vec<u8> {
    let mut out = Vec::new();
    let mut spans = spans.peekable();
    while let Some((value, mut rows)) = spans.next() {
        while let Some((_, more)) = spans.next_if(|(next, _)| *next == value) {
            rows += more;
        }
        let mut header = rows << 1;
        while header >= 0x80 {
            out.push(header as u8 | 0x80);
            header >>= 7;
        }
        out.push(header as u8);
        out.extend(&value.to_le_bytes()[..bits.div_ceil(8) as usize]);
    }
    out
}

fn compress(page: &[u8]) -> Result<bytes::Bytes> {
    thread_local! {
        // Most of these pages are smaller than the work of making a compressor.
        static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    }
    Ok(ZSTD.with_borrow_mut(|zstd| zstd.compress(page))?.into())
}

pub(super) fn write(
    column: ColumnDescPtr,
    spans: &[(Value<'_>, usize)],
    mut pages: Box<dyn PageWriter + '_>,
) -> Result<ColumnCloseResult> {
    let mut dictionary = Dictionary::default();
    let mut before = (Value::Null, None);
    let mut index = |value| {
        if value != before.0 {
            before = (value, dictionary.index(value));
        }
        before.1
    };
    let indices: Vec<_> = spans.iter().map(|&(value, rows)| (index(value), rows)).collect();
    let rows: usize = indices.iter().map(|(_, rows)| rows).sum();
    let nulls: usize =
        indices.iter().filter(|(index, _)| index.is_none()).map(|(_, rows)| rows).sum();

    let levels =
        run_lengths(indices.iter().map(|&(index, rows)| (index.is_some().into(), rows)), 1);
    let mut data = [&(levels.len() as u32).to_le_bytes()[..], &levels].concat();
    let mut written = Vec::new();
    let mut encoding = Encoding::PLAIN;
    if let Some(last) = (dictionary.values.len() as u32).checked_sub(1) {
        let page = Page::DictionaryPage {
            buf: compress(&dictionary.page)?,
            num_values: last + 1,
            encoding,
            is_sorted: false,
        };
        written.push(pages.write_page(CompressedPage::new(page, dictionary.page.len()))?);
        let bits = last.max(1).ilog2() + 1;
        data.push(bits as u8);
        data.extend(run_lengths(
            indices.iter().filter_map(|&(index, rows)| Some((index?, rows))),
            bits,
        ));
        encoding = Encoding::RLE_DICTIONARY;
    }
    let page = Page::DataPage {
        buf: compress(&data)?,
        num_values: rows as u32,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    let dictionary_offset = written.first().map(|page| page.offset as i64);
    let data_page = pages.write_page(CompressedPage::new(page, data.len()))?;
    let data_offset = data_page.offset as i64;
    written.push(data_page);
    pages.close()?;

    let compressed: usize = written.iter().map(|page| page.compressed_size).sum();
    let metadata = ColumnChunkMetaData::builder(column.clone())
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
        .set_num_values(rows as i64)
        .set_total_compressed_size(compressed as i64)
        .set_total_uncompressed_size(written.iter().map(|page| page.uncompressed_size as i64).sum())
        .set_dictionary_page_offset(dictionary_offset)
        .set_data_page_offset(data_offset)
        .set_statistics(dictionary.statistics(column.physical_type(), nulls as u64))
        .build()?;
    Ok(ColumnCloseResult {
        bytes_written: compressed as u64,
        rows_written: rows as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    })
}
