//! topology.html. A byte scanner reads MAQAO's own markup; anything it does not recognise goes
//! to a full HTML parser. Both report the same events, and tests hold them equal.

mod bounds;
pub(crate) mod dom;
pub(super) mod markup;
mod rows;
pub(crate) mod scanner;
pub(crate) mod slim;
#[cfg(test)]
mod tests;

use super::assemble::damaged;
use super::page::{Page, PageBuilder, heading_name, title_name};
use crate::base::error::Result;
use memchr::{memchr_iter, memmem, memrchr_iter};

const DIALECT: &str = "html";

pub(super) fn is_html(text: &str) -> bool {
    text.trim_start().starts_with('<')
}

pub(super) fn resembles_report(text: &str) -> bool {
    let has = |needle: &str| memmem::find(text.as_bytes(), needle.as_bytes()).is_some();
    has(">Software Topology<")
        || has("- Topology</title>")
        || has(">ID</th>") && has("Threads</th>") && has(">Time(s)</th>")
}

pub(super) fn read(text: &str) -> Result<Page> {
    if is_cut(text) {
        return Err(
            damaged("the page is cut short: it ends before its closing tags")
                .at_line(line_at(text, text.len())),
        );
    }
    scanner::scan(text).unwrap_or_else(|| dom::parse(text))
}

/// HTML parsers forgive a missing end, but a cut between two tables would lose runs in silence.
fn is_cut(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is = |offset: usize, tag: &str| {
        bytes
            .get(offset..offset + tag.len())
            .is_some_and(|found| found.eq_ignore_ascii_case(tag.as_bytes()))
    };
    let is_document = || {
        memchr_iter(b'<', bytes).take(50).any(|offset| {
            ["<html", "<!doctype", "<body"]
                .iter()
                .any(|tag| is(offset, tag))
        })
    };
    for offset in memrchr_iter(b'<', bytes) {
        if is(offset, "</html>") || is(offset, "</body>") {
            return false;
        } else if is(offset, "</table>") {
            return is_document();
        } else if is(offset, "<table") {
            return true;
        }
    }
    is_document() && resembles_report(text)
}

fn line_at(text: &str, offset: usize) -> usize {
    memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}

/// Counting lines is slow, so readers give the assembler a position of their own for a line, and
/// turn it into a byte offset here only when something is wrong.
fn locate(result: Result<Page>, text: &str, offset: impl Fn(usize) -> usize) -> Result<Page> {
    result.map_err(|error| match error.line() {
        Some(position) => error.at_line(line_at(text, offset(position))),
        None => error,
    })
}

fn has_tree_class(classes: &str) -> bool {
    classes
        .split_ascii_whitespace()
        .any(|class| class == "_tree_table" || class == "_treed_table")
}

fn on_title(page: &mut PageBuilder, text: &str) {
    page.title(title_name(text.trim()));
}

fn on_heading(page: &mut PageBuilder, text: &str) {
    if let Some(name) = heading_name(text) {
        page.heading(name);
    }
}

/// `<span><b>Key:</b> value</span>`.
fn on_parameter(page: &mut PageBuilder, bold: &str, value: &str) {
    if let Some(key) = bold.trim_end().strip_suffix(':') {
        page.parameter(key, value);
    }
}
