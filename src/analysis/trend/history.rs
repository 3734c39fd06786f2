//! One series: its changes, and what a gate makes of it.

use crate::analysis::differences::Differences;
use crate::analysis::matching::Matcher;
use crate::analysis::matching::suspects::{self, Screened};
use crate::analysis::metric::{Metric, Verdict, change_pct};
use crate::analysis::run::RunRow;
use crate::stats::Sample;
use crate::stats::history::{Series, Worsening};
use itertools::Itertools;
use std::ops::Range;

/// A shorter series has too few runs to tell its noise.
pub(crate) const FEWEST_RUNS: usize = 5;

pub(crate) struct Change {
    /// The index in the series of the first run after the old level.
    pub start: usize,
    /// For a drift, the index of the first run at the new level.
    pub until: Option<usize>,
    /// The numbers of runs before and after.
    pub runs: [usize; 2],
    /// The values before and after.
    pub levels: [f64; 2],
    pub change_pct: Option<f64>,
    pub p_value: f64,
    pub verdict: Verdict,
    pub differences: Differences,
}

/// A series is now worse than it was at its best, beyond noise.
pub(crate) struct Loss {
    pub percent: f64,
    pub worsening: Worsening,
}

pub(crate) struct History<'a> {
    /// The valid runs in their order. There is at least one.
    pub runs: Vec<&'a RunRow<'a>>,
    pub suspects: Vec<&'a RunRow<'a>>,
    /// The metric of each of `runs`.
    pub values: Vec<f64>,
    /// Each stretch of runs with its value. A drift lies between two that do not touch.
    pub levels: Vec<(Range<usize>, f64)>,
    pub changes: Vec<Change>,
    /// The loss of its present level, and that of its newest runs.
    pub losses: Vec<Loss>,
    /// Whether it has a run at or after `--since`.
    pub is_gated: bool,
}

impl<'a> History<'a> {
    /// If not all `runs` match, then one series continues another. The newest is then judged alone
    /// too, so that the runs before it cannot weaken the gate.
    pub(super) fn new(runs: Vec<&'a RunRow<'a>>, matcher: &Matcher, metric: &Metric) -> Self {
        let Screened {
            valid: runs,
            suspect: suspects,
        } = suspects::screen_history(&runs);
        let values: Vec<_> = runs.iter().filter_map(|run| metric.value(run)).collect();
        let mut series = Series::from_values(&values, metric.resolution());
        let mut losses = find_losses(&series, &runs, 0, metric);

        // Each series that is continued has ended before the next begins.
        let newest_key = matcher.key(runs[runs.len() - 1]);
        let start = runs.partition_point(|run| matcher.key(run) != newest_key);
        if start > 0 {
            let newest_part = series.look_closer(start);
            losses.extend(find_losses(&newest_part, &runs, start, metric));
            // The whole and the part may tell of the same loss.
            losses.sort_by(|a, b| b.percent.total_cmp(&a.percent));
            losses = losses
                .into_iter()
                .unique_by(|loss| loss.worsening.tail.is_some())
                .collect();
        }

        let levels: Vec<_> = series
            .levels
            .iter()
            .map(|level| (level.runs.clone(), series.value(level)))
            .collect();
        let mut changes = Vec::new();
        for (index, [(before, old), (after, new)]) in levels.array_windows().enumerate() {
            changes.push(Change {
                start: before.end,
                until: (before.end < after.start).then_some(after.start),
                runs: [before.len(), after.len()],
                levels: [*old, *new],
                change_pct: change_pct(*old, *new),
                p_value: series.p_value(index),
                verdict: metric.verdict(*old, *new),
                differences: Differences::default(),
            });
        }
        Self {
            runs,
            suspects,
            values,
            levels,
            changes,
            losses,
            is_gated: true,
        }
    }

    /// The valid runs and then the suspect ones.
    pub fn all_runs(&self) -> impl Iterator<Item = &'a RunRow<'a>> {
        self.runs.iter().chain(&self.suspects).copied()
    }

    /// The suspect runs that no valid run follows.
    pub fn newest_suspects(&self) -> &[&'a RunRow<'a>] {
        let last_valid = self.runs[self.runs.len() - 1].position;
        let start = self
            .suspects
            .partition_point(|run| run.position < last_valid);
        &self.suspects[start..]
    }

    /// Its first run, which may be suspect.
    pub fn oldest(&self) -> &'a RunRow<'a> {
        match self.suspects.first() {
            Some(suspect) if suspect.position < self.runs[0].position => suspect,
            _ => self.runs[0],
        }
    }

    /// Its last run, which may be suspect.
    pub fn newest(&self) -> &'a RunRow<'a> {
        match self.newest_suspects().last() {
            Some(suspect) => suspect,
            None => self.runs[self.runs.len() - 1],
        }
    }

    /// The medians of its values, in at most so many stretches.
    pub fn outline(&self, most: usize) -> Vec<f64> {
        let count = self.values.len().min(most);
        let start = |stretch: usize| stretch * self.values.len() / count;
        (0..count)
            .map(|stretch| &self.values[start(stretch)..start(stretch + 1)])
            .filter_map(|values| Sample::new(values.iter().copied()))
            .map(|sample| sample.median())
            .collect()
    }

    pub fn is_short(&self) -> bool {
        self.runs.len() < FEWEST_RUNS
    }

    pub fn largest_loss(&self) -> Option<&Loss> {
        self.losses
            .iter()
            .max_by(|a, b| a.percent.total_cmp(&b.percent))
    }

    /// The chance of its newest runs under the level before them, or 1 if they do not stand out.
    pub(super) fn tail_p_value(&self) -> f64 {
        let tail = self.losses.iter().find_map(|loss| loss.worsening.tail);
        tail.map_or(1.0, |tail| tail.p_value)
    }
}

/// The losses of a `series` that was made of the `runs` from `start` on.
fn find_losses(series: &Series, runs: &[&RunRow<'_>], start: usize, metric: &Metric) -> Vec<Loss> {
    let runs = &runs[start..];
    if runs.len() < FEWEST_RUNS {
        return Vec::new();
    }
    let accepted = runs.iter().rposition(|run| run.is_baseline());
    let mut losses = Vec::new();
    for mut worsening in series.worsenings(accepted, metric.worse_sign()) {
        worsening.shown_by += start;
        let [before, now] = worsening.levels;
        if let Some(percent) = metric.loss_pct(before, now) {
            losses.push(Loss { percent, worsening });
        }
    }
    losses
}
