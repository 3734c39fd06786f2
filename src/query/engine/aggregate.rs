//! One aggregate as polars expressions. It is computed either over all of a group's rows at once, or
//! in two steps: a partial result for each chunk, and then a merge of those.

use super::{OrBug, quantile};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::plan::{Aggregate, aggregate_name};
use crate::query::syntax::{Arithmetic, Reduction};
use crate::query::typed::{Typed, only_if};
use crate::schema::Type;
use polars::prelude::{
    DataFrame, DataType, ExplodeOptions, Expr, Field, PlSmallStr, QuantileMethod, col, len, lit,
};

/// The column that numbers the partial results.
pub(super) const PARTIAL_ROW: &str = "partial row";

pub(super) struct Reducer<'a> {
    /// The name of the result's column.
    name: PlSmallStr,
    aggregate: &'a Aggregate,
}

fn divided(numerator: Expr, denominator: Expr) -> Expr {
    kernels::float_arithmetic(
        Arithmetic::Divide,
        numerator,
        denominator.cast(DataType::Float64),
    )
}

/// The distances from the least value. Equal values so get a variance of exactly 0.
fn above_least(values: Expr) -> Expr {
    values.clone() - values.min()
}

/// Dropping nulls is slow even where there are none, so this first looks at the `chunk`.
fn without_nulls(column: Expr, chunk: &DataFrame) -> Expr {
    let has_nulls = chunk
        .columns()
        .iter()
        .any(|cells| col(cells.name().clone()) == column && cells.has_nulls());
    if has_nulls {
        column.drop_nulls()
    } else {
        column
    }
}

/// Chan's formula adds the squared deviations within the chunks to those between their means.
fn merged_stddev(counts: Expr, means: Expr, squares: Expr) -> Expr {
    let count = counts.clone().sum();
    let means = above_least(means);
    let overall_mean = (counts.clone() * means.clone()).sum() / count.clone();
    let deviations = means - overall_mean;
    let squares = squares.sum() + (counts * deviations.clone() * deviations).sum();
    let variance = divided(squares, count.clone() - lit(1.0));
    only_if(count.gt(lit(1.0)), variance.sqrt())
}

impl<'a> Reducer<'a> {
    /// `index` is the aggregate's place in its grouping.
    pub fn new(index: usize, aggregate: &'a Aggregate) -> Self {
        Self {
            name: aggregate_name(index),
            aggregate,
        }
    }

    pub fn arguments(&self) -> &'a [Typed] {
        &self.aggregate.arguments
    }

    /// The name of a column that holds a step between the rows and the result.
    fn part(&self, part: impl std::fmt::Display) -> PlSmallStr {
        format!("{} {part}", self.name).into()
    }

    /// The column that holds an argument.
    fn argument(&self, index: usize) -> Expr {
        match self.arguments().get(index).map(|argument| &argument.expr) {
            Some(column @ Expr::Column(_)) => column.clone(),
            _ => col(self.part(index)),
        }
    }

    /// The arguments that must first be computed for each row. Inside an aggregate, polars would
    /// count a constant only once.
    pub fn computed_arguments(&self) -> impl Iterator<Item = Expr> {
        self.arguments()
            .iter()
            .enumerate()
            .filter(|(_, argument)| !matches!(argument.expr, Expr::Column(_)))
            .map(|(index, argument)| argument.expr.clone().alias(self.part(index)))
    }

    /// The aggregate over all of a group's rows at once.
    pub fn whole(&self) -> Expr {
        self.reduced(self.argument(0), self.argument(1))
            .alias(self.name.clone())
    }

    /// Only `arg_min` and `arg_max` use `by`.
    fn reduced(&self, values: Expr, by: Expr) -> Expr {
        match self.aggregate.reduction {
            Reduction::Count if self.arguments().is_empty() => len().cast(DataType::Int64),
            Reduction::Count => values.count().cast(DataType::Int64),
            Reduction::CountDistinct => values.unique().count().cast(DataType::Int64),
            Reduction::Sum => {
                let has_values = values.clone().count().gt(lit(0));
                let sum = match self.aggregate.ty() {
                    Type::Long => kernels::integer_sum(values),
                    _ => values.sum(),
                };
                only_if(has_values, sum)
            }
            Reduction::Mean => values.mean(),
            Reduction::Min => values.min(),
            Reduction::Max => values.max(),
            Reduction::Stddev => above_least(values).std(1),
            Reduction::Quantile(share) => values.quantile(lit(share), QuantileMethod::Linear),
            Reduction::ArgMin | Reduction::ArgMax => {
                let extreme = self.extreme(values.clone(), by.clone());
                values.filter(by.eq(extreme)).min()
            }
        }
    }

    /// The least or greatest `by` of the rows that have a value.
    fn extreme(&self, values: Expr, by: Expr) -> Expr {
        let by = by.filter(values.is_not_null());
        if self.aggregate.reduction == Reduction::ArgMin {
            by.min()
        } else {
            by.max()
        }
    }

    /// The columns of a group's partial result in one `chunk`.
    pub fn partial(&self, chunk: &DataFrame) -> Vec<Expr> {
        let values = self.argument(0);
        let by = self.argument(1);
        let count = values.clone().count().cast(DataType::Float64);
        let parts = match self.aggregate.reduction {
            Reduction::Count | Reduction::Sum | Reduction::Min | Reduction::Max => {
                vec![("value", self.reduced(values, by))]
            }
            Reduction::ArgMin | Reduction::ArgMax => vec![
                ("value", self.reduced(values.clone(), by.clone())),
                ("by", self.extreme(values, by)),
            ],
            Reduction::CountDistinct => vec![("list", values.unique().implode(true))],
            Reduction::Mean => vec![("sum", values.sum()), ("count", count)],
            Reduction::Stddev => {
                let mean = values.clone().min() + above_least(values.clone()).mean();
                let squares = above_least(values).var(0) * count.clone();
                vec![("mean", mean), ("squares", squares), ("count", count)]
            }
            Reduction::Quantile(_) => vec![("list", without_nulls(values, chunk).implode(true))],
        };
        parts
            .into_iter()
            .map(|(part, expr)| expr.alias(self.part(part)))
            .collect()
    }

    /// The aggregate over a group's results of [`Reducer::partial`].
    pub fn merged(&self) -> Expr {
        let part = |part| col(self.part(part));
        let merged = match self.aggregate.reduction {
            Reduction::Count => part("value").sum(),
            Reduction::CountDistinct => {
                let options = ExplodeOptions {
                    empty_as_null: false,
                    keep_nulls: false,
                };
                self.reduced(part("list").explode(options), part("by"))
            }
            Reduction::Mean => divided(part("sum").sum(), part("count").sum()),
            Reduction::Stddev => merged_stddev(part("count"), part("mean"), part("squares")),
            Reduction::Quantile(_) => col(PARTIAL_ROW).implode(true),
            _ => self.reduced(part("value"), part("by")),
        };
        merged.alias(self.name.clone())
    }

    /// The step after the merge, which only a quantile has. It takes its lists of numbers out of
    /// `partial`, since the merge would copy them all.
    pub fn last_step(&self, partial: &mut DataFrame) -> Result<Option<Expr>> {
        let Reduction::Quantile(share) = self.aggregate.reduction else {
            return Ok(None);
        };
        let pieces = partial.drop_in_place(&self.part("list")).or_bug()?;
        Ok(Some(col(self.name.clone()).apply(
            move |groups| quantile::of_groups(&pieces, &groups, share),
            |_, groups| Ok(Field::new(groups.name().clone(), DataType::Float64)),
        )))
    }
}
