//! Records that are held as Arrow arrays, one for each field.

use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int32Array};
use std::fmt::Debug;
use std::sync::Arc;

/// The rows that a new builder has room for.
const INITIAL_CAPACITY: usize = 128;

/// The type of such a field: a flag or a number, or an `Option` of one.
pub(crate) trait Element: Copy + Default {
    type Array: Array + Clone + Debug + PartialEq + From<Vec<Self>> + 'static;

    fn read(array: &Self::Array, row: usize) -> Self;
    fn is_null(self) -> bool;
}

macro_rules! element {
    ($rust:ty, $array:ty, $value:expr) => {
        impl Element for $rust {
            type Array = $array;

            #[inline]
            fn read(array: &$array, row: usize) -> Self {
                let value: fn(&$array, usize) -> Self = $value;
                value(array, row)
            }

            fn is_null(self) -> bool {
                false
            }
        }

        impl Element for Option<$rust> {
            type Array = $array;

            #[inline]
            fn read(array: &$array, row: usize) -> Self {
                array.is_valid(row).then(|| <$rust>::read(array, row))
            }

            fn is_null(self) -> bool {
                self.is_none()
            }
        }
    };
}

// `BooleanArray::value` is not `#[inline]`, so it would cost a call for each row. Its buffer's is.
element!(bool, BooleanArray, |array, row| array.values().value(row));
element!(i32, Int32Array, Int32Array::value);
element!(f64, Float64Array, Float64Array::value);

/// One field of many records. One that is null in them all takes no memory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldArray<T: Element>(Option<T::Array>);

impl<T: Element> Default for FieldArray<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Element> FieldArray<T> {
    #[inline]
    pub fn get(&self, row: usize) -> T {
        self.0
            .as_ref()
            .map_or_else(T::default, |array| T::read(array, row))
    }

    pub fn to_arrow(&self) -> Option<ArrayRef> {
        Some(Arc::new(self.0.clone()?))
    }

    pub fn from_arrow(array: Option<&ArrayRef>) -> Self {
        Self(array.and_then(|array| array.as_any().downcast_ref().cloned()))
    }
}

impl<T: Element> FromIterator<T> for FieldArray<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut builder = FieldBuilder::default();
        for (row, value) in values.into_iter().enumerate() {
            builder.push(value, row);
        }
        builder.finish()
    }
}

/// Builds a [`FieldArray`]. It stays empty for as long as every value is null.
#[derive(Default)]
pub(crate) struct FieldBuilder<T>(Vec<T>);

impl<T: Element> FieldBuilder<T> {
    #[inline]
    pub fn push(&mut self, value: T, row: usize) {
        if self.0.is_empty() {
            if value.is_null() {
                return;
            }
            self.0.reserve(INITIAL_CAPACITY);
            self.0.resize(row, T::default());
        }
        self.0.push(value);
    }

    pub fn finish(self) -> FieldArray<T> {
        FieldArray((!self.0.is_empty()).then(|| self.0.into()))
    }
}

/// Declares a [`Record`](super::Record) as `record!` does, and with it the arrays that hold many
/// of them, the builder of those, and a row of those.
macro_rules! record_in_arrays {
    (struct $record:ident, arrays $arrays:ident, builder $builder:ident, row $row:ident {
        $($(#[doc = $doc:literal])+
        $name:ident: $type:ty $(as $meaning:ident)? $(=> $since:literal)? $(= $formula:literal)?,)+
    }) => {
        super::record! {
            struct $record {
                $($(#[doc = $doc])+ $name: $type $(as $meaning)? $(=> $since)? $(= $formula)?,)+
            }
        }

        #[derive(Clone, Debug, Default, PartialEq)]
        pub(crate) struct $arrays {
            $(pub $name: super::arrays::FieldArray<$type>,)+
        }

        impl $arrays {
            #[inline]
            pub fn row(&self, row: usize) -> $row<'_> {
                $row { arrays: self, row }
            }

            /// In the order of the record's columns; `None` for one that is null in every row.
            pub fn to_arrow(&self) -> Vec<Option<arrow_array::ArrayRef>> {
                vec![$(self.$name.to_arrow(),)+]
            }

            pub fn from_arrow(arrays: &[Option<arrow_array::ArrayRef>]) -> Self {
                let mut arrays = arrays.iter().map(Option::as_ref);
                Self { $($name: super::arrays::FieldArray::from_arrow(arrays.next().flatten()),)+ }
            }
        }

        #[derive(Default)]
        pub(crate) struct $builder {
            rows: usize,
            $($name: super::arrays::FieldBuilder<$type>,)+
        }

        impl $builder {
            pub fn rows(&self) -> usize {
                self.rows
            }

            #[inline]
            pub fn push(&mut self, record: &$record) {
                $(self.$name.push(record.$name, self.rows);)+
                self.rows += 1;
            }

            pub fn finish(self) -> $arrays {
                $arrays { $($name: self.$name.finish(),)+ }
            }
        }

        impl FromIterator<$record> for $arrays {
            fn from_iter<I: IntoIterator<Item = $record>>(records: I) -> Self {
                let mut builder = $builder::default();
                records.into_iter().for_each(|record| builder.push(&record));
                builder.finish()
            }
        }

        #[derive(Clone, Copy)]
        pub(crate) struct $row<'a> {
            arrays: &'a $arrays,
            pub row: usize,
        }

        impl $row<'_> {
            $(
                $(#[doc = $doc])+
                #[inline]
                pub fn $name(self) -> $type {
                    self.arrays.$name.get(self.row)
                }
            )+

            pub fn record(self) -> $record {
                $record { $($name: self.$name(),)+ }
            }
        }
    };
}
pub(super) use record_in_arrays;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{ThreadArrays, ThreadFacts};

    #[test]
    fn a_field_keeps_its_nulls_wherever_they_are() {
        let values = [None, None, Some(1.5), None, Some(0.0)];
        let field: FieldArray<_> = values.into_iter().collect();
        assert_eq!([0, 1, 2, 3, 4].map(|row| field.get(row)), values);
        assert_eq!(field.to_arrow().map(|array| array.null_count()), Some(3));
    }

    #[test]
    fn records_come_back_from_arrow_and_unknown_fields_have_no_array() {
        let thread = |tid, elapsed_s| ThreadFacts {
            tid,
            elapsed_s,
            ..Default::default()
        };
        let threads = [thread(7, None), thread(8, Some(2.0))];
        let arrow = threads.iter().cloned().collect::<ThreadArrays>().to_arrow();
        assert_eq!(arrow.iter().flatten().count(), 5);
        let arrays = ThreadArrays::from_arrow(&arrow);
        assert_eq!([0, 1].map(|row| arrays.row(row).record()), threads);
    }
}
