//! Runs of A and of B that are alike, and the verdict on them.

use crate::analysis::sample::Sample;
use crate::model::metrics::ratio;
use crate::render::rounding::is_balance;
use crate::table::Row;

pub(super) struct Metric {
    pub name: String,
    more_is_better: bool,
}

impl Metric {
    pub fn new(name: String) -> Self {
        Self { more_is_better: is_balance(&name) || name == "busy_cpus", name }
    }
}

pub(super) struct Side<'a> {
    pub runs: Vec<Row<'a>>,
    pub sample: Sample,
}

pub(super) struct Pair<'a> {
    pub a: Side<'a>,
    pub b: Side<'a>,
    more_is_better: bool,
}

impl<'a> Pair<'a> {
    pub fn new(a: Vec<Row<'a>>, b: Vec<Row<'a>>, metric: &Metric) -> Option<Self> {
        let side =
            |runs: Vec<Row<'a>>| Some(Side { sample: Sample::of(&runs, &metric.name)?, runs });
        Some(Self { a: side(a)?, b: side(b)?, more_is_better: metric.more_is_better })
    }

    /// Above 1, B is better.
    pub fn speedup(&self) -> Option<f64> {
        let (a, b) = (self.a.sample.median(), self.b.sample.median());
        if self.more_is_better { ratio(b, a) } else { ratio(a, b) }
    }

    /// `None` where the ranges overlap.
    fn b_is_better(&self) -> Option<bool> {
        let (a, b) = (&self.a.sample, &self.b.sample);
        let is_apart = b.min() > a.max() || b.max() < a.min();
        is_apart.then_some((b.min() > a.max()) == self.more_is_better)
    }

    pub fn verdict(&self) -> &'static str {
        match self.b_is_better() {
            Some(true) => "better",
            Some(false) => "worse",
            None => "inconclusive",
        }
    }

    pub fn has_noise_estimate(&self) -> bool {
        self.a.sample.count() > 1 && self.b.sample.count() > 1
    }

    /// If B is worse: by how many percent of A.
    pub fn loss_pct(&self) -> Option<f64> {
        let (a, b) = (self.a.sample.median(), self.b.sample.median());
        (self.b_is_better() == Some(false)).then(|| ((b - a) / a).abs() * 100.0)
    }
}
