//! The columns of a run's threads as Arrow arrays, and those arrays' buffers in a spool.

use super::Run;
use crate::schema::{ColumnVisitor, Record, Thread, Type, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int32Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, NullBufferBuilder, ScalarBuffer};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// Every buffer starts at a multiple of this, so that it can be used where it lies.
pub(super) const ALIGNMENT: usize = 8;

/// An array for each of [`Thread::COLUMNS`]; `None` for one that is null in every row.
pub(crate) struct ThreadArrays(pub Vec<Option<ArrayRef>>);

/// Where one array's buffers are.
#[derive(Serialize, Deserialize)]
pub(super) struct Layout {
    values: Range<usize>,
    validity: Option<Range<usize>>,
}

struct Builder<'a> {
    threads: Vec<&'a Thread>,
    arrays: Vec<Option<ArrayRef>>,
}

impl ColumnVisitor<Thread> for Builder<'_> {
    #[inline(always)]
    fn column(&mut self, ty: Type, get: impl Fn(&Thread) -> Value<'_>) {
        let values = || self.threads.iter().map(|thread| get(thread));
        if values().all(Value::is_null) {
            self.arrays.push(None);
            return;
        }
        let mut validity = NullBufferBuilder::new(self.threads.len());
        if values().any(Value::is_null) {
            values().for_each(|value| validity.append(!value.is_null()));
        }
        let numbers = values().map(|value| value.as_f64().unwrap_or(0.0));
        let buffer = match ty {
            Type::Bool => values()
                .map(|value| value == Value::Bool(true))
                .collect::<BooleanBuffer>()
                .into_inner(),
            Type::Int => Buffer::from_vec(numbers.map(|number| number as i32).collect()),
            _ => Buffer::from_vec(numbers.collect()),
        };
        self.arrays.push(Some(array(ty, buffer, validity.finish(), self.threads.len())));
    }
}

/// A thread's own columns are flags, integers and floats.
fn array(ty: Type, values: Buffer, validity: Option<NullBuffer>, rows: usize) -> ArrayRef {
    match ty {
        Type::Bool => Arc::new(BooleanArray::new(BooleanBuffer::new(values, 0, rows), validity)),
        Type::Int => Arc::new(Int32Array::new(ScalarBuffer::new(values, 0, rows), validity)),
        _ => Arc::new(Float64Array::new(ScalarBuffer::new(values, 0, rows), validity)),
    }
}

fn value_of(array: &ArrayRef, ty: Type, row: usize) -> Value<'static> {
    match ty {
        _ if array.is_null(row) => Value::Null,
        Type::Bool => Value::Bool(array.as_boolean().value(row)),
        Type::Int => Value::Int(array.as_primitive::<Int32Type>().value(row).into()),
        _ => Value::Float(array.as_primitive::<Float64Type>().value(row)),
    }
}

impl ThreadArrays {
    pub fn of(run: &Run) -> Self {
        let threads = run.threads().map(|(.., thread)| thread).collect();
        let mut builder = Builder { threads, arrays: Vec::new() };
        Thread::visit_columns(&mut builder);
        Self(builder.arrays)
    }

    /// Appends the buffers to `bytes`.
    pub(super) fn write(&self, bytes: &mut Vec<u8>) -> Vec<Option<Layout>> {
        let mut append = |buffer: &[u8]| {
            let start = bytes.len().next_multiple_of(ALIGNMENT);
            bytes.resize(start, 0);
            bytes.extend_from_slice(buffer);
            start..bytes.len()
        };
        let mut layout_of = |array: &ArrayRef| Layout {
            values: append(&array.to_data().buffers()[0]),
            validity: array.nulls().map(|nulls| append(nulls.validity())),
        };
        self.0.iter().map(|array| array.as_ref().map(&mut layout_of)).collect()
    }

    /// The arrays share the memory of `bytes`.
    pub(super) fn read(bytes: &Buffer, layouts: Vec<Option<Layout>>, rows: usize) -> Self {
        let buffer = |range: Range<usize>| bytes.slice_with_length(range.start, range.len());
        let array_of = |ty, layout: Layout| {
            let validity =
                layout.validity.map(|range| BooleanBuffer::new(buffer(range), 0, rows).into());
            array(ty, buffer(layout.values), validity, rows)
        };
        let columns = Thread::specs().zip(layouts);
        Self(columns.map(|(spec, layout)| layout.map(|layout| array_of(spec.ty, layout))).collect())
    }

    /// Gives the threads of `run` their values.
    pub(super) fn fill(&self, run: &mut Run) {
        for (array, column) in self.0.iter().zip(Thread::COLUMNS) {
            let Some(array) = array else { continue };
            for (row, thread) in run.threads_mut().enumerate() {
                (column.set)(thread, value_of(array, column.spec.ty, row));
            }
        }
    }
}
