//! The fast path: one pass over MAQAO's own markup, with no tree. It accepts only well-nested
//! markup from a short list of elements, where an HTML parser has nothing to repair.

use super::markup::{self, Tag};
use super::rows::{self, Rows};
use super::{DIALECT, has_tree_class, locate, on_heading, on_parameter, on_title};
use crate::base::error::{Error, Result};
use crate::base::limits::HTML_DEPTH;
use crate::input::parse::cells::RowCells;
use crate::input::parse::page::{Page, PageBuilder};
use memchr::{memchr, memchr_iter};

/// `None` hands the page over to the full parser.
pub(crate) fn scan(text: &str) -> Option<Result<Page>> {
    let mut scanner = Scanner {
        text,
        offset: 0,
        page: PageBuilder::default(),
        fault: None,
    };
    scanner.document()?;
    let result = scanner.fault.map_or_else(|| scanner.page.finish(), Err);
    Some(locate(result, text, |offset| offset))
}

struct Scanner<'a> {
    text: &'a str,
    offset: usize,
    page: PageBuilder,
    /// The first fault in the data. The scan goes on, since it counts only on markup that the
    /// scanner knows to the end.
    fault: Option<Error>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    #[inline]
    fn eat(&mut self, literal: &str) -> bool {
        let found = self.bytes().starts_with(literal.as_bytes());
        self.offset += if found { literal.len() } else { 0 };
        found
    }

    fn expect(&mut self, literal: &str) -> Option<()> {
        self.eat(literal).then_some(())
    }

    fn skip_space(&mut self) {
        self.resume_at(self.rest().trim_ascii_start());
    }

    fn tag(&mut self) -> Option<Tag<'a>> {
        let tag = markup::tag(self.rest())?;
        self.offset += tag.len;
        Some(tag)
    }

    /// Moves on to `rest`, which ends where the page does.
    fn resume_at(&mut self, rest: &str) {
        self.offset = self.text.len() - rest.len();
    }

    fn text_until(&mut self, end: &str) -> Option<String> {
        let mut text = String::new();
        self.resume_at(markup::text_into(&mut text, self.rest())?);
        self.expect(end).map(|()| text)
    }

    /// Runs `step` unless an earlier one has failed.
    fn attempt(&mut self, step: impl FnOnce(&mut PageBuilder) -> Result<()>) {
        if self.fault.is_none() {
            self.fault = step(&mut self.page).err();
        }
    }

    fn document(&mut self) -> Option<()> {
        self.eat("<!DOCTYPE html>");
        let mut open: Vec<&str> = Vec::new();
        while let Some(gap) = memchr(b'<', self.bytes()) {
            self.offset += gap;
            let tag = self.tag()?;
            if tag.closing {
                open.pop().filter(|name| *name == tag.name)?;
                continue;
            }
            if !may_contain(open.last().copied().unwrap_or(""), tag.name)
                || open.len() > HTML_DEPTH / 4
            {
                return None;
            }
            match tag.name {
                "meta" | "link" | "img" | "input" | "br" | "hr" => {}
                "script" | "style" => self.raw_text(tag.name)?,
                "title" => {
                    let title = self.text_until("</title>")?;
                    on_title(&mut self.page, &title);
                }
                "h3" => {
                    let mut heading = String::new();
                    let append = |text| markup::text_into(&mut heading, text);
                    self.resume_at(markup::each_text(self.rest(), append)?);
                    self.expect("</h3>")?;
                    on_heading(&mut self.page, &heading);
                }
                "span" if self.eat("<b>") => {
                    let key = self.text_until("</b>")?;
                    let value = self.text_until("</span>")?;
                    on_parameter(&mut self.page, &key, &value);
                }
                "table" if tag.class.contains('&') => return None,
                "table" if has_tree_class(tag.class) => self.table()?,
                "html" | "head" | "body" | "div" | "span" | "ul" | "li" | "a" | "label"
                | "select" | "option" | "table" | "tbody" | "tr" | "td" => open.push(tag.name),
                _ => return None,
            }
        }
        Some(())
    }

    /// Skips a script or a style sheet. `<!--` changes where a script ends.
    fn raw_text(&mut self, name: &str) -> Option<()> {
        let rest = self.rest();
        for offset in memchr_iter(b'<', rest.as_bytes()) {
            let after = &rest.as_bytes()[offset + 1..];
            let named = |found: &[u8]| found.eq_ignore_ascii_case(name.as_bytes());
            if after.starts_with(b"!--") {
                return None;
            } else if after.starts_with(b"/") && after.get(1..=name.len()).is_some_and(named) {
                self.offset += offset;
                return self.tag().filter(|tag| tag.name == name).map(drop);
            }
        }
        None
    }

    fn table(&mut self) -> Option<()> {
        let mut cells = RowCells::default();
        let mut rows = Rows::default();
        self.skip_space();
        let has_body = self.eat("<tbody>");
        self.skip_space();
        let start = self.offset;
        self.resume_at(rows::titles(self.rest(), &mut cells)?);
        self.attempt(|page| page.open_table(&cells, start).map(drop));
        loop {
            self.skip_space();
            let start = self.offset;
            if self.rest().starts_with("</") {
                break;
            }
            self.resume_at(rows.read(self.rest(), &mut cells)?);
            self.attempt(|page| page.row(&cells, start));
        }
        if has_body {
            self.expect("</tbody>")?;
        }
        self.attempt(|page| page.close_table(DIALECT));
        self.expect("</table>")
    }
}

/// Where HTML would move or drop an element, the scanner does not follow.
fn may_contain(parent: &str, child: &str) -> bool {
    match (parent, child) {
        ("table", "tbody" | "tr") | ("tbody", "tr") | ("tr", "td") | ("select", "option") => true,
        ("table" | "tbody" | "tr" | "select" | "option", _) => false,
        (_, child) => !matches!(child, "tbody" | "tr" | "td" | "option"),
    }
}
