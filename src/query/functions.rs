//! Small polars expressions that queries and SQL share.

use polars::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) fn long(expr: Expr) -> Expr {
    expr.cast(DataType::Int64)
}

pub(super) fn float(expr: Expr) -> Expr {
    expr.cast(DataType::Float64)
}

/// `expr` where `condition` holds, else null.
pub(super) fn only_if(condition: Expr, expr: Expr) -> Expr {
    when(condition).then(expr).otherwise(lit(NULL))
}

fn map(
    expr: Expr,
    ty: DataType,
    function: impl Fn(&Column) -> PolarsResult<Column> + Send + Sync + 'static,
) -> Expr {
    expr.map(
        move |column| Ok(function(&column)?.with_name(column.name().clone())),
        move |_, field| Ok(Field::new(field.name().clone(), ty.clone())),
    )
}

/// Null in place of what a division by zero gives.
pub(super) fn finite(expr: Expr) -> Expr {
    map(expr, DataType::Float64, |column| {
        let numbers = column.f64()?.iter().map(|number| number.filter(|number| number.is_finite()));
        Ok(numbers.collect::<Float64Chunked>().into_column())
    })
}

/// Null for text that is no number.
pub(super) fn parse_number(expr: Expr) -> Expr {
    finite(float(expr))
}

/// Whether each number is in none of the ascending `ranges`.
pub(super) fn outside(numbers: Expr, ranges: Vec<Range<i64>>) -> Expr {
    map(long(numbers), DataType::Boolean, move |column| {
        let is_outside = |number: i64| {
            ranges
                .get(ranges.partition_point(|range| range.end <= number))
                .is_none_or(|range| number < range.start)
        };
        Ok(column
            .i64()?
            .iter()
            .map(|number| number.map(is_outside))
            .collect::<BooleanChunked>()
            .into_column())
    })
}

pub(super) fn one_of(expr: Expr, values: Series) -> Expr {
    expr.is_in(lit(values).implode(true), false)
}

/// SQL's `like`: `%` is any text and `_` any character.
pub(super) fn like(expr: Expr, pattern: &str) -> Expr {
    let regex = regex::escape(pattern).replace('%', ".*").replace('_', ".");
    expr.str().contains(lit(format!("(?s)^{regex}$")), true)
}

/// The value of `key` in each JSON object.
pub(super) fn member(objects: Expr, key: &str) -> Expr {
    let key = key.to_owned();
    map(objects, DataType::String, move |column| members(column, &key))
}

pub(super) fn members(objects: &Column, key: &str) -> PolarsResult<Column> {
    let mut values = StringChunkedBuilder::new(objects.name().clone(), objects.len());
    // The rows of a run share one string, which is parsed once.
    let mut last = ("", None);
    for object in objects.str()?.iter().map(Option::unwrap_or_default) {
        if !std::ptr::eq(object, last.0) && object != last.0 {
            last.1 = parse_set(object).remove(key).filter(|value| !value.is_empty());
        }
        last.0 = object;
        values.append_option(last.1.as_deref());
    }
    Ok(values.finish().into_column())
}

pub(crate) fn parse_set(object: &str) -> BTreeMap<String, String> {
    serde_json::from_str(object).unwrap_or_default()
}
