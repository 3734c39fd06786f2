//! The few functions that polars lacks, or that it computes in another way than SQL does.

use super::syntax::Arithmetic;
use crate::schema::sets;
use polars::prelude::arity::broadcast_binary_elementwise;
use polars::prelude::{
    ChunkApply, Column, DataType, Expr, Field, Float64Chunked, IdxCa, Int64Chunked, IntoColumn,
    PolarsError, PolarsResult, StringChunked, lit,
};
use std::sync::LazyLock;

const OVERFLOW: &str = "a whole number has grown past 64 bits; multiply by 1e0 first, for a float";
const FAR_DATE: &str = "a date is out of range";
/// The last day of the year 9999, counted from 1970.
const LAST_DAY: i64 = 2_932_896;

/// polars tells functions apart by their address. So that equal expressions stay equal, each
/// function is made once, and then given its operands.
type Function = LazyLock<Expr>;

fn call(function: &Function, operands: impl Into<Vec<Expr>>) -> Expr {
    let mut call = Expr::clone(function);
    if let Expr::AnonymousFunction { input, .. } = &mut call {
        *input = operands.into();
    }
    call
}

/// A function of whole columns, without operands yet.
fn function(
    result_type: DataType,
    compute: impl Fn(&mut [Column]) -> PolarsResult<Column> + Send + Sync + 'static,
) -> Expr {
    lit(0).map_many(compute, &[], move |_, operands| {
        Ok(Field::new(operands[0].name().clone(), result_type.clone()))
    })
}

/// A failure that the query causes, and that is no bug. polars does no I/O for ovq, so its kind for
/// I/O errors is free to mark these.
fn refusal(reason: &'static str) -> PolarsError {
    std::io::Error::other(reason).into()
}

/// The reason, if `error` is a [`refusal`].
pub(super) fn refused(error: &PolarsError) -> Option<String> {
    match error {
        PolarsError::IO { error, .. } => Some(error.to_string()),
        PolarsError::Context { error, .. } | PolarsError::ExprContext { error, .. } => {
            refused(error)
        }
        _ => None,
    }
}

/// A function of two int64. Where `compute` has no result, the query fails for the `reason`. Without
/// a reason, the result there is null.
fn integer_function(compute: fn(i64, i64) -> Option<i64>, reason: Option<&'static str>) -> Expr {
    function(DataType::Int64, move |operands| {
        let left = operands[0].i64()?;
        let right = operands[1].i64()?;
        let mut has_failed = false;
        let results: Int64Chunked =
            broadcast_binary_elementwise(left, right, |a: Option<i64>, b: Option<i64>| {
                let result = compute(a?, b?);
                has_failed |= result.is_none();
                result
            });
        match reason {
            Some(reason) if has_failed => Err(refusal(reason)),
            _ => Ok(results.into_column()),
        }
    })
}

/// A function of two float64. A result that is not finite, as after a division by zero, is null.
fn float_function(compute: fn(f64, f64) -> f64) -> Expr {
    function(DataType::Float64, move |operands| {
        let left = operands[0].f64()?;
        let right = operands[1].f64()?;
        let results: Float64Chunked =
            broadcast_binary_elementwise(left, right, |a: Option<f64>, b: Option<f64>| {
                Some(compute(a?, b?)).filter(|result| result.is_finite())
            });
        Ok(results.into_column())
    })
}

/// Both operands must be int64. polars' own integers wrap around, and its remainder has the sign of
/// the divisor.
pub(super) fn integer_arithmetic(operator: Arithmetic, left: Expr, right: Expr) -> Expr {
    static ADD: Function = Function::new(|| integer_function(i64::checked_add, Some(OVERFLOW)));
    static SUBTRACT: Function =
        Function::new(|| integer_function(i64::checked_sub, Some(OVERFLOW)));
    static MULTIPLY: Function =
        Function::new(|| integer_function(i64::checked_mul, Some(OVERFLOW)));
    static REMAINDER: Function = Function::new(|| integer_function(i64::checked_rem, None));
    let function = match operator {
        Arithmetic::Add => &ADD,
        Arithmetic::Subtract => &SUBTRACT,
        Arithmetic::Multiply => &MULTIPLY,
        Arithmetic::Remainder => &REMAINDER,
        Arithmetic::Divide => {
            let [left, right] = [left, right].map(|side| side.cast(DataType::Float64));
            return float_arithmetic(operator, left, right);
        }
    };
    call(function, [left, right])
}

/// polars divides by a constant by multiplying with its inverse, which is off in the last bit.
pub(super) fn float_arithmetic(operator: Arithmetic, left: Expr, right: Expr) -> Expr {
    static DIVIDE: Function = Function::new(|| float_function(|a, b| a / b));
    static REMAINDER: Function = Function::new(|| float_function(|a, b| a % b));
    match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => call(&DIVIDE, [left, right]),
        Arithmetic::Remainder => call(&REMAINDER, [left, right]),
    }
}

pub(super) fn integer_abs(number: Expr) -> Expr {
    static ABS: Function =
        Function::new(|| integer_function(|a, _| a.checked_abs(), Some(OVERFLOW)));
    call(&ABS, [number, lit(0).cast(DataType::Int64)])
}

