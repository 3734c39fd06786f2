//! SQL's aggregates.

use super::Binder;
use super::calls::arguments;
use super::refusal::unsupported;
use super::types::{as_argument, as_text, constant_number, constant_text, converted, misfit};
use crate::base::error::{Error, Result, counted};
use crate::query::bind::place_in;
use crate::query::plan::{Aggregate, Expr, Kind, Reduction, Ty};
use sqlparser::ast::{self, DuplicateTreatment, FunctionArgumentClause, FunctionArguments};

const NAMES: [&str; 41] = [
    "count",
    "count_if",
    "sum",
    "avg",
    "mean",
    "min",
    "max",
    "bool_and",
    "bool_or",
    "median",
    "quantile_cont",
    "quantile_disc",
    "quantile",
    "percentile_cont",
    "percentile_disc",
    "stddev",
    "stddev_samp",
    "stdev",
    "stddev_pop",
    "variance",
    "var_samp",
    "var",
    "var_pop",
    "corr",
    "covar",
    "covar_samp",
    "covar_pop",
    "arg_min",
    "min_by",
    "argmin",
    "arg_max",
    "max_by",
    "argmax",
    "first",
    "last",
    "any_value",
    "string_agg",
    "group_concat",
    "listagg",
    "array_agg",
    "list",
];

pub(super) fn is_aggregate(name: &str) -> bool {
    NAMES.contains(&name)
}

pub(super) fn has_aggregate(expr: &Expr) -> bool {
    expr.has(|kind| matches!(kind, Kind::Aggregate(_)))
}

pub(super) fn has_window(expr: &Expr) -> bool {
    expr.has(|kind| matches!(kind, Kind::Window(_)))
}

impl<'a> Binder<'a> {
    /// An aggregate over the rows of a group.
    pub fn group_aggregate(&mut self, name: &str, call: &'a ast::Function) -> Result<Expr> {
        // Inside an aggregate a name is the column again, though that is not grouped.
        let keys = self.scope.keys.take();
        let aggregate = self.aggregate(name, call);
        self.scope.keys = keys;
        let aggregate = aggregate?;
        if aggregate.exprs().any(|expr| has_aggregate(expr) || has_window(expr)) {
            return Err(Error::usage("an aggregate cannot hold another, or a window function")
                .with_hint("compute the inner one in a subquery"));
        }
        let reads = |wanted: fn(&Kind) -> bool| aggregate.exprs().any(|expr| expr.has(wanted));
        if reads(|kind| matches!(kind, Kind::Parameter(_)))
            && !reads(|kind| matches!(kind, Kind::Column(_)))
        {
            return Err(unsupported("an aggregate of only the outer query's columns"));
        }
        let ty = aggregate.ty();
        Ok(Expr::new(Kind::Aggregate(place_in(&mut self.scope.aggregates, aggregate)), [], ty))
    }

    pub fn aggregate(&mut self, name: &str, call: &'a ast::Function) -> Result<Aggregate> {
        let mut arguments = self.exprs(arguments(call)?)?;
        let (mut is_distinct, mut order) = (false, Vec::new());
        if let FunctionArguments::List(list) = &call.args {
            is_distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
            for clause in &list.clauses {
                let FunctionArgumentClause::OrderBy(keys) = clause else {
                    return Err(unsupported(&format!("this clause in {name}")));
                };
                order = self.sort_keys(keys)?;
            }
        }
        let is_percentile = name.starts_with("percentile");
        match &self.sort_keys(&call.within_group)?[..] {
            [] if !is_percentile => {}
            [key] if is_percentile && !key.descends => arguments.insert(0, key.expr.clone()),
            _ => return Err(unsupported("this use of WITHIN GROUP")),
        }
        let mut filters =
            Vec::from_iter(call.filter.as_deref().map(|test| self.condition(test)).transpose()?);
        if name == "any_value" {
            filters.extend(arguments.first().map(|value| value.clone().null_test().not()));
        }
        let (reduction, arguments) = reduction(name, arguments)?;

        if is_distinct
            && (arguments.len() != 1
                || matches!(reduction, Reduction::First | Reduction::Last) && order.is_empty())
        {
            return Err(unsupported(&format!("DISTINCT in {name}")));
        }
        if !matches!(reduction, Reduction::Join(_) | Reduction::First | Reduction::Last)
            && !order.is_empty()
        {
            if matches!(reduction, Reduction::ArgMin | Reduction::ArgMax) {
                return Err(unsupported(&format!("ORDER BY in {name}")));
            }
            order.clear();
        }
        let filter = (!filters.is_empty()).then(|| Expr::test(Kind::All, filters));
        Ok(Aggregate { reduction, arguments, is_distinct, filter, order })
    }
}

