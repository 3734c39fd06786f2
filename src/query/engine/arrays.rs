//! Turns Arrow's arrays into polars' columns and back, with no copy. So a text that many rows repeat is
//! held once, from the file's dictionary until the result is written.
#![expect(
    unsafe_code,
    reason = "the two libraries meet only in Arrow's C data interface"
)]

use super::{OrBug, bug};
use crate::base::error::Result;
use crate::lake::part::corrupt;
use crate::query::typed::data_type;
use crate::schema::Spec;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::{ArrayRef, RecordBatch, make_array};
use polars::prelude::{Column, CompatLevel, IntoColumn, Series};
use polars_arrow::ffi::{
    ArrowArray, ArrowSchema, export_array_to_c, export_field_to_c, import_array_from_c,
    import_field_from_c,
};
use std::mem::transmute;

/// The column of `batch` that `spec` declares. It is null if it came with a later format than the file.
pub(super) fn column_in(batch: &RecordBatch, spec: &Spec) -> Result<Column> {
    let name = spec.name;
    let ty = data_type(spec.ty);
    let series = match batch.column_by_name(name) {
        Some(array) => from_arrow(name, array)?,
        None if spec.since > 1 => Series::full_null(name.into(), batch.num_rows(), &ty),
        None => return Err(corrupt(format!("the column {name} is missing"))),
    };
    if *series.dtype() != ty {
        return Err(corrupt(format!(
            "the column {name} has the type {}",
            series.dtype()
        )));
    }
    Ok(series.into_column())
}

fn from_arrow(name: &str, array: &ArrayRef) -> Result<Series> {
    let (array, schema) = to_ffi(&array.to_data()).map_err(bug)?;
    // SAFETY: both sides declare the interface's C structs, and these two were just exported.
    let array = unsafe {
        let field = import_field_from_c(&transmute::<FFI_ArrowSchema, ArrowSchema>(schema));
        import_array_from_c(
            transmute::<FFI_ArrowArray, ArrowArray>(array),
            field.or_bug()?.dtype,
        )
    };
    Series::from_arrow(name.into(), array.or_bug()?).or_bug()
}

/// `columns` must not be empty.
pub(super) fn to_arrow(columns: &[Column]) -> Result<RecordBatch> {
    let mut arrays = Vec::new();
    for column in columns {
        let series = column.as_materialized_series().rechunk();
        let schema = export_field_to_c(&series.field().to_arrow(CompatLevel::newest()));
        let array = export_array_to_c(series.to_arrow(0, CompatLevel::newest()));
        // SAFETY: as in `from_arrow`.
        let data = unsafe {
            let schema = transmute::<ArrowSchema, FFI_ArrowSchema>(schema);
            from_ffi(transmute::<ArrowArray, FFI_ArrowArray>(array), &schema)
        };
        arrays.push((column.name().as_str(), make_array(data.map_err(bug)?)));
    }
    RecordBatch::try_from_iter(arrays).map_err(bug)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{LakeTable, Type, Value};
    use crate::table::cells::{Cells, array_of};

    #[test]
    fn values_and_nulls_of_each_type_come_back_from_polars() {
        let samples = [
            ("is_main", Value::Bool(true)),
            ("tid", Value::Int(7)),
            ("time_s", Value::Float(1.5)),
            (
                "hosts",
                Value::Text("a text that is too long to lie in its view"),
            ),
            ("run_date", Value::Date(20_000)),
            ("started_at", Value::Timestamp(1_700_000_000_000_000)),
        ];
        for (name, value) in samples {
            let spec = LakeTable::Threads.column(name).unwrap();
            let array = array_of(spec.ty, [Value::Null, Value::Null, value]).slice(1, 2);
            let batch = RecordBatch::try_from_iter([(name, array.clone())]).unwrap();
            let back = to_arrow(&[column_in(&batch, spec).unwrap()]).unwrap();
            let cells = Cells::from_array(back.column(0)).unwrap();
            assert_eq!([cells.get(0), cells.get(1)], [Value::Null, value]);
            assert!(spec.ty == Type::Text || back.column(0).data_type() == array.data_type());
        }
    }
}
