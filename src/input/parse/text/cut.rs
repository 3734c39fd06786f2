//! Finds a text that stops inside its last number. Such a text has the right number of rows and
//! cells, so it would be stored as another run.

use super::Line;
use super::dialect::Dialect;
use crate::base::error::{Error, Result, Warning};

/// So many rows with two decimals show that the table keeps trailing zeros.
const ROWS_THAT_SET_A_FORM: usize = 8;

/// Fails where the form of the other rows shows a cut, and warns where nothing can show it.
pub(super) fn check(text: &str, rows: &[Line<'_>], dialect: Dialect) -> Result<Option<Warning>> {
    let Some((&(number, last), others)) = rows.split_last() else {
        return Ok(None);
    };
    if !last.ends_with(|c: char| c.is_ascii_digit() || c == '.') {
        return Ok(None);
    }
    let ends_text = last.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end;
    let all_others = |test: fn(&str) -> bool| others.iter().all(|(_, row)| test(row.trim_end()));
    let has_lost_its_border = all_others(|row| row.ends_with(['|', '"']))
        && (last.trim_start().starts_with('|') || last.contains('"'));
    let is_short = ends_text && !has_two_decimals(last);
    let keeps_zeros = || {
        dialect != Dialect::Delimited(b',')
            && others.len() >= ROWS_THAT_SET_A_FORM
            && all_others(has_two_decimals)
    };

    if !has_two_decimals(last) && has_lost_its_border
        || is_short && (last.ends_with('.') || keeps_zeros())
    {
        let error = Error::input("the text seems to stop inside its last number").at_line(number);
        let hint = "copy the report again, or end the row as the others end if the number is whole";
        return Err(error.with_hint(hint));
    }
    if !is_short {
        return Ok(None);
    }
    let message = "the text ends in a number with under two decimals and no line break, so it may be cut short: compare its last row with the page";
    Ok(Some(Warning::new("cut", message)))
}

fn has_two_decimals(row: &str) -> bool {
    matches!(row.as_bytes(), [.., b'.' | b',', _, _])
}
