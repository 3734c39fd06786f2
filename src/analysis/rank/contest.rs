//! The candidates of one series, each set against the best.

use crate::analysis::groups;
use crate::analysis::matching::suspects::{self, Expected};
use crate::analysis::metric::{Metric, are_far_apart, differ_as_single_runs};
use crate::analysis::run::RunRow;
use crate::stats::{Sample, outliers, shift};

pub(super) const BEST: &str = "best";
const TIED: &str = "tied";
const BEHIND: &str = "behind";
pub(crate) const SUSPECT: &str = "suspect";

/// A candidate in one series.
pub(crate) struct Entry<'a> {
    /// Any of its runs, for the values that name it.
    pub run: &'a RunRow<'a>,
    pub sample: Sample,
    /// It is 1 for the best and more for the others. Only a suspect can have less.
    pub relative: Option<f64>,
    pub p_value: Option<f64>,
    pub verdict: &'static str,
}

impl<'a> Entry<'a> {
    fn new(runs: &[&'a RunRow<'a>], verdict: &'static str, metric: &Metric) -> Option<Self> {
        Some(Self {
            sample: groups::sample(runs, |run| metric.value(run))?,
            run: runs[0],
            relative: None,
            p_value: None,
            verdict,
        })
    }

    /// Whether it is tied only for want of runs.
    pub fn is_far_but_unproven(&self) -> bool {
        const FAR: f64 = 1.1;
        self.verdict == TIED && self.relative >= Some(FAR)
    }
}

pub(super) struct Contest<'a> {
    /// The best comes first, and candidates that have only suspect runs last.
    pub entries: Vec<Entry<'a>>,
    pub suspects: Vec<&'a RunRow<'a>>,
}

impl<'a> Contest<'a> {
    pub fn new(runs: Vec<&'a RunRow<'a>>, candidates: &[String], metric: &Metric) -> Self {
        let candidates = groups::group(runs, candidates);
        let usual: Vec<_> = candidates
            .iter()
            .filter_map(|runs| Expected::from_runs(runs))
            .collect();
        let mut entries = Vec::new();
        let mut suspect_entries = Vec::new();
        let mut suspects = Vec::new();
        for (index, runs) in candidates.into_iter().enumerate() {
            let rivals = usual[..index].iter().chain(&usual[index + 1..]);
            let screened = suspects::screen(runs, Expected::median(rivals.copied()));
            match Entry::new(&screened.valid, BEST, metric) {
                Some(entry) => entries.push(entry),
                None => suspect_entries.extend(Entry::new(&screened.suspect, SUSPECT, metric)),
            }
            suspects.extend(screened.suspect);
        }

        // The slowest candidate is never suspect, so there is an entry.
        judge(&mut entries, metric);
        let best = &entries[0].sample;
        for entry in &mut suspect_entries {
            let shift = shift::between(best, &entry.sample, metric.resolution());
            entry.p_value = shift.map(|shift| shift.p_value);
            entry.relative = metric.gain(entry.sample.median(), best.median());
        }
        entries.extend(suspect_entries);
        Self { entries, suspects }
    }
}

/// Sorts the entries, and sets each against the best.
fn judge(entries: &mut [Entry<'_>], metric: &Metric) {
    let badness = |entry: &Entry<'_>| metric.worse_sign() * entry.sample.median();
    entries.sort_by(|a, b| badness(a).total_cmp(&badness(b)));

    // Corrected for a dozen candidates, a test would be lost to one disturbed run of the best.
    let samples = entries.iter().map(|entry| &entry.sample);
    let calm = outliers::without_disturbed(samples, metric.resolution());
    let shifts: Vec<_> = calm[1..]
        .iter()
        .map(|sample| shift::between(&calm[0], sample, metric.resolution()))
        .collect();
    let p_values: Vec<_> = shifts
        .iter()
        .map(|shift| shift.map_or(1.0, |shift| shift.least_p_value))
        .collect();
    let beyond_chance = shift::beyond_chance(&p_values);

    let [best, others @ ..] = entries else {
        return;
    };
    best.relative = Some(1.0);
    let best_median = best.sample.median();
    for (index, entry) in others.iter_mut().enumerate() {
        let median = entry.sample.median();
        let is_behind = match shifts[index] {
            _ if shift::is_one_tick(best_median, median, metric.resolution()) => false,
            _ if are_far_apart(&best.sample, &entry.sample) => true,
            Some(shift) => beyond_chance[index] && shift.confirms(best_median, median),
            None => differ_as_single_runs(best_median, median),
        };
        entry.verdict = if is_behind { BEHIND } else { TIED };
        entry.p_value = shifts[index].map(|shift| shift.p_value);
        entry.relative = metric
            .gain(median, best_median)
            .filter(|relative| *relative >= 1.0);
    }
}
