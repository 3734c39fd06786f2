//! A query as it was written.

use crate::schema::Level;
use std::ops::Range;

/// Bytes of the query.
pub(super) type Span = Range<usize>;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    pub span: Span,
    /// The depth of the tree from here down.
    pub height: usize,
}

/// Two expressions are the same wherever they stand.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Int(i64),
    Float(f64),
    Text(String),
    Bool(bool),
    Name(String),
    /// A key of an open set: `tag.branch` is the member `branch` of `tag`.
    Member(Set, String),
    Apply(Operator, Vec<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Or,
    And,
    Not,
    Compare(Comparison),
    /// The first operand among the others.
    In,
    Like,
    IsNull,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
    Abs,
    Round,
    Aggregate(Aggregate),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aggregate {
    Count,
    CountDistinct,
    Min,
    Max,
    Sum,
    Mean,
    Stddev,
    Quantile(f64),
    ArgMin,
    ArgMax,
}

/// A function's name, what it does, and the fewest and most arguments that it takes.
pub(super) const FUNCTIONS: [(&str, Operator, usize, usize); 16] = {
    use {Aggregate::*, Operator::Aggregate as Of};
    [
        ("count", Of(Count), 0, 1),
        ("count_distinct", Of(CountDistinct), 1, 1),
        ("min", Of(Min), 1, 1),
        ("max", Of(Max), 1, 1),
        ("sum", Of(Sum), 1, 1),
        ("mean", Of(Mean), 1, 1),
        ("avg", Of(Mean), 1, 1),
        ("stddev", Of(Stddev), 1, 1),
        ("median", Of(Quantile(0.5)), 1, 1),
        ("p10", Of(Quantile(0.1)), 1, 1),
        ("p90", Of(Quantile(0.9)), 1, 1),
        ("p99", Of(Quantile(0.99)), 1, 1),
        ("arg_min", Of(ArgMin), 2, 2),
        ("arg_max", Of(ArgMax), 2, 2),
        ("abs", Operator::Abs, 1, 1),
        ("round", Operator::Round, 1, 2),
    ]
};

/// A column of JSON objects, and the prefix that reads its members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Set {
    pub prefix: &'static str,
    pub column: &'static str,
}

pub(super) const SETS: [Set; 2] =
    [Set { prefix: "tag", column: "tags" }, Set { prefix: "param", column: "params" }];

/// An expression and the name of its column.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub node: Node,
    pub name: String,
}

#[derive(Debug, Default)]
pub(super) struct Clauses {
    pub level: Option<Level>,
    pub filter: Option<Node>,
    pub keys: Vec<Item>,
    pub show: Vec<Item>,
    pub having: Option<Node>,
    /// Each with whether it descends.
    pub sort: Vec<(Node, bool)>,
    pub top: Option<u32>,
}

impl Node {
    pub fn operands(&self) -> &[Node] {
        match &self.kind {
            Kind::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// The first expression from here down that is `wanted`.
    pub fn find(&self, wanted: fn(&Kind) -> bool) -> Option<&Node> {
        if wanted(&self.kind) {
            Some(self)
        } else {
            self.operands().iter().find_map(|node| node.find(wanted))
        }
    }

    pub fn has_aggregate(&self) -> bool {
        self.find(|kind| matches!(kind, Kind::Apply(Operator::Aggregate(_), _))).is_some()
    }

    /// The parts of `a and b and c`.
    pub fn conjuncts(&self) -> Vec<&Node> {
        match &self.kind {
            Kind::Apply(Operator::And, both) => both.iter().flat_map(Node::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// What its column is called without `as`: `balance`, `tag.branch`, `median_balance`.
    pub fn default_name(&self, query: &str) -> String {
        let written = &query[self.span.clone()];
        match (&self.kind, self.operands().first()) {
            (Kind::Name(name), _) => name.clone(),
            (Kind::Member(set, key), _) => format!("{}.{key}", set.prefix),
            (Kind::Apply(Operator::Aggregate(_), _), argument) => {
                let function = written
                    .split('(')
                    .map(str::trim)
                    .find(|word| !word.is_empty())
                    .unwrap_or("")
                    .to_lowercase();
                match argument {
                    None => function,
                    Some(column) if matches!(column.kind, Kind::Name(_) | Kind::Member(..)) => {
                        format!("{function}_{}", column.default_name(query))
                    }
                    Some(_) => written.to_owned(),
                }
            }
            _ => written.to_owned(),
        }
    }
}
