//! Reads a Parquet file a row group at a time. It fetches only the columns that are asked for, and
//! checks what it fetches against the file's checksums.

use super::footer::{Footer, value_of};
use super::seal::{self, Seal};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::store::{self, Store};
use crate::table::BATCH_ROWS;
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Schema};
use bytes::{Buf, Bytes};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder, RowSelection, RowSelector,
};
use parquet::basic::Compression;
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// This is enough for most footers, and for all of a small file.
const FIRST_READ: u64 = 1 << 16;
/// The footer's length and the magic word.
const TRAILER: usize = 8;

type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(crate) fn corrupt(cause: impl Into<Cause>) -> Error {
    Error::lake("the part is corrupt")
        .because(cause)
        .with_hint("`ovq verify` says what is damaged and how to repair it")
}

fn missing() -> Error {
    Error::lake("the part is missing")
        .with_hint("`ovq verify` says what is damaged and how to repair it")
}

fn bad_checksum() -> Error {
    corrupt("it does not fit its checksum")
}

/// parquet panics on some damaged files that have no checksums.
fn guarded<T, E: Into<Cause>>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|_| corrupt("it cannot be decoded"))?
        .map_err(corrupt)
}

/// What the first read of a Parquet file gives.
struct FileEnd {
    /// The file's bytes from the end of its data on.
    footer: Bytes,
    size: u64,
    /// All of the file, if that read happened to cover it.
    whole: Option<Bytes>,
}

impl FileEnd {
    fn read(store: &dyn Store, path: &str) -> Result<Self> {
        let (mut bytes, size) = store.read_end(path, FIRST_READ)?.ok_or_else(missing)?;
        let footer_bytes = match bytes.last_chunk::<TRAILER>() {
            Some(&[a, b, c, d, b'P', b'A', b'R', b'1']) => {
                u32::from_le_bytes([a, b, c, d]) as usize + TRAILER
            }
            _ => return Err(corrupt("it does not end as a Parquet file does")),
        };
        if footer_bytes > bytes.len() {
            (bytes, _) = store
                .read_end(path, footer_bytes as u64)?
                .ok_or_else(missing)?;
        }
        let Some(footer_start) = bytes.len().checked_sub(footer_bytes) else {
            return Err(corrupt("its footer is too long"));
        };
        Ok(Self {
            footer: bytes.slice(footer_start..),
            size,
            whole: (bytes.len() as u64 == size).then_some(bytes),
        })
    }

    /// Leaves out the statistics, which ovq does not use.
    fn decode_footer(&self) -> Result<ParquetMetaData> {
        let options = ParquetMetaDataOptions::new()
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let encoded = &self.footer[..self.footer.len() - TRAILER];
        guarded(|| ParquetMetaDataReader::decode_metadata_with_options(encoded, Some(&options)))
    }
}

pub(crate) struct FileReader {
    store: Arc<dyn Store>,
    path: String,
    /// All of the file, if it is small or in memory.
    whole: Option<Bytes>,
    size: u64,
    seal: Option<Seal>,
    metadata: ArrowReaderMetadata,
    /// `None` if ovq did not write it as part of a table.
    pub footer: Option<Footer>,
}

impl FileReader {
    /// Opens a file of a lake.
    pub fn open(store: &Arc<dyn Store>, path: &str) -> Result<Self> {
        Self::load(store, path, true).map_err(|error| error.in_file(store.describe(path)))
    }

