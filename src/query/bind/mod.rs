//! Clauses to a bound query: every name resolved, every type checked, every column titled.

mod bound;
mod columns;
mod comparisons;
mod conditions;
mod dates;
pub(super) mod defaults;
mod operators;
mod order;
mod scope;

pub(super) use bound::{Bound, Grouping};
pub(crate) use columns::{Column, Columns};
pub(crate) use conditions::{Choice, Condition};
pub(super) use operators::as_number;
pub(super) use scope::place_in;

use super::plan::{Expr, Kind as ExprKind, Reduction, SortKey};
use super::syntax::{self, Clauses, Item, Kind, Node, Operator};
use crate::base::error::{Error, Result, quoted};
use crate::schema::LakeTable;
use crate::table::{Heading, names};
use bound::Leaders;
use order::sort_keys;
use scope::{Place, Scope, Typed};

struct Binder<'a> {
    scope: Scope<'a>,
    bound: Bound,
    clauses: Clauses,
}

impl Binder<'_> {
    fn bind(mut self) -> Result<Bound> {
        self.expand_shorthands()?;
        let clauses = self.clauses.clone();
        let ranked_by = clauses.ranking.iter().flat_map(|(_, by)| by);
        let after_grouping = || {
            clauses
                .sort
                .iter()
                .map(|(node, _)| node)
                .chain(&clauses.having)
                .chain(ranked_by.clone())
        };
        let has_aggregate = clauses
            .show
            .iter()
            .map(|item| &item.node)
            .chain(after_grouping())
            .any(Node::has_aggregate);
        let mentioned: Vec<_> =
            after_grouping().chain(&clauses.filter).flat_map(Node::names).collect();
        self.scope.items = [&clauses.keys[..], &clauses.show].concat();
        if clauses.show.is_empty() {
            let is_asked_for = |name: &&str| {
                mentioned.iter().any(|known| known == name)
                    || clauses.keys.iter().any(|key| key.name == *name)
            };
            self.bound.spare = defaults::SPARE
                .into_iter()
                .filter(|name| !is_asked_for(name))
                .map(str::to_owned)
                .collect();
        }

        let ranks_rows = !has_aggregate
            && !clauses.is_distinct
            && ranked_by.clone().any(|by| self.scope.bind(by, Place::Rows).is_ok());
        let is_grouped = has_aggregate || !clauses.keys.is_empty() && !ranks_rows;
        let keys = self.keys()?;
        if is_grouped {
            self.group(keys)?;
        } else {
            self.list(&keys, &mentioned)?;
        }
        for node in clauses.filter.iter().flat_map(Node::conjuncts) {
            self.bound.conditions.push(self.scope.described_condition(node)?);
        }
        self.finish(is_grouped)
    }

    fn expand_shorthands(&mut self) -> Result<()> {
        let clauses = &mut self.clauses;
        let unwritten = |kind| Node { kind, span: 0..0 };
        if clauses.counts {
            let count = unwritten(Kind::Apply(Operator::Aggregate(Reduction::Count), Vec::new()));
            if clauses.sort.is_empty() && clauses.ranking.is_none() {
                clauses.sort.push((count.clone(), true));
            }
            clauses.show.push(Item { node: count, name: "count".to_owned(), is_renamed: true });
        }
        if let Some(pivot) = clauses.pivot.clone() {
            clauses.keys.retain(|key| key.node != pivot.node);
            clauses.show.retain(|item| {
                item.node != pivot.node && clauses.keys.iter().all(|key| key.node != item.node)
            });
            if !matches!(&clauses.show[..], [only] if only.node.has_aggregate()) {
                let error = self
                    .scope
                    .mistake(&pivot.node, "`pivot` needs exactly one aggregate for its cells");
                return Err(error.with_hint(
                    "write it as in groupby app pivot compiler show median(wall_time_s)",
                ));
            }
            clauses.keys.push(pivot);
        }
        if let Some((_, by)) = &mut clauses.ranking {
            if !clauses.sort.is_empty() {
                let message = "the query ranks its rows twice: with `sort`, and with `top N by`, `best` or `worst`";
                return Err(Error::usage(message).with_hint("keep one"));
            }
            by.get_or_insert_with(|| {
                unwritten(Kind::Name(defaults::ranking(self.bound.table).to_owned()))
            });
        }
        Ok(())
    }

    /// Each key as it is of a row.
    fn keys(&mut self) -> Result<Vec<(Item, Typed)>> {
        let mut keys = Vec::new();
        for key in self.clauses.keys.clone() {
            if matches!(
                key.node.kind,
                Kind::Int(_) | Kind::Float(_) | Kind::Text(_) | Kind::Bool(_)
            ) {
                return Err(self
                    .scope
                    .mistake(&key.node, "this is a value, not a column")
                    .with_hint("name the column, without single quotes"));
            }
            // `groupby b show tag.branch as b`.
            let is_alias = |item: &&Item| {
                !key.is_renamed
                    && item.is_renamed
                    && item.name.eq_ignore_ascii_case(&key.name)
                    && !item.node.has_aggregate()
            };
            let key = self
                .clauses
                .show
                .iter()
                .find(is_alias)
                .filter(|_| self.scope.column(&key.name).is_none())
                .cloned()
                .unwrap_or(key);
            let typed = self.scope.item(&key, Place::Rows)?;
            keys.push((key, typed));
        }
        Ok(keys)
    }

    fn list(&mut self, keys: &[(Item, Typed)], mentioned: &[String]) -> Result<()> {
        let table = self.bound.table;
        for (item, typed) in keys {
            self.output(item, typed)?;
            self.bound.sort.extend(sort_keys(typed, false));
        }
        if !keys.is_empty() {
            let keys = keys.iter().map(|(_, typed)| typed.expr.clone()).collect();
            self.bound.leaders = Some(Leaders {
                keys,
                order: Vec::new(),
                count: self.bound.top.take().unwrap_or(1),
            });
        }
        for item in self.clauses.show.clone() {
            let typed = self.scope.item(&item, Place::Rows)?;
            self.output(&item, &typed)?;
        }
        if !self.clauses.show.is_empty() {
            return Ok(());
        }
        let mut brief: Vec<_> =
            self.bound.output.iter().map(|(heading, _)| heading.name.clone()).collect();
        let own = table.columns();
        // A profile table shows its own columns, and of its run's those that people need.
        let is_shown = |name: &str| {
            own.iter().any(|spec| spec.name == name)
                || name == "app"
                || mentioned.iter().any(|known| known == name)
        };
        for spec in table.query_columns().into_iter().filter(|spec| is_shown(spec.name)) {
            if let Some(typed) = self.scope.any_column(spec.name)
                && !brief.iter().any(|taken| taken == spec.name)
            {
                self.bound.output.push((spec.into(), typed.expr));
            }
        }
        for name in names(defaults::brief(table)) {
            place_in(&mut brief, name);
        }
        for name in mentioned.iter().filter(|name| table.column(name).is_some()) {
            if !brief.contains(name) {
                brief.insert(
                    brief.iter().position(|name| name == "source").unwrap_or(brief.len()),
                    name.clone(),
                );
            }
        }
        self.bound.brief = brief;
        Ok(())
    }

    fn group(&mut self, keys: Vec<(Item, Typed)>) -> Result<()> {
        for (item, typed) in keys {
            let at = self
                .scope
                .keys
                .iter()
                .position(|key| key.expr == typed.expr)
                .unwrap_or(self.scope.keys.len());
            let of_group = typed.with(Expr::column(at, typed.ty()));
            if at == self.scope.keys.len() {
                self.scope.keys.push(typed);
            }
            self.output(&item, &of_group)?;
            self.scope.group_names.push((item.name, of_group));
        }
        let mut defaults = syntax::query(defaults::grouped(self.bound.table))?;
        defaults.show.retain(|item| {
            self.clauses.keys.iter().all(|key| !key.name.eq_ignore_ascii_case(&item.name))
        });
        self.scope.defaults.clone_from(&defaults.show);
        let takes_defaults = self.clauses.show.is_empty() && !self.clauses.is_distinct;
        if takes_defaults {
            self.clauses.show = defaults.show;
            if self.clauses.sort.is_empty() && self.clauses.ranking.is_none() {
                self.clauses.sort = defaults.sort;
            }
        }
        for item in self.clauses.show.clone() {
            let typed = self.scope.item(&item, Place::Groups)?;
            self.output(&item, &typed)?;
        }
        if takes_defaults && self.bound.table == LakeTable::Runs {
            let (keys, figures) =
                self.bound.output.split_at(self.bound.output.len() - self.clauses.show.len());
            let titles = |columns: &[(Heading, Expr)]| {
                columns.iter().map(|(heading, _)| heading.name.clone()).collect::<Vec<_>>()
            };
            self.bound.for_people = defaults::for_people(titles(figures))
                .map(|figures| [titles(keys), figures].concat());
        }
        Ok(())
    }

    /// Adds a column to the output. SQL's habit of repeating the keys adds nothing.
    fn output(&mut self, item: &Item, typed: &Typed) -> Result<()> {
        let name = self.scope.title(item);
        match self.bound.output.iter().find(|(taken, _)| taken.name == name) {
            None => self.bound.output.push((
                Heading { name, ty: typed.ty().in_results(), meaning: typed.meaning },
                typed.expr.clone(),
            )),
            Some((_, expr)) if *expr == typed.expr => {}
            Some(_) => {
                return Err(self
                    .scope
                    .mistake(&item.node, format!("two columns are called {}", quoted(&name)))
                    .with_hint("rename one with `as NAME`"));
            }
        }
        Ok(())
    }

    fn finish(mut self, is_grouped: bool) -> Result<Bound> {
        let place = if is_grouped { Place::Groups } else { Place::Results };
        let clauses = self.clauses.clone();
        if let Some(node) = &clauses.having {
            self.bound.having =
                Some((self.scope.written(node).to_owned(), self.scope.condition(node, place)?));
        }
        let mut order = Vec::new();
        for (node, descends) in &clauses.sort {
            order.extend(self.sort_by(node, *descends, place)?);
        }
        if let Some((end, Some(by))) = &clauses.ranking {
            order.extend(self.ranking(*end, by, place)?);
        }
        // Ties are in the order of the keys.
        for (at, key) in self.scope.keys.iter().enumerate() {
            order.extend(sort_keys(&key.with(Expr::column(at, key.ty())), false));
        }
        if !is_grouped {
            order.extend(
                self.bound
                    .table
                    .key()
                    .iter()
                    .filter_map(|name| self.scope.column(name))
                    .map(|key| SortKey::new(key.expr, false)),
            );
        }
        if let Some(leaders) = &mut self.bound.leaders {
            leaders.order.clone_from(&order);
        }
        self.bound.sort.extend(order);
        self.bound.of_rows = std::mem::take(&mut self.scope.of_rows);
        if is_grouped {
            self.place_group_columns()?;
        }
        Ok(self.bound)
    }

    /// Now that all aggregates are known, the columns computed from them get their places.
    fn place_group_columns(&mut self) -> Result<()> {
        let (scope, bound) = (&mut self.scope, &mut self.bound);
        let first_total = scope.keys.len() + scope.aggregates.len();
        let first = first_total + scope.totals.len();
        let exprs = scope.of_groups.iter_mut().chain(bound.output.iter_mut().map(|(_, expr)| expr));
        let exprs = exprs
            .chain(bound.having.iter_mut().map(|(_, test)| test))
            .chain(bound.sort.iter_mut().map(|key| &mut key.expr));
        for expr in exprs {
            *expr = expr.rewritten(&mut |part| match part.kind {
                ExprKind::Window(at) => Ok(Some(Expr::column(first + at, part.ty))),
                ExprKind::Aggregate(at) => Ok(Some(Expr::column(first_total + at, part.ty))),
                _ => Ok(None),
            })?;
        }
        let keys = scope.keys.iter().map(|key| key.expr.clone()).collect();
        bound.grouping = Some(Grouping {
            keys,
            aggregates: std::mem::take(&mut scope.aggregates),
            totals: std::mem::take(&mut scope.totals),
            of_groups: std::mem::take(&mut scope.of_groups),
        });
        Ok(())
    }
}
