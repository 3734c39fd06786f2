//! What an expression can do with its operands.

use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operator {
    Or,
    And,
    Not,
    Compare(Comparison),
    /// Whether the first operand is among the others.
    In,
    /// Whether the first operand is between the other two.
    Between,
    Like,
    Contains,
    IsNull,
    /// There is one operator between each two operands, and they apply from the left.
    Calculate(Vec<Arithmetic>),
    Negate,
    Abs,
    Round,
    /// The first day of the period.
    Period(Period),
    Aggregate(Reduction),
    /// A group's sum as a percentage of all groups'.
    Share,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    /// The same test with its sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            symmetric => symmetric,
        }
    }

    pub fn holds_for(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Period {
    Year,
    Quarter,
    Month,
    Week,
    Day,
}

impl Period {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "year" => Some(Self::Year),
            "quarter" => Some(Self::Quarter),
            "month" => Some(Self::Month),
            "week" => Some(Self::Week),
            "day" => Some(Self::Day),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reduction {
    /// Without an argument, it counts rows.
    Count,
    CountDistinct,
    Sum,
    Mean,
    Min,
    Max,
    /// The standard deviation of a sample.
    Stddev,
    /// The interpolated quantile at this share, from 0 to 1.
    Quantile(f64),
    /// The first argument where the second is least or greatest. Of tied rows, the smallest counts.
    ArgMin,
    ArgMax,
}
