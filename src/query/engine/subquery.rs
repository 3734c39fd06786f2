//! Subqueries. One is answered for all outer rows at once, by a join with the distinct values that
//! it takes from them.

use super::expression::{Guard, Lowering, guarded};
use super::frame::{self, is_true, long};
use super::{Needed, Session, arrays};
use crate::base::error::{Error, Result};
use crate::base::locked;
use crate::query::plan::{Expr, Plan, Step, Subquery, SubqueryUse};
use polars::prelude::{
    self as pl, DataFrame, IntoLazy, JoinType, MaintainOrderJoin, UniqueKeepStrategy,
};
use std::sync::Arc;

/// The rows of a plan that several batches need.
pub(super) struct SharedRows {
    plan: Plan,
    needed: Needed,
    rows: DataFrame,
}

impl Session<'_> {
    pub(super) fn shared(&self, plan: &Plan, needed: &[bool]) -> Result<DataFrame> {
        let serves = |known: &&SharedRows| {
            Arc::ptr_eq(&known.plan.step, &plan.step)
                && needed.iter().zip(&known.needed).all(|(is_needed, has)| !is_needed || *has)
        };
        if let Some(known) = locked(&self.shared_rows).iter().find(serves) {
            return Ok(known.rows.clone());
        }
        let rows = self.collect(plan, needed)?;
        let shared = SharedRows { plan: plan.clone(), needed: needed.to_vec(), rows: rows.clone() };
        locked(&self.shared_rows).push(shared);
        Ok(rows)
    }
}

impl Lowering<'_> {
    pub(super) fn subquery(
        &mut self,
        subquery: &Subquery,
        expr: &Expr,
        guard: Guard<'_>,
    ) -> Result<pl::Expr> {
        let count = expr.operands.len();
        let keys: Vec<_> = (0..count).map(frame::column).collect();
        let mut parameters = vec![pl::col(frame::RUN)];
        for (at, operand) in expr.operands.iter().enumerate() {
            let value = self.lower(operand, guard)?;
            parameters.push(self.store(guarded(guard, value))?.alias(frame::name(at)));
        }
        let outer = frame::run(self.frame.clone().lazy().select(parameters))?;

        let distinct = match count {
            0 => frame::blank(1)?,
            _ => frame::run(
                outer.clone().lazy().select(&keys).unique_stable(None, UniqueKeepStrategy::First),
            )?,
        };
        let cells =
            (0..count).map(|at| Ok(arrays::scalars(frame::get(&distinct, &frame::name(at))?)));
        let types = expr.operands.iter().map(|operand| operand.ty).collect();
        let answers = match count {
            0 => subquery.answers(Plan::source(Step::Values(vec![Vec::new()]), types))?,
            _ => {
                subquery.answers(Plan::source(Step::Cells(cells.collect::<Result<_>>()?), types))?
            }
        };
        let answers = self.session.collect(&answers, &vec![true; answers.width()])?;

        // A join needs a key, also where there is no parameter.
        let with_key = |rows: DataFrame| rows.lazy().with_column(long(0).alias("all"));
        let on = [keys, vec![pl::col("all")]].concat();
        let joined = with_key(outer)
            .join_builder()
            .with(with_key(answers))
            .on(on)
            .how(JoinType::Left)
            .join_nulls(true)
            .maintain_order(MaintainOrderJoin::Left)
            .finish();
        let joined = frame::run(joined)?;
        let mut answer =
            |at: usize| self.adopt(frame::get(&joined, &frame::name(count + at))?.clone());
        let rows = answer(0)?;
        if subquery.usage == SubqueryUse::Exists {
            return Ok(rows.is_not_null());
        }
        let (value, has_several) = (answer(1)?, is_true(guarded(guard, rows.gt(long(1)))));
        Ok(self.failure.of_values(&[value, has_several], expr.ty, |values| match values {
            [_, crate::schema::Value::Bool(true)] => {
                Err(Error::usage("a subquery that stands for one value gave several rows")
                    .with_hint("aggregate it, or add ORDER BY and LIMIT 1"))
            }
            _ => Ok(values[0].into()),
        }))
    }
}
