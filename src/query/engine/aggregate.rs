//! One aggregate as polars' expressions, in three stages: the partial state of a group in one
//! batch, the merged state, and the result.

use super::expression::Failure;
use super::frame::{self, OrBug, float, is_true, long, only_if};
use super::functions::overflow;
use super::{accumulator, quantile};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Expr, Kind, Reduction, Scalar, Ty};
use crate::schema::Value;
use polars::prelude::{self as pl, DataFrame, DataType, ExplodeOptions, PlSmallStr};

/// The column that numbers the partial states.
pub(super) const PARTIAL_ROW: &str = "partial_row";

#[derive(Clone, Copy)]
enum Method {
    Count,
    /// A sum or a mean.
    Total,
    Extreme {
        is_max: bool,
    },
    ValueAtExtreme {
        is_max: bool,
    },
    Moments,
    Quantile(f64),
    CountDistinct,
    /// polars gathers each group's values, and an accumulator reduces them.
    Listed,
}

impl Method {
    fn of(aggregate: &Aggregate) -> Self {
        use Reduction::*;
        match (&aggregate.reduction, aggregate.is_distinct) {
            (Min | Max, _) => Self::Extreme { is_max: aggregate.reduction == Max },
            (Count, true) => Self::CountDistinct,
            (Count, false) => Self::Count,
            (Sum | Mean, false) => Self::Total,
            (ArgMin | ArgMax, false) => {
                Self::ValueAtExtreme { is_max: aggregate.reduction == ArgMax }
            }
            (Variance { .. } | Covariance { .. } | Correlation, false) => Self::Moments,
            (Quantile(share), false) => Self::Quantile(*share),
            _ => Self::Listed,
        }
    }
}

pub(super) struct Stages<'a> {
    /// The place of its result.
    at: usize,
    aggregate: &'a Aggregate,
    method: Method,
    /// The arguments and the sort keys, null where the filter fails; and then the filter.
    inputs: Vec<Expr>,
}

/// The sums of products that make variances: of x with x, y with y, and x with y.
const PRODUCTS: [(&str, &str, &str); 3] = [("xx", "x", "x"), ("yy", "y", "y"), ("xy", "x", "y")];

impl<'a> Stages<'a> {
    pub fn new(at: usize, aggregate: &'a Aggregate) -> Self {
        let values = aggregate.arguments.iter().chain(aggregate.order.iter().map(|key| &key.expr));
        let filtered = |value: &Expr| match &aggregate.filter {
            Some(test) => value.clone().only_if(test.clone()),
            None => value.clone(),
        };
        let mut inputs: Vec<_> = values.map(filtered).chain(aggregate.filter.clone()).collect();
        let method = Method::of(aggregate);
        if let (Method::ValueAtExtreme { .. }, [value, key, ..]) = (method, &mut inputs[..]) {
            *key = key.clone().only_if(value.clone().null_test().not());
        }
        Self { at, aggregate, method, inputs }
    }

    fn name(&self, part: impl std::fmt::Display) -> PlSmallStr {
        format!("a{}_{part}", self.at).into()
    }

    fn col(&self, part: impl std::fmt::Display) -> pl::Expr {
        pl::col(self.name(part))
    }

    /// An input that is a plain column keeps its name, so that several aggregates share it.
    fn input_name(&self, at: usize) -> PlSmallStr {
        match self.inputs.get(at).map(|input| &input.kind) {
            Some(Kind::Column(place)) => frame::name(*place),
            _ => self.name(at),
        }
    }

    fn input(&self, at: usize) -> pl::Expr {
        pl::col(self.input_name(at))
    }

    /// The columns that [`Stages::partial`] reads.
    pub fn inputs(&self) -> impl Iterator<Item = (PlSmallStr, &Expr)> {
        self.inputs.iter().enumerate().map(|(at, input)| (self.input_name(at), input))
    }

    fn named<const N: usize>(&self, parts: [(&str, pl::Expr); N]) -> Vec<pl::Expr> {
        parts.into_iter().map(|(part, expr)| expr.alias(self.name(part))).collect()
    }

    /// The number of arguments and sort keys.
    fn listed(&self) -> usize {
        self.aggregate.arguments.len() + self.aggregate.order.len()
    }

    /// The test for the rows that it takes, if it has a filter.
    fn passes(&self) -> Option<pl::Expr> {
        self.aggregate.filter.as_ref().map(|_| is_true(self.input(self.listed())))
    }

