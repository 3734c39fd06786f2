//! The order of the runs in a series: by time, or along a column.

use crate::analysis::groups;
use crate::analysis::run::Run;
use crate::analysis::run::RunRow;
use crate::base::error::{Error, Result, quoted};
use crate::base::text::natural_key;
use crate::schema::{Field, MICROS_A_DAY, Meaning, Timestamp, Type, Value};
use crate::table::Heading;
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
        Value::Text(text) => text
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite()),
        Value::Timestamp(micros) => Some(micros as f64),
        Value::Date(days) => Some(f64::from(days) * MICROS_A_DAY as f64),
        other => other.as_f64(),
    }
}

impl Order {
    /// Dates should agree with the order among the `runs` that have the same `keys`.
    pub fn of(runs: &[RunRow<'_>], along: Option<&Heading>, keys: &[String]) -> Self {
        let has_times = runs.iter().any(|run| run.started_at.is_some());
        let ty = along.map_or(
            if has_times {
                Type::Timestamp
            } else {
                Type::Date
            },
            |along| along.ty,
        );
        let order = |is_natural| Self {
            along: along.map(|along| along.name.clone()),
            at: Heading::new("at", ty, Meaning::PLAIN),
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
        let places = runs.iter().map(|run| numeric.place_of(run));
        let are_numbers = places.filter(|place| !place.is_null()).all(is_own_number);
        let are_versions = || {
            let series = groups::gather(runs, |run| groups::key(run, keys));
            numeric.contradiction(&series).is_some() && natural.contradiction(&series).is_none()
        };
        if !are_numbers || are_versions() {
            natural
        } else {
            numeric
        }
    }

    /// Where a run stands in its series; null if it has no place.
    pub fn place_of<'a>(&self, run: Run<'a>) -> Value<'a> {
        match &self.along {
            Some(column) => run.value(column),
            None if self.at.ty == Type::Date => run.run_date.to_value(),
            None => run.moment().map_or(Value::Null, Value::Timestamp),
        }
    }

    fn compare(&self, a: Value<'_>, b: Value<'_>) -> Ordering {
        match self.is_natural {
            true => natural_key(&a.to_string()).cmp(&natural_key(&b.to_string())),
            false => number(a)
                .unwrap_or(0.0)
                .total_cmp(&number(b).unwrap_or(0.0)),
        }
    }

    pub fn compare_runs(&self, a: Run<'_>, b: Run<'_>) -> Ordering {
        self.compare(self.place_of(a), self.place_of(b))
    }

    pub fn is_before(&self, a: Run<'_>, b: Run<'_>) -> bool {
        if self.along.is_some() {
            self.compare_runs(a, b).is_lt()
        } else {
            a.is_before(b)
        }
    }

    /// What the runs of one night have in common: their day, or their value of the column.
    pub fn night_of(&self, run: Run<'_>) -> String {
        match run.day().filter(|_| self.along.is_none()) {
            Some(day) => day.to_string(),
            None => self.place_of(run).to_string(),
        }
    }

    /// Ties are in the order of time.
    pub fn sort(&self, runs: &mut Vec<Run<'_>>) {
        runs.sort_by_cached_key(|run| run.chronology());
        if self.is_natural {
            let places: Vec<_> = runs
                .iter()
                .map(|run| self.place_of(run).to_string())
                .collect();
            let mut placed: Vec<_> = places
                .iter()
                .map(|place| natural_key(place))
                .zip(runs.drain(..))
                .collect();
            placed.sort_by(|a, b| a.0.cmp(&b.0));
            runs.extend(placed.into_iter().map(|(_, run)| run));
        } else if self.along.is_some() {
            let placed = runs
                .drain(..)
                .map(|run| (number(self.place_of(run)).unwrap_or(0.0), run));
            let mut placed: Vec<_> = placed.collect();
            placed.sort_by(|a, b| a.0.total_cmp(&b.0));
            runs.extend(placed.into_iter().map(|(_, run)| run));
        }
    }

    /// Two runs of a series of which the first in this order is the later by its date.
    pub fn contradiction<'a>(&self, series: &[Vec<Run<'a>>]) -> Option<[Run<'a>; 2]> {
        self.along.as_ref()?;
        series.iter().find_map(|runs| {
            let mut dated = runs.clone();
            dated.retain(|&run| run.moment().is_some() && !self.place_of(run).is_null());
            self.sort(&mut dated);
            dated
                .windows(2)
                .find(|pair| pair[1].is_before(pair[0]))
                .map(|pair| [pair[0], pair[1]])
        })
    }

    /// The test for a run at or after `since`: a date, or a value of the column.
    pub fn since<'s>(
        &'s self,
        since: &'s str,
        runs: &[RunRow<'_>],
    ) -> Result<impl Fn(Run<'_>) -> bool + use<'s>> {
        let is_dated = |run| {
            self.place_of(run)
                .as_str()
                .is_some_and(|place| Timestamp::parse(place).is_some())
        };
        let date = Timestamp::parse(since)
            .map(|time| time.0)
            .filter(|_| !runs.iter().any(is_dated));
        let is_by_time = matches!(self.at.ty, Type::Date | Type::Timestamp);
        if date.is_none()
            && (is_by_time || !self.is_natural && number(Value::Text(since)).is_none())
        {
            let along = self.along.as_ref().filter(|_| !is_by_time);
            let other = along.map(|along| format!(", or a number as {along} has"));
            let hint = format!(
                "give a date such as 2026-03-21{}",
                other.unwrap_or_default()
            );
            return Err(
                Error::usage(format!("--since cannot place {}", quoted(since))).with_hint(hint),
            );
        }
        Ok(move |run: Run<'_>| match date {
            None if self.place_of(run).is_null() => true,
            Some(date) if is_by_time => {
                number(self.place_of(run)).is_none_or(|own| own >= date as f64)
            }
            Some(date) => run.moment().is_none_or(|own| own >= date),
            None => self.compare(self.place_of(run), Value::Text(since)).is_ge(),
        })
    }
}
