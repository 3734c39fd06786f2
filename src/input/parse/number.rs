//! Numbers as MAQAO prints them and as spreadsheets save them again.

/// The limit on a time in seconds. No run lasts 30,000 years, and a smaller time is exact in
/// hundredths.
const LARGEST: f64 = 1e12;
const MOST_DIGITS: usize = 12;

#[derive(Debug, PartialEq)]
pub(super) enum BadNumber {
    Malformed,
    /// `1,660` or `1.660`: MAQAO prints at most two decimals, so a program has rewritten it.
    Ambiguous,
}

#[inline]
pub(super) fn decimal(text: &str) -> Result<f64, BadNumber> {
    plain(text.as_bytes()).map_or_else(|| rewritten(text), Ok)
}

/// Digits with at most two decimals. Dividing two exact integers rounds as parsing would.
#[inline(always)]
pub(super) fn plain(text: &[u8]) -> Option<f64> {
    let (whole, fraction) = match *text {
        [ref whole @ .., b'.', a, b] => (whole, [a, b]),
        [ref whole @ .., b'.', a] => (whole, [a, b'0']),
        _ => (text, [b'0'; 2]),
    };
    Some((digits(whole)? * 100 + digits(&fraction)?) as f64 / 100.0)
}

#[inline(always)]
fn digits(text: &[u8]) -> Option<i64> {
    if !(1..=MOST_DIGITS).contains(&text.len()) {
        return None;
    }
    text.iter().try_fold(0, |sum, byte| {
        byte.is_ascii_digit()
            .then(|| sum * 10 + i64::from(byte - b'0'))
    })
}

fn rewritten(text: &str) -> Result<f64, BadNumber> {
    let (sign, text) = text
        .strip_prefix(['-', '−'])
        .map_or((1.0, text), |rest| (-1.0, rest));
    let value = match text.rfind(['.', ',']) {
        Some(mark) => {
            let whole = &text[..mark];
            let fraction = &text[mark + 1..];
            let grouped = ungrouped(text).is_some() && whole.len() <= 3;
            if grouped {
                return Err(BadNumber::Ambiguous);
            }
            if whole.contains(&text[mark..=mark]) {
                return Err(BadNumber::Malformed);
            }
            format!(
                "{}.{fraction}",
                ungrouped(whole).as_deref().unwrap_or(whole)
            )
        }
        None => ungrouped(text).unwrap_or_else(|| text.to_owned()),
    };
    match value.parse::<f64>() {
        // Adding zero turns the page's `-0.00` into 0.
        Ok(value) if value.is_sign_positive() && value < LARGEST => Ok(sign * value + 0.0),
        _ => Err(BadNumber::Malformed),
    }
}

/// The digits of `12,345,678`, with any of the usual marks between the thousands.
fn ungrouped(text: &str) -> Option<String> {
    let mut groups = text.split(|c: char| matches!(c, ',' | '.' | '\'' | '’') || c.is_whitespace());
    let first = groups
        .next()
        .filter(|first| first.len() <= 3 && !first.starts_with('0'))?;
    digits(first.as_bytes())?;
    let mut joined = first.to_owned();
    for group in groups {
        digits(group.as_bytes()).filter(|_| group.len() == 3)?;
        joined.push_str(group);
    }
    Some(joined).filter(|joined| joined.len() > first.len())
}

/// A count of rows, which a spreadsheet may have turned into `1,024` or `112.0`.
pub(super) fn count(text: &str) -> Option<usize> {
    let value = decimal(text)
        .ok()
        .or_else(|| ungrouped(text)?.parse().ok())?;
    (value >= 0.0 && value.fract() == 0.0).then_some(value as usize)
}

/// A pid, tid or rank.
#[inline]
pub(super) fn id(text: &str) -> Option<i32> {
    digits(text.as_bytes())?.try_into().ok()
}

/// The id that `text` starts with, and the rest.
#[inline(always)]
pub(super) fn leading_id(text: &str) -> Option<(i32, &str)> {
    let mut value = 0_u64;
    let mut len = 0;
    while let Some(byte @ b'0'..=b'9') = text.as_bytes().get(len) {
        value = value.wrapping_mul(10).wrapping_add((byte - b'0').into());
        len += 1;
    }
    let id = value
        .try_into()
        .ok()
        .filter(|_| (1..=MOST_DIGITS).contains(&len))?;
    Some((id, &text[len..]))
}

/// What programs print for a figure they do not have.
pub(super) fn is_missing(text: &str) -> bool {
    let words = [
        "", "-", "na", "n/a", "nan", "-nan", "inf", "-inf", "nil", "null",
    ];
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hundredths_read_as_the_standard_parser_reads_them() {
        for hundredths in (0..3_000_000).step_by(7) {
            let text = format!("{}.{:02}", hundredths / 100, hundredths % 100);
            assert_eq!(decimal(&text), Ok(text.parse().unwrap()));
        }
    }

    #[test]
    fn spreadsheet_numbers_are_read_or_called_ambiguous() {
        for text in [
            "1660,4",
            "1,660.40",
            "1.660,40",
            "1 660,40",
            "1'660.40",
            "1.6604E+03",
        ] {
            assert_eq!(decimal(text), Ok(1660.4), "{text}");
        }
        assert_eq!(decimal("0.125"), Ok(0.125));
        assert_eq!(decimal("1,660"), Err(BadNumber::Ambiguous));
        assert_eq!(decimal("1.660"), Err(BadNumber::Ambiguous));
        for text in [
            "19.7x", "1.2.3", "12,34.5", "inf", "nan", "--1", "1e99", "1 2", ".",
        ] {
            assert_eq!(decimal(text), Err(BadNumber::Malformed), "{text}");
        }
    }
}