    /// The first and the last argument, of the rows that have both.
    fn pairs(&self) -> [pl::Expr; 2] {
        let [x, y] = [0, self.aggregate.arguments.len() - 1].map(|at| self.input(at));
        let has_both = x.clone().is_not_null().and(y.clone().is_not_null());
        [x, y].map(|argument| argument.filter(has_both.clone()))
    }

    pub fn partial(&self, rows: &DataFrame) -> Result<Vec<pl::Expr>> {
        let (first, counted) = (self.input(0), |count: pl::Expr| count.cast(DataType::Int64));
        Ok(match self.method {
            Method::Count if self.aggregate.arguments.is_empty() => {
                self.named([("count", counted(self.passes().map_or(pl::len(), pl::Expr::sum)))])
            }
            Method::Count => self.named([("count", counted(first.count()))]),
            Method::Total => {
                let rough = first.clone().cast(DataType::Float64).sum();
                let mut parts =
                    self.named([("count", counted(first.clone().count())), ("sum", rough)]);
                if self.aggregate.ty() != Ty::Float {
                    parts.extend(self.named([("exact", first.sum())]));
                }
                parts
            }
            Method::Extreme { is_max } => {
                self.named([("key", extreme(first, is_max, has_nan(rows, &self.input_name(0))?))])
            }
            Method::ValueAtExtreme { is_max } => self.value_at_extreme(
                first,
                self.input(1),
                is_max,
                has_nan(rows, &self.input_name(1))?,
            ),
            Method::Moments => self.partial_moments(),
            Method::Quantile(_) => {
                let has_nulls = frame::get(rows, &self.input_name(0))?.has_nulls();
                let numbers = if has_nulls { first.drop_nulls() } else { first };
                self.named([("list0", numbers.implode(true))])
            }
            Method::CountDistinct => self.named([("list0", first.unique().implode(true))]),
            Method::Listed => (0..self.listed()).map(|at| self.partial_list(at)).collect(),
        })
    }

    fn partial_list(&self, at: usize) -> pl::Expr {
        let mut values = self.input(at);
        if let Some(passes) = self.passes() {
            values = values.filter(passes);
        }
        // Without an order, the rows in between cannot matter.
        values = match self.aggregate.reduction {
            _ if !self.aggregate.order.is_empty() => values,
            Reduction::First => values.head(Some(1)),
            Reduction::Last => values.tail(Some(1)),
            _ if self.aggregate.is_distinct => values.unique_stable(),
            _ => values,
        };
        values.implode(true).alias(self.name(format!("list{at}")))
    }

    /// Means are taken from the least value on, so that equal values have no variance from rounding.
    fn partial_moments(&self) -> Vec<pl::Expr> {
        let [x, y] = self.pairs();
        let mean = |values: pl::Expr| values.clone().min() + (values.clone() - values.min()).mean();
        let deviation = |axis: &str| {
            let values = if axis == "x" { &x } else { &y };
            values.clone() - mean(values.clone())
        };
        let count = x.clone().count().cast(DataType::Float64);
        let mut parts =
            self.named([("count", count), ("x", mean(x.clone())), ("y", mean(y.clone()))]);
        parts.extend(
            self.named(PRODUCTS.map(|(name, a, b)| (name, (deviation(a) * deviation(b)).sum()))),
        );
        parts
    }

    /// Of tied rows, the smallest value. A row without a value has no key.
    fn value_at_extreme(
        &self,
        value: pl::Expr,
        key: pl::Expr,
        is_max: bool,
        has_nan: bool,
    ) -> Vec<pl::Expr> {
        let best = extreme(key.clone(), is_max, has_nan);
        let order = pl::SortMultipleOptions::new()
            .with_order_descending_multi([is_max, false])
            .with_nulls_last(true)
            .with_multithreaded(false);
        let first = value.clone().sort_by([key, value], order).first();
        self.named([("value", only_if(best.clone().is_not_null(), first)), ("key", best)])
    }

    /// `partial` has the partial states.
    pub fn merge(&self, partial: &DataFrame) -> Result<Vec<pl::Expr>> {
        let options = ExplodeOptions { empty_as_null: false, keep_nulls: false };
        let values = |at: usize| self.col(format!("list{at}")).explode(options);
        Ok(match self.method {
            Method::Count => vec![self.col("count").sum()],
            Method::Total if self.aggregate.ty() == Ty::Float => {
                ["count", "sum"].map(|part| self.col(part).sum()).into()
            }
            Method::Total => ["count", "sum", "exact"].map(|part| self.col(part).sum()).into(),
            Method::Extreme { is_max } => self.named([(
                "value",
                extreme(self.col("key"), is_max, has_nan(partial, &self.name("key"))?),
            )]),
            Method::ValueAtExtreme { is_max } => self.value_at_extreme(
                self.col("value"),
                self.col("key"),
                is_max,
                has_nan(partial, &self.name("key"))?,
            ),
            Method::Moments => self.merged_moments(),
            Method::Quantile(_) => self.named([("rows", pl::col(PARTIAL_ROW).implode(true))]),
            Method::CountDistinct => {
                self.named([("count", values(0).unique().count().cast(DataType::Int64))])
            }
            Method::Listed => (0..self.listed()).map(|at| values(at).implode(true)).collect(),
        })
    }

