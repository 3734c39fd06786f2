//! What a query computes, as polars' expressions. The fields are in the order in which they apply.

use super::syntax::{Comparison, Reduction};
use super::typed::{Named, Typed};
use crate::schema::{LakeTable, Type};
use polars::prelude::{Expr, PlSmallStr, col};

#[derive(Clone)]
pub(super) struct Plan {
    pub table: LakeTable,
    pub conditions: Vec<Condition>,
    /// If there is a grouping, the fields below it are about the groups.
    pub grouping: Option<Grouping>,
    pub having: Option<Condition>,
    pub sort: Vec<SortKey>,
    pub leaders: Option<Leaders>,
    pub top: Option<usize>,
    pub output: Vec<Named>,
}

impl Plan {
    /// A plan for every row of `table`, with no column yet.
    pub fn all_rows(table: LakeTable) -> Self {
        Self {
            table,
            conditions: Vec::new(),
            grouping: None,
            having: None,
            sort: Vec::new(),
            leaders: None,
            top: None,
            output: Vec::new(),
        }
    }

    /// Whether the last column counts rows, so that a group without any has 0.
    pub fn ends_with_count(&self) -> bool {
        let (Some(grouping), Some(last)) = (&self.grouping, self.output.last()) else {
            return false;
        };
        let mut aggregates = grouping.aggregates.iter().enumerate();
        self.having.is_none()
            && aggregates.any(|(index, aggregate)| {
                aggregate.is_count() && last.typed.expr == col(aggregate_name(index))
            })
    }

    /// Whether it aggregates all rows into one.
    pub fn is_total(&self) -> bool {
        self.grouping
            .as_ref()
            .is_some_and(|grouping| grouping.keys.is_empty())
    }
}

/// The index of `item` in `list`, to which it is added if it is new.
pub(super) fn find_or_add<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    if let Some(index) = list.iter().position(|known| *known == item) {
        return index;
    }
    list.push(item);
    list.len() - 1
}

/// The condition of `having`, or one of those that `where` joins with `and`. It also holds what is
/// needed to explain an empty result.
#[derive(Clone)]
pub(crate) struct Condition {
    pub text: String,
    pub test: Expr,
    /// The first column that it reads.
    pub subject: Option<Named>,
    /// The first text that it compares with.
    pub sought: Option<String>,
    pub ordered_members: Vec<OrderedMember>,
}

impl Condition {
    pub fn new(text: String, test: Expr) -> Self {
        Self {
            text,
            test,
            subject: None,
            sought: None,
            ordered_members: Vec::new(),
        }
    }
}

/// A tag or parameter that a query puts in order as a number, although its values may be versions.
#[derive(Clone)]
pub(crate) struct OrderedMember {
    pub name: PlSmallStr,
    pub limit: Option<Limit>,
}

/// A comparison with a number, as in `>= 1.10`.
#[derive(Clone)]
pub(crate) struct Limit {
    pub comparison: Comparison,
    /// The number as it was written.
    pub number: String,
}

#[derive(Clone, Default)]
pub(super) struct Grouping {
    /// The keys, as expressions over the rows.
    pub keys: Vec<Typed>,
    pub aggregates: Vec<Aggregate>,
}

/// The name of a key's column among the groups. No column of a table has a space in its name.
pub(super) fn key_name(index: usize) -> PlSmallStr {
    format!("key {index}").into()
}

/// The name of an aggregate's column among the groups.
pub(super) fn aggregate_name(index: usize) -> PlSmallStr {
    format!("aggregate {index}").into()
}

impl Grouping {
    /// A key, as an expression over the groups.
    pub fn key(&self, index: usize) -> Typed {
        self.keys[index].with_expr(col(key_name(index)))
    }

    /// Adds an aggregate unless it is there, and returns it as an expression over the groups.
    pub fn aggregate(&mut self, reduction: Reduction, arguments: Vec<Typed>) -> Typed {
        let aggregate = Aggregate {
            reduction,
            arguments,
        };
        let ty = aggregate.ty();
        let index = find_or_add(&mut self.aggregates, aggregate);
        Typed::new(col(aggregate_name(index)), ty)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Aggregate {
    pub reduction: Reduction,
    pub arguments: Vec<Typed>,
}

impl Aggregate {
    fn is_count(&self) -> bool {
        matches!(self.reduction, Reduction::Count | Reduction::CountDistinct)
    }

    pub fn ty(&self) -> Type {
        match self.arguments.first() {
            Some(argument) if !self.is_count() => argument.ty,
            _ => Type::Long,
        }
    }
}

/// Nulls come last in both directions.
#[derive(Clone)]
pub(super) struct SortKey {
    pub by: Typed,
    pub descends: bool,
}

impl SortKey {
    /// The keys that sort by `typed`. A tag has two, so that its numbers sort as numbers: 8 before 16.
    pub fn by(typed: &Typed, descends: bool) -> Vec<Self> {
        let mut keys = Vec::new();
        if let Some(number) = typed.member_as_number() {
            keys.push(Self {
                by: number,
                descends,
            });
        }
        keys.push(Self {
            by: typed.clone(),
            descends,
        });
        keys
    }
}

/// The first rows of each group, for `groupby app top 1 by wall_time_s`.
#[derive(Clone)]
pub(super) struct Leaders {
    /// The rows are sorted by these first.
    pub keys: Vec<Typed>,
    /// The index of the sort key that ranks them. A row that is null there leads no group.
    pub ranked_by: usize,
    pub count: usize,
}
