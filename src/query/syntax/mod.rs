//! A query as it was written. Nothing here knows which columns there are.

mod clauses;
mod cursor;
mod expression;
mod functions;
mod operator;
mod units;

pub(super) use clauses::{condition, items, query};
pub(super) use cursor::mistake;
pub(super) use operator::{Arithmetic, Comparison, Operator, Period, Reduction};
pub(super) use units::with_unit_hint;

use crate::schema::LakeTable;
use crate::schema::sets::Set;
use std::ops::Range;

/// A range of the query's bytes.
pub(super) type Span = Range<usize>;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub form: Form,
    pub span: Span,
}

/// Two expressions are equal if they have the same form, wherever they stand in the query.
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
    /// An unquoted word on the right of a comparison. It is text if it is compared with text.
    /// Otherwise it is the expression in the list, which is empty if the word spells none.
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

/// What the `top` rows are ranked by.
#[derive(Clone, Debug)]
pub(super) struct Ranking {
    pub end: End,
    /// `None` stands for the table's usual column.
    pub by: Option<Node>,
}

#[derive(Clone, Debug)]
pub(super) struct SortItem {
    pub node: Node,
    pub descends: bool,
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
    /// Whether `count` is a clause, as in `count by app`.
    pub has_bare_count: bool,
    pub show: Vec<Item>,
    pub having: Option<Node>,
    pub sort: Vec<SortItem>,
    pub top: Option<usize>,
    /// Whether the limit is written as `top`, which unlike `limit` suggests a ranking.
    pub says_top: bool,
    pub ranking: Option<Ranking>,
}

impl Clauses {
    /// Whether they say in which order the rows must come.
    pub fn ask_for_order(&self) -> bool {
        !self.sort.is_empty() || self.ranking.is_some()
    }

    /// The expression after `top N by`, `best N by` or `worst N by`.
    pub fn ranked_by(&self) -> Option<&Node> {
        self.ranking.as_ref()?.by.as_ref()
    }

    /// The expressions that apply to the result: those of `sort`, `having` and the ranking.
    pub fn result_nodes(&self) -> impl Iterator<Item = &Node> {
        let sorted_by = self.sort.iter().map(|item| &item.node);
        sorted_by.chain(&self.having).chain(self.ranked_by())
    }
}

impl Form {
    /// The call `count()`.
    pub fn row_count() -> Self {
        Self::Apply(Operator::Aggregate(Reduction::Count), Vec::new())
    }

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
    /// An expression that a short form implies, and that so has no place in the query.
    pub fn implied(form: Form) -> Self {
        Self { form, span: 0..0 }
    }

    /// Another expression, which errors place where this one stands.
    pub fn with_form(&self, form: Form) -> Self {
        Self {
            form,
            span: self.span.clone(),
        }
    }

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
            Form::Apply(Operator::And, parts) => parts.iter().flat_map(Node::conjuncts).collect(),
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
        let written = self.written_in(query);
        match &self.form {
            Form::Name(name) => name.clone(),
            Form::Member(set, key) => set.member_name(key),
            Form::Apply(Operator::Aggregate(Reduction::CountDistinct), _) => {
                self.name_of_call("count_distinct", query)
            }
            Form::Apply(Operator::Aggregate(_) | Operator::Share | Operator::Period(_), _) => {
                let mut words = written.split('(').map(str::trim);
                let function = words.find(|word| !word.is_empty()).unwrap_or("");
                self.name_of_call(&function.to_lowercase(), query)
            }
            _ => written.to_owned(),
        }
    }

    fn name_of_call(&self, function: &str, query: &str) -> String {
        match self.operands().first() {
            None => function.to_owned(),
            Some(column) if column.form.is_column() => {
                format!("{function}_{}", column.default_name(query))
            }
            Some(_) => self.written_in(query).to_owned(),
        }
    }

    /// The expression as `query` spells it.
    pub fn written_in<'q>(&self, query: &'q str) -> &'q str {
        query.get(self.span.clone()).unwrap_or("")
    }
}
