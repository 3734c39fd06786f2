//! `today`, and a date plus or minus some days.

use super::scope::{Place, Scope, Typed};
use crate::base::error::Result;
use crate::query::engine::functions::time;
use crate::query::plan::{Arithmetic, Expr, Kind as Bound, Scalar, Ty};
use crate::query::syntax::{Kind, Node, Operator};
use crate::schema::MICROS_A_DAY;

fn date_at(micros: i64) -> Expr {
    Expr::literal(Scalar::Int(micros.div_euclid(MICROS_A_DAY)), Ty::Date)
}

/// In UTC.
pub(super) fn today() -> Typed {
    Typed::plain(date_at(chrono::Utc::now().timestamp_micros()))
}

pub(super) fn is_today(kind: &Kind) -> bool {
    matches!(kind, Kind::Name(name) if name.eq_ignore_ascii_case("today"))
}

fn as_date(typed: &Typed) -> Option<Expr> {
    match &typed.expr.kind {
        Bound::Literal(Scalar::Text(text)) => {
            time::parse(text).filter(|micros| micros % MICROS_A_DAY == 0).map(date_at)
        }
        _ => (typed.ty() == Ty::Date).then(|| typed.expr.clone()),
    }
}

impl Scope<'_> {
    /// The calculation that begins with `first`, if that is a date.
    pub(super) fn shifted_date(
        &mut self,
        first: &Typed,
        operators: &[Arithmetic],
        days: &[Node],
        place: Place,
    ) -> Option<Result<Typed>> {
        let shift = |date: Expr, (&operator, node): (&Arithmetic, &Node)| {
            let days = self.bind(node, place)?.expr;
            if !days.ty.is_integer() || !matches!(operator, Arithmetic::Add | Arithmetic::Subtract)
            {
                let error = self.mistake(
                    node,
                    "only a whole number of days can be added to a date, or taken from it",
                );
                return Err(error.with_hint("write it as in run_date >= today - 7"));
            }
            Ok(date.arithmetic(operator, days, Ty::Date))
        };
        Some(as_date(first)?.chain(operators.iter().zip(days), shift).map(Typed::plain))
    }

    /// Beside a date, `2026-01-05 + 7` begins with a date and not with two subtractions.
    pub(super) fn with_leading_date(&self, node: &Node) -> Option<Node> {
        let Kind::Apply(Operator::Calculate(operators), operands) = &node.kind else { return None };
        let [year, _, day, _, ..] = &operands[..] else { return None };
        let span = year.span.start..day.span.end;
        let text = self.text.get(span.clone()).filter(|text| time::parse(text).is_some())?;
        let operands = [Node { kind: Kind::Text(text.to_owned()), span }]
            .into_iter()
            .chain(operands[3..].iter().cloned());
        Some(Node {
            kind: Kind::Apply(Operator::Calculate(operators[2..].to_vec()), operands.collect()),
            span: node.span.clone(),
        })
    }
}