    /// Opens a file outside any lake: at a path or `s3://bucket/key`.
    pub fn from_location(location: &Path) -> Result<Self> {
        let name = location.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| {
            Error::input("the name is not that of a file, or is not UTF-8")
                .in_file(location.display())
        })?;
        let store = store::open(location.parent().unwrap_or(Path::new("")))?;
        let file = Self::outside_lake(&store, name)?;
        file.check_codecs().map(|()| file)
    }

    /// Opens a file that any program may have written.
    pub fn outside_lake(store: &Arc<dyn Store>, path: &str) -> Result<Self> {
        Self::load(store, path, false).map_err(|error| error.in_file(store.describe(path)))
    }

    /// An entry of the footer, if ovq wrote the file as it is now.
    pub fn note(&self, key: &str) -> Option<&str> {
        value_of(self.metadata.metadata(), key).filter(|_| self.seal.is_some())
    }

    fn check_codecs(&self) -> Result<()> {
        let chunks = self
            .metadata
            .metadata()
            .row_groups()
            .iter()
            .flat_map(|group| group.columns());
        for codec in chunks.map(|chunk| chunk.compression()) {
            let name = match codec {
                Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::ZSTD(_) => continue,
                Compression::GZIP(_) => "gzip",
                Compression::BROTLI(_) => "brotli",
                Compression::LZO => "lzo",
                _ => "lz4",
            };
            let message = format!("the file is compressed with {name}, which ovq does not read");
            return Err(self.blame(Error::input(message).with_hint("write it with zstd or snappy")));
        }
        Ok(())
    }

    fn load(store: &Arc<dyn Store>, path: &str, is_in_lake: bool) -> Result<Self> {
        let end = FileEnd::read(&**store, path)?;
        let is_footer_intact = seal::is_footer_intact(&end.footer);
        let metadata = match end.decode_footer() {
            Err(_) if is_footer_intact == Some(false) => return Err(bad_checksum()),
            decoded => decoded?,
        };
        let mut seal = value_of(&metadata, seal::KEY).and_then(Seal::parse);
        let sealed_size = seal.as_ref().map(|seal| seal.len + end.footer.len() as u64);
        let has_sealed_size = sealed_size == Some(end.size);
        let mut footer = None;
        if is_footer_intact == Some(false) {
            // pyarrow and others carry the entries over when they write a file again. Its data then
            // has another length, and its footer names another writer.
            let writer = metadata.file_metadata().created_by().unwrap_or("");
            if is_in_lake || has_sealed_size || writer.starts_with("parquet-rs") {
                return Err(bad_checksum());
            }
            seal = None;
        } else {
            footer = Footer::read(&metadata)?;
            // Only format 1 had no checksums.
            let has_seal = is_footer_intact.is_some();
            let needs_seal = has_seal || footer.as_ref().is_some_and(|footer| footer.format > 1);
            if needs_seal && !(has_seal && has_sealed_size) {
                return Err(bad_checksum());
            }
        }
        Ok(Self {
            store: store.clone(),
            path: path.to_owned(),
            whole: end.whole,
            size: end.size,
            seal,
            metadata: with_views(metadata)?,
            footer,
        })
    }

    /// Fetches all of a file that has at most `most_bytes`, so that no later read waits.
    pub fn keep_whole(&mut self, most_bytes: u64) -> Result<()> {
        if self.whole.is_none() && self.size <= most_bytes {
            let found = self.store.read_end(&self.path, self.size)?;
            let (bytes, size) = found.ok_or_else(|| self.blame(missing()))?;
            if size != self.size {
                return Err(self.blame(bad_checksum()));
            }
            self.whole = Some(bytes);
        }
        Ok(())
    }

    /// Whether each read of it waits for a server.
    pub fn is_slow(&self) -> bool {
        self.whole.is_none() && self.store.is_slow()
    }

    /// Names this file in an error about its content. A failure of I/O names its own place.
    pub fn blame(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Io => error,
            _ => error.in_file(self.store.describe(&self.path)),
        }
    }

    pub fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    /// The number of rows in each row group.
    pub fn group_sizes(&self) -> Vec<usize> {
        let groups = self.metadata.metadata().row_groups();
        groups
            .iter()
            .map(|group| group.num_rows() as usize)
            .collect()
    }

    /// Checks every byte, if the file has checksums.
    pub fn check(&self) -> Result<()> {
        const STEP: u64 = 16 << 20;
        let len = self.seal.as_ref().map_or(0, |seal| seal.len);
        for start in (0..len).step_by(STEP as usize) {
            let range = start..len.min(start + STEP);
            self.fetch(vec![range]).map_err(|error| self.blame(error))?;
        }
        Ok(())
    }

    /// Checks every byte, and gives a path at which other programs can read them. A file that has
    /// none is copied to `spare`.
    pub fn checked_path(&self, spare: PathBuf) -> Result<PathBuf> {
        if let Some(path) = self.store.on_disk(&self.path) {
            return self.check().map(|()| path);
        }
        let bytes = match &self.whole {
            Some(whole) => whole.clone(),
            None => (self.store.read(&self.path)?).ok_or_else(|| self.blame(missing()))?,
        };
        std::fs::write(&spare, bytes).doing("write a temporary file (TMPDIR says where)")?;
        let copy = Self::from_location(&spare).and_then(|copy| copy.check());
        copy.map(|()| spare).map_err(|_| self.blame(bad_checksum()))
    }

    /// The checked bytes around ascending `ranges`.
    fn fetch(&self, ranges: Vec<Range<u64>>) -> Result<Pieces> {
        let ranges = self.ranges_to_fetch(ranges)?;
        let fetched = match &self.whole {
            Some(whole) => ranges
                .iter()
                .map(|range| whole.slice(range.start as usize..range.end as usize))
                .collect(),
            None => self
                .store
                .read_ranges(&self.path, &ranges)?
                .ok_or_else(missing)?,
        };
        let mut pieces = Vec::new();
        for (range, bytes) in ranges.iter().zip(fetched) {
            if let Some(seal) = &self.seal
                && !seal.is_intact(range.start, &bytes)
            {
                return Err(bad_checksum());
            }
            pieces.push((range.start, bytes));
        }
        Ok(Pieces {
            pieces,
            size: self.size,
        })
    }

    /// Widens ascending `ranges` to the blocks that have checksums, and joins those that touch.
    fn ranges_to_fetch(&self, ranges: Vec<Range<u64>>) -> Result<Vec<Range<u64>>> {
        let data_end = self.seal.as_ref().map_or(self.size, |seal| seal.len);
        let mut joined: Vec<Range<u64>> = Vec::new();
        for mut range in ranges {
            if range.start > range.end || range.end > data_end {
                return Err(corrupt("a column lies outside the file"));
            }
            if let Some(seal) = &self.seal {
                range = seal.widened(&range);
            }
            match joined.last_mut() {
                Some(last) if (last.start..=last.end).contains(&range.start) => {
                    last.end = last.end.max(range.end);
                }
                _ => joined.push(range),
            }
        }
        Ok(joined)
    }

    /// The places of `columns` in the file, or of all its columns.
    fn leaves(&self, columns: Option<&[&str]>) -> Vec<usize> {
        let layout = self.metadata.parquet_schema();
        let mut leaves: Vec<_> = (0..layout.num_columns()).collect();
        if let Some(names) = columns {
            leaves.retain(|&leaf| names.contains(&layout.get_column_root(leaf).name()));
        }
        leaves
    }

    /// The size of `columns` in one row group.
    pub fn column_bytes(&self, group: usize, columns: &[&str]) -> u64 {
        let chunks = self.metadata.metadata().row_group(group);
        let sizes = self.leaves(Some(columns)).into_iter();
        sizes
            .map(|leaf| chunks.column(leaf).compressed_size().unsigned_abs())
            .fold(0, u64::saturating_add)
    }

    /// The checked bytes of `columns`, or of all, in one row group.
    pub fn fetch_columns(&self, group: usize, columns: Option<&[&str]>) -> Result<FetchedColumns> {
        let leaves = self.leaves(columns);
        let chunks = self.metadata.metadata().row_group(group);
        let range = |&leaf: &usize| {
            let (start, len) = chunks.column(leaf).byte_range();
            start..start.saturating_add(len)
        };
        let ranges = guarded(|| Ok::<_, Cause>(leaves.iter().map(range).collect()));
        let pieces = ranges
            .and_then(|ranges| self.fetch(ranges))
            .map_err(|error| self.blame(error))?;
        Ok(FetchedColumns {
            group,
            leaves,
            pieces,
        })
    }

    /// Whether `fetched` holds these `columns` and no others.
    pub fn has_just(&self, fetched: &FetchedColumns, columns: &[&str]) -> bool {
        fetched.leaves == self.leaves(Some(columns))
    }

    fn decode(
        &self,
        fetched: FetchedColumns,
        batch_rows: usize,
        selection: Option<RowSelection>,
    ) -> Result<GroupReader> {
        let projection = ProjectionMask::leaves(self.metadata.parquet_schema(), fetched.leaves);
        let metadata = self.metadata.clone();
        let mut builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(fetched.pieces, metadata)
                .with_row_groups(vec![fetched.group])
                .with_projection(projection)
                .with_batch_size(batch_rows);
        if let Some(selection) = selection {
            builder = builder.with_row_selection(selection);
        }
        let reader = guarded(|| builder.build()).map_err(|error| self.blame(error))?;
        Ok(GroupReader {
            reader,
            file: self.store.describe(&self.path),
        })
    }

    /// The batches of one row group: all its columns, or those of `columns` that it has.
    pub fn read(&self, group: usize, columns: Option<&[&str]>) -> Result<GroupReader> {
        self.decode(self.fetch_columns(group, columns)?, BATCH_ROWS, None)
    }

    /// Of a row group, the `stretches` of rows that are wanted.
    pub fn some_rows(
        &self,
        group: usize,
        stretches: Vec<(bool, usize)>,
    ) -> Box<dyn Iterator<Item = Result<RecordBatch>>> {
        let selector = |&(is_wanted, rows): &(bool, usize)| {
            if is_wanted {
                RowSelector::select(rows)
            } else {
                RowSelector::skip(rows)
            }
        };
        let skips_some = stretches.iter().any(|(is_wanted, _)| !is_wanted);
        let selection = skips_some.then(|| stretches.iter().map(selector).collect());
        let fetched = self.fetch_columns(group, None);
        match fetched.and_then(|fetched| self.decode(fetched, BATCH_ROWS, selection)) {
            Ok(batches) => Box::new(batches),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }

    /// One row group as one batch.
    pub fn read_whole(&self, group: usize, columns: &[&str]) -> Result<RecordBatch> {
        self.decode_whole(self.fetch_columns(group, Some(columns))?)
    }

    /// Each column takes a decompressor of its own, which is larger than most columns of `runs`.
    /// So they are decoded one after the other.
    pub fn decode_whole(&self, fetched: FetchedColumns) -> Result<RecordBatch> {
        let rows = self.metadata.metadata().row_group(fetched.group).num_rows() as usize;
        let mut fields = Vec::new();
        let mut arrays = Vec::new();
        for leaf in fetched.leaves {
            let column = FetchedColumns {
                group: fetched.group,
                leaves: vec![leaf],
                pieces: fetched.pieces.clone(),
            };
            let mut batches = self.decode(column, rows.max(1), None)?;
            if let Some(batch) = batches.next().transpose()? {
                fields.extend(batch.schema().fields().iter().cloned());
                arrays.extend_from_slice(batch.columns());
            }
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
            .map_err(|_| self.blame(corrupt("a row group is not whole")))
    }

    /// The number of values in the dictionary of the one column that was fetched, if it has one.
    pub fn dictionary_size(&self, fetched: &FetchedColumns) -> Result<Option<usize>> {
        let &[leaf] = &fetched.leaves[..] else {
            return Ok(None);
        };
        let group = self.metadata.metadata().row_group(fetched.group);
        let pieces = Arc::new(fetched.pieces.clone());
        let rows = group.num_rows() as usize;
        let first_page = guarded(|| {
            SerializedPageReader::new(pieces, group.column(leaf), rows, None)?.get_next_page()
        });
        let first_page = first_page.map_err(|error| self.blame(error))?;
        let dictionary = first_page.filter(Page::is_dictionary_page);
        Ok(dictionary.map(|page| page.num_values() as usize))
    }

    /// As [`FileReader::read`], for each of `groups` in turn.
    pub fn batches<'a>(
        &'a self,
        groups: Vec<usize>,
        columns: Option<&'a [&'a str]>,
    ) -> impl Iterator<Item = Result<RecordBatch>> + 'a {
        groups
            .into_iter()
            .flat_map(move |group| -> Box<dyn Iterator<Item = _>> {
                match self.read(group, columns) {
                    Ok(batches) => Box::new(batches),
                    Err(error) => Box::new(std::iter::once(Err(error))),
                }
            })
    }

    pub fn all_groups(&self) -> Vec<usize> {
        (0..self.metadata.metadata().num_row_groups()).collect()
    }
}

