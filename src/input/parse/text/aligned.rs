//! Tables lined up with spaces. Empty cells are blanks, so a row's kind says which it fills.

use crate::base::error::{Error, Result};
use crate::input::parse::cells::RowCells;
use crate::input::parse::header::{Header, role};
use crate::input::parse::label::{self, Label};
use regex::Regex;
use std::sync::LazyLock;

static TITLES: LazyLock<Regex> = LazyLock::new(|| {
    let titles = r"(?ix-u)
        ^\s*id | (observed\s)?(processes|threads) | time\(s\)
        | elapsed\stime\s\(s\) | active\stime\s\(%\)
        | start\s\(after\sprocess\)\s\(s\) | end\s\(before\sprocess\)\s\(s\)
        | maximum\stime\son\sthe\ssame\scpu\s\(s\)";
    Regex::new(titles).expect("a valid pattern")
});

/// Finds the titles in a header without separators, and says whether spaces stand between them.
pub(super) fn split_titles(line: &str, cells: &mut RowCells) -> bool {
    let line = line.replace(char::is_whitespace, " ");
    cells.clear();
    let mut seen = Vec::new();
    let mut end = 0;
    let mut is_spaced = false;
    for found in TITLES.find_iter(&line) {
        // A known title inside an unknown one, as in `GPU Threads`, is no column of its own.
        let role = role(found.as_str());
        if !seen.contains(&role) {
            is_spaced |= seen.len() == 1 && found.start() > end;
            push_unknown(cells, &line[end..found.start()]);
            cells.push(found.as_str());
            seen.push(role);
            end = found.end();
        }
    }
    push_unknown(cells, &line[end..]);
    is_spaced
}

/// Adds the titles that ovq does not know. Two spaces part them.
fn push_unknown(cells: &mut RowCells, text: &str) {
    for title in text.split("  ").filter(|title| !title.trim().is_empty()) {
        cells.push(title);
    }
}

fn is_figure(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_digit() || ".,-−%".contains(c))
}

/// How many of a row's first words are its label.
fn count_label_words(words: &[&str]) -> usize {
    if let Some(last) = words.iter().position(|word| word.ends_with([')', '+'])) {
        return last + 1;
    }
    if words
        .first()
        .is_some_and(|word| word.eq_ignore_ascii_case("average"))
    {
        return 1;
    }
    // The second word is an id or a host, even if it looks like a figure.
    let more_words = words.iter().skip(2).take_while(|word| !is_figure(word));
    2 + more_words.count()
}

pub(super) fn split_row(line: &str, header: &Header, cells: &mut RowCells) -> Result<()> {
    let words: Vec<&str> = label::bare(line).split_whitespace().collect();
    let label_len = count_label_words(&words);
    let (label, figures) = words.split_at(label_len.min(words.len()));
    let label = label.join(" ");
    let figures = figures.strip_prefix(&["+"]).unwrap_or(figures);
    place(&label, figures, header, cells)
}

/// Builds a row from its label and its figures, which fill the columns that its kind of row uses.
pub(super) fn place(
    label: &str,
    figures: &[&str],
    header: &Header,
    cells: &mut RowCells,
) -> Result<()> {
    let columns = match label::parse(label) {
        Label::Node(_) => vec![header.processes, header.threads, header.time],
        Label::Process { .. } => vec![header.threads, header.time],
        Label::Thread { .. } => columns_of_thread(header, figures.len())?,
        _ => vec![header.time],
    };
    cells.clear();
    for column in 0..header.titles.len() {
        let place = columns.iter().position(|&filled| filled == column);
        let figure = place.and_then(|place| figures.get(place)).unwrap_or(&"");
        cells.push(if column == header.label {
            label
        } else {
            figure
        });
    }
    Ok(())
}

/// The columns that a thread's row fills. Fails if so many `figures` could leave a known one empty.
fn columns_of_thread(header: &Header, figures: usize) -> Result<Vec<usize>> {
    let unused = [header.label, header.processes, header.threads];
    let mut columns: Vec<_> = (0..header.titles.len()).collect();
    columns.retain(|column| !unused.contains(column));
    let mut known = columns.clone();
    known.retain(|column| !header.unknown.contains(column));
    // Unknown columns may be blank, or several under what looks like one title.
    let fills_known_columns =
        columns.starts_with(&known) && columns.len() > known.len() && figures >= known.len();
    if figures != columns.len() && !fills_known_columns {
        let message = format!(
            "the row has {figures} figures for {} columns",
            columns.len()
        );
        return Err(Error::input(message)
            .with_hint("without separators a gap cannot be placed: give ovq topology.html"));
    }
    Ok(columns)
}
