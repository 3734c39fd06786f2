//! Computes an expression for the rows of a frame.

use super::frame::Frame;
use super::vector::{Builder, COMPUTE, Cells, Spread, Vector};
use super::{Execution, functions};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::query::plan::{Arithmetic, Comparison, Expr, Function, Kind, Scalar, Ty};
use crate::schema::Value;
use polars::prelude::arity::{binary_elementwise_values, unary_elementwise_values};
use polars::prelude::*;

impl Execution<'_> {
    pub fn evaluate(&self, expr: &Expr, frame: &Frame) -> Result<Vector> {
        self.evaluate_link(expr, frame, None)
    }

    pub fn evaluate_all<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        frame: &Frame,
    ) -> Result<Vec<Vector>> {
        exprs.into_iter().map(|expr| self.evaluate(expr, frame)).collect()
    }

    /// The rows of `frame` that pass every test.
    pub fn passing(&self, tests: &[Expr], frame: &Frame) -> Result<Vec<u32>> {
        Ok(self.logic(&Kind::All, tests, frame, None)?.true_rows(frame.rows))
    }

    /// `carry` is the value of a chain so far.
    fn evaluate_link(&self, expr: &Expr, frame: &Frame, carry: Option<&Vector>) -> Result<Vector> {
        let operands =
            || expr.operands.iter().map(|operand| self.evaluate_link(operand, frame, carry));
        match &expr.kind {
            Kind::Column(at) => frame.column(*at).cloned(),
            Kind::Literal(value) => Ok(Vector::constant(expr.ty, value)),
            Kind::Parameter(at) => Ok(Vector::constant(expr.ty, &self.parameters[*at])),
            Kind::Carry => carry.cloned().ok_or_else(unbound),
            Kind::Chain => {
                let mut carried = None;
                for link in expr.operands.iter() {
                    carried = Some(self.evaluate_link(link, frame, carried.as_ref())?);
                }
                carried.ok_or_else(unbound)
            }
            Kind::All | Kind::Any => self.logic(&expr.kind, &expr.operands, frame, carry),
            Kind::Case => self.case(expr, frame),
            Kind::Subquery(subquery) => {
                let operands = operands().collect::<Result<Vec<_>>>()?;
                on_values(&operands, frame.rows, |series, len| {
                    self.subquery(subquery, expr.ty, series, len)
                })
            }
            _ => on_values(&operands().collect::<Result<Vec<_>>>()?, frame.rows, |series, len| {
                apply(expr, series, len)
            }),
        }
    }

    /// `and` or `or`, with SQL's nulls.
    fn logic(
        &self,
        kind: &Kind,
        operands: &[Expr],
        frame: &Frame,
        carry: Option<&Vector>,
    ) -> Result<Vector> {
        let is_all = *kind == Kind::All;
        let mut so_far: Option<Vector> = None;
        for operand in operands {
            let next = self.evaluate_link(operand, frame, carry)?;
            so_far = Some(match so_far {
                None => next,
                Some(before) => on_values(&[before, next], frame.rows, |series, len| {
                    let (a, b) = (full(&series[0], len), full(&series[1], len));
                    let (a, b) = (a.bool().doing(COMPUTE)?, b.bool().doing(COMPUTE)?);
                    Ok(if is_all { a & b } else { a | b }.into_series())
                })?,
            });
        }
        Ok(so_far.unwrap_or_else(|| Vector::constant(Ty::Bool, &Scalar::Bool(is_all))))
    }

    /// Each result is computed only for the rows that take it, so that `CASE` can guard a cast.
    fn case(&self, expr: &Expr, frame: &Frame) -> Result<Vector> {
        let mut needed = vec![false; frame.columns.len()];
        super::mark(&mut needed, [expr]);
        let mut open = frame.clone().keeping(&needed);
        let mut open_rows: Vec<u32> = (0..frame.rows as u32).collect();
        let mut places = vec![0; frame.rows];
        let mut values = Builder::new(expr.ty, 0).finish();
        for arm in expr.operands.chunks(2) {
            let (taken, result) = match arm {
                [test, result] => (self.evaluate(test, &open)?.true_rows(open.rows), result),
                _ => ((0..open.rows as u32).collect(), &arm[0]),
            };
            if taken.is_empty() {
                continue;
            }
            let result = self.evaluate(result, &open.take(&taken)?)?;
            for (at, &row) in taken.iter().enumerate() {
                places[open_rows[row as usize] as usize] = (values.len() + result.place(at)) as u32;
            }
            values.append(&result.values).doing(COMPUTE)?;
            let left: Vec<u32> =
                (0..open.rows as u32).filter(|row| taken.binary_search(row).is_err()).collect();
            open_rows = left.iter().map(|&row| open_rows[row as usize]).collect();
            open = open.take(&left)?;
        }
        Ok(Vector::new(values, Spread::By(Arc::new(places))))
    }
}

fn unbound() -> Error {
    Error::new(ErrorKind::Io, "ovq has hit a bug: an expression was not fully bound")
}

