//! Operators to polars expressions. Types are checked here, so that a mistake gets its caret.

use super::functions::{finite, float, like, long, one_of, parse_number};
use super::scope::{Place, Scope, Typed};
use super::syntax::{Comparison, Kind, Node, Operator};
use crate::base::error::{Error, Result, quoted};
use crate::model::short_id;
use crate::schema::Type;
use chrono::{DateTime, NaiveDate, NaiveDateTime};
use polars::prelude::{DataType, Expr, NamedFrom, RoundMode, Series, lit};

const MICROS_A_DAY: i64 = 86_400_000_000;

fn noun(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "true or false",
        Type::Int | Type::Long | Type::Float => "a number",
        Type::Text => "text",
        Type::Date | Type::Timestamp => "a date",
    }
}

impl Scope<'_> {
    pub fn apply(&mut self, operator: Operator, operands: &[Node], place: Place) -> Result<Typed> {
        let (first, others) = (&operands[0], &operands[1..]);
        let truth = match operator {
            Operator::Or => self.condition(first, place)?.or(self.condition(&others[0], place)?),
            Operator::And => self.condition(first, place)?.and(self.condition(&others[0], place)?),
            Operator::Not => self.condition(first, place)?.not(),
            Operator::IsNull => self.compile(first, place)?.expr.is_null(),
            Operator::Compare(comparison) => self.compare(comparison, first, &others[0], place)?,
            Operator::In => self.among(first, others, place)?,
            Operator::Like => match (self.compile(first, place)?, &others[0].kind) {
                (Typed { expr, ty: Type::Text, .. }, Kind::Text(pattern)) => like(expr, pattern),
                (Typed { ty: Type::Text, .. }, _) => {
                    return Err(self
                        .mistake(&others[0], "`like` needs a pattern")
                        .with_hint("write it as in like 'lu%'"));
                }
                (other, _) => return Err(self.misfit(first, other.ty, "text")),
            },
            _ => return self.calculate(operator, first, others.first(), place),
        };
        Ok(Typed::new(truth, Type::Bool))
    }

    pub fn condition(&mut self, node: &Node, place: Place) -> Result<Expr> {
        match self.compile(node, place)? {
            Typed { expr, ty: Type::Bool, .. } => Ok(expr),
            other => Err(self
                .misfit(node, other.ty, "a condition")
                .with_hint("compare it with something, as in balance < 0.9 or app = amg")),
        }
    }

    /// As int64 or float64, which leaves room for sums and products.
    pub fn number(&mut self, node: &Node, place: Place) -> Result<Typed> {
        let typed = self.compile(node, place)?;
        as_number(&typed).ok_or_else(|| self.misfit(node, typed.ty, "a number"))
    }

    fn misfit(&self, node: &Node, ty: Type, wanted: &str) -> Error {
        self.mistake(
            node,
            format!("{} is {}, but {wanted} is needed here", quoted(self.written(node)), noun(ty)),
        )
    }

    fn calculate(
        &mut self,
        operator: Operator,
        first: &Node,
        second: Option<&Node>,
        place: Place,
    ) -> Result<Typed> {
        let left = self.number(first, place)?;
        let expr = left.expr.clone();
        let right = match (operator, second) {
            (Operator::Round, None) => {
                return Ok(left.with(expr.round(0, RoundMode::HalfAwayFromZero)));
            }
            (Operator::Round, Some(decimals)) => {
                let Kind::Int(count @ 0..=15) = decimals.kind else {
                    return Err(self.mistake(decimals, "`round` takes 0 to 15 decimals"));
                };
                return Ok(left.with(expr.round(count as u32, RoundMode::HalfAwayFromZero)));
            }
            (Operator::Abs, _) => return Ok(left.with(expr.abs())),
            (_, None) => return Ok(left.with(-expr)),
            (_, Some(second)) => self.number(second, place)?,
        };
        let is_whole =
            left.ty == Type::Long && right.ty == Type::Long && operator != Operator::Divide;
        let (left, right) =
            if is_whole { (expr, right.expr) } else { (float(expr), float(right.expr)) };
        let expr = match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Remainder if is_whole => left % right,
            Operator::Remainder => finite(left % right),
            _ => finite(left / right),
        };
        Ok(Typed::new(expr, if is_whole { Type::Long } else { Type::Float }))
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: &Node,
        right: &Node,
        place: Place,
    ) -> Result<Expr> {
        let (a, b) = (self.compile(left, place)?, self.compile(right, place)?);
        if let Some(prefix) = id_prefix(left, right)
            .filter(|_| matches!(comparison, Comparison::Equal | Comparison::Unequal))
        {
            let matches = like(a.expr, &format!("{prefix}%"));
            return Ok(if comparison == Comparison::Equal { matches } else { matches.not() });
        }
        let is_time = |typed: &Typed| matches!(typed.ty, Type::Date | Type::Timestamp);
        let (a, b) = match (as_number(&a), as_number(&b)) {
            _ if is_time(&a) || is_time(&b) => (self.micros(left, a)?, self.micros(right, b)?),
            _ if a.ty == b.ty || a.ty.is_number() && b.ty.is_number() => (a.expr, b.expr),
            (Some(a), Some(b)) => (a.expr, b.expr),
            _ => return Err(self.misfit(right, b.ty, noun(a.ty))),
        };
        Ok(match comparison {
            Comparison::Equal => a.eq(b),
            Comparison::Unequal => a.neq(b),
            Comparison::Less => a.lt(b),
            Comparison::AtMost => a.lt_eq(b),
            Comparison::Greater => a.gt(b),
            Comparison::AtLeast => a.gt_eq(b),
        })
    }

    /// A date or a time as microseconds since 1970, in UTC.
    fn micros(&self, node: &Node, typed: Typed) -> Result<Expr> {
        match (typed.ty, &node.kind) {
            (Type::Timestamp, _) => Ok(long(typed.expr)),
            (Type::Date, _) => Ok(long(typed.expr.cast(DataType::Int32)) * long(lit(MICROS_A_DAY))),
            (_, Kind::Text(text)) if let Some(micros) = parse_time(text) => Ok(long(lit(micros))),
            _ => Err(self
                .mistake(node, format!("{} is not a date", quoted(self.written(node))))
                .with_hint("write it as 2026-03-21, or with a time in UTC as 2026-03-21T14:30")),
        }
    }

    fn among(&mut self, subject: &Node, options: &[Node], place: Place) -> Result<Expr> {
        let typed = self.compile(subject, place)?;
        let (mut texts, mut numbers, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        let number = as_number(&typed);
        for option in options {
            match &option.kind {
                Kind::Text(text)
                    if typed.ty == Type::Text && id_prefix(subject, option).is_none() =>
                {
                    texts.push(text.as_str())
                }
                Kind::Int(value) if number.is_some() => numbers.push(*value as f64),
                Kind::Float(value) if number.is_some() => numbers.push(*value),
                _ => tests.push(self.compare(Comparison::Equal, subject, option, place)?),
            }
        }
        tests.extend(
            (!texts.is_empty()).then(|| one_of(typed.expr.clone(), Series::new("".into(), texts))),
        );
        if let Some(number) = number.filter(|_| !numbers.is_empty()) {
            // A tag that is no number is none of the numbers, which is not the same as unknown.
            let listed = one_of(float(number.expr), Series::new("".into(), numbers));
            tests.push(listed.fill_null(typed.expr.clone().neq(typed.expr)));
        }
        Ok(any(&tests))
    }
}

