//! Aggregates. Each becomes hidden columns of the groups, and an expression over those.

use super::functions::{float, long, only_if};
use super::scope::{Place, Scope, Typed};
use super::syntax::{Aggregate, Kind, Node};
use crate::base::error::Result;
use crate::schema::{Level, Type};
use polars::prelude::{Expr, QuantileMethod, col, len, lit};

/// What to compute for each group. Every expression is named as its hidden column.
///
/// Quantiles, distinct counts and `arg_min` make polars hold every row, keys and all. Over
/// `threads` that is gigabytes, so there they get passes of their own: see `grouping`.
#[derive(Clone, Default)]
pub(super) struct Aggregates {
    pub reductions: Vec<Expr>,
    /// Reductions of the rows joined with their group's `reductions`.
    pub second_pass: Vec<Expr>,
    /// Values to count the distinct ones of.
    pub distinct: Vec<Expr>,
    pub samples: Vec<Sample>,
}

/// Values to take quantiles of.
#[derive(Clone)]
pub(super) struct Sample {
    pub values: Expr,
    /// The reduction that counts them.
    pub count: Expr,
    /// Each with the name of its hidden column.
    pub quantiles: Vec<(f64, String)>,
}

/// Adds `expr` to `columns`, unless it is there, and returns a reference to it.
pub(super) fn hide(columns: &mut Vec<Expr>, prefix: &str, expr: Expr) -> Expr {
    let named = |at: usize| expr.clone().alias(hidden(prefix, at));
    let at = (0..columns.len()).find(|&at| columns[at] == named(at)).unwrap_or(columns.len());
    columns.extend((at == columns.len()).then(|| named(at)));
    col(hidden(prefix, at))
}

/// A name that no column of a table has.
pub(super) fn hidden(prefix: &str, at: usize) -> String {
    format!("#{prefix}{at}")
}

impl Aggregates {
    fn reduce(&mut self, expr: Expr) -> Expr {
        hide(&mut self.reductions, "aggregate", expr)
    }

    fn sample(&mut self, values: Expr, quantile: f64) -> Expr {
        let count = self.reduce(values.clone().count());
        let at = self
            .samples
            .iter()
            .position(|sample| sample.values == values)
            .unwrap_or(self.samples.len());
        self.samples.extend((at == self.samples.len()).then(|| Sample {
            values,
            count,
            quantiles: Vec::new(),
        }));
        let name = format!("#quantile{at}_{}", self.samples[at].quantiles.len());
        self.samples[at].quantiles.push((quantile, name.clone()));
        col(name)
    }
}

impl Scope<'_> {
    pub fn aggregate(&mut self, function: Aggregate, arguments: &[Node]) -> Result<Typed> {
        let Some(first) = arguments.first() else {
            return Ok(Typed::new(long(self.aggregates.reduce(len())), Type::Long));
        };
        let is_numeric = matches!(
            function,
            Aggregate::Sum | Aggregate::Mean | Aggregate::Stddev | Aggregate::Quantile(_)
        );
        let typed = if is_numeric {
            self.number(first, Place::Rows)?
        } else {
            self.compile(first, Place::Rows)?
        };
        let mut value = typed.expr.clone();
        if first.find(|kind| matches!(kind, Kind::Name(_) | Kind::Member(..))).is_none() {
            // polars would aggregate a constant once, not once for each row.
            value = only_if(col("run_index").is_not_null(), value);
        }
        let by = arguments.get(1).map(|by| match self.compile(by, Place::Rows)? {
            Typed { open: true, .. } => self.number(by, Place::Rows),
            by => Ok(by),
        });
        let by = by.transpose()?.map_or(value.clone(), |by| by.expr);

        let (all, in_passes) = (&mut self.aggregates, self.level == Level::Threads);
        let (count, number) =
            (|expr| Typed::new(long(expr), Type::Long), |expr| Typed::new(expr, Type::Float));
        Ok(match function {
            Aggregate::Count => count(all.reduce(value.count())),
            Aggregate::CountDistinct if in_passes => {
                count(hide(&mut all.distinct, "distinct", value).fill_null(lit(0)))
            }
            Aggregate::CountDistinct => {
                let has_null = all.reduce(value.clone().null_count()).gt(lit(0));
                count(long(all.reduce(value.n_unique())) - long(has_null))
            }
            Aggregate::Min => typed.with(all.reduce(value.min())),
            Aggregate::Max => typed.with(all.reduce(value.max())),
            Aggregate::Sum => typed.with(only_if(
                all.reduce(value.clone().count()).gt(lit(0)),
                all.reduce(value.sum()),
            )),
            Aggregate::Mean => number(all.reduce(float(value).mean())),
            Aggregate::Stddev => number(all.reduce(float(value).std(1))),
            Aggregate::Quantile(quantile) if in_passes => {
                number(all.sample(float(value), quantile))
            }
            Aggregate::Quantile(0.5) => number(all.reduce(float(value).median())),
            Aggregate::Quantile(quantile) => {
                number(all.reduce(float(value).quantile(lit(quantile), QuantileMethod::Linear)))
            }
            Aggregate::ArgMin | Aggregate::ArgMax => {
                let candidates = only_if(value.clone().is_not_null(), by.clone());
                let extreme =
                    if function == Aggregate::ArgMin { candidates.min() } else { candidates.max() };
                // Of tied rows the smallest value stands, so that the answer is stable.
                let pick = |extreme| only_if(by.eq(extreme), value).min();
                typed.with(if in_passes {
                    let extreme = all.reduce(extreme);
                    hide(&mut all.second_pass, "second", pick(extreme))
                } else {
                    all.reduce(pick(extreme))
                })
            }
        })
    }
}
