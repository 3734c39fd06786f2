//! A query whose names are resolved, and its plan.

use super::scope::Scope;
use super::{Binder, Condition};
use crate::base::error::Result;
use crate::query::plan::{Aggregate, Expr, Plan, Reduction, SortKey, Window, WindowFunction};
use crate::query::syntax::Clauses;
use crate::schema::LakeTable;
use crate::table::Heading;

/// The steps of a query, in the order in which they run.
#[derive(Clone)]
pub(in crate::query) struct Bound {
    pub table: LakeTable,
    pub(super) of_rows: Vec<Expr>,
    pub conditions: Vec<Condition>,
    pub grouping: Option<Grouping>,
    /// As written, and bound.
    pub having: Option<(String, Expr)>,
    pub(super) leaders: Option<Leaders>,
    pub sort: Vec<SortKey>,
    pub top: Option<usize>,
    pub output: Vec<(Heading, Expr)>,
    /// If `output` is all of the table: the columns that a person would want of it.
    pub brief: Vec<String>,
    /// The order of the columns for people, where it differs.
    pub for_people: Option<Vec<String>>,
    /// Columns that the query did not ask for by name, the least important first.
    pub spare: Vec<String>,
    /// Whether the last key's values become columns, of which there are then `top` rows.
    pub is_pivot: bool,
    /// How a shorthand was understood.
    pub note: Option<String>,
}

#[derive(Clone)]
pub(in crate::query) struct Grouping {
    pub keys: Vec<Expr>,
    pub(super) aggregates: Vec<Aggregate>,
    /// The aggregates that are also summed over all groups.
    pub(super) totals: Vec<Expr>,
    pub(super) of_groups: Vec<Expr>,
}

/// The first rows of each group, for `groupby app top 1 by wall_time_s`.
#[derive(Clone)]
pub(super) struct Leaders {
    pub(super) keys: Vec<Expr>,
    pub(super) order: Vec<SortKey>,
    pub(super) count: usize,
}

impl Bound {
    /// A query that needs no newer column means what it did before there were any.
    pub fn new(text: &str, clauses: Clauses) -> Result<Self> {
        Self::bind(text, clauses.clone(), true).or_else(|_| Self::bind(text, clauses, false))
    }

    fn bind(text: &str, clauses: Clauses, hides_newer: bool) -> Result<Self> {
        let table = clauses.table.unwrap_or(LakeTable::Runs);
        let bound = Self {
            table,
            of_rows: Vec::new(),
            conditions: Vec::new(),
            grouping: None,
            having: None,
            leaders: None,
            sort: Vec::new(),
            top: clauses.top,
            output: Vec::new(),
            brief: Vec::new(),
            for_people: None,
            spare: Vec::new(),
            is_pivot: clauses.pivot.is_some(),
            note: None,
        };
        let mut scope = Scope::new(text, table);
        scope.hides_newer = hides_newer;
        Binder { scope, bound, clauses }.bind()
    }

    /// Whether the last column counts rows, so that a group without any has 0.
    pub fn ends_with_count(&self) -> bool {
        let (Some(grouping), Some((_, last))) = (&self.grouping, self.output.last()) else {
            return false;
        };
        let counts = |(at, aggregate): (usize, &Aggregate)| {
            aggregate.reduction == Reduction::Count
                && *last == Expr::column(grouping.keys.len() + at, last.ty)
        };
        self.having.is_none() && grouping.aggregates.iter().enumerate().any(counts)
    }

    /// The rows that meet `conditions`.
    pub fn rows(&self, conditions: &[Condition]) -> Plan {
        Plan::scan(self.table)
            .extend(self.of_rows.clone())
            .filter(conditions.iter().map(|condition| condition.test.clone()))
    }

    pub fn plan(&self) -> Plan {
        let mut plan = self.rows(&self.conditions);
        if let Some(Grouping { keys, aggregates, totals, of_groups }) = self.grouping.clone() {
            let total = |own| {
                Window::whole(
                    WindowFunction::Aggregate(Aggregate::new(Reduction::Sum, [own])),
                    Vec::new(),
                    Vec::new(),
                )
            };
            plan = plan
                .group(keys, aggregates)
                .windows(totals.into_iter().map(total).collect())
                .extend(of_groups);
        }
        plan = plan.filter(self.having.iter().map(|(_, test)| test.clone()));
        if let Some(Leaders { keys, order, count }) = self.leaders.clone() {
            plan = plan
                .filter([order[0].expr.clone().null_test().not()])
                .first_of_each(keys, order, count);
        }
        plan.order(self.sort.clone(), 0, self.top.filter(|_| !self.is_pivot))
            .project(self.output.iter().map(|(_, expr)| expr.clone()).collect())
    }
}