/// A balanced tree, which stays shallow however many tests there are.
fn any(tests: &[Expr]) -> Expr {
    match tests.split_at(tests.len() / 2) {
        ([], only) => only.first().cloned().unwrap_or(lit(false)),
        (some, others) => any(some).or(any(others)),
    }
}

fn as_number(typed: &Typed) -> Option<Typed> {
    let expr = typed.expr.clone();
    match typed.ty {
        Type::Float => Some(typed.clone()),
        Type::Int | Type::Long | Type::Bool => Some(Typed::new(long(expr), Type::Long)),
        _ => typed.open.then(|| Typed::new(parse_number(expr), Type::Float)),
    }
}

/// Tables shorten run ids, and what they show can be pasted into a query.
fn id_prefix<'a>(subject: &Node, value: &'a Node) -> Option<&'a str> {
    match (&subject.kind, &value.kind) {
        (Kind::Name(name), Kind::Text(id)) if matches!(name.as_str(), "run_id" | "worst_run") => {
            let is_prefix = short_id(id).len() == 8
                && id.len() < 32
                && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_prefix.then_some(id)
        }
        _ => None,
    }
}

fn parse_time(text: &str) -> Option<i64> {
    let text = text.replacen(' ', "T", 1);
    let zoned = DateTime::parse_from_rfc3339(&text).ok().map(|time| time.naive_utc());
    let plain = || {
        ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M"]
            .iter()
            .find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok())
    };
    let day = || text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0);
    zoned.or_else(plain).or_else(day).map(|time| time.and_utc().timestamp_micros())
}
