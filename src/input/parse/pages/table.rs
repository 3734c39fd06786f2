//! The tables of a page, found by their titles. A cell is decoded only when it is asked for, and
//! the attributes of a tag never are: tooltips hold private paths.

use crate::input::parse::html::markup;
use crate::input::parse::neighbours::{Unusable, seconds};
use crate::input::parse::number;
use memchr::memmem::{self, Finder};
use std::sync::LazyLock;

const CUT: &str = "it is cut short";

pub(super) struct Table<'a> {
    pub titles: Vec<String>,
    body: &'a str,
}

pub(super) struct Row<'a> {
    /// From its opening tag to before its closing one.
    markup: &'a str,
}

/// A cell with its opening tag, and whatever comes before that.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a>(&'a str);

/// The pieces of `text` that end before each `mark`.
fn before_each<'a>(text: &'a str, mark: &'static Finder<'static>) -> impl Iterator<Item = &'a str> {
    let mut start = 0;
    mark.find_iter(text.as_bytes()).map(move |end| {
        let piece = &text[start..end];
        start = end + mark.needle().len();
        piece
    })
}

/// The tables whose titles begin with `first`.
pub(super) fn tables<'a>(page: &'a str, first: &[&str]) -> Result<Vec<Table<'a>>, Unusable> {
    if memmem::rfind(page.as_bytes(), b"</html>").is_none() {
        return Err(CUT.into());
    }
    let starts: Vec<_> = memmem::find_iter(page.as_bytes(), "<table")
        .chain([page.len()])
        .collect();
    let mut found = Vec::new();
    for table in starts.windows(2).map(|bounds| &page[bounds[0]..bounds[1]]) {
        let Some((markup, body)) = table.split_once("</tr>") else {
            continue;
        };
        let header = Row { markup };
        if header
            .cells()
            .map(Cell::text)
            .take(first.len())
            .eq(first.iter().copied())
        {
            let end = memmem::rfind(body.as_bytes(), b"</table>").ok_or(CUT)?;
            let titles = header.cells().map(Cell::text).collect();
            found.push(Table {
                titles,
                body: &body[..end],
            });
        }
    }
    Ok(found)
}

/// Where the last tree table of a `page` is.
pub(in crate::input::parse) fn last_tree(page: &str) -> Option<usize> {
    let classes = ["class=\"_treed_table", "class=\"_tree_table"];
    classes
        .into_iter()
        .filter_map(|class| memmem::rfind(page.as_bytes(), class.as_bytes()))
        .max()
}

/// The first such table.
pub(super) fn table<'a>(page: &'a str, first: &[&str]) -> Result<Table<'a>, Unusable> {
    let table = tables(page, first)?.into_iter().next();
    table.ok_or_else(|| format!("it has no table that begins with `{}`", first.join("`, `")))
}

impl<'a> Table<'a> {
    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        static ROW_END: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("</tr>"));
        before_each(self.body, &ROW_END).map(|markup| Row { markup })
    }

    /// Puts the cells of `row` in `cells`, if it has one for each title.
    pub fn read(&self, row: &Row<'a>, cells: &mut Vec<Cell<'a>>) -> Result<(), Unusable> {
        cells.clear();
        cells.extend(row.cells());
        if cells.len() == self.titles.len() {
            Ok(())
        } else {
            Err("a row has other cells than the header".into())
        }
    }

    pub fn column(&self, titles: &[&str]) -> Option<usize> {
        self.titles
            .iter()
            .position(|title| titles.contains(&title.as_str()))
    }

    /// The column that each run has, under the first of these `starts` that a title begins with.
    pub fn columns_of_runs(&self, starts: &[&str]) -> Vec<usize> {
        let under = |start: &&str| {
            let begins = |title: &String| {
                title
                    .get(..start.len())
                    .is_some_and(|own| own.eq_ignore_ascii_case(start))
                    && !title.starts_with("Coverage Excluding Loops")
            };
            Vec::from_iter((0..self.titles.len()).filter(|&at| begins(&self.titles[at])))
        };
        starts
            .iter()
            .map(under)
            .find(|columns| !columns.is_empty())
            .unwrap_or_default()
    }
}

