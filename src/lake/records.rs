//! Records to Arrow batches a row at a time, and back.

use crate::base::error::{Doing, Result};
use crate::model::{Run, profile};
use crate::schema::{LakeTable, Record, Value};
use crate::table::cells::{Cells, ColumnBuilder, cells_in};
use crate::table::{BATCH_ROWS, BATCH_TEXT_BYTES, Heading, arrow_schema};
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use std::marker::PhantomData;

/// Gathers rows into batches of a bounded size.
pub(crate) struct Batcher {
    schema: SchemaRef,
    builders: Vec<ColumnBuilder>,
    rows: usize,
    text_bytes: usize,
    batches: Vec<RecordBatch>,
}

impl Batcher {
    pub fn new(headings: &[Heading]) -> Self {
        let builders = headings
            .iter()
            .map(|heading| ColumnBuilder::new(heading.ty))
            .collect();
        Self {
            schema: arrow_schema(headings),
            builders,
            rows: 0,
            text_bytes: 0,
            batches: Vec::new(),
        }
    }

    /// Adds a cell to the open row.
    #[inline]
    pub fn put(&mut self, column: usize, value: Value<'_>) {
        if let Value::Text(text) = value {
            self.text_bytes += text.len();
        }
        self.builders[column].push(value);
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.rows += 1;
        if self.rows == BATCH_ROWS || self.text_bytes > BATCH_TEXT_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn push_row<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Result<()> {
        for (column, value) in values.into_iter().enumerate() {
            self.put(column, value);
        }
        self.end_row()
    }

    fn flush(&mut self) -> Result<()> {
        let arrays = self
            .builders
            .iter_mut()
            .map(ColumnBuilder::finish)
            .collect();
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options);
        self.batches.push(batch.doing("build a batch")?);
        self.rows = 0;
        self.text_bytes = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<RecordBatch>> {
        if self.rows > 0 {
            self.flush()?;
        }
        Ok(self.batches)
    }
}

fn values<T: Record>(record: &T) -> impl Iterator<Item = Value<'_>> {
    T::COLUMNS.iter().map(|column| (column.get)(record))
}

/// The rows that `runs` have in a table of functions or loops.
pub(crate) fn of_profiles(table: LakeTable, runs: &[Run]) -> Result<Vec<RecordBatch>> {
    let mut batcher = Batcher::new(&Heading::for_table(table));
    for run in runs {
        let id = [Value::Text(&run.facts.run_id)];
        match table {
            LakeTable::ThreadFunctions => thread_functions(run, &mut batcher)?,
            LakeTable::Functions => {
                for row in profile::function_rows(run) {
                    batcher.push_row(id.into_iter().chain(values(&row)))?;
                }
            }
            LakeTable::Loops => {
                for row in &run.profile.loops {
                    batcher.push_row(id.into_iter().chain(values(row)))?;
                }
            }
            LakeTable::Runs | LakeTable::Nodes | LakeTable::Processes | LakeTable::Threads => {}
        }
    }
    batcher.finish()
}

/// Adds the cells in the order of [`ThreadFunctionRow`](crate::schema::ThreadFunctionRow). Building
/// that record would copy three strings for each row.
fn thread_functions(run: &Run, batcher: &mut Batcher) -> Result<()> {
    let threads: Vec<_> = run.thread_keys().collect();
    for time in &run.profile.times {
        let (node, pid, tid) = threads[time.thread as usize];
        let function = &run.profile.functions[time.function as usize];
        batcher.push_row([
            Value::Text(&run.facts.run_id),
            Value::Text(node),
            Value::Int(pid.into()),
            Value::Int(tid.into()),
            Value::Text(&function.module),
            Value::Text(&function.name),
            Value::Float(time.time_s),
            Value::Float(time.wait_s),
        ])?;
    }
    Ok(())
}

/// Reads the columns of `T` from the rows of a batch. Those of a later format may be missing.
pub(crate) struct Reader<T> {
    columns: Vec<Cells>,
    record: PhantomData<T>,
}

impl<T: Record> Reader<T> {
    pub fn from_batch(batch: &RecordBatch) -> Result<Self, String> {
        let mut columns = Vec::new();
        for spec in T::specs() {
            let is_later = spec.since > 1 && batch.column_by_name(spec.name).is_none();
            if is_later {
                columns.push(Cells::Nulls);
            } else {
                columns.push(cells_in(batch, spec.name)?);
            }
        }
        Ok(Self {
            columns,
            record: PhantomData,
        })
    }

    pub fn record(&self, row: usize) -> Result<T, String> {
        let mut record = T::default();
        for (column, cells) in T::COLUMNS.iter().zip(&self.columns) {
            (column.set)(&mut record, cells.get(row)).ok_or_else(|| {
                format!(
                    "a value of {} is missing or of another type",
                    column.spec.name
                )
            })?;
        }
        Ok(record)
    }

    /// The cells of a row, in the order of the record's columns.
    pub fn values(&self, row: usize) -> impl Iterator<Item = Value<'_>> {
        self.columns.iter().map(move |cells| cells.get(row))
    }

    /// Whether `row` agrees with `record` in the first column, which identifies it.
    pub fn has_key_of(&self, row: usize, record: &T) -> bool {
        self.columns[0].get(row) == (T::COLUMNS[0].get)(record)
    }
}
