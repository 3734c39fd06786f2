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
        Some(
            self.batches
                .next()?
                .map_err(|error| ArrowError::ExternalError(Box::new(error))),
        )
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        arrow_schema(&self.headings)
    }
}

/// `columns` in batches of the declared types. Many rows may share a long text, so each batch is
/// made `plain` only when it is reached. No row has more than `row_bytes` of text.
pub(crate) fn in_batches(
    schema: SchemaRef,
    columns: Vec<ArrayRef>,
    row_bytes: usize,
    plain: fn(ArrayRef) -> Result<ArrayRef>,
) -> impl Iterator<Item = Result<RecordBatch>> {
    let rows = columns.first().map_or(0, |column| column.len());
    let step = (BATCH_TEXT_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS);
    (0..rows).step_by(step).map(move |start| {
        let piece =
            |array: &ArrayRef| plain(array.slice(start, step.min(rows - start))).map(as_declared);
        let arrays = columns.par_iter().map(piece).collect::<Result<_>>()?;
        RecordBatch::try_new(schema.clone(), arrays).doing("build a batch")
    })
}
