//! The number by which runs are judged, and which way it is better.

use super::groups;
use super::run::Run;
use crate::base::error::{Error, Result, quoted};
use crate::query::{Column, Columns};
use crate::schema::{Better, Meaning};
use crate::stats::ratio;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Better,
    Worse,
    Inconclusive,
    /// The runs may have died.
    Suspect,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Inconclusive => "inconclusive",
            Self::Suspect => "suspect",
        }
    }
}

/// As the options give it.
#[derive(Clone, Default)]
pub(crate) struct MetricChoice {
    column: Option<Column>,
    pub better: Option<Better>,
}

impl MetricChoice {
    #[cfg(feature = "cli")]
    pub fn of(column: Option<&str>, better: Option<Better>) -> Result<Self> {
        let mut choice = Self {
            column: None,
            better,
        };
        column
            .map_or(Ok(()), |text| choice.set(text))
            .map(|()| choice)
    }
    pub fn set(&mut self, text: &str) -> Result<()> {
        let Columns(mut columns) = Columns::parse_numbers(text)?;
        if columns.len() > 1 {
            return Err(Error::usage("runs are compared by one metric at a time"));
        }
        self.column = columns.pop();
        Ok(())
    }

    pub fn resolve(&self) -> Result<Metric> {
        let columns = match &self.column {
            Some(column) => Columns(vec![column.clone()]),
            None => Columns::parse("wall_time_s")?,
        };
        let Column {
            heading, better, ..
        } = columns.0[0].clone();
        let better = self.better.or(better).ok_or_else(|| {
            Error::usage(format!(
                "ovq cannot tell which way {} is better",
                quoted(&heading.name)
            ))
            .with_hint("add --better higher or --better lower")
        })?;
        Ok(Metric {
            name: heading.name,
            meaning: heading.meaning,
            better,
            columns,
        })
    }
}

#[derive(Clone)]
pub(crate) struct Metric {
    pub name: String,
    pub meaning: Meaning,
    pub better: Better,
    pub columns: Columns,
}

impl Metric {
    pub fn of(&self, run: Run<'_>) -> Option<f64> {
        run.value(&self.name)
            .as_f64()
            .filter(|figure| figure.is_finite())
    }

    /// The runs that have it. The others are noted, and never given another figure.
    pub fn measured<'a>(
        &self,
        runs: impl IntoIterator<Item = Run<'a>>,
        of: &str,
        notes: &mut Vec<String>,
    ) -> Vec<Run<'a>> {
        let (with, without): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|run| self.of(run).is_some());
        notes.extend(groups::roll(
            &format!("left out{of} for having no {}", self.name),
            &without,
        ));
        with
    }

    /// Times on a page are in hundredths, so two that differ by one of those may be equal.
    pub fn resolution(&self) -> f64 {
        if self.meaning.unit == Meaning::SECONDS.unit {
            0.01
        } else {
            0.0
        }
    }

    /// Above 1, `after` is better.
    pub fn gain(&self, before: f64, after: f64) -> Option<f64> {
        if self.better == Better::Higher {
            ratio(after, before)
        } else {
            ratio(before, after)
        }
    }

    /// On a change that is beyond doubt.
    pub fn verdict(&self, before: f64, after: f64) -> Verdict {
        match (after > before, self.better) {
            _ if after == before => Verdict::Inconclusive,
            (true, Better::Higher) | (false, Better::Lower) => Verdict::Better,
            _ => Verdict::Worse,
        }
    }

    /// By how many percent `after` is worse, if it is.
    pub fn loss_pct(&self, before: f64, after: f64) -> Option<f64> {
        (self.verdict(before, after) == Verdict::Worse)
            .then(|| change_pct(before, after).map_or(f64::INFINITY, f64::abs))
    }
}

pub(crate) fn change_pct(before: f64, after: f64) -> Option<f64> {
    ratio((after - before) * 100.0, before.abs())
}

/// 11 s against 10 s is not more than 10% worse, however the division rounds.
pub(crate) fn exceeds(loss_pct: f64, percent: f64) -> bool {
    loss_pct > percent + 1e-9
}
