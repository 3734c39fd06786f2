//! The four tables of a lake at one moment, as polars lazy frames.

use super::frame;
use super::functions::{finite, only_if, outside};
use crate::base::error::{Error, ErrorKind, Result};
use crate::lake::{Lake, Part, Snapshot, fresh};
use crate::lake::part::{self, Footer};
use crate::schema::{Level, NodeFacts, ProcessFacts, Record, RunFacts};
use crate::table::Table;
use bytes::Bytes;
use polars::io::HiveOptions;
use polars::prelude::*;
use polars_buffer::Buffer;
use rayon::prelude::*;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) struct Tables<'a> {
    lake: &'a Lake,
    snapshot: Snapshot,
    /// The `threads` files, opened only by a question that needs them.
    threads: OnceCell<Vec<Bytes>>,
}

impl Lake {
    /// Calls `ask` on the lake as it is now, and again if a part leaves meanwhile.
    pub(super) fn with_tables<T>(&self, ask: impl Fn(&Tables<'_>) -> Result<T>) -> Result<T> {
        self.consistently(&Snapshot::default(), |snapshot| {
            ask(&Tables { lake: self, snapshot, threads: OnceCell::new() })
        })
    }
}

fn all_columns(level: Level) -> Vec<Expr> {
    level.columns().iter().map(|spec| col(spec.name)).collect()
}

impl Tables<'_> {
    pub fn get(&self, level: Level) -> Result<LazyFrame> {
        match level {
            Level::Runs | Level::Threads => self.scan(level),
            Level::Nodes => {
                self.view(level, NodeFacts::specs().map(|spec| spec.name).collect(), "node_time_s")
            }
            Level::Processes => {
                let own = NodeFacts::specs().chain(ProcessFacts::specs());
                self.view(level, own.map(|spec| spec.name).collect(), "process_time_s")
            }
        }
    }

    fn files(&self, level: Level) -> Result<Vec<Bytes>> {
        let (lake, parts) = (self.lake, &self.snapshot.parts);
        if level == Level::Runs {
            return Ok(parts.iter().map(|part| part.twin.clone()).collect());
        }
        if let Some(files) = self.threads.get() {
            return Ok(files.clone());
        }
        let open = |part: &Arc<Part>| {
            lake.with_threads(&part.name, |file| Footer::read(file).map(|_| file.clone()))
        };
        let files: Vec<_> = parts.par_iter().map(open).collect::<Result<_>>()?;
        Ok(self.threads.get_or_init(|| files).clone())
    }

    /// polars is handed the bytes, so a part that a writer moves away stays readable.
    fn scan(&self, level: Level) -> Result<LazyFrame> {
        let mut files = self.files(level)?;
        if files.is_empty() {
            let empty = part::encode(&[], &fresh())?;
            files.push(if level == Level::Runs { empty.runs } else { empty.threads });
        }
        let sources = ScanSources::Buffers(files.into_iter().map(Buffer::from_owner).collect());
        let options = ScanArgsParquet {
            glob: false,
            hive_options: HiveOptions::new_disabled(),
            ..Default::default()
        };
        let rows = self.guard(|| LazyFrame::scan_parquet_sources(sources, options))?;
        let doubled = self.snapshot.shadowed_rows(level);
        if doubled.is_empty() {
            return Ok(rows);
        }
        let counted = rows.with_row_index("#row", None).filter(outside(col("#row"), doubled));
        Ok(counted.select(all_columns(level)))
    }

    /// Groups the threads by `level`, and takes the run's many columns from `runs`.
    fn view(&self, level: Level, own: Vec<&str>, time: &str) -> Result<LazyFrame> {
        // polars keeps each aggregated column whole when groups are many, so one column serves for
        // all: a helper is never the busiest thread, and the longest worker gives the group's time.
        let worker_time = only_if(col("is_helper").not(), col("time_s")).alias("time_s");
        let others = own.into_iter().filter(|name| !level.key().contains(name) && *name != time);
        let mut aggregates: Vec<_> = others.map(|name| col(name).max()).collect();
        aggregates.extend([
            col("time_s").max().alias(time),
            col("time_s").mean().alias("mean_time_s"),
            col("time_s").count().alias("#workers"),
        ]);
        let keys: Vec<_> = level.key().iter().map(|&name| col(name)).collect();
        let balance = only_if(col("#workers").gt(lit(1)), finite(col("mean_time_s") / col(time)));
        let peers = self.guard(|| col(time).mean().over([col("run_id")]))?;
        let rows =
            self.scan(Level::Threads)?.with_column(worker_time).group_by(keys).agg(aggregates);
        let rows = rows.with_columns([
            balance.alias("balance"),
            finite(col(time) / peers).alias("relative_time"),
        ]);
        let runs = self
            .scan(Level::Runs)?
            .select(RunFacts::specs().map(|spec| col(spec.name)).collect::<Vec<_>>());
        Ok(rows.inner_join(runs, col("run_id"), col("run_id")).select(all_columns(level)))
    }

    /// Runs a plan: with the streaming engine, unless it reads only `runs`.
    pub fn frame(&self, plan: LazyFrame) -> Result<DataFrame> {
        let engine =
            if self.threads.get().is_some() { Engine::Streaming } else { Engine::InMemory };
        self.guard(|| Ok(plan.collect_with_engine(engine)?.unwrap_single()))
            .map_err(|error| self.corrupt_part().unwrap_or(error))
    }

    pub fn table(&self, plan: LazyFrame) -> Result<Table> {
        let frame = self.frame(plan)?;
        self.guard(|| frame::table(frame))
    }

    /// polars panics on some damaged files, and on some SQL.
    pub fn guard<T>(&self, call: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
        let failed = |reason: &str| {
            // What follows the first paragraph is polars' plan.
            let reason = reason.split("\n\n").next().unwrap_or(reason).replace('\n', " ");
            Error::new(ErrorKind::Usage, format!("the query cannot be run: {reason}"))
        };
        match catch_unwind(AssertUnwindSafe(call)) {
            Ok(outcome) => outcome.map_err(|cause| failed(&cause.to_string())),
            Err(panic) => Err(failed(
                panic.downcast_ref::<String>().map_or("polars does not support it", String::as_str),
            )),
        }
    }

    /// polars does not know the names of the files, so a failure is traced by reading them all.
    fn corrupt_part(&self) -> Option<Error> {
        let (lake, reads_threads) = (self.lake, self.threads.get().is_some());
        self.snapshot.parts.par_iter().find_map_first(|part| {
            let twin =
                part::run_rows(&part.twin).map_err(lake.naming(Level::Runs, &part.name)).err();
            let threads = || {
                lake.with_threads(&part.name, |file| part::for_each_run(file, None, |_, _| Ok(())))
                    .err()
            };
            twin.or_else(|| reads_threads.then(threads).flatten())
        })
    }
}
