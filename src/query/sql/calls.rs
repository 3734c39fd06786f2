//! A call: of a window, an aggregate or a function of single values.

use super::functions::scalar;
use super::refusal::unsupported;
use super::{Binder, names, refuse_any};
use crate::base::error::Result;
use crate::query::plan::Expr;
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments};

/// A call's arguments; none for `count(*)`.
pub(super) fn arguments(call: &ast::Function) -> Result<Vec<&ast::Expr>> {
    let listed = match &call.args {
        FunctionArguments::None => return Ok(Vec::new()),
        FunctionArguments::List(list) => &list.args,
        FunctionArguments::Subquery(_) => {
            return Err(unsupported("a subquery as an argument without its own brackets"));
        }
    };
    if matches!(listed[..], [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)])
        && call.name.to_string().eq_ignore_ascii_case("count")
    {
        return Ok(Vec::new());
    }
    let plain = |argument| match argument {
        &FunctionArg::Unnamed(FunctionArgExpr::Expr(ref expr)) => Ok(expr),
        _ => Err(unsupported("an argument that is named or is *")),
    };
    listed.iter().map(plain).collect()
}

impl<'a> Binder<'a> {
    pub fn call(&mut self, call: &'a ast::Function) -> Result<Expr> {
        let word = names::word(&call.name)?;
        let name = word.value.to_lowercase();
        let ignores_nulls = call.null_treatment == Some(ast::NullTreatment::IgnoreNulls);
        refuse_any(&[
            (ignores_nulls, "IGNORE NULLS"),
            (
                call.parameters != FunctionArguments::None || call.uses_odbc_syntax,
                "this form of call",
            ),
        ])?;
        let bound = match &call.over {
            Some(over) => self.window(&name, call, over),
            None if super::aggregates::is_aggregate(&name) => self.group_aggregate(&name, call),
            None => self.plain_arguments(call).and_then(|arguments| scalar(&name, arguments)),
        };
        bound.map_err(|error| if error.excerpt().is_none() { self.at(word, error) } else { error })
    }

    /// Of a function that takes no DISTINCT, FILTER or ORDER BY.
    pub fn plain_arguments(&mut self, call: &'a ast::Function) -> Result<Vec<Expr>> {
        let has_clause = match &call.args {
            FunctionArguments::List(list) => {
                list.duplicate_treatment.is_some() || !list.clauses.is_empty()
            }
            _ => false,
        };
        if has_clause || call.filter.is_some() || !call.within_group.is_empty() {
            return Err(unsupported(&format!(
                "{} with DISTINCT, FILTER, ORDER BY or IGNORE NULLS",
                call.name
            )));
        }
        self.exprs(arguments(call)?)
    }
}
