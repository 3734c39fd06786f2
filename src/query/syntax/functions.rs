//! The functions that a query can call.

use super::{Operator, Period, Reduction};
use crate::base::suggest::did_you_mean;
use std::ops::RangeInclusive;

/// Besides these, there are the percentiles `p1` to `p99`.
const FUNCTIONS: [(&str, Operator); 21] = [
    ("count", Operator::Aggregate(Reduction::Count)),
    (
        "count_distinct",
        Operator::Aggregate(Reduction::CountDistinct),
    ),
    ("min", Operator::Aggregate(Reduction::Min)),
    ("max", Operator::Aggregate(Reduction::Max)),
    ("sum", Operator::Aggregate(Reduction::Sum)),
    ("mean", Operator::Aggregate(Reduction::Mean)),
    ("avg", Operator::Aggregate(Reduction::Mean)),
    ("stddev", Operator::Aggregate(Reduction::Stddev)),
    ("median", Operator::Aggregate(Reduction::Quantile(0.5))),
    ("arg_min", Operator::Aggregate(Reduction::ArgMin)),
    ("arg_max", Operator::Aggregate(Reduction::ArgMax)),
    ("argmin", Operator::Aggregate(Reduction::ArgMin)),
    ("argmax", Operator::Aggregate(Reduction::ArgMax)),
    ("share", Operator::Share),
    ("abs", Operator::Abs),
    ("round", Operator::Round),
    ("year", Operator::Period(Period::Year)),
    ("quarter", Operator::Period(Period::Quarter)),
    ("month", Operator::Period(Period::Month)),
    ("week", Operator::Period(Period::Week)),
    ("day", Operator::Period(Period::Day)),
];

/// The function with this `name`, which is in lower case.
pub(super) fn named(name: &str) -> Option<Operator> {
    if let Some(digits) = name.strip_prefix('p')
        && !digits.starts_with('0')
        && let Ok(percent @ 1..=99) = digits.parse::<u8>()
    {
        let share = f64::from(percent) / 100.0;
        return Some(Operator::Aggregate(Reduction::Quantile(share)));
    }
    let (_, function) = FUNCTIONS.into_iter().find(|(known, _)| *known == name)?;
    Some(function)
}

/// How many arguments a function takes.
pub(super) fn argument_counts(function: &Operator) -> RangeInclusive<usize> {
    match function {
        Operator::Aggregate(Reduction::Count) => 0..=1,
        Operator::Aggregate(Reduction::ArgMin | Reduction::ArgMax) => 2..=2,
        Operator::Round => 1..=2,
        _ => 1..=1,
    }
}

/// Arguments that show how a function is called.
pub(super) fn example_arguments(function: &Operator) -> &'static str {
    match function {
        Operator::Period(_) => "run_date",
        Operator::Aggregate(Reduction::ArgMin | Reduction::ArgMax) => "run_id, balance",
        _ => "balance",
    }
}

/// The hint for a `word` that is called as a function, but is none.
pub(super) fn hint_for_unknown(word: &str) -> String {
    let names = FUNCTIONS.map(|(name, _)| name);
    did_you_mean(word, names)
        .unwrap_or_else(|| format!("the functions are {}, and p1 to p99", names.join(", ")))
}
