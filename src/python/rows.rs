//! Results, handed over through Arrow's C stream interface.

use super::detached;
use crate::base::error::Doing;
use crate::schema::LakeTable;
use crate::{Batches, Screen, Table};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The rows that a notebook shows of a result.
const SHOWN: usize = 60;

/// The rows that it shows of a stream, which is not read any further for that.
const SHOWN_OF_STREAM: usize = 10;

/// The width of a result as text.
const TEXT_WIDTH: usize = 120;

enum Source {
    Table(Box<Table>),
    /// A whole table, and a function that makes its batches anew for each reader.
    Stream(
        LakeTable,
        Box<dyn Fn() -> crate::Result<Batches> + Send + Sync>,
    ),
}

#[pyclass(frozen, module = "ovq._native")]
pub(super) struct Rows(Source);

impl Rows {
    pub fn from_table(table: Table) -> Self {
        Self(Source::Table(Box::new(table)))
    }

    pub fn stream(
        table: LakeTable,
        batches: impl Fn() -> crate::Result<Batches> + Send + Sync + 'static,
    ) -> Self {
        Self(Source::Stream(table, Box::new(batches)))
    }

    /// What people are shown. Of a stream, that is only its start.
    fn preview(&self) -> crate::Result<Table> {
        let (table, batches) = match &self.0 {
            Source::Table(table) => return Ok((**table).clone()),
            Source::Stream(table, batches) => (*table, batches()?),
        };
        let first_batch = batches.batches.take(1).collect::<crate::Result<_>>()?;
        let footnote = format!("The first rows and some columns of {}.", table.name());
        Ok(Table::new(batches.headings, first_batch)
            .first(SHOWN_OF_STREAM)
            .projected(&crate::query::brief_columns(table))
            .with_footnotes([footnote]))
    }
}

/// Makes each batch on a new pool. Python reads a stream from any thread, where rayon would use its
/// global pool. A forked child has none of that pool's threads, and would wait for them for ever.
fn on_own_threads(
    Batches {
        headings,
        mut batches,
        ..
    }: Batches,
) -> crate::Result<Batches> {
    let pool = crate::cli::threads::pool(None).doing("start a thread")?;
    let next = move || pool.install(|| batches.next());
    Ok(Batches::new(headings, std::iter::from_fn(next)))
}

#[pymethods]
impl Rows {
    fn stream_capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = match &self.0 {
            Source::Table(table) => detached(py, |_| on_own_threads(table.batches()))?,
            Source::Stream(_, batches) => detached(py, |_| on_own_threads(batches()?))?,
        };
        let stream = FFI_ArrowArrayStream::new(Box::new(batches));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }

    /// A stream is read through to count it.
    fn count(&self, py: Python<'_>) -> PyResult<usize> {
        match &self.0 {
            Source::Table(table) => Ok(table.len()),
            Source::Stream(_, batches) => detached(py, |_| {
                batches()?.batches.map(|batch| Ok(batch?.num_rows())).sum()
            }),
        }
    }

    fn notes(&self) -> Vec<String> {
        match &self.0 {
            Source::Table(table) => table.notes().to_vec(),
            Source::Stream(..) => Vec::new(),
        }
    }

    fn text(&self, py: Python<'_>) -> PyResult<String> {
        let table = detached(py, |_| self.preview())?;
        Ok(table.rendered(&Screen::default().width(TEXT_WIDTH).height(SHOWN)))
    }

    fn html(&self, py: Python<'_>) -> PyResult<String> {
        let table = detached(py, |_| self.preview())?;
        Ok(crate::render::report::notebook::table(&table, SHOWN))
    }

    fn svg(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, |_| self.preview()?.to_svg())
    }
}
