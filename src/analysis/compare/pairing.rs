//! Which runs of A go with which of B.

use crate::analysis::groups;
use crate::analysis::matching::{Matcher, Runs, machines};
use crate::analysis::metric::Metric;
use crate::analysis::run::RunRow;
use std::hash::Hash;

/// The runs of both sides, with their keys.
pub(super) struct Sides<'a> {
    /// The runs that have the metric. A run that is on both sides is here twice.
    pub runs: Runs<'a>,
    pub unmeasured: Vec<RunRow<'a>>,
    pub metric: Metric,
    /// The runs of B have indices from this on.
    first_of_b: usize,
    /// It says nothing of the app, unless the user has named that.
    matcher: Matcher,
    /// Two single runs are what the user means to compare, however they differ.
    are_single: bool,
}

impl<'a> Sides<'a> {
    pub fn new(a: Runs<'a>, b: Runs<'a>, mut matcher: Matcher, mut metric: Metric) -> Self {
        let first_of_b = a.len();
        let are_single = a.len() == 1 && b.len() == 1;
        let has_one_app_each = is_one_app(a.iter()) && is_one_app(b.iter());
        let mut runs = a.followed_by(b);
        let is_in_a = |run: &RunRow<'_>| run.index < first_of_b;
        let with_app = matcher.clone();
        if matcher.is_default() {
            matcher = matcher.ignoring(&["app"]);
        }

        let infers_keys = matcher.is_default() && !are_single;
        let widest = if infers_keys {
            runs.infer_machine_kinds();
            runs.infer_directories_of_sides(is_in_a);
            matcher.ignoring(&["hosts"])
        } else {
            matcher.clone()
        };
        let lacking = metric.lacking(&runs, |run| {
            let app = (!has_one_app_each).then_some(run.app);
            (!are_single).then(|| (app, widest.key(run)))
        });
        let unmeasured = runs.extract(&lacking);
        metric.name_after(runs.iter());

        if infers_keys {
            let has_both_sides = |runs: &[&RunRow<'_>]| {
                runs.iter().any(|run| is_in_a(run)) && !runs.iter().all(|run| is_in_a(run))
            };
            let pooled = machines::runs_to_pool(&runs, &with_app, |mut series| {
                series.retain(|runs| !has_both_sides(runs));
                if !has_both_sides(&series.concat()) {
                    series.clear();
                }
                series
            });
            runs.pool(&pooled);
        }
        Self {
            runs,
            unmeasured,
            metric,
            first_of_b,
            matcher,
            are_single,
        }
    }

    /// The columns in which a result shows what was matched.
    pub fn columns(&self) -> Vec<String> {
        self.matcher.columns()
    }

    /// Those of `runs` that are of A, and those of B.
    pub fn split<'r>(
        &self,
        runs: impl IntoIterator<Item = &'r RunRow<'r>>,
    ) -> [Vec<&'r RunRow<'r>>; 2] {
        let (a, b) = runs
            .into_iter()
            .partition(|run| run.index < self.first_of_b);
        [a, b]
    }

    /// What to try if there is no pair.
    pub fn hint(&self) -> String {
        let sides = self.split(self.runs.iter());
        if sides.iter().any(Vec::is_empty) {
            return "choose a metric that both sides have, as in --metric max_time_s".to_owned();
        }
        let mut columns = self.columns();
        let named = columns.join(", ");
        if self.matcher.is_default() {
            columns.extend(["machine_kind", "nodes"].map(str::to_owned));
        }
        let key = groups::splitting_key(&sides.concat(), &columns).unwrap_or("app");
        format!(
            "runs are paired on their app and on {named}, and these differ in {key}; name other \
             columns with --match"
        )
    }
}

fn is_one_app<'r>(mut runs: impl Iterator<Item = &'r RunRow<'r>>) -> bool {
    let first = runs.next().map(|run| run.app);
    runs.all(|run| Some(run.app) == first)
}

/// The runs of each side that go together, and those that have no partner.
pub(super) struct Pairing<'a> {
    pub pairs: Vec<[Vec<&'a RunRow<'a>>; 2]>,
    pub lone: [Vec<&'a RunRow<'a>>; 2],
}

impl<'a> Pairing<'a> {
    pub fn new(sides: &'a Sides<'a>) -> Self {
        let Sides { matcher, .. } = sides;
        if sides.are_single && sides.runs.len() == 2 {
            return Self {
                pairs: vec![sides.split(sides.runs.iter())],
                lone: Default::default(),
            };
        }
        let mut series = groups::gather(sides.runs.iter(), |run| (matcher.key(run), run.app));
        groups::sort(&mut series, &["app"]);
        matcher.sort(&mut series);
        let mut pairing = Self {
            pairs: Vec::new(),
            lone: sides.split(series.concat()),
        };

        pairing.pair_lone(sides, |run| (matcher.key(run), run.app));
        if matcher.is_default() {
            // These runs asked for the same, though one side lost its threads, say.
            pairing.pair_lone(sides, RunRow::request);
        }
        if pairing.pairs.is_empty() {
            // Two builds of one code are often named apart, as with `mg_gcc` and `mg_icx`.
            pairing.pair_lone(sides, |run| matcher.key(run));
        }
        pairing
    }

    /// Pairs the lone runs that agree in `key`, if they are of one app on each side.
    fn pair_lone<K: Hash + Eq>(&mut self, sides: &Sides<'_>, key: impl Fn(&'a RunRow<'a>) -> K) {
        let lone = std::mem::take(&mut self.lone).concat();
        for runs in groups::gather(lone, |run| (key(run), sides.metric.uses_stand_in(run))) {
            let pair = sides.split(runs);
            let is_pair = pair
                .iter()
                .all(|runs| !runs.is_empty() && is_one_app(runs.iter().copied()));
            if is_pair {
                self.pairs.push(pair);
            } else {
                for (lone, runs) in self.lone.iter_mut().zip(pair) {
                    lone.extend(runs);
                }
            }
        }
    }
}
