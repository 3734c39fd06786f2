//! The page as text. A header line decides the dialect of the rows below it; the lines between
//! tables hold titles, headings and parameters.

mod aligned;
mod cut;
mod dialect;
mod glued;
mod parameters;
mod preamble;
mod wrapping;

use super::assemble::damaged;
use super::cells::RowCells;
use super::label::{self, Label};
use super::page::{Page, PageBuilder, title_name};
use crate::base::error::{Error, Result, Warning};
use crate::schema::RunFacts;
use dialect::Dialect;

/// A line and its number.
type Line<'a> = (usize, &'a str);

/// The lines of a text, however they end.
#[derive(Clone)]
struct Lines<'a> {
    rest: &'a str,
    number: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', self.rest.as_bytes()).unwrap_or(self.rest.len());
        let (line, rest) = self.rest.split_at(end);
        self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or("");
        self.number += 1;
        Some((self.number, line))
    }
}

fn lines(text: &str) -> Lines<'_> {
    Lines {
        rest: text,
        number: 0,
    }
}

pub(super) fn resembles_report(text: &str) -> bool {
    lines(text).any(|(_, line)| {
        let line = preamble::undecorated(line);
        title_name(line).is_some()
            || preamble::is_page_heading(line)
            || Dialect::of_header(line, &mut RowCells::default()).is_some()
            || line.starts_with(['►', '▼'])
                && matches!(label::parse(first_cell(line)), Label::Node(_))
    })
}

fn first_cell(line: &str) -> &str {
    line.split(['\t', '+']).next().unwrap_or(line)
}

pub(super) fn read(text: &str) -> Result<Page> {
    let outcome = read_tables(text);
    if outcome.as_ref().is_ok_and(|page| !page.runs.is_empty()) {
        return outcome;
    }
    wrapping::find_wrapped_cells(lines(text)).map_or(outcome, Err)
}

fn read_tables(text: &str) -> Result<Page> {
    let mut page = PageBuilder::default();
    let mut cells = RowCells::default();
    let mut between = Vec::new();
    let mut last = Dialect::Delimited(b'\t');
    let has_quotes = memchr::memchr(b'"', text.as_bytes()).is_some();
    let mut lines = lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        let Some(dialect) = Dialect::of_header(line, &mut cells) else {
            between.push((number, line));
            continue;
        };
        let dialect = wrapping::rejoin_header(line, &mut lines, &mut cells).unwrap_or(dialect);
        preamble::read(&std::mem::take(&mut between), dialect, &mut page)?;
        page.open_table(&cells, number)?;
        let mut rows = Vec::with_capacity(256);
        while let Some(line) = lines.next_if(|(_, line)| dialect.continues_table(line)) {
            if !is_blank(line.1) {
                rows.push(line);
            }
        }
        dialect.read_rows(&rows, has_quotes, &mut page)?;
        page.close_table(dialect.name())?;
        if let Some(warning) = cut::check(text, &rows, dialect)? {
            page.warn(warning);
        }
        last = dialect;
    }
    preamble::read(&between, last, &mut page)?;
    let mut page = page.finish()?;
    let warnings = page.runs.iter().filter_map(|run| missing_nodes(&run.facts));
    page.warnings.extend(warnings);
    Ok(page)
}

/// Counts are checked only within a node, so a copy that stops between two nodes looks whole.
fn missing_nodes(facts: &RunFacts) -> Option<Warning> {
    let found = facts.nodes;
    let declared = facts.declared_nodes.filter(|&declared| declared > found)?;
    let message =
        format!("{declared} nodes are declared but the text has {found}: is the copy whole?");
    Some(Warning::new("nodes", message))
}

/// Nothing but space, separators or a rule.
fn is_blank(line: &str) -> bool {
    let is_mark = |c| {
        matches!(
            c,
            '|' | '-' | ':' | ';' | ',' | '"' | '=' | '+' | '─' | '━' | '═' | '┼'
        )
    };
    // From the end, where a row has a digit and no glyph to decode.
    line.chars().rev().all(|c| c.is_whitespace() || is_mark(c))
}

fn stray_row(line: usize) -> Error {
    damaged("this row has no header line (ID, Observed Processes, ...) directly above its table")
        .at_line(line)
}
