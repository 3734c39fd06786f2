//! The number by which runs are judged, and which way it is better.

use super::groups;
use super::matching::RunSet;
use super::run::RunRow;
use crate::base::error::{Error, Result, quoted};
use crate::query::{Column, Columns};
use crate::schema::{Better, Meaning};
use crate::stats::{Sample, ratio, shift};
use foldhash::HashSet;
use std::hash::Hash;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Better,
    Worse,
    Inconclusive,
    /// The runs may have crashed.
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

const WALL_TIME: &str = "wall_time_s";
/// Pages from older versions of MAQAO have no wall time. The longest thread's time stands in.
const LONGEST_THREAD: &str = "max_time_s";

#[derive(Clone)]
pub(crate) struct Metric {
    pub name: String,
    pub meaning: Meaning,
    pub better: Better,
    /// Whether the user has named no metric, so that [`LONGEST_THREAD`] may stand in.
    is_default: bool,
}

impl Metric {
    /// Without a `column`, the metric is the run's time.
    pub fn new(column: Option<&Column>, better: Option<Better>) -> Result<Self> {
        let wall_time = Columns::parse(WALL_TIME)?;
        let is_default = column.is_none();
        let column = column.unwrap_or(&wall_time.0[0]);
        let name = column.heading.name.clone();
        let Some(better) = better.or(column.better) else {
            let message = format!("ovq cannot tell which way {} is better", quoted(&name));
            return Err(Error::usage(message).with_hint("add --better higher or --better lower"));
        };
        Ok(Self {
            name,
            meaning: column.heading.meaning,
            better,
            is_default,
        })
    }

    /// The figure of a run that is not among those that [`Metric::lacking`] names.
    pub fn value(&self, run: &RunRow<'_>) -> Option<f64> {
        if self.is_default {
            return Some(run.time_s());
        }
        let figure = run.value(&self.name).as_f64()?;
        figure.is_finite().then_some(figure)
    }

    /// Whether the run is judged by its longest thread, for want of a wall time.
    pub fn uses_stand_in(&self, run: &RunRow<'_>) -> bool {
        self.is_default && run.wall_time_s.is_none()
    }

    /// The name of the figure by which this run is judged.
    pub fn name_for(&self, run: &RunRow<'_>) -> &str {
        if self.uses_stand_in(run) {
            LONGEST_THREAD
        } else {
            &self.name
        }
    }

    /// The runs that lack the metric. Runs that may be set against each other must have one `key`.
    /// If none of those has a wall time, their longest threads stand in. The two are never mixed.
    pub fn lacking<'a, K: Hash + Eq>(
        &self,
        runs: &'a [RunRow<'a>],
        key: impl Fn(&'a RunRow<'a>) -> K,
    ) -> RunSet {
        if !self.is_default {
            return runs
                .iter()
                .filter(|run| self.value(run).is_none())
                .collect();
        }
        let (timed, untimed): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run.wall_time_s.is_some());
        if untimed.is_empty() {
            return RunSet::default();
        }
        let timed_keys: HashSet<_> = timed.into_iter().map(&key).collect();
        untimed
            .into_iter()
            .filter(|run| timed_keys.contains(&key(run)))
            .collect()
    }

    /// Takes the name of the stand-in, if all `runs` are judged by it.
    pub fn name_after<'a>(&mut self, runs: impl IntoIterator<Item = &'a RunRow<'a>>) {
        let mut runs = runs.into_iter().peekable();
        if runs.peek().is_some() && runs.all(|run| self.uses_stand_in(run)) {
            LONGEST_THREAD.clone_into(&mut self.name);
        }
    }

    /// The note on those of the `judged` runs that have no wall time.
    pub fn stand_in_note<'a>(
        &self,
        judged: impl IntoIterator<Item = &'a RunRow<'a>>,
    ) -> Option<String> {
        let untimed: Vec<_> = judged
            .into_iter()
            .filter(|run| self.uses_stand_in(run))
            .collect();
        let what = format!(
            "used {LONGEST_THREAD}, the time of the longest thread, for runs that have no {WALL_TIME}"
        );
        groups::roll(&what, &untimed)
    }

    /// The note on runs that lack the metric. `side` is empty, or as in ` of A`.
    pub fn lacking_note(&self, lacking: &[&RunRow<'_>], side: &str) -> Option<String> {
        let what = format!("left out{side} for having no {}", self.wanted_name());
        groups::roll(&what, lacking)
    }

    /// The name of the figure that a run lacks, if it lacks the metric.
    pub fn wanted_name(&self) -> &str {
        if self.is_default {
            WALL_TIME
        } else {
            &self.name
        }
    }

    /// It is 1 if higher values are worse, and otherwise -1.
    pub fn worse_sign(&self) -> f64 {
        if self.better == Better::Lower {
            1.0
        } else {
            -1.0
        }
    }

    /// Times on a page are in hundredths, so two that differ by one of those may be equal.
    pub fn resolution(&self) -> f64 {
        if self.meaning.unit == Meaning::SECONDS.unit {
            0.01
        } else {
            0.0
        }
    }

    /// The speedup, which is above 1 if `after` is better.
    pub fn gain(&self, before: f64, after: f64) -> Option<f64> {
        if self.better == Better::Higher {
            ratio(after, before)
        } else {
            ratio(before, after)
        }
    }

    /// The verdict on a change that is beyond doubt.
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

    /// By how many percent every run of `after` is worse than every run of `before`, if that is so.
    pub fn least_loss_pct(&self, before: &Sample, after: &Sample) -> Option<f64> {
        let (worst_before, best_after) = match self.better {
            Better::Higher => (before.min(), after.max()),
            _ => (before.max(), after.min()),
        };
        if shift::is_one_tick(worst_before, best_after, self.resolution()) {
            return None;
        }
        self.loss_pct(worst_before, best_after)
    }
}

pub(crate) fn change_pct(before: f64, after: f64) -> Option<f64> {
    ratio((after - before) * 100.0, before.abs())
}

/// 11 s against 10 s is not more than 10% worse, however the division rounds.
pub(crate) fn exceeds(loss_pct: f64, percent: f64) -> bool {
    loss_pct > percent + 1e-9
}

/// Whether two single runs differ by more than the usual noise.
pub(crate) fn differ_as_single_runs(before: f64, after: f64) -> bool {
    const USUAL_NOISE_PCT: f64 = 3.0;
    change_pct(before, after).is_none_or(|change| change.abs() >= USUAL_NOISE_PCT - 1e-9)
}

/// Whether every figure of one sample is so far above every figure of the other that they differ,
/// however few they are.
pub(crate) fn are_far_apart(a: &Sample, b: &Sample) -> bool {
    const FAR_APART: f64 = 1.5;
    let is_far_below =
        |low: &Sample, high: &Sample| low.min() > 0.0 && high.min() > FAR_APART * low.max();
    is_far_below(a, b) || is_far_below(b, a)
}
