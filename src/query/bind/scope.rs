//! What the names in an expression mean.

use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Grouping, OrderedMember};
use crate::query::syntax::{Comparison, Form, Item, Node, Operator, Period, Reduction, mistake};
use crate::query::typed::Typed;
use crate::schema::{LakeTable, Spec, Type};

/// polars recurses over an expression, on threads with small stacks.
pub(super) const MOST_OPERATIONS: usize = 200;
/// A name stands for its whole expression, so a few names that use each other can make millions
/// of parts. Each part counts once for every expression around it.
const MOST_PARTS: usize = 200_000;
/// Items that wait for a later one to be bound.
const MOST_OPEN_ITEMS: usize = 20;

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
    /// The tags and parameters that the lake has, such as `tag.branch`. They serve only for hints.
    pub known_members: &'a [String],
    /// The query's items, whose names any clause can use.
    pub items: Vec<Item>,
    /// The default columns of `groupby`, whose names stay usable beside a `show`.
    pub defaults: Vec<Item>,
    /// The items that are being bound, which cannot refer to themselves.
    pub open_items: Vec<String>,
    /// Names of what is computed for each row, and for each group.
    pub row_names: Vec<(String, Typed)>,
    pub group_names: Vec<(String, Typed)>,
    pub grouping: Grouping,
    pub ordered_members: Vec<OrderedMember>,
    parts: usize,
}

