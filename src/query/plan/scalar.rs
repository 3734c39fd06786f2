//! The types of expressions, and single values. In the engine a date is its days, a timestamp its
//! microseconds and a decimal its digits, all as integers: so it knows only four kinds of value.

use crate::schema::{Type, Value};
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    /// Of SQL's `NULL`, until it meets another type.
    Null,
    Bool,
    /// A column of the lake, which is written out as int32.
    Int,
    Long,
    /// Of SQL's `2.50`, with the number of its decimals.
    Decimal(u32),
    Float,
    Text,
    Date,
    Timestamp,
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::Bool,
            Type::Int => Self::Int,
            Type::Long => Self::Long,
            Type::Float => Self::Float,
            Type::Text => Self::Text,
            Type::Date => Self::Date,
            Type::Timestamp => Self::Timestamp,
        }
    }
}

impl Ty {
    /// The type of such a column in a result.
    pub fn in_results(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Int => Type::Int,
            Self::Long => Type::Long,
            Self::Float | Self::Decimal(_) => Type::Float,
            Self::Text | Self::Null => Type::Text,
            Self::Date => Type::Date,
            Self::Timestamp => Type::Timestamp,
        }
    }

    /// A value of the engine's as a result shows it.
    pub fn result_value(self, value: Value<'_>) -> Value<'_> {
        match (self, value) {
            (Self::Date, Value::Int(days)) => Value::Date(days as i32),
            (Self::Timestamp, Value::Int(micros)) => Value::Timestamp(micros),
            (Self::Decimal(scale), Value::Int(digits)) => {
                Value::Float(decimal_as_float(digits, scale))
            }
            _ => value,
        }
    }

    pub fn sql_name(self) -> &'static str {
        match self {
            Self::Null => "NULL",
            Self::Bool => "BOOLEAN",
            Self::Int | Self::Long => "BIGINT",
            Self::Decimal(_) => "DECIMAL",
            Self::Float => "DOUBLE",
            Self::Text => "VARCHAR",
            Self::Date => "DATE",
            Self::Timestamp => "TIMESTAMP",
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Decimal(_) | Self::Float)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }
}

/// Digits that a float cannot hold are split at the point first, as DuckDB does it.
fn decimal_as_float(digits: i64, scale: u32) -> f64 {
    let one = 10_i64.pow(scale);
    if digits.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
        return digits as f64 / one as f64;
    }
    (digits / one) as f64 + (digits % one) as f64 / one as f64
}

/// A value that owns its text. As in grouping, nulls are equal, and so are NaNs.
#[derive(Clone, Debug, Default)]
pub(crate) enum Scalar {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Box<str>),
}

impl Scalar {
    pub fn text(text: impl Into<Box<str>>) -> Self {
        Self::Text(text.into())
    }

    #[inline]
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => Value::Bool(*truth),
            Self::Int(number) => Value::Int(*number),
            Self::Float(number) => Value::Float(*number),
            Self::Text(text) => Value::Text(text),
        }
    }
}

impl From<Value<'_>> for Scalar {
    #[inline]
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Bool(truth),
            Value::Int(number) | Value::Timestamp(number) => Self::Int(number),
            Value::Date(days) => Self::Int(days.into()),
            Value::Float(number) => Self::Float(number),
            Value::Text(text) => Self::text(text),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && order(self.value(), other.value()).is_eq()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(2),
            Self::Bool(truth) => truth.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Float(number) if number.is_nan() => state.write_u8(3),
            Self::Float(number) => (number + 0.0).to_bits().hash(state),
            Self::Text(text) => text.hash(state),
        }
    }
}

/// The order of two values of one type: the zeros are equal, NaN follows every number, and null
/// follows all.
#[inline]
pub(crate) fn order(a: Value<'_>, b: Value<'_>) -> Ordering {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => {
            a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
        }
        (Value::Int(a), Value::Int(b)) => a.cmp(&b),
        (Value::Text(a), Value::Text(b)) if std::ptr::eq(a, b) => Ordering::Equal,
        (Value::Text(a), Value::Text(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(&b),
        _ => a.is_null().cmp(&b.is_null()),
    }
}
