//! The text and the number in a table's cell.

use super::find_opening;
use crate::input::parse::html::markup;
use crate::input::parse::neighbours::{Unusable, seconds};
use crate::input::parse::number;
use foldhash::HashSet;
use std::borrow::Cow;

/// The glyphs that fold and unfold a tree's rows. Each stands alone in a span.
const BUTTONS: [char; 5] = ['►', '▼', '○', '+', '–'];
const LINE_BREAKS: [&str; 2] = ["br", "hr"];
/// An icon has no closing tag, so it is known by how MAQAO begins it.
const ICON: &str = "<img style=\"";

#[derive(Clone, Copy)]
pub(in crate::input::parse) struct Cell<'a> {
    /// Up to its closing tag. It can begin with whatever stands before the opening tag.
    markup: &'a str,
}

impl<'a> Cell<'a> {
    pub(super) fn new(markup: &'a str) -> Self {
        Self { markup }
    }

    /// Its text on one line, without the tree's buttons.
    pub fn text(self) -> Cow<'a, str> {
        decode(self.content(), " ")
    }

    /// Its text, with a line break for each `<br>` and `<hr>`.
    pub fn lines(self) -> Cow<'a, str> {
        decode(self.content(), "\n")
    }

    /// `None` if the cell is empty, or says `NA` or `nan`.
    pub fn figure(self) -> Result<Option<f64>, Unusable> {
        let after_last_tag = self.markup.as_bytes().rsplit(|&byte| byte == b'>').next();
        if let Some(plain) = after_last_tag.and_then(number::plain) {
            return Ok(Some(plain));
        }
        let text = self.text();
        if number::is_missing(&text) {
            return Ok(None);
        }
        let figure = seconds(&text).ok_or("a figure is not a valid number")?;
        // Adding zero turns `-0.00` into 0.
        Ok(Some(figure + 0.0))
    }

    fn content(self) -> &'a str {
        let start = find_opening(self.markup, |letter| matches!(letter, b'd' | b'h'));
        start.map_or("", |start| after_tag(&self.markup[start..]))
    }
}

fn after_tag(text: &str) -> &str {
    &text[markup::tag_len(text)..]
}

/// The text of a cell's `content`.
///
/// Some pages do not escape names such as `Vector<b>`. So what looks like an opening tag is one only
/// if the cell also closes it.
fn decode<'a>(content: &'a str, line_break: &'static str) -> Cow<'a, str> {
    let mut text = Cow::Borrowed("");
    let mut closed_elements = None;
    let mut rest = content;
    while let Some(offset) = memchr::memchr2(b'<', b'&', rest.as_bytes()) {
        text += &rest[..offset];
        rest = &rest[offset..];
        if let Some((character, len)) = markup::entity(rest) {
            text.to_mut().push(character);
            rest = &rest[len..];
            continue;
        }
        match tag_name(rest) {
            Some("span") => rest = after_button(after_tag(rest)),
            Some(name) if LINE_BREAKS.contains(&name) => {
                text += line_break;
                rest = after_tag(rest);
            }
            Some(name)
                if name.starts_with('/')
                    || rest.starts_with(ICON)
                    || closed_elements
                        .get_or_insert_with(|| find_closed_elements(content))
                        .contains(name) =>
            {
                rest = after_tag(rest);
            }
            _ => {
                text += &rest[..1];
                rest = &rest[1..];
            }
        }
    }
    text += rest;
    match text {
        Cow::Borrowed(text) => text.trim().into(),
        Cow::Owned(text) => text.trim().to_owned().into(),
    }
}

/// The name of the tag that `text` seems to start with, such as `b` or `/b`.
fn tag_name(text: &str) -> Option<&str> {
    let tag = text.strip_prefix('<')?;
    let bare = tag.strip_prefix('/').unwrap_or(tag);
    let after_name = bare.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let is_tag = bare.starts_with(|c: char| c.is_ascii_lowercase())
        && after_name.starts_with(|c: char| matches!(c, '>' | '/') || c.is_ascii_whitespace());
    is_tag.then(|| &tag[..tag.len() - after_name.len()])
}

fn find_closed_elements(content: &str) -> HashSet<&str> {
    content
        .match_indices("</")
        .filter_map(|(offset, _)| tag_name(&content[offset..])?.strip_prefix('/'))
        .collect()
}

/// Takes the content of a span and all that follows it, and skips the span if it is a button.
fn after_button(text: &str) -> &str {
    let after_glyph = match markup::entity(text) {
        Some((glyph, len)) if BUTTONS.contains(&glyph) => Some(&text[len..]),
        _ => text.strip_prefix(BUTTONS),
    };
    after_glyph
        .and_then(|rest| rest.strip_prefix("</span>"))
        .unwrap_or(text)
}
