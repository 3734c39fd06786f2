//! Finds the values that follow a secret's name, in the syntax of shells, URLs, headers, JSON and XML.

use super::names::{Secrecy, may_name_secret};
use std::ops::Range;

/// After these words come a name and its value, as in Hydra's `-genv NAME VALUE`.
const SETTERS: [&str; 6] = ["genv", "env", "setenv", "mca", "gmca", "set"];

/// These say what kind of secret follows, as in `Authorization: Bearer ...`.
const SCHEMES: [&str; 7] = [
    "bearer",
    "basic",
    "token",
    "apikey",
    "oauth",
    "digest",
    "negotiate",
];

/// The value of these options may be `user:password`.
const USER_OPTIONS: [&str; 6] = [
    "-u",
    "-U",
    "--user",
    "--username",
    "--login",
    "--proxy-user",
];

/// After one dash, a word of at most this many characters is an option, as `-O3` and `-Wall` are.
const SHORT_OPTION: usize = 5;

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

fn name_length(text: &str) -> usize {
    text.len() - text.trim_start_matches(is_name_character).len()
}

/// The places of such values in `text`, in order.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut quoted = 0..0;
    let mut position = 0;
    while let Some(character) = text[position..].chars().next() {
        if is_name_character(character) {
            let name = Name {
                text,
                place: position..position + name_length(&text[position..]),
                quoted: quoted.contains(&position).then(|| quoted.clone()),
            };
            position = name.place.end;
            if let Some(secret) = name.secret() {
                position = secret.end;
                secrets.push(secret);
            }
            continue;
        }
        let is_outside = quoted == (0..0) || position > quoted.end;
        if matches!(character, '"' | '\'')
            && is_outside
            && !text[..position].ends_with('\\')
            && let Some(end) = closing_quote(text, position)
        {
            quoted = position + 1..end;
        }
        position += character.len_utf8();
    }
    secrets
}

/// The place of the quote that closes the one at `opening`.
fn closing_quote(text: &str, opening: usize) -> Option<usize> {
    let quote = char::from(text.as_bytes()[opening]);
    let places = text[opening + 1..].match_indices(quote);
    places
        .map(|(offset, _)| opening + 1 + offset)
        .find(|&place| !text[..place].ends_with('\\'))
}

/// The end of the string that begins at `start`: `"a b"`, `'a b'`, `\"a b\"`, `{a b}` or `[a b]`.
fn end_of_string(text: &str, start: usize) -> Option<usize> {
    let rest = &text[start..];
    let (opening, closing) = match rest.as_bytes() {
        [b'"' | b'\'', ..] => return closing_quote(text, start).map(|end| end + 1),
        [b'\\', b'"', ..] => ("\\\"", "\\\""),
        [b'{', ..] => ("{", "}"),
        [b'[', ..] => ("[", "]"),
        _ => return None,
    };
    let body = &rest[opening.len()..];
    let mut ends = body.match_indices(closing).map(|(end, _)| end);
    let end = ends.find(|&end| !body[..end].ends_with('\\'));
    let length = end.map_or(body.len(), |end| end + closing.len());
    Some(start + opening.len() + length)
}

fn starts_with_assignment(text: &str) -> bool {
    let length = name_length(text);
    length > 0 && text[length..].starts_with('=')
}

/// Whether `text` begins with an option, and not with a secret whose first character is a dash.
fn starts_with_option(text: &str) -> bool {
    let word = &text[..name_length(text)];
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    let has_capital = has(u8::is_ascii_uppercase);
    let is_mixed = has_capital && has(u8::is_ascii_lowercase);
    if word.starts_with("--") {
        !has_capital || !is_mixed && !has(u8::is_ascii_digit)
    } else if word.starts_with('-') && word.len() <= SHORT_OPTION {
        !is_mixed || !has(u8::is_ascii_digit)
    } else {
        word.starts_with('-') && !is_mixed && starts_with_assignment(text)
    }
}

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Equals,
    Colon,
    Space,
    /// The name is in quotes of its own.
    Json,
    /// The name is that of an XML element.
    Element,
}

/// A word that may name a secret.
struct Name<'a> {
    text: &'a str,
    place: Range<usize>,
    /// What the quotes around it enclose, if there are any.
    quoted: Option<Range<usize>>,
}

