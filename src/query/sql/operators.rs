//! Rows of operators: logic, comparisons, arithmetic on numbers and dates, and `||`.

use super::Binder;
use super::functions::{regex, unit_called};
use super::refusal::unsupported;
use super::types::{
    MOST_SCALE, as_argument, as_text, compared, constant, converted, misfit, wider,
};
use crate::base::error::Result;
use crate::query::plan::{Arithmetic, Comparison, Expr, Function, Kind, Scalar, Text, Ty, Unit};
use crate::schema::MICROS_A_DAY;
use sqlparser::ast::{self, BinaryOperator as Op};

/// `->>` is parsed as `^`, which binds tighter than a comparison, as DuckDB's `->>` does.
const MEMBER: Op = Op::BitwiseXor;

/// Operators of one family join into a row; those of two need brackets where sqlparser and DuckDB
/// would rank them differently.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    And,
    Or,
    Test,
    Arithmetic,
    Concat,
}

fn family_of_operator(operator: &Op) -> Family {
    match operator {
        Op::And => Family::And,
        Op::Or => Family::Or,
        Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo | Op::DuckIntegerDivide => {
            Family::Arithmetic
        }
        Op::StringConcat => Family::Concat,
        _ => Family::Test,
    }
}

/// `None` for what needs no brackets anywhere.
fn family_of(expr: &ast::Expr) -> Option<Family> {
    use ast::Expr::*;
    match expr {
        BinaryOp { op, .. } if *op == MEMBER => None,
        BinaryOp { op, .. } => Some(family_of_operator(op)),
        In { .. }
        | Between { .. }
        | Like { .. }
        | ILike { .. }
        | AnyOp { .. }
        | AllOp { .. }
        | IsDistinctFrom(..)
        | IsNotDistinctFrom(..) => Some(Family::Test),
        UnaryOp { op: ast::UnaryOperator::Not, .. } => Some(Family::Test),
        _ => None,
    }
}

pub(super) fn comparison_of(operator: &Op) -> Result<Comparison> {
    Ok(match operator {
        Op::Eq => Comparison::Equal,
        Op::NotEq => Comparison::Unequal,
        Op::Lt => Comparison::Less,
        Op::LtEq => Comparison::AtMost,
        Op::Gt => Comparison::Greater,
        Op::GtEq => Comparison::AtLeast,
        Op::Spaceship => Comparison::Same,
        other => return Err(unsupported(&format!("the operator {other}"))),
    })
}

impl<'a> Binder<'a> {
    /// An operand of a comparison or another test.
    pub fn operand(&mut self, expr: &'a ast::Expr) -> Result<Expr> {
        if matches!(family_of(expr), Some(Family::Test | Family::And | Family::Or)) {
            return Err(unsupported("a test inside another test without brackets")
                .with_hint("put brackets around the inner one"));
        }
        self.expr(expr)
    }

    pub fn condition(&mut self, expr: &'a ast::Expr) -> Result<Expr> {
        as_argument(self.expr(expr)?, Ty::Bool, "a condition")
    }

    pub fn binary(
        &mut self,
        left: &'a ast::Expr,
        operator: &'a Op,
        right: &'a ast::Expr,
    ) -> Result<Expr> {
        if *operator == MEMBER {
            return self.member(left, right);
        }
        let family = family_of_operator(operator);
        if family == Family::Test {
            return test(self.operand(left)?, operator, self.operand(right)?);
        }
        // A row of 10,000 terms is a tree of that depth, and is walked without recursion.
        let (mut first, mut terms) = (left, vec![(operator, right)]);
        while let ast::Expr::BinaryOp { left, op, right } = first
            && family_of_operator(op) == family
        {
            terms.push((op, right));
            first = left;
        }
        terms.reverse();
        let operands = || [first].into_iter().chain(terms.iter().map(|(_, term)| *term));
        if matches!(family, Family::And | Family::Or) {
            let tests =
                operands().map(|operand| self.condition(operand)).collect::<Result<Vec<_>>>()?;
            return Ok(Expr::test(
                if family == Family::And { Kind::All } else { Kind::Any },
                tests,
            ));
        }
        if operands().any(|operand| family_of(operand).is_some_and(|own| own != family)) {
            return Err(unsupported("mixing ||, arithmetic and tests without brackets")
                .with_hint("add brackets"));
        }
        self.expr(first)?.chain(terms, |left, (operator, right)| match (operator, right) {
            (Op::Plus | Op::Minus, ast::Expr::Interval(interval)) => {
                self.shifted(left, *operator == Op::Minus, interval)
            }
            (Op::StringConcat, _) => Ok(Expr::call(
                Function::Text(Text::Append),
                [as_text(left)?, as_text(self.expr(right)?)?],
                Ty::Text,
            )),
            _ => arithmetic(left, operator, self.expr(right)?),
        })
    }

    /// `tags ->> 'site'`.
    fn member(&mut self, object: &'a ast::Expr, key: &'a ast::Expr) -> Result<Expr> {
        let is_plain = matches!(key, ast::Expr::Value(_));
        let (object, key) = (as_argument(self.expr(object)?, Ty::Text, "->>")?, self.expr(key)?);
        let name = constant(&key).and_then(|key| key.value().as_str()).filter(|_| is_plain);
        if name.is_none_or(|name| name.is_empty() || name.starts_with(['$', '/'])) {
            return Err(unsupported("->> with anything but a key in quotes after it")
                .with_hint("put brackets around it, as in (tags ->> 'size')::INT"));
        }
        Ok(Expr::call(Function::Member { is_empty_null: false }, [object, key], Ty::Text))
    }

