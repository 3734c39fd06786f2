//! Clauses to a plan: every name resolved, every type checked, every column titled.

mod columns;
mod comparisons;
mod conditions;
mod dates;
pub(super) mod defaults;
mod operators;
mod order;
mod scope;
mod suggestions;
mod unknown;

pub(crate) use columns::{Column, Columns};
pub(crate) use conditions::Choice;

use super::Query;
use super::plan::{Grouping, Leaders, Plan, SortKey};
use super::syntax::{self, Clauses, Form, Item, Node, Operator, Reduction};
use super::typed::Typed;
use crate::base::error::{Error, Result, quoted};
use crate::schema::LakeTable;
use crate::table::names;
use scope::{Place, Scope};

pub(super) fn query(text: &str, clauses: Clauses, known_members: &[String]) -> Result<Query> {
    let table = clauses.table.unwrap_or(LakeTable::Runs);
    let plan = Plan {
        top: clauses.top,
        ..Plan::of(table)
    };
    let query = Query {
        plan,
        brief: Vec::new(),
        spare: Vec::new(),
        unasked: Vec::new(),
        keys: Vec::new(),
        asks_for_order: !clauses.sort.is_empty() || clauses.ranking.is_some(),
        is_pivot: clauses.pivot.is_some(),
        has_unranked_top: false,
        ordered_members: Vec::new(),
        note: None,
    };
    let mut scope = Scope::new(text, table);
    scope.known_members = known_members;
    Binder {
        scope,
        query,
        clauses,
    }
    .bind()
}

/// The place of `item` in `list`, to which it is added if it is new.
fn place_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            list.push(item);
            list.len() - 1
        })
}

struct Binder<'a> {
    scope: Scope<'a>,
    query: Query,
    clauses: Clauses,
}

