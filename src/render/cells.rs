//! Cells as people read them: a column's numbers rounded alike, and ids cut short.

use crate::base::text::{NONE, fixed, printable};
use crate::model::{RunId, short_id};
use crate::schema::{Role, Type, Value};
use crate::table::Table;

/// A balance below this is only fair.
const GOOD: f64 = 0.9;
/// A balance below this is poor.
const FAIR: f64 = 0.8;

/// How a cell stands out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tone {
    Plain,
    Absent,
    Good,
    Fair,
    Poor,
}

impl Tone {
    pub fn for_value(role: Role, value: Value<'_>) -> Self {
        match (role, value) {
            (_, Value::Null) => Self::Absent,
            (Role::Balance, Value::Float(..FAIR)) => Self::Poor,
            (Role::Balance, Value::Float(..GOOD)) => Self::Fair,
            (Role::Verdict, Value::Text(verdict)) if verdict.starts_with("worse") => Self::Poor,
            (Role::Verdict, Value::Text(verdict)) if verdict.starts_with("better") => Self::Good,
            (Role::Verdict, Value::Text("best")) => Self::Good,
            _ => Self::Plain,
        }
    }
}

/// One column of a table, ready to be shown.
pub(crate) struct Rounded<'a> {
    table: &'a Table,
    index: usize,
    pub name: &'a str,
    pub title: &'a str,
    pub ty: Type,
    pub role: Role,
    decimals: usize,
}

impl<'a> Rounded<'a> {
    pub fn columns(table: &'a Table) -> Vec<Self> {
        let indexes = 0..table.headings.len();
        indexes.map(|index| Self::new(table, index)).collect()
    }

    fn new(table: &'a Table, index: usize) -> Self {
        let heading = &table.headings[index];
        let numbers = table.rows().filter_map(|row| row.cell(index).as_f64());
        let decimals = match heading.ty {
            Type::Float => heading.meaning.decimals_for(numbers),
            _ => 0,
        };
        Self {
            table,
            index,
            name: &heading.name,
            title: heading.meaning.title.unwrap_or(&heading.name),
            ty: heading.ty,
            role: heading.meaning.role,
            decimals,
        }
    }

    /// The columns, without the empty ones that nobody asked for.
    pub fn useful_columns(table: &'a Table) -> Vec<Self> {
        let unasked = &table.presentation.fitting.unasked;
        let mut columns = Self::columns(table);
        columns
            .retain(|column| !unasked.iter().any(|name| name == column.name) || !column.is_empty());
        columns
    }

    /// Whether it has rows, and all of them are null.
    pub fn is_empty(&self) -> bool {
        !self.table.is_empty() && (0..self.table.len()).all(|row| self.value(row).is_null())
    }

    pub fn value(&self, row: usize) -> Value<'a> {
        self.table.cell(row, self.index)
    }

    pub fn tone(&self, row: usize) -> Tone {
        Tone::for_value(self.role, self.value(row))
    }

    pub fn text(&self, row: usize) -> String {
        match self.value(row) {
            Value::Null => NONE.to_owned(),
            Value::Float(number) => fixed(number, self.decimals),
            Value::Text(id) if self.role == Role::RunId && RunId::parse(id).is_some() => {
                short_id(id).to_owned()
            }
            Value::Text(text) => printable(text).into_owned(),
            other => other.to_string(),
        }
    }
}
