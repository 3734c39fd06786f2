//! Functions of timestamps, all in UTC.

use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Function, Scalar, Unit};
use chrono::{
    DateTime, Datelike, Days, FixedOffset, Months, NaiveDate, NaiveDateTime, NaiveTime, Timelike,
};

const ZONED: &str = "%Y-%m-%dT%H:%M:%S%.f%#z";

fn out_of_range() -> Error {
    Error::usage("a date is out of range")
}

fn micros(time: NaiveDateTime) -> i64 {
    time.and_utc().timestamp_micros()
}

/// `2026-03-21`, `2026-03-21 14:30`, or with seconds and a zone.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let text = text.replacen(' ', "T", 1);
    if let Ok(zoned) = DateTime::parse_from_str(&text, ZONED) {
        return Some(zoned.timestamp_micros());
    }
    let forms = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"];
    let time = forms.iter().find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok());
    time.or_else(|| Some(text.parse::<NaiveDate>().ok()?.into())).map(micros)
}

/// A time as it is written, whatever zone follows. Any other text stays as it is.
pub(crate) fn without_zone(text: &str) -> String {
    zoned(text).map_or_else(|| text.to_owned(), |time| time.naive_local().to_string())
}

/// Whether `text` is a time in a zone other than UTC.
pub(crate) fn has_offset(text: &str) -> bool {
    zoned(text).is_some_and(|time| time.offset().local_minus_utc() != 0)
}

fn zoned(text: &str) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_str(&text.trim_ascii().replacen(' ', "T", 1), ZONED).ok()
}

pub(crate) fn parse_as(text: &str, format: &str) -> Result<i64> {
    let has_clock = ["%H", "%I", "%M", "%S"].iter().any(|field| format.contains(field));
    let time = if has_clock {
        NaiveDateTime::parse_from_str(text, format)
    } else {
        NaiveDate::parse_from_str(text, format).map(Into::into)
    };
    // Two digits stand for 1969 to 2068, and to chrono for 1970 to 2069.
    let in_century = |time: NaiveDateTime| match time.year() {
        2069 if format.contains("%y") => time.with_year(1969).unwrap_or(time),
        _ => time,
    };
    time.map(in_century).map(micros).map_err(|_| {
        Error::usage(format!("{} is no whole date in the format {}", quoted(text), quoted(format)))
    })
}

pub(super) fn call(function: &Function, value: i64) -> Result<Scalar> {
    let time = DateTime::from_timestamp_micros(value).ok_or_else(out_of_range)?.naive_utc();
    let moved = match function {
        Function::Extract(unit) => return Ok(Scalar::Int(extract(*unit, time))),
        Function::Format(format) => return Ok(Scalar::text(time.format(format).to_string())),
        Function::Truncate(unit) => truncate(*unit, time),
        Function::AddMonths(months) => {
            let count = u32::try_from(months.unsigned_abs())
                .map(Months::new)
                .map_err(|_| out_of_range())?;
            if *months < 0 {
                time.checked_sub_months(count)
            } else {
                time.checked_add_months(count)
            }
        }
        _ => None,
    };
    moved.map(|time| Scalar::Int(micros(time))).ok_or_else(out_of_range)
}

fn extract(unit: Unit, time: NaiveDateTime) -> i64 {
    match unit {
        Unit::Year => time.year().into(),
        Unit::IsoYear => time.iso_week().year().into(),
        Unit::Decade => (time.year() / 10).into(),
        Unit::Quarter => time.quarter().into(),
        Unit::Month => time.month().into(),
        Unit::Week => time.iso_week().week().into(),
        Unit::Day => time.day().into(),
        Unit::Hour => time.hour().into(),
        Unit::Minute => time.minute().into(),
        Unit::Second => time.second().into(),
        Unit::DayOfWeek => time.weekday().num_days_from_sunday().into(),
        Unit::IsoDayOfWeek => time.weekday().number_from_monday().into(),
        Unit::DayOfYear => time.ordinal().into(),
    }
}

fn truncate(unit: Unit, time: NaiveDateTime) -> Option<NaiveDateTime> {
    let first_of = |year, month| NaiveDate::from_ymd_opt(year, month, 1).map(Into::into);
    let at = |minute, second| {
        Some(time.date().and_time(NaiveTime::from_hms_opt(time.hour(), minute, second)?))
    };
    let days_ago = |days: u32| time.date().checked_sub_days(Days::new(days.into())).map(Into::into);
    match unit {
        Unit::Decade => first_of(time.year() / 10 * 10, 1),
        Unit::Year => first_of(time.year(), 1),
        Unit::IsoYear => {
            NaiveDate::from_isoywd_opt(time.iso_week().year(), 1, chrono::Weekday::Mon)
                .map(Into::into)
        }
        Unit::Quarter => first_of(time.year(), time.month0() / 3 * 3 + 1),
        Unit::Month => first_of(time.year(), time.month()),
        Unit::Week => days_ago(time.weekday().num_days_from_monday()),
        Unit::Day | Unit::DayOfWeek | Unit::IsoDayOfWeek | Unit::DayOfYear => days_ago(0),
        Unit::Hour => at(0, 0),
        Unit::Minute => at(time.minute(), 0),
        Unit::Second => at(time.minute(), time.second()),
    }
}
