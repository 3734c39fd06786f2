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
    let (mut end, mut spaced) = (0, false);
    let push_unknown = |cells: &mut RowCells, text: &str| {
        text.split("  ")
            .filter(|title| !title.trim().is_empty())
            .for_each(|title| cells.push(title));
    };
    for found in TITLES.find_iter(&line) {
        // A known title inside an unknown one, as in `GPU Threads`, is no column of its own.
        let role = role(found.as_str());
        if !seen.contains(&role) {
            spaced |= seen.len() == 1 && found.start() > end;
            push_unknown(cells, &line[end..found.start()]);
            cells.push(found.as_str());
            seen.push(role);
            end = found.end();
        }
    }
    push_unknown(cells, &line[end..]);
    spaced
}

pub(super) fn split_row(line: &str, header: &Header, cells: &mut RowCells) -> Result<()> {
    let words: Vec<&str> = label::bare(line).split_whitespace().collect();
    let is_figure = |word: &&str| {
        word.chars()
            .all(|c| c.is_ascii_digit() || ".,-−%".contains(c))
    };
    let label_len = match words.iter().position(|word| word.ends_with([')', '+'])) {
        Some(last) => last + 1,
        None if words
            .first()
            .is_some_and(|word| word.eq_ignore_ascii_case("average")) =>
        {
            1
        }
        None => {
            2 + words
                .iter()
                .skip(2)
                .take_while(|word| !is_figure(word))
                .count()
        }
    };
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
    let counts = [header.label, header.processes, header.threads];
    let columns: Vec<usize> = match label::parse(label) {
        Label::Node(_) => vec![header.processes, header.threads, header.time],
        Label::Process { .. } => vec![header.threads, header.time],
        Label::Thread { .. } => {
            let all: Vec<_> = (0..header.titles.len())
                .filter(|at| !counts.contains(at))
                .collect();
            let known: Vec<_> = all
                .iter()
                .copied()
                .filter(|at| !header.unknown.contains(at))
                .collect();
            // Unknown columns may be blank, or several under what looks like one title.
            let known_first =
                all.starts_with(&known) && all.len() > known.len() && figures.len() >= known.len();
            if figures.len() != all.len() && !known_first {
                let (found, wanted) = (figures.len(), all.len());
                return Err(Error::input(format!(
                    "the row has {found} figures for {wanted} columns"
                ))
                .with_hint("without separators a gap cannot be placed: give ovq topology.html"));
            }
            all
        }
        _ => vec![header.time],
    };
    cells.clear();
    for at in 0..header.titles.len() {
        let figure = columns
            .iter()
            .position(|column| *column == at)
            .and_then(|nth| figures.get(nth));
        cells.push(if at == header.label {
            label
        } else {
            figure.unwrap_or(&"")
        });
    }
    Ok(())
}
