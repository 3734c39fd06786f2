//! Text from reports, made safe and made to fit.

use console::measure_text_width;
use std::borrow::Cow;

/// `text` with control characters spelled out, as in `\n` and `\u{1b}`, so that it cannot steer a
/// terminal.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    // The marks that reverse the direction of writing can disguise a line too.
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if steers(c) {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

/// Cuts the middle out of `text`, since paths and commands differ at both ends.
pub(crate) fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if measure_text_width(text) <= width {
        return text.into();
    }
    let head = fitting(text.chars(), width / 2);
    let tail = fitting(text.chars().rev(), width.saturating_sub(1) / 2);
    format!("{}…{}", &text[..head], &text[text.len() - tail..]).into()
}

/// The bytes of as many `characters` as fit in `width`.
fn fitting(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let mut bytes = 0;
    for character in characters {
        used += measure_text_width(character.encode_utf8(&mut [0; 4]));
        if used > width {
            break;
        }
        bytes += character.len_utf8();
    }
    bytes
}

/// Breaks `text` between words. A word that is wider than a line is shortened.
pub(crate) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    let mut used = 0;
    for word in text.split(' ').map(|word| shortened(word, width)) {
        let word_width = measure_text_width(&word);
        match lines.last_mut() {
            Some(line) if used + word_width < width => {
                line.push(' ');
                line.push_str(&word);
                used += 1 + word_width;
            }
            _ => {
                lines.push(word.into_owned());
                used = word_width;
            }
        }
    }
    lines
}

/// What stands for null.
pub(crate) const NONE: &str = "-";

/// A rounded number: never `-0.00`, and never hundreds of digits.
pub(crate) fn fixed(number: f64, decimals: usize) -> String {
    if number.abs() >= 1e15 {
        return format!("{number:.3e}");
    }
    let scale = 10_f64.powi(decimals as i32);
    format!("{:.decimals$}", (number * scale).round() / scale + 0.0)
}

/// Lists the first `most` items and counts the others, as in `a, b and 3 more`.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items
        .by_ref()
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A rounded number with its sign, as in `+1.50` and `-0.25`.
pub(crate) fn signed(number: f64, decimals: usize) -> String {
    let text = fixed(number, decimals);
    if text.starts_with('-') {
        text
    } else {
        format!("+{text}")
    }
}

/// `word` as one argument of a shell's command.
pub(crate) fn for_shell(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=,+@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', "'\\''"))
}

/// Sorts text as people count: `v1.9` before `v1.10`.
pub(crate) fn natural_key(text: &str) -> Vec<(usize, &[u8])> {
    let pieces = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = pieces.map(|piece| match piece[0].is_ascii_digit() {
        true => {
            let digits = &piece[piece.iter().take_while(|digit| **digit == b'0').count()..];
            (digits.len(), digits)
        }
        false => (usize::MAX, piece),
    });
    key.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_inside_text_sort_by_their_size() {
        let mut names = ["v1.10", "v1.9", "v010", "v1", "v9"];
        names.sort_by_key(|name| natural_key(name));
        assert_eq!(names, ["v1", "v1.9", "v1.10", "v9", "v010"]);
    }
}
