//! The answer to any question: named, typed columns, and how to present them to a person.

use crate::schema::{Field, Type, Value};
use std::sync::Arc;

/// Cells, however they are stored.
pub(crate) trait Grid: Send + Sync {
    fn len(&self) -> usize;
    fn cell(&self, row: usize, column: usize) -> Value<'_>;
}

/// The result of a query or an analysis. `Display` prints it as aligned text.
#[derive(Clone)]
pub struct Table {
    pub(crate) columns: Vec<(String, Type)>,
    pub(crate) grid: Arc<dyn Grid>,
    pub(crate) look: Look,
    pub(crate) notes: Vec<String>,
}

/// What only the formats for people heed.
#[derive(Clone, Default)]
pub(crate) struct Look {
    /// A terser table to show in this one's place.
    pub stand_in: Option<Box<Table>>,
    /// Columns that a terminal does without when they are empty or do not fit; the first goes
    /// first.
    pub spare: Vec<String>,
    /// Headings, each with the row that its section begins at.
    pub captions: Vec<(usize, String)>,
    /// Lines below the table.
    pub footnotes: Vec<String>,
    /// Columns of text that must not be cut.
    pub whole: Vec<String>,
    /// Whether the last column is prose, to be wrapped and not cut.
    pub prose: bool,
}

/// One row of a [`Table`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl Table {
    pub(crate) fn new(columns: Vec<(String, Type)>, grid: impl Grid + 'static) -> Self {
        Self { columns, grid: Arc::new(grid), look: Look::default(), notes: Vec::new() }
    }

    /// The names of the columns.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|index| Row { table: self, index })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.grid.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What a reader should know: why there are no rows, or which runs were left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn type_of(&self, column: &str) -> Option<Type> {
        self.columns.iter().find(|(name, _)| name == column).map(|(_, ty)| *ty)
    }

    /// The same rows with only these columns.
    pub(crate) fn projected(&self, names: &[String]) -> Self {
        let places: Vec<_> =
            names.iter().filter_map(|name| self.columns().position(|own| own == name)).collect();
        let columns = places.iter().map(|&at| self.columns[at].clone()).collect();
        Self { columns, grid: Arc::new(Projection(self.grid.clone(), places)), ..self.clone() }
    }

    pub(crate) fn for_people(&self) -> &Self {
        self.look.stand_in.as_deref().unwrap_or(self)
    }
}

/// Column names, as [`Look`] holds them.
pub(crate) fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

impl<'a> Row<'a> {
    /// The cell under `column`; `None` if the table has no such column.
    pub fn get(self, column: &str) -> Option<Value<'a>> {
        let at = self.table.columns().position(|name| name == column)?;
        Some(self.table.grid.cell(self.index, at))
    }

    pub(crate) fn value(self, column: &str) -> Value<'a> {
        self.get(column).unwrap_or(Value::Null)
    }

    pub(crate) fn number(self, column: &str) -> Option<f64> {
        self.value(column).as_f64()
    }

    /// Empty for null.
    pub(crate) fn text(self, column: &str) -> &'a str {
        self.value(column).as_str().unwrap_or("")
    }
}

struct Projection(Arc<dyn Grid>, Vec<usize>);

impl Grid for Projection {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn cell(&self, row: usize, column: usize) -> Value<'_> {
        self.0.cell(row, self.1[column])
    }
}

/// A cell that owns its text.
enum Owned {
    Text(String),
    Other(Value<'static>),
}

impl From<Value<'_>> for Owned {
    fn from(value: Value<'_>) -> Self {
        Self::Other(match value {
            Value::Text(text) => return Self::Text(text.to_owned()),
            Value::Null => Value::Null,
            Value::Bool(value) => Value::Bool(value),
            Value::Int(value) => Value::Int(value),
            Value::Float(value) => Value::Float(value),
            Value::Date(days) => Value::Date(days),
            Value::Timestamp(micros) => Value::Timestamp(micros),
        })
    }
}

impl Grid for Vec<Vec<Owned>> {
    fn len(&self) -> usize {
        self.first().map_or(0, Vec::len)
    }

    fn cell(&self, row: usize, column: usize) -> Value<'_> {
        match &self[column][row] {
            Owned::Text(text) => Value::Text(text),
            Owned::Other(value) => *value,
        }
    }
}

/// Makes a table with a row for each item, a column at a time.
pub(crate) struct Tabulator<'a, T> {
    items: &'a [T],
    columns: Vec<(String, Type)>,
    cells: Vec<Vec<Owned>>,
}

impl<'a, T> Tabulator<'a, T> {
    pub fn of(items: &'a [T]) -> Self {
        Self { items, columns: Vec::new(), cells: Vec::new() }
    }

    pub fn column<F: Field>(self, name: &str, cell: impl Fn(&'a T) -> F) -> Self {
        self.add(name, F::TYPE, |item| cell(item).to_value().into())
    }

    /// A column whose type is known only when running.
    pub fn values<'v>(self, name: &str, ty: Type, cell: impl Fn(&'a T) -> Value<'v>) -> Self {
        self.add(name, ty, |item| cell(item).into())
    }

    /// Of two columns of one name, the first stands.
    fn add(mut self, name: &str, ty: Type, cell: impl Fn(&'a T) -> Owned) -> Self {
        if self.columns.iter().all(|(taken, _)| taken != name) {
            self.columns.push((name.to_owned(), ty));
            self.cells.push(self.items.iter().map(cell).collect());
        }
        self
    }

    pub fn finish(self) -> Table {
        Table::new(self.columns, self.cells)
    }
}
