//! Subqueries inside an expression.

use super::types::unified;
use super::{Binder, Outer, too_deep};
use crate::base::error::{Error, Result};
use crate::query::plan::{Comparison, Expr, Kind, Plan, Subquery, SubqueryUse, Ty};
use sqlparser::ast;

pub(super) fn subquery(plan: Plan, usage: SubqueryUse, parameters: Vec<Expr>, ty: Ty) -> Expr {
    Expr::new(Kind::Subquery(Subquery { plan, usage }), parameters, ty)
}

pub(super) fn exists(plan: Plan, parameters: Vec<Expr>) -> Expr {
    subquery(plan, SubqueryUse::Exists, parameters, Ty::Bool)
}

impl<'a> Binder<'a> {
    /// The rows of `query`, and the values that it takes from the outer row.
    pub fn inner_rows(&mut self, query: &'a ast::Query) -> Result<(Plan, Vec<Expr>)> {
        self.outer.push(Outer { scope: std::mem::take(&mut self.scope), taken: Vec::new() });
        let inner = self.query(query);
        let Some(Outer { scope, taken }) = self.outer.pop() else { return Err(too_deep()) };
        self.scope = scope;
        Ok((inner?.plan, taken))
    }

    /// The same, for a query that must have one column.
    pub fn column_subquery(&mut self, query: &'a ast::Query) -> Result<(Plan, Vec<Expr>)> {
        let (plan, parameters) = self.inner_rows(query)?;
        if plan.width() != 1 {
            return Err(Error::usage(format!(
                "a subquery gives {} columns where one is needed",
                plan.width()
            )));
        }
        Ok((plan, parameters))
    }

    /// `value = ANY (query)`: true if a row passes, else null if a comparison is unknown.
    pub fn any_row(
        &mut self,
        value: &'a ast::Expr,
        comparison: Comparison,
        query: &'a ast::Query,
    ) -> Result<Expr> {
        let value = self.operand(value)?;
        let (plan, parameters) = self.column_subquery(query)?;
        let (both, ty) = unified(vec![value, plan.column(0)])?;
        let (value, rows) =
            (both[0].clone(), plan.project(vec![both[1].clone()]).distinct().shared());

        let test = Expr::new(Kind::Parameter(parameters.len()), [], ty)
            .compare(comparison, rows.column(0));
        let passes = exists(
            rows.clone().filter([test]),
            [&parameters[..], std::slice::from_ref(&value)].concat(),
        );
        if comparison == Comparison::Same {
            return Ok(passes);
        }
        let has_null =
            exists(rows.clone().filter([rows.column(0).null_test()]), parameters.clone());
        let meets_null = Expr::test(Kind::All, [value.null_test(), exists(rows, parameters)]);
        let unknown = Expr::test(
            Kind::All,
            [Expr::test(Kind::Any, [has_null, meets_null]), Expr::null(Ty::Bool)],
        );
        Ok(Expr::test(Kind::Any, [passes, unknown]))
    }
}
