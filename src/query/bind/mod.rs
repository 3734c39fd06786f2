//! Turns clauses into a plan: it resolves every name, checks every type and titles every column.

mod aggregates;
mod columns;
mod comparisons;
mod conditions;
mod dates;
pub(super) mod defaults;
mod operators;
mod order;
mod scope;
mod shorthands;
mod suggestions;
mod unknown;

pub(crate) use columns::{Column, Columns};
pub(crate) use conditions::Choice;

use super::Query;
use super::plan::{Condition, Leaders, Plan, SortKey, find_or_add};
use super::syntax::{self, Clauses, Form, Item, Node};
use super::typed::{Named, Typed};
use crate::base::error::{Result, quoted};
use crate::schema::LakeTable;
use crate::table::names;
use scope::{Place, Scope};

/// Binds the `clauses` of `text`. Hints can offer the `known_members`, such as `tag.branch`.
pub(super) fn query(text: &str, clauses: Clauses, known_members: &[String]) -> Result<Query> {
    let table = clauses.table.unwrap_or(LakeTable::Runs);
    let mut scope = Scope::new(text, table);
    scope.known_members = known_members;
    let query = Query {
        plan: Plan {
            top: clauses.top,
            ..Plan::all_rows(table)
        },
        brief: Vec::new(),
        spare: Vec::new(),
        unasked: Vec::new(),
        keys: Vec::new(),
        asks_for_order: clauses.ask_for_order(),
        is_pivot: clauses.pivot.is_some(),
        has_unranked_top: false,
        ordered_members: Vec::new(),
        note: None,
    };
    let clauses = shorthands::expand(clauses, &scope)?;
    let binder = Binder {
        scope,
        query,
        clauses: &clauses,
    };
    binder.bind()
}

struct Binder<'a> {
    scope: Scope<'a>,
    /// The query that is being built.
    query: Query,
    clauses: &'a Clauses,
}

/// An item of `groupby`, bound as an expression over the rows.
struct Key {
    item: Item,
    typed: Typed,
}

