//! Reads a query's words, quotes and symbols on demand: what `mg_g++` is depends on what it is
//! compared with, so there is no list of tokens.

use super::Span;
use crate::base::error::{Error, Result, quoted};

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    /// Where the next token starts.
    pub at: usize,
    /// Where the last one ended.
    pub end: usize,
}

/// A mistake in `text`, with carets under `span`.
pub(in crate::query) fn mistake(text: &str, span: Span, message: impl Into<String>) -> Error {
    Error::usage(message).pointing_at(text, span)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self {
            text,
            at: 0,
            end: 0,
        };
        cursor.take(0);
        cursor
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Moves past `len` bytes and the space after them.
    pub fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest().split_at(len);
        self.end = self.at + len;
        self.at = self.text.len() - rest.trim_start().len();
        taken
    }

    pub fn peek_until(&self, ends: impl Fn(char) -> bool) -> &'a str {
        &self.rest()[..self.rest().find(ends).unwrap_or(self.rest().len())]
    }

    /// The letters, digits and underscores ahead.
    pub fn peek_word(&self) -> &'a str {
        self.peek_until(|c| !c.is_alphanumeric() && c != '_')
    }

    /// Everything ahead up to a space, a comma or a bracket.
    pub fn peek_bare(&self) -> &'a str {
        self.peek_until(|c| c.is_whitespace() || ",()".contains(c))
    }

    pub fn eat_symbol(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        if found {
            self.take(symbol.len());
        }
        found
    }

    /// Takes all of the space-separated `words`, in any letter case, or none.
    pub fn eat_words(&mut self, words: &str) -> bool {
        let before = (self.at, self.end);
        let found = words
            .split(' ')
            .all(|word| self.take(self.peek_word().len()).eq_ignore_ascii_case(word));
        if !found {
            (self.at, self.end) = before;
        }
        found
    }

    /// Takes text between two of `quote`, in which a doubled one stands for itself.
    pub fn eat_quoted(&mut self, quote: char) -> Result<Option<String>> {
        let Some(mut rest) = self.rest().strip_prefix(quote) else {
            return Ok(None);
        };
        let mut text = String::new();
        while let Some((piece, after)) = rest.split_once(quote) {
            text.push_str(piece);
            let Some(more) = after.strip_prefix(quote) else {
                self.take(self.rest().len() - after.len());
                return Ok(Some(text));
            };
            text.push(quote);
            rest = more;
        }
        Err(mistake(
            self.text,
            self.at..self.text.len(),
            "this quote is never closed",
        )
        .with_hint(format!("end it with {quote}")))
    }

    /// The mistake of finding anything but `wanted` here.
    pub fn expected(&self, wanted: &str) -> Error {
        let word = self.peek_word();
        let found = if word.is_empty() {
            &self.rest()[..self.rest().ceil_char_boundary(1)]
        } else {
            word
        };
        let instead = if found.is_empty() {
            "the query ends".to_owned()
        } else {
            format!("found {}", quoted(found))
        };
        let span = self.at..self.at + found.len();
        mistake(self.text, span, format!("expected {wanted}, but {instead}"))
    }
}
