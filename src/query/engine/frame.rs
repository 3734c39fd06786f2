//! The form that rows have in polars. A plan's column is named after its place, and a column that
//! no later step reads is absent.

use crate::base::error::{Error, ErrorKind, Result};
use crate::query::plan::{Scalar, Ty};
use polars::prelude::{
    self as pl, Column, DataFrame, DataType, LazyFrame, OptFlags, PlSmallStr, PolarsResult,
};

/// Every frame has this column, so that it keeps its height where no other is needed. From a scan
/// up to the first projection, its rows are equal only if they are of one run.
pub(super) const RUN: &str = "run";

pub(super) fn name(at: usize) -> PlSmallStr {
    format!("c{at}").into()
}

pub(super) fn column(at: usize) -> pl::Expr {
    pl::col(name(at))
}

/// Dates, timestamps and decimals are integers here.
pub(super) fn data_type(ty: Ty) -> DataType {
    match ty {
        Ty::Bool => DataType::Boolean,
        Ty::Float => DataType::Float64,
        Ty::Text => DataType::String,
        _ => DataType::Int64,
    }
}

pub(super) fn literal(value: &Scalar, ty: Ty) -> pl::Expr {
    let value = match value {
        Scalar::Null => pl::AnyValue::Null,
        Scalar::Bool(truth) => pl::AnyValue::Boolean(*truth),
        Scalar::Int(number) => pl::AnyValue::Int64(*number),
        Scalar::Float(number) => pl::AnyValue::Float64(*number),
        Scalar::Text(text) => pl::AnyValue::StringOwned((**text).into()),
    };
    pl::lit(pl::Scalar::new(data_type(ty), value))
}

pub(super) fn long(number: i64) -> pl::Expr {
    literal(&Scalar::Int(number), Ty::Long)
}

pub(super) fn float(number: f64) -> pl::Expr {
    literal(&Scalar::Float(number), Ty::Float)
}

/// `value` where `test` is true, and elsewhere null.
pub(super) fn only_if(test: pl::Expr, value: pl::Expr) -> pl::Expr {
    pl::when(test).then(value).otherwise(pl::lit(pl::NULL))
}

/// True where `test` is, and never null.
pub(super) fn is_true(test: pl::Expr) -> pl::Expr {
    test.fill_null(pl::lit(false))
}

/// A bound plan has no mistake left, so what fails in polars is ovq's fault.
pub(super) fn bug(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Io, "ovq has hit a bug in its query engine")
        .because(cause.to_string())
        .with_hint(
            "please report it with the query; `ovq sql --views` lets DuckDB answer meanwhile",
        )
}

pub(super) trait OrBug<T> {
    fn or_bug(self) -> Result<T>;
}

impl<T> OrBug<T> for PolarsResult<T> {
    fn or_bug(self) -> Result<T> {
        self.map_err(bug)
    }
}

/// Runs the steps as they are given. polars' optimiser would move a test in front of its guard.
pub(super) fn run(steps: LazyFrame) -> Result<DataFrame> {
    let flags = OptFlags::TYPE_COERCION | OptFlags::SLICE_PUSHDOWN | OptFlags::FAST_PROJECTION;
    steps.with_optimizations(flags).collect().or_bug()
}

/// So many rows, with these columns.
pub(super) fn of(rows: usize, mut columns: Vec<Column>) -> Result<DataFrame> {
    if columns.iter().all(|column| column.name() != RUN) {
        columns.push(Column::new_scalar(RUN.into(), pl::Scalar::from(0_u32), rows));
    }
    DataFrame::new(rows, columns).or_bug()
}

pub(super) fn blank(rows: usize) -> Result<DataFrame> {
    of(rows, Vec::new())
}

pub(super) fn get<'f>(frame: &'f DataFrame, name: &str) -> Result<&'f Column> {
    frame.column(name).or_bug()
}

/// Only the `needed` columns, in order. A frame without rows need not have them.
pub(super) fn keeping(frame: &DataFrame, types: &[Ty], needed: &[bool]) -> Result<DataFrame> {
    let mut columns = Vec::new();
    for at in (0..types.len()).filter(|&at| needed[at]) {
        columns.push(match frame.height() {
            0 => Column::new_empty(name(at), &data_type(types[at])),
            _ => get(frame, &name(at))?.clone(),
        });
    }
    columns.extend(frame.column(RUN).ok().cloned());
    of(frame.height(), columns)
}

/// The rows of each in turn. They have the same columns, unless they have no rows.
pub(super) fn concat(mut frames: Vec<DataFrame>) -> Result<DataFrame> {
    let Some(first) = frames.first().cloned() else { return blank(0) };
    frames.retain(|frame| frame.height() > 0);
    if frames.iter().map(DataFrame::height).sum::<usize>() >= u32::MAX as usize {
        return Err(Error::usage("the query holds more than 4 billion rows at once")
            .with_hint("narrow it with a condition"));
    }
    let mut frames = frames.into_iter();
    let mut all = frames.next().unwrap_or(first);
    for frame in frames {
        all.vstack_mut_owned(frame).or_bug()?;
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use polars::prelude::IntoLazy;

    #[test]
    fn a_failure_in_polars_is_not_the_users_mistake() {
        let error = run(blank(1).unwrap().lazy().select([column(3)])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.to_string().starts_with("ovq has hit a bug"));
    }

    #[test]
    fn rows_keep_their_number_without_any_column() {
        let rows = concat(vec![blank(2).unwrap(), blank(0).unwrap(), blank(3).unwrap()]).unwrap();
        assert_eq!(keeping(&rows, &[Ty::Text], &[false]).unwrap().height(), 5);
    }
}
