//! Clauses to a plan: every expression compiled, and every column named.

use super::aggregate::{Aggregates, hide};
use super::functions::parse_number;
use super::scope::{Place, Scope, Typed};
use super::syntax::{Clauses, Item, Kind, Node, Operator};
use super::{clauses, defaults};
use crate::base::error::{Result, quoted};
use crate::schema::Level;
use crate::table::names;
use polars::prelude::{Expr, col};

/// One of the conditions that `where` joins with `and`.
#[derive(Clone)]
pub(super) struct Condition {
    pub text: String,
    pub test: Expr,
    /// The first column that it reads: named, as written and compiled.
    pub subject: Option<(String, Node, Typed)>,
    /// The first text that it compares with.
    pub sought: Option<String>,
}

/// The steps of a query, in the order in which they run.
#[derive(Clone)]
pub(super) struct Plan {
    pub level: Level,
    /// Hidden columns of each row; a later one may read an earlier one.
    pub of_rows: Vec<Expr>,
    pub conditions: Vec<Condition>,
    /// The keys and the aggregates, if the query groups.
    pub grouping: Option<(Vec<Expr>, Aggregates)>,
    /// Hidden columns of each group.
    pub of_groups: Vec<Expr>,
    /// As written, and compiled.
    pub having: Option<(String, Expr)>,
    /// Each with whether it descends.
    pub sort: Vec<(Expr, bool)>,
    pub top: Option<u32>,
    pub output: Vec<(String, Expr)>,
    /// If `output` is all of the table: the columns that a person would want of it.
    pub brief: Vec<String>,
    /// Columns that the query did not ask for by name, the least important first.
    pub spare: Vec<String>,
}

impl Plan {
    pub fn new(text: &str, mut clauses: Clauses) -> Result<Self> {
        let level = clauses.level.unwrap_or(Level::Runs);
        let sorted_by = || clauses.sort.iter().map(|(node, _)| node).chain(&clauses.having);
        let is_grouped = !clauses.keys.is_empty()
            || clauses
                .show
                .iter()
                .map(|item| &item.node)
                .chain(sorted_by())
                .any(Node::has_aggregate);
        let mentioned: Vec<_> = sorted_by().chain(&clauses.filter).flat_map(names_in).collect();
        let mut plan = Self {
            level,
            of_rows: Vec::new(),
            conditions: Vec::new(),
            grouping: None,
            of_groups: Vec::new(),
            having: None,
            sort: Vec::new(),
            top: clauses.top,
            output: Vec::new(),
            brief: Vec::new(),
            spare: Vec::new(),
        };
        if clauses.show.is_empty() {
            let asked_for = |name: &&str| {
                mentioned.iter().any(|known| known == name)
                    || clauses.keys.iter().any(|key| key.name == *name)
            };
            plan.spare = defaults::SPARE
                .into_iter()
                .filter(|name| !asked_for(name))
                .map(str::to_owned)
                .collect();
        }
        let mut scope = Scope::new(text, level);
        if is_grouped {
            plan.group(&mut scope, &mut clauses)?;
        } else {
            plan.list(&mut scope, &clauses.show, &mentioned)?;
        }
        for node in clauses.filter.iter().flat_map(Node::conjuncts) {
            plan.conditions.push(condition(&mut scope, node)?);
        }
        plan.finish(scope, &clauses, is_grouped)?;
        Ok(plan)
    }

    fn list(&mut self, scope: &mut Scope<'_>, show: &[Item], mentioned: &[String]) -> Result<()> {
        if show.is_empty() {
            self.output = self
                .level
                .columns()
                .iter()
                .map(|spec| (spec.name.to_owned(), col(spec.name)))
                .collect();
            self.brief = names(defaults::brief(self.level));
            for name in mentioned.iter().filter(|name| self.level.column(name).is_some()) {
                let before_source =
                    self.brief.iter().position(|name| name == "source").unwrap_or(self.brief.len());
                if !self.brief.contains(name) {
                    self.brief.insert(before_source, name.clone());
                }
            }
        }
        show.iter().try_for_each(|item| self.add(scope, item, Place::Rows))
    }

    fn group(&mut self, scope: &mut Scope<'_>, clauses: &mut Clauses) -> Result<()> {
        for key in &clauses.keys {
            if matches!(
                key.node.kind,
                Kind::Int(_) | Kind::Float(_) | Kind::Text(_) | Kind::Bool(_)
            ) {
                return Err(scope
                    .mistake(&key.node, "this is a value, not a column")
                    .with_hint("name the column, without single quotes"));
            }
            let typed = scope.compile(&key.node, Place::Rows)?;
            let typed = typed.with(hide(&mut self.of_rows, "row", typed.expr.clone()));
            self.name(scope, key, &typed)?;
            scope.keys.push((key.node.clone(), typed.clone()));
            scope.row_names.push((key.name.clone(), typed.clone()));
            scope.group_names.push((key.name.clone(), typed));
        }
        let mut defaults = clauses::query(defaults::grouped(self.level))?;
        defaults.show.retain(|item| clauses.keys.iter().all(|key| key.name != item.name));
        scope.defaults.clone_from(&defaults.show);
        if clauses.show.is_empty() {
            clauses.show = defaults.show;
            if clauses.sort.is_empty() {
                clauses.sort = defaults.sort;
            }
        }
        clauses.show.iter().try_for_each(|item| self.add(scope, item, Place::Groups))
    }

