//! Operators, functions and aggregates. Types are checked here, so that a mistake gets its caret.

use super::scope::{Place, Scope, Typed, place_in};
use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Aggregate, Arithmetic, Expr, Function, Kind as Bound, Reduction, Ty};
use crate::query::syntax::{Kind, Node, Operator};
use crate::schema::Meaning;

pub(super) fn noun(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "true or false",
        Ty::Text | Ty::Null => "text",
        Ty::Date | Ty::Timestamp => "a date",
        _ => "a number",
    }
}

/// As int64 or float64, if it can serve as a number.
pub(in crate::query) fn as_number(typed: &Typed) -> Option<Typed> {
    let expr = typed.expr.clone();
    match typed.ty() {
        Ty::Float | Ty::Long => Some(typed.clone()),
        Ty::Int => Some(typed.with(Expr { ty: Ty::Long, ..expr })),
        Ty::Bool => Some(Typed::plain(expr.cast(Ty::Long))),
        _ => typed.is_open.then(|| Typed::plain(Expr::call(Function::Number, [expr], Ty::Float))),
    }
}

/// Dividing by zero gives null.
fn calculate(operator: Arithmetic, left: Expr, right: Expr) -> Expr {
    if left.ty.is_integer() && right.ty.is_integer() && operator != Arithmetic::Divide {
        return left.arithmetic(operator, right, Ty::Long);
    }
    let result = left.cast(Ty::Float).arithmetic(operator, right.cast(Ty::Float), Ty::Float);
    match operator {
        Arithmetic::Divide | Arithmetic::Remainder => {
            Expr::call(Function::Finite, [result], Ty::Float)
        }
        _ => result,
    }
}

