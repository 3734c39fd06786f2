//! The types a column can have, and one cell of any of them.

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat};
use serde::{Deserialize, Serialize};
use std::fmt;

pub(crate) const MICROS_A_DAY: i64 = 86_400_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Bool,
    Int,
    /// Only in the results of queries: the lake holds no 64-bit integers.
    Long,
    Float,
    Text,
    Date,
    Timestamp,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "boolean",
            Self::Int => "int32",
            Self::Long => "int64",
            Self::Float => "float64",
            Self::Text => "string",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Float)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    /// The bytes of [`Value::to_bits`] that count. Text has none.
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::Text => 0,
            Self::Bool => 1,
            Self::Int | Self::Date => 4,
            Self::Long | Self::Float | Self::Timestamp => 8,
        }
    }
}

/// One cell of a table. `Display` keeps full precision, and writes nothing for null.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Unknown.
    Null,
    /// True or false.
    Bool(bool),
    /// A count, rank or id.
    Int(i64),
    /// A time, ratio or percentage.
    Float(f64),
    /// Text, verbatim.
    Text(&'a str),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since 1970-01-01 UTC.
    Timestamp(i64),
}

impl<'a> Value<'a> {
    /// The cell as a number, if it is one.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The cell as text, if it is text.
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// `None` for null and for text.
    #[inline]
    pub(crate) fn to_bits(self) -> Option<u64> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) | Self::Timestamp(value) => Some(value as u64),
            Self::Date(days) => Some(days as u64),
            Self::Float(value) => Some(value.to_bits()),
            Self::Null | Self::Text(_) => None,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Null => Ok(()),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            // `Debug` keeps the `.0`, so that a reader of CSV infers a float.
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => f.write_str(text),
            Self::Date(days) => match NaiveDate::from_epoch_days(days) {
                Some(date) => date.fmt(f),
                None => days.fmt(f),
            },
            Self::Timestamp(micros) => match DateTime::from_timestamp_micros(micros) {
                Some(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
                None => micros.fmt(f),
            },
        }
    }
}

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Date(pub i32);

/// Microseconds since 1970-01-01 UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Timestamp(pub i64);

/// A Rust type that a column can hold.
pub(crate) trait Field: Sized {
    const TYPE: Type;
    fn to_value(&self) -> Value<'_>;
    /// `None` if the value is of another type.
    fn from_value(value: Value<'_>) -> Option<Self>;
}

macro_rules! field {
    ($rust:ty, $type:ident, $variant:ident, |$field:ident| $to:expr, |$raw:ident| $from:expr) => {
        impl Field for $rust {
            const TYPE: Type = Type::$type;
            fn to_value(&self) -> Value<'_> {
                let $field = self;
                Value::$variant($to)
            }
            fn from_value(value: Value<'_>) -> Option<Self> {
                match value {
                    Value::$variant($raw) => $from,
                    _ => None,
                }
            }
        }
    };
}

field!(bool, Bool, Bool, |field| *field, |raw| Some(raw));
field!(i32, Int, Int, |field| i64::from(*field), |raw| raw
    .try_into()
    .ok());
field!(f64, Float, Float, |field| *field, |raw| Some(raw));
field!(String, Text, Text, |field| field, |raw| Some(
    raw.to_owned()
));
// Results have these two, which are never read back.
field!(&str, Text, Text, |field| field, |_raw| None);
field!(usize, Int, Int, |field| *field as i64, |_raw| None);
field!(Date, Date, Date, |field| field.0, |raw| Some(Date(raw)));
field!(
    Timestamp,
    Timestamp,
    Timestamp,
    |field| field.0,
    |raw| Some(Timestamp(raw))
);

impl<T: Field> Field for Option<T> {
    const TYPE: Type = T::TYPE;
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
    fn from_value(value: Value<'_>) -> Option<Self> {
        if value.is_null() {
            Some(None)
        } else {
            T::from_value(value).map(Some)
        }
    }
}

impl Timestamp {
    /// `2026-03-21`, `2026-03-21 14:30`, or with seconds and a zone. Without a zone it is in UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.replacen(' ', "T", 1);
        if let Ok(zoned) = DateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M:%S%.f%#z") {
            return Some(Self(zoned.timestamp_micros()));
        }
        let forms = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"];
        let time = forms
            .iter()
            .find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok());
        let time = time.or_else(|| Some(text.parse::<NaiveDate>().ok()?.into()))?;
        Some(Self(time.and_utc().timestamp_micros()))
    }

    /// Whole seconds since 1970, as MAQAO writes them.
    pub fn of_epoch(text: &str) -> Option<Self> {
        let seconds: u32 = text.trim().parse().ok().filter(|seconds| *seconds > 0)?;
        Some(Self(i64::from(seconds) * 1_000_000))
    }
}
