//! One SELECT. Its clauses are bound on the rows of FROM, and then moved on top of the groups and
//! the windows that they turn out to need.

use super::aggregates::{has_aggregate, has_window};
use super::names::{self, is_called};
use super::refusal::unsupported;
use super::types::constant;
use super::{Binder, Field, Reach, Relation, Scope, refuse_any};
use crate::base::error::{Error, Result, quoted};
use crate::query::bind::place_in;
use crate::query::plan::{Expr, Kind, Plan, Reduction, Scalar, SortKey, WindowFunction};
use crate::schema::Meaning;
use sqlparser::ast::{self, Distinct, GroupByExpr, OrderByKind, OrderBySort, SelectItem};

/// ORDER BY, OFFSET and LIMIT.
#[derive(Default)]
pub(super) struct Ordering<'a> {
    pub by: Option<&'a ast::OrderBy>,
    pub offset: usize,
    pub limit: Option<usize>,
}

struct Item {
    field: Field,
    expr: Expr,
    /// Whether ORDER BY can call it by its name.
    is_named: bool,
}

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

fn sort_key(expr: Expr, options: &ast::OrderByOptions) -> Result<SortKey> {
    refuse_any(&[(matches!(options.sort, Some(OrderBySort::Using(_))), "ORDER BY with USING")])?;
    Ok(SortKey {
        expr,
        descends: options.sort == Some(OrderBySort::Desc),
        nulls_first: options.nulls_first == Some(true),
    })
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
        self.check_lists(&late)?;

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

    fn items(&mut self, projection: &'a [SelectItem]) -> Result<Vec<Item>> {
        // `FROM runs` by itself.
        if projection.is_empty() {
            return self.star(None, None);
        }
        let mut items = Vec::new();
        for item in projection {
            let (written, alias) = match item {
                SelectItem::UnnamedExpr(expr) => (expr, None),
                SelectItem::ExprWithAlias { expr, alias } => (expr, Some(alias.value.clone())),
                SelectItem::Wildcard(options) => {
                    items.extend(self.star(None, Some(options))?);
                    continue;
                }
                SelectItem::QualifiedWildcard(
                    ast::SelectItemQualifiedWildcardKind::ObjectName(table),
                    options,
                ) => {
                    items.extend(self.star(Some(names::word(table)?), Some(options))?);
                    continue;
                }
                other => return Err(unsupported(&self.spelled(other, "one of the items"))),
            };
            let expr = self.expr(written)?;
            let mut field = Field {
                meaning: self.meaning_of(&expr),
                ..Field::named(names::of_unnamed(written))
            };
            let is_column =
                matches!(written, ast::Expr::Identifier(_) | ast::Expr::CompoundIdentifier(_));
            if let Some(alias) = &alias {
                field.name.clone_from(alias);
                self.scope.aliases.push((alias.clone(), expr.clone()));
            } else if is_column
                && let Kind::Column(at) = expr.kind
                && self.scope.fields[at].0.name.eq_ignore_ascii_case(&field.name)
            {
                field = Field { reach: Reach::Open, ..self.scope.fields[at].0.clone() };
            } else if items.iter().any(|item: &Item| item.field.name == field.name)
                && self.text.len() < 4096
            {
                field.name = written.to_string();
            }
            items.push(Item { field, expr, is_named: alias.is_some() || is_column });
        }
        Ok(items)
    }

    /// A column's meaning lasts through what picks or averages its values.
    fn meaning_of(&self, expr: &Expr) -> Meaning {
        let of_aggregate = |aggregate: &crate::query::plan::Aggregate| match (
            &aggregate.reduction,
            aggregate.arguments.first(),
        ) {
            (Reduction::Sum | Reduction::Variance { root: true, .. }, Some(argument)) => {
                self.meaning_of(argument).unit_only()
            }
            (Reduction::Mean | Reduction::Quantile(_), Some(argument)) => self.meaning_of(argument),
            (reduction, Some(argument))
                if *reduction != Reduction::Count && aggregate.ty() == argument.ty =>
            {
                self.meaning_of(argument)
            }
            _ => Meaning::PLAIN,
        };
        match expr.kind {
            Kind::Column(at) => self.scope.fields[at].0.meaning,
            Kind::Aggregate(at) => of_aggregate(&self.scope.aggregates[at]),
            Kind::Window(at) => match &self.scope.windows[at].function {
                WindowFunction::Shifted { value, .. } | WindowFunction::Nth(value, _) => {
                    self.meaning_of(value)
                }
                WindowFunction::Aggregate(aggregate) => of_aggregate(aggregate),
                _ => Meaning::PLAIN,
            },
            _ => Meaning::PLAIN,
        }
    }

    /// A list is only its text here, so it may be shown, and not computed with.
    fn check_lists(&self, late: &Late) -> Result<()> {
        let is_list = |kind: &Kind| match *kind {
            Kind::Aggregate(at) => self.scope.aggregates[at].reduction == Reduction::List,
            Kind::Window(at) => {
                matches!(&self.scope.windows[at].function, WindowFunction::Aggregate(aggregate) if aggregate.reduction == Reduction::List)
            }
            _ => false,
        };
        let computed = late.items.iter().flat_map(|item| item.expr.operands.iter());
        let mut uses = computed
            .chain(&late.having)
            .chain(&late.qualify)
            .chain(late.order.iter().map(|key| &key.expr));
        refuse_any(&[(uses.any(|expr| expr.has(is_list)), "computing with a list")])
    }

    fn star(
        &mut self,
        table: Option<&ast::Ident>,
        options: Option<&'a ast::WildcardAdditionalOptions>,
    ) -> Result<Vec<Item>> {
        let is_meant = |field: &Field| match table {
            Some(table) => {
                field.reach != Reach::Implied
                    && field.table.as_ref().is_some_and(|own| is_called(own, table))
            }
            None => matches!(field.reach, Reach::Open | Reach::Unusable),
        };
        let fields = self.scope.fields.iter().enumerate().filter(|(_, (field, _))| is_meant(field));
        let mut items: Vec<_> = fields
            .map(|(at, (field, ty))| Item {
                field: field.clone(),
                expr: Expr::column(at, *ty),
                is_named: true,
            })
            .collect();
        if let Some(options) = options {
            self.amend_star(&mut items, options)?;
        }
        if let Some(item) = items.iter().find(|item| item.field.reach == Reach::Unusable) {
            return Err(names::unusable(&item.field));
        }
        if items.is_empty() {
            return Err(Error::usage("* stands for no column here"));
        }
        items.iter_mut().for_each(|item| item.field.reach = Reach::Open);
        Ok(items)
    }

    /// EXCLUDE, REPLACE and RENAME.
    fn amend_star(
        &mut self,
        items: &mut Vec<Item>,
        options: &'a ast::WildcardAdditionalOptions,
    ) -> Result<()> {
        refuse_any(&[(
            options.opt_ilike.is_some()
                || options.opt_except.is_some()
                || options.opt_alias.is_some(),
            "this option of *",
        )])?;
        let place = |binder: &Self, items: &[Item], name: &ast::Ident| {
            let found = items.iter().position(|item| is_called(&item.field.name, name));
            found.ok_or_else(|| {
                binder.at(
                    name,
                    Error::usage(format!("there is no column {} here", quoted(&name.value))),
                )
            })
        };
        let excluded = match &options.opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ast::ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for name in excluded {
            let name = names::word(name)?;
            place(self, items, name)?;
            items.retain(|item| !is_called(&item.field.name, name));
        }
        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let at = place(self, items, &replacement.column_name)?;
            items[at] = Item {
                field: Field::named(&items[at].field.name),
                expr: self.expr(&replacement.expr)?,
                is_named: true,
            };
        }
        let renamed = match &options.opt_rename {
            Some(ast::RenameSelectItem::Single(one)) => std::slice::from_ref(one),
            Some(ast::RenameSelectItem::Multiple(all)) => all,
            None => &[],
        };
        for rename in renamed {
            let at = place(self, items, &rename.ident)?;
            items[at].field.name.clone_from(&rename.alias.value);
        }
        Ok(())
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

    /// In ORDER BY and DISTINCT ON, a number or a bare name means an item first.
    fn output_or_expr(&mut self, written: &'a ast::Expr, items: &[Item]) -> Result<Expr> {
        let mut bare = written;
        while let ast::Expr::Nested(inner) = bare {
            bare = inner;
        }
        if let ast::Expr::Identifier(name) = bare {
            let mut named =
                items.iter().filter(|item| item.is_named && is_called(&item.field.name, name));
            if let Some(item) = named.next() {
                refuse_any(&[(
                    named.any(|other| other.expr != item.expr),
                    "ordering by a name that two columns have",
                )])?;
                return Ok(item.expr.clone());
            }
        }
        let expr = self.expr(written)?;
        Ok(by_position(bare, &expr, items)?.unwrap_or(expr))
    }

    fn order_by(
        &mut self,
        order: Option<&'a ast::OrderBy>,
        items: &[Item],
    ) -> Result<Vec<SortKey>> {
        let Some(order) = order else { return Ok(Vec::new()) };
        refuse_any(&[(order.interpolate.is_some(), "INTERPOLATE")])?;
        match &order.kind {
            OrderByKind::All(options) => {
                items.iter().map(|item| sort_key(item.expr.clone(), options)).collect()
            }
            OrderByKind::Expressions(keys) => keys
                .iter()
                .map(|key| sort_key(self.output_or_expr(&key.expr, items)?, &key.options))
                .collect(),
        }
    }

    /// The ORDER BY of a window or an aggregate.
    pub fn sort_keys(&mut self, keys: &'a [ast::OrderByExpr]) -> Result<Vec<SortKey>> {
        keys.iter().map(|key| sort_key(self.expr(&key.expr)?, &key.options)).collect()
    }

    /// Orders the rows of a set operation or of VALUES.
    pub fn ordered(&mut self, rows: Relation, ordering: &Ordering<'a>) -> Result<Relation> {
        self.scope = Scope { fields: rows.typed_fields(), ..Default::default() };
        let item =
            |(field, expr): (&Field, Expr)| Item { field: field.clone(), expr, is_named: true };
        let keys = self.order_by(
            ordering.by,
            &rows.fields.iter().zip(rows.plan.columns()).map(item).collect::<Vec<_>>(),
        )?;
        refuse_any(&[(
            keys.iter().any(|key| !matches!(key.expr.kind, Kind::Column(_))),
            "ordering a UNION or VALUES by an expression",
        )])?;
        Ok(Relation {
            plan: rows.plan.order(keys, ordering.offset, ordering.limit),
            fields: rows.fields,
        })
    }
}

/// The item that `GROUP BY 2` or `ORDER BY 2` means.
fn by_position(written: &ast::Expr, bound: &Expr, items: &[Item]) -> Result<Option<Expr>> {
    match (written, constant(bound)) {
        (ast::Expr::Value(_), Some(Scalar::Int(position))) if bound.ty.is_integer() => {
            let item = usize::try_from(position - 1).ok().and_then(|at| items.get(at));
            item.map(|item| Some(item.expr.clone())).ok_or_else(|| {
                Error::usage(format!("there is no item {position} to group or order by"))
            })
        }
        (ast::Expr::Identifier(_), _) | (_, None) => Ok(None),
        _ => Err(unsupported("grouping or ordering by a constant")),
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