impl<'a> Row<'a> {
    /// 1 for a row at the top of its tree, whose id is as `_tr_7_12`.
    pub fn depth(&self) -> usize {
        let id = self
            .markup
            .split_once("id=\"_tr_")
            .and_then(|(_, rest)| rest.split(['"', '-']).next());
        id.map_or(1, |id| id.matches('_').count())
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'a>> + use<'a> {
        static CELL_END: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("</t"));
        before_each(self.markup, &CELL_END).map(Cell)
    }
}

impl Cell<'_> {
    pub fn text(self) -> String {
        let start = self
            .0
            .find("<td")
            .or_else(|| self.0.find("<th"))
            .unwrap_or(self.0.len());
        text_of(after_tag(&self.0[start..]))
    }

    /// `None` if it is empty or `NA`.
    pub fn figure(self) -> Result<Option<f64>, Unusable> {
        let last_text = self.0.as_bytes().rsplit(|&byte| byte == b'>').next();
        if let Some(plain) = last_text.and_then(number::plain) {
            return Ok(Some(plain));
        }
        match self.text() {
            text if number::is_missing(&text) => Ok(None),
            text => seconds(&text)
                .map(|figure| Some(figure + 0.0))
                .ok_or("a figure is not a valid number".into()),
        }
    }
}

/// What follows the tag that `text` starts with. A `>` in quotes does not end it.
fn after_tag(mut text: &str) -> &str {
    while let Some(at) = memchr::memchr2(b'>', b'"', text.as_bytes()) {
        let rest = &text[at + 1..];
        if text.as_bytes()[at] == b'>' {
            return rest;
        }
        text = memchr::memchr(b'"', rest.as_bytes()).map_or("", |end| &rest[end + 1..]);
    }
    ""
}

/// The text of a cell's content, without the tree's buttons. Some pages do not escape names, so
/// only MAQAO's own tags are tags.
pub(in crate::input::parse) fn text_of(mut content: &str) -> String {
    const TAGS: [&str; 6] = ["<span ", "<span>", "</span>", "<br>", "<br/>", "<br />"];
    const BUTTONS: [char; 5] = ['►', '▼', '○', '+', '–'];
    let (mut text, mut span_start) = (String::new(), 0);
    while let Some(at) = memchr::memchr2(b'<', b'&', content.as_bytes()) {
        text.push_str(&content[..at]);
        content = &content[at..];
        match TAGS.into_iter().find(|tag| content.starts_with(tag)) {
            Some("</span>") if text[span_start..].strip_prefix(BUTTONS) == Some("") => {
                text.truncate(span_start)
            }
            Some("</span>") => {}
            Some("<span " | "<span>") => span_start = text.len(),
            Some(_) => text.push(' '),
            None => {
                let (character, len) =
                    markup::entity(content).unwrap_or((content.as_bytes()[0].into(), 1));
                text.push(character);
                content = &content[len..];
                continue;
            }
        }
        content = after_tag(content);
    }
    text.push_str(content);
    text.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_loses_its_buttons_and_its_tooltip() {
        let cell = r#"<span x="1">&#x25BA;</span><span title="/home/a<br>b">f&lt;int&gt;</span><span>+</span>"#;
        assert_eq!(text_of(cell), "f<int>");
        assert_eq!(
            text_of("std::span<int>& operator+<br/>x"),
            "std::span<int>& operator+ x"
        );
    }

    #[test]
    fn a_table_is_found_by_its_first_titles_and_must_be_whole() {
        let page = "<table><tr><th>A</th></tr></table><table><tr><th t=\"a>b\">ID</th><th>T</th></tr>\
            <tr id=\"_tr_1_2_3\"><td>x</td><td>1.66 E3</td></tr></table></html>";
        let row = table(page, &["ID", "T"])
            .expect("a table")
            .rows()
            .next()
            .expect("a row");
        assert_eq!(
            (row.depth(), row.cells().last().map(Cell::figure)),
            (2, Some(Ok(Some(1660.0))))
        );
        assert!(table(&page.replace("</html>", ""), &["ID"]).is_err());
    }
}