/// Calls `compute` with the operands' series, each of one value or of `len`. Where the operands
/// spread alike, it gets their distinct values and not their rows.
fn on_values(
    operands: &[Vector],
    rows: usize,
    compute: impl Fn(&[Series], usize) -> Result<Series>,
) -> Result<Vector> {
    let mut varying = operands.iter().filter(|operand| !matches!(operand.spread, Spread::Constant));
    let own_values = || operands.iter().map(|operand| operand.values.clone()).collect::<Vec<_>>();
    match varying.next() {
        None if rows > 0 => return Ok(Vector::new(compute(&own_values(), 1)?, Spread::Constant)),
        Some(Vector { values, spread: spread @ Spread::By(places) }) if values.len() <= rows => {
            let is_alike = |other: &Vector| {
                matches!(&other.spread, Spread::By(own) if Arc::ptr_eq(own, places))
                    && other.values.len() == values.len()
            };
            // A value that fails may be one that no row has any more.
            if varying.all(is_alike)
                && let Ok(computed) = compute(&own_values(), values.len())
            {
                return Ok(Vector::new(computed, spread.clone()));
            }
        }
        _ => {}
    }
    let flat = |operand: &Vector| match operand.spread {
        Spread::Constant if rows > 0 => Ok(operand.values.clone()),
        _ => operand.flat(rows),
    };
    Ok(Vector::new(
        compute(&operands.iter().map(flat).collect::<Result<Vec<_>>>()?, rows)?,
        Spread::Each,
    ))
}

fn full(series: &Series, len: usize) -> Series {
    if series.len() == len { series.clone() } else { series.new_from_index(0, len) }
}

/// Calls `compute` with each row's operands.
pub(super) fn row_by_row(
    series: &[Series],
    len: usize,
    ty: Ty,
    mut compute: impl FnMut(&[Value<'_>]) -> Result<Scalar>,
) -> Result<Series> {
    let cells: Vec<_> =
        series.iter().map(|series| (Cells::of(series), usize::from(series.len() > 1))).collect();
    let mut builder = Builder::new(ty, len);
    let mut values = Vec::with_capacity(series.len());
    for row in 0..len {
        values.clear();
        values.extend(cells.iter().map(|(cells, stride)| cells.get(row * stride)));
        builder.push(compute(&values)?.value());
    }
    Ok(builder.finish())
}

fn apply(expr: &Expr, series: &[Series], len: usize) -> Result<Series> {
    let each = |compute: &dyn Fn(&[Value<'_>]) -> Result<Scalar>| {
        row_by_row(series, len, expr.ty, compute)
    };
    match &expr.kind {
        Kind::Not => Ok((!series[0].bool().doing(COMPUTE)?).into_series()),
        Kind::IsNull => Ok(series[0].is_null().into_series()),
        Kind::Compare(comparison) => compare(*comparison, &series[0], &series[1]),
        Kind::Arithmetic(operator) if expr.ty == Ty::Float => {
            float_arithmetic(*operator, &full(&series[0], len), &full(&series[1], len))
        }
        Kind::Arithmetic(operator) => {
            each(&|values| functions::integer_arithmetic(*operator, values[0], values[1]))
        }
        Kind::Coalesce => each(&|values| {
            Ok(values
                .iter()
                .find(|value| !value.is_null())
                .map_or(Scalar::Null, |&value| value.into()))
        }),
        Kind::Among(list) => each(&|values| {
            let is_listed = list.contains(&Scalar::from(values[0]));
            let is_unknown = values[0].is_null() || !is_listed && list.contains(&Scalar::Null);
            Ok(if is_unknown { Scalar::Null } else { Scalar::Bool(is_listed) })
        }),
        Kind::Matches(pattern) => each(&|values| {
            Ok(values[0]
                .as_str()
                .map_or(Scalar::Null, |text| Scalar::Bool(pattern.0.is_match(text))))
        }),
        Kind::Call(Function::Cast { from: Ty::Int | Ty::Long, to: Ty::Float, .. }) => {
            let numbers: Float64Chunked =
                unary_elementwise_values(series[0].i64().doing(COMPUTE)?, |number| number as f64);
            Ok(numbers.into_series())
        }
        Kind::Call(function) => each(&|values| functions::call(function, values)),
        _ => Err(unbound()),
    }
}

/// polars orders floats as SQL does: NaN equals NaN, and is above every number.
fn compare(comparison: Comparison, a: &Series, b: &Series) -> Result<Series> {
    let truths = match a.dtype() {
        DataType::Float64 => {
            compare_typed(comparison, a.f64().doing(COMPUTE)?, b.f64().doing(COMPUTE)?)
        }
        DataType::Int64 => {
            compare_typed(comparison, a.i64().doing(COMPUTE)?, b.i64().doing(COMPUTE)?)
        }
        DataType::String => {
            compare_typed(comparison, a.str().doing(COMPUTE)?, b.str().doing(COMPUTE)?)
        }
        _ => compare_typed(comparison, a.bool().doing(COMPUTE)?, b.bool().doing(COMPUTE)?),
    };
    Ok(truths.into_series())
}

fn compare_typed<'a, T>(comparison: Comparison, a: &T, b: &'a T) -> BooleanChunked
where
    T: ChunkCompareEq<&'a T, Item = BooleanChunked>
        + ChunkCompareIneq<&'a T, Item = BooleanChunked>,
{
    match comparison {
        Comparison::Equal => a.equal(b),
        Comparison::Unequal => a.not_equal(b),
        Comparison::Less => a.lt(b),
        Comparison::AtMost => a.lt_eq(b),
        Comparison::Greater => a.gt(b),
        Comparison::AtLeast => a.gt_eq(b),
        Comparison::Same => a.equal_missing(b),
    }
}

/// polars' own `/` multiplies by a constant's reciprocal, and its `%` has the divisor's sign.
fn float_arithmetic(operator: Arithmetic, a: &Series, b: &Series) -> Result<Series> {
    let (a, b) = (a.f64().doing(COMPUTE)?, b.f64().doing(COMPUTE)?);
    let result: Float64Chunked = match operator {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a * b,
        Arithmetic::Divide => binary_elementwise_values(a, b, |a: f64, b: f64| a / b),
        Arithmetic::Remainder => binary_elementwise_values(a, b, |a: f64, b: f64| a % b),
    };
    Ok(result.into_series())
}
