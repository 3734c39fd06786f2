//! Reads a query's words, quotes and symbols when the parser asks for them. There is no list of
//! tokens, since the meaning of a word such as `mg_g++` depends on what it is compared with.

use super::Span;
use crate::base::error::{Error, Result, quoted};

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    /// Where the next token starts.
    pub position: usize,
    /// Where the last token ended.
    pub last_end: usize,
}

/// A mistake in `text`, with carets under `span`.
pub(in crate::query) fn mistake(text: &str, span: Span, message: impl Into<String>) -> Error {
    Error::usage(message).pointing_at(text, span)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            position: text.len() - text.trim_start().len(),
            last_end: 0,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// Moves past `len` bytes and the space after them, and returns those bytes.
    pub fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest().split_at(len);
        self.last_end = self.position + len;
        self.position = self.text.len() - rest.trim_start().len();
        taken
    }

    fn peek_until(&self, is_end: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(is_end).unwrap_or(rest.len())]
    }

    /// The letters, digits and underscores ahead.
    pub fn peek_word(&self) -> &'a str {
        self.peek_until(|c| !c.is_alphanumeric() && c != '_')
    }

    /// Everything ahead up to a space, a comma or a bracket.
    pub fn peek_bare(&self) -> &'a str {
        self.peek_until(|c| c.is_whitespace() || ",()".contains(c))
    }

    /// Takes `symbol` if it is ahead, and says whether it was.
    pub fn eat_symbol(&mut self, symbol: &str) -> bool {
        let is_ahead = self.rest().starts_with(symbol);
        if is_ahead {
            self.take(symbol.len());
        }
        is_ahead
    }

    /// Takes the first symbol of `choices` that is ahead, and returns what it stands for.
    pub fn eat_symbol_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let &(symbol, meaning) = choices
            .iter()
            .find(|(symbol, _)| self.rest().starts_with(symbol))?;
        self.take(symbol.len());
        Some(meaning)
    }

    /// Takes the space-separated `words` if all of them are ahead, in any letter case.
    pub fn eat_words(&mut self, words: &str) -> bool {
        let mut ahead = self.clone();
        for word in words.split(' ') {
            if !ahead.peek_word().eq_ignore_ascii_case(word) {
                return false;
            }
            ahead.take(word.len());
        }
        *self = ahead;
        true
    }

    /// Takes a text between two of `quote`. Inside it, a doubled quote stands for itself.
    pub fn eat_quoted(&mut self, quote: char) -> Result<Option<String>> {
        let Some(mut rest) = self.rest().strip_prefix(quote) else {
            return Ok(None);
        };
        let mut text = String::new();
        while let Some((piece, after)) = rest.split_once(quote) {
            text.push_str(piece);
            let Some(after_doubled) = after.strip_prefix(quote) else {
                self.take(self.rest().len() - after.len());
                return Ok(Some(text));
            };
            text.push(quote);
            rest = after_doubled;
        }
        let span = self.position..self.text.len();
        let error = mistake(self.text, span, "this quote is never closed");
        Err(error.with_hint(format!("end it with {quote}")))
    }

    /// The mistake of finding anything but `wanted` here.
    pub fn expected(&self, wanted: &str) -> Error {
        let rest = self.rest();
        let found = match self.peek_word() {
            "" => &rest[..rest.ceil_char_boundary(1)],
            word => word,
        };
        let message = if found.is_empty() {
            format!("expected {wanted}, but the query ends")
        } else {
            format!("expected {wanted}, but found {}", quoted(found))
        };
        mistake(
            self.text,
            self.position..self.position + found.len(),
            message,
        )
    }
}
