//! What the names in an expression mean.

use super::conditions::Spelling;
use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::nearest;
use crate::query::plan::{Aggregate, Expr, Function, Kind as Bound, MOST_HEIGHT, Ty};
use crate::query::syntax::{Item, Kind, Node, mistake};
use crate::schema::{LakeTable, Meaning, Spec};

/// A bound expression.
#[derive(Clone)]
pub(in crate::query) struct Typed {
    pub expr: Expr,
    pub meaning: Meaning,
    /// Whether it is text from an open set, which serves as a number where one is wanted.
    pub is_open: bool,
}

impl Typed {
    pub fn plain(expr: Expr) -> Self {
        Self { expr, meaning: Meaning::PLAIN, is_open: false }
    }

    /// The same kind of thing, computed another way.
    pub fn with(&self, expr: Expr) -> Self {
        Self { expr, ..*self }
    }

    pub fn ty(&self) -> Ty {
        self.expr.ty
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
    pub table: LakeTable,
    columns: Vec<&'static Spec>,
    /// Whether the text chooses whole runs, and so can have no `from`.
    pub is_about_runs: bool,
    /// Whether the newer columns are out of reach of names.
    pub hides_newer: bool,
    /// The query's items, whose names any clause can use.
    pub items: Vec<Item>,
    /// The default columns of `groupby`, whose names stay usable beside a `show`.
    pub defaults: Vec<Item>,
    /// The items that are being bound, which cannot refer to themselves.
    open_items: Vec<String>,
    /// Names of what is computed for each row, and for each group.
    pub row_names: Vec<(String, Typed)>,
    pub group_names: Vec<(String, Typed)>,
    /// Further columns of each row, so that an item is computed once however often it is used.
    pub of_rows: Vec<Expr>,
    /// The same of each group. Their places are known only when all aggregates are, so until then
    /// they go by [`Bound::Window`].
    pub of_groups: Vec<Expr>,
    /// Each key as it is of a row.
    pub keys: Vec<Typed>,
    pub aggregates: Vec<Aggregate>,
    /// The aggregates that are also summed over all groups, which go by [`Bound::Aggregate`].
    pub totals: Vec<Expr>,
    /// The numbers that tags and the like have been tested to equal.
    pub spellings: Vec<Spelling>,
}

/// The place of `item` in `list`, to which it is added if it is new.
pub(in crate::query) fn place_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn find<'n, T>(named: impl Iterator<Item = (&'n String, T)> + Clone, name: &str) -> Option<T> {
    let lower = name.to_lowercase();
    let exact = named.clone().find(|(known, _)| *known == name);
    exact
        .or_else(|| named.into_iter().find(|(known, _)| known.to_lowercase() == lower))
        .map(|(_, found)| found)
}

fn among(names: &[(String, Typed)], name: &str) -> Option<Typed> {
    find(names.iter().map(|(known, typed)| (known, typed)), name).cloned()
}

impl<'a> Scope<'a> {
    pub fn new(text: &'a str, table: LakeTable) -> Self {
        Self {
            text,
            table,
            columns: table.query_columns(),
            is_about_runs: false,
            hides_newer: false,
            items: Vec::new(),
            defaults: Vec::new(),
            open_items: Vec::new(),
            row_names: Vec::new(),
            group_names: Vec::new(),
            of_rows: Vec::new(),
            of_groups: Vec::new(),
            keys: Vec::new(),
            aggregates: Vec::new(),
            totals: Vec::new(),
            spellings: Vec::new(),
        }
    }

    pub fn mistake(&self, node: &Node, message: impl Into<String>) -> Error {
        mistake(self.text, node.span.clone(), message)
    }

