//! Runs to Parquet. Row groups, and the columns within each, are encoded in parallel.

use super::{Chunk, Encoder, FileWriter, Files, Footer, Group, groups, properties};
use crate::base::error::Result;
use crate::lake::records;
use crate::lake::run_group::RunGroup;
use crate::model::{Run, SpooledRun};
use crate::schema::{LakeTable, Type};
use crate::table::Heading;
use parquet::arrow::arrow_writer::ArrowColumnChunk;
use parquet::basic::Encoding;
use parquet::file::properties::WriterPropertiesBuilder;
use rayon::prelude::*;
use std::io::Write;

/// Encodes a part in memory, at about 10 bytes a thread.
pub(crate) fn encode(runs: &[SpooledRun], replaces: &[String], purges: bool) -> Result<Files> {
    let function_rows = runs.iter().map(|run| run.function_rows).sum();
    let has_profiles = runs.iter().any(SpooledRun::has_profile);
    let footer = Footer {
        function_rows,
        has_profiles,
        purges,
        ..Footer::replacing(replaces.to_vec())
    };
    let tables = [LakeTable::Threads, LakeTable::Runs].into_par_iter();
    let mut files = tables
        .map(|table| {
            Ok((
                table,
                write_columns(table, runs, Vec::new(), &footer)?.into(),
            ))
        })
        .collect::<Result<Vec<_>>>()?;
    let outputs = LakeTable::of_profile().map(|table| (table, Vec::new()));
    let profile_files = write_rows(runs, outputs, &footer)?;
    for (table, bytes) in LakeTable::of_profile().zip(profile_files) {
        files.push((table, bytes.into()));
    }
    Ok(Files(files))
}

/// Encodes only a part's `runs` file.
pub(crate) fn encode_runs_file(runs: &[SpooledRun], footer: &Footer) -> Result<bytes::Bytes> {
    Ok(write_columns(LakeTable::Runs, runs, Vec::new(), footer)?.into())
}

/// Streams a stored table of any number of runs as one file.
pub(crate) fn write_table(
    table: LakeTable,
    runs: &[SpooledRun],
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let footer = Footer::replacing(Vec::new());
    if table.is_of_profile() {
        write_rows(runs, [(table, out)], &footer)?;
    } else {
        write_columns(table, runs, out, &footer)?;
    }
    Ok(())
}

/// The files of a part that has no rows and counts for nothing.
pub(crate) fn encode_void() -> Result<Files> {
    let footer = Footer {
        is_void: true,
        ..Footer::replacing(Vec::new())
    };
    let mut files = Vec::new();
    for table in LakeTable::stored() {
        let bytes = writer(table, Vec::new())?.finish(Some(&footer))?;
        files.push((table, bytes.into()));
    }
    Ok(Files(files))
}

fn writer<W: Write + Send>(table: LakeTable, out: W) -> Result<FileWriter<W>> {
    FileWriter::new(out, &Heading::for_table(table), properties_of(table))
}

/// The encodings that suit the columns of `table`.
pub(crate) fn properties_of(table: LakeTable) -> WriterPropertiesBuilder {
    let mut properties = properties();
    for spec in table.columns() {
        // With encodings that older readers know, a lake of pages is 29% larger.
        let ascends = matches!(spec.name, "pid" | "tid") && table == LakeTable::Threads;
        if ascends {
            properties =
                properties.set_column_encoding(spec.name.into(), Encoding::DELTA_BINARY_PACKED);
        }
        // Times in hundredths repeat; figures computed from them do not.
        let is_computed = matches!(
            spec.name,
            "mpi_s" | "omp_s" | "useful_s" | "io_s" | "memory_s" | "math_s" | "system_s"
        ) || table != LakeTable::Threads && spec.ty == Type::Float;
        properties =
            properties.set_column_dictionary_enabled(spec.name.into(), !ascends && !is_computed);
    }
    properties
}

/// How many row groups are in memory at once. One keeps about three threads busy, but not all the
/// time.
pub(crate) fn groups_at_once() -> usize {
    rayon::current_num_threads()
        .div_ceil(3)
        .max(2)
        .min(rayon::current_num_threads())
}