fn reduction(name: &str, arguments: Vec<Expr>) -> Result<(Reduction, Vec<Expr>)> {
    use Reduction::*;
    let floats = || {
        arguments
            .iter()
            .map(|argument| as_argument(argument.clone(), Ty::Float, name))
            .collect::<Result<Vec<_>>>()
    };
    let share = |expr| match constant_number(expr, "a quantile")? {
        share @ 0.0..=1.0 => Ok(share),
        _ => Err(unsupported("a quantile outside 0 to 1")),
    };
    // DuckDB cuts the quantile of decimals to their scale.
    let sample = |expr: &Expr| match expr.ty {
        Ty::Decimal(_) => Err(misfit(name, expr.ty)),
        _ => Ok(vec![as_argument(expr.clone(), Ty::Float, name)?]),
    };
    Ok(match (name, &arguments[..]) {
        ("count", [] | [_]) => (Count, arguments),
        ("count_if", [test]) => {
            (Sum, vec![as_argument(test.clone(), Ty::Bool, name)?.cast(Ty::Long)])
        }
        ("sum", [value]) if matches!(value.ty, Ty::Bool | Ty::Null) => {
            (Sum, vec![converted(value.clone(), Ty::Long)?])
        }
        ("sum", [value]) if value.ty.is_number() => (Sum, arguments),
        ("sum", [value]) => return Err(misfit(name, value.ty)),
        ("avg" | "mean", [value]) if value.ty.is_integer() => (Mean, arguments),
        ("avg" | "mean", [value]) if value.ty == Ty::Bool => {
            (Mean, vec![value.clone().cast(Ty::Long)])
        }
        ("avg" | "mean", [_]) => (Mean, floats()?),
        ("min", [_]) => (Min, arguments),
        ("max", [_]) => (Max, arguments),
        ("bool_and" | "bool_or", [test]) => (
            if name == "bool_and" { Min } else { Max },
            vec![as_argument(test.clone(), Ty::Bool, name)?],
        ),
        ("median", [value]) => (Quantile(0.5), sample(value)?),
        ("quantile_cont" | "percentile_cont", [value, at]) => {
            (Quantile(share(at)?), sample(value)?)
        }
        ("quantile_disc" | "percentile_disc" | "quantile", [value, at]) => {
            (DiscreteQuantile(share(at)?), vec![value.clone()])
        }
        (
            "stddev" | "stddev_samp" | "stdev" | "stddev_pop" | "variance" | "var_samp" | "var"
            | "var_pop",
            [_],
        ) => (
            Variance { of_sample: !name.ends_with("pop"), root: name.starts_with("std") },
            floats()?,
        ),
        ("covar" | "covar_samp" | "covar_pop", [_, _]) => {
            (Covariance { of_sample: name != "covar_pop" }, floats()?)
        }
        ("corr", [_, _]) => (Correlation, floats()?),
        ("arg_min" | "min_by" | "argmin", [_, _]) => (ArgMin, arguments),
        ("arg_max" | "max_by" | "argmax", [_, _]) => (ArgMax, arguments),
        ("first" | "any_value", [_]) => (First, arguments),
        ("last", [_]) => (Last, arguments),
        ("string_agg" | "group_concat" | "listagg", [value]) => {
            (Join(",".to_owned()), vec![as_text(value.clone())?])
        }
        ("string_agg" | "group_concat" | "listagg", [value, separator]) => (
            Join(constant_text(separator, "a separator")?.to_owned()),
            vec![as_text(value.clone())?],
        ),
        ("array_agg" | "list", _) => {
            return Err(unsupported(&format!("{name}, which gives a list,"))
                .with_hint("join the values with string_agg"));
        }
        _ => {
            return Err(unsupported(&format!(
                "{name} of {}",
                counted(arguments.len(), "argument")
            )));
        }
    })
}