    /// Compiles an item of `show`, and lets what follows use its name.
    fn add(&mut self, scope: &mut Scope<'_>, item: &Item, place: Place) -> Result<()> {
        let mut typed = scope.compile(&item.node, place)?;
        let is_grouped = place == Place::Groups;
        if !matches!(item.node.kind, Kind::Name(_) | Kind::Apply(Operator::Aggregate(_), _))
            && scope.keys.iter().all(|(key, _)| *key != item.node)
        {
            typed.expr = if is_grouped {
                hide(&mut self.of_groups, "group", typed.expr)
            } else {
                hide(&mut self.of_rows, "row", typed.expr)
            };
        }
        self.name(scope, item, &typed)?;
        if is_grouped { &mut scope.group_names } else { &mut scope.row_names }
            .push((item.name.clone(), typed));
        Ok(())
    }

    /// Adds a column to the output. SQL's habit of repeating the keys adds nothing.
    fn name(&mut self, scope: &Scope<'_>, item: &Item, typed: &Typed) -> Result<()> {
        let is_column = matches!(&item.node.kind, Kind::Name(name) if *name == item.name);
        let name = self
            .level
            .column(&item.name.to_lowercase())
            .filter(|_| is_column)
            .map_or(item.name.as_str(), |spec| spec.name);
        match self.output.iter().find(|(taken, _)| taken == name) {
            None => self.output.push((name.to_owned(), typed.expr.clone())),
            Some((_, expr)) if *expr == typed.expr => {}
            Some(_) => {
                return Err(scope
                    .mistake(&item.node, format!("two columns are called {}", quoted(name)))
                    .with_hint("rename one with `as NAME`"));
            }
        }
        Ok(())
    }

    fn finish(&mut self, mut scope: Scope<'_>, clauses: &Clauses, is_grouped: bool) -> Result<()> {
        let place = if is_grouped { Place::Groups } else { Place::Results };
        if let Some(node) = &clauses.having {
            self.having = Some((scope.written(node).to_owned(), scope.condition(node, place)?));
        }
        for (node, descends) in &clauses.sort {
            if node
                .find(|kind| {
                    matches!(
                        kind,
                        Kind::Name(_) | Kind::Member(..) | Kind::Apply(Operator::Aggregate(_), _)
                    )
                })
                .is_none()
            {
                return Err(scope
                    .mistake(node, "this is a value, not a column")
                    .with_hint("sort by a column's name"));
            }
            self.sort_by(scope.compile(node, place)?, *descends);
        }
        if is_grouped {
            let mut keys: Vec<Expr> = Vec::new();
            for (_, key) in scope.keys {
                if !keys.contains(&key.expr) {
                    keys.push(key.expr.clone());
                    self.sort_by(key, false);
                }
            }
            self.grouping = Some((keys, scope.aggregates));
        } else {
            self.sort.extend(self.level.key().iter().map(|&name| (col(name), false)));
        }
        Ok(())
    }

    fn sort_by(&mut self, typed: Typed, descends: bool) {
        // Tags that are numbers sort as numbers: 8 before 16.
        self.sort.extend(typed.open.then(|| (parse_number(typed.expr.clone()), descends)));
        self.sort.push((typed.expr, descends));
    }
}

pub(super) fn condition(scope: &mut Scope<'_>, node: &Node) -> Result<Condition> {
    if let Some(aggregate) =
        node.find(|kind| matches!(kind, Kind::Apply(Operator::Aggregate(_), _)))
    {
        return Err(scope
            .mistake(aggregate, "`where` tests single rows, so it cannot use an aggregate")
            .with_hint("test groups with `having`"));
    }
    let test = scope.condition(node, Place::Rows)?;
    let subject = node.find(|kind| matches!(kind, Kind::Name(_) | Kind::Member(..)));
    let subject = subject
        .map(|node| {
            scope
                .compile(node, Place::Rows)
                .map(|typed| (node.default_name(scope.text), node.clone(), typed))
        })
        .transpose()?;
    let sought = match node.find(|kind| matches!(kind, Kind::Text(_))) {
        Some(Node { kind: Kind::Text(text), .. }) => Some(text.clone()),
        _ => None,
    };
    Ok(Condition { text: scope.written(node).to_owned(), test, subject, sought })
}

fn names_in(node: &Node) -> Vec<String> {
    match &node.kind {
        Kind::Name(name) => vec![name.to_lowercase()],
        _ => node.operands().iter().flat_map(names_in).collect(),
    }
}
