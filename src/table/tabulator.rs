//! Makes a table with a row for each item, a column at a time.

use super::cells::{ColumnBuilder, array_of};
use super::{Heading, Table, arrow_schema};
use crate::schema::{Field, Meaning, Type, Value};
use arrow_array::{ArrayRef, RecordBatch};

pub(crate) struct Tabulator<'a, T> {
    items: &'a [T],
    headings: Vec<Heading>,
    arrays: Vec<ArrayRef>,
}

impl<'a, T> Tabulator<'a, T> {
    pub fn new(items: &'a [T]) -> Self {
        Self {
            items,
            headings: Vec::new(),
            arrays: Vec::new(),
        }
    }

    pub fn column<F: Field>(self, name: &str, cell: impl Fn(&'a T) -> F) -> Self {
        self.figure(name, Meaning::PLAIN, cell)
    }

    /// A column with a unit, a rounding or another [`Meaning`].
    pub fn figure<F: Field>(self, name: &str, meaning: Meaning, cell: impl Fn(&'a T) -> F) -> Self {
        let mut builder = ColumnBuilder::new(F::TYPE);
        for item in self.items {
            builder.push(cell(item).to_value());
        }
        self.add(name, F::TYPE, meaning, builder.finish())
    }

    /// A column whose type is known only at run time.
    pub fn values<'v>(self, heading: &Heading, cell: impl Fn(&'a T) -> Value<'v>) -> Self {
        let array = array_of(heading.ty, self.items.iter().map(cell));
        self.add(&heading.name, heading.ty, heading.meaning, array)
    }

    /// If two columns have the same name, only the first is kept.
    fn add(mut self, name: &str, ty: Type, meaning: Meaning, array: ArrayRef) -> Self {
        if self.headings.iter().all(|taken| taken.name != name) {
            self.headings.push(Heading::new(name, ty, meaning));
            self.arrays.push(array);
        }
        self
    }

    pub fn finish(self) -> Table {
        // This fails only if there is no column, and then there is no cell to lose.
        let batch = RecordBatch::try_new(arrow_schema(&self.headings), self.arrays);
        Table::new(self.headings, batch.into_iter().collect())
    }
}
