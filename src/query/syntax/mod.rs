//! A query as it was written. Nothing here knows which columns there are.

mod clauses;
mod cursor;
mod expression;
mod operator;
mod units;

pub(super) use clauses::{condition, items, query};
pub(super) use cursor::mistake;
pub(super) use operator::{Arithmetic, Comparison, Operator, Period, Reduction};
pub(super) use units::with_unit_hint;

use crate::schema::LakeTable;
use crate::schema::sets::Set;
use std::ops::Range;

/// Bytes of the query.
pub(super) type Span = Range<usize>;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub form: Form,
    pub span: Span,
}

/// Two expressions are the same wherever they stand.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    Int(i64),
    Float(f64),
    Text(String),
    Bool(bool),
    Name(String),
    /// A key of an open set: `tag.branch` is the member `branch` of `tag`.
    Member(Set, String),
    /// Unquoted, right of a comparison: text beside a text, and else the expression that it also
    /// spells, if it spells one.
    Word(String, Vec<Node>),
    Apply(Operator, Vec<Node>),
}

/// An expression and the name of its column.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub node: Node,
    pub name: String,
    /// Whether `as` gave the name.
    pub is_renamed: bool,
}

/// Which end `top N by`, `best N` and `worst N` take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    Top,
    Best,
    Worst,
    Highest,
    Lowest,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Clauses {
    pub table: Option<LakeTable>,
    pub filter: Option<Node>,
    pub keys: Vec<Item>,
    /// Whether `distinct` gave the keys, which are then all there is to show.
    pub is_distinct: bool,
    /// The key whose values become columns.
    pub pivot: Option<Item>,
    /// Whether `count` stands by itself.
    pub counts: bool,
    pub show: Vec<Item>,
    pub having: Option<Node>,
    /// Each with whether it descends.
    pub sort: Vec<(Node, bool)>,
    pub top: Option<usize>,
    /// Whether the limit is written as `top`, which unlike `limit` suggests a ranking.
    pub says_top: bool,
    /// What the `top` rows are ranked by; without an expression, by the table's usual one.
    pub ranking: Option<(End, Option<Node>)>,
}

impl Form {
    pub fn is_aggregate(&self) -> bool {
        matches!(
            self,
            Self::Apply(Operator::Aggregate(_) | Operator::Share, _)
        )
    }

    pub fn is_column(&self) -> bool {
        matches!(self, Self::Name(_) | Self::Member(..))
    }
}

impl Node {
    pub fn operands(&self) -> &[Node] {
        match &self.form {
            Form::Apply(_, operands) | Form::Word(_, operands) => operands,
            _ => &[],
        }
    }

    /// The first expression from here down that is `wanted`.
    pub fn find(&self, wanted: fn(&Form) -> bool) -> Option<&Node> {
        if wanted(&self.form) {
            return Some(self);
        }
        self.operands().iter().find_map(|node| node.find(wanted))
    }

    pub fn has_aggregate(&self) -> bool {
        self.find(Form::is_aggregate).is_some()
    }

    /// The parts of `a and b and c`.
    pub fn conjuncts(&self) -> Vec<&Node> {
        match &self.form {
            Form::Apply(Operator::And, all) => all.iter().flat_map(Node::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// Every name in it, in lower case.
    pub fn names(&self) -> Vec<String> {
        match &self.form {
            Form::Name(name) => vec![name.to_lowercase()],
            _ => self.operands().iter().flat_map(Node::names).collect(),
        }
    }

    /// What its column is called without `as`: `balance`, `tag.branch`, `median_balance`.
    pub fn default_name(&self, query: &str) -> String {
        let written = query.get(self.span.clone()).unwrap_or("");
        match &self.form {
            Form::Name(name) => name.clone(),
            Form::Member(set, key) => set.member_name(key),
            Form::Apply(
                operator @ (Operator::Aggregate(_) | Operator::Share | Operator::Period(_)),
                arguments,
            ) => {
                let word = written
                    .split('(')
                    .map(str::trim)
                    .find(|word| !word.is_empty());
                let function = match operator {
                    Operator::Aggregate(Reduction::CountDistinct) => "count_distinct".to_owned(),
                    _ => word.unwrap_or("").to_lowercase(),
                };
                match arguments.first() {
                    None => function,
                    Some(column) if column.form.is_column() => {
                        format!("{function}_{}", column.default_name(query))
                    }
                    Some(_) => written.to_owned(),
                }
            }
            _ => written.to_owned(),
        }
    }
}
