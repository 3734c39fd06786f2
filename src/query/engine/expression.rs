//! A plan's expressions as polars', for the rows of one frame.
//!
//! polars computes every operand for every row, but in SQL a test protects what follows it. So an
//! expression is lowered under a guard: the rows that reach it. A function that can fail gets null
//! for the other rows.

use super::arrays::row_by_row;
use super::frame::{self, OrBug, is_true, literal, only_if};
use super::{Session, functions};
use crate::base::error::{Error, Result};
use crate::base::locked;
use crate::query::plan::{Arithmetic, Comparison, Expr, Function, Kind, Scalar, Ty};
use crate::schema::Value;
use foldhash::HashSet;
use polars::prelude::arity::broadcast_binary_elementwise_values;
use polars::prelude::{
    self as pl, Column, DataFrame, DataType, Field, Float64Chunked, IntoColumn, IntoLazy,
    LazyFrame, PlSmallStr, PolarsError, PolarsResult, Schema,
};
use std::sync::{Arc, Mutex};

/// polars recurses over an expression, so a deeper one is computed in several steps.
const MOST_DEPTH: usize = 12;

/// The rows that reach an expression; `None` for all.
pub(super) type Guard<'g> = Option<&'g pl::Expr>;

/// Where a function that polars calls leaves its failure, which polars would turn into text.
#[derive(Clone, Default)]
pub(super) struct Failure(Arc<Mutex<Option<Error>>>);

impl Failure {
    /// `compute` as an expression of the type `ty`. Each of its operands has all rows, or one.
    pub fn function(
        &self,
        operands: &[pl::Expr],
        ty: Ty,
        compute: impl Fn(&[Column]) -> Result<Column> + Send + Sync + 'static,
    ) -> pl::Expr {
        pl::map_multiple(self.watching(compute), operands, field_of(ty))
    }

    /// As [`Failure::function`], where a row's result depends on other rows.
    pub fn of_columns(
        &self,
        operands: &[pl::Expr],
        ty: Ty,
        compute: impl Fn(&[Column]) -> Result<Column> + Send + Sync + 'static,
    ) -> pl::Expr {
        pl::apply_multiple(self.watching(compute), operands, field_of(ty), false)
    }

    fn watching<F: Fn(&[Column]) -> Result<Column>>(
        &self,
        compute: F,
    ) -> impl Fn(&mut [Column]) -> PolarsResult<Column> + use<F> {
        let failure = self.clone();
        move |columns| {
            compute(columns).map_err(|error| {
                locked(&failure.0).get_or_insert(error);
                PolarsError::ComputeError("a function failed".into())
            })
        }
    }

    /// As [`Failure::function`], for one row after another.
    pub fn of_values(
        &self,
        operands: &[pl::Expr],
        ty: Ty,
        compute: impl Fn(&[Value<'_>]) -> Result<Scalar> + Send + Sync + 'static,
    ) -> pl::Expr {
        self.function(operands, ty, move |columns| row_by_row(columns, ty, &compute))
    }

    pub fn run(&self, steps: LazyFrame) -> Result<DataFrame> {
        frame::run(steps).map_err(|bug| locked(&self.0).take().unwrap_or(bug))
    }
}

fn field_of(ty: Ty) -> impl Fn(&Schema, &[Field]) -> PolarsResult<Field> {
    move |_, operands| Ok(Field::new(operands[0].name.clone(), frame::data_type(ty)))
}

pub(super) struct Lowering<'a> {
    pub session: &'a Session<'a>,
    /// With the columns that hold intermediate results.
    pub frame: DataFrame,
    pub failure: Failure,
    /// The value of a chain so far.
    carry: Option<pl::Expr>,
}

fn within(guard: Guard<'_>, test: pl::Expr) -> pl::Expr {
    match guard {
        Some(guard) => guard.clone().and(test),
        None => test,
    }
}

pub(super) fn guarded(guard: Guard<'_>, value: pl::Expr) -> pl::Expr {
    match guard {
        Some(guard) => only_if(guard.clone(), value),
        None => value,
    }
}

impl<'a> Lowering<'a> {
    pub fn new(session: &'a Session<'a>, frame: DataFrame) -> Self {
        Self { session, frame, failure: Failure::default(), carry: None }
    }

    /// The frame, with each expression as the column at its place.
    pub fn with_columns(self, exprs: &[(usize, &Expr)]) -> Result<DataFrame> {
        self.with_named(exprs.iter().map(|&(at, expr)| (frame::name(at), expr)))
    }

    /// The frame, with each expression under its name.
    pub fn with_named<'e>(
        mut self,
        exprs: impl IntoIterator<Item = (PlSmallStr, &'e Expr)>,
    ) -> Result<DataFrame> {
        let (mut copied, mut computed) = (Vec::new(), Vec::new());
        for (name, expr) in exprs {
            match expr.kind {
                _ if self.frame.height() == 0 => {
                    copied.push(Column::new_empty(name, &frame::data_type(expr.ty)))
                }
                Kind::Column(at) => {
                    copied.push(frame::get(&self.frame, &frame::name(at))?.clone().with_name(name))
                }
                _ => computed.push(self.lower(expr, None)?.alias(name)),
            }
        }
        if !computed.is_empty() {
            self.frame = self.failure.run(self.frame.lazy().with_columns(computed))?;
        }
        for column in copied {
            self.frame.with_column(column).or_bug()?;
        }
        Ok(self.frame)
    }

