//! The conditions that choose rows, each with what it takes to explain an empty result.

use super::comparisons::is_among;
use super::scope::{Place, Scope};
use crate::base::error::Result;
use crate::query::plan::Condition;
use crate::query::syntax::{self, Comparison, Form, Node, Operator};
use crate::query::typed::Named;
use crate::schema::LakeTable;
use polars::prelude::{NamedFrom, Series, col, lit};

impl Scope<'_> {
    pub fn described_condition(&mut self, node: &Node) -> Result<Condition> {
        if let Some(aggregate) = node.find(Form::is_aggregate) {
            let message = "`where` tests single rows, so it cannot use an aggregate";
            let error = self.mistake(aggregate, message);
            return Err(error.with_hint("test groups with `having`"));
        }
        let earlier_members = self.ordered_members.len();
        let test = self.condition(node, Place::Rows)?;
        let ordered_members = self.ordered_members.split_off(earlier_members);
        Ok(Condition {
            text: self.written(node).to_owned(),
            test,
            subject: self.first_column(node),
            sought: first_text(node),
            ordered_members,
        })
    }

    fn first_column(&mut self, node: &Node) -> Option<Named> {
        let column = node.find(Form::is_column)?;
        let typed = self.bind(column, Place::Rows).ok()?;
        Some(Named::new(column.default_name(self.text), typed))
    }
}

fn first_text(node: &Node) -> Option<String> {
    match &node.form {
        Form::Text(text) => Some(text.clone()),
        Form::Word(word, _) if word.parse::<f64>().is_err() => Some(word.clone()),
        _ => node.operands().iter().find_map(first_text),
    }
}

/// Which runs are meant.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    pub conditions: Vec<Condition>,
    /// The opposites of its negated tests. If no run meets one, that test likely has a typo.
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
        let mut choice = Self::default();
        for node in whole.conjuncts() {
            choice.conditions.push(scope.described_condition(node)?);
        }
        for node in opposites(&whole, false) {
            choice.opposites.push(scope.described_condition(&node)?);
        }
        Ok(choice)
    }

    /// The runs whose id starts with `prefix`.
    pub fn of_id(prefix: &str) -> Self {
        let test = col("run_id").str().starts_with(lit(prefix));
        Self::meeting(Condition::new(format!("run_id like '{prefix}%'"), test))
    }

    /// The runs with these whole ids.
    pub fn of_ids(ids: &[&str]) -> Self {
        let test = is_among(col("run_id"), Series::new("".into(), ids));
        Self::meeting(Condition::new("run_id in (...)".to_owned(), test))
    }

    fn meeting(condition: Condition) -> Self {
        Self {
            conditions: vec![condition],
            opposites: Vec::new(),
        }
    }
}

/// The opposite of each negated test in `node`: `app = x` for `app != x` and for `not app = x`, and
/// `tag.x is not null` for `tag.x is null`.
fn opposites(node: &Node, is_negated: bool) -> Vec<Node> {
    let Form::Apply(operator, operands) = &node.form else {
        return Vec::new();
    };
    let test = |operator, operands| node.with_form(Form::Apply(operator, operands));
    match operator {
        Operator::Not => opposites(&operands[0], !is_negated),
        Operator::And | Operator::Or => operands
            .iter()
            .flat_map(|operand| opposites(operand, is_negated))
            .collect(),
        Operator::Compare(Comparison::Unequal) if !is_negated => {
            vec![test(Operator::Compare(Comparison::Equal), operands.clone())]
        }
        Operator::Compare(Comparison::Equal) | Operator::Like | Operator::Contains
            if is_negated =>
        {
            vec![node.clone()]
        }
        Operator::In if is_negated => operands[1..]
            .iter()
            .map(|option| test(Operator::In, vec![operands[0].clone(), option.clone()]))
            .collect(),
        Operator::IsNull if !is_negated && matches!(operands[0].form, Form::Member(..)) => {
            vec![test(Operator::Not, vec![node.clone()])]
        }
        _ => Vec::new(),
    }
}
