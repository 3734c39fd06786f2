//! What the names in an expression mean.

use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Grouping, Limit, OrderedMember};
use crate::query::syntax::{Form, Item, Node, Operator, Period, mistake};
use crate::query::typed::{Named, Typed};
use crate::schema::{LakeTable, Spec, Type};

/// polars recurses over an expression, on threads with small stacks.
pub(super) const MOST_OPERATIONS: usize = 200;
/// A name stands for its whole expression, so a few names that use each other can make millions
/// of parts. Each part counts once for every expression around it.
const MOST_PARTS: usize = 200_000;
/// An item that uses the name of a later one waits for it, and each such wait is a recursion.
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
    /// The items that have been bound over the rows.
    pub row_names: Vec<Named>,
    /// The items that have been bound over the groups.
    pub group_names: Vec<Named>,
    pub grouping: Grouping,
    pub ordered_members: Vec<OrderedMember>,
    /// The size of all expressions so far, as [`MOST_PARTS`] counts it.
    parts: usize,
}

/// The candidate with exactly this `name`, or else one that has it in another letter case.
fn find_by_name<'c, T>(
    candidates: impl Iterator<Item = &'c T> + Clone,
    name: &str,
    name_of: fn(&T) -> &str,
) -> Option<&'c T> {
    let lower_case = name.to_lowercase();
    let exact = candidates
        .clone()
        .find(|candidate| name_of(candidate) == name);
    let mut others = candidates;
    exact.or_else(|| others.find(|candidate| name_of(candidate).to_lowercase() == lower_case))
}

fn look_up(names: &[Named], name: &str) -> Option<Typed> {
    let found = find_by_name(names.iter(), name, |named| &named.name)?;
    Some(found.typed.clone())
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
        node.written_in(self.text)
    }

    fn spec(&self, name: &str) -> Option<&'static Spec> {
        let mut columns = self.columns.iter().copied();
        columns.find(|spec| spec.name.eq_ignore_ascii_case(name))
    }

    /// The table's column with this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<Typed> {
        self.spec(name).map(Typed::column)
    }

    /// Notes that `typed` is put in order, perhaps against a number as it was written.
    pub fn note_order(&mut self, typed: &Typed, limit: Option<Limit>) {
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

    /// What an item's column is called. A column of the table keeps its own spelling.
    pub fn title(&self, item: &Item) -> String {
        let is_plain_name = !item.is_renamed && matches!(item.node.form, Form::Name(_));
        match self.spec(&item.name) {
            Some(spec) if is_plain_name => spec.name.to_owned(),
            _ => item.name.clone(),
        }
    }

    pub fn bind(&mut self, node: &Node, place: Place) -> Result<Typed> {
        if place == Place::Groups
            && let Some(key) = self.as_key(node)
        {
            return Ok(key);
        }
        let typed = match &node.form {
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
                None => return Err(self.meaningless_word(node, word)),
            },
            form if form.is_aggregate() && place != Place::Groups => {
                return Err(self.misplaced_aggregate(node));
            }
            Form::Apply(operator, operands) => self.apply(operator, operands, place)?,
        };
        self.check_size(node, &typed)?;
        Ok(typed)
    }

    fn meaningless_word(&self, node: &Node, word: &str) -> Error {
        if word.eq_ignore_ascii_case("null") {
            let error = self.mistake(node, "nothing equals null");
            return error.with_hint("test for it with `is null` or `is not null`");
        }
        let message = format!("expected a column or a value, but found {}", quoted(word));
        self.mistake(node, message)
    }

    fn misplaced_aggregate(&self, node: &Node) -> Error {
        let hint = "use aggregates in `show`, `having` and `sort`, and not one inside another";
        self.mistake(node, "an aggregate cannot stand here")
            .with_hint(hint)
    }

    fn check_size(&mut self, node: &Node, typed: &Typed) -> Result<()> {
        let mut pending = vec![(&typed.expr, 0)];
        while let Some((part, depth)) = pending.pop() {
            self.parts += 1;
            if depth > MOST_OPERATIONS {
                return Err(self.too_long(node));
            }
            if self.parts > MOST_PARTS {
                let error = self.mistake(node, "the query is past the limit of its size");
                return Err(error.with_hint("test for many values with `in (...)`, or ask in SQL"));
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
                look_up(&self.group_names, name).is_some() && self.column(name).is_none()
            }
            _ => false,
        };
        if self.grouping.keys.is_empty() || is_given_name || node.has_aggregate() {
            return None;
        }
        let typed = self.bind(node, Place::Rows).ok()?;
        let index = self.grouping.keys.iter().position(|key| *key == typed)?;
        Some(self.grouping.key(index))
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
        names.push(Named::new(&item.name, typed.clone()));
        Ok(typed)
    }

    /// An item with this name that has not been bound yet, and that can be used in `place`.
    fn later_item(&self, name: &str, place: Place) -> Option<Item> {
        let is_grouped = place == Place::Groups;
        let defaults = if is_grouped { &self.defaults[..] } else { &[] };
        let usable = self
            .items
            .iter()
            .chain(defaults)
            .filter(|item| !self.open_items.contains(&item.name))
            .filter(|item| is_grouped || !item.node.has_aggregate());
        find_by_name(usable, name, |item| &item.name).cloned()
    }

    fn name(&mut self, node: &Node, name: &str, place: Place) -> Result<Typed> {
        let column = self.column(name);
        let known = match place {
            Place::Rows => column.clone().or(look_up(&self.row_names, name)),
            Place::Results => look_up(&self.row_names, name).or(column.clone()),
            Place::Groups => look_up(&self.group_names, name),
        };
        if let Some(typed) = known {
            return Ok(typed);
        }
        if let Some(column) = column {
            return Err(self.ungrouped(node, column.ty));
        }
        match self.later_item(name, place) {
            Some(item) if place == Place::Groups => self.item(&item, Place::Groups),
            Some(item) => self.item(&item, Place::Rows),
            None => self.built_in_name(node, &name.to_lowercase(), place),
        }
    }

    /// The words that mean something unless the query gives the name to something else.
    fn built_in_name(&mut self, node: &Node, name: &str, place: Place) -> Result<Typed> {
        if name == "today" {
            Ok(super::dates::today())
        } else if name == "count" && place == Place::Groups {
            self.bind(&node.with_form(Form::row_count()), place)
        } else if let Some(period) = Period::named(name) {
            let date = node.with_form(Form::Name("run_date".to_owned()));
            let first_day = Form::Apply(Operator::Period(period), vec![date]);
            self.bind(&node.with_form(first_day), place)
        } else {
            Err(self.unknown(node, name))
        }
    }

    /// The mistake of using a column of the rows after grouping.
    fn ungrouped(&self, node: &Node, ty: Type) -> Error {
        let name = self.written(node);
        let function = if ty.is_number() { "median" } else { "min" };
        let message = format!("{} has many values in a group", quoted(name));
        let hint = format!("add it to `groupby`, or aggregate it, as in {function}({name})");
        self.mistake(node, message).with_hint(hint)
    }
}