impl Scope<'_> {
    pub fn apply(&mut self, operator: &Operator, operands: &[Node], place: Place) -> Result<Typed> {
        let mut conditions = |kind| {
            let tests = operands.iter().map(|operand| self.condition(operand, place));
            Ok(Typed::plain(Expr::test(kind, tests.collect::<Result<Vec<_>>>()?)))
        };
        match operator {
            Operator::Or => conditions(Bound::Any),
            Operator::And => conditions(Bound::All),
            Operator::Not => conditions(Bound::Not),
            Operator::Aggregate(reduction) => self.aggregate(reduction, operands, false),
            Operator::CountDistinct => self.aggregate(&Reduction::Count, operands, true),
            Operator::Share => {
                let own = self.aggregate(&Reduction::Sum, operands, false)?.expr;
                let total = Expr::new(
                    Bound::Aggregate(place_in(&mut self.totals, own.clone())),
                    [],
                    own.ty,
                );
                let percent = calculate(
                    Arithmetic::Multiply,
                    Expr::float(100.0),
                    calculate(Arithmetic::Divide, own, total),
                );
                Ok(Typed { meaning: Meaning::PERCENT.unit_only(), ..Typed::plain(percent) })
            }
            Operator::Calculate(operators) => {
                let first = self.bind(&operands[0], place)?;
                if let Some(date) = self.shifted_date(&first, operators, &operands[1..], place) {
                    return date;
                }
                let first = as_number(&first)
                    .ok_or_else(|| self.misfit(&operands[0], first.ty(), "a number"))?
                    .expr;
                let terms = operators.iter().zip(&operands[1..]);
                let join = |left, (&operator, right): (&Arithmetic, &Node)| {
                    Ok(calculate(operator, left, self.number(right, place)?.expr))
                };
                first.chain(terms, join).map(Typed::plain)
            }
            Operator::Negate => Ok(Typed::plain(calculate(
                Arithmetic::Subtract,
                Expr::long(0),
                self.number(&operands[0], place)?.expr,
            ))),
            Operator::Abs | Operator::Round => self.rounding(operator, operands, place),
            Operator::Period(unit) => {
                let time = self.bind(&operands[0], place)?;
                if !time.ty().is_time() {
                    return Err(self.misfit(&operands[0], time.ty(), "a date"));
                }
                Ok(Typed::plain(
                    Expr::call(
                        Function::Truncate(*unit),
                        [time.expr.cast(Ty::Timestamp)],
                        Ty::Timestamp,
                    )
                    .cast(Ty::Date),
                ))
            }
            _ => self.test(operator, &operands[0], &operands[1..], place).map(Typed::plain),
        }
    }

    pub fn condition(&mut self, node: &Node, place: Place) -> Result<Expr> {
        let typed = self.bind(node, place)?;
        if typed.ty() == Ty::Bool {
            return Ok(typed.expr);
        }
        Err(self
            .misfit(node, typed.ty(), "a condition")
            .with_hint("compare it with something, as in balance < 0.9 or app = amg"))
    }

    /// As int64 or float64, which leaves room for sums and products.
    pub fn number(&mut self, node: &Node, place: Place) -> Result<Typed> {
        let typed = self.bind(node, place)?;
        as_number(&typed).ok_or_else(|| self.misfit(node, typed.ty(), "a number"))
    }

    pub fn misfit(&self, node: &Node, ty: Ty, wanted: &str) -> Error {
        self.mistake(
            node,
            format!("{} is {}, but {wanted} is needed here", quoted(self.written(node)), noun(ty)),
        )
    }

    fn rounding(&mut self, operator: &Operator, operands: &[Node], place: Place) -> Result<Typed> {
        let number = self.number(&operands[0], place)?;
        let function = match (operator, operands.get(1)) {
            (Operator::Abs, _) => Function::Abs,
            (_, None) => Function::Round(0),
            (_, Some(Node { kind: Kind::Int(count @ 0..=15), .. })) => {
                Function::Round(*count as i32)
            }
            (_, Some(decimals)) => {
                return Err(self.mistake(decimals, "`round` takes 0 to 15 decimals"));
            }
        };
        let ty = number.ty();
        Ok(Typed::plain(Expr::call(function, [number.expr], ty)))
    }

    /// The first of some tags in the order of `sort`: by their numbers, if any is one.
    fn end_of_members(&mut self, member: &Typed, is_max: bool) -> Typed {
        let texts = member.expr.clone();
        let numbers = Expr::call(Function::Number, [texts.clone()], Ty::Float);
        let [by_number, by_text] = if is_max {
            [Reduction::ArgMax, Reduction::Max]
        } else {
            [Reduction::ArgMin, Reduction::Min]
        };
        let ends =
            [Aggregate::new(by_number, [texts.clone(), numbers]), Aggregate::new(by_text, [texts])];
        let ends = ends.map(|end| {
            Expr::column(self.keys.len() + place_in(&mut self.aggregates, end), Ty::Text)
        });
        member.with(Expr::new(Bound::Coalesce, ends, Ty::Text))
    }

    fn aggregate(
        &mut self,
        reduction: &Reduction,
        nodes: &[Node],
        is_distinct: bool,
    ) -> Result<Typed> {
        use Reduction::*;
        let mut arguments = Vec::new();
        for (at, node) in nodes.iter().enumerate() {
            arguments.push(match reduction {
                Sum => self.number(node, Place::Rows)?,
                Mean | Variance { .. } | Quantile(_) => {
                    let number = self.number(node, Place::Rows)?;
                    number.with(number.expr.clone().cast(Ty::Float))
                }
                _ => match self.bind(node, Place::Rows)? {
                    by if at == 1 && by.is_open => self.number(node, Place::Rows)?,
                    typed => typed,
                },
            });
        }
        if let (Min | Max, [member]) = (reduction, &arguments[..])
            && member.is_open
        {
            return Ok(self.end_of_members(member, *reduction == Max));
        }
        let exprs: Vec<_> = arguments.iter().map(|argument| argument.expr.clone()).collect();
        let aggregate = Aggregate { is_distinct, ..Aggregate::new(reduction.clone(), exprs) };
        let ty = aggregate.ty();
        let expr = Expr::column(self.keys.len() + place_in(&mut self.aggregates, aggregate), ty);
        Ok(match (reduction, arguments.first()) {
            (Count, _) | (_, None) => Typed::plain(expr),
            (Sum | Variance { .. }, Some(argument)) => {
                let decimals = argument.meaning.decimals;
                Typed {
                    meaning: Meaning { decimals, ..argument.meaning.unit_only() },
                    ..Typed::plain(expr)
                }
            }
            (_, Some(argument)) => argument.with(expr),
        })
    }
}
