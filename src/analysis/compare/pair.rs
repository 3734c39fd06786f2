//! Runs of A and of B that are alike, and the verdict on them.

use crate::analysis::differences::Differences;
use crate::analysis::groups::{self, median};
use crate::analysis::likeness::suspects::{self, Expected};
use crate::analysis::metric::{Metric, Verdict, change_pct, exceeds};
use crate::analysis::run::Run;
use crate::schema::{Better, Meaning};
use crate::stats::Sample;
use crate::stats::shift::{self, ALPHA, Shift};

/// Two single runs that differ by less than this percentage may well be equal.
const USUAL_NOISE_PCT: f64 = 3.0;

/// Sides whose every run is this far from every run of the other differ, however few they are.
const FAR_APART: f64 = 1.5;

pub(crate) fn differ_as_single_runs(before: f64, after: f64) -> bool {
    change_pct(before, after).is_none_or(|change| change.abs() >= USUAL_NOISE_PCT - 1e-9)
}

pub(crate) struct Side<'a> {
    pub runs: Vec<Run<'a>>,
    pub sample: Sample,
    /// The medians of the [`CONTEXT`].
    pub context: [Option<f64>; 3],
}

/// The figures that are shown beside the metric.
pub(crate) const CONTEXT: [(&str, Meaning); 3] = [
    ("balance", Meaning::BALANCE),
    ("useful_balance", Meaning::BALANCE),
    ("wait_pct", Meaning::PERCENT),
];

impl<'a> Side<'a> {
    fn of(runs: Vec<Run<'a>>, metric: &Metric) -> Option<Self> {
        let context = [
            median(&runs, |run| run.balance),
            median(&runs, |run| run.useful_balance),
            median(&runs, |run| run.wait_pct),
        ];
        Some(Self {
            sample: groups::sample(&runs, |run| metric.of(run))?,
            context,
            runs,
        })
    }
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
    /// The same of B's best run against A's worst, if the sides are far apart.
    pub least_loss_pct: Option<f64>,
    /// Of B. They are in no figure, unless B has no other runs.
    pub suspects: Vec<Run<'a>>,
    pub differences: Differences,
}

impl<'a> Pair<'a> {
    /// `tolerance` is the gate's percentage.
    pub(super) fn new(
        a: Vec<Run<'a>>,
        b: Vec<Run<'a>>,
        metric: &Metric,
        tolerance: Option<f64>,
    ) -> Option<Self> {
        let [sound, suspects] = suspects::sorted_out(b, Expected::from_runs(&a));
        let is_suspect = sound.is_empty();
        let b = if is_suspect { suspects.clone() } else { sound };
        let (a, b) = (Side::of(a, metric)?, Side::of(b, metric)?);
        let (before, after) = (a.sample.median(), b.sample.median());
        let (shift, change_pct) = (
            shift::between(&a.sample, &b.sample, metric.resolution()),
            change_pct(before, after),
        );
        let is_one_tick = shift::is_one_tick(before, after, metric.resolution());
        let nearest = nearest_if_far_apart(&a.sample, &b.sample).filter(|_| !is_one_tick);
        let is_clear = match shift {
            _ if is_one_tick => false,
            _ if nearest.is_some() => true,
            Some(shift) => shift.p_value < ALPHA && shift.rises == (after > before),
            None => {
                let is_past = |(change, percent): (f64, f64)| exceeds(change.abs(), percent);
                differ_as_single_runs(before, after)
                    || change_pct.zip(tolerance).is_some_and(is_past)
            }
        };
        let speedup = metric.gain(before, after).filter(|_| !is_suspect);
        let ratios = shift.and_then(|shift| shift.ratio);
        let interval = ratios.zip(speedup).map(|((low, high), speedup)| {
            let (low, high) = match metric.better {
                Better::Higher => (low, high),
                _ => (1.0 / high, 1.0 / low),
            };
            // The tests estimate a typical ratio, which can lie beside that of the medians.
            (low.min(speedup), high.max(speedup))
        });
        let verdict = match is_clear {
            _ if is_suspect => Verdict::Suspect,
            true => metric.verdict(before, after),
            false => Verdict::Inconclusive,
        };
        Some(Self {
            verdict,
            loss_pct: metric
                .loss_pct(before, after)
                .filter(|_| !is_one_tick && !is_suspect),
            least_loss_pct: nearest
                .filter(|_| !is_suspect)
                .and_then(|(a, b)| metric.loss_pct(a, b)),
            suspects,
            differences: Differences::default(),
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

    /// The suspect runs of B that no sound one follows.
    pub fn newest_suspects(&self) -> Vec<Run<'a>> {
        let is_followed = |suspect: Run<'_>| {
            self.verdict != Verdict::Suspect
                && self.b.runs.iter().any(|run| !run.is_before(suspect))
        };
        self.suspects
            .iter()
            .copied()
            .filter(|suspect| !is_followed(suspect))
            .collect()
    }

    /// The run of A that stands for the pair.
    pub fn first(&self) -> Run<'a> {
        self.a.runs[0]
    }
}

/// The figures of A and of B that lie nearest to each other, if even those are [`FAR_APART`].
fn nearest_if_far_apart(a: &Sample, b: &Sample) -> Option<(f64, f64)> {
    let is_far_below =
        |low: &Sample, high: &Sample| low.min() > 0.0 && high.min() > FAR_APART * low.max();
    let rises = is_far_below(a, b).then(|| (a.max(), b.min()));
    rises.or_else(|| is_far_below(b, a).then(|| (a.min(), b.max())))
}