    /// Chan's formula: the products within the batches, and those between their means.
    fn merged_moments(&self) -> Vec<pl::Expr> {
        let count = self.col("count");
        let deviation = |axis: &str| {
            let above_least = self.col(axis) - self.col(axis).min();
            above_least.clone() - (count.clone() * above_least).sum() / count.clone().sum()
        };
        let product = |(name, a, b)| {
            (name, self.col(name).sum() + (count.clone() * deviation(a) * deviation(b)).sum())
        };
        [self.named([("count", count.clone().sum())]), self.named(PRODUCTS.map(product))].concat()
    }

    /// Takes out of `partial` what the merge need not see, since polars would copy it all.
    pub fn result(&self, partial: &mut DataFrame, failure: &Failure) -> Result<pl::Expr> {
        let (aggregate, ty) = (self.aggregate.clone(), self.aggregate.ty());
        let has_values = self.col("count").gt(long(0));
        let result = match self.method {
            Method::Count | Method::CountDistinct => self.col("count"),
            Method::Extreme { .. } | Method::ValueAtExtreme { .. } => self.col("value"),
            Method::Quantile(share) => {
                let pieces = partial.drop_in_place(&self.name("list0")).or_bug()?;
                failure.function(&[self.col("rows")], ty, move |groups| {
                    quantile::of_groups(&pieces, &groups[0], share)
                })
            }
            Method::Total if aggregate.reduction == Reduction::Mean => {
                let parts = [self.col("sum"), self.col("count")];
                only_if(has_values, failure.of_values(&parts, ty, |parts| Ok(mean(parts))))
            }
            Method::Total if ty == Ty::Float => only_if(has_values, self.col("sum")),
            Method::Total => only_if(
                has_values,
                failure.of_values(&[self.col("exact"), self.col("sum")], ty, checked_sum),
            ),
            Method::Moments => {
                let parts = ["count", "xx", "yy", "xy"].map(|part| self.col(part));
                failure.of_values(&parts, ty, move |parts| {
                    let [count, products @ ..]: [f64; 4] =
                        std::array::from_fn(|at| parts[at].as_f64().unwrap_or(0.0));
                    accumulator::of_moments(count, products, &aggregate.reduction)
                })
            }
            Method::Listed => {
                let lists: Vec<_> =
                    (0..self.listed()).map(|at| self.col(format!("list{at}"))).collect();
                failure.function(&lists, ty, move |lists| accumulator::of_lists(&aggregate, lists))
            }
        };
        Ok(result.alias(frame::name(self.at)))
    }
}

fn has_nan(rows: &DataFrame, name: &str) -> Result<bool> {
    let column = frame::get(rows, name)?;
    // A sum is quicker than a test of each number, and is a number only if all are.
    let may_have =
        column.f64().is_ok_and(|numbers| pl::ChunkAgg::sum(numbers).is_some_and(f64::is_nan));
    Ok(may_have && column.is_nan().or_bug()?.any())
}

/// In SQL NaN is the greatest number, where polars' `max` passes over it.
fn extreme(values: pl::Expr, is_max: bool, has_nan: bool) -> pl::Expr {
    match (is_max, has_nan) {
        (false, _) => values.min(),
        (true, false) => values.max(),
        (true, true) => {
            pl::ternary_expr(values.clone().is_nan().any(true), float(f64::NAN), values.max())
        }
    }
}

fn mean(parts: &[Value<'_>]) -> Scalar {
    let sum_and_count = parts[0].as_f64().zip(parts[1].as_f64());
    sum_and_count.map_or(Scalar::Null, |(sum, count)| Scalar::Float(sum / count))
}

/// polars' sum of integers wraps around, which shows against their sum as floats.
fn checked_sum(parts: &[Value<'_>]) -> Result<Scalar> {
    let [exact, rough] = [parts[0], parts[1]].map(|sum| sum.as_f64().unwrap_or(0.0));
    if (exact - rough).abs() > i64::MAX as f64 { Err(overflow()) } else { Ok(parts[0].into()) }
}
