//! Functions of texts. Positions count characters, from 1.

use crate::base::error::{Error, Result};
use crate::query::plan::{Scalar, Text};
use crate::schema::Value;

/// The longest text that padding or repeating may make.
const LONGEST: i64 = 1 << 20;

/// Skips nulls.
pub(super) fn joined(separator: Option<&str>, values: &[Value<'_>]) -> Scalar {
    let texts: Vec<_> = values.iter().filter_map(|value| value.as_str()).collect();
    separator.map_or(Scalar::Null, |separator| Scalar::text(texts.join(separator)))
}

pub(super) fn call(function: Text, text: &str, others: &[Value<'_>]) -> Result<Scalar> {
    let word = |at: usize| others.get(at).and_then(|value| value.as_str());
    let number = |at: usize| match others.get(at) {
        Some(Value::Int(number)) => Some(*number),
        _ => None,
    };
    let (other, count) = (word(0).unwrap_or(""), number(0).unwrap_or(0));
    let len = || text.chars().count() as i64;
    let is_trimmed = |c: char| {
        word(0).map_or(c == ' ' || c.is_whitespace() && !c.is_control(), |set| set.contains(c))
    };
    Ok(match function {
        Text::Length => Scalar::Int(len()),
        Text::Bytes => Scalar::Int(text.len() as i64),
        Text::Bits => Scalar::Int(8 * text.len() as i64),
        Text::Position => {
            Scalar::Int(text.find(other).map_or(0, |at| text[..at].chars().count() as i64 + 1))
        }
        Text::StartsWith => Scalar::Bool(text.starts_with(other)),
        Text::EndsWith => Scalar::Bool(text.ends_with(other)),
        Text::Contains => Scalar::Bool(text.contains(other)),
        Text::Append => Scalar::text([text, other].concat()),
        Text::Lower => Scalar::text(recased(text, char::to_lowercase)),
        Text::Upper => Scalar::text(recased(&text.replace('ß', "ẞ"), char::to_uppercase)),
        Text::Trim => Scalar::text(text.trim_matches(is_trimmed)),
        Text::TrimLeft => Scalar::text(text.trim_start_matches(is_trimmed)),
        Text::TrimRight => Scalar::text(text.trim_end_matches(is_trimmed)),
        Text::Reverse => Scalar::text(text.chars().rev().collect::<String>()),
        Text::Replace if other.is_empty() => Scalar::text(text),
        Text::Replace => Scalar::text(text.replace(other, word(1).unwrap_or(""))),
        Text::Left => between(text, 0, if count < 0 { len() + count } else { count }),
        Text::Right => {
            between(text, if count < 0 { count.saturating_neg() } else { len() - count }, len())
        }
        Text::Substring => substring(text, count, number(1)),
        Text::SplitPart => split_part(text, other, number(1).unwrap_or(0)),
        Text::PadLeft | Text::PadRight => {
            padded(text, count, word(1).unwrap_or(" "), function == Text::PadLeft)?
        }
        Text::Concat | Text::ConcatWithSeparator => Scalar::Null,
    })
}

/// One character for one, as DuckDB does it.
fn recased<I: ExactSizeIterator<Item = char>>(text: &str, change: fn(char) -> I) -> String {
    let recase = |own: char| match change(own) {
        mut changed if changed.len() == 1 || own == 'İ' => changed.next().unwrap_or(own),
        _ => own,
    };
    text.chars().map(recase).collect()
}

/// The characters from `start` up to `end`, counted from 0.
fn between(text: &str, start: i64, end: i64) -> Scalar {
    let (start, end) = (start.max(0) as usize, end.max(0) as usize);
    Scalar::text(text.chars().take(end).skip(start).collect::<String>())
}

/// A negative start counts from the end, and a negative length goes backwards.
fn substring(text: &str, start: i64, length: Option<i64>) -> Scalar {
    let len = text.chars().count() as i64;
    let length = length.unwrap_or(u32::MAX.into());
    let from = if start < 0 { len + start } else { start - 1 };
    let to = from.saturating_add(length);
    between(text, from.min(to), from.max(to))
}

fn split_part(text: &str, separator: &str, position: i64) -> Scalar {
    let mut parts: Vec<_> = text.split(separator).collect();
    if separator.is_empty() {
        parts.retain(|part| !part.is_empty());
    }
    let at = if position < 0 { parts.len() as i64 + position } else { position - 1 };
    Scalar::text(usize::try_from(at).ok().and_then(|at| parts.get(at).copied()).unwrap_or(""))
}

fn padded(text: &str, width: i64, filler: &str, on_left: bool) -> Result<Scalar> {
    let lacking = width - text.chars().count() as i64;
    if lacking <= 0 {
        return Ok(between(text, 0, width));
    }
    if filler.is_empty() || width > LONGEST {
        return Err(Error::usage(format!(
            "padding needs a text to fill with, and a width of at most {LONGEST}"
        )));
    }
    let filling: String = filler.chars().cycle().take(lacking as usize).collect();
    Ok(Scalar::text(if on_left { filling + text } else { text.to_owned() + &filling }))
}
