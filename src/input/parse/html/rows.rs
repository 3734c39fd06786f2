//! The scanner's inner loop: a table row to its cells. Each function returns the text after what it
//! has read, or `None` for markup that the scanner does not know.
//!
//! Most rows differ from one just above them only in their digits. No digit changes where a tag
//! ends, so such a row has its texts at the same places, and needs no lexing.

use super::markup;
use crate::input::parse::cells::RowCells;
use std::ops::Range;

const SHAPES_KEPT: usize = 6;
const ROW_END: &str = "</tr>";

/// Reads the rows of one table.
#[derive(Default)]
pub(super) struct Rows {
    /// The latest first.
    shapes: Vec<Shape>,
}

/// What the rows that differ only in their digits have in common.
struct Shape {
    /// Such a row, with zeros for its digits.
    pattern: Vec<u8>,
    /// The most that a row's byte can be when XORed with the pattern's: 9 at a digit, else 0.
    slack: Vec<u8>,
    cells: Vec<Content>,
}

enum Content {
    Verbatim(Range<usize>),
    /// The texts between its spans.
    Joined(Vec<Text>),
}

enum Text {
    Verbatim(Range<usize>),
    /// With character references.
    Escaped {
        start: usize,
    },
}

pub(super) fn titles<'a>(text: &'a str, cells: &mut RowCells<'a>) -> Option<&'a str> {
    Shape::lex(text, "<th", "</th>")?.read(text, cells)
}

impl Rows {
    pub fn read<'a>(&mut self, text: &'a str, cells: &mut RowCells<'a>) -> Option<&'a str> {
        match self
            .shapes
            .iter()
            .position(|shape| shape.fits(text.as_bytes()))
        {
            Some(0) => {}
            Some(age) => self.shapes[..=age].rotate_right(1),
            None => {
                self.shapes.truncate(SHAPES_KEPT - 1);
                self.shapes.insert(0, Shape::lex(text, "<td", "</td>")?);
            }
        }
        self.shapes[0].read(text, cells)
    }
}

impl Shape {
    /// Lexes the row that `text` starts with.
    #[inline(always)]
    fn lex(text: &str, open: &str, close: &str) -> Option<Self> {
        let mut cells = Vec::with_capacity(16);
        let mut rest = markup::after_opening(text, "<tr")?;
        while !rest.starts_with(ROW_END) {
            let (content, after) = Content::lex(markup::after_opening(rest, open)?, text)?;
            cells.push(content);
            rest = after.strip_prefix(close)?;
        }
        let row = &text.as_bytes()[..place(rest, text) + ROW_END.len()];
        let slack: Vec<_> = row
            .iter()
            .map(|byte| 9 * u8::from(byte.is_ascii_digit()))
            .collect();
        let zeroed = |&byte: &u8| if byte.is_ascii_digit() { b'0' } else { byte };
        Some(Self {
            pattern: row.iter().map(zeroed).collect(),
            slack,
            cells,
        })
    }

    /// Whether `text` starts with a row of this shape. With no branches in the loop, the compiler
    /// turns it into vector instructions.
    fn fits(&self, text: &[u8]) -> bool {
        let row = text
            .get(..self.pattern.len())
            .filter(|row| row.ends_with(ROW_END.as_bytes()));
        let Some(row) = row else { return false };
        let mut excess = 0;
        for ((byte, expected), &slack) in row.iter().zip(&self.pattern).zip(&self.slack) {
            excess |= (byte ^ expected).saturating_sub(slack);
        }
        excess == 0
    }

    /// `text` must fit.
    fn read<'a>(&self, text: &'a str, cells: &mut RowCells<'a>) -> Option<&'a str> {
        cells.begin(text);
        for content in &self.cells {
            match content {
                Content::Verbatim(range) => cells.push_verbatim(range.clone()),
                Content::Joined(texts) => cells.build(|cell| join(texts, text, cell))?,
            }
        }
        text.get(self.pattern.len()..)
    }
}

impl Content {
    /// Lexes what `text` starts with, which is a cell's content in the row that `row` starts with.
    #[inline(always)]
    fn lex<'a>(text: &'a str, row: &str) -> Option<(Self, &'a str)> {
        let (_, after) = markup::split_verbatim(text)?;
        if after.starts_with("</") {
            return Some((Self::Verbatim(place(text, row)..place(after, row)), after));
        }
        let mut texts = Vec::new();
        let rest = markup::each_text(text, |text| {
            let start = place(text, row);
            let (verbatim, after) = markup::split_verbatim(text)?;
            if !after.starts_with('<') {
                texts.push(Text::Escaped { start });
            } else if !verbatim.is_empty() {
                texts.push(Text::Verbatim(start..place(after, row)));
            }
            after.get(after.bytes().position(|byte| byte == b'<')?..)
        })?;
        Some((Self::Joined(texts), rest))
    }
}

fn join(texts: &[Text], row: &str, cell: &mut String) -> Option<()> {
    for text in texts {
        match text {
            Text::Verbatim(range) => cell.push_str(row.get(range.clone())?),
            Text::Escaped { start } => markup::text_into(cell, row.get(*start..)?).map(drop)?,
        }
    }
    Some(())
}

/// Where `rest` begins in `whole`, which ends with it.
fn place(rest: &str, whole: &str) -> usize {
    whole.len() - rest.len()
}
