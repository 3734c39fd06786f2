//! Sorts runs into series, each in its order.

use super::TrendOptions;
use super::history::FEWEST_RUNS;
use crate::analysis::groups;
use crate::analysis::matching::{Matcher, Order, RunSet, Runs, machines};
use crate::analysis::metric::Metric;
use crate::analysis::run::RunRow;
use crate::base::error::Result;
use std::collections::BTreeMap;

/// Runs that have their order and their keys.
pub(crate) struct Placed<'a> {
    /// The runs that have the metric and a place.
    pub(super) runs: Runs<'a>,
    /// The runs that lack the metric.
    pub(super) unmeasured: Vec<RunRow<'a>>,
    /// The runs that have the metric, but no place in the order.
    pub(super) unplaced: Vec<RunRow<'a>>,
    pub(super) matcher: Matcher,
    pub(super) metric: Metric,
}

impl<'a> Placed<'a> {
    /// `runs` must have the columns that `options` name.
    pub fn new(mut runs: Runs<'a>, options: &TrendOptions) -> Result<Self> {
        let matcher = options.criteria.matcher();
        let mut metric = options.criteria.metric()?;
        runs.order_series_along(options.along.as_ref(), &matcher);

        let lacking = if matcher.is_default() {
            runs.infer_keys();
            // One series can continue another that has other hosts or another layout.
            metric.lacking(&runs, |run| (run.problem(), run.machine_kind()))
        } else {
            metric.lacking(&runs, |run| matcher.key(run))
        };
        let unmeasured = runs.extract(&lacking);
        let unplaced: RunSet = runs
            .iter()
            .filter(|run| !runs.order.has_place(run))
            .collect();
        let unplaced = runs.extract(&unplaced);
        metric.name_after(runs.iter());

        if matcher.is_default() {
            let pooled = machines::runs_to_pool(&runs, &matcher, too_short_alone);
            runs.pool(&pooled);
        }
        Ok(Self {
            runs,
            unmeasured,
            unplaced,
            matcher,
            metric,
        })
    }

    pub(super) fn series(&self) -> Vec<Vec<&RunRow<'_>>> {
        let mut series = self.matcher.gather(self.runs.in_order());
        if self.matcher.is_default() {
            series = join_continued(series, &self.runs.order);
        }
        self.matcher.sort(&mut series);
        series
    }

    /// For each series whose newest runs were left out, though older ones were not: those runs.
    pub(super) fn unjudged_ends(&self) -> Vec<Vec<&RunRow<'_>>> {
        let left_out = || self.unmeasured.iter().chain(&self.unplaced);
        if left_out().next().is_none() {
            return Vec::new();
        }
        let is_left_out: RunSet = left_out().collect();
        let runs = self.runs.iter().chain(left_out());
        let series = if self.matcher.is_default() {
            groups::gather(runs, |run| run.request())
        } else {
            self.matcher.gather(runs)
        };

        let mut ends = Vec::new();
        for runs in series {
            let (mut end, judged): (Vec<_>, Vec<_>) =
                runs.into_iter().partition(|run| is_left_out.contains(run));
            let Some(newest) = judged.into_iter().max_by_key(|run| run.chronology()) else {
                continue;
            };
            let order = &self.runs.order;
            end.retain(|run| {
                let has_later_place = order.has_place(run) && order.has_earlier_place(newest, run);
                newest.is_before(run) || run.moment().is_none() && has_later_place
            });
            end.sort_by_key(|run| run.chronology());
            if !end.is_empty() {
                ends.push(end);
            }
        }
        ends
    }
}

/// Of series that differ only in their hosts, those to pool because each is too short. Those that
/// begin after a long series has ended are not pooled with earlier ones, so that they continue it.
fn too_short_alone<'a>(series: Vec<Vec<&'a RunRow<'a>>>) -> Vec<Vec<&'a RunRow<'a>>> {
    let (short, long): (Vec<_>, Vec<_>) = series
        .into_iter()
        .partition(|runs| runs.len() < FEWEST_RUNS);
    let end_of_long = long.iter().map(|runs| runs[runs.len() - 1].position).max();
    let (later, beside): (Vec<_>, Vec<_>) = short
        .into_iter()
        .partition(|runs| end_of_long.is_some_and(|end| runs[0].position > end));
    [beside, later]
        .into_iter()
        .find(|series| series.len() > 1)
        .unwrap_or_default()
}

/// Joins each series to the one with the same request that ended last before it began. Series that
/// run side by side stay apart. They come in the order of their first runs.
fn join_continued<'a>(series: Vec<Vec<&'a RunRow<'a>>>, order: &Order) -> Vec<Vec<&'a RunRow<'a>>> {
    let mut joined = Vec::new();
    for same_request in groups::gather(series, |runs| runs[0].request()) {
        // The key is the position of a chain's last run.
        let mut chains = BTreeMap::<u32, Vec<&'a RunRow<'a>>>::new();
        for runs in same_request {
            let continued = chains
                .range(..runs[0].position)
                .rfind(|(_, chain)| order.has_earlier_place(chain[chain.len() - 1], runs[0]))
                .map(|(end, _)| *end);
            let mut chain = match continued {
                Some(end) => chains.remove(&end).unwrap_or_default(),
                None => Vec::new(),
            };
            chain.extend(runs);
            chains.insert(chain[chain.len() - 1].position, chain);
        }
        joined.extend(chains.into_values());
    }
    joined
}
