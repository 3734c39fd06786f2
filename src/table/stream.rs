//! A table of any length, a batch at a time.

use super::{Heading, arrow_schema};
use crate::base::error::Result;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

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
        Self { headings, batches: Box::new(batches) }
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.batches.next()?.map_err(|error| ArrowError::ExternalError(Box::new(error))))
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        arrow_schema(&self.headings)
    }
}
