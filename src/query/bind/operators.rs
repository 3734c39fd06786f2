//! Operators, functions and aggregates. Types are checked here, so that a mistake gets its caret.

use super::dates::as_date;
use super::scope::{MOST_OPERATIONS, Place, Scope};
use crate::base::error::{Error, Result, quoted};
use crate::query::kernels;
use crate::query::syntax::{Arithmetic, Form, Node, Operator, Period, Reduction};
use crate::query::typed::Typed;
use crate::schema::{Meaning, Type};
use polars::prelude::{Expr, RoundMode, lit};

pub(super) fn noun(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "true or false",
        Type::Text => "text",
        Type::Date | Type::Timestamp => "a date",
        _ => "a number",
    }
}

/// At least one test, joined in pairs, so that a long row of them is no deep expression.
pub(super) fn joined(tests: &[Expr], join: fn(Expr, Expr) -> Expr) -> Expr {
    match tests.split_at(tests.len() / 2) {
        ([], only) => only[0].clone(),
        (first, last) => join(joined(first, join), joined(last, join)),
    }
}

/// Of two numbers that are int64 or float64. Dividing by zero gives null.
fn calculate(operator: Arithmetic, left: &Typed, right: &Typed) -> Typed {
    if left.ty == Type::Long && right.ty == Type::Long && operator != Arithmetic::Divide {
        let result = kernels::integer_arithmetic(operator, left.expr.clone(), right.expr.clone());
        return Typed::new(result, Type::Long);
    }
    let [left, right] = [left, right].map(|side| side.cast(Type::Float));
    Typed::new(
        kernels::float_arithmetic(operator, left, right),
        Type::Float,
    )
}