impl Name<'_> {
    fn word(&self) -> &str {
        &self.text[self.place.clone()]
    }

    fn before(&self) -> &str {
        &self.text[..self.place.start]
    }

    /// The word before the name, if the name begins a word itself.
    fn previous_word(&self) -> &str {
        let Some(before) = self.before().strip_suffix(char::is_whitespace) else {
            return "";
        };
        before.split_whitespace().next_back().unwrap_or("")
    }

    /// The place of the secret that follows the name.
    fn secret(&self) -> Option<Range<usize>> {
        let word = self.word();
        let is_user = USER_OPTIONS.contains(&word);
        let is_of_sshpass = word == "-p" && self.previous_word().ends_with("sshpass");
        if !is_user && !is_of_sshpass && !may_name_secret(word) {
            return None;
        }
        let secrecy = if is_of_sshpass {
            Secrecy::Always
        } else {
            Secrecy::of_name(word)
        };
        if secrecy == Secrecy::None && !is_user {
            return None;
        }
        let (link, start) = self.link()?;
        let value = self.value(link, start);
        if is_user {
            return self.password_of_user(value);
        }
        secrecy.hides(&self.text[value.clone()]).then_some(value)
    }

    /// How a value follows the name, and where it starts.
    fn link(&self) -> Option<(Link, usize)> {
        let after = &self.text[self.place.end..];
        let is_closed = || {
            after
                .split_once('<')
                .is_some_and(|(_, tag)| tag.starts_with('/'))
        };
        if self.before().ends_with('<') && after.starts_with('>') && is_closed() {
            return Some((Link::Element, self.place.end + 1));
        }
        let unquoted = after.trim_start_matches(['\\', '"', '\'', ']']);
        let is_json = unquoted.len() < after.len();
        let sign = unquoted.trim_start();
        let is_spaced = sign.len() < unquoted.len();
        let (link, rest) = if let Some(rest) = sign.strip_prefix('=') {
            let rest = rest.strip_prefix('>').unwrap_or(rest);
            (
                Link::Equals,
                if is_spaced { rest.trim_start() } else { rest },
            )
        } else if let Some(rest) = sign.strip_prefix(':').filter(|_| is_json || !is_spaced) {
            // These are a folder in a list, a URL's host or scheme, and a namespace.
            if self.before().ends_with(['/', '@'])
                || rest.starts_with(':')
                || rest.starts_with("//")
            {
                return None;
            }
            (Link::Colon, rest.trim_start())
        } else if self.takes_next_word() && (is_spaced || is_json && sign.starts_with(',')) {
            let rest = sign.strip_prefix(',').unwrap_or(sign).trim_start();
            if starts_with_option(rest) {
                return None;
            }
            (Link::Space, rest)
        } else {
            return None;
        };
        let start = self.text.len() - rest.len();
        Some((if is_json { Link::Json } else { link }, start))
    }

    fn takes_next_word(&self) -> bool {
        let word = self.word();
        if word.starts_with('-') {
            let bare = word.trim_start_matches('-');
            return !word.starts_with("-D")
                && !bare.starts_with("no-")
                && !bare.starts_with("without-");
        }
        word.eq_ignore_ascii_case("bearer")
            || SETTERS.contains(&self.previous_word().trim_start_matches('-'))
    }

    /// The place of the value that begins at `start`.
    fn value(&self, link: Link, start: usize) -> Range<usize> {
        if link == Link::Element {
            return start..start + self.text[start..].find("</").unwrap_or(0);
        }
        if link == Link::Json {
            let rest = &self.text[start..];
            let bare = rest.find([',', '}', ']', ' ', '"', '\'']);
            let end = end_of_string(self.text, start).or(bare.map(|length| start + length));
            return start..end.unwrap_or(self.text.len());
        }
        let limit = self
            .quoted
            .as_ref()
            .map_or(self.text.len(), |quoted| quoted.end);
        let text = &self.text[..limit.max(start)];
        let start = start + scheme_length(&text[start..]);
        // A header in quotes has the rest of them for its value.
        let quote_start = self.quoted.as_ref().map(|quoted| quoted.start);
        if link == Link::Colon && quote_start == Some(self.place.start) {
            return start..text.len();
        }
        let mut end = self.end_of_word(text, start);
        // In quotes, a value can have spaces. An option's value would need quotes of its own.
        if self.quoted.is_some() && !self.word().starts_with('-') {
            while let Some(next) = continuation(text, end) {
                end = self.end_of_word(text, next);
            }
        }
        let value = text[start..end].trim_end_matches([',', ';']);
        // A comma or a semicolon at the end is no part of the value, unless it has nothing else.
        if !value.is_empty() {
            end = start + value.len();
        }
        start..end
    }

    /// Where the shell's word at `start` ends, or the item if the name is in a list.
    fn end_of_word(&self, text: &str, start: usize) -> usize {
        let separator = match self.before().bytes().next_back() {
            Some(b'?' | b'#' | b'&') => Some(b'&'),
            Some(separator @ (b',' | b';' | b'/')) => Some(separator),
            _ => None,
        };
        let mut position = end_of_string(text, start).unwrap_or(start);
        while let Some(&byte) = text.as_bytes().get(position) {
            let ends_item = Some(byte) == separator
                && (byte == b'/' || starts_with_assignment(&text[position + 1..]));
            if byte.is_ascii_whitespace() || ends_item {
                return position;
            }
            position = match byte {
                b'\\' => position + 2,
                b'"' | b'\'' => closing_quote(text, position).unwrap_or(position) + 1,
                _ => position + 1,
            };
        }
        text.len()
    }

    /// The password in the value of curl's `--user bob:password`.
    fn password_of_user(&self, value: Range<usize>) -> Option<Range<usize>> {
        let whole = &self.text[value.clone()];
        let unquoted = whole.trim_end_matches(['"', '\'']);
        let (user, password) = unquoted.split_once(':')?;
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        // These are a container's `1000:1000`, a URL, and another program's `-u host:port`.
        let is_other = is_number(user)
            || password.starts_with("//")
            || self.word() == "-u" && is_number(password);
        let start = value.start + user.len() + 1;
        (!is_other && !password.is_empty()).then_some(start..start + password.len())
    }
}

/// The length of the `Bearer ` that `value` begins with, or 0.
fn scheme_length(value: &str) -> usize {
    let (word, rest) = value.split_at(name_length(value));
    let secret = rest.trim_start();
    let is_scheme = SCHEMES
        .iter()
        .any(|scheme| word.eq_ignore_ascii_case(scheme));
    if is_scheme && secret.len() < rest.len() && !secret.is_empty() && !starts_with_option(secret) {
        value.len() - secret.len()
    } else {
        0
    }
}

/// Where a quoted value goes on after the space at `end`. It does not if an option, an assignment
/// or a path comes next.
fn continuation(text: &str, end: usize) -> Option<usize> {
    let next = text[end..].strip_prefix(' ')?.trim_start();
    let is_other = starts_with_option(next)
        || starts_with_assignment(next)
        || next.starts_with(['/', '<'])
        || next.starts_with("./");
    (!next.is_empty() && !is_other).then_some(text.len() - next.len())
}
