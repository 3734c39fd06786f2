//! Runs that were over so soon that they may have died. No report says whether its program ended
//! well.

use crate::analysis::groups;
use crate::analysis::run::Run;
use crate::base::error::counted;
use crate::stats::lower_median;

/// The sound runs before it that a run of a history is set against.
const RECENT_RUNS: usize = 9;

/// What a run should take, by the runs that it is set against.
#[derive(Clone, Copy)]
pub(crate) struct Expected {
    pub time_s: f64,
    pub work_s: f64,
}

impl Expected {
    /// By the lower median, so that one very slow run among two or three casts no doubt on the others.
    pub fn from_all(all: impl Iterator<Item = Self>) -> Option<Self> {
        let (times, works) = all.map(|own| (own.time_s, own.work_s)).unzip();
        Some(Self {
            time_s: lower_median(times)?,
            work_s: lower_median(works)?,
        })
    }

    pub fn from_runs(runs: &[Run<'_>]) -> Option<Self> {
        Self::from_all(runs.iter().map(|run| Self {
            time_s: run.time_s(),
            work_s: run.work_s(),
        }))
    }

    /// A run that did as much work as the others has only lost their waiting.
    fn is_far_above(self, time_s: f64, work_s: f64) -> bool {
        time_s < self.time_s / 20.0
            && (time_s < 10.0 || time_s < self.time_s / 100.0)
            && work_s < self.work_s / 5.0
    }

    pub fn suspects(self, run: Run<'_>) -> bool {
        !run.is_baseline() && self.is_far_above(run.time_s(), run.work_s())
    }
}

/// The sound and the suspect `runs`. One of them that is a baseline vouches for all.
pub(crate) fn sorted_out<'a>(runs: Vec<Run<'a>>, expected: Option<Expected>) -> [Vec<Run<'a>>; 2] {
    let accepted: Vec<_> = runs
        .iter()
        .copied()
        .filter(|run| run.is_baseline())
        .collect();
    let expected = Expected::from_runs(&accepted).or(expected);
    let is_sound = |run: &Run<'_>| !expected.is_some_and(|expected| expected.suspects(run));
    runs.into_iter().partition(is_sound).into()
}

/// The same of runs in their order. Each is set against the sound ones before it, back to a
/// baseline; and the first against those that follow.
pub(crate) fn in_history<'a>(runs: &[Run<'a>]) -> [Vec<Run<'a>>; 2] {
    let (mut sound, mut suspect, mut baseline) = (Vec::new(), Vec::new(), 0);
    for &run in runs {
        let recent = &sound[baseline.max(sound.len().saturating_sub(RECENT_RUNS))..];
        let others = if recent.is_empty() {
            &runs[..runs.len().min(RECENT_RUNS)]
        } else {
            recent
        };
        let may_be = others
            .iter()
            .any(|other| other.time_s() > 20.0 * run.time_s());
        if may_be && Expected::from_runs(others).is_some_and(|expected| expected.suspects(run)) {
            suspect.push(run);
            continue;
        }
        if run.is_baseline() {
            baseline = sound.len();
        }
        sound.push(run);
    }
    [sound, suspect]
}

pub(crate) fn note(suspects: &[Run<'_>]) -> Option<String> {
    (!suspects.is_empty()).then(|| {
        format!(
            "suspect, for taking under a twentieth of the expected time: {} ({}); the tag baseline=yes says that the gain is real",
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
        assert!(
            !Expected {
                time_s: 100.0,
                work_s: 2.0
            }
            .is_far_above(1.5, 1.5)
        );
    }
}
