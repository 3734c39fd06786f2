//! Rows of a result as structs, whose fields the compiler holds against the schema.

use super::{Row, Table};
use crate::base::error::{Error, ErrorKind, Result};
use crate::schema::{Date, Field, Timestamp, Value};

/// The type of a field that is read from a cell.
pub(crate) trait Cell<'a>: Default {
    /// The type of the same field in the schema's record.
    type Stored;
    fn from_value(value: Value<'a>) -> Option<Self>;
}

impl<'a> Cell<'a> for &'a str {
    type Stored = String;
    fn from_value(value: Value<'a>) -> Option<Self> {
        value.as_str()
    }
}

impl<'a> Cell<'a> for Option<&'a str> {
    type Stored = Option<String>;
    fn from_value(value: Value<'a>) -> Option<Self> {
        Some(value.as_str())
    }
}

macro_rules! plain_cells {
    ($($type:ty),+) => {$(
        impl Cell<'_> for $type {
            type Stored = Self;
            fn from_value(value: Value<'_>) -> Option<Self> {
                Field::from_value(value)
            }
        }
    )+};
}
plain_cells!(
    bool,
    i32,
    f64,
    Option<bool>,
    Option<i32>,
    Option<f64>,
    Option<Date>,
    Option<Timestamp>
);

/// A struct that is read from a row. [`typed_row`] declares one.
pub(crate) trait TypedRow<'a> {
    /// The names of the fields.
    const NAMES: &'static [&'static str];
    /// What follows `show` to give those columns.
    const ITEMS: &'static [&'static str];
    /// `indexes` says which of the row's columns has each of the names.
    fn from_row(row: Row<'a>, indexes: &[usize]) -> Self;
}

impl Table {
    /// Its rows as `T`. If several columns have the same name, the last one is read.
    pub(crate) fn read<'a, T: TypedRow<'a>>(&'a self) -> Result<Vec<T>> {
        Ok((0..self.len()).map(self.reader()?).collect())
    }

    /// A function that gives the row with an index as `T`.
    pub(crate) fn reader<'a, T: TypedRow<'a>>(&'a self) -> Result<impl Fn(usize) -> T> {
        let mut indexes = Vec::new();
        for name in T::NAMES {
            let Some(index) = self
                .headings
                .iter()
                .rposition(|heading| heading.name == *name)
            else {
                let message = format!("ovq has hit a bug: it has not read the column {name}");
                return Err(Error::new(ErrorKind::Io, message));
            };
            indexes.push(index);
        }
        Ok(move |index| T::from_row(Row { table: self, index }, &indexes))
    }
}

/// Declares a [`TypedRow`]. Fields are listed under the schema's record that has them, and must
/// agree with it in name and type. Those that are `computed` give their expression, and those
/// `besides` are no columns, and start as their default.
macro_rules! typed_row {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<'a> {
            $(from $record:ident { $($field:ident: $type:ty,)+ })*
            $(computed { $($(#[$computed_doc:meta])* $computed:ident: $computed_type:ty = $expression:literal,)+ })?
            $(besides { $($(#[$other_doc:meta])* $other:ident: $other_type:ty,)+ })?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name<'a> {
            $($(pub $field: $type,)+)*
            $($($(#[$computed_doc])* pub $computed: $computed_type,)+)?
            $($($(#[$other_doc])* pub $other: $other_type,)+)?
            /// For the columns that the user has named.
            #[allow(dead_code)]
            pub row: $crate::table::Row<'a>,
        }

        impl<'a> $crate::table::typed::TypedRow<'a> for $name<'a> {
            const NAMES: &'static [&'static str] =
                &[$($(stringify!($field),)+)* $($(stringify!($computed),)+)?];
            const ITEMS: &'static [&'static str] = &[
                $($(stringify!($field),)+)*
                $($(concat!($expression, " as ", stringify!($computed)),)+)?
            ];

            fn from_row(row: $crate::table::Row<'a>, indexes: &[usize]) -> Self {
                use $crate::table::typed::Cell;
                // These closures are never called. They make the compiler check each field's type.
                $(let _ = |record: &$crate::schema::$record| {
                    $(let _: &<$type as Cell<'a>>::Stored = &record.$field;)+
                };)*
                let mut cells = indexes.iter().map(|&index| row.cell(index));
                Self {
                    $($($field: cells.next().and_then(Cell::from_value).unwrap_or_default(),)+)*
                    $($($computed: cells.next().and_then(Cell::from_value).unwrap_or_default(),)+)?
                    $($($other: Default::default(),)+)?
                    row,
                }
            }
        }
    };
}
pub(crate) use typed_row;

/// The names of some columns of a schema's record, for a reader that takes them as arrays.
macro_rules! names_in {
    ($record:ident: $($field:ident),+) => {{
        $(let _ = std::mem::offset_of!($crate::schema::$record, $field);)+
        &[$(stringify!($field)),+]
    }};
}
pub(crate) use names_in;
