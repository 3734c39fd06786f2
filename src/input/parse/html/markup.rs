//! Tags and text in the plain subset of HTML that MAQAO writes. `None` means "not in that subset".

use memchr::memchr;

pub(in crate::input::parse) struct Tag<'a> {
    pub name: &'a str,
    pub closing: bool,
    pub class: &'a str,
    /// Bytes from `<` through `>`.
    pub len: usize,
}

/// The tag that `text` starts with.
pub(in crate::input::parse) fn tag(text: &str) -> Option<Tag<'_>> {
    let bytes = text.as_bytes();
    let skip = |mut at: usize, wanted: fn(u8) -> bool| {
        while bytes.get(at).is_some_and(|&byte| wanted(byte)) {
            at += 1;
        }
        at
    };
    let closing = text.strip_prefix('<')?.starts_with('/');
    let start = 1 + usize::from(closing);
    let mut at = skip(start, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let name =
        Some(&text[start..at]).filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase()))?;
    let mut class = None;
    loop {
        let key_start = skip(at, |byte| byte.is_ascii_whitespace());
        match &bytes[key_start..] {
            [b'>', ..] => at = key_start + 1,
            [b'/', b'>', ..] => at = key_start + 2,
            _ if key_start == at => return None,
            _ => {
                let key_end = skip(key_start, |byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'));
                let value = match &bytes[key_end..] {
                    _ if key_end == key_start => return None,
                    [b'=', quote @ (b'"' | b'\''), rest @ ..] => {
                        at = key_end + 3 + memchr(*quote, rest)?;
                        &text[key_end + 2..at - 1]
                    }
                    [b'=', b'a'..=b'z', ..] => {
                        at = skip(key_end + 1, |byte| byte.is_ascii_lowercase());
                        bytes.get(at).filter(|byte| matches!(byte, b' ' | b'>'))?;
                        &text[key_end + 1..at]
                    }
                    _ => return None,
                };
                if &text[key_start..key_end] == "class" {
                    class.get_or_insert(value);
                }
                continue;
            }
        }
        return Some(Tag { name, closing, class: class.unwrap_or(""), len: at });
    }
}

/// Appends the text that `text` starts with, up to the next tag, and returns its length.
#[inline(always)]
pub(in crate::input::parse) fn text_into(out: &mut String, text: &str) -> Option<usize> {
    let mut start = 0;
    loop {
        let special = |byte: &u8| matches!(byte, b'<' | b'&' | b'\r' | 0);
        let at = start + text.as_bytes()[start..].iter().position(special)?;
        out.push_str(&text[start..at]);
        if text.as_bytes()[at] == b'<' {
            return Some(at);
        }
        let (character, len) = entity(&text[at..])?;
        out.push(character);
        start = at + len;
    }
}

/// The character reference that `text` starts with, and its length.
pub(in crate::input::parse) fn entity(text: &str) -> Option<(char, usize)> {
    let text = text.strip_prefix('&')?;
    let name = &text[..text.bytes().take(8).position(|byte| byte == b';')?];
    let character = match name {
        "#x25CB" => '○',
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => '\u{a0}',
        _ => {
            let number = name.strip_prefix('#').filter(|number| !number.contains('+'))?;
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
