//! The lines between tables: titles, headings and parameters among menus and notes.

use super::dialect::{Dialect, is_row};
use super::{Line, is_blank, parameters, stray_row, wrapping};
use crate::base::error::Result;
use crate::input::parse::assemble::damaged;
use crate::input::parse::cells::RowCells;
use crate::input::parse::launch::RUN_DIRECTORY;
use crate::input::parse::page::{PageBuilder, heading_name, title_name};
use std::borrow::Cow;

/// A line without the marks that Markdown and spreadsheets put around it.
pub(super) fn undecorated(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || "#*\";,\u{feff}".contains(c))
}

pub(super) fn is_page_heading(line: &str) -> bool {
    let mut words = line.split_whitespace();
    ["software", "topology"]
        .iter()
        .all(|word| words.next().is_some_and(|w| w.eq_ignore_ascii_case(word)))
        && words.next().is_none()
}

/// Whether `line` belongs above a table, however much it looks like a row.
pub(super) fn is_known(line: &str) -> bool {
    let line = undecorated(line);
    title_name(line).is_some() || heading_name(line).is_some() || parameters::starts_with_key(line)
}

pub(super) fn unescape_markdown(text: &str) -> Cow<'_, str> {
    if !text.contains(['\\', '*']) {
        return text.into();
    }
    let text = text.replace("**", "");
    let mut characters = text.chars().peekable();
    let mut plain = String::new();
    while let Some(character) = characters.next() {
        if character == '\\' {
            let escaped = characters.next_if(char::is_ascii_punctuation);
            plain.push(escaped.unwrap_or(character));
        } else {
            plain.push(character);
        }
    }
    plain.into()
}

/// The line as the page had it, before a table in `dialect` was saved with it.
fn restore(line: &str, dialect: Dialect) -> String {
    let line = match dialect {
        Dialect::Delimited(delimiter)
            if line.starts_with(['"', delimiter.into()])
                || line.ends_with(char::from(delimiter)) =>
        {
            let mut cells = RowCells::default();
            dialect.split(line, &mut cells);
            let cells: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).collect();
            cells.join(&char::from(delimiter).to_string()).into()
        }
        // A converter makes a table of one cell around the parameters.
        Dialect::Markdown if line.starts_with("| **") => {
            unescape_markdown(line[1..].trim_end().trim_end_matches('|'))
        }
        _ if dialect == Dialect::Markdown || line.starts_with("**") => unescape_markdown(line),
        _ => line.into(),
    };
    if line
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~') && byte != b'[')
    {
        return line.into_owned();
    }
    line.replace(char::is_whitespace, " ")
        .replace("[Download table as CSV]", "")
}

pub(super) fn read(lines: &[Line<'_>], dialect: Dialect, page: &mut PageBuilder) -> Result<()> {
    let mut block = Block::default();
    let mut lines = lines
        .iter()
        .map(|&(number, line)| (number, restore(line, dialect)))
        .peekable();
    while let Some((number, mut line)) = lines.next() {
        let mut last = line.clone();
        while let Some((_, next)) = lines.next_if(|(_, next)| wrapping::splits_key(&last, next)) {
            line.truncate(line.trim_end().len());
            line.push(' ');
            line.push_str(next.trim_start());
            last = next;
        }
        let bare = undecorated(&line);
        let title = title_name(bare);
        if title.is_some() || is_page_heading(bare) {
            block.end(page);
            if page.has_parameters() {
                return Err(
                    damaged("the report above this line has its parameters but no table")
                        .at_line(number),
                );
            }
            if title.is_some() || page.has_tables() {
                page.title(title);
            }
        } else if let Some(name) = heading_name(bare) {
            block.end(page);
            page.heading(name);
        } else {
            let had_parameters = block.take(line.trim());
            if !had_parameters && is_row(&line) {
                return Err(stray_row(number));
            }
        }
    }
    block.end(page);
    Ok(())
}

/// The parameters of one run, which may span lines.
#[derive(Default)]
struct Block {
    pairs: Vec<(String, String)>,
    /// MAQAO lists environment variables after the run directory.
    in_environment: bool,
    /// The lines without a key since the last parameter. They are the wrapped middle of its value
    /// if a key follows, and `None` once a blank line has ended the block.
    since_last: Option<String>,
}

impl Block {
    /// Takes the parameters on `line`, if it has any.
    fn take(&mut self, line: &str) -> bool {
        let (lead, pairs) = parameters::split(line, self.in_environment);
        if pairs.is_empty() {
            if is_blank(line) {
                self.since_last = None;
            } else if let Some(words) = &mut self.since_last {
                words.push(' ');
                words.push_str(line);
            }
            return false;
        }
        if !lead.is_empty() {
            let (Some(words), Some((_, value))) = (&self.since_last, self.pairs.last_mut()) else {
                return false;
            };
            *value = format!("{value}{words} {lead}");
        }
        self.since_last = Some(String::new());
        self.in_environment |= pairs.iter().any(|(key, _)| key == RUN_DIRECTORY);
        self.pairs.extend(
            pairs
                .into_iter()
                .map(|(key, value)| (key, value.to_owned())),
        );
        true
    }

    fn end(&mut self, page: &mut PageBuilder) {
        for (key, value) in std::mem::take(self).pairs {
            page.parameter(&key, &value);
        }
    }
}
