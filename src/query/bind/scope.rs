//! What the names in an expression mean.

use super::aggregate::Aggregates;
use super::cursor::mistake;
use super::functions;
use super::syntax::{Item, Kind, Node, Operator};
use crate::base::error::{Error, Result, quoted};
use crate::schema::{Level, Type};
use crate::base::suggest::nearest;
use polars::prelude::{Expr, col, lit};

/// A compiled expression.
#[derive(Clone)]
pub(super) struct Typed {
    pub expr: Expr,
    pub ty: Type,
    /// Whether it is text from an open set, which serves as a number where one is wanted.
    pub open: bool,
}

impl Typed {
    pub fn new(expr: Expr, ty: Type) -> Self {
        Self { expr, ty, open: false }
    }

    /// The same type, computed another way.
    pub fn with(&self, expr: Expr) -> Self {
        Self { expr, ..*self }
    }
}

/// Where in a query an expression stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// Before any grouping. The table's columns come before names that the query gives.
    Rows,
    /// In `having` or `sort` without grouping, where the query's names come first.
    Results,
    /// After grouping: only keys, aggregates and their names.
    Groups,
}

pub(super) struct Scope<'a> {
    pub text: &'a str,
    pub level: Level,
    /// Names of what is computed for each row.
    pub row_names: Vec<(String, Typed)>,
    /// Names of what is computed for each group.
    pub group_names: Vec<(String, Typed)>,
    /// The default columns of `groupby`, whose names stay usable beside a `show`.
    pub defaults: Vec<Item>,
    pub keys: Vec<(Node, Typed)>,
    pub aggregates: Aggregates,
}

impl<'a> Scope<'a> {
    pub fn new(text: &'a str, level: Level) -> Self {
        Self {
            text,
            level,
            row_names: Vec::new(),
            group_names: Vec::new(),
            defaults: Vec::new(),
            keys: Vec::new(),
            aggregates: Aggregates::default(),
        }
    }

    pub fn mistake(&self, node: &Node, message: impl Into<String>) -> Error {
        mistake(self.text, node.span.clone(), message)
    }

    /// An expression as the query has it.
    pub fn written(&self, node: &Node) -> &'a str {
        self.text.get(node.span.clone()).unwrap_or("")
    }

    pub fn compile(&mut self, node: &Node, place: Place) -> Result<Typed> {
        if let Some((_, key)) =
            self.keys.iter().find(|(key, _)| place == Place::Groups && key == node)
        {
            return Ok(key.clone());
        }
        match &node.kind {
            Kind::Int(number) => Ok(Typed::new(functions::long(lit(*number)), Type::Long)),
            Kind::Float(number) => Ok(Typed::new(functions::float(lit(*number)), Type::Float)),
            Kind::Text(text) => Ok(Typed::new(lit(text.as_str()), Type::Text)),
            Kind::Bool(truth) => Ok(Typed::new(lit(*truth), Type::Bool)),
            Kind::Name(name) => self.name(node, name, place),
            Kind::Member(..) if place == Place::Groups => Err(self.ungrouped(node, Type::Text)),
            Kind::Member(set, key) => Ok(Typed {
                expr: functions::member(col(set.column), key),
                ty: Type::Text,
                open: true,
            }),
            Kind::Apply(Operator::Aggregate(function), arguments) if place == Place::Groups => {
                self.aggregate(*function, arguments)
            }
            Kind::Apply(Operator::Aggregate(_), _) => {
                Err(self.mistake(node, "an aggregate cannot stand here").with_hint(
                    "use aggregates in `show`, `having` and `sort`, and not one inside another",
                ))
            }
            Kind::Apply(operator, operands) => self.apply(*operator, operands, place),
        }
    }

    fn name(&mut self, node: &Node, name: &str, place: Place) -> Result<Typed> {
        let lower = name.to_lowercase();
        let among = |names: &[(String, Typed)]| {
            let exact = names.iter().find(|(known, _)| known == name);
            exact
                .or(names.iter().find(|(known, _)| known.to_lowercase() == lower))
                .map(|(_, typed)| typed.clone())
        };
        let column = self.level.column(&lower).map(|spec| Typed::new(col(spec.name), spec.ty));
        let found = match (place, among(&self.group_names), column) {
            (Place::Rows, _, column) => column.or(among(&self.row_names)),
            (Place::Results, _, column) => among(&self.row_names).or(column),
            (Place::Groups, Some(named), _) => Some(named),
            (Place::Groups, None, Some(column)) => return Err(self.ungrouped(node, column.ty)),
            (Place::Groups, None, None) => {
                match self.defaults.iter().find(|item| item.name == lower).cloned() {
                    Some(item) => Some(self.compile(&item.node, place)?),
                    None => None,
                }
            }
        };
        found.ok_or_else(|| self.unknown(node, &lower))
    }

    fn ungrouped(&self, node: &Node, ty: Type) -> Error {
        let (name, function) = (self.written(node), if ty.is_number() { "median" } else { "min" });
        self.mistake(node, format!("{} has many values in a group", quoted(name)))
            .with_hint(format!("add it to `groupby`, or aggregate it, as in {function}({name})"))
    }

    fn unknown(&self, node: &Node, name: &str) -> Error {
        let table = self.level.name();
        if let Some(home) = Level::ALL.into_iter().find(|level| level.column(name).is_some()) {
            return self
                .mistake(node, format!("`{name}` is not a column of {table}"))
                .with_hint(format!("`{name}` needs `from {}`", home.name()));
        }
        let error = self.mistake(
            node,
            format!("there is no column {}", quoted(self.written(node).trim_matches('"'))),
        );
        if self.defaults.iter().any(|item| item.name == name)
            || self.group_names.iter().any(|(known, _)| known == name)
        {
            return error
                .with_hint(format!("`{name}` exists only after grouping: test it with `having`"));
        }
        let given = self.row_names.iter().chain(&self.group_names).map(|(name, _)| name.as_str());
        let own = self
            .level
            .columns()
            .into_iter()
            .map(|spec| spec.name)
            .chain(given)
            .chain(self.defaults.iter().map(|item| item.name.as_str()));
        let elsewhere = || {
            let near = |level: Level| {
                Some((level.name(), nearest(name, level.columns().iter().map(|spec| spec.name))?))
            };
            Level::ALL
                .into_iter()
                .find_map(near)
                .map(|(table, near)| format!("did you mean `{near}`, which needs `from {table}`?"))
        };
        let hint = match nearest(name, own) {
            _ if self.written(node).starts_with('"') => {
                "\"double quotes\" make a name; text goes in 'single quotes'".to_owned()
            }
            Some(near) => format!("did you mean `{near}`?"),
            None => elsewhere()
                .unwrap_or_else(|| "`ovq columns` lists them; a tag is tag.NAME".to_owned()),
        };
        error.with_hint(hint)
    }
}
