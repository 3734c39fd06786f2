//! SQL's expressions, one kind after another.

use super::functions::scalar;
use super::operators::{comparison_of, negated};
use super::refusal::unsupported;
use super::subqueries::{exists, subquery};
use super::types::{
    MOST_SCALE, as_argument, compared, constant, constant_text, converted, explicit_cast, unified,
};
use super::{Binder, too_deep};
use crate::base::error::{Error, Result};
use crate::query::engine::functions::decimal_digits;
use crate::query::plan::{
    Comparison, Expr, Function, Kind, MOST_HEIGHT, Pattern, Scalar, SubqueryUse, Text, Ty,
};
use sqlparser::ast;
use std::sync::Arc;

/// Names that each stand for two uses of the last would grow without bound.
const MOST_SIZE: usize = 1_000_000;

fn negated_if(is_negated: bool, test: Expr) -> Expr {
    if is_negated { test.not() } else { test }
}

impl<'a> Binder<'a> {
    pub fn expr(&mut self, expr: &'a ast::Expr) -> Result<Expr> {
        let bound = self.nested(|binder| binder.value(expr))?;
        if bound.height > MOST_HEIGHT || bound.size > MOST_SIZE {
            Err(too_deep())
        } else {
            Ok(bound)
        }
    }

    pub fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a ast::Expr>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn value(&mut self, expr: &'a ast::Expr) -> Result<Expr> {
        use ast::Expr::*;
        use ast::{CastKind, CeilFloorKind, DateTimeField, TrimWhereField, UnaryOperator};
        const NO_FIELD: CeilFloorKind = CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match expr {
            Identifier(name) => self.column(None, name),
            CompoundIdentifier(names) if names.len() == 2 => {
                self.column(Some(&names[0]), &names[1])
            }
            Nested(inner) => self.expr(inner),
            Value(value) => literal(&value.value),
            TypedString(typed) => {
                explicit_cast(literal(&typed.value.value)?, &typed.data_type, false)
            }
            Cast { kind, expr, data_type, format: None } if *kind != CastKind::SafeCast => {
                explicit_cast(self.expr(expr)?, data_type, *kind == CastKind::TryCast)
            }
            BinaryOp { left, op, right } => self.binary(left, op, right),
            UnaryOp { op: UnaryOperator::Not, expr } => Ok(self.condition(expr)?.not()),
            UnaryOp { op: UnaryOperator::Minus, expr } => negated(self.expr(expr)?),
            UnaryOp { op: UnaryOperator::Plus, expr } => negated(negated(self.expr(expr)?)?),
            Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Function(call) => self.call(call),
            Extract { field, expr, .. } => scalar(
                "date_part",
                vec![Expr::text(field.to_string().trim_matches('\'')), self.expr(expr)?],
            ),
            Ceil { expr, field } if *field == NO_FIELD => scalar("ceil", vec![self.expr(expr)?]),
            Floor { expr, field } if *field == NO_FIELD => scalar("floor", vec![self.expr(expr)?]),
            Position { expr, r#in } => scalar("strpos", self.exprs([&**r#in, expr])?),
            Substring { expr, substring_from: Some(from), substring_for, .. } => scalar(
                "substr",
                self.exprs([&**expr, from].into_iter().chain(substring_for.as_deref()))?,
            ),
            Trim { expr, trim_where, trim_what, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                scalar(
                    name,
                    self.exprs(
                        [&**expr]
                            .into_iter()
                            .chain(trim_what.as_deref())
                            .chain(trim_characters.iter().flatten()),
                    )?,
                )
            }
            Subquery(query) => {
                let (plan, parameters) = self.column_subquery(query)?;
                let ty = plan.types[0];
                Ok(subquery(plan, SubqueryUse::Value, parameters, ty))
            }
            _ => self.test(expr),
        }
    }

    fn test(&mut self, expr: &'a ast::Expr) -> Result<Expr> {
        use ast::Expr::*;
        let is = |test: Expr, truth| test.compare(Comparison::Same, Expr::truth(truth));
        Ok(match expr {
            IsNull(inner) | IsUnknown(inner) => self.expr(inner)?.null_test(),
            IsNotNull(inner) | IsNotUnknown(inner) => self.expr(inner)?.null_test().not(),
            IsTrue(inner) => is(self.condition(inner)?, true),
            IsFalse(inner) => is(self.condition(inner)?, false),
            IsNotTrue(inner) => is(self.condition(inner)?, true).not(),
            IsNotFalse(inner) => is(self.condition(inner)?, false).not(),
            IsNotDistinctFrom(a, b) => {
                compared(self.operand(a)?, Comparison::Same, self.operand(b)?)?
            }
            IsDistinctFrom(a, b) => {
                compared(self.operand(a)?, Comparison::Same, self.operand(b)?)?.not()
            }
            Between { expr, negated, low, high } => {
                let (all, _) =
                    unified(vec![self.operand(expr)?, self.operand(low)?, self.operand(high)?])?;
                let ends = [(Comparison::AtLeast, 1), (Comparison::AtMost, 2)]
                    .map(|(comparison, at)| all[0].clone().compare(comparison, all[at].clone()));
                negated_if(*negated, Expr::test(Kind::All, ends))
            }
            Like { negated, any: false, expr, pattern, escape_char } => {
                negated_if(*negated, self.like(expr, pattern, escape_char.as_deref(), false)?)
            }
            ILike { negated, any: false, expr, pattern, escape_char } => {
                negated_if(*negated, self.like(expr, pattern, escape_char.as_deref(), true)?)
            }
            In { expr, target: ast::InTarget::List(options), negated, global: false } => {
                negated_if(*negated, among(self.operand(expr)?, self.exprs(options)?)?)
            }
            In { expr, target: ast::InTarget::Subquery(query), negated, global: false } => {
                negated_if(*negated, self.any_row(expr, Comparison::Equal, query)?)
            }
            Exists { subquery, negated } => {
                let (plan, parameters) = self.inner_rows(subquery)?;
                negated_if(*negated, exists(plan, parameters))
            }
            AnyOp { left, compare_op, right, .. } if let Subquery(query) = &**right => {
                self.any_row(left, comparison_of(compare_op)?, query)?
            }
            AllOp { left, compare_op, right } if let Subquery(query) = &**right => {
                self.any_row(left, opposite(comparison_of(compare_op)?)?, query)?.not()
            }
            other => return Err(unsupported(&self.spelled(other, "one of the expressions"))),
        })
    }

    fn case(
        &mut self,
        operand: Option<&'a ast::Expr>,
        arms: &'a [ast::CaseWhen],
        otherwise: Option<&'a ast::Expr>,
    ) -> Result<Expr> {
        let operand = operand.map(|operand| self.expr(operand)).transpose()?;
        let mut results = self.exprs(arms.iter().map(|arm| &arm.result))?;
        results.push(otherwise.map_or(Ok(Expr::null(Ty::Null)), |otherwise| self.expr(otherwise))?);
        let (results, ty) = unified(results)?;
        let mut operands = Vec::new();
        for (at, result) in results.into_iter().enumerate() {
            match (arms.get(at), &operand) {
                (Some(arm), Some(operand)) => operands.push(compared(
                    operand.clone(),
                    Comparison::Equal,
                    self.expr(&arm.condition)?,
                )?),
                (Some(arm), None) => operands.push(self.condition(&arm.condition)?),
                (None, _) => {}
            }
            operands.push(result);
        }
        Ok(Expr::new(Kind::Case, operands, ty))
    }

    fn like(
        &mut self,
        text: &'a ast::Expr,
        pattern: &'a ast::Expr,
        escape: Option<&'a ast::Expr>,
        ignores_case: bool,
    ) -> Result<Expr> {
        let mut text = as_argument(self.operand(text)?, Ty::Text, "LIKE")?;
        let mut pattern = constant_text(&self.operand(pattern)?, "a pattern")?.to_owned();
        let escape = match escape {
            Some(escape) => constant_text(&self.operand(escape)?, "ESCAPE")?.chars().next(),
            None => None,
        };
        if ignores_case {
            (text, pattern) =
                (Expr::call(Function::Text(Text::Lower), [text], Ty::Text), pattern.to_lowercase());
        }
        let pattern = Pattern::like(&pattern, escape).ok_or_else(|| {
            Error::usage("the pattern of LIKE is too long, or ends with its escape character")
        })?;
        Ok(Expr::test(Kind::Matches(pattern), [text]))
    }
}

fn opposite(comparison: Comparison) -> Result<Comparison> {
    Ok(match comparison {
        Comparison::Equal => Comparison::Unequal,
        Comparison::Unequal => Comparison::Equal,
        Comparison::Less => Comparison::AtLeast,
        Comparison::AtMost => Comparison::Greater,
        Comparison::Greater => Comparison::AtMost,
        Comparison::AtLeast => Comparison::Less,
        Comparison::Same => return Err(unsupported("<=> ALL")),
    })
}

fn among(subject: Expr, options: Vec<Expr>) -> Result<Expr> {
    let (mut options, _) = unified([vec![subject], options].concat())?;
    let subject = options.remove(0);
    let listed = options.iter().filter_map(constant).cloned().collect();
    let mut tests = vec![Expr::test(Kind::Among(Arc::new(listed)), [subject.clone()])];
    let computed = options.into_iter().filter(|option| constant(option).is_none());
    tests.extend(computed.map(|option| subject.clone().compare(Comparison::Equal, option)));
    Ok(Expr::test(Kind::Any, tests))
}

fn literal(value: &ast::Value) -> Result<Expr> {
    match value {
        ast::Value::Null => Ok(Expr::null(Ty::Null)),
        ast::Value::Boolean(truth) => Ok(Expr::truth(*truth)),
        ast::Value::SingleQuotedString(text) => Ok(Expr::text(text)),
        ast::Value::Number(digits, false) => match decimal_digits(&digits.replace('_', "")) {
            Some((number, _)) if !digits.contains('.') => Ok(Expr::long(number)),
            Some((number, scale @ ..=MOST_SCALE)) => {
                Ok(Expr::literal(Scalar::Int(number), Ty::Decimal(scale)))
            }
            _ if digits.contains(['.', 'e', 'E']) => converted(Expr::text(digits), Ty::Float),
            _ => Err(unsupported("an integer of more than 64 bits")),
        },
        other => Err(unsupported(&format!(
            "the literal {}",
            crate::base::error::quoted(&other.to_string())
        ))),
    }
}
