//! The value of `--since`: a date, or a value of the column that orders the runs.

use crate::analysis::matching::{Order, as_number};
use crate::analysis::run::RunRow;
use crate::base::error::{Error, Result, quoted};
use crate::schema::{Timestamp, Type, Value};

pub(super) struct Since<'a> {
    order: &'a Order,
    start: Start<'a>,
}

enum Start<'a> {
    /// The option was not given.
    Always,
    /// A time in microseconds, for an order whose places are times.
    PlaceInTime(i64),
    /// A time in microseconds, for an order whose places are not.
    Time(i64),
    Place(&'a str),
}

impl<'a> Since<'a> {
    pub fn parse(text: Option<&'a str>, order: &'a Order, runs: &[RunRow<'_>]) -> Result<Self> {
        let start = match text {
            Some(text) => Start::parse(text.trim(), order, runs)?,
            None => Start::Always,
        };
        Ok(Self { order, start })
    }

    /// The column of `--along`, if the value is one of that column and not the day of a run.
    pub fn along(&self) -> Option<&str> {
        match self.start {
            Start::PlaceInTime(_) | Start::Place(_) => self.order.along.as_deref(),
            Start::Always | Start::Time(_) => None,
        }
    }

    /// A run that cannot be placed is included, so that the gate cannot miss it.
    pub fn includes(&self, run: &RunRow<'_>) -> bool {
        let place = self.order.place(run);
        match self.start {
            Start::Always => true,
            Start::PlaceInTime(start) => as_number(place).is_none_or(|time| time >= start as f64),
            Start::Time(start) => run.moment().is_none_or(|time| time >= start),
            Start::Place(start) => {
                place.is_null() || self.order.compare_places(place, Value::Text(start)).is_ge()
            }
        }
    }
}

impl<'a> Start<'a> {
    fn parse(text: &'a str, order: &Order, runs: &[RunRow<'_>]) -> Result<Self> {
        let is_by_time = matches!(order.heading.ty, Type::Date | Type::Timestamp);
        // If a tag holds dates, then a date is one of its values, and not the day of a run.
        let places_look_like_dates = runs
            .iter()
            .filter_map(|run| order.place(run).as_str())
            .any(|place| Timestamp::parse(place).is_some());
        if let Some(Timestamp(time)) = Timestamp::parse(text)
            && !places_look_like_dates
        {
            return Ok(if is_by_time {
                Self::PlaceInTime(time)
            } else {
                Self::Time(time)
            });
        }
        if !is_by_time && (order.is_natural || as_number(Value::Text(text)).is_some()) {
            return Ok(Self::Place(text));
        }

        let mut hint = "give a date such as 2026-03-21".to_owned();
        if let Some(along) = &order.along
            && !is_by_time
        {
            hint += &format!(", or a number as {along} has");
        }
        Err(Error::usage(format!("--since cannot place {}", quoted(text))).with_hint(hint))
    }
}
