//! Turns values into Arrow arrays and back.

use crate::schema::{Type, Value};
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Date32Builder, Float64Builder, Int32Builder, Int64Builder,
    StringBuilder, TimestampMicrosecondBuilder,
};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Date32Array, Float64Array, Int32Array, Int64Array,
    LargeStringArray, RecordBatch, StringArray, StringViewArray, TimestampMicrosecondArray,
};
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, TimeUnit};

const ZONE: &str = "UTC";

pub(crate) fn arrow_type(ty: Type) -> DataType {
    match ty {
        Type::Bool => DataType::Boolean,
        Type::Int => DataType::Int32,
        Type::Long => DataType::Int64,
        Type::Float => DataType::Float64,
        Type::Text => DataType::Utf8,
        Type::Date => DataType::Date32,
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some(ZONE.into())),
    }
}

/// `None` for a type that ovq does not use.
pub(crate) fn type_of(data_type: &DataType) -> Option<Type> {
    use Type::{Bool, Date, Float, Int, Long, Text, Timestamp};
    if *data_type == DataType::Utf8View {
        return Some(Text);
    }
    [Bool, Int, Long, Float, Text, Date, Timestamp]
        .into_iter()
        .find(|&ty| arrow_type(ty) == *data_type)
}

/// Declares the builder and the reader of a column from one list of types. Each entry has the
/// [`Type`], its Arrow builder and array, and after `<=>` its variant of [`Value`].
macro_rules! columns {
    ($($type:ident($builder:ty = $new:expr, $array:ty) <=> $value:ident($raw:ty),)+) => {
        pub(crate) enum ColumnBuilder { $($type($builder),)+ }

        impl ColumnBuilder {
            pub fn new(ty: Type) -> Self {
                match ty { $(Type::$type => Self::$type($new),)+ }
            }

            /// A value of another type becomes null.
            #[inline]
            pub fn push(&mut self, value: Value<'_>) {
                match (self, value) {
                    $(
                        (Self::$type(builder), Value::$value(value)) => {
                            builder.append_value(value as $raw)
                        }
                        (Self::$type(builder), _) => builder.append_null(),
                    )+
                }
            }

            pub fn finish(&mut self) -> ArrayRef {
                match self { $(Self::$type(builder) => ArrayBuilder::finish(builder),)+ }
            }
        }

        /// An array whose type is known.
        #[derive(Clone)]
        pub(crate) enum Cells {
            $($type($array),)+
            View(StringViewArray),
            Large(LargeStringArray),
            Nulls,
        }

        impl Cells {
            /// `None` for a type that ovq does not use.
            pub fn from_array(array: &ArrayRef) -> Option<Self> {
                let any = array.as_any();
                $(if let Some(array) = any.downcast_ref::<$array>() {
                    return Some(Self::$type(array.clone()));
                })+
                if let Some(array) = any.downcast_ref::<StringViewArray>() {
                    return Some(Self::View(array.clone()));
                }
                if let Some(array) = any.downcast_ref::<LargeStringArray>() {
                    return Some(Self::Large(array.clone()));
                }
                (array.logical_null_count() == array.len()).then_some(Self::Nulls)
            }

            #[inline]
            pub fn get(&self, row: usize) -> Value<'_> {
                match self {
                    $(Self::$type(array) if array.is_valid(row) => {
                        Value::$value(array.value(row).into())
                    })+
                    Self::View(array) if array.is_valid(row) => Value::Text(array.value(row)),
                    Self::Large(array) if array.is_valid(row) => Value::Text(array.value(row)),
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

impl Cells {
    /// As [`Cells::from_array`], but any other type reads as text.
    pub fn or_text(array: &ArrayRef) -> Self {
        Self::from_array(array).unwrap_or_else(|| {
            let texts = (0..array.len()).map(|row| cell_as_text(array, row));
            Self::Text(texts.collect())
        })
    }
}

fn cell_as_text(array: &ArrayRef, row: usize) -> Option<String> {
    if array.is_null(row) {
        return None;
    }
    array_value_to_string(array, row).ok()
}

/// The column `name` of a batch, or what is wrong with it.
pub(crate) fn cells_in(batch: &RecordBatch, name: &str) -> Result<Cells, String> {
    let array = batch
        .column_by_name(name)
        .ok_or_else(|| format!("the column {name} is missing"))?;
    Cells::from_array(array)
        .ok_or_else(|| format!("the column {name} has the type {}", array.data_type()))
}

pub(crate) fn array_of<'a>(ty: Type, values: impl IntoIterator<Item = Value<'a>>) -> ArrayRef {
    let mut builder = ColumnBuilder::new(ty);
    for value in values {
        builder.push(value);
    }
    builder.finish()
}

/// The same values, with any text in the type that the schemas declare.
pub(crate) fn as_declared(array: ArrayRef) -> ArrayRef {
    match Cells::from_array(&array) {
        Some(texts @ (Cells::View(_) | Cells::Large(_))) => {
            array_of(Type::Text, (0..array.len()).map(|row| texts.get(row)))
        }
        _ => array,
    }
}

/// The bytes of the longest text in `array`, if [`as_declared`] would copy its texts. Else 0.
pub(crate) fn widest(array: &ArrayRef) -> usize {
    match Cells::from_array(array) {
        Some(Cells::View(texts)) => texts.lengths().max().unwrap_or(0) as usize,
        Some(Cells::Large(texts)) => texts.offsets().lengths().max().unwrap_or(0),
        _ => 0,
    }
}
