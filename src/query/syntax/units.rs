//! Numbers have no units. One that is written with a unit gets a hint that gives its plain form.

use crate::base::error::Error;
use regex::Regex;

const SECONDS_AN_HOUR: f64 = 3600.0;

/// A column that is compared with a number and a unit. A `%` is a unit only where it cannot be the
/// remainder: at the end, or before a keyword or a bracket.
const NUMBER_WITH_UNIT: &str = r"(?ix)
    (?:^|[\s(,]) (?<column>\w+) \)? \s*
    (?:[<>=!]=?|between) \s*
    (?<number>\d+\.?\d*) \s*
    (?<unit> [a-z]+\b | %(?:\s*$|\s+[a-z]{2,7}\s|\s*\)) )";

/// Gives an `error` in `text` the hint about units, if a number in the text has one.
pub(in crate::query) fn with_unit_hint(text: &str, error: Error) -> Error {
    match hint(text) {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}

fn hint(text: &str) -> Option<String> {
    let pattern = Regex::new(NUMBER_WITH_UNIT).ok()?;
    pattern.captures_iter(text).find_map(|found| {
        let unit = found["unit"].to_lowercase();
        let unit = if unit.starts_with('%') { "%" } else { &unit };
        hint_for_number(&found["column"].to_lowercase(), &found["number"], unit)
    })
}

fn hint_for_number(column: &str, digits: &str, unit: &str) -> Option<String> {
    let (column_unit, factor) = match column.rsplit('_').next()? {
        "s" => ("in seconds", seconds_in(unit)?),
        "h" => ("in hours", seconds_in(unit)? / SECONDS_AN_HOUR),
        "pct" if unit == "%" => ("a percentage already", 1.0),
        "balance" | "efficiency" if unit == "%" => ("a share from 0 to 1", 0.01),
        _ => return None,
    };
    let number = digits.parse::<f64>().ok()? * factor;
    let plain = (number * 1e6).round() / 1e6;
    Some(format!(
        "numbers have no unit, and {column} is {column_unit}: write {plain} for {digits}{unit}"
    ))
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ms" => Some(0.001),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(SECONDS_AN_HOUR),
        "d" | "day" | "days" => Some(24.0 * SECONDS_AN_HOUR),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_form_is_in_the_columns_own_unit() {
        for (text, advice) in [
            ("where wall_time_s > 10min", "write 600 for"),
            ("having sum(core_h) >= 90 minutes", "write 1.5 for"),
            ("balance < 90% top 3", "write 0.9 for"),
            ("wait_pct > 5%", "write 5 for"),
        ] {
            assert!(hint(text).unwrap().contains(advice), "{text}");
        }
        for text in [
            "wall_time_s > 10 sort app",
            "tag.limit_s = 10min",
            "wait_pct > 5 % 2",
        ] {
            assert_eq!(hint(text), None);
        }
    }
}