impl Binder<'_> {
    fn bind(mut self) -> Result<Query> {
        let clauses = self.clauses;
        self.scope.items = [&clauses.keys[..], &clauses.show].concat();
        let is_grouped = self.is_grouped();
        let keys = self.bind_keys()?;
        if is_grouped {
            self.output_groups(keys)?;
        } else {
            self.output_rows(&keys)?;
        }
        if clauses.show.is_empty() {
            self.mark_unasked_columns();
        }
        for node in clauses.filter.iter().flat_map(Node::conjuncts) {
            let condition = self.scope.described_condition(node)?;
            self.query.plan.conditions.push(condition);
        }

        let place = if is_grouped {
            Place::Groups
        } else {
            Place::Results
        };
        if let Some(node) = &clauses.having {
            let test = self.scope.condition(node, place)?;
            let text = self.scope.written(node).to_owned();
            self.query.plan.having = Some(Condition::new(text, test));
        }
        if is_grouped && self.takes_default_columns() && !clauses.ask_for_order() {
            self.sort(&self.default_grouping()?.sort, place)?;
        }
        self.sort(&clauses.sort, place)?;
        if let Some(ranking) = &clauses.ranking {
            self.rank(ranking, place)?;
        }
        self.query.has_unranked_top = clauses.says_top && self.query.plan.sort.is_empty();
        self.break_ties(is_grouped);

        let mut query = self.query;
        query.plan.grouping = is_grouped.then_some(self.scope.grouping);
        query.ordered_members = self.scope.ordered_members;
        Ok(query)
    }

    /// Whether the result has a row for each group. `groupby app top 1 by wall_time_s` has keys, but
    /// it lists the leading rows of each group.
    fn is_grouped(&mut self) -> bool {
        let clauses = self.clauses;
        let shown = clauses.show.iter().map(|item| &item.node);
        if shown.chain(clauses.result_nodes()).any(Node::has_aggregate) {
            return true;
        }
        let ranks_rows = !clauses.is_distinct
            && clauses
                .ranked_by()
                .is_some_and(|by| self.scope.bind(by, Place::Rows).is_ok());
        !clauses.keys.is_empty() && !ranks_rows
    }

    /// The names, in lower case, that the query filters, sorts or ranks by.
    fn mentioned_names(&self) -> Vec<String> {
        let nodes = self.clauses.result_nodes().chain(&self.clauses.filter);
        nodes.flat_map(Node::names).collect()
    }

    /// Notes which default columns are no keys, and are not mentioned in any clause.
    fn mark_unasked_columns(&mut self) {
        let mentioned = self.mentioned_names();
        let query = &mut self.query;
        for Named { name, .. } in &query.plan.output {
            if !mentioned.contains(name) && !query.keys.contains(name) {
                query.unasked.push(name.clone());
            }
        }
        query.spare = names(&defaults::SPARE);
        query.spare.retain(|name| query.unasked.contains(name));
    }

    fn bind_keys(&mut self) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for key in &self.clauses.keys {
            if let Form::Int(_) | Form::Float(_) | Form::Text(_) | Form::Bool(_) = key.node.form {
                let error = self
                    .scope
                    .mistake(&key.node, "this is a value, not a column");
                return Err(error.with_hint("name the column, without single quotes"));
            }
            let item = self.shown_item_named_by(key).unwrap_or(key).clone();
            let typed = self.scope.item(&item, Place::Rows)?;
            find_or_add(&mut self.query.keys, self.scope.title(&item));
            keys.push(Key { item, typed });
        }
        Ok(keys)
    }

    /// For the `key` in `groupby b show tag.branch as b`, the item of `show` that it stands for.
    fn shown_item_named_by(&self, key: &Item) -> Option<&Item> {
        if key.is_renamed || self.scope.column(&key.name).is_some() {
            return None;
        }
        self.clauses.show.iter().find(|item| {
            item.is_renamed
                && item.name.eq_ignore_ascii_case(&key.name)
                && !item.node.has_aggregate()
        })
    }

    /// Sets the output of a query without groups. With `keys`, it lists the leaders of each key.
    fn output_rows(&mut self, keys: &[Key]) -> Result<()> {
        for key in keys {
            self.add_output(&key.item, &key.typed)?;
            self.query.plan.sort.extend(SortKey::by(&key.typed, false));
        }
        if !keys.is_empty() {
            let plan = &mut self.query.plan;
            let count = plan.top.take().unwrap_or(1);
            plan.leaders = Some(Leaders {
                keys: keys.iter().map(|key| key.typed.clone()).collect(),
                ranked_by: plan.sort.len(),
                count,
            });
        }
        for item in &self.clauses.show {
            let typed = self.scope.item(item, Place::Rows)?;
            self.add_output(item, &typed)?;
        }
        if self.clauses.show.is_empty() {
            self.output_all_columns();
            self.query.brief = self.brief_columns();
        }
        Ok(())
    }

    /// Adds the table's own columns. Of the columns that a table of functions or loops borrows from
    /// its run, it adds only `app` and those that the query mentions.
    fn output_all_columns(&mut self) {
        let table = self.scope.table;
        let mut wanted = self.mentioned_names();
        wanted.push("app".to_owned());
        wanted.extend(table.columns().iter().map(|spec| spec.name.to_owned()));
        for spec in table.query_columns() {
            let name = spec.name.to_owned();
            if wanted.contains(&name) && !self.query.keys.contains(&name) {
                let column = Named::new(name, Typed::column(spec));
                self.query.plan.output.push(column);
            }
        }
    }

    /// The keys, the table's most useful columns, and the columns that the query mentions.
    fn brief_columns(&self) -> Vec<String> {
        let table = self.scope.table;
        let mut brief = self.query.keys.clone();
        for name in names(defaults::brief(table)) {
            find_or_add(&mut brief, name);
        }
        for name in self.mentioned_names() {
            if table.column(&name).is_some() && !brief.contains(&name) {
                // The source is long, so it stays last.
                let source = brief.iter().position(|name| name == "source");
                brief.insert(source.unwrap_or(brief.len()), name);
            }
        }
        brief
    }

    /// The `show` and the `sort` that `groupby` has by default, without the columns that are keys.
    fn default_grouping(&self) -> Result<Clauses> {
        let mut defaults = syntax::query(defaults::grouped(self.scope.table))?;
        for key in &self.clauses.keys {
            let show = &mut defaults.show;
            show.retain(|item| !item.name.eq_ignore_ascii_case(&key.name));
        }
        Ok(defaults)
    }

    /// Whether a grouped query gets the default columns.
    fn takes_default_columns(&self) -> bool {
        self.clauses.show.is_empty() && !self.clauses.is_distinct
    }

    /// Sets the output of a grouped query.
    fn output_groups(&mut self, keys: Vec<Key>) -> Result<()> {
        for key in keys {
            let index = find_or_add(&mut self.scope.grouping.keys, key.typed);
            let typed = self.scope.grouping.key(index);
            self.add_output(&key.item, &typed)?;
            self.scope
                .group_names
                .push(Named::new(key.item.name, typed));
        }
        let default_items = self.default_grouping()?.show;
        self.scope.defaults.clone_from(&default_items);
        let takes_defaults = self.takes_default_columns();
        let items = if takes_defaults {
            &default_items
        } else {
            &self.clauses.show
        };
        for item in items {
            let mut typed = self.scope.item(item, Place::Groups)?;
            if takes_defaults && item.name == "worst_run" {
                typed.meaning.title = Some("least balanced");
            }
            self.add_output(item, &typed)?;
        }
        Ok(())
    }

    /// Adds a column to the output, unless it is there. People who know SQL repeat the keys.
    fn add_output(&mut self, item: &Item, typed: &Typed) -> Result<()> {
        let name = self.scope.title(item);
        let output = &mut self.query.plan.output;
        match output.iter().find(|column| column.name == name) {
            None => output.push(Named::new(name, typed.clone())),
            Some(column) if column.typed == *typed => {}
            Some(_) => {
                let message = format!("two columns are called {}", quoted(&name));
                let error = self.scope.mistake(&item.node, message);
                return Err(error.with_hint("rename one of them with `as NAME`"));
            }
        }
        Ok(())
    }
}
