//! Runs of A and of B that are alike, and the verdict on them.

use crate::analysis::differences::Differences;
use crate::analysis::groups;
use crate::analysis::metric::{Metric, Verdict, change_pct, exceeds};
use crate::schema::Better;
use crate::stats::Sample;
use crate::stats::shift::{self, ALPHA, Shift};
use crate::table::Row;

/// Two single runs that differ by less than this percentage may well be equal.
const USUAL_NOISE_PCT: f64 = 3.0;

pub(crate) fn differ_as_single_runs(before: f64, after: f64) -> bool {
    change_pct(before, after).is_none_or(|change| change.abs() >= USUAL_NOISE_PCT - 1e-9)
}

pub(crate) struct Side<'a> {
    pub runs: Vec<Row<'a>>,
    pub sample: Sample,
}

pub(crate) struct Pair<'a> {
    pub a: Side<'a>,
    pub b: Side<'a>,
    /// `None` for one run against one.
    pub shift: Option<Shift>,
    pub verdict: Verdict,
    /// Above 1, B is better.
    pub speedup: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<(f64, f64)>,
    pub change_pct: Option<f64>,
    /// By how many percent B's median is worse, whatever the verdict.
    pub loss_pct: Option<f64>,
    pub differences: Differences,
}

impl<'a> Pair<'a> {
    /// `tolerance` is the gate's percentage.
    pub(super) fn new(
        a: Vec<Row<'a>>,
        b: Vec<Row<'a>>,
        metric: &Metric,
        tolerance: Option<f64>,
    ) -> Option<Self> {
        let side =
            |runs: Vec<Row<'a>>| Some(Side { sample: groups::sample(&runs, &metric.name)?, runs });
        let (a, b) = (side(a)?, side(b)?);
        let (before, after) = (a.sample.median(), b.sample.median());
        let (shift, change_pct) =
            (shift::between(&a.sample, &b.sample, metric.resolution()), change_pct(before, after));
        let is_one_tick = shift::is_one_tick(before, after, metric.resolution());
        let is_clear = match shift {
            _ if is_one_tick => false,
            Some(shift) => shift.p_value < ALPHA && shift.rises == (after > before),
            None => {
                let is_past_tolerance = change_pct
                    .zip(tolerance)
                    .is_some_and(|(change, percent)| exceeds(change.abs(), percent));
                differ_as_single_runs(before, after) || is_past_tolerance
            }
        };
        let speedup = metric.gain(before, after);
        let interval =
            shift.and_then(|shift| shift.ratio).zip(speedup).map(|((low, high), speedup)| {
                let (low, high) = if metric.better == Better::Higher {
                    (low, high)
                } else {
                    (1.0 / high, 1.0 / low)
                };
                // The tests estimate a typical ratio, which can lie beside that of the medians.
                (low.min(speedup), high.max(speedup))
            });
        Some(Self {
            verdict: if is_clear { metric.verdict(before, after) } else { Verdict::Inconclusive },
            loss_pct: metric.loss_pct(before, after).filter(|_| !is_one_tick),
            differences: Differences::between(&a.runs, &b.runs),
            a,
            b,
            shift,
            speedup,
            interval,
            change_pct,
        })
    }

    pub fn sides(&self) -> [&Side<'a>; 2] {
        [&self.a, &self.b]
    }

    /// The run of A that stands for the pair.
    pub fn first(&self) -> Row<'a> {
        self.a.runs[0]
    }
}
