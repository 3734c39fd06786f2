//! The runs of a ranking, and the series in which its candidates meet.

use super::RankOptions;
use crate::analysis::groups;
use crate::analysis::matching::{Matcher, Runs, machines, suspects};
use crate::analysis::metric::Metric;
use crate::analysis::run::RunRow;
use crate::base::error::Result;
use crate::base::text::for_shell;
use crate::stats::history::Series;

/// If the candidates are named by one of these, then machines are what is ranked.
const MACHINE_COLUMNS: [&str; 6] = [
    "hosts",
    "cpu_model",
    "machine_kind",
    "microarchitecture",
    "architecture",
    "nodes",
];

pub(crate) struct Field<'a> {
    /// The runs that have the metric.
    pub(super) runs: Runs<'a>,
    pub(super) unmeasured: Vec<RunRow<'a>>,
    /// The columns whose values are the candidates.
    pub(super) candidates: Vec<String>,
    /// The columns in which a series agrees.
    pub(super) keys: Vec<String>,
    matcher: Matcher,
    pub(super) metric: Metric,
}

impl<'a> Field<'a> {
    /// `runs` must have the columns that `candidates` and `options` name.
    pub fn new(mut runs: Runs<'a>, candidates: Vec<String>, options: &RankOptions) -> Result<Self> {
        let mut metric = options.criteria.metric()?;
        let mut matcher = options.criteria.matcher().ignoring(&candidates);
        let ranks_machines = candidates
            .iter()
            .any(|column| MACHINE_COLUMNS.contains(&column.as_str()));
        if matcher.is_default() && ranks_machines {
            matcher = matcher.on_any_machine();
        }

        let may_pool = matcher.is_default() && !ranks_machines;
        let widest = if may_pool {
            runs.infer_machine_kinds();
            matcher.ignoring(&["hosts"])
        } else {
            matcher.clone()
        };
        let lacking = metric.lacking(&runs, |run| widest.key(run));
        let unmeasured = runs.extract(&lacking);
        metric.name_after(runs.iter());
        if may_pool {
            let pooled = machines::runs_to_pool(&runs, &matcher, |mut series| {
                series.retain(|runs| !has_rivals(runs, &candidates));
                if !has_rivals(&series.concat(), &candidates) {
                    series.clear();
                }
                series
            });
            runs.pool(&pooled);
        }
        Ok(Self {
            runs,
            unmeasured,
            candidates,
            keys: matcher.columns(),
            matcher,
            metric,
        })
    }

    pub(super) fn series(&self) -> Vec<Vec<&RunRow<'_>>> {
        let mut series = self.matcher.gather(self.runs.iter());
        self.matcher.sort(&mut series);
        series
    }

    pub(super) fn has_rivals(&self, runs: &[&RunRow<'_>]) -> bool {
        has_rivals(runs, &self.candidates)
    }

    /// The first run after each change of the code, which is where a candidate's own runs show a
    /// step in time.
    fn changes_of_code<'r>(&self, runs: &[&'r RunRow<'r>]) -> Vec<&'r RunRow<'r>> {
        let dated = runs.iter().copied().filter(|run| run.moment().is_some());
        let mut changes = Vec::new();
        for mut runs in groups::gather(dated, |run| groups::key(run, &self.candidates)) {
            runs.sort_by_key(|run| run.position);
            let runs = suspects::screen_history(&runs).valid;
            let values: Vec<_> = runs
                .iter()
                .filter_map(|run| self.metric.value(run))
                .collect();
            let levels = Series::from_values(&values, self.metric.resolution()).levels;
            for [before, after] in levels.array_windows() {
                let first = runs[after.runs.start];
                if runs[before.runs.end - 1].is_before(first) {
                    changes.push(first);
                }
            }
        }
        changes.sort_by_key(|run| run.position);
        changes
    }

    /// The newest stretch of a series, between two changes of the code, in which candidates meet.
    pub(super) fn newest_stretch<'r>(&self, runs: Vec<&'r RunRow<'r>>) -> Vec<&'r RunRow<'r>> {
        let changes = self.changes_of_code(&runs);
        let changes_before = |run: &RunRow<'_>| {
            changes.partition_point(|change| change.chronology().time <= run.chronology().time)
        };
        groups::gather(runs.iter().copied(), |run| changes_before(run))
            .into_iter()
            .filter(|stretch| self.has_rivals(stretch))
            .max_by_key(|stretch| changes_before(stretch[0]))
            .unwrap_or(runs)
    }

    /// What to try if no series has two candidates.
    pub(super) fn hint(&self) -> String {
        let runs = Vec::from_iter(self.runs.iter());
        if !self.has_rivals(&runs) {
            let columns = self.candidates.join(", ");
            return format!("ovq \"count by {columns}\" shows the values that there are");
        }
        for key in &self.keys {
            let other_keys = groups::without(&self.keys, key);
            let series = groups::gather(runs.iter().copied(), |run| groups::key(run, &other_keys));
            if !other_keys.is_empty() && series.iter().any(|runs| self.has_rivals(runs)) {
                return format!(
                    "the candidates differ in {key} too; to ignore that, give --match {}",
                    for_shell(&other_keys.join(","))
                );
            }
        }
        format!(
            "the runs of a series must agree in {}; name fewer columns with --match",
            self.keys.join(", ")
        )
    }
}

/// Whether `runs` are of more than one candidate.
fn has_rivals(runs: &[&RunRow<'_>], candidates: &[String]) -> bool {
    let mut keys = runs.iter().map(|run| groups::key(run, candidates));
    let first = keys.next();
    keys.any(|key| Some(key) != first)
}
