//! Runs that ended so soon that they may have crashed. No report says whether its program ended
//! well.

use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::base::error::counted;
use crate::stats::lower_median;

/// A run of a history is set against this many valid runs before it.
pub(crate) const RECENT_RUNS: usize = 9;
/// A short run is suspect if it is over this many times as fast as expected.
const SUSPECT_SPEEDUP: f64 = 20.0;
/// Programs that crash mostly do so while they start, within this time.
const SHORT_RUN_S: f64 = 10.0;
/// A longer run is suspect only if it is over this many times as fast.
const SUSPECT_SPEEDUP_OF_LONG_RUN: f64 = 100.0;
/// A run that did this share of the expected work has only lost the others' waiting.
const ENOUGH_WORK: f64 = 0.2;

/// What a run should take, by the runs that it is set against.
#[derive(Clone, Copy)]
pub(crate) struct Expected {
    pub time_s: f64,
    pub work_s: f64,
}

impl Expected {
    /// It is the lower median, so that one very slow run among two or three casts no doubt on the
    /// others.
    pub fn median(expectations: impl Iterator<Item = Self>) -> Option<Self> {
        let (times, works) = expectations
            .map(|expected| (expected.time_s, expected.work_s))
            .unzip();
        Some(Self {
            time_s: lower_median(times)?,
            work_s: lower_median(works)?,
        })
    }

    pub fn from_runs(runs: &[&RunRow<'_>]) -> Option<Self> {
        Self::median(runs.iter().map(|run| Self {
            time_s: run.time_s(),
            work_s: run.work_s(),
        }))
    }

    fn is_far_above(self, time_s: f64, work_s: f64) -> bool {
        let speedup = if time_s < SHORT_RUN_S {
            SUSPECT_SPEEDUP
        } else {
            SUSPECT_SPEEDUP_OF_LONG_RUN
        };
        time_s < self.time_s / speedup && work_s < self.work_s * ENOUGH_WORK
    }

    pub fn suspects(self, run: &RunRow<'_>) -> bool {
        !run.is_baseline() && self.is_far_above(run.time_s(), run.work_s())
    }
}

/// Runs, divided into those that count and those that may have crashed.
pub(crate) struct Screened<'a> {
    pub valid: Vec<&'a RunRow<'a>>,
    pub suspect: Vec<&'a RunRow<'a>>,
}

/// Sets `runs` against what is `expected`. Those that are tagged `baseline=yes` take its place.
pub(crate) fn screen<'a>(runs: Vec<&'a RunRow<'a>>, expected: Option<Expected>) -> Screened<'a> {
    let mut accepted = runs.clone();
    accepted.retain(|run| run.is_baseline());
    let expected = Expected::from_runs(&accepted).or(expected);
    let (suspect, valid) = runs
        .into_iter()
        .partition(|run| expected.is_some_and(|expected| expected.suspects(run)));
    Screened { valid, suspect }
}

/// Sets each of `runs`, which are in their order, against the valid ones before it, back to a
/// baseline. The first is set against those that follow.
pub(crate) fn screen_history<'a>(runs: &[&'a RunRow<'a>]) -> Screened<'a> {
    let mut valid = Vec::new();
    let mut suspect = Vec::new();
    let mut baseline = 0;
    for &run in runs {
        let recent = &valid[baseline.max(valid.len().saturating_sub(RECENT_RUNS))..];
        let others = if recent.is_empty() {
            &runs[..runs.len().min(RECENT_RUNS)]
        } else {
            recent
        };
        // This test saves finding a median for nearly every run.
        let may_be_suspect = others
            .iter()
            .any(|other| other.time_s() > SUSPECT_SPEEDUP * run.time_s());
        if may_be_suspect
            && Expected::from_runs(others).is_some_and(|expected| expected.suspects(run))
        {
            suspect.push(run);
            continue;
        }
        if run.is_baseline() {
            baseline = valid.len();
        }
        valid.push(run);
    }
    Screened { valid, suspect }
}

pub(crate) fn note(suspects: &[&RunRow<'_>]) -> Option<String> {
    (!suspects.is_empty()).then(|| {
        format!(
            "marked {} as suspect ({}). A run that is over {SUSPECT_SPEEDUP} times as fast as \
             expected may have crashed. Tag it baseline=yes if the gain is real",
            counted(suspects.len(), "run"),
            groups::ids(suspects)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_suspect_if_it_is_short_in_itself_or_a_hundred_times_shorter() {
        let is_suspect = |expected_s, time_s| {
            Expected {
                time_s: expected_s,
                work_s: expected_s,
            }
            .is_far_above(time_s, time_s)
        };
        assert!(is_suspect(100.0, 1.5) && is_suspect(10_000.0, 60.0));
        assert!(!is_suspect(100.0, 6.0) && !is_suspect(1000.0, 30.0));
    }

    #[test]
    fn a_run_that_did_the_work_is_not() {
        let mostly_waiting = Expected {
            time_s: 100.0,
            work_s: 2.0,
        };
        assert!(!mostly_waiting.is_far_above(1.5, 1.5));
    }
}
