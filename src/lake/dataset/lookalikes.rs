//! Finds two values of a key that engines would take for one, such as `7` and `007`.
//!
//! A folder's name has no type, so each engine guesses one from the names that it sees.

use super::columns::RunColumn;
use super::partitions::parse_path;
use crate::base::error::{Error, Result, quoted};
use crate::schema::Timestamp;
use foldhash::HashMap;
use std::collections::BTreeSet;

/// A value of a key. Null is `None`.
type KeyValue = Option<String>;

/// What some engine may read a value as.
#[derive(PartialEq, Eq, Hash)]
enum Reading {
    Null,
    Integer(i64),
    /// The bits of a float.
    Float(u64),
    /// Microseconds since 1970.
    Time(i64),
    Text(String),
}

/// How the values of one key are read.
#[derive(Clone, Copy)]
struct Guess {
    /// Whether every value is a number. Only then do spellings such as `1e3` count as numbers, so
    /// that commit hashes such as `12e4567` stay apart among other hashes.
    has_only_numbers: bool,
    /// Whether some number is no 64-bit integer, so that all are rounded to floats.
    has_floats: bool,
    ignores_case: bool,
}

/// Fails if the partitions to write, at `new_paths`, have a value that looks like another of
/// theirs, or like one at `old_paths`. `ignores_case` says whether the file system does.
pub(super) fn check(
    keys: &[RunColumn],
    new_paths: &[String],
    old_paths: &[String],
    ignores_case: bool,
) -> Result<()> {
    for (level, key) in keys.iter().enumerate() {
        let new_values = values_at(level, new_paths);
        let old_values = values_at(level, old_paths);
        let Some((first, second)) = find_pair(&new_values, &old_values, ignores_case) else {
            continue;
        };
        let mut message = format!(
            "{} has the values {} and {}, which engines would take for one",
            key.full_name(),
            describe(first),
            describe(second)
        );
        if !new_values.contains(first) {
            message += "; the first is in the folder already";
        }
        return Err(Error::usage(message).with_hint(
            "spell them alike with `ovq label`, or keep them in a column with --with instead",
        ));
    }
    Ok(())
}

fn values_at(level: usize, paths: &[String]) -> BTreeSet<KeyValue> {
    paths
        .iter()
        .filter_map(|path| parse_path(path).nth(level))
        .map(|(_, value)| value)
        .collect()
}

fn describe(value: &KeyValue) -> String {
    value.as_deref().map_or("null".to_owned(), quoted)
}

/// Two different values that read alike, of which the second is new.
fn find_pair<'a>(
    new_values: &'a BTreeSet<KeyValue>,
    old_values: &'a BTreeSet<KeyValue>,
    ignores_case: bool,
) -> Option<(&'a KeyValue, &'a KeyValue)> {
    let texts = || new_values.iter().chain(old_values).flatten();
    let has_only_numbers = texts().all(|text| parse_float(text, true).is_some());
    let guess = Guess {
        has_only_numbers,
        has_floats: texts().any(|text| {
            parse_integer(text).is_none() && parse_float(text, has_only_numbers).is_some()
        }),
        ignores_case,
    };
    let mut seen: HashMap<_, _> = old_values
        .difference(new_values)
        .map(|value| (guess.read(value), value))
        .collect();
    for value in new_values {
        if let Some(earlier) = seen.insert(guess.read(value), value) {
            return Some((earlier, value));
        }
    }
    None
}

impl Guess {
    fn read(self, value: &KeyValue) -> Reading {
        let Some(text) = value else {
            return Reading::Null;
        };
        let lower_case = text.to_lowercase();
        if let Some(integer) = parse_integer(text)
            && !self.has_floats
        {
            Reading::Integer(integer)
        } else if let Some(float) = parse_float(text, self.has_only_numbers) {
            // Adding zero turns -0 into 0.
            Reading::Float((float + 0.0).to_bits())
        } else if let Some(time) = parse_time(text) {
            Reading::Time(time.0)
        } else if lower_case == "null" {
            // DuckDB before version 2 reads it so.
            Reading::Null
        } else if self.ignores_case || matches!(lower_case.as_str(), "true" | "false") {
            Reading::Text(lower_case)
        } else {
            Reading::Text(text.clone())
        }
    }
}

