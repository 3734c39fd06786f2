//! Tags and text in the plain subset of HTML that MAQAO writes. `None` means "not in that subset".

use crate::input::parse::words;
use memchr::{memchr, memchr2};

pub(super) struct Tag<'a> {
    pub name: &'a str,
    pub closing: bool,
    pub class: &'a str,
    /// Bytes from `<` through `>`.
    pub len: usize,
}

/// The tag that `text` starts with.
pub(super) fn tag(text: &str) -> Option<Tag<'_>> {
    let bytes = text.as_bytes();
    let skip = |mut offset: usize, wanted: fn(u8) -> bool| {
        while bytes.get(offset).is_some_and(|&byte| wanted(byte)) {
            offset += 1;
        }
        offset
    };
    let closing = text.strip_prefix('<')?.starts_with('/');
    let start = 1 + usize::from(closing);
    let mut offset = skip(start, |byte| {
        byte.is_ascii_lowercase() || byte.is_ascii_digit()
    });
    let name = Some(&text[start..offset])
        .filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase()))?;
    let mut class = None;
    loop {
        let key_start = skip(offset, |byte| byte.is_ascii_whitespace());
        match &bytes[key_start..] {
            [b'>', ..] => offset = key_start + 1,
            [b'/', b'>', ..] => offset = key_start + 2,
            _ if key_start == offset => return None,
            _ => {
                let key_end = skip(key_start, |byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'));
                let value = match &bytes[key_end..] {
                    _ if key_end == key_start => return None,
                    [b'=', quote @ (b'"' | b'\''), rest @ ..] => {
                        offset = key_end + 3 + memchr(*quote, rest)?;
                        &text[key_end + 2..offset - 1]
                    }
                    [b'=', b'a'..=b'z', ..] => {
                        offset = skip(key_end + 1, |byte| byte.is_ascii_lowercase());
                        bytes
                            .get(offset)
                            .filter(|byte| matches!(byte, b' ' | b'>'))?;
                        &text[key_end + 1..offset]
                    }
                    _ => return None,
                };
                if &text[key_start..key_end] == "class" {
                    class.get_or_insert(value);
                }
                continue;
            }
        }
        return Some(Tag {
            name,
            closing,
            class: class.unwrap_or(""),
            len: offset,
        });
    }
}

/// What follows the opening tag that `text` starts with, if that begins with `start`.
#[inline(always)]
pub(super) fn after_opening<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let after_name = *text.as_bytes().strip_prefix(start.as_bytes())?.first()?;
    if after_name != b'>' && !after_name.is_ascii_whitespace() {
        return None;
    }
    text.get(plain_tag_len(text.as_bytes()).or_else(|| Some(tag(text)?.len))?..)
}

/// The length of the tag that `text` starts with, in any HTML. A `>` inside a quoted value does not
/// end it. A tag that never ends takes all of `text`.
pub(in crate::input::parse) fn tag_len(text: &str) -> usize {
    if let Some(len) = plain_tag_len(text.as_bytes()) {
        return len;
    }
    let mut rest = text;
    while let Some(offset) = memchr2(b'>', b'=', rest.as_bytes()) {
        if rest.as_bytes()[offset] == b'>' {
            return text.len() - rest.len() + offset + 1;
        }
        rest = rest[offset + 1..].trim_ascii_start();
        if let Some(quote @ ('"' | '\'')) = rest.chars().next() {
            rest = rest[1..].split_once(quote).map_or("", |(_, after)| after);
        }
    }
    text.len()
}

/// The length of the tag that `text` starts with, found without reading its attributes.
///
/// A tag ends at its first `>`, unless that is inside quotes. Those would have been opened by the
/// last quote of their kind, and a quote opens a value only after `=`. `None` if one may have.
#[inline(always)]
fn plain_tag_len(text: &[u8]) -> Option<usize> {
    let may_open = |quote: usize| text[..quote].trim_ascii_end().ends_with(b"=");
    let mut end = memchr2(b'>', b'\'', text)?;
    while text[end] == b'\'' {
        if may_open(end) {
            return None;
        }
        end += 1 + memchr2(b'>', b'\'', &text[end + 1..])?;
    }
    let last_quote = text[..end].iter().rposition(|&byte| byte == b'"');
    (!last_quote.is_some_and(may_open)).then_some(end + 1)
}

/// Goes through text, some of it in spans, and returns the rest from any other tag on. `read` gets
/// each text with all that follows it, and returns the rest from the next tag on.
pub(super) fn each_text<'a>(
    text: &'a str,
    mut read: impl FnMut(&'a str) -> Option<&'a str>,
) -> Option<&'a str> {
    let mut rest = read(text)?;
    while rest.starts_with("<s") {
        rest = read(after_opening(rest, "<span")?)?;
        rest = read(rest.strip_prefix("</span>")?)?;
    }
    Some(rest)
}

/// Divides `text` before its first tag, character reference or byte that HTML would change.
#[inline(always)]
pub(super) fn split_verbatim(text: &str) -> Option<(&str, &str)> {
    text.split_at_checked(words::find_any(text.as_bytes(), *b"<&\r\0")?)
}

/// Appends the text that `text` starts with, and returns the rest from the next tag on.
#[inline(always)]
pub(super) fn text_into<'a>(out: &mut String, mut text: &'a str) -> Option<&'a str> {
    while !text.starts_with('<') {
        if text.starts_with('&') {
            let (character, len) = entity(text)?;
            out.push(character);
            text = &text[len..];
        } else {
            let (verbatim, rest) =
                split_verbatim(text).filter(|(verbatim, _)| !verbatim.is_empty())?;
            out.push_str(verbatim);
            text = rest;
        }
    }
    Some(text)
}

/// The character reference that `text` starts with, and its length.
pub(in crate::input::parse) fn entity(text: &str) -> Option<(char, usize)> {
    const IN_EVERY_THREAD_ROW: &str = "&#x25CB;";
    if text.starts_with(IN_EVERY_THREAD_ROW) {
        return Some(('○', IN_EVERY_THREAD_ROW.len()));
    }
    let text = text.strip_prefix('&')?;
    let name = &text[..text.bytes().take(8).position(|byte| byte == b';')?];
    let character = match name {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => '\u{a0}',
        _ => {
            let number = name
                .strip_prefix('#')
                .filter(|number| !number.contains('+'))?;
            let code = match number.strip_prefix('x') {
                Some(hex) => u32::from_str_radix(hex, 16),
                None => number.parse(),
            };
            // HTML maps control codes to other characters.
            char::from_u32(code.ok()?).filter(|character| !character.is_control())?
        }
    };
    Some((character, name.len() + 2))
}