pub(super) fn add_days(date: Expr, days: Expr) -> Expr {
    static ADD: Function = Function::new(|| integer_function(checked_add_days, Some(FAR_DATE)));
    call(&ADD, [date.cast(DataType::Int64), days])
        .cast(DataType::Int32)
        .cast(DataType::Date)
}

fn checked_add_days(date: i64, days: i64) -> Option<i64> {
    let sum = date.checked_add(days)?;
    (-LAST_DAY..=LAST_DAY).contains(&sum).then_some(sum)
}

/// The sum of some int64, which fails if it overflows.
pub(super) fn integer_sum(numbers: Expr) -> Expr {
    static CHECKED: Function = Function::new(|| function(DataType::Int64, checked_sums));
    let float_sum = numbers.clone().cast(DataType::Float64).sum();
    call(&CHECKED, [numbers.sum(), float_sum])
}

/// The operands are the same sums as integers and as floats. An integer sum that has wrapped around
/// is far from its float.
fn checked_sums(operands: &mut [Column]) -> PolarsResult<Column> {
    let integer_sums = operands[0].i64()?.iter().flatten();
    let float_sums = operands[1].f64()?.iter().flatten();
    for (integer, float) in integer_sums.zip(float_sums) {
        if (integer as f64 - float).abs() > i64::MAX as f64 {
            return Err(refusal(OVERFLOW));
        }
    }
    Ok(operands[0].clone())
}

/// [`sets::canonical`] of each text.
pub(super) fn canonical(texts: Expr) -> Expr {
    static CANONICAL: Function = Function::new(|| {
        function(DataType::String, |texts| {
            Ok(texts[0].str()?.apply_values(sets::canonical).into_column())
        })
    });
    call(&CANONICAL, [texts])
}

/// Numbers that are equal and ordered as the texts are. To group or sort by several columns,
/// polars copies each row's texts, and a run's `hosts` can have megabytes.
pub(super) fn ranks(texts: Expr) -> Expr {
    texts.apply(
        |texts| Ok(ranks_of(texts.str()?).into_column()),
        |_, texts| Ok(Field::new(texts.name().clone(), DataType::UInt32)),
    )
}

fn ranks_of(texts: &StringChunked) -> IdxCa {
    let dictionary = Dictionary::new(texts);
    let mut in_order: Vec<_> = dictionary.entries.iter().zip(0..).collect();
    in_order.sort_unstable();
    let mut rank_of_entry = vec![0; dictionary.entries.len()];
    let equal_entries = in_order.chunk_by(|(a, _), (b, _)| a == b);
    for (entries, rank) in equal_entries.zip(0..) {
        for &(_, entry) in entries {
            rank_of_entry[entry as usize] = rank;
        }
    }
    let ranks = dictionary
        .entry_of_row
        .into_iter()
        .map(|entry| rank_of_entry[entry as usize])
        .collect();
    IdxCa::from_vec_validity(texts.name().clone(), ranks, texts.rechunk_validity())
}

/// Some texts, with most repeats removed. The same text can still be several entries.
struct Dictionary<'a> {
    entries: Vec<&'a str>,
    entry_of_row: Vec<u32>,
}

impl<'a> Dictionary<'a> {
    /// Rows that repeat one entry of a Parquet dictionary have equal views, so only those are compared.
    fn new(texts: &'a StringChunked) -> Self {
        let mut entries = Vec::new();
        let mut entry_of_row = Vec::with_capacity(texts.len());
        let mut entry_of_view = foldhash::HashMap::default();
        for chunk in texts.downcast_iter() {
            // A view points into the buffers of its own chunk.
            entry_of_view.clear();
            let mut last_view = None;
            let mut entry = 0;
            for (row, view) in chunk.views().iter().enumerate() {
                let view = view.as_u128();
                if last_view != Some(view) {
                    entry = *entry_of_view.entry(view).or_insert(entries.len() as u32);
                    if entry as usize == entries.len() {
                        entries.push(chunk.value(row));
                    }
                    last_view = Some(view);
                }
                entry_of_row.push(entry);
            }
        }
        Self {
            entries,
            entry_of_row,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use polars::prelude::{NewChunkedArray, col};

    #[test]
    fn ranks_follow_the_texts_across_chunks() {
        let long = "a text that is too long to lie in its view";
        let mut texts =
            StringChunked::from_slice_options("x".into(), &[Some("b"), None, Some(long)]);
        texts
            .append(&StringChunked::from_slice("x".into(), &[long, "c", "b"]))
            .unwrap();
        let ranks = ranks_of(&texts).to_vec();
        assert!(ranks[1].is_none() && ranks[2] < ranks[0] && ranks[0] < ranks[4]);
        assert_eq!((ranks[2], ranks[0]), (ranks[3], ranks[5]));
    }

    #[test]
    fn a_function_of_the_same_operands_is_the_same_expression() {
        let sum = |name| integer_arithmetic(Arithmetic::Add, col(name), lit(1));
        assert!(sum("a") == sum("a") && sum("a") != sum("b"));
        assert!(sum("a") != integer_arithmetic(Arithmetic::Subtract, col("a"), lit(1)));
    }
}
