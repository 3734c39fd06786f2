//! One SELECT. Its clauses are bound on the rows of FROM, and then moved on top of the groups and
//! the windows that they turn out to need.

use super::aggregates::{has_aggregate, has_window};
use super::items::Item;
use super::order::{Ordering, by_position};
use super::refusal::unsupported;
use super::{Binder, Relation, Scope, refuse_any};
use crate::base::error::{Error, Result, quoted};
use crate::query::bind::place_in;
use crate::query::plan::{Expr, Kind, Plan, SortKey};
use sqlparser::ast::{self, Distinct, GroupByExpr};

/// The clauses that come after grouping.
#[derive(Default)]
struct Late {
    items: Vec<Item>,
    having: Option<Expr>,
    qualify: Option<Expr>,
    distinct_on: Vec<Expr>,
    order: Vec<SortKey>,
}

impl Late {
    fn rewrite(&mut self, swap: &mut impl FnMut(&Expr) -> Result<Option<Expr>>) -> Result<()> {
        let items = self
            .items
            .iter_mut()
            .map(|item| &mut item.expr)
            .chain(&mut self.having)
            .chain(&mut self.qualify);
        for expr in
            items.chain(&mut self.distinct_on).chain(self.order.iter_mut().map(|key| &mut key.expr))
        {
            *expr = expr.rewritten(swap)?;
        }
        Ok(())
    }
}

fn refuse_other_clauses(select: &ast::Select) -> Result<()> {
    let has_other = !select.lateral_views.is_empty()
        || select.prewhere.is_some()
        || !select.connect_by.is_empty()
        || select.exclude.is_some()
        || select.select_modifiers.is_some()
        || select.value_table_mode.is_some();
    let is_spread = !select.cluster_by.is_empty()
        || !select.distribute_by.is_empty()
        || !select.sort_by.is_empty();
    refuse_any(&[
        (select.top.is_some(), "TOP"),
        (select.into.is_some(), "INTO"),
        (is_spread, "CLUSTER, DISTRIBUTE or SORT BY"),
        (has_other, "a clause of another SQL dialect"),
    ])
}

impl<'a> Binder<'a> {
    pub fn select(&mut self, select: &'a ast::Select, ordering: &Ordering<'a>) -> Result<Relation> {
        refuse_other_clauses(select)?;
        self.scope = Scope::default();
        let from = self.from(&select.from)?;
        self.scope = Scope {
            fields: from.typed_fields(),
            named_windows: &select.named_window,
            ..Default::default()
        };
        let mut late = Late { items: self.items(&select.projection)?, ..Default::default() };
        let mut plan = from.plan;
        if let Some(test) = &select.selection {
            plan = plan.filter([self.row_condition(test, "WHERE")?]);
        }
        let keys = self.group_keys(&select.group_by, &late.items)?;
        if !keys.is_empty() || !self.scope.aggregates.is_empty() {
            self.scope.keys = Some(keys.clone());
        }
        late.having = select.having.as_ref().map(|test| self.condition(test)).transpose()?;
        refuse_any(&[(
            late.having.as_ref().is_some_and(has_window),
            "a window function in HAVING",
        )])?;
        late.qualify = select.qualify.as_ref().map(|test| self.condition(test)).transpose()?;
        if let Some(Distinct::On(exprs)) = &select.distinct {
            late.distinct_on = exprs
                .iter()
                .map(|expr| self.output_or_expr(expr, &late.items))
                .collect::<Result<_>>()?;
        }
        late.order = self.order_by(ordering.by, &late.items)?;

        if !keys.is_empty() || !self.scope.aggregates.is_empty() || late.having.is_some() {
            plan = self.group(plan, keys, &mut late)?.filter(late.having.take());
        }
        let first_window = plan.width();
        late.rewrite(&mut |part| match part.kind {
            Kind::Window(at) => Ok(Some(Expr::column(first_window + at, part.ty))),
            _ => Ok(None),
        })?;
        plan = plan.windows(std::mem::take(&mut self.scope.windows)).filter(late.qualify.take());
        finish(plan, late, select.distinct == Some(Distinct::Distinct), ordering)
    }

