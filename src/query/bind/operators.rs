//! Operators and functions. Types are checked here, so that a mistake gets its caret.

use super::dates::as_date;
use super::scope::{MOST_OPERATIONS, Place, Scope};
use crate::base::error::{Error, Result, quoted};
use crate::query::kernels;
use crate::query::syntax::{Arithmetic, Form, Node, Operator, Period};
use crate::query::typed::Typed;
use crate::schema::Type;
use polars::prelude::{Expr, RoundMode, lit};

/// A float64 has no more digits than this.
const MOST_DECIMALS: i64 = 15;

/// What messages call a value of this type.
pub(super) fn noun(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "true or false",
        Type::Text => "text",
        Type::Date | Type::Timestamp => "a date",
        _ => "a number",
    }
}

/// Joins one or more tests. It does so in halves, so that many tests make no deep expression.
pub(super) fn joined(tests: &[Expr], join: fn(Expr, Expr) -> Expr) -> Expr {
    if let [test] = tests {
        return test.clone();
    }
    let (first_half, second_half) = tests.split_at(tests.len() / 2);
    join(joined(first_half, join), joined(second_half, join))
}

/// Both operands must be int64 or float64. Dividing by zero gives null.
pub(super) fn calculate(operator: Arithmetic, left: &Typed, right: &Typed) -> Typed {
    if left.ty == Type::Long && right.ty == Type::Long && operator != Arithmetic::Divide {
        let result = kernels::integer_arithmetic(operator, left.expr.clone(), right.expr.clone());
        return Typed::new(result, Type::Long);
    }
    let result =
        kernels::float_arithmetic(operator, left.cast(Type::Float), right.cast(Type::Float));
    Typed::new(result, Type::Float)
}

impl Scope<'_> {
    pub fn apply(&mut self, operator: &Operator, operands: &[Node], place: Place) -> Result<Typed> {
        match operator {
            Operator::Or => self.joined_conditions(operands, Expr::or, place),
            Operator::And => self.joined_conditions(operands, Expr::and, place),
            Operator::Not => Ok(Typed::test(self.condition(&operands[0], place)?.not())),
            Operator::Aggregate(reduction) => self.aggregate(*reduction, operands),
            Operator::Share => self.share(operands),
            Operator::Calculate(operators) => self.calculation(operators, operands, place),
            Operator::Negate => {
                let number = self.number(&operands[0], place)?;
                Ok(calculate(Arithmetic::Subtract, &Typed::long(0), &number))
            }
            Operator::Abs => self.absolute(&operands[0], place),
            Operator::Round => self.rounded(&operands[0], operands.get(1), place),
            Operator::Period(period) => self.first_day(*period, &operands[0], place),
            _ => self
                .test(operator, &operands[0], &operands[1..], place)
                .map(Typed::test),
        }
    }

    fn joined_conditions(
        &mut self,
        operands: &[Node],
        join: fn(Expr, Expr) -> Expr,
        place: Place,
    ) -> Result<Typed> {
        let mut tests = Vec::new();
        for operand in operands {
            tests.push(self.condition(operand, place)?);
        }
        Ok(Typed::test(joined(&tests, join)))
    }

    pub fn condition(&mut self, node: &Node, place: Place) -> Result<Expr> {
        let typed = self.bind(node, place)?;
        if typed.ty == Type::Bool {
            return Ok(typed.expr);
        }
        Err(self
            .wrong_type(node, typed.ty, "a condition")
            .with_hint("compare it with something, as in balance < 0.9 or app = amg"))
    }

    /// Binds `node` as int64 or float64, which leaves room for sums and products.
    pub fn number(&mut self, node: &Node, place: Place) -> Result<Typed> {
        let typed = self.bind(node, place)?;
        typed
            .as_number()
            .ok_or_else(|| self.wrong_type(node, typed.ty, "a number"))
    }

    pub fn wrong_type(&self, node: &Node, ty: Type, wanted: &str) -> Error {
        let written = quoted(self.written(node));
        let message = format!("{written} is {}, but {wanted} is needed here", noun(ty));
        self.mistake(node, message)
    }

    fn calculation(
        &mut self,
        operators: &[Arithmetic],
        terms: &[Node],
        place: Place,
    ) -> Result<Typed> {
        if let Some(one_too_many) = terms.get(MOST_OPERATIONS + 1) {
            return Err(self.too_long(one_too_many));
        }
        let first = self.bind(&terms[0], place)?;
        let steps = operators.iter().copied().zip(&terms[1..]);
        if let Some(mut date) = as_date(&first) {
            for (operator, days) in steps {
                date = self.shifted(date, operator, days, place)?;
            }
            return Ok(date);
        }
        let Some(mut result) = first.as_number() else {
            return Err(self.wrong_type(&terms[0], first.ty, "a number"));
        };
        for (operator, term) in steps {
            result = calculate(operator, &result, &self.number(term, place)?);
        }
        Ok(result)
    }

    fn absolute(&mut self, node: &Node, place: Place) -> Result<Typed> {
        let number = self.number(node, place)?;
        let expr = match number.ty {
            Type::Long => kernels::integer_abs(number.expr),
            _ => number.expr.abs(),
        };
        Ok(Typed::new(expr, number.ty))
    }

    fn rounded(&mut self, node: &Node, decimals: Option<&Node>, place: Place) -> Result<Typed> {
        let number = self.number(node, place)?;
        let decimals = match decimals {
            Some(node) => self.decimal_count(node)?,
            None => 0,
        };
        let expr = number.expr.round(decimals, RoundMode::HalfAwayFromZero);
        Ok(Typed::new(expr, number.ty))
    }

    fn decimal_count(&self, node: &Node) -> Result<u32> {
        match node.form {
            Form::Int(decimals @ 0..=MOST_DECIMALS) => Ok(decimals as u32),
            _ => Err(self.mistake(node, format!("`round` takes 0 to {MOST_DECIMALS} decimals"))),
        }
    }

    fn first_day(&mut self, period: Period, node: &Node, place: Place) -> Result<Typed> {
        let time = self.bind(node, place)?;
        if !time.ty.is_time() {
            return Err(self.wrong_type(node, time.ty, "a date"));
        }
        let length = match period {
            Period::Year => "1y",
            Period::Quarter => "1q",
            Period::Month => "1mo",
            Period::Week => "1w",
            Period::Day => "1d",
        };
        Ok(Typed::new(
            time.cast(Type::Date).dt().truncate(lit(length)),
            Type::Date,
        ))
    }
}
