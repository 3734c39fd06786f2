//! The ways a table becomes lines of text, and how each splits into cells again.

use super::{Line, aligned, glued, is_blank, preamble};
use crate::base::error::Result;
use crate::input::parse::cells::RowCells;
use crate::input::parse::header::{Header, squeeze};
use crate::input::parse::label::{self, Label};
use crate::input::parse::page::PageBuilder;

/// A shorter line cannot hold the four titles, and a longer one is not worth searching.
const HEADER_BYTES: std::ops::Range<usize> = 20..4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// A browser's copy (tabs), MAQAO's CSV button or a spreadsheet.
    Delimited(u8),
    Markdown,
    /// Columns lined up with spaces, as by a text browser.
    Aligned,
    /// No separators at all.
    Glued,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Delimited(b'\t') => "tabs",
            Self::Delimited(_) => "csv",
            Self::Markdown => "markdown",
            Self::Aligned => "aligned",
            Self::Glued => "glued",
        }
    }

    /// If `line` is the header of a thread table: its dialect, with its titles left in `cells`.
    pub fn of_header<'a>(line: &'a str, cells: &mut RowCells<'a>) -> Option<Self> {
        if !HEADER_BYTES.contains(&line.len()) || !line.contains('(') {
            return None;
        }
        let letters = squeeze(line);
        if !["id", "processes", "threads", "times"]
            .iter()
            .all(|title| letters.contains(title))
        {
            return None;
        }
        let is_header =
            |cells: &RowCells| cells.len() > 1 && !matches!(Header::parse(cells), Ok(None));
        for dialect in [
            Self::Markdown,
            Self::Delimited(b'\t'),
            Self::Delimited(b';'),
            Self::Delimited(b','),
        ] {
            dialect.split(line, cells);
            if is_header(cells) {
                return Some(dialect);
            }
        }
        let is_spaced = aligned::split_titles(line, cells);
        if !cells.get(0).eq_ignore_ascii_case("id") || !is_header(cells) {
            return None;
        }
        Some(if is_spaced {
            Self::Aligned
        } else {
            Self::Glued
        })
    }

    /// Splits a line of a dialect that has separators.
    pub fn split<'a>(self, line: &'a str, cells: &mut RowCells<'a>) {
        if let Self::Delimited(delimiter) = self {
            cells.read_record(line, delimiter);
            return;
        }
        cells.clear();
        let line = line.trim();
        for cell in line.strip_prefix('|').unwrap_or(line).split('|') {
            cells.push(&preamble::unescape_markdown(cell));
        }
    }

    /// Whether `line`, coming after a header or a row, still belongs to the table.
    pub fn continues_table(self, line: &str) -> bool {
        let text = label::bare(line);
        if starts_as_thread(text) || is_blank(line) {
            return true;
        }
        if preamble::is_known(line) || Self::of_header(line, &mut RowCells::default()).is_some() {
            return false;
        }
        let is_tree_row = line.trim_start().starts_with(['○', '►', '▼', '▶']);
        let has_figures = text.contains(|c: char| c.is_ascii_digit());
        let has_cells = match self {
            Self::Delimited(delimiter) => {
                let mut cells = RowCells::default();
                cells.read_record(line, delimiter);
                cells
                    .iter()
                    .skip(1)
                    .any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
            }
            Self::Markdown => line.matches('|').count() >= 3,
            Self::Aligned | Self::Glued => false,
        };
        let starts = |word| label::after(text, word).is_some();
        let has_known_label = ["thread", "process", "node", "mpi", "omp", "average"]
            .into_iter()
            .any(starts);
        has_figures && (is_tree_row || has_known_label || has_cells)
    }

    /// Without `has_quotes`, no row is searched for any.
    pub fn read_rows(
        self,
        rows: &[Line<'_>],
        has_quotes: bool,
        page: &mut PageBuilder,
    ) -> Result<()> {
        if self == Self::Glued {
            return glued::read(rows, page);
        }
        let mut cells = RowCells::default();
        for &(number, line) in rows {
            match (self, page.header()) {
                (Self::Aligned, Some(header)) => {
                    aligned::split_row(line, header, &mut cells).map_err(|e| e.at_line(number))?;
                }
                (Self::Delimited(delimiter), _) if !has_quotes => cells.split(line, delimiter),
                _ => self.split(line, &mut cells),
            }
            page.row(&cells, number)?;
        }
        Ok(())
    }
}

fn starts_as_thread(label: &str) -> bool {
    let starts = |word: &[u8]| {
        label
            .as_bytes()
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    starts(b"mpi # ") || starts(b"thread ") || starts(b"omp # ")
}

/// Whether `line` is a row of a thread table, in any dialect.
pub(super) fn is_row(line: &str) -> bool {
    let text = label::bare(line);
    let end = text
        .find(['\t', '|', ';', ',', '+', '.', '"'])
        .unwrap_or(text.len());
    let first = text[..end].split("  ").next().unwrap_or("");
    let has_figures = text[first.len()..].contains(|c: char| c.is_ascii_digit());
    has_figures
        && matches!(
            label::parse(first),
            Label::Process { .. } | Label::Thread { .. }
        )
        || ["(TID ", "(PID "].iter().any(|id| text.contains(id)) && text.contains('#')
}
