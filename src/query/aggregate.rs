//! Aggregates. Each becomes hidden columns of the group-by and an expression over those.

use super::functions::{float, list_quantile, long, only_if};
use super::scope::{Place, Scope, Typed};
use super::syntax::{Aggregate, Kind, Node};
use crate::error::Result;
use crate::schema::{Level, Type};
use polars::prelude::{Expr, QuantileMethod, col, len, lit};

#[derive(Clone, Default)]
pub(super) struct Aggregates {
    /// Computed for each group in a first pass, and joined to its rows.
    pub extremes: Vec<Expr>,
    pub reductions: Vec<Expr>,
}

/// Adds `expr` to `columns`, unless it is there, and returns a reference to it.
pub(super) fn hide(columns: &mut Vec<Expr>, prefix: &str, expr: Expr) -> Expr {
    let named = |at: usize| expr.clone().alias(format!("#{prefix}{at}"));
    let at = (0..columns.len()).find(|&at| columns[at] == named(at)).unwrap_or(columns.len());
    columns.extend((at == columns.len()).then(|| named(at)));
    col(format!("#{prefix}{at}"))
}

impl Scope<'_> {
    fn reduce(&mut self, expr: Expr) -> Expr {
        hide(&mut self.aggregates.reductions, "aggregate", expr)
    }

    /// Whether the plain form of a quantile or `arg_min` would make polars' streaming group-by
    /// give up and hold every row, keys and all.
    fn must_stream(&self) -> bool {
        self.level != Level::Runs && !self.keys.is_empty()
    }

    pub fn aggregate(&mut self, function: Aggregate, arguments: &[Node]) -> Result<Typed> {
        let Some(first) = arguments.first() else {
            return Ok(Typed::new(long(self.reduce(len())), Type::Long));
        };
        let is_numeric = matches!(
            function,
            Aggregate::Sum | Aggregate::Mean | Aggregate::Stddev | Aggregate::Quantile(_)
        );
        let mut typed = if is_numeric {
            self.number(first, Place::Rows)?
        } else {
            self.compile(first, Place::Rows)?
        };
        if first.find(|kind| matches!(kind, Kind::Name(_) | Kind::Member(..))).is_none() {
            // polars would aggregate a constant once, not once for each row.
            typed.expr = only_if(col("run_index").is_not_null(), typed.expr);
        }
        let value = typed.expr.clone();
        Ok(match function {
            Aggregate::Count => Typed::new(long(self.reduce(value.count())), Type::Long),
            Aggregate::CountDistinct => {
                let has_null = self.reduce(value.clone().null_count()).gt(lit(0));
                Typed::new(long(self.reduce(value.n_unique())) - long(has_null), Type::Long)
            }
            Aggregate::Min => typed.with(self.reduce(value.min())),
            Aggregate::Max => typed.with(self.reduce(value.max())),
            Aggregate::Sum => typed.with(only_if(
                self.reduce(value.clone().count()).gt(lit(0)),
                self.reduce(value.sum()),
            )),
            Aggregate::Mean => Typed::new(self.reduce(float(value).mean()), Type::Float),
            Aggregate::Stddev => Typed::new(self.reduce(float(value).std(1)), Type::Float),
            Aggregate::Quantile(quantile) if self.must_stream() => Typed::new(
                list_quantile(self.reduce(float(value).implode(false)), quantile),
                Type::Float,
            ),
            Aggregate::Quantile(quantile) => Typed::new(
                self.reduce(float(value).quantile(lit(quantile), QuantileMethod::Linear)),
                Type::Float,
            ),
            Aggregate::ArgMin | Aggregate::ArgMax => {
                let by = self.compile(&arguments[1], Place::Rows)?;
                let by = if by.open { self.number(&arguments[1], Place::Rows)? } else { by };
                let candidates = only_if(value.clone().is_not_null(), by.expr.clone());
                let mut extreme =
                    if function == Aggregate::ArgMin { candidates.min() } else { candidates.max() };
                if self.must_stream() {
                    extreme = hide(&mut self.aggregates.extremes, "extreme", extreme);
                }
                // Of tied rows the smallest value stands, so that the answer is stable.
                typed.with(self.reduce(only_if(by.expr.eq(extreme), value).min()))
            }
        })
    }
}