fn find<'n, T>(named: impl Iterator<Item = (&'n String, T)> + Clone, name: &str) -> Option<T> {
    let lower = name.to_lowercase();
    let exact = named.clone().find(|(known, _)| *known == name);
    exact
        .or_else(|| {
            named
                .into_iter()
                .find(|(known, _)| known.to_lowercase() == lower)
        })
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
            known_members: &[],
            items: Vec::new(),
            defaults: Vec::new(),
            open_items: Vec::new(),
            row_names: Vec::new(),
            group_names: Vec::new(),
            grouping: Grouping::default(),
            ordered_members: Vec::new(),
            parts: 0,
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
        let spec = self
            .columns
            .iter()
            .find(|spec| spec.name.eq_ignore_ascii_case(name))?;
        Some(Typed::column(spec))
    }

    /// Notes that `typed` is put in order, perhaps against a number as it was written.
    pub fn note_order(&mut self, typed: &Typed, limit: Option<(Comparison, String)>) {
        if let Some(name) = &typed.member {
            self.ordered_members.push(OrderedMember {
                name: name.clone(),
                limit,
            });
        }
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
        let own = self
            .columns
            .iter()
            .find(|spec| spec.name.eq_ignore_ascii_case(&item.name));
        match own {
            Some(spec) if !item.is_renamed && matches!(item.node.form, Form::Name(_)) => {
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
        let typed =
            match &node.form {
                Form::Int(number) => Typed::long(*number),
                Form::Float(number) => Typed::float(*number),
                Form::Text(text) => Typed::text(text),
                Form::Bool(truth) => Typed::test(polars::prelude::lit(*truth)),
                Form::Name(name) => self.name(node, name, place)?,
                Form::Member(..) if place == Place::Groups => {
                    return Err(self.ungrouped(node, Type::Text));
                }
                Form::Member(set, key) => Typed::member(&set.member_name(key)),
                Form::Word(word, reading) => match reading.first() {
                    Some(reading) => self.bind(reading, place)?,
                    None if word.eq_ignore_ascii_case("null") => {
                        return Err(self
                            .mistake(node, "nothing equals null")
                            .with_hint("test for it with `is null` or `is not null`"));
                    }
                    None => {
                        let message =
                            format!("expected a column or a value, but found {}", quoted(word));
                        return Err(self.mistake(node, message));
                    }
                },
                form if form.is_aggregate() && place != Place::Groups => {
                    return Err(self.mistake(node, "an aggregate cannot stand here").with_hint(
                    "use aggregates in `show`, `having` and `sort`, and not one inside another",
                ));
                }
                Form::Apply(operator, operands) => self.apply(operator, operands, place)?,
            };
        self.check_size(node, &typed).map(|()| typed)
    }

    fn check_size(&mut self, node: &Node, typed: &Typed) -> Result<()> {
        let mut pending = vec![(&typed.expr, 0)];
        while let Some((part, depth)) = pending.pop() {
            self.parts += 1;
            if depth > MOST_OPERATIONS {
                return Err(self.too_long(node));
            }
            if self.parts > MOST_PARTS {
                return Err(self
                    .mistake(node, "the query is past the limit of its size")
                    .with_hint("test for many values with `in (...)`, or ask in SQL"));
            }
            let mut operands = Default::default();
            part.nodes(&mut operands);
            pending.extend(operands.iter().map(|&operand| (operand, depth + 1)));
        }
        Ok(())
    }

    pub fn too_long(&self, node: &Node) -> Error {
        let message = format!("the expression is past the limit of {MOST_OPERATIONS} operations");
        self.mistake(node, message)
    }

    /// The key that `node` computes, however it is spelled.
    fn as_key(&mut self, node: &Node) -> Option<Typed> {
        let is_given_name = match &node.form {
            Form::Name(name) => {
                among(&self.group_names, name).is_some() && self.column(name).is_none()
            }
            _ => false,
        };
        if self.grouping.keys.is_empty() || is_given_name || node.has_aggregate() {
            return None;
        }
        let of_row = self.bind(node, Place::Rows).ok()?;
        let at = self.grouping.keys.iter().position(|key| *key == of_row)?;
        Some(self.grouping.key(at))
    }

    /// Binds an item, and lets the rest of the query use its name.
    pub fn item(&mut self, item: &Item, place: Place) -> Result<Typed> {
        if self.open_items.len() >= MOST_OPEN_ITEMS {
            return Err(self
                .mistake(&item.node, "too many names refer to later ones")
                .with_hint("give a name before its use"));
        }
        self.open_items.push(item.name.clone());
        let bound = self.bind(&item.node, place);
        self.open_items.pop();
        let typed = bound?;
        let names = if place == Place::Groups {
            &mut self.group_names
        } else {
            &mut self.row_names
        };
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
        let usable = self.items.iter().chain(defaults).filter(is_usable);
        let found = find(usable.map(|item| (&item.name, item)), name).cloned();
        let place = if place == Place::Results {
            Place::Rows
        } else {
            place
        };
        found.map(|item| self.item(&item, place)).transpose()
    }

    fn name(&mut self, node: &Node, name: &str, place: Place) -> Result<Typed> {
        let found = match (place, self.column(name)) {
            (Place::Rows, column) => column.or(among(&self.row_names, name)),
            (Place::Results, column) => among(&self.row_names, name).or(column),
            (Place::Groups, column) => match (among(&self.group_names, name), column) {
                (None, Some(column)) => return Err(self.ungrouped(node, column.ty)),
                (named, _) => named,
            },
        };
        if let Some(typed) = found {
            return Ok(typed);
        }
        match self.later_item(name, place)? {
            Some(typed) => Ok(typed),
            None => self.built_in_name(node, &name.to_lowercase(), place),
        }
    }

    /// The words that mean something unless the query gives the name to something else.
    fn built_in_name(&mut self, node: &Node, name: &str, place: Place) -> Result<Typed> {
        let in_its_place = |form| Node {
            form,
            span: node.span.clone(),
        };
        if name == "today" {
            Ok(super::dates::today())
        } else if name == "count" && place == Place::Groups {
            let count = Form::Apply(Operator::Aggregate(Reduction::Count), Vec::new());
            self.bind(&in_its_place(count), place)
        } else if let Some(period) = Period::named(name) {
            let date = in_its_place(Form::Name("run_date".to_owned()));
            let first_day = Form::Apply(Operator::Period(period), vec![date]);
            self.bind(&in_its_place(first_day), place)
        } else {
            Err(self.unknown(node, name))
        }
    }

    fn ungrouped(&self, node: &Node, ty: Type) -> Error {
        let (name, function) = (
            self.written(node),
            if ty.is_number() { "median" } else { "min" },
        );
        self.mistake(node, format!("{} has many values in a group", quoted(name)))
            .with_hint(format!(
                "add it to `groupby`, or aggregate it, as in {function}({name})"
            ))
    }
}
