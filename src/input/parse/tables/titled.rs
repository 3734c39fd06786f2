//! Tables whose first row has the titles of their columns.

use super::{CUT_SHORT, Cell, ROW_END, Row, Table, check_whole, rfind, rows_in, up_to_tag};
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::number;
use memchr::memmem;

pub(in crate::input::parse) struct TitledTable<'a> {
    pub titles: Vec<String>,
    /// The page between the previous table with such titles and this one.
    preceding: &'a str,
    /// The rows below the titles.
    body: &'a str,
}

impl<'a> TitledTable<'a> {
    pub fn new(table: Table<'a>) -> Self {
        let (header, body) = table.markup.split_once("</tr>").unwrap_or_default();
        let titles = Row::new(header).cells().map(|cell| cell.text().into());
        Self {
            titles: titles.collect(),
            preceding: "",
            body,
        }
    }

    /// The tables of a whole page whose titles begin with `first_titles`.
    pub fn find_all(page: &'a str, first_titles: &[&str]) -> Result<Vec<Self>, Unusable> {
        check_whole(page)?;
        let mut starts: Vec<_> = memmem::find_iter(page.as_bytes(), "<table").collect();
        starts.push(page.len());
        let mut tables = Vec::new();
        let mut previous_end = 0;
        for &[start, next_start] in starts.array_windows() {
            if !has_titles(&page[start..next_start], first_titles) {
                continue;
            }
            if start < previous_end {
                return Err(CUT_SHORT.into());
            }
            let table = Table::at_start_of(&page[start..])?;
            tables.push(Self {
                preceding: &page[previous_end..start],
                ..Self::new(table)
            });
            previous_end = start + table.markup.len();
        }
        Ok(tables)
    }

    /// The first such table, which the page must have.
    pub fn find(page: &'a str, first_titles: &[&str]) -> Result<Self, Unusable> {
        let table = Self::find_all(page, first_titles)?.into_iter().next();
        let titles = first_titles.join("`, `");
        table.ok_or_else(|| format!("it has no table that begins with `{titles}`"))
    }

    /// The index of the table's run, on pages that show one run at a time.
    pub fn run_index(&self) -> Option<i32> {
        const MARK: &str = "id=\"run_row_";
        let start = rfind(self.preceding, MARK)? + MARK.len();
        number::leading_id(&self.preceding[start..]).map(|(index, _)| index)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        rows_in(self.body)
    }

    /// The rest of each text in the table that begins with `prefix`, as it is written. This costs one
    /// search, however many rows there are.
    pub fn texts_after(&self, prefix: &str) -> Vec<&'a str> {
        let body = self.body;
        let mark = format!(">{prefix}");
        memmem::find_iter(body.as_bytes(), &mark)
            .map(|offset| up_to_tag(&body[offset + mark.len()..]))
            .collect()
    }

    /// Puts the cells of `row` in `cells`. Fails unless there is one for each title.
    pub fn read(&self, row: Row<'a>, cells: &mut Vec<Cell<'a>>) -> Result<(), Unusable> {
        cells.clear();
        cells.extend(row.cells());
        if cells.len() != self.titles.len() {
            return Err("a row has other cells than the header".into());
        }
        Ok(())
    }

    /// The first column that has one of these titles.
    pub fn column(&self, titles: &[&str]) -> Option<usize> {
        self.titles
            .iter()
            .position(|title| titles.contains(&title.as_str()))
    }

    /// A column that is repeated for each run has the run's name in its title. This gives the
    /// columns for the first of `prefixes` that any title begins with.
    pub fn columns_of_runs(&self, prefixes: &[&str]) -> Vec<usize> {
        prefixes
            .iter()
            .map(|prefix| self.columns_beginning_with(prefix))
            .find(|columns| !columns.is_empty())
            .unwrap_or_default()
    }

    fn columns_beginning_with(&self, prefix: &str) -> Vec<usize> {
        let mut columns = Vec::new();
        for (column, title) in self.titles.iter().enumerate() {
            let start = title.get(..prefix.len()).unwrap_or("");
            if start.eq_ignore_ascii_case(prefix) && !title.starts_with("Coverage Excluding Loops")
            {
                columns.push(column);
            }
        }
        columns
    }
}

fn has_titles(table: &str, first_titles: &[&str]) -> bool {
    let Some(header_end) = ROW_END.find(table.as_bytes()) else {
        return false;
    };
    let titles = Row::new(&table[..header_end]).cells().map(Cell::text);
    titles
        .take(first_titles.len())
        .eq(first_titles.iter().copied())
}