impl Scope<'_> {
    pub fn apply(&mut self, operator: &Operator, operands: &[Node], place: Place) -> Result<Typed> {
        let mut conditions = |join| {
            let tests = operands
                .iter()
                .map(|operand| self.condition(operand, place));
            Ok(Typed::test(joined(
                &tests.collect::<Result<Vec<_>>>()?,
                join,
            )))
        };
        match operator {
            Operator::Or => conditions(Expr::or),
            Operator::And => conditions(Expr::and),
            Operator::Not => Ok(Typed::test(self.condition(&operands[0], place)?.not())),
            Operator::Aggregate(reduction) => self.aggregate(*reduction, operands),
            Operator::Share => self.share(operands),
            Operator::Calculate(operators) => self.calculation(operators, operands, place),
            Operator::Negate => {
                let number = self.number(&operands[0], place)?;
                Ok(calculate(Arithmetic::Subtract, &Typed::long(0), &number))
            }
            Operator::Abs | Operator::Round => self.rounding(operator, operands, place),
            Operator::Period(period) => self.first_day(*period, &operands[0], place),
            _ => self
                .test(operator, &operands[0], &operands[1..], place)
                .map(Typed::test),
        }
    }

    pub fn condition(&mut self, node: &Node, place: Place) -> Result<Expr> {
        let typed = self.bind(node, place)?;
        if typed.ty == Type::Bool {
            return Ok(typed.expr);
        }
        Err(self
            .misfit(node, typed.ty, "a condition")
            .with_hint("compare it with something, as in balance < 0.9 or app = amg"))
    }

    /// As int64 or float64, which leaves room for sums and products.
    pub fn number(&mut self, node: &Node, place: Place) -> Result<Typed> {
        let typed = self.bind(node, place)?;
        typed
            .as_number()
            .ok_or_else(|| self.misfit(node, typed.ty, "a number"))
    }

    pub fn misfit(&self, node: &Node, ty: Type, wanted: &str) -> Error {
        let (written, noun) = (quoted(self.written(node)), noun(ty));
        self.mistake(
            node,
            format!("{written} is {noun}, but {wanted} is needed here"),
        )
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
        let mut steps = operators.iter().copied().zip(&terms[1..]);
        if let Some(date) = as_date(&first) {
            return steps.try_fold(date, |date, (operator, days)| {
                self.shifted(date, operator, days, place)
            });
        }
        let first = first
            .as_number()
            .ok_or_else(|| self.misfit(&terms[0], first.ty, "a number"))?;
        steps.try_fold(first, |left, (operator, right)| {
            Ok(calculate(operator, &left, &self.number(right, place)?))
        })
    }

    fn rounding(&mut self, operator: &Operator, operands: &[Node], place: Place) -> Result<Typed> {
        let Typed { expr, ty, .. } = self.number(&operands[0], place)?;
        let expr = match (operator, operands.get(1)) {
            (Operator::Abs, _) if ty == Type::Long => kernels::integer_abs(expr),
            (Operator::Abs, _) => expr.abs(),
            (_, None) => expr.round(0, RoundMode::HalfAwayFromZero),
            (
                _,
                Some(Node {
                    form: Form::Int(decimals @ 0..=15),
                    ..
                }),
            ) => expr.round(*decimals as u32, RoundMode::HalfAwayFromZero),
            (_, Some(decimals)) => {
                return Err(self.mistake(decimals, "`round` takes 0 to 15 decimals"));
            }
        };
        Ok(Typed::new(expr, ty))
    }

    fn first_day(&mut self, period: Period, node: &Node, place: Place) -> Result<Typed> {
        let time = self.bind(node, place)?;
        if !time.ty.is_time() {
            return Err(self.misfit(node, time.ty, "a date"));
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

    fn share(&mut self, operands: &[Node]) -> Result<Typed> {
        let own = self.aggregate(Reduction::Sum, operands)?;
        let of_all = Typed::new(own.cast(Type::Float).sum(), Type::Float);
        let share = calculate(Arithmetic::Divide, &own, &of_all);
        let percent = calculate(Arithmetic::Multiply, &Typed::float(100.0), &share);
        Ok(Typed {
            meaning: Meaning::PERCENT.unit_only(),
            ..percent
        })
    }

    fn aggregate(&mut self, reduction: Reduction, nodes: &[Node]) -> Result<Typed> {
        use Reduction::*;
        let mut arguments = Vec::new();
        for node in nodes {
            arguments.push(match reduction {
                Sum => self.number(node, Place::Rows)?,
                Mean | Stddev | Quantile(_) => {
                    let number = self.number(node, Place::Rows)?;
                    Typed {
                        ty: Type::Float,
                        ..number.with(number.cast(Type::Float))
                    }
                }
                _ => self.bind(node, Place::Rows)?,
            });
        }
        if let (Min | Max | ArgMin | ArgMax, Some(by)) = (reduction, arguments.last_mut())
            && let Some(number) = by.as_number().filter(|_| by.member.is_some())
        {
            self.note_order(by, None);
            match reduction {
                Min => return Ok(self.end_of_members(by, number, [ArgMin, Min])),
                Max => return Ok(self.end_of_members(by, number, [ArgMax, Max])),
                _ => *by = number,
            }
        }
        let first = arguments.first().cloned();
        let result = self.grouping.aggregate(reduction, arguments);
        Ok(match (reduction, first) {
            (Count | CountDistinct, _) | (_, None) => result,
            (Sum | Stddev, Some(Typed { meaning, .. })) => {
                let meaning = Meaning {
                    decimals: meaning.decimals,
                    ..meaning.unit_only()
                };
                Typed { meaning, ..result }
            }
            (_, Some(first)) => first.with(result.expr),
        })
    }

    /// The first or last of some tags in the order of `sort`: by their numbers, if any is one.
    fn end_of_members(&mut self, texts: &Typed, numbers: Typed, ends: [Reduction; 2]) -> Typed {
        let by_number = self
            .grouping
            .aggregate(ends[0], vec![texts.clone(), numbers]);
        let by_text = self.grouping.aggregate(ends[1], vec![texts.clone()]);
        texts.with(by_number.expr.fill_null(by_text.expr))
    }
}