/// Has text read as views, which share a long string between its rows.
fn with_views(metadata: ParquetMetaData) -> Result<ArrowReaderMetadata> {
    guarded(|| {
        let metadata = Arc::new(metadata);
        let plain =
            parquet::arrow::parquet_to_arrow_schema(metadata.file_metadata().schema_descr(), None)?;
        let fields = plain.fields().iter().map(|field| match field.data_type() {
            DataType::Utf8 => field.as_ref().clone().with_data_type(DataType::Utf8View),
            _ => field.as_ref().clone(),
        });
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        ArrowReaderMetadata::try_new(metadata, ArrowReaderOptions::new().with_schema(schema))
    })
}

pub(crate) struct GroupReader {
    reader: ParquetRecordBatchReader,
    file: String,
}

impl Iterator for GroupReader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        guarded(|| self.reader.next().transpose())
            .map_err(|error| error.in_file(&self.file))
            .transpose()
    }
}

/// Some columns of a row group, fetched and checked but not yet decoded.
pub(crate) struct FetchedColumns {
    group: usize,
    leaves: Vec<usize>,
    pieces: Pieces,
}

/// The parts of a file that were fetched, each with its offset.
#[derive(Clone)]
struct Pieces {
    pieces: Vec<(u64, Bytes)>,
    size: u64,
}

impl Pieces {
    /// The fetched bytes from `offset` to the end of their piece.
    fn starting_at(&self, offset: u64) -> ParquetResult<Bytes> {
        let holds = |(start, bytes): &&(u64, Bytes)| {
            (*start..*start + bytes.len() as u64).contains(&offset)
        };
        let (start, bytes) = self.pieces.iter().find(holds).ok_or_else(outside)?;
        Ok(bytes.slice((offset - start) as usize..))
    }
}

fn outside() -> ParquetError {
    ParquetError::EOF("a page lies outside its column".to_owned())
}

impl Length for Pieces {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Pieces {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        Ok(self.starting_at(start)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        if length == 0 {
            return Ok(Bytes::new());
        }
        let bytes = self.starting_at(start)?;
        if length > bytes.len() {
            Err(outside())
        } else {
            Ok(bytes.slice(..length))
        }
    }
}
