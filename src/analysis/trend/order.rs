//! The order of the runs in a series: by time, or along a column.

use crate::analysis::groups::{chronology, moment};
use crate::base::error::{Error, Result, quoted};
use crate::base::text::natural_key;
use crate::query::parse_time;
use crate::schema::{MICROS_A_DAY, Type, Value};
use crate::table::{Heading, Row, Table};
use foldhash::HashMap;
use std::cmp::Ordering;

pub(crate) struct Order {
    /// The column; `None` for time.
    pub along: Option<String>,
    /// The heading of where a run stands.
    pub at: Heading,
    /// Whether places are compared as text in which digits count, and not as numbers.
    is_natural: bool,
}

fn number(place: Value<'_>) -> Option<f64> {
    match place {
        Value::Text(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        Value::Timestamp(micros) => Some(micros as f64),
        Value::Date(days) => Some(f64::from(days) * MICROS_A_DAY as f64),
        other => other.as_f64(),
    }
}

/// A run that has only its date began at some time on that day.
fn is_earlier(a: Row<'_>, b: Row<'_>) -> bool {
    let is_exact = [a, b].iter().all(|run| !run.value("started_at").is_null());
    let unit = if is_exact { 1 } else { MICROS_A_DAY };
    moment(a).zip(moment(b)).is_some_and(|(a, b)| a.div_euclid(unit) < b.div_euclid(unit))
}

impl Order {
    /// `series` are the groups of `runs` within which dates should agree with the order.
    pub fn of(runs: &Table, along: Option<&Heading>, series: &[Vec<Row<'_>>]) -> Self {
        let has_times = runs.rows().any(|run| !run.value("started_at").is_null());
        let ty =
            along.map_or(if has_times { Type::Timestamp } else { Type::Date }, |along| along.ty);
        let order = |is_natural| Self {
            along: along.map(|along| along.name.clone()),
            at: Heading { name: "at".to_owned(), ty, meaning: Default::default() },
            is_natural,
        };
        let (numeric, natural) = (order(false), order(true));
        if ty != Type::Text && ty != Type::Bool {
            return numeric;
        }
        let mut spellings = HashMap::default();
        let is_own_number = |place: Value<'_>| {
            let spelled = place.to_string();
            number(place).is_some_and(|number| {
                *spellings.entry(number.to_bits()).or_insert(spelled.clone()) == spelled
            })
        };
        let are_numbers = runs
            .rows()
            .map(|run| numeric.place_of(run))
            .filter(|place| !place.is_null())
            .all(is_own_number);
        let are_versions =
            || numeric.contradiction(series).is_some() && natural.contradiction(series).is_none();
        if !are_numbers || are_versions() { natural } else { numeric }
    }

    /// Where a run stands in its series; null if it has no place.
    pub fn place_of<'a>(&self, run: Row<'a>) -> Value<'a> {
        match &self.along {
            Some(column) => run.value(column),
            None if self.at.ty == Type::Date => run.value("run_date"),
            None => moment(run).map_or(Value::Null, Value::Timestamp),
        }
    }

    fn compare(&self, a: Value<'_>, b: Value<'_>) -> Ordering {
        match self.is_natural {
            true => natural_key(&a.to_string()).cmp(&natural_key(&b.to_string())),
            false => number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)),
        }
    }

    /// Ties are in the order of time.
    pub fn sort(&self, runs: &mut Vec<Row<'_>>) {
        runs.sort_by_cached_key(|&run| chronology(run));
        let mut placed: Vec<_> = runs.iter().map(|&run| (self.place_of(run), run)).collect();
        placed.sort_by(|a, b| self.compare(a.0, b.0));
        *runs = placed.into_iter().map(|(_, run)| run).collect();
    }

    /// Two runs of a series of which the first in this order is the later by its date.
    pub fn contradiction<'a>(&self, series: &[Vec<Row<'a>>]) -> Option<[Row<'a>; 2]> {
        self.along.as_ref()?;
        series.iter().find_map(|runs| {
            let mut dated = runs.clone();
            dated.retain(|&run| moment(run).is_some() && !self.place_of(run).is_null());
            self.sort(&mut dated);
            dated
                .windows(2)
                .find(|pair| is_earlier(pair[1], pair[0]))
                .map(|pair| [pair[0], pair[1]])
        })
    }

    /// The test for a run at or after `since`: a date, or a value of the column.
    pub fn since<'s>(
        &'s self,
        since: &'s str,
        runs: &Table,
    ) -> Result<impl Fn(Row<'_>) -> bool + 's> {
        let is_dated =
            |run| self.place_of(run).as_str().is_some_and(|place| parse_time(place).is_some());
        let date = parse_time(since).filter(|_| !runs.rows().any(is_dated));
        let is_by_time = matches!(self.at.ty, Type::Date | Type::Timestamp);
        if date.is_none()
            && (is_by_time || !self.is_natural && number(Value::Text(since)).is_none())
        {
            let other = self
                .along
                .as_ref()
                .filter(|_| !is_by_time)
                .map(|along| format!(", or a number as {along} has"));
            return Err(Error::usage(format!("--since cannot place {}", quoted(since))).with_hint(
                format!("give a date such as 2026-03-21{}", other.unwrap_or_default()),
            ));
        }
        Ok(move |run: Row<'_>| match date {
            Some(date) if is_by_time => {
                number(self.place_of(run)).is_some_and(|own| own >= date as f64)
            }
            Some(date) => moment(run).is_none_or(|own| own >= date),
            None => self.compare(self.place_of(run), Value::Text(since)).is_ge(),
        })
    }
}
