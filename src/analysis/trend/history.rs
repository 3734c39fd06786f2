//! One series: its changes, and what a gate makes of it.

use crate::analysis::differences::Differences;
use crate::analysis::metric::{Metric, Verdict, change_pct};
use crate::schema::{Better, sets};
use crate::stats::history::{Series, Worsening};
use crate::table::Row;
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
    /// In order.
    pub runs: Vec<Row<'a>>,
    pub values: Vec<f64>,
    /// Each stretch with its value. A drift lies between two that do not touch.
    pub levels: Vec<(Range<usize>, f64)>,
    pub changes: Vec<Change>,
    /// Of its present level, and of its newest runs.
    pub losses: Vec<Loss>,
    /// Whether it has a run at or after `--since`.
    pub is_gated: bool,
}

fn is_baseline(run: &Row<'_>) -> bool {
    let tags = run.text("tags");
    tags.contains("baseline")
        && sets::parse(tags).get("baseline").is_some_and(|value| value.eq_ignore_ascii_case("yes"))
}

impl<'a> History<'a> {
    pub(super) fn of(runs: Vec<Row<'a>>, metric: &Metric) -> Self {
        let values: Vec<_> = runs.iter().filter_map(|run| run.number(&metric.name)).collect();
        let series = Series::of(&values, metric.resolution());
        let levels: Vec<_> =
            series.levels.iter().map(|level| (level.runs.clone(), series.value(level))).collect();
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
                differences: differences_at(&runs, before, after),
            }
        };
        let changes = (0..levels.len() - 1).map(change).collect();

        let mut losses = Vec::new();
        if runs.len() >= FEWEST_RUNS {
            let worse = if metric.better == Better::Lower { 1.0 } else { -1.0 };
            for worsening in series.worsenings(runs.iter().rposition(is_baseline), worse) {
                let percent = metric.loss_pct(worsening.levels[0], worsening.levels[1]);
                losses.extend(percent.map(|percent| Loss { percent, worsening }));
            }
        }
        Self { runs, values, levels, changes, losses, is_gated: true }
    }

    pub fn is_short(&self) -> bool {
        self.runs.len() < FEWEST_RUNS
    }

    pub fn largest_loss(&self) -> Option<&Loss> {
        self.losses.iter().max_by(|a, b| a.percent.total_cmp(&b.percent))
    }
}

/// What differs between the two runs at a change, and what else changed within its leeway.
fn differences_at(runs: &[Row<'_>], before: &Range<usize>, after: &Range<usize>) -> Differences {
    let across = |reach: usize| {
        let old = (before.end - 1).saturating_sub(reach).max(before.start);
        let new = (after.start + reach).min(after.end - 1);
        Differences::between(&runs[old..=old], &runs[new..=new])
    };
    let mut all = across(0);
    let named: foldhash::HashSet<_> = all.0.iter().map(|(name, _)| name.clone()).collect();
    all.0.extend(across(LEEWAY).0.into_iter().filter(|(name, _)| !named.contains(name)));
    all
}
