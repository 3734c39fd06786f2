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
    /// The batches of `pieces`, each of which is made only when it is reached.
    pub(crate) fn new(
        headings: Vec<Heading>,
        pieces: impl Iterator<Item = Result<Vec<RecordBatch>>> + Send + 'static,
    ) -> Self {
        let batches = pieces.flat_map(|piece| match piece {
            Ok(batches) => batches.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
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
