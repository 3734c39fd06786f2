//! Numbers have no units. One that is written with a unit gets a hint that gives its plain form.

use crate::base::error::Error;
use regex::Regex;

const SECONDS: [(&[&str], f64); 5] = [
    (&["ms"], 0.001),
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["m", "min", "mins", "minute", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
];

/// For an `error` in `text`.
pub(in crate::query) fn with_unit_hint(text: &str, error: Error) -> Error {
    match hint(text) {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}

fn hint(text: &str) -> Option<String> {
    let pattern = r"(?i)(?:^|[\s(,])(\w+)\)?\s*(?:[<>=!]=?|between)\s*((\d+\.?\d*)\s*([a-z]+\b|%(?:\s*$|\s+[a-z]{2,7}\s|\s*\))))";
    Regex::new(pattern)
        .ok()?
        .captures_iter(text)
        .find_map(|found| {
            let (_, [column, _, digits, unit]) = found.extract();
            let column = column.to_lowercase();
            let unit = if unit.starts_with('%') {
                "%".to_owned()
            } else {
                unit.to_lowercase()
            };
            let known = SECONDS
                .iter()
                .find(|(names, _)| names.contains(&unit.as_str()));
            let seconds = known.map(|(_, seconds)| *seconds);
            let (own_unit, factor) = match column.rsplit('_').next()? {
                "s" => ("in seconds", seconds?),
                "h" => ("in hours", seconds? / 3600.0),
                "pct" if unit == "%" => ("a percentage already", 1.0),
                "balance" | "efficiency" if unit == "%" => ("a share from 0 to 1", 0.01),
                _ => return None,
            };
            let plain = (digits.parse::<f64>().ok()? * factor * 1e6).round() / 1e6;
            Some(format!(
                "numbers have no unit, and {column} is {own_unit}: write {plain} for {digits}{unit}"
            ))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_form_is_in_the_columns_own_unit() {
        let plain =
            |text| hint(text).map(|hint| hint.split(' ').nth_back(2).unwrap_or("").to_owned());
        let texts = [
            "where wall_time_s > 10min",
            "having sum(core_h) >= 90 minutes",
            "balance < 90% top 3",
            "wait_pct > 5%",
        ];
        assert_eq!(
            texts.map(plain),
            ["600", "1.5", "0.9", "5"].map(|number| Some(number.to_owned()))
        );
        assert_eq!(
            [
                "wall_time_s > 10 sort app",
                "tag.limit_s = 10min",
                "wait_pct > 5 % 2"
            ]
            .map(plain),
            [None, None, None]
        );
    }
}
