//! The kinds of finding. Each has a file with its rule, its price and its sentences.
//!
//! A sentence rests on facts of its run. It says "probably" of an inference, offers no step that the
//! run shows was taken, and names no cause that the run rules out.

pub(super) mod activity;
mod atomics;
pub(super) mod binding;
pub(super) mod contention;
mod divide;
pub(super) mod flags;
pub(super) mod hotspot;
mod idle;
pub(super) mod imbalance;
mod library;
mod runtime;
mod serial;
pub(super) mod unused;
mod vectorise;

use super::Breakdown;
use super::case::Case;
use super::finding::{Finding, Kind, Remedy};

/// A finding with a smaller share of its run's wall time is only a trace.
const LEAST_SHARE: f64 = 0.02;
/// A finding with a smaller share is dropped.
pub(super) const LEAST_TRACE: f64 = LEAST_SHARE / 2.0;
/// Sampling cannot tell a gain of fewer samples from none.
const FEWEST_SAMPLES: f64 = 5.0;

/// The findings and traces that a run shows by itself.
pub(super) fn judge(case: &Case<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(serial::find(case));
    findings.extend(imbalance::find(case));
    findings.extend(runtime::find(case));
    findings.extend(binding::find(case));
    findings.extend(idle::find(case));
    findings.extend(unused::find(case));
    findings.extend(library::find(case));
    findings.extend(atomics::find(case));
    findings.extend(divide::find(case));
    findings.extend(vectorise::find(case));
    findings.extend(flags::find(case));
    limit_gains(&mut findings, case);
    sift(&mut findings, &case.breakdown, case.figures.period_s());
    let hotspots = hotspot::find(case, &findings);
    findings.extend(hotspots);
    findings.shrink_to_fit();
    findings
}

/// No fix saves more than the run took, and no waste is larger than the run's. Findings with the
/// same remedy are listed as one, so the limit holds for their sum.
fn limit_gains(findings: &mut [Finding], case: &Case<'_>) {
    let totals: Vec<_> = findings
        .iter()
        .map(|finding| match finding.remedy {
            Some(remedy) => Some(gain_of_remedy_s(findings, remedy)),
            None => finding.gain_s,
        })
        .collect();
    for (finding, total_s) in findings.iter_mut().zip(totals) {
        let waste_h = case.run.wasted_core_h.filter(|_| finding.kind.is_waste());
        let limit_s = case.limit_s(waste_h).min(case.breakdown.whole_s);
        if let Some(total_s) = total_s.filter(|&total_s| total_s > limit_s) {
            finding.gain_s = finding.gain_s.map(|gain_s| gain_s / total_s * limit_s);
        }
    }
}

fn gain_of_remedy_s(findings: &[Finding], remedy: Remedy) -> f64 {
    findings
        .iter()
        .filter(|finding| finding.remedy == Some(remedy))
        .filter_map(|finding| finding.gain_s)
        .sum()
}

/// Drops the findings that are too small to tell from none, and marks the other small ones as traces.
fn sift(findings: &mut Vec<Finding>, breakdown: &Breakdown, period_s: f64) {
    let least_s = (LEAST_TRACE * breakdown.whole_s).max(FEWEST_SAMPLES * period_s);
    findings.retain(|finding| finding.gain_s.is_none_or(|gain_s| gain_s >= least_s));
    for finding in findings {
        if let Some(gain_s) = finding.gain_s {
            finding.is_trace |= breakdown.share(gain_s) < LEAST_SHARE;
        }
    }
}
