//! Subqueries. Each is run once for each distinct value of what it takes from the outer row.

use super::evaluate::row_by_row;
use super::vector::Cells;
use super::{Execution, Session};
use crate::base::error::{Error, Result};
use crate::base::locked;
use crate::query::plan::{Comparison, Scalar, Subquery, SubqueryUse, Ty, order};
use crate::schema::Value;
use foldhash::HashSet;
use polars::prelude::Series;
use std::sync::Arc;

/// What a subquery gave, as far as any use of it needs.
#[derive(Default)]
pub(super) struct Answer {
    rows: usize,
    /// The distinct values of its column, and their range without null.
    values: HashSet<Scalar>,
    range: Option<(Scalar, Scalar)>,
}

impl Answer {
    fn value(&self) -> Result<Scalar> {
        if self.rows > 1 {
            return Err(Error::usage("a subquery that stands for one value gave several rows")
                .with_hint("aggregate it, or add ORDER BY and LIMIT 1"));
        }
        Ok(self.values.iter().next().cloned().unwrap_or_default())
    }

    fn holds_with_any(&self, comparison: Comparison, value: Value<'_>) -> Scalar {
        let holds = |(least, greatest): &(Scalar, Scalar)| {
            let (to_least, to_greatest) =
                (order(value, least.value()), order(value, greatest.value()));
            match comparison {
                Comparison::Equal | Comparison::Same => self.values.contains(&Scalar::from(value)),
                Comparison::Unequal => to_least.is_ne() || to_greatest.is_ne(),
                Comparison::Less => to_greatest.is_lt(),
                Comparison::AtMost => to_greatest.is_le(),
                Comparison::Greater => to_least.is_gt(),
                Comparison::AtLeast => to_least.is_ge(),
            }
        };
        if !value.is_null() && self.range.as_ref().is_some_and(holds) {
            return Scalar::Bool(true);
        }
        let is_unknown = self.rows > 0 && (value.is_null() || self.values.contains(&Scalar::Null));
        if is_unknown { Scalar::Null } else { Scalar::Bool(false) }
    }
}

impl Execution<'_> {
    pub(super) fn subquery(
        &self,
        subquery: &Subquery,
        ty: Ty,
        operands: &[Series],
        len: usize,
    ) -> Result<Series> {
        let first_parameter = usize::from(matches!(subquery.usage, SubqueryUse::Any(_)));
        let mut last: Option<(Vec<Scalar>, Arc<Answer>)> = None;
        row_by_row(operands, len, ty, |values| {
            let parameters: Vec<Scalar> =
                values[first_parameter..].iter().map(|&value| value.into()).collect();
            let answer = match &last {
                Some((known, answer)) if *known == parameters => answer,
                _ => {
                    &last.insert((parameters.clone(), self.session.answer(subquery, parameters)?)).1
                }
            };
            match subquery.usage {
                SubqueryUse::Value => answer.value(),
                SubqueryUse::Exists => Ok(Scalar::Bool(answer.rows > 0)),
                SubqueryUse::Any(comparison) => Ok(answer.holds_with_any(comparison, values[0])),
            }
        })
    }
}

impl Session<'_> {
    pub(super) fn answer(
        &self,
        subquery: &Subquery,
        parameters: Vec<Scalar>,
    ) -> Result<Arc<Answer>> {
        let key = (Arc::as_ptr(&subquery.plan.step) as usize, parameters);
        if let Some(answer) = locked(&self.answers).get(&key) {
            return Ok(answer.clone());
        }
        let execution = Execution { session: self, parameters: &key.1 };
        let needs_values = subquery.usage != SubqueryUse::Exists;
        let stream =
            execution.stream(&subquery.plan, &vec![needs_values; subquery.plan.width()])?;
        let mut answer = Answer::default();
        stream.for_each(Ok, |frame| {
            answer.rows += frame.rows;
            if needs_values {
                let column = frame.column(0)?;
                let cells = Cells::of(&column.values);
                let is_new = |&row: &usize| row == 0 || column.place(row) != column.place(row - 1);
                answer.values.extend(
                    (0..frame.rows)
                        .filter(is_new)
                        .map(|row| Scalar::from(cells.get(column.place(row)))),
                );
            }
            Ok(needs_values || answer.rows == 0)
        })?;
        drop(stream);
        let known = || answer.values.iter().map(Scalar::value).filter(|value| !value.is_null());
        let range = known().min_by(|&a, &b| order(a, b)).zip(known().max_by(|&a, &b| order(a, b)));
        answer.range = range.map(|(least, greatest)| (least.into(), greatest.into()));
        let answer = Arc::new(answer);
        locked(&self.answers).insert(key, answer.clone());
        Ok(answer)
    }
}
