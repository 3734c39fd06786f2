//! Columns of `runs`, tags or expressions that an option names, as `--match` and `--metric` do.

use super::scope::{Place, Scope};
use crate::base::error::Result;
use crate::query::syntax::{self, Form};
use crate::query::typed::Typed;
use crate::schema::{Better, LakeTable};
use crate::table::Heading;
use crate::table::typed::TypedRow;

#[derive(Clone)]
pub(crate) struct Column {
    /// The column as the user wrote it, without a name given by `as`.
    pub text: String,
    pub heading: Heading,
    pub(in crate::query) typed: Typed,
    /// Which way it is better, if it is a plain column that declares that.
    pub better: Option<Better>,
}

#[derive(Clone, Default)]
pub(crate) struct Columns(pub Vec<Column>);

impl Columns {
    pub fn parse_if_given(text: Option<&str>) -> Result<Option<Self>> {
        text.map(Self::parse).transpose()
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_knowing(text, &[])
    }

    /// As [`Columns::parse`], with hints that can offer the `known_members`, such as `tag.branch`.
    pub fn parse_knowing(text: &str, known_members: &[String]) -> Result<Self> {
        Self::bind(text, false, known_members)
    }

    /// The columns that a [`TypedRow`] is read from.
    pub fn for_row<'a, T: TypedRow<'a>>() -> Result<Self> {
        Self::parse(&T::ITEMS.join(", "))
    }

    /// As [`Columns::parse`], but each must be a number.
    pub fn parse_numbers(text: &str) -> Result<Self> {
        Self::bind(text, true, &[])
    }

    fn bind(text: &str, as_numbers: bool, known_members: &[String]) -> Result<Self> {
        let mut scope = Scope::new(text, LakeTable::Runs);
        scope.is_about_runs = true;
        scope.known_members = known_members;
        let mut columns = Vec::new();
        for item in syntax::items(text)? {
            let typed = if as_numbers {
                scope.number(&item.node, Place::Rows)?
            } else {
                scope.bind(&item.node, Place::Rows)?
            };
            let is_plain_column = matches!(item.node.form, Form::Name(_));
            columns.push(Column {
                text: text[item.node.span.clone()].to_owned(),
                heading: Heading::new(scope.title(&item), typed.ty, typed.meaning),
                better: typed.meaning.better.filter(|_| is_plain_column),
                typed,
            });
        }
        Ok(Self(columns))
    }

    pub fn names(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|column| column.heading.name.clone())
            .collect()
    }
}
