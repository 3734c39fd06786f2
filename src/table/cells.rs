//! Values to Arrow batches and back.

use crate::schema::{Record, Type, Value};
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Date32Builder, Float64Builder, Int32Builder, Int64Builder,
    StringBuilder, TimestampMicrosecondBuilder,
};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Date32Array, Float64Array, Int32Array, Int64Array, RecordBatch,
    StringArray, StringViewArray, TimestampMicrosecondArray,
};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

/// Rows in a batch. Small, since each row repeats its run's strings.
pub(crate) const ROWS: usize = 8192;

const ZONE: &str = "UTC";

pub(crate) fn arrow_schema<'a>(columns: impl Iterator<Item = (&'a str, Type)>) -> SchemaRef {
    let field = |(name, ty)| {
        let ty = match ty {
            Type::Bool => DataType::Boolean,
            Type::Int => DataType::Int32,
            Type::Long => DataType::Int64,
            Type::Float => DataType::Float64,
            Type::Text => DataType::Utf8,
            Type::Date => DataType::Date32,
            Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some(ZONE.into())),
        };
        Field::new(name, ty, true)
    };
    Arc::new(Schema::new(columns.map(field).collect::<Vec<_>>()))
}

/// Declares the builder and the reader of a column from one list of types.
macro_rules! columns {
    ($($type:ident($builder:ty = $new:expr, $array:ty) <=> $value:ident($raw:ty),)+) => {
        enum ColumnBuilder { $($type($builder),)+ }

        impl ColumnBuilder {
            fn new(ty: Type) -> Self {
                match ty { $(Type::$type => Self::$type($new),)+ }
            }

            /// A value of another type becomes null.
            fn push(&mut self, value: Value<'_>) {
                match (self, value) {
                    $(
                        (Self::$type(builder), Value::$value(value)) => {
                            builder.append_value(value as $raw)
                        }
                        (Self::$type(builder), _) => builder.append_null(),
                    )+
                }
            }

            fn finish(&mut self) -> ArrayRef {
                match self { $(Self::$type(builder) => ArrayBuilder::finish(builder),)+ }
            }
        }

        /// A column's values. Those of a type that ovq does not use read as null.
        #[derive(Clone, Copy)]
        pub(crate) enum Cells<'a> { $($type(&'a $array),)+ View(&'a StringViewArray), Other }

        impl<'a> Cells<'a> {
            pub fn of(array: &'a ArrayRef) -> Self {
                let any = array.as_any();
                $(if let Some(array) = any.downcast_ref() { return Self::$type(array); })+
                any.downcast_ref().map_or(Self::Other, Self::View)
            }

            pub fn get(self, row: usize) -> Value<'a> {
                match self {
                    $(Self::$type(array) if array.is_valid(row) => {
                        Value::$value(array.value(row).into())
                    })+
                    Self::View(array) if array.is_valid(row) => Value::Text(array.value(row)),
                    _ => Value::Null,
                }
            }
        }
    };
}

columns! {
    Bool(BooleanBuilder = BooleanBuilder::new(), BooleanArray) <=> Bool(bool),
    Int(Int32Builder = Int32Builder::new(), Int32Array) <=> Int(i32),
    Long(Int64Builder = Int64Builder::new(), Int64Array) <=> Int(i64),
    Float(Float64Builder = Float64Builder::new(), Float64Array) <=> Float(f64),
    Text(StringBuilder = StringBuilder::new(), StringArray) <=> Text(&str),
    Date(Date32Builder = Date32Builder::new(), Date32Array) <=> Date(i32),
    Timestamp(
        TimestampMicrosecondBuilder = TimestampMicrosecondBuilder::new().with_timezone(ZONE),
        TimestampMicrosecondArray
    ) <=> Timestamp(i64),
}

/// One batch of the cells in `rows`.
pub(crate) fn build<'v>(
    columns: &[(String, Type)],
    rows: Range<usize>,
    cell: impl Fn(usize, usize) -> Value<'v>,
) -> Result<RecordBatch, ArrowError> {
    let array = |(at, (_, ty)): (usize, &(String, Type))| {
        let mut builder = ColumnBuilder::new(*ty);
        rows.clone().for_each(|row| builder.push(cell(row, at)));
        builder.finish()
    };
    let schema = arrow_schema(columns.iter().map(|(name, ty)| (name.as_str(), *ty)));
    RecordBatch::try_new(schema, columns.iter().enumerate().map(array).collect())
}

/// Reads the columns of `T` from the rows of a batch.
pub(crate) struct Reader<'a, T>(Vec<Cells<'a>>, PhantomData<T>);

impl<'a, T: Record> Reader<'a, T> {
    pub fn of(batch: &'a RecordBatch) -> Result<Self, String> {
        let column = |name| {
            batch
                .column_by_name(name)
                .map(Cells::of)
                .ok_or_else(|| format!("the column {name} is missing"))
        };
        Ok(Self(T::specs().map(|spec| column(spec.name)).collect::<Result<_, _>>()?, PhantomData))
    }

    pub fn record(&self, row: usize) -> Result<T, String> {
        let mut record = T::default();
        for (column, cells) in T::COLUMNS.iter().zip(&self.0) {
            (column.set)(&mut record, cells.get(row))
                .ok_or_else(|| format!("a value of {} is missing", column.spec.name))?;
        }
        Ok(record)
    }

    /// Whether `row` agrees with `record` in the first column, which identifies it.
    pub fn has_key_of(&self, row: usize, record: &T) -> bool {
        self.0[0].get(row) == (T::COLUMNS[0].get)(record)
    }
}
