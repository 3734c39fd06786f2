//! The answer to any question: Arrow batches, what their columns mean, and how to present them.

pub(crate) mod cells;
mod heading;
pub(crate) mod opening;
mod presentation;
mod stream;
mod tabulator;
#[cfg(feature = "query")]
pub(crate) mod typed;

pub(crate) use heading::{Heading, arrow_schema};
pub(crate) use presentation::{Caption, List, Plot, Presentation, names};
pub use stream::Batches;
pub(crate) use stream::in_batches;
pub(crate) use tabulator::Tabulator;

use crate::schema::Value;
use arrow_array::RecordBatch;
use cells::Cells;
use foldhash::HashMap;
use std::sync::Arc;

/// The most rows in a batch. It is small, since each row repeats its run's texts.
pub(crate) const BATCH_ROWS: usize = 8192;
/// The most bytes of text in a batch. Arrow counts a column's bytes in 32 bits.
pub(crate) const BATCH_TEXT_BYTES: usize = 64 << 20;

/// A note that begins with this is a warning.
pub(crate) const WARNING: &str = "warning: ";

/// The result of a query or an analysis. `Display` prints it as aligned text.
#[derive(Clone)]
pub struct Table {
    pub(crate) headings: Vec<Heading>,
    /// The index of the first column with each name.
    index_of_name: HashMap<String, usize>,
    chunks: Arc<[Chunk]>,
    pub(crate) presentation: Presentation,
    pub(crate) notes: Vec<String>,
}

/// A batch with rows, ready to be read by cell.
struct Chunk {
    first_row: usize,
    batch: RecordBatch,
    columns: Vec<Cells>,
}

/// One row of a [`Table`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl Table {
    pub(crate) fn new(headings: Vec<Heading>, batches: Vec<RecordBatch>) -> Self {
        let mut chunks = Vec::new();
        let mut rows = 0;
        for batch in batches.into_iter().filter(|batch| batch.num_rows() > 0) {
            let first_row = rows;
            rows += batch.num_rows();
            chunks.push(Chunk {
                first_row,
                columns: batch.columns().iter().map(Cells::or_text).collect(),
                batch,
            });
        }
        let mut index_of_name = HashMap::default();
        for (index, heading) in headings.iter().enumerate() {
            index_of_name.entry(heading.name.clone()).or_insert(index);
        }
        Self {
            headings,
            index_of_name,
            chunks: chunks.into(),
            presentation: Presentation::default(),
            notes: Vec::new(),
        }
    }

    /// The names of the columns.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.headings.iter().map(|heading| heading.name.as_str())
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|index| Row { table: self, index })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.chunks
            .last()
            .map_or(0, |last| last.first_row + last.batch.num_rows())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What a reader should know: why there are no rows, or which runs were left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The table as Arrow batches.
    pub fn batches(&self) -> Batches {
        let chunks = self.chunks.clone();
        let schema = arrow_schema(&self.headings);
        let batches = (0..chunks.len()).flat_map(move |index| {
            let columns = chunks[index].batch.columns();
            let row_bytes = columns.iter().map(cells::widest).sum();
            in_batches(schema.clone(), columns.to_vec(), row_bytes, Ok)
        });
        Batches::new(self.headings.clone(), batches)
    }

    /// The same table with more notes.
    pub(crate) fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> Value<'_> {
        let next_chunk = self.chunks.partition_point(|chunk| chunk.first_row <= row);
        let chunk = &self.chunks[next_chunk - 1];
        chunk.columns[column].get(row - chunk.first_row)
    }

    /// A column of a table that has one batch.
    pub(crate) fn array(&self, column: &str) -> Option<arrow_array::ArrayRef> {
        self.chunks.first()?.batch.column_by_name(column).cloned()
    }

    pub(crate) fn heading(&self, column: &str) -> Option<&Heading> {
        Some(&self.headings[self.column_index(column)?])
    }

    fn column_index(&self, name: &str) -> Option<usize> {
        self.index_of_name.get(name).copied()
    }

    /// The same rows with only these columns.
    pub(crate) fn projected(&self, names: &[String]) -> Self {
        let indexes: Vec<_> = names
            .iter()
            .filter_map(|name| self.column_index(name))
            .collect();
        let headings = indexes.iter().map(|&index| self.headings[index].clone());
        let batches = self
            .chunks
            .iter()
            .filter_map(|chunk| chunk.batch.project(&indexes).ok());
        self.with_contents(headings.collect(), batches.collect())
    }

    /// The first `count` rows.
    pub(crate) fn first(&self, count: usize) -> Self {
        let mut batches = Vec::new();
        for chunk in self.chunks.iter().filter(|chunk| chunk.first_row < count) {
            let rows = chunk.batch.num_rows().min(count - chunk.first_row);
            batches.push(chunk.batch.slice(0, rows));
        }
        self.with_contents(self.headings.clone(), batches)
    }

    /// A table with the same presentation and notes, but other contents.
    fn with_contents(&self, headings: Vec<Heading>, batches: Vec<RecordBatch>) -> Self {
        Self {
            presentation: self.presentation.clone(),
            notes: self.notes.clone(),
            ..Self::new(headings, batches)
        }
    }

    /// The table that people are shown, which may be a shorter form of this one.
    pub(crate) fn for_people(&self) -> &Self {
        self.presentation.stand_in.as_deref().unwrap_or(self)
    }
}

impl<'a> Row<'a> {
    /// The cell under `column`, or `None` if the table has no such column.
    pub fn get(self, column: &str) -> Option<Value<'a>> {
        Some(self.cell(self.table.column_index(column)?))
    }

    pub(crate) fn cell(self, column: usize) -> Value<'a> {
        self.table.cell(self.index, column)
    }
}
