//! Splits SQL just far enough to tell quoted texts and comments from the rest.

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A text or a name in quotes.
    Quoted,
    /// White space, a comment or a semicolon.
    Filler,
    Other,
}

struct Token<'a> {
    kind: Kind,
    text: &'a str,
    end: usize,
}

/// `statement` without the semicolons and comments at its end, so that it can stand in brackets.
pub(super) fn without_ending(statement: &str) -> &str {
    let tokens = tokens(statement);
    let last = tokens.iter().rfind(|token| token.kind != Kind::Filler);
    &statement[..last.map_or(0, |token| token.end)]
}

/// What stands between single or double quotes.
pub(super) fn quoted_texts(statement: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for token in tokens(statement) {
        for quote in ["'", "\""] {
            let inside = token.text.strip_prefix(quote);
            if let Some(inside) = inside.and_then(|inside| inside.strip_suffix(quote)) {
                texts.push(inside.replace(&quote.repeat(2), quote));
            }
        }
    }
    texts
}

fn tokens(statement: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while start < statement.len() {
        let rest = &statement[start..];
        // A quote or a comment that is never closed is left for DuckDB to complain about.
        let (kind, len) = first_token(rest).unwrap_or((Kind::Other, rest.len()));
        tokens.push(Token {
            kind,
            text: &rest[..len],
            end: start + len,
        });
        start += len;
    }
    tokens
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The kind and the length of the token that `text` starts with. `None` if it has no end.
fn first_token(text: &str) -> Option<(Kind, usize)> {
    let first = text.chars().next()?;
    Some(match first {
        '\'' | '"' => (Kind::Quoted, quoted_len(text, false)?),
        'e' | 'E' if text[1..].starts_with('\'') => {
            (Kind::Quoted, 1 + quoted_len(&text[1..], true)?)
        }
        '$' if text[1..].trim_start_matches(is_in_word).starts_with('$') => {
            (Kind::Quoted, dollar_quoted_len(text)?)
        }
        '-' if text.starts_with("--") => {
            (Kind::Filler, text.find(['\n', '\r']).unwrap_or(text.len()))
        }
        '/' if text.starts_with("/*") => (Kind::Filler, comment_len(text)?),
        _ if first == ';' || first.is_whitespace() => (Kind::Filler, first.len_utf8()),
        _ if is_in_word(first) => {
            let after_word = text.trim_start_matches(|c| is_in_word(c) || c == '$');
            (Kind::Other, text.len() - after_word.len())
        }
        _ => (Kind::Other, first.len_utf8()),
    })
}

/// A doubled quote stands for itself. So does one after a backslash, in a text such as `E'\''`.
fn quoted_len(text: &str, has_escapes: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = bytes[0];
    let mut position = 1;
    loop {
        let byte = *bytes.get(position)?;
        let is_doubled = byte == quote && bytes.get(position + 1) == Some(&quote);
        if is_doubled || has_escapes && byte == b'\\' {
            position += 2;
        } else if byte == quote {
            return Some(position + 1);
        } else {
            position += 1;
        }
    }
}

/// The length of a text such as `$$text$$` or `$tag$text$tag$`.
fn dollar_quoted_len(text: &str) -> Option<usize> {
    let (tag, rest) = text.split_at(text[1..].find('$')? + 2);
    Some(rest.find(tag)? + 2 * tag.len())
}

/// Comments of the form `/* ... */` can be nested.
fn comment_len(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut position = 0;
    loop {
        match text.as_bytes().get(position..position + 2)? {
            b"/*" => depth += 1,
            b"*/" => depth -= 1,
            _ => {
                position += 1;
                continue;
            }
        }
        position += 2;
        if depth == 0 {
            return Some(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_semicolons_and_comments_at_the_end_are_cut() {
        for statement in [
            "SELECT ';'",
            "SELECT 1; SELECT 2",
            "SELECT 1 -- one; /*\n + 2",
            "SELECT '; --' AS \"a;\"",
            r"SELECT E'\'; --'",
            "SELECT $x$ '; -- $$ $x$",
            "SELECT 'é'",
        ] {
            for ending in ["", ";", " ;; -- it's done\n", "; /* a * b /* c */ */ "] {
                assert_eq!(without_ending(&format!("{statement}{ending}")), statement);
            }
        }
        assert_eq!(without_ending("SELECT 1 /* open"), "SELECT 1 /* open");
    }

    #[test]
    fn a_quote_in_a_comment_begins_no_text() {
        let statement = "PIVOT 'it''s.csv' -- don't\n ON \"b c\"";
        assert_eq!(quoted_texts(statement), ["it's.csv", "b c"]);
    }
}