    /// An expression as the query has it.
    pub fn written(&self, node: &Node) -> &'a str {
        self.text.get(node.span.clone()).unwrap_or("")
    }

    pub fn column(&self, name: &str) -> Option<Typed> {
        let is_hidden = |spec: &&Spec| {
            self.hides_newer && spec.is_newer() && spec.name.eq_ignore_ascii_case(name)
        };
        self.any_column(name).filter(|_| !self.columns.iter().any(is_hidden))
    }

    /// The same, hidden or not.
    pub fn any_column(&self, name: &str) -> Option<Typed> {
        let at = self.columns.iter().position(|spec| spec.name.eq_ignore_ascii_case(name))?;
        Some(Typed {
            expr: Expr::column(at, self.columns[at].ty.into()),
            meaning: self.columns[at].meaning,
            is_open: false,
        })
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.column(name).is_some()
            || self
                .items
                .iter()
                .chain(&self.defaults)
                .any(|item| item.name.eq_ignore_ascii_case(name))
    }

    /// What an item's column is called: a column of the table goes by its own spelling.
    pub fn title(&self, item: &Item) -> String {
        let own = self.columns.iter().find(|spec| spec.name.eq_ignore_ascii_case(&item.name));
        match own {
            Some(spec) if !item.is_renamed && matches!(item.node.kind, Kind::Name(_)) => {
                spec.name.to_owned()
            }
            _ => item.name.clone(),
        }
    }

    pub fn bind(&mut self, node: &Node, place: Place) -> Result<Typed> {
        if place == Place::Groups
            && let Some(key) = self.as_key(node)
        {
            return Ok(key);
        }
        let typed = match &node.kind {
            Kind::Int(number) => Typed::plain(Expr::long(*number)),
            Kind::Float(number) => Typed::plain(Expr::float(*number)),
            Kind::Text(text) => Typed::plain(Expr::text(text)),
            Kind::Bool(truth) => Typed::plain(Expr::truth(*truth)),
            Kind::Name(name) => self.name(node, name, place)?,
            Kind::Member(..) if place == Place::Groups => {
                return Err(self.ungrouped(node, Ty::Text));
            }
            Kind::Member(set, key) => {
                let objects =
                    self.column(set.column).map_or(Expr::null(Ty::Text), |column| column.expr);
                Typed {
                    is_open: true,
                    meaning: Meaning { better: set.better(key), ..Meaning::PLAIN },
                    ..Typed::plain(Expr::call(
                        Function::Member { is_empty_null: true },
                        [objects, Expr::text(key)],
                        Ty::Text,
                    ))
                }
            }
            Kind::Word(word, reading) => match reading.first() {
                Some(reading) => self.bind(reading, place)?,
                None if word.eq_ignore_ascii_case("null") => {
                    return Err(self
                        .mistake(node, "nothing equals null")
                        .with_hint("test for it with `is null` or `is not null`"));
                }
                None => {
                    return Err(self.mistake(
                        node,
                        format!("expected a column or a value, but found {}", quoted(word)),
                    ));
                }
            },
            kind if kind.is_aggregate() && place != Place::Groups => {
                return Err(self.mistake(node, "an aggregate cannot stand here").with_hint(
                    "use aggregates in `show`, `having` and `sort`, and not one inside another",
                ));
            }
            Kind::Apply(operator, operands) => self.apply(operator, operands, place)?,
        };
        if typed.expr.height > MOST_HEIGHT {
            return Err(self.mistake(
                node,
                format!("the expression is nested past the limit of {MOST_HEIGHT} operations"),
            ));
        }
        Ok(typed)
    }

    /// The key that `node` computes, however it is spelled.
    fn as_key(&mut self, node: &Node) -> Option<Typed> {
        let is_given_name = matches!(&node.kind, Kind::Name(name)
if among(&self.group_names, name).is_some() && self.column(name).is_none());
        if self.keys.is_empty() || is_given_name || node.has_aggregate() {
            return None;
        }
        let of_row = self.bind(node, Place::Rows).ok()?;
        let stored = |key: &Typed| match key.expr.kind {
            Bound::Column(at) => at.checked_sub(self.columns.len()).map(|at| &self.of_rows[at]),
            _ => None,
        };
        let at = self
            .keys
            .iter()
            .position(|key| key.expr == of_row.expr || stored(key) == Some(&of_row.expr))?;
        Some(of_row.with(Expr::column(at, of_row.ty())))
    }

    /// Binds an item once, and lets the rest of the query use its name.
    pub fn item(&mut self, item: &Item, place: Place) -> Result<Typed> {
        if self.open_items.len() >= MOST_HEIGHT / 5 {
            return Err(self
                .mistake(&item.node, "too many names refer to later ones")
                .with_hint("give a name before its use"));
        }
        self.open_items.push(item.name.clone());
        let bound = self.bind(&item.node, place);
        self.open_items.pop();
        let mut typed = bound?;
        let ty = typed.ty();
        if !typed.expr.operands.is_empty() {
            typed.expr = match place {
                Place::Groups => {
                    Expr::new(Bound::Window(place_in(&mut self.of_groups, typed.expr)), [], ty)
                }
                _ => Expr::column(self.columns.len() + place_in(&mut self.of_rows, typed.expr), ty),
            };
        }
        let names =
            if place == Place::Groups { &mut self.group_names } else { &mut self.row_names };
        names.push((item.name.clone(), typed.clone()));
        Ok(typed)
    }

    /// An item of this name that has not been bound yet.
    fn later_item(&mut self, name: &str, place: Place) -> Result<Option<Typed>> {
        let is_usable = |item: &&Item| {
            !self.open_items.contains(&item.name)
                && (place == Place::Groups || !item.node.has_aggregate())
        };
        let defaults = self.defaults.iter().filter(|_| place == Place::Groups);
        let found = find(
            self.items.iter().chain(defaults).filter(is_usable).map(|item| (&item.name, item)),
            name,
        )
        .cloned();
        let place = if place == Place::Results { Place::Rows } else { place };
        found.map(|item| self.item(&item, place)).transpose()
    }

    fn name(&mut self, node: &Node, name: &str, place: Place) -> Result<Typed> {
        let found = match (place, self.column(name)) {
            (Place::Rows, column) => column.or(among(&self.row_names, name)),
            (Place::Results, column) => among(&self.row_names, name).or(column),
            (Place::Groups, column) => match (among(&self.group_names, name), column) {
                (None, Some(column)) => return Err(self.ungrouped(node, column.ty())),
                (named, _) => named,
            },
        };
        match found {
            Some(typed) => Ok(typed),
            None => self
                .later_item(name, place)?
                .or_else(|| super::dates::is_today(&node.kind).then(super::dates::today))
                .ok_or_else(|| self.unknown(node, &name.to_lowercase())),
        }
    }

    fn ungrouped(&self, node: &Node, ty: Ty) -> Error {
        let (name, function) = (self.written(node), if ty.is_number() { "median" } else { "min" });
        self.mistake(node, format!("{} has many values in a group", quoted(name)))
            .with_hint(format!("add it to `groupby`, or aggregate it, as in {function}({name})"))
    }

    fn unknown(&self, node: &Node, name: &str) -> Error {
        let needs_table = |hint: String| match self.is_about_runs {
            true => "this chooses whole runs: `ovq columns \"from runs\"` lists their columns"
                .to_owned(),
            false => hint,
        };
        if let Some(home) = LakeTable::ALL.into_iter().find(|table| table.column(name).is_some()) {
            let error =
                self.mistake(node, format!("`{name}` is not a column of {}", self.table.name()));
            return error.with_hint(needs_table(format!("`{name}` needs `from {}`", home.name())));
        }
        let error = self.mistake(
            node,
            format!("there is no column {}", quoted(self.written(node).trim_matches('"'))),
        );
        let given = || self.items.iter().chain(&self.defaults);
        if given().any(|item| item.name == name && item.node.has_aggregate()) {
            return error
                .with_hint(format!("`{name}` exists only after grouping: test it with `having`"));
        }
        let is_own_name = |item: &&Item| item.is_renamed || item.node.has_aggregate();
        let own = self
            .columns
            .iter()
            .map(|spec| spec.name)
            .chain(given().filter(is_own_name).map(|item| item.name.as_str()));
        let elsewhere = LakeTable::ALL.into_iter().find_map(|table| {
            Some((table.name(), nearest(name, table.columns().iter().map(|spec| spec.name))?))
        });
        error.with_hint(match (nearest(name, own), elsewhere) {
            _ if self.written(node).starts_with('"') => {
                "\"double quotes\" make a name; text goes in 'single quotes'".to_owned()
            }
            (Some(near), _) => format!("did you mean `{near}`?"),
            (None, Some((table, near))) => {
                needs_table(format!("did you mean `{near}`, which needs `from {table}`?"))
            }
            (None, None) => "`ovq columns` lists them; a tag is tag.NAME".to_owned(),
        })
    }
}