    /// The rows that pass every test. Each test protects those after it.
    pub fn filter(mut self, tests: &[Expr]) -> Result<DataFrame> {
        for stage in tests.chunk_by(|_, next| !next.can_fail()) {
            if self.frame.height() > 0 {
                let passes = self.logic(true, stage, None)?;
                self.frame = self.failure.run(self.frame.lazy().filter(passes))?;
            }
        }
        Ok(self.frame)
    }

    /// A name for an intermediate result.
    fn spare_name(&self) -> PlSmallStr {
        format!("t{}", self.frame.width()).into()
    }

    /// Computes `value` now, and returns its column.
    pub fn store(&mut self, value: pl::Expr) -> Result<pl::Expr> {
        self.store_in(&mut None, value)
    }

    /// As [`Lowering::store`], in place of what `slot` held before.
    fn store_in(&mut self, slot: &mut Option<PlSmallStr>, value: pl::Expr) -> Result<pl::Expr> {
        self.session.watcher.check()?;
        let name = slot.get_or_insert_with(|| self.spare_name()).clone();
        let steps = std::mem::take(&mut self.frame).lazy().with_column(value.alias(name.clone()));
        self.frame = self.failure.run(steps)?;
        Ok(pl::col(name))
    }

    /// Adds a column that was computed elsewhere.
    pub fn adopt(&mut self, column: Column) -> Result<pl::Expr> {
        let name = self.spare_name();
        self.frame.with_column(column.with_name(name.clone())).or_bug()?;
        Ok(pl::col(name))
    }

    pub fn lower(&mut self, expr: &Expr, guard: Guard<'_>) -> Result<pl::Expr> {
        let lowered = match &expr.kind {
            Kind::Column(at) => frame::column(*at),
            Kind::Literal(value) => literal(value, expr.ty),
            Kind::Carry => self.carry.clone().ok_or_else(|| frame::bug("a chain has no start"))?,
            Kind::Chain => self.chain(&expr.operands, guard)?,
            Kind::All => self.logic(true, &expr.operands, guard)?,
            Kind::Any => self.logic(false, &expr.operands, guard)?,
            Kind::Case => self.case(expr, guard)?,
            Kind::Coalesce => self.coalesce(expr, guard)?,
            Kind::Subquery(subquery) => self.subquery(subquery, expr, guard)?,
            _ => self.operation(expr, guard)?,
        };
        if expr.height.is_multiple_of(MOST_DEPTH) { self.store(lowered) } else { Ok(lowered) }
    }

    fn chain(&mut self, links: &[Expr], guard: Guard<'_>) -> Result<pl::Expr> {
        let (outer, mut slot) = (self.carry.take(), None);
        for (number, link) in (1_usize..).zip(links) {
            let value = self.lower(link, guard)?;
            let is_deep = number.is_multiple_of(MOST_DEPTH);
            self.carry = Some(if is_deep { self.store_in(&mut slot, value)? } else { value });
        }
        std::mem::replace(&mut self.carry, outer).ok_or_else(|| frame::bug("a chain is empty"))
    }

    /// `and` or `or`. An operand is reached where those before it have not settled the outcome.
    fn logic(&mut self, is_all: bool, tests: &[Expr], guard: Guard<'_>) -> Result<pl::Expr> {
        let Some((first, others)) = tests.split_first() else { return Ok(pl::lit(is_all)) };
        let (mut so_far, mut slot) = (self.lower(first, guard)?, None);
        for (number, test) in (1_usize..).zip(others) {
            if test.can_fail() || number.is_multiple_of(MOST_DEPTH) {
                so_far = self.store_in(&mut slot, so_far)?;
            }
            let is_open = within(guard, so_far.clone().neq_missing(pl::lit(!is_all)));
            let next = self.lower(test, test.can_fail().then_some(&is_open))?;
            so_far = if is_all { so_far.and(next) } else { so_far.or(next) };
        }
        Ok(so_far)
    }

    fn case(&mut self, case: &Expr, guard: Guard<'_>) -> Result<pl::Expr> {
        let (arms, [otherwise]) = case.operands.as_chunks() else {
            return Err(frame::bug("CASE has no ELSE"));
        };
        // The rows that no arm has taken yet, and the results of the others.
        let (mut is_open, mut open_slot) = (guard.cloned().unwrap_or(pl::lit(true)), None);
        let (mut results, mut results_slot) = (literal(&Scalar::Null, case.ty), None);
        for [test, result] in arms {
            let test = self.lower(test, Some(&is_open))?;
            let is_taken = self.store(is_open.clone().and(is_true(test)))?;
            let result = self.lower(result, Some(&is_taken))?;
            results = self
                .store_in(&mut results_slot, pl::ternary_expr(is_taken.clone(), result, results))?;
            is_open = self.store_in(&mut open_slot, is_open.and(is_taken.not()))?;
        }
        let otherwise = self.lower(otherwise, Some(&is_open))?;
        Ok(pl::ternary_expr(is_open, otherwise, results))
    }

