//! Aggregates. Their arguments are about the rows, and their results about the groups.

use super::operators::calculate;
use super::scope::{Place, Scope};
use crate::base::error::Result;
use crate::query::syntax::{Arithmetic, Node, Reduction};
use crate::query::typed::Typed;
use crate::schema::{Meaning, Type};

impl Scope<'_> {
    /// A group's sum as a percentage of the sum of all groups.
    pub fn share(&mut self, operands: &[Node]) -> Result<Typed> {
        let group_sum = self.aggregate(Reduction::Sum, operands)?;
        let total = Typed::new(group_sum.cast(Type::Float).sum(), Type::Float);
        let share = calculate(Arithmetic::Divide, &group_sum, &total);
        let percent = calculate(Arithmetic::Multiply, &Typed::float(100.0), &share);
        Ok(Typed {
            meaning: Meaning::PERCENT.unit_only(),
            ..percent
        })
    }

    pub fn aggregate(&mut self, reduction: Reduction, nodes: &[Node]) -> Result<Typed> {
        use Reduction::{ArgMax, ArgMin, Count, CountDistinct, Max, Min, Stddev, Sum};
        let mut arguments = Vec::new();
        for node in nodes {
            arguments.push(self.argument(reduction, node)?);
        }
        // These four put their last argument in order, and tags are ordered as numbers.
        if matches!(reduction, Min | Max | ArgMin | ArgMax)
            && let Some(ordered) = arguments.last_mut()
            && let Some(number) = ordered.member_as_number()
        {
            self.note_order(ordered, None);
            if matches!(reduction, Min | Max) {
                return Ok(self.extreme_member(reduction, ordered, number));
            }
            *ordered = number;
        }
        let first_argument = arguments.first().cloned();
        let result = self.grouping.aggregate(reduction, arguments);
        Ok(match (reduction, first_argument) {
            (Count | CountDistinct, _) | (_, None) => result,
            (Sum | Stddev, Some(argument)) => {
                let meaning = Meaning {
                    decimals: argument.meaning.decimals,
                    ..argument.meaning.unit_only()
                };
                Typed { meaning, ..result }
            }
            (_, Some(argument)) => argument.with_expr(result.expr),
        })
    }

    /// Binds an argument in the type that `reduction` needs.
    fn argument(&mut self, reduction: Reduction, node: &Node) -> Result<Typed> {
        match reduction {
            Reduction::Sum => self.number(node, Place::Rows),
            Reduction::Mean | Reduction::Stddev | Reduction::Quantile(_) => {
                let number = self.number(node, Place::Rows)?;
                Ok(Typed {
                    ty: Type::Float,
                    ..number.with_expr(number.cast(Type::Float))
                })
            }
            _ => self.bind(node, Place::Rows),
        }
    }

    /// The least or the greatest value of a tag: by its `numbers` if it has any, else by its `texts`.
    fn extreme_member(&mut self, extreme: Reduction, texts: &Typed, numbers: Typed) -> Typed {
        let by_number = match extreme {
            Reduction::Min => Reduction::ArgMin,
            _ => Reduction::ArgMax,
        };
        let by_number = self
            .grouping
            .aggregate(by_number, vec![texts.clone(), numbers]);
        let by_text = self.grouping.aggregate(extreme, vec![texts.clone()]);
        texts.with_expr(by_number.expr.fill_null(by_text.expr))
    }
}
