//! Runs to Parquet. Row groups, and the columns within each, are encoded in parallel.

use super::chunk::{BATCH, Chunk, Encoder};
use super::{Footer, Twins, divide};
use crate::batch::arrow_schema;
use crate::base::error::{Doing, Result};
use crate::model::metrics;
use crate::model::Run;
use crate::schema::{Level, Metrics, NodeFacts, ProcessFacts, Record, RunFacts, Thread, Type};
use crate::base::spool::HeldRun;
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;
use std::io::Write;
use std::sync::Arc;

const GROUP_ROWS: usize = 1 << 17;
/// Bounds a row group's dictionaries when runs have one thread each.
const GROUP_RUNS: usize = 4096;
const WRITE: &str = "write Parquet";

/// Encodes a part in memory, at about 10 bytes a thread.
pub(crate) fn encode(runs: &[HeldRun], footer: &Footer) -> Result<Twins> {
    let mut threads = File::new(Vec::new(), Level::Threads, footer)?;
    let mut twin = File::new(Vec::new(), Level::Runs, footer)?;
    let encode_group = |runs: &[Run]| {
        let (threads, twin) = rayon::join(
            || thread_chunks(runs, &threads.encoder),
            || run_chunks(runs, &twin.encoder),
        );
        Ok((threads?, twin?))
    };
    for (thread_chunks, run_chunks) in
        each_group(&divide(runs, GROUP_ROWS, GROUP_RUNS), encode_group)?
    {
        threads.append(thread_chunks)?;
        twin.append(run_chunks)?;
    }
    Ok(Twins { threads: threads.finish()?.into(), runs: twin.finish()?.into() })
}

/// Streams the `threads` table of any number of runs as one file.
pub(crate) fn write_threads(runs: &[HeldRun], out: &mut (dyn Write + Send)) -> Result<()> {
    let mut file = File::new(out, Level::Threads, &Footer::replacing(Vec::new()))?;
    for groups in divide(runs, GROUP_ROWS, GROUP_RUNS).chunks(16 * rayon::current_num_threads()) {
        for chunks in each_group(groups, |runs| thread_chunks(runs, &file.encoder))? {
            file.append(chunks)?;
        }
    }
    file.finish().map(drop)
}

/// A row group's columns keep about three threads busy, so only that many groups are in memory.
fn each_group<T: Send>(
    groups: &[&[HeldRun]],
    encode: impl Fn(&[Run]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let encode = |group: &&[HeldRun]| {
        encode(&group.par_iter().map(HeldRun::load).collect::<Result<Vec<_>>>()?)
    };
    let mut encoded = Vec::new();
    for window in groups.chunks(rayon::current_num_threads().div_ceil(3)) {
        encoded.extend(window.par_iter().map(encode).collect::<Result<Vec<_>>>()?);
    }
    Ok(encoded)
}

fn thread_chunks(runs: &[Run], encoder: &Encoder) -> Result<Vec<Chunk>> {
    let processes: Vec<_> =
        runs.iter().flat_map(Run::processes).map(|(_, process)| process).collect();
    let nodes = runs.iter().flat_map(|run| &run.nodes);
    let of_runs: Vec<_> = runs.iter().map(|run| (&run.facts, run.facts.threads as usize)).collect();
    let of_nodes: Vec<_> =
        nodes.map(|node| (&node.facts, node.facts.node_threads as usize)).collect();
    let of_processes: Vec<_> =
        processes.iter().map(|process| (&process.facts, process.threads.len())).collect();
    let of_threads = Thread::COLUMNS.par_iter().map(|column| {
        let threads = processes.iter().flat_map(|process| &process.threads);
        encoder.plain(&column.spec, threads.map(column.get))
    });
    chunks::<RunFacts>(&of_runs, encoder)
        .chain(chunks::<NodeFacts>(&of_nodes, encoder))
        .chain(chunks::<ProcessFacts>(&of_processes, encoder))
        .chain(of_threads)
        .with_max_len(1)
        .collect()
}

fn run_chunks(runs: &[Run], encoder: &Encoder) -> Result<Vec<Chunk>> {
    let metrics: Vec<Metrics> = runs.par_iter().map(metrics::of).collect();
    let facts: Vec<_> = runs.iter().map(|run| (&run.facts, 1)).collect();
    let metrics: Vec<_> = metrics.iter().map(|metrics| (metrics, 1)).collect();
    chunks(&facts, encoder).chain(chunks(&metrics, encoder)).collect()
}

/// The columns of `records`, each of which stands for a number of rows.
fn chunks<T: Record + Sync>(
    records: &[(&T, usize)],
    encoder: &Encoder,
) -> impl IndexedParallelIterator<Item = Result<Chunk>> {
    T::COLUMNS.par_iter().map(move |column| {
        let spans: Vec<_> =
            records.iter().map(|&(record, rows)| ((column.get)(record), rows)).collect();
        encoder.repeated(&column.spec, &spans)
    })
}

struct File<W: Write + Send> {
    writer: SerializedFileWriter<W>,
    encoder: Encoder,
}

impl<W: Write + Send> File<W> {
    fn new(out: W, level: Level, footer: &Footer) -> Result<Self> {
        let columns = level.columns();
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_write_batch_size(BATCH)
            .set_data_page_row_count_limit(GROUP_ROWS)
            .set_key_value_metadata(Some(vec![footer.entry()]));
        for spec in &columns {
            let ascends = matches!(spec.name, "pid" | "tid");
            if ascends {
                properties =
                    properties.set_column_encoding(spec.name.into(), Encoding::DELTA_BINARY_PACKED);
            }
            // Times in hundredths repeat; figures computed from them do not.
            let is_computed = matches!(spec.name, "mpi_s" | "omp_s" | "useful_s")
                || level == Level::Runs && spec.ty == Type::Float;
            properties = properties
                .set_column_dictionary_enabled(spec.name.into(), !ascends && !is_computed);
        }
        let properties = Arc::new(properties.build());
        let schema = arrow_schema(columns.iter().map(|spec| (spec.name, spec.ty)));
        let schema = ArrowSchemaConverter::new().convert(&schema).doing(WRITE)?;
        let writer = SerializedFileWriter::new(out, schema.root_schema_ptr(), properties.clone())
            .doing(WRITE)?;
        Ok(Self { writer, encoder: Encoder { schema, properties } })
    }

    fn append(&mut self, chunks: Vec<Chunk>) -> Result<()> {
        let mut group = self.writer.next_row_group().doing(WRITE)?;
        for chunk in chunks {
            group.append_column(&chunk.bytes, chunk.close).doing(WRITE)?;
        }
        group.close().map(drop).doing(WRITE)
    }

    fn finish(self) -> Result<W> {
        self.writer.into_inner().doing(WRITE)
    }
}