/// Writes `threads` or `runs`.
fn write_columns<W: Write + Send>(
    table: LakeTable,
    runs: &[SpooledRun],
    out: W,
    footer: &Footer,
) -> Result<W> {
    let mut file = writer(table, out)?;
    let encoder = file.encoder();
    for window in groups(runs, table).chunks(groups_at_once()) {
        let encoded = window
            .par_iter()
            .map(|runs| encode_columns(table, runs, &encoder));
        for chunks in encoded.collect::<Result<Vec<_>>>()? {
            file.append_encoded(chunks)?;
        }
    }
    file.finish(Some(footer))
}

/// Encodes one row group of `threads` or `runs`.
fn encode_columns(table: LakeTable, runs: &[SpooledRun], encoder: &Encoder) -> Result<Vec<Chunk>> {
    let group = RunGroup::load(runs, table)?;
    let columns = table.columns().into_par_iter().with_max_len(1);
    columns
        .map(|spec| encoder.encode(&spec.into(), &group.column(table, spec)?))
        .collect()
}

/// The file of a profile table, while it is being written.
struct ProfileFile<W: Write + Send> {
    table: LakeTable,
    writer: FileWriter<W>,
    footer: Footer,
}

/// The encoded rows that some runs have in one profile table; `None` if they have none.
type EncodedRows = Option<Vec<ArrowColumnChunk>>;

/// Writes profile tables, which have a text in every row, through parquet's Arrow writer. All are
/// written together, so that each run is taken from its spool once.
fn write_rows<W: Write + Send>(
    runs: &[SpooledRun],
    outputs: impl IntoIterator<Item = (LakeTable, W)>,
    footer: &Footer,
) -> Result<Vec<W>> {
    let mut files = Vec::new();
    for (table, out) in outputs {
        files.push(ProfileFile {
            table,
            writer: writer(table, out)?,
            footer: footer.clone(),
        });
    }
    let mut first_run = 0;
    for window in groups(runs, LakeTable::ThreadFunctions).chunks(groups_at_once()) {
        let empty_groups = window.iter().map(|_| new_groups(&files));
        let empty_groups = empty_groups.collect::<Result<Vec<_>>>()?;
        let encoded = window
            .par_iter()
            .zip(empty_groups)
            .map(|(runs, groups)| encode_profiles(runs, groups))
            .collect::<Result<Vec<_>>>()?;
        for (runs, tables) in window.iter().zip(encoded) {
            for (file, rows) in files.iter_mut().zip(tables) {
                if let Some(chunks) = rows {
                    file.writer.append(chunks)?;
                    file.footer.groups.push(first_run..first_run + runs.len());
                }
            }
            first_run += runs.len();
        }
    }
    files
        .into_iter()
        .map(|file| file.writer.finish(Some(&file.footer)))
        .collect()
}

/// An empty row group for each of `files`.
fn new_groups<W: Write + Send>(files: &[ProfileFile<W>]) -> Result<Vec<(LakeTable, Group)>> {
    files
        .iter()
        .map(|file| Ok((file.table, file.writer.new_group()?)))
        .collect()
}

/// Fills one row group of each profile table with the rows of `runs`.
fn encode_profiles(
    runs: &[SpooledRun],
    groups: Vec<(LakeTable, Group)>,
) -> Result<Vec<EncodedRows>> {
    let profiled = runs.par_iter().filter(|run| run.has_profile());
    let runs: Vec<_> = profiled.map(SpooledRun::load).collect::<Result<_>>()?;
    groups
        .into_par_iter()
        .map(|(table, group)| encode_rows(table, &runs, group))
        .collect()
}

fn encode_rows(table: LakeTable, runs: &[Run], mut group: Group) -> Result<EncodedRows> {
    /// Only the rows of so many runs exist as Arrow batches at one time.
    const RUNS_AT_ONCE: usize = 8;
    for some_runs in runs.chunks(RUNS_AT_ONCE) {
        for batch in records::of_profiles(table, some_runs)? {
            group.add(&batch)?;
        }
    }
    if group.rows == 0 {
        return Ok(None);
    }
    group.close().map(Some)
}
