//! The kinds of finding, each in a file with its rule, its price and its sentence. A sentence rests
//! on facts of its run, says "probably" of an inference, and offers no step that was taken.

mod binding;
pub(super) mod contention;
mod flags;
mod idle;
pub(super) mod imbalance;
pub(super) mod library;
mod runtime;
mod serial;
mod unused;
mod vectorise;

use super::Sight;
use super::case::Case;

/// A smaller share of the run's wall time is not listed.
const LEAST_SHARE: f64 = 0.02;
/// A smaller one is not even a trace.
pub(super) const LEAST_TRACE: f64 = LEAST_SHARE / 2.0;
/// Nor is a gain that sampling cannot tell from none.
const FEWEST_SAMPLES: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Fault {
    Serial,
    Imbalance,
    Runtime,
    Binding,
    Idle,
    Unused,
    Contention,
    Library,
    Vectorise,
    Flags,
}

impl Fault {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether it is time that the run wasted, as against work that could be done faster.
    fn is_waste(self) -> bool {
        matches!(
            self,
            Self::Serial | Self::Imbalance | Self::Runtime | Self::Binding | Self::Idle
        )
    }

    /// Whether a run with the `other` sight would name such a fault as one with `sight` has.
    pub fn is_seen_alike(self, sight: Sight, other: Sight) -> bool {
        let needs = |own: Sight| match self {
            Self::Serial | Self::Imbalance => [own.functions_by_thread, own.waiting],
            Self::Runtime => [own.waiting; 2],
            Self::Binding | Self::Idle => [own.wall_time; 2],
            Self::Unused => [true; 2],
            Self::Contention => [own.functions, own.waiting],
            Self::Library => [own.categories; 2],
            Self::Vectorise => [own.loops; 2],
            Self::Flags => [own.flags, own.checks],
        };
        needs(sight) == needs(other)
    }
}

#[derive(Clone)]
pub(crate) struct Finding {
    pub kind: Fault,
    pub subject: Option<String>,
    pub location: Option<String>,
    /// The most wall time that mending it could save; `None` if that cannot be told.
    pub gain_s: Option<f64>,
    pub advice: String,
    /// Whether it is too slight to list, whatever its gain.
    is_slight: bool,
}

impl Finding {
    fn new(kind: Fault, subject: &str, gain_s: impl Into<Option<f64>>, advice: String) -> Self {
        let subject = (!subject.is_empty()).then(|| subject.to_owned());
        Self {
            kind,
            subject,
            location: None,
            gain_s: gain_s.into(),
            advice,
            is_slight: false,
        }
    }

    fn at(self, location: &Option<String>) -> Self {
        Self {
            location: location.clone(),
            ..self
        }
    }
}

/// The findings of a run, the largest gain first, and its traces.
pub(super) fn judge(case: &Case<'_, '_>, mut all: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>) {
    let kinds = [
        serial::find,
        imbalance::find,
        runtime::find,
        binding::find,
        idle::find,
        unused::find,
        library::find,
        vectorise::find,
        flags::find,
    ];
    all.extend(kinds.into_iter().flat_map(|find| find(case)));
    for finding in &mut all {
        let waste_h = case.run.wasted_core_h.filter(|_| finding.kind.is_waste());
        let most_s = case.seconds_of(waste_h).min(case.breakdown.whole_s);
        finding.gain_s = finding.gain_s.map(|gain_s| gain_s.min(most_s));
    }
    let reaches = |finding: &Finding, share| {
        finding
            .gain_s
            .is_none_or(|gain_s| case.breakdown.share(gain_s) >= share)
    };
    let least_s = FEWEST_SAMPLES * case.figures.period_s();
    all.retain(|own| reaches(own, LEAST_TRACE) && own.gain_s.is_none_or(|gain| gain >= least_s));
    all.sort_by(|a, b| b.gain_s.unwrap_or(0.0).total_cmp(&a.gain_s.unwrap_or(0.0)));
    all.into_iter()
        .partition(|finding| !finding.is_slight && reaches(finding, LEAST_SHARE))
}
