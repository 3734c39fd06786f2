//! A CSV file as a table, with the cells and the types that DuckDB gives it.

use super::refusal::unsupported;
use super::{Field, Reach, Relation};
use crate::base::error::{Error, Result};
use crate::query::engine::functions::cast;
use crate::query::plan::{Plan, Scalar, Step, Ty};
use crate::schema::Value;
use chrono::NaiveTime;
use std::path::Path;

/// A CSV file is held in memory, at several times its size.
const MOST_CSV_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct CsvOptions {
    pub header: Option<bool>,
    pub delimiter: Option<u8>,
    pub all_text: bool,
}

pub(super) fn csv(path: &Path, options: &CsvOptions) -> Result<Relation> {
    let unreadable = |cause| Error::input("cannot be read").because(cause);
    if std::fs::metadata(path).map_err(unreadable)?.len() > MOST_CSV_BYTES {
        return Err(unsupported(&format!("a CSV file of more than {} MiB", MOST_CSV_BYTES >> 20))
            .with_hint("convert it to Parquet"));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled {
        return Err(Error::input("the file is not UTF-8").with_hint("save it as CSV UTF-8"));
    }
    let mut rows = records(&text, options.delimiter)?;
    let width = rows
        .first()
        .map(csv::StringRecord::len)
        .ok_or_else(|| Error::input("the file is empty"))?;
    let type_in = |rows: &[csv::StringRecord], at: usize| {
        column_type(rows.iter().map(|row| &row[at]).filter(|cell| !cell.is_empty()))
    };
    // The first row is a header unless it reads as the figures below it do.
    let below: Vec<_> = (0..width).map(|at| type_in(&rows[1..], at)).collect();
    let is_data = below.iter().any(|ty| *ty != Some(Ty::Text))
        && (0..width).all(|at| type_in(&rows, at) == below[at]);
    let titles = options.header.unwrap_or(!is_data).then(|| rows.remove(0));

    let (mut fields, mut types, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for at in 0..width {
        let title =
            titles.as_ref().map(|titles| titles[at].trim()).filter(|title| !title.is_empty());
        let ty = if options.all_text { Some(Ty::Text) } else { type_in(&rows, at) };
        let name = title.map_or_else(
            || format!("column{at:0digits$}", digits = (width - 1).max(1).ilog10() as usize + 1),
            str::to_owned,
        );
        fields.push(Field {
            reach: if ty.is_some() { Reach::Open } else { Reach::Unusable },
            ..Field::named(name)
        });
        let ty = *types.push_mut(ty.unwrap_or(Ty::Text));
        let texts = || rows.iter().map(|row| &row[at]);
        let are_times =
            !options.all_text && texts().all(|text| text.is_empty() || time_of_day(text).is_some());
        let value = |text| if are_times { time_of_day(text) } else { cell(text, ty) };
        columns.push(texts().map(|text| value(text).unwrap_or_default()).collect());
    }
    Ok(Relation { plan: Plan::source(Step::Cells(columns), types), fields })
}

/// Split by the delimiter that gives every row the same, and the most, cells.
fn records(text: &str, delimiter: Option<u8>) -> Result<Vec<csv::StringRecord>> {
    fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(delimiter)
            .from_reader(text.as_bytes())
    }
    let width = |delimiter: &u8| {
        let start = &text[..text.floor_char_boundary(1 << 20)];
        let tidy =
            with_tidy_quotes(start, char::from(*delimiter)).unwrap_or_else(|_| start.to_owned());
        let whole_rows = tidy.lines().count().saturating_sub(usize::from(start.len() < text.len()));
        let rows: Result<Vec<_>, _> =
            reader(&tidy, *delimiter).records().take(whole_rows.min(1000)).collect();
        rows.ok().and_then(|rows| Some(rows.first()?.len())).unwrap_or(0)
    };
    let in_first_line = |delimiter: &u8| {
        text.lines().next().is_some_and(|line| line.contains(char::from(*delimiter)))
    };
    let found =
        delimiter.or_else(|| b"\t;|,".iter().copied().filter(in_first_line).max_by_key(width));
    let delimiter = found.unwrap_or(b',');
    let rows = reader(&with_tidy_quotes(text, delimiter.into())?, delimiter)
        .records()
        .collect::<Result<_, _>>();
    rows.map_err(|cause| {
        Error::input("the rows of the file have different numbers of cells").because(cause)
    })
}

/// Drops the spaces around quotes that DuckDB drops: one before a cell's opening quote, and any
/// after its closing one. Fails on a quote that is not closed, which would swallow rows.
fn with_tidy_quotes(text: &str, delimiter: char) -> Result<String> {
    let ends_cell = |c: char| c == delimiter || c == '\n' || c == '\r';
    let (mut tidy, mut rest) = (String::with_capacity(text.len()), text);
    while !rest.is_empty() {
        let unspaced = rest.strip_prefix(' ').filter(|_| delimiter != ' ').unwrap_or(rest);
        if unspaced.starts_with('"') {
            let line = text[..text.len() - rest.len()].matches('\n');
            let unclosed = || {
                Error::input("a quote is not closed at the end of its cell")
                    .at_line(line.clone().count() + 1)
            };
            let mut end = 0;
            while unspaced[end..].starts_with('"') {
                end += 2 + unspaced[end + 1..].find('"').ok_or_else(unclosed)?;
            }
            tidy += &unspaced[..end];
            rest = unspaced[end..].trim_start_matches(|c| c == ' ' && delimiter != ' ');
            if !rest.is_empty() && !rest.starts_with(ends_cell) {
                return Err(unclosed());
            }
        }
        let (cell, after) = rest.split_at(rest.find(ends_cell).map_or(rest.len(), |at| at + 1));
        tidy += cell;
        rest = after;
    }
    Ok(tidy)
}

/// ovq has no type for a time of day, so it is the text that DuckDB shows for one.
fn time_of_day(text: &str) -> Option<Scalar> {
    let time = ["%H:%M:%S%.f", "%H:%M"]
        .iter()
        .find_map(|form| NaiveTime::parse_from_str(text.trim(), form).ok())?;
    let spelled = time.format("%H:%M:%S%.6f").to_string();
    Some(Scalar::text(spelled.trim_end_matches('0').trim_end_matches('.')))
}

fn cell(text: &str, ty: Ty) -> Option<Scalar> {
    match ty {
        _ if text.is_empty() => None,
        Ty::Text => Some(Scalar::text(text)),
        _ => cast(Value::Text(text), Ty::Text, ty, false).ok(),
    }
}

/// The narrowest type of all `cells`; `None` for dates in a form of which DuckDB guesses the order.
fn column_type<'c>(cells: impl Iterator<Item = &'c str> + Clone) -> Option<Ty> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = |text: &'c str| text.trim().trim_start_matches('-');
    // `007` is an id, and no number.
    let is_padded =
        |text: &'c str| matches!(unsigned(text).as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
    let is_date_like = |text: &str| {
        let numbers: Vec<_> =
            text.split([' ', 'T']).next().unwrap_or("").split(['-', '/', '.']).collect();
        matches!(numbers[..], [a, b, c] if [a, b, c].into_iter().all(is_digits) && b.len() <= 2 && a.len() + c.len() >= 4)
    };
    let is_iso = |text: &str| text.trim().find('-') == Some(4);
    let looks_like = |ty: Ty, text: &'c str| match ty {
        Ty::Bool => {
            !is_digits(text.trim()) && !["y", "n"].contains(&text.trim().to_lowercase().as_str())
        }
        Ty::Long => is_digits(unsigned(text)) && !is_padded(text),
        Ty::Float => !is_padded(text),
        Ty::Date => is_iso(text) && !text.contains(':'),
        _ => is_iso(text),
    };
    if cells.clone().next().is_none() {
        return Some(Ty::Text);
    }
    let holds_all =
        |ty: &Ty| cells.clone().all(|text| looks_like(*ty, text) && cell(text, *ty).is_some());
    let found =
        [Ty::Bool, Ty::Long, Ty::Float, Ty::Date, Ty::Timestamp].into_iter().find(holds_all);
    found.or_else(|| (!cells.clone().all(is_date_like)).then_some(Ty::Text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str) -> Vec<Vec<String>> {
        let rows = records(text, None).expect("a table");
        rows.iter().map(|row| row.iter().map(str::to_owned).collect()).collect()
    }

    #[test]
    fn one_space_before_a_quote_is_no_part_of_the_cell() {
        assert_eq!(
            cells("a,b\n1, \"x,\"\"y\"\"\" \n2,  \"z\"\n"),
            [["a", "b"], ["1", "x,\"y\""], ["2", "  \"z\""]]
        );
    }

    #[test]
    fn an_unclosed_quote_is_an_error_with_its_line() {
        for text in ["a,b\n1,x\n2,\"y\n3,z\n", "a,b\n1,x\n2,\"y\n3,\"z\"\n"] {
            assert_eq!(records(text, None).expect_err("no table").line(), Some(3));
        }
    }

    #[test]
    fn times_of_day_are_spelled_in_full() {
        assert_eq!(time_of_day("9:05"), Some(Scalar::text("09:05:00")));
        assert_eq!(time_of_day("10:00:00.50"), Some(Scalar::text("10:00:00.5")));
        assert_eq!(time_of_day("25:00"), None);
    }
}
