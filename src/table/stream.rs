//! A table of any length, a batch at a time.

use super::cells::as_declared;
use super::{BATCH_ROWS, BATCH_TEXT_BYTES, Heading, arrow_schema};
use crate::base::error::{Doing, Result};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use rayon::prelude::*;

/// A [`RecordBatchReader`] that holds only a few batches at a time. A failure is an
/// [`ArrowError::ExternalError`] around an [`Error`](crate::Error).
pub struct Batches {
    pub(crate) headings: Vec<Heading>,
    pub(crate) batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Batches {
    pub(crate) fn new(
        headings: Vec<Heading>,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> Self {
        Self {
            headings,
            batches: Box::new(batches),
        }
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.batches.next()?;
        Some(batch.map_err(|error| ArrowError::ExternalError(Box::new(error))))
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        arrow_schema(&self.headings)
    }
}

/// Cuts `columns` into batches of the declared types. Many rows may share one long text, so `expand`
/// is called on a batch's arrays only when it is reached. No row has more than `row_bytes` of text.
pub(crate) fn in_batches(
    schema: SchemaRef,
    columns: Vec<ArrayRef>,
    row_bytes: usize,
    expand: fn(ArrayRef) -> Result<ArrayRef>,
) -> impl Iterator<Item = Result<RecordBatch>> {
    let rows = columns.first().map_or(0, |column| column.len());
    let batch_rows = (BATCH_TEXT_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS);
    (0..rows).step_by(batch_rows).map(move |start| {
        let len = batch_rows.min(rows - start);
        let arrays = columns
            .par_iter()
            .map(|column| expand(column.slice(start, len)).map(as_declared))
            .collect::<Result<_>>()?;
        RecordBatch::try_new(schema.clone(), arrays).doing("build a batch")
    })
}
