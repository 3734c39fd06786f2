//! The page as text. A header line decides the dialect of the rows below it; the lines between
//! tables hold titles, headings and parameters.

mod aligned;
mod dialect;
mod glued;
mod parameters;
mod preamble;

use super::assemble::damaged;
use super::cells::Cells;
use super::label::{self, Label};
use super::page::{Page, PageBuilder, title_name};
use crate::base::error::{Error, Result, Warning};
use dialect::Dialect;

/// A line and its number.
type Line<'a> = (usize, &'a str);

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines)
}

pub(super) fn resembles_report(text: &str) -> bool {
    lines(text).any(|(_, line)| {
        let line = preamble::undecorated(line);
        title_name(line).is_some()
            || preamble::is_page_heading(line)
            || Dialect::of_header(line, &mut Cells::default()).is_some()
            || line.starts_with(['►', '▼'])
                && matches!(label::parse(first_cell(line)), Label::Node(_))
    })
}

fn first_cell(line: &str) -> &str {
    line.split(['\t', '+']).next().unwrap_or(line)
}

pub(super) fn read(text: &str) -> Result<Page> {
    let mut page = PageBuilder::default();
    let mut cells = Cells::default();
    let mut between = Vec::new();
    let mut last = Dialect::Delimited(b'\t');
    let mut lines = lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        let Some(dialect) = Dialect::of_header(line, &mut cells) else {
            between.push((number, line));
            continue;
        };
        preamble::read(&std::mem::take(&mut between), dialect, &mut page)?;
        page.open_table(&cells, number).map(drop)?;
        let mut rows = Vec::new();
        while let Some(line) = lines.next_if(|(_, line)| dialect.continues_table(line)) {
            rows.extend(Some(line).filter(|(_, line)| !is_blank(line)));
        }
        dialect.read_rows(&rows, &mut page)?;
        page.close_table(dialect.name())?;
        check_last_number(text, &rows, dialect)?;
        last = dialect;
    }
    preamble::read(&between, last, &mut page)?;
    let mut page = page.finish()?;
    // Rows vouch for each other only within a node, so a copy that stops between nodes looks whole.
    for facts in page.runs.iter().map(|run| &run.facts) {
        if let Some(declared) = facts.declared_nodes.filter(|&declared| declared > facts.nodes) {
            let found = facts.nodes;
            let message = format!(
                "{declared} nodes are declared but the text has {found}: is the copy whole?"
            );
            page.warnings.push(Warning::new("nodes", message));
        }
    }
    Ok(page)
}

/// Nothing but space, separators or a rule.
fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || "|-:;,\"=+─━═┼".contains(c))
}

/// A text that stops inside its last number passes every count. It shows where no line break
/// follows and that number alone has lost a decimal.
fn check_last_number(text: &str, rows: &[Line<'_>], dialect: Dialect) -> Result<()> {
    let two_decimals =
        |(_, row): &Line<'_>| matches!(row.trim_end().as_bytes(), [.., b'.' | b',', _, _]);
    match rows.split_last() {
        Some((last @ (number, row), others))
            if row.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end
                && row.ends_with(|c: char| c.is_ascii_digit() || c == '.')
                && dialect != Dialect::Delimited(b',')
                && others.len() >= 8
                && !two_decimals(last)
                && others.iter().all(two_decimals) =>
        {
            Err(Error::input("the text seems to stop inside its last number")
                .with_hint("copy the report again, or end the line if the number is whole")
                .at_line(*number))
        }
        _ => Ok(()),
    }
}

fn stray_row(line: usize) -> Error {
    damaged("this row has no header line (ID, Observed Processes, ...) directly above its table")
        .at_line(line)
}
