//! Columns of `runs`, tags or expressions that an option names, as `--match` and `--metric` do.

use super::scope::{Place, Scope};
use crate::base::error::Result;
use crate::query::plan::Expr;
use crate::query::syntax::{self, Kind, Node};
use crate::schema::{Better, LakeTable};
use crate::table::Heading;

#[derive(Clone)]
pub(crate) struct Column {
    pub heading: Heading,
    pub(in crate::query) expr: Expr,
    /// Which way it is better; `None` where that could be either.
    pub better: Option<Better>,
    /// Whether `better` is only the default, though a part of it is better higher.
    pub is_doubtful: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Columns(pub Vec<Column>);

impl Columns {
    pub fn parse(text: &str) -> Result<Self> {
        Self::bind(text, false)
    }

    /// As [`Columns::parse`], but each must be a number.
    pub fn parse_numbers(text: &str) -> Result<Self> {
        Self::bind(text, true)
    }

    fn bind(text: &str, as_numbers: bool) -> Result<Self> {
        let mut scope = Scope::new(text, LakeTable::Runs);
        scope.is_about_runs = true;
        let mut columns = Vec::new();
        for item in syntax::items(text)? {
            let typed = if as_numbers {
                scope.number(&item.node, Place::Rows)
            } else {
                scope.bind(&item.node, Place::Rows)
            }?;
            let better = match item.node.kind {
                Kind::Name(_) => typed.meaning.better.or(Some(Better::Lower)),
                Kind::Member(set, ref key) if let Some(better) = set.better(key) => Some(better),
                _ if may_be_better_higher(&item.node, &scope) => None,
                _ => Some(Better::Lower),
            };
            let heading = Heading {
                name: scope.title(&item),
                ty: typed.ty().in_results(),
                meaning: typed.meaning,
            };
            let is_higher = |kind: &Kind| matches!(kind, Kind::Member(set, key) if set.better(key) == Some(Better::Higher));
            let is_doubtful = better == Some(Better::Lower) && item.node.find(is_higher).is_some();
            columns.push(Column { heading, expr: typed.expr, better, is_doubtful });
        }
        Ok(Self(columns))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|column| column.heading.name.clone()).collect()
    }
}

fn may_be_better_higher(node: &Node, scope: &Scope<'_>) -> bool {
    match &node.kind {
        Kind::Name(name) => {
            scope.column(name).is_some_and(|column| column.meaning.better == Some(Better::Higher))
        }
        // A tag declares nothing, and 0.1 took such a one for a balance.
        Kind::Member(_, key) => key.ends_with("balance"),
        _ => node.operands().iter().any(|operand| may_be_better_higher(operand, scope)),
    }
}
