//! What a query computes, as polars' expressions. The fields are in the order in which they apply.

use super::syntax::{Comparison, Reduction};
use super::typed::Typed;
use crate::schema::{LakeTable, Type};
use polars::prelude::{Expr, PlSmallStr, col};

#[derive(Clone)]
pub(super) struct Plan {
    pub table: LakeTable,
    pub conditions: Vec<Condition>,
    /// What follows is of the groups, if there are any.
    pub grouping: Option<Grouping>,
    /// As written, and bound.
    pub having: Option<(String, Expr)>,
    pub sort: Vec<SortKey>,
    pub leaders: Option<Leaders>,
    pub top: Option<usize>,
    pub output: Vec<(String, Typed)>,
}

impl Plan {
    /// Every row, with no column yet.
    pub fn of(table: LakeTable) -> Self {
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
        let (Some(grouping), Some((_, last))) = (&self.grouping, self.output.last()) else {
            return false;
        };
        let is_the_count = |(at, aggregate): (usize, &Aggregate)| {
            matches!(
                aggregate.reduction,
                Reduction::Count | Reduction::CountDistinct
            ) && last.expr == col(aggregate_name(at))
        };
        self.having.is_none() && grouping.aggregates.iter().enumerate().any(is_the_count)
    }
}

/// One of the conditions that `where` joins with `and`, and what it takes to explain it.
#[derive(Clone)]
pub(crate) struct Condition {
    pub text: String,
    pub test: Expr,
    /// The first column that it reads, with its name.
    pub subject: Option<(String, Typed)>,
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

/// A tag or the like that is put in order as a number, though its values may be versions.
#[derive(Clone)]
pub(crate) struct OrderedMember {
    pub name: PlSmallStr,
    /// The number that it is compared with, as it was written.
    pub limit: Option<(Comparison, String)>,
}

#[derive(Clone, Default)]
pub(super) struct Grouping {
    /// Each as it is of a row.
    pub keys: Vec<Typed>,
    pub aggregates: Vec<Aggregate>,
}

/// The columns that groups have. No column of a table has such a name.
pub(super) fn key_name(at: usize) -> PlSmallStr {
    format!("key {at}").into()
}

pub(super) fn aggregate_name(at: usize) -> PlSmallStr {
    format!("aggregate {at}").into()
}

impl Grouping {
    /// A key as it is of a group.
    pub fn key(&self, at: usize) -> Typed {
        self.keys[at].with(col(key_name(at)))
    }

    /// Adds an aggregate unless it is there, and gives its column.
    pub fn aggregate(&mut self, reduction: Reduction, arguments: Vec<Typed>) -> Typed {
        let aggregate = Aggregate {
            reduction,
            arguments,
        };
        let ty = aggregate.ty();
        let at = self
            .aggregates
            .iter()
            .position(|known| *known == aggregate)
            .unwrap_or_else(|| {
                self.aggregates.push(aggregate);
                self.aggregates.len() - 1
            });
        Typed::new(col(aggregate_name(at)), ty)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Aggregate {
    pub reduction: Reduction,
    pub arguments: Vec<Typed>,
}

impl Aggregate {
    pub fn ty(&self) -> Type {
        match (self.reduction, self.arguments.first()) {
            (Reduction::Count | Reduction::CountDistinct, _) | (_, None) => Type::Long,
            (_, Some(argument)) => argument.ty,
        }
    }
}

/// Nulls come last, either way.
#[derive(Clone)]
pub(super) struct SortKey {
    pub by: Typed,
    pub descends: bool,
}

impl SortKey {
    /// Tags that are numbers sort as numbers: 8 before 16.
    pub fn by(typed: &Typed, descends: bool) -> Vec<Self> {
        let number = typed.as_number().filter(|_| typed.member.is_some());
        number
            .into_iter()
            .chain([typed.clone()])
            .map(|by| Self { by, descends })
            .collect()
    }
}

/// The first rows of each group, for `groupby app top 1 by wall_time_s`.
#[derive(Clone)]
pub(super) struct Leaders {
    /// The rows are sorted by these first.
    pub keys: Vec<Typed>,
    /// The place of the sort key that follows. A row without a value there leads no group.
    pub ranked_by: usize,
    pub count: usize,
}
