//! One aggregate as polars' expressions: over all of a group's rows at once, or over those of each
//! chunk and then over what came of the chunks.

use super::{OrBug, quantile};
use crate::base::error::Result;
use crate::query::kernels;
use crate::query::plan::{Aggregate, aggregate_name};
use crate::query::syntax::{Arithmetic, Reduction};
use crate::query::typed::only_if;
use crate::schema::Type;
use polars::prelude::{
    DataFrame, DataType, ExplodeOptions, Expr, Field, PlSmallStr, QuantileMethod, col, len, lit,
};

/// The column that numbers what came of the chunks.
pub(super) const PARTIAL_ROW: &str = "partial row";

pub(super) struct Reducer<'a> {
    /// Of its result.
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

/// Measured from the least, equal values have no variance from rounding.
fn above_least(values: Expr) -> Expr {
    values.clone() - values.min()
}

impl<'a> Reducer<'a> {
    pub fn new((at, aggregate): (usize, &'a Aggregate)) -> Self {
        Self {
            name: aggregate_name(at),
            aggregate,
        }
    }

    /// A column of its own, between the rows and the result.
    fn part(&self, part: impl std::fmt::Display) -> PlSmallStr {
        format!("{} {part}", self.name).into()
    }

    fn argument(&self, at: usize) -> Expr {
        match self
            .aggregate
            .arguments
            .get(at)
            .map(|argument| &argument.expr)
        {
            Some(plain @ Expr::Column(_)) => plain.clone(),
            _ => col(self.part(at)),
        }
    }

    /// The arguments that must be computed for each row first. polars would take a constant once.
    pub fn computed_arguments(&self) -> impl Iterator<Item = Expr> {
        let arguments = self.aggregate.arguments.iter().enumerate();
        let computed = arguments.filter(|(_, argument)| !matches!(argument.expr, Expr::Column(_)));
        computed.map(|(at, argument)| argument.expr.clone().alias(self.part(at)))
    }

    pub fn whole(&self) -> Expr {
        self.reduced(self.argument(0), self.argument(1))
            .alias(self.name.clone())
    }

    fn reduced(&self, values: Expr, by: Expr) -> Expr {
        match self.aggregate.reduction {
            Reduction::Count if self.aggregate.arguments.is_empty() => len().cast(DataType::Int64),
            Reduction::Count => values.count().cast(DataType::Int64),
            Reduction::CountDistinct => values.unique().count().cast(DataType::Int64),
            Reduction::Sum => {
                let has_values = values.clone().count().gt(lit(0));
                let is_whole = self.aggregate.ty() == Type::Long;
                let sum = if is_whole {
                    kernels::integer_sum(values)
                } else {
                    values.sum()
                };
                only_if(has_values, sum)
            }
            Reduction::Mean => values.mean(),
            Reduction::Min => values.min(),
            Reduction::Max => values.max(),
            Reduction::Stddev => above_least(values).std(1),
            Reduction::Quantile(share) => values.quantile(lit(share), QuantileMethod::Linear),
            Reduction::ArgMin | Reduction::ArgMax => values
                .clone()
                .filter(by.clone().eq(self.extreme(values, by)))
                .min(),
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

    /// What is kept of a group's `rows` in one chunk.
    pub fn partial(&self, rows: &DataFrame) -> Vec<Expr> {
        let (values, by) = (self.argument(0), self.argument(1));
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
            Reduction::Stddev => vec![
                (
                    "mean",
                    values.clone().min() + above_least(values.clone()).mean(),
                ),
                ("squares", above_least(values).var(0) * count.clone()),
                ("count", count),
            ],
            Reduction::Quantile(_) => {
                // Dropping nulls is slow, even where there are none.
                let mut columns = rows.columns().iter();
                let has_nulls =
                    columns.any(|own| col(own.name().clone()) == values && own.has_nulls());
                vec![(
                    "list",
                    if has_nulls {
                        values.drop_nulls()
                    } else {
                        values
                    }
                    .implode(true),
                )]
            }
        };
        parts
            .into_iter()
            .map(|(part, expr)| expr.alias(self.part(part)))
            .collect()
    }

    /// Over what [`Reducer::partial`] has kept of a group.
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
            // Chan's formula: the squares within the chunks, and those between their means.
            Reduction::Stddev => {
                let (count, means) = (part("count").sum(), above_least(part("mean")));
                let apart = means.clone() - (part("count") * means).sum() / count.clone();
                let squares = part("squares").sum() + (part("count") * apart.clone() * apart).sum();
                only_if(
                    count.clone().gt(lit(1.0)),
                    divided(squares, count - lit(1.0)).sqrt(),
                )
            }
            Reduction::Quantile(_) => col(PARTIAL_ROW).implode(true),
            _ => self.reduced(part("value"), part("by")),
        };
        merged.alias(self.name.clone())
    }

    /// The step after the merge, if there is one. It takes its lists out of `partial`, since the
    /// merge would copy them all.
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
