//! The arrays of a run's threads as bytes in a spool, from which they are read without a copy.

use crate::schema::{Record, ThreadFacts, Type};
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int32Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// Every buffer starts at a multiple of this, so that it can be used where it lies.
pub(super) const ALIGNMENT: usize = 8;

/// Where one array's buffers are.
#[derive(Serialize, Deserialize)]
pub(super) struct Layout {
    values: Range<usize>,
    validity: Option<Range<usize>>,
}

/// Appends the buffers to `bytes`. No array may be a slice of another.
pub(super) fn write(arrays: &[Option<ArrayRef>], bytes: &mut Vec<u8>) -> Vec<Option<Layout>> {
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
    arrays
        .iter()
        .map(|array| array.as_ref().map(&mut layout_of))
        .collect()
}

/// The arrays share the memory of `bytes`.
pub(super) fn read(
    bytes: &Buffer,
    layouts: Vec<Option<Layout>>,
    rows: usize,
) -> Vec<Option<ArrayRef>> {
    let buffer = |range: Range<usize>| bytes.slice_with_length(range.start, range.len());
    let array_of = |ty, layout: Layout| {
        let validity = layout
            .validity
            .map(|range| BooleanBuffer::new(buffer(range), 0, rows).into());
        array(ty, buffer(layout.values), validity, rows)
    };
    let columns = ThreadFacts::specs().zip(layouts);
    columns
        .map(|(spec, layout)| layout.map(|layout| array_of(spec.ty, layout)))
        .collect()
}

/// A thread's own columns are flags, integers and floats.
fn array(ty: Type, values: Buffer, validity: Option<NullBuffer>, rows: usize) -> ArrayRef {
    match ty {
        Type::Bool => Arc::new(BooleanArray::new(
            BooleanBuffer::new(values, 0, rows),
            validity,
        )),
        Type::Int => Arc::new(Int32Array::new(
            ScalarBuffer::new(values, 0, rows),
            validity,
        )),
        _ => Arc::new(Float64Array::new(
            ScalarBuffer::new(values, 0, rows),
            validity,
        )),
    }
}
