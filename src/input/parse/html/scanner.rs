//! The fast path: one pass over MAQAO's own markup, with no tree. It accepts only well-nested
//! markup from a short list of elements, where an HTML parser has nothing to repair.

use super::markup::{self, Tag};
use super::{DIALECT, has_tree_class, locate, on_heading, on_parameter, on_title};
use crate::base::error::{Error, Result};
use crate::base::limits::HTML_DEPTH;
use crate::input::parse::cells::Cells;
use crate::input::parse::page::{Page, PageBuilder};
use memchr::{memchr, memchr_iter};

const LANES: usize = 16;

/// `None` hands the page over to the full parser.
pub(crate) fn scan(text: &str) -> Option<Result<Page>> {
    let mut scanner = Scanner { text, at: 0, page: PageBuilder::default(), fault: None };
    scanner.document()?;
    let result = scanner.fault.map_or_else(|| scanner.page.finish(), Err);
    Some(locate(result, text, |offset| offset))
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    page: PageBuilder,
    /// The first fault in the data. The scan goes on, since it counts only on markup that the
    /// scanner knows to the end.
    fault: Option<Error>,
}

/// The last two forms of the tag at each place in a row.
type Templates<'a> = Vec<[&'a [u8]; 2]>;

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    #[inline]
    fn eat(&mut self, literal: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(literal.as_bytes());
        self.at += if found { literal.len() } else { 0 };
        found
    }

    fn expect(&mut self, literal: &str) -> Option<()> {
        self.eat(literal).then_some(())
    }

    fn skip_space(&mut self) {
        self.at = self.text.len() - self.rest().trim_ascii_start().len();
    }

    fn tag(&mut self) -> Option<Tag<'a>> {
        let tag = markup::tag(self.rest())?;
        self.at += tag.len;
        Some(tag)
    }

    #[inline(always)]
    fn text_into(&mut self, out: &mut String) -> Option<()> {
        self.at += markup::text_into(out, self.rest())?;
        Some(())
    }

    fn text_until(&mut self, end: &str) -> Option<String> {
        let mut text = String::new();
        self.text_into(&mut text)?;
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
        while let Some(gap) = memchr(b'<', self.rest().as_bytes()) {
            self.at += gap;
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
                    self.spans_into(&mut heading, &mut Vec::new(), &mut 0)?;
                    self.expect("</h3>")?;
                    on_heading(&mut self.page, &heading);
                }
                "span" if self.eat("<b>") => {
                    let (key, value) = (self.text_until("</b>")?, self.text_until("</span>")?);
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
        for at in memchr_iter(b'<', rest.as_bytes()) {
            let after = &rest.as_bytes()[at + 1..];
            let named = |found: &[u8]| found.eq_ignore_ascii_case(name.as_bytes());
            if after.starts_with(b"!--") {
                return None;
            } else if after.starts_with(b"/") && after.get(1..=name.len()).is_some_and(named) {
                self.at += at;
                return self.tag().filter(|tag| tag.name == name).map(drop);
            }
        }
        None
    }

    fn table(&mut self) -> Option<()> {
        let (mut cells, mut templates) = (Cells::default(), Templates::new());
        self.skip_space();
        let has_body = self.eat("<tbody>");
        self.skip_space();
        let start = self.at;
        self.row(&mut cells, &mut Vec::new(), "<th", "</th>")?;
        self.attempt(|page| page.open_table(&cells, start).map(drop));
        loop {
            self.skip_space();
            let start = self.at;
            if self.rest().starts_with("</") {
                break;
            }
            self.row(&mut cells, &mut templates, "<td", "</td>")?;
            self.attempt(|page| page.row(&cells, start));
        }
        if has_body {
            self.expect("</tbody>")?;
        }
        self.attempt(|page| page.close_table(DIALECT));
        self.expect("</table>")
    }

    #[inline(always)]
    fn row(
        &mut self,
        cells: &mut Cells,
        templates: &mut Templates<'a>,
        open: &str,
        close: &str,
    ) -> Option<()> {
        cells.clear();
        let mut place = 0;
        self.opening("<tr", templates, &mut place)?;
        while !self.eat("</tr>") {
            self.opening(open, templates, &mut place)?;
            if !self.eat(close) {
                self.spans_into(cells.open_cell(), templates, &mut place)?;
                self.expect(close)?;
            }
            cells.close_cell();
        }
        Some(())
    }

    /// Appends text, some of it in spans, up to any other tag.
    #[inline(always)]
    fn spans_into(
        &mut self,
        out: &mut String,
        templates: &mut Templates<'a>,
        place: &mut usize,
    ) -> Option<()> {
        self.text_into(out)?;
        while self.text.as_bytes()[self.at..].starts_with(b"<s") {
            self.opening("<span", templates, place)?;
            self.text_into(out)?;
            self.expect("</span>")?;
            self.text_into(out)?;
        }
        Some(())
    }

    /// Skips the opening tag that begins with `start`.
    ///
    /// Tags are nine tenths of a page, and differ from the row above only in their digits. Since
    /// no digit changes where a tag ends, one that matches an earlier tag needs no lexing.
    #[inline(always)]
    fn opening(
        &mut self,
        start: &str,
        templates: &mut Templates<'a>,
        place: &mut usize,
    ) -> Option<()> {
        let rest = &self.text.as_bytes()[self.at..];
        if !rest.starts_with(start.as_bytes()) {
            return None;
        }
        if *place == templates.len() {
            templates.push([&[], &[]]);
        }
        let recent = &mut templates[*place];
        *place += 1;
        if !starts_alike(rest, recent[0]) {
            recent.swap(0, 1);
            if !starts_alike(rest, recent[0]) {
                let tag = markup::tag(self.rest()).filter(|tag| tag.name == &start[1..])?;
                recent[0] = &rest[..tag.len];
            }
        }
        self.at += recent[0].len();
        Some(())
    }
}

/// Whether `text` starts with `template`, taking any digit for any other.
#[inline(always)]
fn starts_alike(text: &[u8], template: &[u8]) -> bool {
    let Some(text) = text.get(..template.len()) else { return false };
    let (Some(text_end), Some(template_end)) = (text.last_chunk(), template.last_chunk()) else {
        return !template.is_empty() && text == template;
    };
    let mut alike = [0xff; LANES];
    compare(text_end, template_end, &mut alike);
    for (a, b) in text.as_chunks().0.iter().zip(template.as_chunks().0) {
        compare(a, b, &mut alike);
    }
    alike == [0xff; LANES]
}

/// Clears the lanes of `alike` where the blocks differ. With a fixed size and no branches, the
/// compiler turns this into a few vector instructions.
#[inline(always)]
fn compare(a: &[u8; LANES], b: &[u8; LANES], alike: &mut [u8; LANES]) {
    for lane in 0..LANES {
        let digits = a[lane].wrapping_sub(b'0').max(b[lane].wrapping_sub(b'0')) < 10;
        alike[lane] &= u8::from(digits | (a[lane] == b[lane])).wrapping_neg();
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
