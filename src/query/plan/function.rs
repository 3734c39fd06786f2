//! The functions that go row by row. Unless it says otherwise, one gives null for any null.

use super::{Pattern, Ty};
use std::ops::RangeInclusive;

/// On two integers it fails rather than wraps, and dividing by zero gives null.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Of integers, towards zero.
    Divide,
    /// With the sign of the dividend.
    Remainder,
}

/// A part of a date or a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Year,
    Quarter,
    Month,
    /// As ISO 8601 has it, from Monday.
    Week,
    Day,
    Hour,
    Minute,
    Second,
    /// From Sunday as 0.
    DayOfWeek,
    /// From Monday as 1.
    IsoDayOfWeek,
    DayOfYear,
    IsoYear,
    Decade,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Function {
    Cast {
        from: Ty,
        to: Ty,
        or_null: bool,
    },
    /// Null in place of infinity and NaN.
    Finite,
    /// The number that a text spells, else null.
    Number,
    /// The text of a time, without the zone that may follow it.
    WithoutZone,
    /// The member of a JSON object.
    Member {
        is_empty_null: bool,
    },
    /// An integer, which must lie in the range of the type with this name.
    Within(RangeInclusive<i64>, String),
    Abs,
    Sign,
    /// Half away from zero, to so many decimals.
    Round(i32),
    Math(Math),
    Text(Text),
    /// These two skip nulls.
    Greatest,
    Least,
    /// Of timestamps.
    Extract(Unit),
    Truncate(Unit),
    AddMonths(i64),
    Format(String),
    Parse(String),
    /// The match of a group, or the empty text.
    ExtractMatch(Pattern, usize),
}

impl Function {
    /// Whether some values make it an error, where its result is of the type `ty`.
    pub fn can_fail(&self, ty: Ty) -> bool {
        match self {
            Self::Cast { from: Ty::Text, to, .. } => *to != Ty::Text,
            Self::Cast { to, .. } => !matches!(to, Ty::Float | Ty::Text | Ty::Bool | Ty::Date),
            Self::Abs | Self::Round(_) => ty != Ty::Float,
            Self::Text(function) => matches!(function, Text::PadLeft | Text::PadRight),
            Self::Finite
            | Self::WithoutZone
            | Self::Number
            | Self::Member { .. }
            | Self::Sign
            | Self::Greatest
            | Self::Least
            | Self::ExtractMatch(..) => false,
            _ => true,
        }
    }
}

/// The functions of floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Math {
    Sqrt,
    Cbrt,
    Exp,
    Ln,
    Log10,
    Log2,
    /// To the base of its first argument.
    Log,
    Pow,
    Floor,
    Ceil,
    Trunc,
    Sin,
    Cos,
    Tan,
    Cot,
    Asin,
    Acos,
    Atan,
    Atan2,
    Degrees,
    Radians,
}

/// The functions of texts. Positions count characters, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Text {
    Length,
    Bytes,
    Bits,
    Position,
    StartsWith,
    EndsWith,
    Contains,
    /// `||`.
    Append,
    /// These two skip nulls.
    Concat,
    ConcatWithSeparator,
    Lower,
    Upper,
    Trim,
    TrimLeft,
    TrimRight,
    Reverse,
    Replace,
    Left,
    Right,
    Substring,
    SplitPart,
    PadLeft,
    PadRight,
}
