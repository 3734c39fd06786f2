//! The one reader for the tables of MAQAO's pages.
//!
//! Pages reach megabytes, and ovq needs only a few of their cells. So tables, rows and cells are
//! found by searching for their closing tags, which MAQAO always writes, and a cell is decoded only
//! when it is asked for. Tests hold the result equal to that of a full HTML parser.

mod cell;
mod references;
#[cfg(test)]
pub(super) mod tests;
mod titled;

pub(super) use cell::Cell;
pub(super) use references::References;
pub(super) use titled::TitledTable;

use super::html::markup;
use super::neighbours::Unusable;
use memchr::memmem::{self, Finder};
use std::sync::LazyLock;

pub(super) const CUT_SHORT: &str = "it is cut short";

static ROW_END: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("</tr>"));
static CELL_END: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("</t"));
static TREE_ID: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("id=\"_tr_"));

fn find(text: &str, mark: &str) -> Option<usize> {
    memmem::find(text.as_bytes(), mark.as_bytes())
}

fn rfind(text: &str, mark: &str) -> Option<usize> {
    memmem::rfind(text.as_bytes(), mark.as_bytes())
}

/// Fails if the page has lost its end, and perhaps some tables with it.
pub(super) fn check_whole(page: &str) -> Result<(), Unusable> {
    match rfind(page, "</html>") {
        Some(_) => Ok(()),
        None => Err(CUT_SHORT.into()),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    /// From its opening tag up to its closing tag.
    markup: &'a str,
}

impl<'a> Table<'a> {
    /// The table that `text` starts with.
    fn at_start_of(text: &'a str) -> Result<Self, Unusable> {
        let end = find(text, "</table>").ok_or(CUT_SHORT)?;
        Ok(Self {
            markup: &text[..end],
        })
    }

    /// The table whose opening tag holds the byte at `offset`.
    fn opened_at(page: &'a str, offset: usize) -> Result<Self, Unusable> {
        let start = rfind(&page[..offset], "<table").ok_or(CUT_SHORT)?;
        Self::at_start_of(&page[start..])
    }

    pub fn with_id(page: &'a str, id: &str) -> Result<Option<Self>, Unusable> {
        find(page, &format!("id=\"{id}\""))
            .map(|offset| Self::opened_at(page, offset))
            .transpose()
    }

    /// The last table whose rows fold like a tree.
    pub fn last_tree(page: &'a str) -> Result<Option<Self>, Unusable> {
        let classes = ["class=\"_treed_table", "class=\"_tree_table"];
        let offsets = classes.into_iter().filter_map(|class| rfind(page, class));
        offsets
            .max()
            .map(|offset| Self::opened_at(page, offset))
            .transpose()
    }

    /// The table that follows each heading with this text.
    pub fn under_headings(page: &'a str, heading: &str) -> Result<Vec<Self>, Unusable> {
        let heading = format!(">{heading}<");
        let finder = Finder::new(&heading);
        let mut tables = Vec::new();
        let mut rest = page;
        while let Some(offset) = finder.find(rest.as_bytes()) {
            let start = offset + find(&rest[offset..], "<table").ok_or(CUT_SHORT)?;
            let table = Self::at_start_of(&rest[start..])?;
            rest = &rest[start + table.markup.len()..];
            tables.push(table);
        }
        Ok(tables)
    }

    /// Its markup, without the closing tag.
    pub fn markup(self) -> &'a str {
        self.markup
    }

    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        rows_in(self.markup)
    }
}

/// Every row in `markup`, whichever table it is of.
pub(super) fn rows_in(markup: &str) -> impl Iterator<Item = Row<'_>> {
    let mut start = 0;
    ROW_END.find_iter(markup.as_bytes()).map(move |end| {
        let row = Row::new(&markup[start..end]);
        start = end + ROW_END.needle().len();
        row
    })
}

/// The rows in `markup` that hold `mark`. The other rows cost only a search.
pub(super) fn rows_with<'a>(mut markup: &'a str, mark: &str) -> impl Iterator<Item = Row<'a>> {
    let finder = Finder::new(mark);
    std::iter::from_fn(move || {
        let offset = finder.find(markup.as_bytes())?;
        let start = rfind(&markup[..offset], "<tr").unwrap_or(0);
        let end = offset + ROW_END.find(&markup.as_bytes()[offset..])?;
        let row = Row::new(&markup[start..end]);
        markup = &markup[end..];
        Some(row)
    })
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    /// From its opening tag up to its closing tag.
    markup: &'a str,
}

impl<'a> Row<'a> {
    /// `markup` ends with the row, but can begin with whatever stands before it.
    fn new(markup: &'a str) -> Self {
        let start = find_opening(markup, |letter| letter == b'r').unwrap_or(0);
        Self {
            markup: &markup[start..],
        }
    }

    /// How deep the row lies in its tree. A row at the top has depth 1, and an id like `_tr_7_12`.
    pub fn depth(self) -> usize {
        let bytes = self.markup.as_bytes();
        let Some(offset) = TREE_ID.find(bytes) else {
            return 1;
        };
        bytes[offset + TREE_ID.needle().len()..]
            .iter()
            .take_while(|byte| !matches!(byte, b'"' | b'-'))
            .filter(|&&byte| byte == b'_')
            .count()
    }

    /// The script that a double click on the row runs. No other attribute is ever read, because
    /// tooltips hold private paths.
    pub fn action(self) -> Option<&'a str> {
        let tag = &self.markup[..markup::tag_len(self.markup)];
        let (_, value) = tag.split_once("ondblclick=\"")?;
        value.split('"').next()
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        let markup = self.markup;
        let mut start = 0;
        CELL_END
            .find_iter(markup.as_bytes())
            .filter(move |&end| matches!(markup.as_bytes()[end + 3..], [b'd' | b'h', b'>', ..]))
            .map(move |end| {
                let cell = Cell::new(&markup[start..end]);
                start = end + "</td>".len();
                cell
            })
    }

    /// What follows `mark` up to the next tag, as it is written. This is much faster than decoding a
    /// cell, and enough for a number in a label.
    pub fn text_after(self, mark: &Finder<'_>) -> Option<&'a str> {
        let offset = mark.find(self.markup.as_bytes())?;
        Some(up_to_tag(&self.markup[offset + mark.needle().len()..]))
    }

    /// The text of its first cell.
    pub fn label(self) -> std::borrow::Cow<'a, str> {
        self.cells().next().map(Cell::text).unwrap_or_default()
    }
}

fn up_to_tag(text: &str) -> &str {
    let end = memchr::memchr(b'<', text.as_bytes());
    &text[..end.unwrap_or(text.len())]
}

/// Finds the first opening tag whose name is `t` and one more letter, such as `<tr>` or `<td>`.
fn find_opening(markup: &str, is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let bytes = markup.as_bytes();
    memchr::memchr_iter(b'<', bytes).find(|&offset| match bytes[offset + 1..] {
        [b't', letter, next, ..] => {
            is_wanted(letter) && (next == b'>' || next.is_ascii_whitespace())
        }
        _ => false,
    })
}