    fn coalesce(&mut self, coalesce: &Expr, guard: Guard<'_>) -> Result<pl::Expr> {
        let (mut so_far, mut slot) = (self.lower(&coalesce.operands[0], guard)?, None);
        for operand in &coalesce.operands[1..] {
            so_far = self.store_in(&mut slot, so_far)?;
            let next = self.lower(operand, Some(&within(guard, so_far.clone().is_null())))?;
            so_far = pl::ternary_expr(so_far.clone().is_null(), next, so_far);
        }
        Ok(so_far)
    }

    /// An expression that computes all its operands.
    fn operation(&mut self, expr: &Expr, guard: Guard<'_>) -> Result<pl::Expr> {
        let mut operands = Vec::new();
        for operand in expr.operands.iter() {
            operands.push(self.lower(operand, guard)?);
        }
        let [first, ..] = &mut operands[..] else { return Err(frame::bug("a name was not bound")) };
        if expr.can_fail_itself() {
            *first = guarded(guard, first.clone());
        }
        let (first, last) = (operands[0].clone(), operands[operands.len() - 1].clone());
        Ok(match expr.kind.clone() {
            Kind::Not => first.not(),
            Kind::IsNull => first.is_null(),
            Kind::Compare(comparison) => compare(comparison, first, last),
            Kind::Among(list) => among(first, expr.operands[0].ty, &list),
            Kind::Matches(pattern) => self.failure.of_values(&operands, Ty::Bool, move |values| {
                Ok(values[0]
                    .as_str()
                    .map_or(Scalar::Null, |text| Scalar::Bool(pattern.0.is_match(text))))
            }),
            Kind::Arithmetic(operator) if expr.ty == Ty::Float => {
                self.float_arithmetic(operator, first, last)
            }
            Kind::Arithmetic(operator) => {
                self.failure.of_values(&operands, expr.ty, move |values| {
                    functions::integer_arithmetic(operator, values[0], values[1])
                })
            }
            Kind::Call(Function::Cast { from: Ty::Int | Ty::Long, to: Ty::Float, .. }) => {
                first.cast(DataType::Float64)
            }
            Kind::Call(Function::Cast { from: Ty::Bool, to: Ty::Long, .. }) => {
                first.cast(DataType::Int64)
            }
            Kind::Call(Function::Abs) if expr.ty == Ty::Float => first.abs(),
            Kind::Call(function) => self
                .failure
                .of_values(&operands, expr.ty, move |values| functions::call(&function, values)),
            _ => return Err(frame::bug("an expression was not fully bound")),
        })
    }

    /// polars' own `/` multiplies by a constant's reciprocal, and its `%` has the divisor's sign.
    fn float_arithmetic(&self, operator: Arithmetic, a: pl::Expr, b: pl::Expr) -> pl::Expr {
        let compute: fn(f64, f64) -> f64 = match operator {
            Arithmetic::Add => return a + b,
            Arithmetic::Subtract => return a - b,
            Arithmetic::Multiply => return a * b,
            Arithmetic::Divide => |a, b| a / b,
            Arithmetic::Remainder => |a, b| a % b,
        };
        self.failure.function(&[a, b], Ty::Float, move |columns| {
            let (a, b) = (columns[0].f64().or_bug()?, columns[1].f64().or_bug()?);
            let results: Float64Chunked = broadcast_binary_elementwise_values(a, b, compute);
            Ok(results.into_column())
        })
    }
}

/// polars orders floats as SQL does: NaN equals NaN, and is above every number.
fn compare(comparison: Comparison, a: pl::Expr, b: pl::Expr) -> pl::Expr {
    // Against a column of equal values, polars gives a constant on the left a single row.
    let is_constant =
        |expr: &pl::Expr| !expr.into_iter().any(|part| matches!(part, pl::Expr::Column(_)));
    if is_constant(&a) && !is_constant(&b) {
        return compare(comparison.mirrored(), b, a);
    }
    match comparison {
        Comparison::Equal => a.eq(b),
        Comparison::Unequal => a.neq(b),
        Comparison::Less => a.lt(b),
        Comparison::AtMost => a.lt_eq(b),
        Comparison::Greater => a.gt(b),
        Comparison::AtLeast => a.gt_eq(b),
        Comparison::Same => a.eq_missing(b),
    }
}

/// A list that holds null makes a value that is not in it unknown.
fn among(value: pl::Expr, ty: Ty, list: &HashSet<Scalar>) -> pl::Expr {
    let known = list.iter().map(Scalar::value).filter(|value| !value.is_null());
    let known = super::arrays::column_of(ty, known).take_materialized_series();
    let is_listed = value.is_in(pl::lit(pl::Scalar::new_list(known)), false);
    if list.contains(&Scalar::Null) {
        is_listed.or(literal(&Scalar::Null, Ty::Bool))
    } else {
        is_listed
    }
}
