//! Matching runs of A and of B, and the verdict on them.

use crate::analysis::differences::Differences;
use crate::analysis::groups::{self, median};
use crate::analysis::matching::suspects::{self, Expected, Screened};
use crate::analysis::metric::{
    Metric, Verdict, are_far_apart, change_pct, differ_as_single_runs, exceeds,
};
use crate::analysis::run::RunRow;
use crate::schema::{Better, Meaning};
use crate::stats::Sample;
use crate::stats::shift::{self, Shift};

/// The figures that are shown beside the metric.
pub(crate) const CONTEXT: [(&str, Meaning); 3] = [
    ("balance", Meaning::BALANCE),
    ("useful_balance", Meaning::BALANCE),
    ("wait_pct", Meaning::PERCENT),
];

pub(crate) struct Side<'a> {
    pub runs: Vec<&'a RunRow<'a>>,
    pub sample: Sample,
    /// The medians of the [`CONTEXT`].
    pub context: [Option<f64>; 3],
}

impl<'a> Side<'a> {
    fn new(runs: Vec<&'a RunRow<'a>>, metric: &Metric) -> Option<Self> {
        Some(Self {
            sample: groups::sample(&runs, |run| metric.value(run))?,
            context: CONTEXT.map(|(column, _)| median(&runs, |run| run.value(column).as_f64())),
            runs,
        })
    }
}

pub(crate) struct Pair<'a> {
    pub a: Side<'a>,
    pub b: Side<'a>,
    /// It is `None` for one run against one.
    pub shift: Option<Shift>,
    pub verdict: Verdict,
    /// It is above 1 if B is better.
    pub speedup: Option<f64>,
    /// The 95% interval of the speedup.
    pub interval: Option<(f64, f64)>,
    pub change_pct: Option<f64>,
    /// By how many percent B's median is worse, whatever the verdict.
    pub loss_pct: Option<f64>,
    /// The loss that a gate may count, since chance cannot explain it.
    pub certain_loss_pct: Option<f64>,
    /// Whether B looks worse than a gate allows, but may be so by chance.
    pub is_doubtful: bool,
    /// The suspect runs of B. They are in the figures only if B has no others.
    pub suspects: Vec<&'a RunRow<'a>>,
    pub differences: Differences,
}

impl<'a> Pair<'a> {
    /// `tolerance` is the gate's percentage.
    pub(super) fn new(
        a: Vec<&'a RunRow<'a>>,
        b: Vec<&'a RunRow<'a>>,
        metric: &Metric,
        tolerance: Option<f64>,
    ) -> Option<Self> {
        let Screened { valid, suspect } = suspects::screen(b, Expected::from_runs(&a));
        let is_suspect = valid.is_empty();
        let a = Side::new(a, metric)?;
        let b = Side::new(if is_suspect { suspect.clone() } else { valid }, metric)?;
        let before = a.sample.median();
        let after = b.sample.median();
        let shift = shift::between(&a.sample, &b.sample, metric.resolution());
        let change_pct = change_pct(before, after);
        let speedup = metric.gain(before, after);

        let is_one_tick = shift::is_one_tick(before, after, metric.resolution());
        let is_far = are_far_apart(&a.sample, &b.sample);
        let is_past_tolerance = change_pct
            .zip(tolerance)
            .is_some_and(|(change, limit)| exceeds(change.abs(), limit));
        let is_clear = match shift {
            _ if is_one_tick => false,
            Some(shift) => is_far || shift.confirms(before, after),
            None => is_past_tolerance || differ_as_single_runs(before, after),
        };
        let verdict = if is_suspect {
            Verdict::Suspect
        } else if is_clear {
            metric.verdict(before, after)
        } else {
            Verdict::Inconclusive
        };

        let loss_pct = metric
            .loss_pct(before, after)
            .filter(|_| !is_one_tick && !is_suspect);
        // A loss that rests on a test is confirmed later, when the number of tests is known.
        let certain_loss_pct = match shift {
            None => loss_pct,
            Some(_) if is_far => loss_pct.and(metric.least_loss_pct(&a.sample, &b.sample)),
            Some(_) => None,
        };
        Some(Self {
            a,
            b,
            shift,
            verdict,
            speedup,
            interval: speedup_interval(shift, speedup, metric),
            change_pct,
            loss_pct,
            certain_loss_pct,
            is_doubtful: false,
            suspects: suspect,
            differences: Differences::default(),
        })
    }

    pub fn sides(&self) -> [&Side<'a>; 2] {
        [&self.a, &self.b]
    }

    /// The suspect runs of B that no valid one follows.
    pub fn newest_suspects(&self) -> Vec<&'a RunRow<'a>> {
        let mut suspects = self.suspects.clone();
        if self.verdict != Verdict::Suspect {
            suspects.retain(|suspect| self.b.runs.iter().all(|run| run.is_before(suspect)));
        }
        suspects
    }

    /// The run of A that stands for the pair.
    pub fn first(&self) -> &'a RunRow<'a> {
        self.a.runs[0]
    }
}

fn speedup_interval(
    shift: Option<Shift>,
    speedup: Option<f64>,
    metric: &Metric,
) -> Option<(f64, f64)> {
    let (low, high) = shift?.ratio?;
    let (low, high) = match metric.better {
        Better::Higher => (low, high),
        _ => (1.0 / high, 1.0 / low),
    };
    // The tests estimate a typical ratio, which can lie beside that of the medians.
    let speedup = speedup?;
    Some((low.min(speedup), high.max(speedup)))
}
