//! Encodes the row groups of a dataset on all cores, and fills its files one after the other. So
//! only one file is open, however many partitions there are.

use super::columns::Origin;
use super::existing::Mark;
use super::shuffle::WindowRows;
use super::{Contents, DatasetWriter};
use crate::base::error::{Doing, Result};
use crate::base::watcher::Watcher;
use crate::lake::DATASET_NOTE;
use crate::lake::part::{Chunk, Encoder, FileWriter, properties_of};
use crate::schema::Value;
use crate::table::Heading;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

// A footer is encoded only when its file is closed, so its size is estimated from above.
/// The most that a footer takes besides its columns, its row groups and its [`Mark`].
const FOOTER_BYTES: usize = 300;
/// The most that a column takes in the schema, besides its name.
const COLUMN_BYTES: usize = 40;
/// The most that a column takes for each row group, besides its name and its bounds.
const CHUNK_BYTES: usize = 130;
/// The footer has a byte of checksums for so many bytes of data.
const BYTES_PER_CHECKSUM_BYTE: usize = 2048;

/// A finished file that is not yet in the dataset.
pub(super) struct StagedFile {
    pub partition: usize,
    pub path: PathBuf,
}

struct EncodedGroup {
    partition: usize,
    chunks: Vec<Chunk>,
    /// The most that it adds to a file's size.
    bytes: u64,
}

/// Writes every file of the dataset into the writer's staging folder, in the order of partitions.
pub(super) fn stage(
    contents: &Contents,
    writer: &DatasetWriter<'_>,
    watcher: &Watcher,
) -> Result<Vec<StagedFile>> {
    let mut files = FileFiller::new(writer);
    let properties = properties_of(writer.layout.table);
    let encoder = FileWriter::new(io::sink(), &files.headings, properties)?.encoder();
    for window in &contents.shuffled.windows {
        watcher.check()?;
        let window_encoder = WindowEncoder {
            contents,
            columns: &writer.layout.file_columns,
            rows: contents.shuffled.load(window, &writer.layout)?,
            encoder: &encoder,
            room: files.room,
        };
        let groups = window.groups.par_iter().with_max_len(1);
        let encoded = groups
            .map(|group| window_encoder.encode_to_fit(group.partition, &group.runs))
            .collect::<Result<Vec<_>>>()?;
        for group in encoded.into_iter().flatten() {
            files.append(group)?;
        }
    }
    if files.staged.is_empty() && writer.layout.keys().is_empty() {
        files.open = Some(files.create(0)?);
    }
    files.close()?;
    Ok(files.staged)
}

struct WindowEncoder<'a> {
    contents: &'a Contents,
    columns: &'a [(Heading, Origin)],
    rows: WindowRows,
    encoder: &'a Encoder,
    /// The bytes that a file has for its row groups.
    room: u64,
}

impl WindowEncoder<'_> {
    /// Encodes `runs` as one row group, or as several if one would not fit in a file.
    fn encode_to_fit(&self, partition: usize, runs: &[usize]) -> Result<Vec<EncodedGroup>> {
        let chunks: Vec<_> = self
            .columns
            .par_iter()
            .map(|(heading, origin)| self.encode_column(heading, *origin, runs))
            .collect::<Result<_>>()?;
        let bytes = chunks.iter().map(size_in_file).sum();
        if bytes <= self.room || runs.len() == 1 {
            return Ok(vec![EncodedGroup {
                partition,
                chunks,
                bytes,
            }]);
        }
        drop(chunks);
        let (first_half, second_half) = runs.split_at(runs.len() / 2);
        let mut groups = self.encode_to_fit(partition, first_half)?;
        groups.extend(self.encode_to_fit(partition, second_half)?);
        Ok(groups)
    }

    fn encode_column(&self, heading: &Heading, origin: Origin, runs: &[usize]) -> Result<Chunk> {
        let sizes = &self.contents.shuffled.sizes;
        let spans: Vec<_> = match origin {
            Origin::Run(column) => runs
                .iter()
                .map(|&run| (self.contents.runs.cell(run, column), sizes[run]))
                .collect(),
            Origin::Row(column) => match self.rows.column(column, runs)? {
                Some(array) => return self.encoder.encode(heading, &array),
                None => vec![(Value::Null, runs.iter().map(|&run| sizes[run]).sum())],
            },
        };
        self.encoder.repeated(heading, &spans)
    }
}

/// The most that `chunk` adds to a file's size.
fn size_in_file(chunk: &Chunk) -> u64 {
    let metadata = &chunk.close.metadata;
    let bounds = metadata.statistics().into_iter();
    let bounds = bounds.flat_map(|bounds| [bounds.min_bytes_opt(), bounds.max_bytes_opt()]);
    // A footer may hold each bound twice, for older readers.
    let bound_bytes: usize = bounds.flatten().map(|bound| 2 * bound.len()).sum();
    let in_footer = CHUNK_BYTES + metadata.column_descr().name().len() + bound_bytes;
    let checksums = chunk.bytes.len().div_ceil(BYTES_PER_CHECKSUM_BYTE);
    (chunk.bytes.len() + checksums + in_footer) as u64
}

/// Appends row groups to the open file, and starts the next when it is full or its partition ends.
struct FileFiller<'a> {
    writer: &'a DatasetWriter<'a>,
    headings: Vec<Heading>,
    mark: String,
    /// The bytes that a file has for its row groups.
    room: u64,
    open: Option<OpenFile>,
    /// The last of these may still be open.
    staged: Vec<StagedFile>,
}

struct OpenFile {
    file: FileWriter<BufWriter<File>>,
    partition: usize,
    bytes: u64,
}

impl<'a> FileFiller<'a> {
    fn new(writer: &'a DatasetWriter<'a>) -> Self {
        let headings = writer.layout.headings();
        let mark = Mark::new(writer.options).to_json();
        let schema_bytes: usize = headings
            .iter()
            .map(|heading| COLUMN_BYTES + heading.name.len())
            .sum();
        let empty_file_bytes = (FOOTER_BYTES + mark.len() + schema_bytes) as u64;
        Self {
            writer,
            headings,
            mark,
            room: writer
                .options
                .max_file_bytes
                .saturating_sub(empty_file_bytes),
            open: None,
            staged: Vec::new(),
        }
    }

    fn append(&mut self, group: EncodedGroup) -> Result<()> {
        let fits = self.open.as_ref().is_some_and(|open| {
            open.partition == group.partition && open.bytes + group.bytes <= self.room
        });
        if !fits {
            self.close()?;
        }
        let mut open = match self.open.take() {
            Some(open) => open,
            None => self.create(group.partition)?,
        };
        open.bytes += group.bytes;
        open.file.append_encoded(group.chunks)?;
        self.open = Some(open);
        Ok(())
    }

    fn create(&mut self, partition: usize) -> Result<OpenFile> {
        let (path, file) = self.writer.staging.create_file(self.staged.len())?;
        self.staged.push(StagedFile { partition, path });
        let out = BufWriter::with_capacity(1 << 18, file);
        let properties = properties_of(self.writer.layout.table);
        Ok(OpenFile {
            file: FileWriter::new(out, &self.headings, properties)?,
            partition,
            bytes: 0,
        })
    }

    fn close(&mut self) -> Result<()> {
        let Some(OpenFile { mut file, .. }) = self.open.take() else {
            return Ok(());
        };
        file.add_note(DATASET_NOTE, &self.mark);
        file.finish(None)?.flush().doing("write Parquet")
    }
}
