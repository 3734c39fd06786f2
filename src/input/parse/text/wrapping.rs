//! Text that a converter has wrapped to a width.

use super::dialect::Dialect;
use super::{Lines, is_blank};
use crate::base::error::Error;
use crate::input::parse::cells::RowCells;
use crate::input::parse::header::Header;
use crate::input::parse::label::bare;
use crate::input::parse::launch::maqao_keys;
use std::iter::Peekable;

const MOST_HEADER_LINES: usize = 6;

/// If the header that begins with `first` goes on in the next lines: takes those, leaves all the
/// titles in `cells`, and returns the dialect.
pub(super) fn rejoin_header(
    first: &str,
    lines: &mut Peekable<Lines<'_>>,
    cells: &mut RowCells,
) -> Option<Dialect> {
    let mut whole = first.trim_end().to_owned();
    let mut ahead = lines.clone();
    let is_titles = |line: &str| !is_blank(line) && !line.contains(|c: char| c.is_ascii_digit());
    for _ in 0..MOST_HEADER_LINES {
        let Some((_, line)) = ahead.next_if(|(_, line)| is_titles(line)) else {
            break;
        };
        whole = format!("{whole} {}", line.trim());
    }
    if whole.len() == first.trim_end().len() {
        return None;
    }
    let mut titles = RowCells::default();
    let dialect = Dialect::of_header(&whole, &mut titles)?;
    if !Header::parse(&titles).ok()??.unknown.is_empty() {
        return None;
    }
    *lines = ahead;
    cells.clear();
    titles.iter().for_each(|title| cells.push(title));
    Some(dialect)
}

/// Whether one of MAQAO's keys begins at the end of `line` and ends in `next`.
pub(super) fn splits_key(line: &str, next: &str) -> bool {
    let line = line.trim_end();
    let next = next.trim_start();
    maqao_keys().any(|key| {
        key.match_indices(' ').any(|(offset, _)| {
            next.strip_prefix(&key[offset + 1..])
                .is_some_and(|rest| rest.starts_with(':'))
                && line.ends_with(&key[..offset])
        })
    })
}

/// The refusal of a table whose cells are wrapped, as where `Thread` and its id are on two lines.
pub(super) fn find_wrapped_cells(lines: Lines<'_>) -> Option<Error> {
    let mut before = "";
    for (number, line) in lines {
        let first = line.split_whitespace().next();
        let is_lone_id =
            first.is_some_and(|word| word.trim_end_matches('+').parse::<u32>().is_ok());
        let starts_label = ["Process  ", "Thread  "]
            .iter()
            .any(|word| bare(before).starts_with(word));
        if is_lone_id && starts_label {
            let error = Error::input("the table's cells are wrapped over several lines");
            return Some(error.at_line(number).with_hint("convert the page with a larger width, as by `w3m -dump -cols 300`, or give ovq topology.html"));
        }
        before = line;
    }
    None
}
