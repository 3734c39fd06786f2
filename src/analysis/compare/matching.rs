//! Which runs of A go with which of B.

use crate::analysis::groups;
use crate::analysis::likeness::{self, machines};
use crate::analysis::metric::Metric;
use crate::analysis::run::{Run, RunRow};
use std::hash::Hash;

/// The runs of each side that go together, and those that have no partner.
pub(super) struct Matching<'a> {
    pub pairs: Vec<[Vec<Run<'a>>; 2]>,
    pub lone: [Vec<Run<'a>>; 2],
}

impl<'a> Matching<'a> {
    /// Pairs the runs of one app that agree in the `keys`.
    fn exact(sides: [Vec<Run<'a>>; 2], keys: &[String]) -> Self {
        let mut matching = Self {
            pairs: Vec::new(),
            lone: sides,
        };
        let with_app = [keys, &["app".to_owned()]].concat();
        matching.lone = matching
            .lone
            .map(|runs| groups::group(runs, &with_app).concat());
        matching.pair_lone(|run| groups::key(run, &with_app), |_| true);
        matching
    }

    /// With `follows_requests`, runs that are left then pair with those that were asked to be the
    /// same. If nothing has a pair, one app pairs with another, as with two builds that are named
    /// apart.
    pub fn of(sides: [Vec<Run<'a>>; 2], keys: &[String], follows_requests: bool) -> Self {
        let mut matching = Self::exact(sides, keys);
        if follows_requests {
            matching.pair_lone(likeness::request, |_| true);
        }
        if matching.pairs.is_empty() {
            let is_one_app = |runs: &[Run<'_>]| runs.iter().all(|run| run.app == runs[0].app);
            matching.pair_lone(|run| groups::key(run, keys), is_one_app);
        }
        matching
    }

    fn pair_lone<K: Hash + Eq>(
        &mut self,
        key: impl Fn(Run<'a>) -> K,
        may_pair: fn(&[Run<'_>]) -> bool,
    ) {
        let [a, b] = std::mem::take(&mut self.lone);
        let both = a
            .into_iter()
            .map(|run| (0, run))
            .chain(b.into_iter().map(|run| (1, run)));
        for alike in groups::gather(both, |&(_, run)| key(run)) {
            let mut pair = [Vec::new(), Vec::new()];
            alike
                .into_iter()
                .for_each(|(side, run)| pair[side].push(run));
            if pair.iter().all(|runs| !runs.is_empty() && may_pair(runs)) {
                self.pairs.push(pair);
            } else {
                self.lone
                    .iter_mut()
                    .zip(pair)
                    .for_each(|(lone, runs)| lone.extend(runs));
            }
        }
    }
}

/// Pools the runs that find a partner only on a like machine.
pub(super) fn pool_like_machines(
    sides: &mut [Vec<RunRow<'_>>; 2],
    keys: &[String],
    metric: &Metric,
) {
    let [a, b] = sides;
    let (of_a, of_b) = (machines::by_time(a), machines::by_time(b));
    machines::infer_kinds(a, &of_a, b);
    machines::infer_kinds(b, &of_b, a);

    let measured = sides
        .each_ref()
        .map(|runs| metric.measured(runs, "", &mut Vec::new()));
    let lone = Matching::exact(measured, keys).lone;
    let pairs = Matching::exact(lone, &groups::without(keys, "hosts")).pairs;
    let pooled =
        [0, 1].map(|side| machines::places(pairs.iter().flat_map(|pair| &pair[side]).copied()));
    sides
        .iter_mut()
        .zip(pooled)
        .for_each(|(runs, places)| machines::pool(runs, &places));
}