    /// `INTERVAL 3 DAY`, `INTERVAL '1 month 2 days'`.
    fn shifted(&mut self, time: Expr, is_back: bool, interval: &'a ast::Interval) -> Result<Expr> {
        let refusal =
            || unsupported("this form of INTERVAL").with_hint("write it as in INTERVAL '3 days'");
        let amount = self.expr(&interval.value)?;
        let amount = constant(&amount)
            .filter(|_| amount.ty.is_integer() || amount.ty == Ty::Text)
            .ok_or_else(refusal)?;
        let text = format!(
            "{} {}",
            amount.value(),
            interval.leading_field.as_ref().map(ToString::to_string).unwrap_or_default()
        );
        let words: Vec<_> = text.split_whitespace().collect();
        let (pairs @ [_, ..], [], None) =
            (words.as_chunks().0, words.as_chunks::<2>().1, &interval.last_field)
        else {
            return Err(refusal());
        };
        let (mut months, mut micros) = (0_i64, 0_i64);
        for [count, unit] in pairs {
            let count = i64::from(count.parse::<i32>().map_err(|_| refusal())?)
                * if is_back { -1 } else { 1 };
            let (total, step) = match unit_called(unit)? {
                Unit::Decade => (&mut months, 120),
                Unit::Year => (&mut months, 12),
                Unit::Quarter => (&mut months, 3),
                Unit::Month => (&mut months, 1),
                Unit::Week => (&mut micros, 7 * MICROS_A_DAY),
                Unit::Day => (&mut micros, MICROS_A_DAY),
                Unit::Hour => (&mut micros, 3_600_000_000),
                Unit::Minute => (&mut micros, 60_000_000),
                Unit::Second => (&mut micros, 1_000_000),
                _ => return Err(refusal()),
            };
            *total = count
                .checked_mul(step)
                .and_then(|more| total.checked_add(more))
                .ok_or_else(refusal)?;
        }
        let time = Expr::call(
            Function::AddMonths(months),
            [as_argument(time, Ty::Timestamp, "INTERVAL")?],
            Ty::Timestamp,
        );
        Ok(time.arithmetic(Arithmetic::Add, Expr::long(micros), Ty::Timestamp))
    }
}

fn test(left: Expr, operator: &Op, right: Expr) -> Result<Expr> {
    match operator {
        Op::PGRegexMatch | Op::PGRegexNotMatch => {
            let matches =
                Expr::test(Kind::Matches(regex(&right, "")?), [as_argument(left, Ty::Text, "~")?]);
            Ok(if *operator == Op::PGRegexMatch { matches } else { matches.not() })
        }
        _ => compared(left, comparison_of(operator)?, right),
    }
}

pub(super) fn negated(expr: Expr) -> Result<Expr> {
    match (constant(&expr), expr.ty) {
        (Some(Scalar::Int(digits)), ty) if ty.is_number() && *digits != i64::MIN => {
            Ok(Expr::literal(Scalar::Int(-digits), ty))
        }
        (Some(Scalar::Float(number)), _) => Ok(Expr::float(-number)),
        _ => arithmetic(expr, &Op::Multiply, Expr::long(-1)),
    }
}

pub(super) fn arithmetic(left: Expr, operator: &Op, right: Expr) -> Result<Expr> {
    let own = match operator {
        Op::Plus => Arithmetic::Add,
        Op::Minus => Arithmetic::Subtract,
        Op::Multiply => Arithmetic::Multiply,
        Op::Modulo => Arithmetic::Remainder,
        _ => Arithmetic::Divide,
    };
    match (left.ty, operator, right.ty) {
        (Ty::Date, Op::Minus, Ty::Date) => return Ok(left.arithmetic(own, right, Ty::Long)),
        (Ty::Date, Op::Plus | Op::Minus, Ty::Int | Ty::Long)
        | (Ty::Int | Ty::Long, Op::Plus, Ty::Date) => {
            return Ok(left.arithmetic(own, right, Ty::Date));
        }
        _ => {}
    }
    if let Some(odd) = [left.ty, right.ty].into_iter().find(|ty| !ty.is_number() && *ty != Ty::Null)
    {
        return Err(misfit(&format!("the operator {operator}"), odd));
    }
    let scale = |ty| if let Ty::Decimal(scale) = ty { scale } else { 0 };
    let ty = match (wider(wider(left.ty, right.ty)?, Ty::Long)?, operator) {
        (_, Op::Divide) | (Ty::Decimal(_), Op::DuckIntegerDivide) => Ty::Float,
        (Ty::Decimal(_), Op::Multiply) => {
            let scale = scale(left.ty) + scale(right.ty);
            if scale > MOST_SCALE {
                return Err(unsupported(&format!(
                    "a DECIMAL with more than {MOST_SCALE} decimals"
                ))
                .with_hint("CAST a factor to DOUBLE"));
            }
            return Ok(left.arithmetic(own, right, Ty::Decimal(scale)));
        }
        (ty, _) => ty,
    };
    Ok(converted(left, ty)?.arithmetic(own, converted(right, ty)?, ty))
}
