//! The conditions that choose rows, each with what it takes to explain an empty result.

use super::comparisons::is_among;
use super::scope::{Place, Scope};
use crate::base::error::Result;
use crate::query::plan::Condition;
use crate::query::syntax::{self, Comparison, Form, Node, Operator};
use crate::schema::LakeTable;
use polars::prelude::{NamedFrom, Series, col, lit};

impl Scope<'_> {
    pub fn described_condition(&mut self, node: &Node) -> Result<Condition> {
        if let Some(aggregate) = node.find(Form::is_aggregate) {
            return Err(self
                .mistake(
                    aggregate,
                    "`where` tests single rows, so it cannot use an aggregate",
                )
                .with_hint("test groups with `having`"));
        }
        let noted = self.ordered_members.len();
        let test = self.condition(node, Place::Rows)?;
        let ordered_members = self.ordered_members.split_off(noted);
        let subject = node.find(Form::is_column).and_then(|column| {
            Some((
                column.default_name(self.text),
                self.bind(column, Place::Rows).ok()?,
            ))
        });
        let is_text = |form: &Form| match form {
            Form::Word(word, _) => word.parse::<f64>().is_err(),
            other => matches!(other, Form::Text(_)),
        };
        let sought = node.find(is_text).and_then(|found| match &found.form {
            Form::Text(text) | Form::Word(text, _) => Some(text.clone()),
            _ => None,
        });
        Ok(Condition {
            text: self.written(node).to_owned(),
            test,
            subject,
            sought,
            ordered_members,
        })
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
        Self::parse_knowing(text, &[])
    }

    /// As [`Choice::parse`], with hints that can offer the `known_members`, such as `tag.branch`.
    pub fn parse_knowing(text: &str, known_members: &[String]) -> Result<Self> {
        Self::bind(text, known_members).map_err(|error| syntax::with_unit_hint(text, error))
    }

    fn bind(text: &str, known_members: &[String]) -> Result<Self> {
        let mut scope = Scope::new(text, LakeTable::Runs);
        scope.known_members = known_members;
        scope.is_about_runs = true;
        let whole = syntax::condition(text)?;
        let conditions = whole
            .conjuncts()
            .into_iter()
            .map(|node| scope.described_condition(node));
        let conditions = conditions.collect::<Result<_>>()?;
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
        let test = col("run_id").str().starts_with(lit(prefix));
        Self::of(Condition::new(format!("run_id like '{prefix}%'"), test))
    }

    /// The runs with these whole ids.
    pub fn of_ids(ids: &[&str]) -> Self {
        let test = is_among(col("run_id"), Series::new("".into(), ids));
        Self::of(Condition::new("run_id in (...)".to_owned(), test))
    }

    fn of(condition: Condition) -> Self {
        Self {
            conditions: vec![condition],
            opposites: Vec::new(),
        }
    }
}

/// `app = x` for `app != x` and for `not app = x`, and `tag.x is not null` for `tag.x is null`.
fn gather_opposites(node: &Node, is_negated: bool, found: &mut Vec<Node>) {
    let Form::Apply(operator, operands) = &node.form else {
        return;
    };
    let as_if = |operator, operands| Node {
        form: Form::Apply(operator, operands),
        span: node.span.clone(),
    };
    match (operator, is_negated) {
        (Operator::Not, _) => gather_opposites(&operands[0], !is_negated, found),
        (Operator::And | Operator::Or, _) => operands
            .iter()
            .for_each(|operand| gather_opposites(operand, is_negated, found)),
        (Operator::Compare(Comparison::Unequal), false) => found.push(as_if(
            Operator::Compare(Comparison::Equal),
            operands.clone(),
        )),
        (Operator::Compare(Comparison::Equal) | Operator::Like | Operator::Contains, true) => {
            found.push(node.clone())
        }
        (Operator::In, true) => {
            let alone =
                |option: &Node| as_if(Operator::In, vec![operands[0].clone(), option.clone()]);
            found.extend(operands[1..].iter().map(alone))
        }
        (Operator::IsNull, false) if matches!(operands[0].form, Form::Member(..)) => {
            found.push(as_if(Operator::Not, vec![node.clone()]))
        }
        _ => {}
    }
}
