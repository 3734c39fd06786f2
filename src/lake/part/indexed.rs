//! A column chunk as a dictionary page and one page of indices into it.
//!
//! parquet's writer looks at every row, though three quarters of `threads` repeat a run's, node's
//! or process's value. Here those take time that does not depend on the length of their spans, and
//! the threads' own columns go straight to indices.

use super::dictionary::Dictionary;
use super::hybrid;
use crate::schema::{Type, Value};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;
use std::cell::RefCell;

pub(super) struct Indexed<'a> {
    dictionary: Dictionary<'a>,
    /// Stretches of rows: whether they have values, and how many they are.
    stretches: Vec<(bool, usize)>,
    indices: Indices,
}

/// The indices of the rows that are not null.
enum Indices {
    ForSpans(Vec<(u32, usize)>),
    ForRows(Vec<u32>),
}

impl<'a> Indexed<'a> {
    pub fn of_spans(ty: Type, spans: &[(Value<'a>, usize)]) -> Self {
        let mut dictionary = Dictionary::new(ty);
        let mut stretches = Vec::new();
        let mut indices = Vec::new();
        for same in spans.chunk_by(|(a, _), (b, _)| a == b) {
            let rows = same.iter().map(|(_, rows)| rows).sum();
            let index = dictionary.index(same[0].0);
            stretches.push((index.is_some(), rows));
            if let Some(index) = index {
                indices.push((index, rows));
            }
        }
        Self {
            dictionary,
            stretches,
            indices: Indices::ForSpans(indices),
        }
    }

    /// `bits` are those of the rows that have a value.
    pub fn of_rows(ty: Type, stretches: Vec<(bool, usize)>, bits: &[u64]) -> Self {
        let by_table = match ty {
            Type::Float => Dictionary::of_hundredths(bits),
            _ => None,
        };
        let (dictionary, indices) = by_table.unwrap_or_else(|| Dictionary::of_numbers(ty, bits));
        Self {
            dictionary,
            stretches,
            indices: Indices::ForRows(indices),
        }
    }

    fn data_page(&self) -> Vec<u8> {
        let mut levels = Vec::new();
        let stretches = self
            .stretches
            .iter()
            .map(|&(has_value, rows)| (has_value.into(), rows));
        hybrid::run_lengths(stretches, 1, &mut levels);
        let mut page = [&(levels.len() as u32).to_le_bytes()[..], &levels].concat();
        if let Some(last) = self.dictionary.len.checked_sub(1) {
            let bits = last.max(1).ilog2() + 1;
            page.push(bits as u8);
            match &self.indices {
                Indices::ForSpans(spans) => {
                    hybrid::run_lengths(spans.iter().copied(), bits, &mut page)
                }
                Indices::ForRows(indices) => hybrid::bit_packed(indices, bits, &mut page),
            }
        }
        page
    }

    pub fn write(
        &self,
        column: ColumnDescPtr,
        pages: &mut dyn PageWriter,
    ) -> Result<ColumnCloseResult> {
        let Self {
            dictionary,
            stretches,
            ..
        } = self;
        let nulls = rows_that(false, stretches);
        let rows = rows_that(true, stretches) + nulls;

        let mut written = Vec::new();
        let mut encoding = Encoding::PLAIN;
        if dictionary.len > 0 {
            let page = Page::DictionaryPage {
                buf: compress(&dictionary.page)?,
                num_values: dictionary.len,
                encoding,
                is_sorted: false,
            };
            written.push(pages.write_page(CompressedPage::new(page, dictionary.page.len()))?);
            encoding = Encoding::RLE_DICTIONARY;
        }
        let data = self.data_page();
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

        let compressed: usize = written.iter().map(|page| page.compressed_size).sum();
        let uncompressed: usize = written.iter().map(|page| page.uncompressed_size).sum();
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(rows as i64)
            .set_total_compressed_size(compressed as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset(dictionary_offset)
            .set_data_page_offset(data_offset)
            .set_statistics(dictionary.statistics(nulls))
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
}

fn rows_that(have_values: bool, stretches: &[(bool, usize)]) -> usize {
    stretches
        .iter()
        .filter(|(has_values, _)| *has_values == have_values)
        .map(|(_, rows)| rows)
        .sum()
}

fn compress(page: &[u8]) -> Result<bytes::Bytes> {
    thread_local! {
        // Most of these pages are smaller than the work of making a compressor.
        static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    }
    let compressed = ZSTD.with_borrow_mut(|zstd| {
        zstd.set_compression_level(ZstdLevel::default().compression_level())?;
        zstd.compress(page)
    });
    Ok(compressed?.into())
}
