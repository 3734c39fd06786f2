//! The order of runs: along a column if the user names one, and otherwise by time.

use super::Matcher;
use crate::analysis::run::RunRow;
use crate::base::error::{Error, Result};
use crate::base::text::natural_key;
use crate::query::Columns;
use crate::schema::{Field, MICROS_A_DAY, Meaning, Type, Value};
use crate::table::Heading;
use foldhash::HashMap;
use std::cmp::Ordering;

/// The one column, tag or expression of `--along`.
#[derive(Clone)]
pub(crate) struct Along(Columns);

impl Along {
    pub fn parse(text: &str) -> Result<Self> {
        let columns = Columns::parse(text)?;
        if columns.0.len() > 1 {
            return Err(Error::usage("runs can be ordered along only one column")
                .with_hint("name one, as in --along tag.build"));
        }
        Ok(Self(columns))
    }

    /// What the table of the runs must have.
    pub fn columns(&self) -> &Columns {
        &self.0
    }
}

/// A run's *place* is its value of the column, or its time.
#[derive(Clone)]
pub(crate) struct Order {
    /// The name of the column, or `None` for time.
    pub along: Option<String>,
    /// The heading of a place in a result.
    pub heading: Heading,
    /// Whether places are compared like versions, with `v1.9` before `v1.10`, and not as numbers.
    pub is_natural: bool,
}

/// A place as a number. A time is in microseconds.
pub(crate) fn as_number(place: Value<'_>) -> Option<f64> {
    match place {
        Value::Text(text) => {
            let number: f64 = text.trim().parse().ok()?;
            number.is_finite().then_some(number)
        }
        Value::Timestamp(micros) => Some(micros as f64),
        Value::Date(days) => Some(f64::from(days) * MICROS_A_DAY as f64),
        other => other.as_f64(),
    }
}

impl Order {
    pub(super) fn by_time(runs: &[RunRow<'_>]) -> Self {
        let has_times = runs.iter().any(|run| run.started_at.is_some());
        let ty = if has_times {
            Type::Timestamp
        } else {
            Type::Date
        };
        Self {
            along: None,
            heading: Heading::new("at", ty, Meaning::PLAIN),
            is_natural: false,
        }
    }

    /// Text is ordered as numbers, unless it is not numbers or the dates within the series of
    /// `matcher` show that it is versions.
    pub(super) fn along(along: &Along, runs: &[RunRow<'_>], matcher: &Matcher) -> Self {
        let column = &along.0.0[0].heading;
        let numeric = Self {
            along: Some(column.name.clone()),
            heading: Heading::new("at", column.ty, Meaning::PLAIN),
            is_natural: false,
        };
        if !matches!(column.ty, Type::Text | Type::Bool) {
            return numeric;
        }
        let natural = Self {
            is_natural: true,
            ..numeric.clone()
        };
        if !numeric.are_distinct_numbers(runs) {
            return natural;
        }
        let series = matcher.gather(runs);
        if numeric.contradiction(&series).is_some() && natural.contradiction(&series).is_none() {
            natural
        } else {
            numeric
        }
    }

    /// Whether every place is a number, and no number has two spellings such as 1.1 and 1.10.
    fn are_distinct_numbers(&self, runs: &[RunRow<'_>]) -> bool {
        let mut spellings = HashMap::default();
        for run in runs.iter().filter(|run| self.has_place(run)) {
            let place = self.place(run);
            let Some(number) = as_number(place) else {
                return false;
            };
            if *spellings.entry(number.to_bits()).or_insert(place) != place {
                return false;
            }
        }
        true
    }

    /// It is null if the run has none.
    pub fn place<'a>(&self, run: &'a RunRow<'_>) -> Value<'a> {
        match &self.along {
            Some(column) => run.value(column),
            None if self.heading.ty == Type::Date => run.run_date.to_value(),
            None => run.moment().map_or(Value::Null, Value::Timestamp),
        }
    }

    pub fn has_place(&self, run: &RunRow<'_>) -> bool {
        !self.place(run).is_null()
    }

    /// The day of a run, in an order whose places are dates or times.
    pub fn day(&self, run: &RunRow<'_>) -> Option<i64> {
        if self.along.is_none() {
            return run.day();
        }
        let micros = as_number(self.place(run))? as i64;
        Some(micros.div_euclid(MICROS_A_DAY))
    }

    pub fn compare_places(&self, a: Value<'_>, b: Value<'_>) -> Ordering {
        if self.is_natural {
            return natural_key(&a.to_string()).cmp(&natural_key(&b.to_string()));
        }
        let [a, b] = [a, b].map(|place| as_number(place).unwrap_or(0.0));
        a.total_cmp(&b)
    }

    /// Compares by the column alone, so that all runs are equal if there is none.
    fn compare_along(&self, a: &RunRow<'_>, b: &RunRow<'_>) -> Ordering {
        match self.along {
            Some(_) => self.compare_places(self.place(a), self.place(b)),
            None => Ordering::Equal,
        }
    }

    /// Compares by the column and then by time. The runs of one experiment are equal.
    pub fn compare(&self, a: &RunRow<'_>, b: &RunRow<'_>) -> Ordering {
        self.compare_along(a, b)
            .then_with(|| a.chronology().time.cmp(&b.chronology().time))
    }

    /// Whether `a` certainly comes first, by the column and then by time.
    pub fn is_earlier(&self, a: &RunRow<'_>, b: &RunRow<'_>) -> bool {
        match self.compare_along(a, b) {
            Ordering::Equal => a.is_before(b),
            ordering => ordering.is_lt(),
        }
    }

    /// Whether `a` has an earlier place. Two runs of one build of `--along` are side by side,
    /// whatever their times.
    pub fn has_earlier_place(&self, a: &RunRow<'_>, b: &RunRow<'_>) -> bool {
        match self.along {
            Some(_) => self.compare_along(a, b).is_lt(),
            None => self.is_earlier(a, b),
        }
    }

    /// The indices of `runs` in this order. Ties are in the order of time, and then stay as they are.
    pub(super) fn sorted_indices<'t, R: std::borrow::Borrow<RunRow<'t>>>(
        &self,
        runs: &[R],
    ) -> Vec<usize> {
        let mut indices: Vec<_> = (0..runs.len()).collect();
        indices.sort_by_cached_key(|&index| runs[index].borrow().chronology());
        let places = runs.iter().map(|run| self.place(run.borrow()));
        if self.is_natural {
            let texts: Vec<_> = places.map(|place| place.to_string()).collect();
            let keys: Vec<_> = texts.iter().map(|text| natural_key(text)).collect();
            indices.sort_by(|&a, &b| keys[a].cmp(&keys[b]));
        } else if self.along.is_some() {
            let numbers: Vec<_> = places
                .map(|place| as_number(place).unwrap_or(0.0))
                .collect();
            indices.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        }
        indices
    }

    /// Two runs of one series of which the first in this order ran later.
    pub fn contradiction<'a>(&self, series: &[Vec<&'a RunRow<'a>>]) -> Option<[&'a RunRow<'a>; 2]> {
        self.along.as_ref()?;
        for runs in series {
            let mut dated = runs.clone();
            dated.retain(|run| run.moment().is_some() && self.has_place(run));
            for &[first, next] in self.sorted_indices(&dated).array_windows() {
                if dated[next].is_before(dated[first]) {
                    return Some([dated[first], dated[next]]);
                }
            }
        }
        None
    }
}
