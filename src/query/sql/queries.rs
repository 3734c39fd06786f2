//! Whole queries: WITH, set operations, VALUES, ORDER BY and LIMIT.

use super::order::Ordering;
use super::refusal::unsupported;
use super::types::{constant_integer, unified, wider};
use super::{Binder, Field, Relation, Scope, refuse_any, too_deep};
use crate::base::error::{Error, Result};
use crate::query::plan::{
    Comparison, Expr, JoinKind, MOST_HEIGHT, Plan, Step, Ty, Window, WindowFunction,
};
use sqlparser::ast::{self, LimitClause, SetExpr, SetOperator, SetQuantifier};

pub(super) fn within_limit(relation: Relation) -> Result<Relation> {
    if relation.plan.height > MOST_HEIGHT { Err(too_deep()) } else { Ok(relation) }
}

impl<'a> Binder<'a> {
    pub fn query(&mut self, query: &'a ast::Query) -> Result<Relation> {
        let has_other_clause = !query.locks.is_empty()
            || query.for_clause.is_some()
            || query.settings.is_some()
            || query.format_clause.is_some();
        refuse_any(&[
            (has_other_clause, "FOR, SETTINGS or FORMAT"),
            (!query.pipe_operators.is_empty(), "|>"),
        ])?;
        let (scope, named) = (std::mem::take(&mut self.scope), self.named.len());
        let relation = self.nested(|binder| binder.query_in_own_scope(query));
        self.scope = scope;
        self.named.truncate(named);
        within_limit(relation?)
    }

    fn query_in_own_scope(&mut self, query: &'a ast::Query) -> Result<Relation> {
        if let Some(with) = &query.with {
            self.with(with)?;
        }
        let (offset, limit) = self.limits(query)?;
        let ordering = Ordering { by: query.order_by.as_ref(), offset, limit };
        match &*query.body {
            SetExpr::Select(select) => self.select(select, &ordering),
            body => {
                let rows = self.rows(body)?;
                self.ordered(rows, &ordering)
            }
        }
    }

    fn with(&mut self, with: &'a ast::With) -> Result<()> {
        refuse_any(&[(with.recursive, "WITH RECURSIVE")])?;
        for table in &with.cte_tables {
            // It may be used at any depth, so it cannot take from an outer row.
            let outer = std::mem::take(&mut self.outer);
            let relation = self.inner_query(&table.query);
            self.outer = outer;
            self.named
                .push((table.alias.name.value.clone(), relation?.aliased(Some(&table.alias))?));
        }
        Ok(())
    }

    fn limits(&mut self, query: &'a ast::Query) -> Result<(usize, Option<usize>)> {
        let (mut limit, offset) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(_) => return Err(unsupported("this form of LIMIT")),
        };
        if let Some(fetch) = &query.fetch {
            refuse_any(&[(
                fetch.with_ties || fetch.percent || fetch.quantity.is_none() || limit.is_some(),
                "this form of FETCH",
            )])?;
            limit = fetch.quantity.as_ref();
        }
        let mut count = |expr| {
            let number = constant_integer(&self.expr(expr)?, "a LIMIT or OFFSET")?;
            usize::try_from(number).map_err(|_| Error::usage("LIMIT and OFFSET cannot be negative"))
        };
        Ok((offset.map(&mut count).transpose()?.unwrap_or(0), limit.map(&mut count).transpose()?))
    }

    fn rows(&mut self, body: &'a SetExpr) -> Result<Relation> {
        match body {
            SetExpr::Select(select) => self.select(select, &Ordering::default()),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(values) => self.values(values),
            SetExpr::SetOperation { .. } => self.nested(|binder| binder.set_operations(body)),
            SetExpr::Table(_) => Err(unsupported("TABLE").with_hint("write SELECT * FROM")),
            _ => Err(Error::usage("SQL only reads the lake")
                .with_hint("write a SELECT; `ovq remove` deletes runs")),
        }
    }

    fn values(&mut self, values: &'a ast::Values) -> Result<Relation> {
        self.scope = Scope::default();
        let width = values.rows.first().map_or(0, |row| row.content.len());
        if values.rows.iter().any(|row| row.content.len() != width) {
            return Err(Error::usage("the rows of VALUES have different lengths"));
        }
        let (mut rows, mut types) = (vec![Vec::new(); values.rows.len()], Vec::new());
        for at in 0..width {
            let (column, ty) =
                unified(self.exprs(values.rows.iter().map(|row| &row.content[at]))?)?;
            rows.iter_mut().zip(column).for_each(|(row, expr)| row.push(expr));
            types.push(ty);
        }
        refuse_any(&[(
            !self.scope.aggregates.is_empty() || !self.scope.windows.is_empty(),
            "an aggregate in VALUES",
        )])?;
        Ok(Relation {
            plan: Plan::source(Step::Values(rows), types),
            fields: (0..width).map(|at| Field::named(format!("column_{at}"))).collect(),
        })
    }

    /// A row of 10,000 UNIONs is a tree of that depth, and becomes one step.
    fn set_operations(&mut self, body: &'a SetExpr) -> Result<Relation> {
        let (mut first, mut steps) = (body, Vec::new());
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = first {
            steps.push((op, set_quantifier, right));
            first = left;
        }
        let mut union = Union { parts: vec![self.rows(first)?], distinct: 0 };
        for (operator, quantifier, right) in steps.into_iter().rev() {
            let keeps_repeats = matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName);
            let is_by_name = matches!(
                quantifier,
                SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName
            );
            let mut right = self.rows(right)?;
            if is_by_name {
                let left;
                (left, right) = matched_by_name(union.finish()?, right);
                union = Union { parts: vec![left], distinct: 0 };
            }
            if *operator == SetOperator::Union {
                union.parts.push(right);
                if !keeps_repeats {
                    union.distinct = union.parts.len();
                }
            } else {
                let kind = if *operator == SetOperator::Intersect {
                    JoinKind::Semi
                } else {
                    JoinKind::Anti
                };
                union = Union {
                    parts: vec![difference(union.finish()?, right, kind, keeps_repeats)?],
                    distinct: 0,
                };
            }
        }
        union.finish()
    }
}

