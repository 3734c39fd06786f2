//! Whether a fault that fell was really fixed: its own time and the wall time must both have fallen.

use super::Basis;
use super::history::Fall;
use super::verdict::{Observed, Track};
use crate::analysis::diagnosis::{Diagnosis, Finding, Kind, LoopTime, Scope};
use crate::analysis::run::RunRow;
use crate::model::location;
use crate::stats::{Sample, largest_first, ratio};

/// Both times must fall by this share of the earlier wall time, which is the least that is listed.
const LEAST_FALL: f64 = 0.02;
/// The wall time must fall by this share of the subject's fall. Else the work has only moved.
const LEAST_REALISED: f64 = 0.5;

/// A finding that was fixed. Its times are medians, and its percentages are of the earlier wall time.
pub(crate) struct Fix<'a> {
    /// As it was in `before_run`.
    pub finding: Finding,
    /// The last run before the fix, and the first faster one after it.
    pub before_run: &'a RunRow<'a>,
    pub after_run: &'a RunRow<'a>,
    /// The subject's own time. A finding without a price has none.
    pub before_s: Option<f64>,
    pub after_s: Option<f64>,
    pub predicted_pct: Option<f64>,
    pub realised_pct: Option<f64>,
    /// How far the wall time fell.
    pub wall_change_pct: f64,
}

/// The fix of one fault in one series, if there was one.
pub(super) fn find<'a>(basis: &Basis<'a, '_>, track: &Track<'a, '_>) -> Option<Fix<'a>> {
    let fix = largest(basis, track);
    if fix.is_some() || !track.history.is_gone() {
        return fix;
    }
    // A later comparison of builds can bring the fault back in those that lose.
    largest(basis, &track.without_losing_builds(basis.order))
}

fn largest<'a>(basis: &Basis<'a, '_>, track: &Track<'a, '_>) -> Option<Fix<'a>> {
    let falls = track.history.falls();
    falls
        .iter()
        .filter_map(|fall| confirm(basis, track, fall))
        .min_by(|a, b| largest_first(a.realised_pct, b.realised_pct))
}

fn median(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    Sample::new(figures).map(|sample| sample.median())
}

fn confirm<'a>(basis: &Basis<'a, '_>, track: &Track<'a, '_>, fall: &Fall) -> Option<Fix<'a>> {
    let before: Vec<_> = fall.before.iter().map(|&place| track.runs[place]).collect();
    let last = before.last()?.sighting?;
    let after: Vec<_> = track.runs[fall.first_after..]
        .iter()
        .copied()
        .filter(|later| basis.order.is_earlier(last.run, later.run))
        .take(before.len())
        .collect();
    if after.len() < before.len() || last.finding.kind == Kind::Hotspot {
        return None;
    }

    let wall_s = median(before.iter().map(|observed| observed.run.time_s()))?;
    let wall_after_s = median(after.iter().map(|observed| observed.run.time_s()))?;
    let wall_fall_s = wall_s - wall_after_s;
    let least_fall_s = LEAST_FALL * wall_s;
    if wall_fall_s < least_fall_s {
        return None;
    }
    let percent = |seconds: f64| ratio(100.0 * seconds, wall_s);
    let first_faster = after
        .iter()
        .find(|later| wall_s - later.run.time_s() >= least_fall_s)?;
    let mut fix = Fix {
        finding: last.finding.clone(),
        before_run: last.run,
        after_run: first_faster.run,
        before_s: None,
        after_s: None,
        predicted_pct: None,
        realised_pct: None,
        wall_change_pct: percent(wall_fall_s)?,
    };
    if last.finding.gain_s.is_none() {
        return Some(fix);
    }

    let subject = Subject::new(basis, last.finding, &[&before[..], &after[..]].concat());
    let before_s = median(before.iter().map(|run| subject.time_s(basis, run)))?;
    let after_s = median(after.iter().map(|run| subject.time_s(basis, run)))?;
    let fall_s = before_s - after_s;
    if fall_s < least_fall_s || wall_fall_s < LEAST_REALISED * fall_s {
        return None;
    }
    fix.before_s = Some(before_s);
    fix.after_s = Some(after_s);
    fix.predicted_pct = median(before.iter().map(Observed::gain_s)).and_then(percent);
    fix.realised_pct = percent(fall_s.min(wall_fall_s));
    Some(fix)
}

/// What stands for the time of a finding's subject, alike in all the runs that are compared.
enum Subject<'f> {
    Loop(&'f Finding),
    Function(&'f str),
    Gain,
}

impl<'f> Subject<'f> {
    fn new(basis: &Basis<'_, '_>, finding: &'f Finding, runs: &[Observed<'_, '_>]) -> Self {
        let mut diagnoses = runs
            .iter()
            .map(|observed| basis.evidence.diagnosis(observed.run));
        // A loop that is not found again may only have moved. Its whole function then stands in.
        if finding.scope == Scope::Loop
            && diagnoses.all(|diagnosis| loop_s(diagnosis, finding) > 0.0)
        {
            return Self::Loop(finding);
        }
        finding.family().map_or(Self::Gain, Self::Function)
    }

    fn time_s(&self, basis: &Basis<'_, '_>, observed: &Observed<'_, '_>) -> f64 {
        let diagnosis = basis.evidence.diagnosis(observed.run);
        match self {
            Self::Loop(finding) => loop_s(diagnosis, finding),
            Self::Function(family) => function_s(diagnosis, family),
            Self::Gain => observed.gain_s(),
        }
    }
}

/// The time in the loop of the `finding`, or else in the loops whose lines overlap it.
fn loop_s(diagnosis: &Diagnosis, finding: &Finding) -> f64 {
    let loops = diagnosis.loop_times.iter();
    let of_function = loops.filter(|time| time.family == finding.subject);
    if let Some(same) = of_function
        .clone()
        .find(|time| time.location == finding.location)
    {
        return same.longest_s;
    }
    of_function
        .filter(|time| overlaps(time, finding) == Some(true))
        .map(|time| time.longest_s)
        .sum()
}

fn overlaps(time: &LoopTime, finding: &Finding) -> Option<bool> {
    let lines = location::longest(time.location.as_deref()?)?;
    Some(lines.overlap(location::longest(finding.location.as_deref()?)?))
}

/// A run without a list of functions has only the times of their loops.
fn function_s(diagnosis: &Diagnosis, family: &str) -> f64 {
    if diagnosis.sight.functions {
        let mut times = diagnosis.family_times.iter();
        let time = times.find(|time| time.name == family);
        return time.map_or(0.0, |time| time.longest_s);
    }
    diagnosis
        .loop_times
        .iter()
        .filter(|time| time.family.as_deref() == Some(family))
        .fold(0.0, |sum_s, time| sum_s + time.longest_s)
}
