//! One series: its changes, and what a gate makes of it.

use crate::analysis::differences::{self, Differences};
use crate::analysis::groups;
use crate::analysis::likeness::suspects;
use crate::analysis::metric::{Metric, Verdict, change_pct};
use crate::analysis::run::Run;
use crate::base::error::Result;
use crate::query::Chosen;
use crate::schema::Better;
use crate::stats::Sample;
use crate::stats::history::{Series, Worsening};
use itertools::Itertools;
use std::ops::Range;

/// A shorter series has too few runs to tell its noise.
pub(super) const FEWEST_RUNS: usize = 5;
/// A step is placed within so many runs of where it was.
const LEEWAY: usize = 2;

pub(crate) struct Change {
    /// The place in the series of the first run after the old level.
    pub at: usize,
    /// For a drift: the place of the first run at the new level.
    pub until: Option<usize>,
    pub runs: [usize; 2],
    /// Before and after.
    pub levels: [f64; 2],
    pub change_pct: Option<f64>,
    pub p_value: f64,
    pub verdict: Verdict,
    pub differences: Differences,
}

/// That a series now is worse than it was at its best, beyond noise.
pub(crate) struct Loss {
    pub percent: f64,
    pub worsening: Worsening,
}

pub(crate) struct History<'a> {
    /// In order, and without the suspect ones.
    pub runs: Vec<Run<'a>>,
    pub suspects: Vec<Run<'a>>,
    /// How many of those no sound run follows.
    suspects_at_end: usize,
    pub values: Vec<f64>,
    /// Each stretch with its value. A drift lies between two that do not touch.
    pub levels: Vec<(Range<usize>, f64)>,
    pub changes: Vec<Change>,
    /// Of its present level, and of its newest runs.
    pub losses: Vec<Loss>,
    /// Whether it has a run at or after `--since`.
    pub is_gated: bool,
}

impl<'a> History<'a> {
    /// If `all` differ in `keys`, one series continues another. The newest is then judged by itself
    /// too, so that the runs before it cannot weaken the gate.
    pub(super) fn of(all: Vec<Run<'a>>, keys: &[String], metric: &Metric) -> Self {
        let [runs, suspects] = suspects::in_history(&all);
        let is_last_sound =
            |run: &&Run<'_>| runs.last().is_some_and(|last| last.index == run.index);
        let suspects_at_end = all
            .iter()
            .rev()
            .take_while(|run| !is_last_sound(run))
            .count();
        let values: Vec<_> = runs.iter().filter_map(|run| metric.of(run)).collect();
        let mut series = Series::of(&values, metric.resolution());
        let mut losses = losses_of(&series, &runs, 0, metric);
        let newest = groups::key(runs[runs.len() - 1], keys);
        // Each series that is continued has ended before the next begins.
        let first = runs.partition_point(|run| groups::key(run, keys) != newest);
        if first > 0 {
            losses.extend(losses_of(&series.look_closer(first), &runs, first, metric));
            // Both may tell of the same loss.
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
        let change = |at: usize| {
            let ((before, old), (after, new)) = (&levels[at], &levels[at + 1]);
            Change {
                at: before.end,
                until: (before.end < after.start).then_some(after.start),
                runs: [before.len(), after.len()],
                levels: [*old, *new],
                change_pct: change_pct(*old, *new),
                p_value: series.p_value(at),
                verdict: metric.verdict(*old, *new),
                differences: Differences::default(),
            }
        };
        let changes = (0..levels.len() - 1).map(change).collect();

        Self {
            runs,
            suspects,
            suspects_at_end,
            values,
            levels,
            changes,
            losses,
            is_gated: true,
        }
    }

    /// The suspect runs that end it.
    pub fn newest_suspects(&self) -> &[Run<'a>] {
        &self.suspects[self.suspects.len() - self.suspects_at_end..]
    }

    pub fn newest(&self) -> Run<'a> {
        self.newest_suspects()
            .last()
            .unwrap_or(&self.runs[self.runs.len() - 1])
    }

    /// The medians of its values, in at most so many stretches.
    pub fn outline(&self, most: usize) -> Vec<f64> {
        let (values, count) = (&self.values, self.values.len().min(most));
        let stretch =
            |at: usize| &values[at * values.len() / count..(at + 1) * values.len() / count];
        let samples = (0..count).filter_map(|at| Sample::of(stretch(at).iter().copied()));
        samples.map(|sample| sample.median()).collect()
    }

    pub fn is_short(&self) -> bool {
        self.runs.len() < FEWEST_RUNS
    }

    pub fn largest_loss(&self) -> Option<&Loss> {
        self.losses
            .iter()
            .max_by(|a, b| a.percent.total_cmp(&b.percent))
    }
}

/// The losses of a `series` of the `runs` from `first` on.
fn losses_of(series: &Series, runs: &[Run<'_>], first: usize, metric: &Metric) -> Vec<Loss> {
    if runs.len() - first < FEWEST_RUNS {
        return Vec::new();
    }
    let worse = if metric.better == Better::Lower {
        1.0
    } else {
        -1.0
    };
    let accepted = runs[first..].iter().rposition(|run| run.is_baseline());
    let loss = |mut worsening: Worsening| {
        worsening.shown_by += first;
        let percent = metric.loss_pct(worsening.levels[0], worsening.levels[1])?;
        Some(Loss { percent, worsening })
    };
    series
        .worsenings(accepted, worse)
        .into_iter()
        .filter_map(loss)
        .collect()
}

/// Notes what differs between the two runs at each change, and what else changed within its leeway.
pub(super) fn explain_changes(chosen: Chosen<'_>, histories: &mut [History<'_>]) -> Result<()> {
    let mut pairs = Vec::new();
    for History { runs, levels, .. } in histories.iter() {
        for [(before, _), (after, _)] in levels.array_windows() {
            pairs.extend([0, LEEWAY].map(|reach| {
                let old = (before.end - 1).saturating_sub(reach).max(before.start);
                let new = (after.start + reach).min(after.end - 1);
                [&runs[old..=old], &runs[new..=new]]
            }));
        }
    }
    let found = differences::within([chosen; 2], &pairs)?;
    let changes = histories
        .iter_mut()
        .flat_map(|history| &mut history.changes);
    for (change, [at, around]) in changes.zip(found.as_chunks().0) {
        let others = around
            .0
            .iter()
            .filter(|(name, _)| at.0.iter().all(|(told, _)| told != name));
        change.differences = Differences(at.0.iter().chain(others).cloned().collect());
    }
    Ok(())
}