/// DuckDB and pyarrow also read `0x10`, and DuckDB `0b11`.
fn parse_integer(text: &str) -> Option<i64> {
    let text = text.trim().to_lowercase();
    match text.split_at_checked(2) {
        Some(("0x", digits)) => i64::from_str_radix(digits, 16).ok(),
        Some(("0b", digits)) => i64::from_str_radix(digits, 2).ok(),
        _ => text.parse().ok(),
    }
}

/// With `allows_letters`, this also reads `1e3`, `inf`, and Java's `2d` and `2f`, as Spark does.
fn parse_float(text: &str, allows_letters: bool) -> Option<f64> {
    let text = text.trim();
    if let Some(integer) = parse_integer(text) {
        return Some(integer as f64);
    }
    if !allows_letters && text.contains(char::is_alphabetic) {
        return None;
    }
    let without_suffix = || text.strip_suffix(['d', 'D', 'f', 'F'])?.parse().ok();
    text.parse().ok().or_else(without_suffix)
}

/// polars also reads dates with `/` or `.`, and with the day first.
fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    let (date, time) = text.split_at(text.find([' ', 'T']).unwrap_or(text.len()));
    let mut parts: Vec<_> = date.split(['-', '/', '.']).collect();
    if parts.len() == 3 && parts[2].len() == 4 {
        parts.reverse();
    }
    Timestamp::parse(&format!("{}{time}", parts.join("-")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(texts: &[&str]) -> BTreeSet<KeyValue> {
        texts.iter().map(|&text| Some(text.to_owned())).collect()
    }

    fn has_pair(texts: &[&str]) -> bool {
        find_pair(&values(texts), &BTreeSet::new(), false).is_some()
    }

    #[test]
    fn other_spellings_of_one_value_are_found() {
        for texts in [
            &["7", "007", "large"][..],
            &["7", " 7"],
            &["1.1", "1.10"],
            &["7", "7.0"],
            &["0.0", "-0.0"],
            &["1e3", "1000"],
            &["0x10", "16"],
            &["2d", "2D"],
            &["9007199254740993", "9007199254740992", "0.5"],
            &["true", "TRUE"],
            &["2026-3-1", "2026-03-01"],
            &["2026/03/01", "01.03.2026"],
            &["2026-03-01 00:00:00", "2026-03-01"],
            &["2026-03-01T12:00:00Z", "2026-03-01T13:00:00+01:00"],
        ] {
            assert!(has_pair(texts), "{texts:?}");
        }
    }

    #[test]
    fn different_values_stay_apart() {
        for texts in [
            &["main", "Main"][..],
            &["9007199254740993", "9007199254740992"],
            &["12e4567", "34e5678", "a1b2c3d"],
            &["1.2.3", "1.2.30", "1.2"],
            &["2026-03-01", "2026-01-03"],
            &["NULL", "none"],
        ] {
            assert!(!has_pair(texts), "{texts:?}");
        }
    }

    #[test]
    fn null_and_case_count_where_they_are_confused() {
        let with_null = BTreeSet::from([None, Some("NULL".to_owned())]);
        assert!(find_pair(&with_null, &BTreeSet::new(), false).is_some());
        assert!(find_pair(&values(&["main"]), &values(&["Main"]), true).is_some());
    }

    #[test]
    fn a_pair_that_was_in_the_folder_before_is_not_blamed_on_new_values() {
        assert!(find_pair(&values(&["8"]), &values(&["7", "007", "8"]), false).is_none());
        assert!(find_pair(&values(&["7"]), &values(&["7", "007"]), false).is_some());
    }
}