/// The sides of UNIONs so far, of which the first `distinct` have their repeats taken out.
struct Union {
    parts: Vec<Relation>,
    distinct: usize,
}

impl Union {
    fn finish(self) -> Result<Relation> {
        let mut fields = self.parts[0].fields.clone();
        for (at, field) in fields.iter_mut().enumerate() {
            if self
                .parts
                .iter()
                .any(|part| part.fields.get(at).is_some_and(|other| other.meaning != field.meaning))
            {
                field.meaning = Default::default();
            }
        }
        let (mut plans, types) = made_alike(self.parts)?;
        if self.distinct > 0 {
            let distinct =
                Plan::append(plans.drain(..self.distinct).collect(), types.clone()).distinct();
            plans.insert(0, distinct);
        }
        within_limit(Relation { plan: Plan::append(plans, types), fields })
    }
}

fn made_alike(parts: Vec<Relation>) -> Result<(Vec<Plan>, Vec<Ty>)> {
    let mut types = parts[0].plan.types.clone();
    for part in &parts {
        if part.plan.width() != types.len() {
            return Err(Error::usage(
                "the sides of UNION, EXCEPT or INTERSECT have different numbers of columns",
            ));
        }
        for (ty, own) in types.iter_mut().zip(&part.plan.types) {
            *ty = wider(*ty, *own)?;
        }
    }
    let cast = |Relation { plan, .. }| {
        let columns =
            plan.columns().into_iter().zip(&types).map(|(column, &ty)| column.cast(ty)).collect();
        if plan.types == types { plan } else { plan.project(columns) }
    };
    Ok((parts.into_iter().map(cast).collect(), types))
}

/// Both with the columns of either, in one order.
fn matched_by_name(left: Relation, right: Relation) -> (Relation, Relation) {
    let place = |relation: &Relation, field: &Field| {
        relation
            .fields
            .iter()
            .position(|own| own.true_name().eq_ignore_ascii_case(field.true_name()))
    };
    let only_right = right.fields.iter().filter(|field| place(&left, field).is_none());
    let fields: Vec<_> = left.fields.iter().chain(only_right).cloned().collect();
    let widened = |relation: &Relation| {
        let columns = fields.iter().map(|field| {
            place(relation, field).map_or(Expr::null(Ty::Null), |at| relation.plan.column(at))
        });
        Relation { plan: relation.plan.clone().project(columns.collect()), fields: fields.clone() }
    };
    (widened(&left), widened(&right))
}

/// INTERSECT or EXCEPT. With ALL, the copies of a row are numbered, and so matched one by one.
fn difference(
    left: Relation,
    right: Relation,
    kind: JoinKind,
    keeps_repeats: bool,
) -> Result<Relation> {
    let fields = left.fields.clone();
    let (plans, _) = made_alike(vec![left, right])?;
    let columns = plans[0].columns();
    let prepared = |plan: &Plan| match keeps_repeats {
        true => plan.clone().windows(vec![Window::whole(
            WindowFunction::RowNumber,
            plan.columns(),
            Vec::new(),
        )]),
        false => plan.clone().distinct(),
    };
    let (left, right) = (prepared(&plans[0]), prepared(&plans[1]));
    let same = |at: usize| {
        left.column(at).compare(Comparison::Same, Expr::column(left.width() + at, right.types[at]))
    };
    let tests = (0..left.width()).map(same).collect();
    within_limit(Relation { plan: left.join(right, kind, tests).project(columns), fields })
}