    /// A condition on single rows.
    pub fn row_condition(&mut self, test: &'a ast::Expr, clause: &str) -> Result<Expr> {
        let test = self.condition(test)?;
        if has_aggregate(&test) || has_window(&test) {
            return Err(Error::usage(format!(
                "{clause} cannot use an aggregate or a window function"
            ))
            .with_hint("test groups with HAVING, and windows with QUALIFY"));
        }
        Ok(test)
    }

    fn group_keys(&mut self, group_by: &'a GroupByExpr, items: &[Item]) -> Result<Vec<Expr>> {
        let mut keys = Vec::new();
        match group_by {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => {
                let is_key = |expr: &&Expr| {
                    !has_aggregate(expr)
                        && !has_window(expr)
                        && expr.has(|kind| matches!(kind, Kind::Column(_)))
                };
                for expr in items.iter().map(|item| &item.expr).filter(is_key) {
                    place_in(&mut keys, expr.clone());
                }
                refuse_any(&[(
                    keys.is_empty() && self.scope.aggregates.is_empty(),
                    "GROUP BY ALL of only constants",
                )])?;
            }
            GroupByExpr::Expressions(exprs, modifiers) if modifiers.is_empty() => {
                for written in exprs {
                    let expr = self.expr(written)?;
                    let key = by_position(written, &expr, items)?.unwrap_or(expr);
                    if has_aggregate(&key) || has_window(&key) {
                        return Err(Error::usage(
                            "GROUP BY cannot use an aggregate or a window function",
                        ));
                    }
                    place_in(&mut keys, key);
                }
            }
            _ => return Err(unsupported("GROUP BY with ROLLUP, CUBE or GROUPING SETS")),
        }
        Ok(keys)
    }

    /// Groups the rows, and makes the late clauses and the windows read the groups.
    fn group(&mut self, rows: Plan, keys: Vec<Expr>, late: &mut Late) -> Result<Plan> {
        let fields = &self.scope.fields;
        let mut on_groups =
            |part: &Expr| match (keys.iter().position(|key| key == part), &part.kind) {
                (Some(at), kind) if !matches!(kind, Kind::Literal(_) | Kind::Carry) => {
                    Ok(Some(Expr::column(at, part.ty)))
                }
                (_, Kind::Aggregate(at)) => Ok(Some(Expr::column(keys.len() + at, part.ty))),
                (_, Kind::Column(at)) => {
                    let name = &fields[*at].0.name;
                    Err(Error::usage(format!("{} has many values in a group", quoted(name)))
                        .with_hint(format!(
                            "add it to GROUP BY, or aggregate it, as in min({name})"
                        )))
                }
                _ => Ok(None),
            };
        late.rewrite(&mut on_groups)?;
        for expr in self.scope.windows.iter_mut().flat_map(|window| window.exprs_mut()) {
            *expr = expr.rewritten(&mut on_groups)?;
        }
        Ok(rows.group(keys, std::mem::take(&mut self.scope.aggregates)))
    }
}

fn finish(
    mut plan: Plan,
    late: Late,
    is_distinct: bool,
    ordering: &Ordering<'_>,
) -> Result<Relation> {
    let Late { items, distinct_on, mut order, .. } = late;
    let (fields, mut exprs): (Vec<_>, Vec<_>) =
        items.into_iter().map(|item| (item.field, item.expr)).unzip();
    if is_distinct {
        for key in &mut order {
            let at = exprs
                .iter()
                .position(|expr| *expr == key.expr)
                .ok_or_else(|| unsupported("DISTINCT with ORDER BY on what is not selected"))?;
            key.expr = Expr::column(at, key.expr.ty);
        }
        plan = plan.project(exprs).distinct();
        exprs = plan.columns();
    } else if !distinct_on.is_empty() {
        plan = plan.first_of_each(distinct_on, order.clone(), 1);
    }
    Ok(Relation { plan: plan.order(order, ordering.offset, ordering.limit).project(exprs), fields })
}
