//! Runs to series, each in its order.

use super::TrendOptions;
use super::history::FEWEST_RUNS;
use super::order::Order;
use crate::analysis::groups;
use crate::analysis::likeness::{self, machines};
use crate::analysis::metric::Metric;
use crate::analysis::run::{Run, RunRow};
use crate::base::error::Result;

/// Runs with their order, and with the machines that they count as having run on.
pub(crate) struct Placed<'a> {
    pub(super) runs: Vec<RunRow<'a>>,
    pub(super) order: Order,
    /// The keys of a series, with those of its machine.
    pub(super) keys: Vec<String>,
    /// Whether the keys are ovq's, and so may be bent.
    follows_requests: bool,
    pub(super) metric: Metric,
    /// The place of each run in the order.
    places: Vec<usize>,
}

impl<'a> Placed<'a> {
    /// `runs` must have the columns that `options` name.
    pub fn of(mut runs: Vec<RunRow<'a>>, options: &TrendOptions) -> Result<Self> {
        let (mut keys, metric) = (options.keys()?.names(), options.metric.resolve()?);
        let follows_requests = options.keys.is_none();
        let along = options.along.as_ref().map(|along| &along.0[0].heading);
        let on_any_host = if follows_requests {
            groups::without(&keys, "hosts")
        } else {
            keys.clone()
        };
        let order = Order::of(&runs, along, &on_any_host);
        let mut in_order = runs.iter().collect();
        order.sort(&mut in_order);
        let (in_order, mut places) = (machines::places(in_order), vec![0; runs.len()]);
        in_order
            .iter()
            .enumerate()
            .for_each(|(place, &run)| places[run] = place);
        if follows_requests {
            keys = machines::with_keys(&keys);
            machines::infer_kinds(&mut runs, &in_order, &[]);
        }
        let mut placed = Self {
            runs,
            order,
            keys,
            follows_requests,
            metric,
            places,
        };
        if follows_requests {
            let pooled = placed.runs_to_pool();
            machines::pool(&mut placed.runs, &pooled);
        }
        Ok(placed)
    }

    pub(super) fn can_judge(&self, run: Run<'_>) -> bool {
        self.metric.of(run).is_some() && !self.order.place_of(run).is_null()
    }

    /// The runs that agree in all keys.
    fn exact_series(&self) -> Vec<Vec<Run<'_>>> {
        let mut runs: Vec<_> = self.runs.iter().filter(|run| self.can_judge(run)).collect();
        runs.sort_by_key(|run| self.places[run.index]);
        groups::gather(runs, |run| groups::key(run, &self.keys))
    }

    /// The runs of series that are too short, where other hosts of their kind have such runs too.
    /// Those that begin after a long series has ended are pooled apart, so that they continue it.
    fn runs_to_pool(&self) -> Vec<usize> {
        let on_any_host = groups::without(&self.keys, "hosts");
        let mut pooled = Vec::new();
        for alike in groups::gather(self.exact_series(), |runs| {
            groups::key(runs[0], &on_any_host)
        }) {
            let (short, long): (Vec<_>, Vec<_>) =
                alike.iter().partition(|runs| runs.len() < FEWEST_RUNS);
            let end = long
                .iter()
                .map(|runs| self.places[runs[runs.len() - 1].index])
                .max();
            let (later, beside): (Vec<_>, Vec<_>) = short
                .into_iter()
                .partition(|runs| end.is_some_and(|end| self.places[runs[0].index] > end));
            let together = if beside.len() > 1 { beside } else { later };
            if together.len() > 1 {
                pooled.extend(machines::places(together.into_iter().flatten().copied()));
            }
        }
        pooled
    }

    pub(super) fn series(&self) -> Vec<Vec<Run<'_>>> {
        let mut series = self.exact_series();
        if self.follows_requests {
            let is_before = |a: Run<'_>, b: Run<'_>| self.order.is_before(a, b);
            series = likeness::continued(series, is_before, |run| self.places[run.index]);
        }
        groups::sort(&mut series, &self.keys);
        series
    }

    /// For each series whose newest runs cannot be judged, though older ones can: those runs.
    pub(super) fn unjudged_ends<'s>(&'s self) -> Vec<Vec<Run<'s>>> {
        if self.runs.iter().all(|run| self.can_judge(run)) {
            return Vec::new();
        }
        let all = match self.follows_requests {
            true => groups::gather(&self.runs, |run| likeness::request(run)),
            false => groups::gather(&self.runs, |run| groups::key(run, &self.keys)),
        };
        let end = |runs: Vec<Run<'s>>| {
            let (judged, mut others): (Vec<_>, Vec<_>) =
                runs.into_iter().partition(|run| self.can_judge(run));
            let newest = judged.into_iter().max_by_key(|run| run.chronology())?;
            others.retain(|run| newest.is_before(run));
            others.sort_by_key(|run| run.chronology());
            (!others.is_empty()).then_some(others)
        };
        all.into_iter().filter_map(end).collect()
    }
}
