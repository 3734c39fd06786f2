//! The conditions that choose rows, each with what it takes to explain an empty result.

use super::comparisons::text_test;
use super::scope::{Place, Scope, Typed};
use crate::base::error::Result;
use crate::query::plan::{Comparison, Expr, Text, Ty};
use crate::query::syntax::{self, Kind, Node, Operator};
use crate::schema::LakeTable;
use crate::schema::sets::Set;

/// One of the conditions that `where` joins with `and`.
#[derive(Clone)]
pub(crate) struct Condition {
    pub(in crate::query) text: String,
    pub(in crate::query) test: Expr,
    /// The first column that it reads.
    pub(in crate::query) subject: Option<Subject>,
    /// The first text that it compares with.
    pub(in crate::query) sought: Option<String>,
    pub(in crate::query) spellings: Vec<Spelling>,
}

/// A number that a tag, a parameter or a fact must equal.
#[derive(Clone)]
pub(in crate::query) struct Spelling {
    pub name: String,
    pub texts: Expr,
    pub number: f64,
    pub written: String,
}

#[derive(Clone)]
pub(in crate::query) struct Subject {
    pub name: String,
    pub typed: Typed,
    /// For a member of an open set: the set, its column, and the key.
    pub member: Option<(Set, Expr, String)>,
}

impl Scope<'_> {
    pub fn described_condition(&mut self, node: &Node) -> Result<Condition> {
        if let Some(aggregate) = node.find(Kind::is_aggregate) {
            return Err(self
                .mistake(aggregate, "`where` tests single rows, so it cannot use an aggregate")
                .with_hint("test groups with `having`"));
        }
        self.spellings.clear();
        let test = self.condition(node, Place::Rows)?;
        let spellings = std::mem::take(&mut self.spellings);
        let subject = node.find(Kind::is_column).and_then(|column| {
            let member = match &column.kind {
                Kind::Member(set, key) => Some((*set, self.column(set.column)?.expr, key.clone())),
                _ => None,
            };
            Some(Subject {
                name: column.default_name(self.text),
                typed: self.bind(column, Place::Rows).ok()?,
                member,
            })
        });
        let is_text = |kind: &Kind| match kind {
            Kind::Word(word, _) => word.parse::<f64>().is_err(),
            other => matches!(other, Kind::Text(_)),
        };
        let sought = node.find(is_text).and_then(|found| match &found.kind {
            Kind::Text(text) | Kind::Word(text, _) => Some(text.clone()),
            _ => None,
        });
        Ok(Condition { text: self.written(node).to_owned(), test, subject, sought, spellings })
    }
}

/// Which runs are meant.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    pub conditions: Vec<Condition>,
    /// The opposites of its negated tests. One that no run meets may be a slip.
    pub opposites: Vec<Condition>,
}

impl Choice {
    /// The runs that meet a condition such as `compiler = gcc`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::bind(text).map_err(|error| syntax::with_unit_hint(text, error))
    }

    fn bind(text: &str) -> Result<Self> {
        let mut scope = Scope::new(text, LakeTable::Runs);
        scope.is_about_runs = true;
        let whole = syntax::condition(text)?;
        let conditions = whole
            .conjuncts()
            .into_iter()
            .map(|node| scope.described_condition(node))
            .collect::<Result<_>>()?;
        let mut opposites = Vec::new();
        gather_opposites(&whole, false, &mut opposites);
        Ok(Self {
            conditions,
            opposites: opposites
                .iter()
                .map(|node| scope.described_condition(node))
                .collect::<Result<_>>()?,
        })
    }

    /// The runs whose id starts with `prefix`.
    pub fn of_id(prefix: &str) -> Self {
        let test = text_test(Text::StartsWith, Expr::column(0, Ty::Text), prefix);
        Self {
            conditions: vec![Condition {
                text: format!("run_id like '{prefix}%'"),
                test,
                subject: None,
                sought: None,
                spellings: Vec::new(),
            }],
            opposites: Vec::new(),
        }
    }
}

/// `app = x` for `app != x` and for `not app = x`, and `tag.x is not null` for `tag.x is null`.
fn gather_opposites(node: &Node, is_negated: bool, found: &mut Vec<Node>) {
    let Kind::Apply(operator, operands) = &node.kind else { return };
    let as_if = |operator, operands| Node {
        kind: Kind::Apply(operator, operands),
        span: node.span.clone(),
    };
    match (operator, is_negated) {
        (Operator::Not, _) => gather_opposites(&operands[0], !is_negated, found),
        (Operator::And | Operator::Or, _) => {
            operands.iter().for_each(|operand| gather_opposites(operand, is_negated, found))
        }
        (Operator::Compare(Comparison::Unequal), false) => {
            found.push(as_if(Operator::Compare(Comparison::Equal), operands.clone()))
        }
        (
            Operator::Compare(Comparison::Equal)
            | Operator::In
            | Operator::Like
            | Operator::Contains,
            true,
        ) => found.push(node.clone()),
        (Operator::IsNull, false) if matches!(operands[0].kind, Kind::Member(..)) => {
            found.push(as_if(Operator::Not, vec![node.clone()]))
        }
        _ => {}
    }
}
