//! Runs to Parquet. Row groups, and the columns within each, are encoded in parallel.

use super::{FileWriter, Files, Footer, groups, properties};
use crate::base::error::Result;
use crate::lake::records;
use crate::lake::run_group::RunGroup;
use crate::model::SpooledRun;
use crate::schema::{LakeTable, Type};
use crate::table::Heading;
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
    let with_columns = |table| Ok((table, write_columns(table, runs, Vec::new(), &footer)?));
    let tables = [LakeTable::Threads, LakeTable::Runs].into_par_iter();
    let mut files = tables.map(with_columns).collect::<Result<Vec<_>>>()?;
    let outs = LakeTable::of_profile()
        .map(|table| (table, Vec::new()))
        .collect();
    files.extend(LakeTable::of_profile().zip(write_rows(runs, outs, &footer)?));
    Ok(Files(
        files
            .into_iter()
            .map(|(table, bytes)| (table, bytes.into()))
            .collect(),
    ))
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
    match table.is_of_profile() {
        true => write_rows(runs, vec![(table, out)], &footer).map(drop),
        false => write_columns(table, runs, out, &footer).map(drop),
    }
}

/// The files of a part that has no rows and counts for nothing.
pub(crate) fn encode_void() -> Result<Files> {
    let footer = Footer {
        is_void: true,
        ..Footer::replacing(Vec::new())
    };
    let file = |table| {
        Ok((
            table,
            writer(table, Vec::new())?.finish(Some(&footer))?.into(),
        ))
    };
    LakeTable::stored()
        .map(file)
        .collect::<Result<_>>()
        .map(Files)
}

fn writer<W: Write + Send>(table: LakeTable, out: W) -> Result<FileWriter<W>> {
    FileWriter::new(out, &Heading::all_of(table), properties_of(table))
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
    let encode_group = |runs: &&[SpooledRun]| {
        let group = RunGroup::load(runs, table)?;
        let columns = table.columns().into_par_iter().with_max_len(1);
        columns
            .map(|spec| encoder.encode(&spec.into(), &group.column(table, spec)?))
            .collect()
    };
    for window in groups(runs, table).chunks(groups_at_once()) {
        for chunks in window
            .par_iter()
            .map(encode_group)
            .collect::<Result<Vec<_>>>()?
        {
            file.append_encoded(chunks)?;
        }
    }
    file.finish(Some(footer))
}

/// Writes profile tables, which have a text in every row, through parquet's Arrow writer.
fn write_rows<W: Write + Send>(
    runs: &[SpooledRun],
    outs: Vec<(LakeTable, W)>,
    footer: &Footer,
) -> Result<Vec<W>> {
    let mut files = Vec::new();
    for (table, out) in outs {
        files.push((table, writer(table, out)?, footer.clone()));
    }
    let mut first_run = 0;
    for window in groups(runs, LakeTable::ThreadFunctions).chunks(groups_at_once()) {
        let mut open = Vec::new();
        for _ in window {
            let groups = files
                .iter()
                .map(|(table, file, _)| Ok((*table, file.new_group()?)));
            open.push(groups.collect::<Result<Vec<_>>>()?);
        }
        let encoded = window.par_iter().zip(open).map(|(runs, tables)| {
            let profiled = runs.par_iter().filter(|run| run.has_profile());
            let runs = profiled.map(SpooledRun::load).collect::<Result<Vec<_>>>()?;
            let encode = |(table, mut group): (LakeTable, super::Group)| {
                for few in runs.chunks(8) {
                    let batches = records::of_profiles(table, few)?;
                    batches.iter().try_for_each(|batch| group.add(batch))?;
                }
                (group.rows > 0).then(|| group.close()).transpose()
            };
            tables
                .into_par_iter()
                .map(encode)
                .collect::<Result<Vec<_>>>()
        });
        for (runs, tables) in window.iter().zip(encoded.collect::<Result<Vec<_>>>()?) {
            for ((_, file, footer), chunks) in files.iter_mut().zip(tables) {
                if let Some(chunks) = chunks {
                    file.append(chunks)?;
                    footer.groups.push(first_run..first_run + runs.len());
                }
            }
            first_run += runs.len();
        }
    }
    files
        .into_iter()
        .map(|(_, file, footer)| file.finish(Some(&footer)))
        .collect()
}