impl Binder<'_> {
    fn bind(mut self) -> Result<Query> {
        self.expand_shorthands()?;
        let clauses = self.clauses.clone();
        let ranked_by = clauses.ranking.iter().flat_map(|(_, by)| by);
        let after_grouping = || {
            let sorted_by = clauses.sort.iter().map(|(node, _)| node);
            sorted_by.chain(&clauses.having).chain(ranked_by.clone())
        };
        let shown = clauses.show.iter().map(|item| &item.node);
        let has_aggregate = shown.chain(after_grouping()).any(Node::has_aggregate);
        let mentioned: Vec<_> = after_grouping()
            .chain(&clauses.filter)
            .flat_map(Node::names)
            .collect();
        self.scope.items = [&clauses.keys[..], &clauses.show].concat();

        let ranks_rows = !has_aggregate
            && !clauses.is_distinct
            && ranked_by
                .clone()
                .any(|by| self.scope.bind(by, Place::Rows).is_ok());
        let is_grouped = has_aggregate || !clauses.keys.is_empty() && !ranks_rows;
        let keys = self.keys()?;
        for (key, _) in &keys {
            place_in(&mut self.query.keys, self.scope.title(key));
        }
        if is_grouped {
            self.group(keys)?;
        } else {
            self.list(&keys, &mentioned)?;
        }
        if clauses.show.is_empty() {
            self.mark_unasked_columns(&mentioned);
        }
        for node in clauses.filter.iter().flat_map(Node::conjuncts) {
            self.query
                .plan
                .conditions
                .push(self.scope.described_condition(node)?);
        }
        self.finish(is_grouped)
    }

    /// Notes which default columns are no keys, and are not `mentioned` in any clause.
    fn mark_unasked_columns(&mut self, mentioned: &[String]) {
        let query = &mut self.query;
        for (name, _) in &query.plan.output {
            if !mentioned.contains(name) && !query.keys.contains(name) {
                query.unasked.push(name.clone());
            }
        }
        query.spare = names(&defaults::SPARE);
        query.spare.retain(|name| query.unasked.contains(name));
    }

    fn expand_shorthands(&mut self) -> Result<()> {
        let clauses = &mut self.clauses;
        let unwritten = |form| Node { form, span: 0..0 };
        if clauses.counts {
            let count = unwritten(Form::Apply(
                Operator::Aggregate(Reduction::Count),
                Vec::new(),
            ));
            if clauses.sort.is_empty() && clauses.ranking.is_none() {
                clauses.sort.push((count.clone(), true));
            }
            clauses.show.push(Item {
                node: count,
                name: "count".to_owned(),
                is_renamed: true,
            });
        }
        if let Some(pivot) = clauses.pivot.clone() {
            clauses.keys.retain(|key| key.node != pivot.node);
            clauses.show.retain(|item| {
                item.node != pivot.node && clauses.keys.iter().all(|key| key.node != item.node)
            });
            if !matches!(&clauses.show[..], [only] if only.node.has_aggregate()) {
                let error = self.scope.mistake(
                    &pivot.node,
                    "`pivot` needs exactly one aggregate for its cells",
                );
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
                unwritten(Form::Name(
                    defaults::ranking(self.query.plan.table).to_owned(),
                ))
            });
        }
        Ok(())
    }

    /// Each key as it is of a row.
    fn keys(&mut self) -> Result<Vec<(Item, Typed)>> {
        let mut keys = Vec::new();
        for key in self.clauses.keys.clone() {
            if let Form::Int(_) | Form::Float(_) | Form::Text(_) | Form::Bool(_) = key.node.form {
                let error = self
                    .scope
                    .mistake(&key.node, "this is a value, not a column");
                return Err(error.with_hint("name the column, without single quotes"));
            }
            // `groupby b show tag.branch as b`.
            let is_alias = |item: &&Item| {
                !key.is_renamed
                    && item.is_renamed
                    && item.name.eq_ignore_ascii_case(&key.name)
                    && !item.node.has_aggregate()
            };
            let alias = self.clauses.show.iter().find(is_alias);
            let key = alias
                .filter(|_| self.scope.column(&key.name).is_none())
                .cloned()
                .unwrap_or(key);
            let typed = self.scope.item(&key, Place::Rows)?;
            keys.push((key, typed));
        }
        Ok(keys)
    }

    fn list(&mut self, keys: &[(Item, Typed)], mentioned: &[String]) -> Result<()> {
        let table = self.query.plan.table;
        for (item, typed) in keys {
            self.output(item, typed)?;
            self.query.plan.sort.extend(SortKey::by(typed, false));
        }
        if !keys.is_empty() {
            self.query.plan.leaders = Some(Leaders {
                keys: keys.iter().map(|(_, typed)| typed.clone()).collect(),
                ranked_by: self.query.plan.sort.len(),
                count: self.query.plan.top.take().unwrap_or(1),
            });
        }
        for item in self.clauses.show.clone() {
            let typed = self.scope.item(&item, Place::Rows)?;
            self.output(&item, &typed)?;
        }
        if !self.clauses.show.is_empty() {
            return Ok(());
        }
        let mut brief: Vec<_> = self
            .query
            .plan
            .output
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        let own = table.columns();
        // A profile table shows its own columns, and of its run's those that people need.
        let is_shown = |name: &str| {
            own.iter().any(|spec| spec.name == name)
                || name == "app"
                || mentioned.iter().any(|known| known == name)
        };
        for spec in table
            .query_columns()
            .into_iter()
            .filter(|spec| is_shown(spec.name))
        {
            if let Some(typed) = self.scope.column(spec.name)
                && !brief.iter().any(|taken| taken == spec.name)
            {
                self.query.plan.output.push((spec.name.to_owned(), typed));
            }
        }
        for name in names(defaults::brief(table)) {
            place_in(&mut brief, name);
        }
        for name in mentioned.iter().filter(|name| table.column(name).is_some()) {
            if !brief.contains(name) {
                let before_source = brief.iter().position(|name| name == "source");
                brief.insert(before_source.unwrap_or(brief.len()), name.clone());
            }
        }
        self.query.brief = brief;
        Ok(())
    }

    fn group(&mut self, keys: Vec<(Item, Typed)>) -> Result<()> {
        for (item, typed) in keys {
            let at = place_in(&mut self.scope.grouping.keys, typed);
            let of_group = self.scope.grouping.key(at);
            self.output(&item, &of_group)?;
            self.scope.group_names.push((item.name, of_group));
        }
        let mut defaults = syntax::query(defaults::grouped(self.query.plan.table))?;
        defaults.show.retain(|item| {
            self.clauses
                .keys
                .iter()
                .all(|key| !key.name.eq_ignore_ascii_case(&item.name))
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
            let mut typed = self.scope.item(&item, Place::Groups)?;
            if takes_defaults && item.name == "worst_run" {
                typed.meaning.title = Some("least balanced");
            }
            self.output(&item, &typed)?;
        }
        Ok(())
    }

    /// Adds a column to the output. SQL's habit of repeating the keys adds nothing.
    fn output(&mut self, item: &Item, typed: &Typed) -> Result<()> {
        let name = self.scope.title(item);
        match self
            .query
            .plan
            .output
            .iter()
            .find(|(taken, _)| *taken == name)
        {
            None => self.query.plan.output.push((name, typed.clone())),
            Some((_, known)) if known == typed => {}
            Some(_) => {
                let message = format!("two columns are called {}", quoted(&name));
                let error = self.scope.mistake(&item.node, message);
                return Err(error.with_hint("rename one with `as NAME`"));
            }
        }
        Ok(())
    }

    fn finish(mut self, is_grouped: bool) -> Result<Query> {
        let place = if is_grouped {
            Place::Groups
        } else {
            Place::Results
        };
        let clauses = self.clauses.clone();
        if let Some(node) = &clauses.having {
            let test = self.scope.condition(node, place)?;
            self.query.plan.having = Some((self.scope.written(node).to_owned(), test));
        }
        self.query.has_unranked_top =
            clauses.says_top && clauses.sort.is_empty() && clauses.ranking.is_none();
        let mut order = Vec::new();
        for (node, descends) in &clauses.sort {
            order.extend(self.sort_by(node, *descends, place)?);
        }
        if let Some((end, Some(by))) = &clauses.ranking {
            order.extend(self.ranking(*end, by, place)?);
        }
        let ties = if is_grouped {
            self.group_keys()
        } else {
            self.row_keys()
        };
        order.extend(ties.iter().flat_map(|key| SortKey::by(key, false)));

        let Self {
            scope, mut query, ..
        } = self;
        query.plan.sort.extend(order);
        query.plan.grouping = is_grouped.then_some(scope.grouping);
        query.ordered_members = scope.ordered_members;
        Ok(query)
    }

    fn group_keys(&self) -> Vec<Typed> {
        let grouping: &Grouping = &self.scope.grouping;
        (0..grouping.keys.len())
            .map(|at| grouping.key(at))
            .collect()
    }

    fn row_keys(&self) -> Vec<Typed> {
        self.scope
            .table
            .key()
            .iter()
            .filter_map(|name| self.scope.column(name))
            .collect()
    }
}
