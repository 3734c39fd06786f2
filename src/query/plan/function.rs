//! The functions that go row by row. Unless it says otherwise, one gives null for any null.

use super::{Pattern, Ty};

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
    /// The member of a JSON object, unless it is empty.
    Member,
    Abs,
    Sign,
    /// Half away from zero, to so many decimals.
    Round(i32),
    /// A function of floats, by its name in SQL.
    Math(&'static str),
    /// A function of texts, by its name in SQL.
    Text(&'static str),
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
