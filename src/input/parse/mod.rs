//! Bytes to checked runs. Each dialect yields rows of cells; one assembler checks them and builds
//! the runs. Nothing here opens a file.

mod assemble;
mod cells;
pub(crate) mod functions;
mod header;
pub(crate) mod html;
mod label;
mod launch;
pub(crate) mod neighbours;
mod number;
pub(crate) mod output;
mod page;
pub(crate) mod pageless;
pub(crate) mod pages;
mod tables;
mod text;
mod words;

pub(crate) use page::Page;

use crate::base::error::{Error, Result};
use std::borrow::Cow;

/// Decodes UTF-8, or UTF-16 where a byte order mark says so.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Decodes a table, which a spreadsheet on a Mac may have saved with CR for its line ends.
pub(crate) fn decode_table(bytes: &[u8]) -> Cow<'_, str> {
    with_line_feeds(decode(bytes))
}

fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    let first_end =
        memchr::memchr2(b'\r', b'\n', text.as_bytes()).map_or("", |offset| &text[offset..]);
    if first_end.starts_with('\r') && !first_end.starts_with("\r\n") {
        text.replace('\r', "\n").into()
    } else {
        text
    }
}

/// A text browser's output can hold a terminal's colour codes.
fn uncoloured(text: &str) -> Cow<'_, str> {
    const ESCAPE: u8 = 0x1b;
    match memchr::memchr(ESCAPE, text.as_bytes()) {
        Some(_) => console::strip_ansi_codes(text),
        None => text.into(),
    }
}

/// Whether `text`, perhaps only the start of a file, is meant as a topology report, whole or not.
pub(crate) fn resembles_report(text: &str) -> bool {
    if html::is_html(text) {
        html::resembles_report(text)
    } else {
        text::resembles_report(&uncoloured(text))
    }
}

/// Reads every run of a report, or refuses it whole.
pub(crate) fn report(text: &str) -> Result<Page> {
    if text.trim_start().is_empty() {
        return Err(Error::input("the file is empty").with_hint("save or copy the report again"));
    }
    let page = if html::is_html(text) {
        html::read(text)
    } else {
        text::read(&uncoloured(text))
    }?;
    if !page.runs.is_empty() {
        return Ok(page);
    }
    Err(if resembles_report(text) {
        Error::input("this is a Software Topology page, but its thread table is missing")
            .with_hint("if the table was lost in a conversion, give ovq topology.html itself")
    } else {
        no_report(text)
    })
}

/// Whether `text` starts as ovq's own CSV or JSON of a table does.
pub(crate) fn is_own_output(text: &str) -> bool {
    text.trim_start_matches(['[', '{', '"', '\n', '\r', ' '])
        .starts_with("run_id")
}

pub(crate) fn no_report(text: &str) -> Error {
    if is_own_output(text) {
        return Error::input(
            "this is ovq's own CSV or JSON, which does not keep types and so is no input",
        )
        .with_hint("use Parquet: `ovq convert ... -o threads.parquet`, or name the lake");
    }
    Error::input("not a MAQAO ONE View topology report: it has no thread table").with_hint(
        "give topology.html, a folder or archive that holds it, or the page's text in UTF-8",
    )
}
