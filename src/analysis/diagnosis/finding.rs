//! One thing to fix in one run, and the order in which such things are listed.

use crate::analysis::groups;
use crate::base::text::{listed, shortened};
use crate::stats::largest_first;

/// A sentence names this many further functions that have the same remedy.
const MOST_NAMED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    Serial,
    Imbalance,
    Runtime,
    Binding,
    Idle,
    Unused,
    Contention,
    Library,
    Atomics,
    Divide,
    Vectorise,
    Flags,
    Hotspot,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether it is time that the run wasted, and not work that could be done faster.
    pub(super) fn is_waste(self) -> bool {
        matches!(
            self,
            Self::Serial | Self::Imbalance | Self::Runtime | Self::Binding | Self::Idle
        )
    }
}

/// What a finding is about. For a function or a loop, its subject is the family of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Scope {
    Run,
    Function,
    Loop,
}

/// A step that is taken once, and then helps many functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Remedy {
    DivideData,
    RelieveContention,
    CompileForProcessor,
    WidenVectors,
    RaiseOptimisation,
}

#[derive(Clone)]
pub(crate) struct Finding {
    pub kind: Kind,
    pub scope: Scope,
    pub subject: Option<String>,
    pub location: Option<String>,
    /// The most wall time that a fix could save; `None` if that is unknown.
    pub gain_s: Option<f64>,
    /// The time that it concerns. A finding without a gain is ranked by this.
    pub(super) concerned_s: Option<f64>,
    pub advice: String,
    /// Whether it tells the user what to do, or at least why the time is lost.
    pub(super) has_step: bool,
    pub remedy: Option<Remedy>,
    /// The further functions that a merged finding stands for.
    pub other_subjects: Vec<String>,
    /// A trace is too small to list. It is kept to show how far a finding has shrunk.
    pub is_trace: bool,
}

impl Finding {
    /// An empty `subject` is none.
    pub(super) fn new(
        kind: Kind,
        subject: &str,
        gain_s: impl Into<Option<f64>>,
        advice: String,
    ) -> Self {
        Self {
            kind,
            scope: Scope::Run,
            subject: (!subject.is_empty()).then(|| subject.to_owned()),
            location: None,
            gain_s: gain_s.into(),
            concerned_s: None,
            advice,
            has_step: true,
            remedy: None,
            other_subjects: Vec::new(),
            is_trace: false,
        }
    }

    pub(super) fn in_function(self, location: Option<&str>) -> Self {
        Self {
            scope: Scope::Function,
            location: location.map(str::to_owned),
            ..self
        }
    }

    pub(super) fn in_loop(self, location: Option<&str>) -> Self {
        Self {
            scope: Scope::Loop,
            ..self.in_function(location)
        }
    }

    /// The seconds that it is ranked by.
    pub fn weight_s(&self) -> Option<f64> {
        self.gain_s.or(self.concerned_s)
    }

    /// The family of the function that it is about, or that its loop is in.
    pub fn family(&self) -> Option<&str> {
        self.subject.as_deref().filter(|_| self.scope != Scope::Run)
    }

    /// The same finding, standing also for `others` that have its remedy. Its gain stays its own.
    pub fn standing_for<'f>(&self, others: impl IntoIterator<Item = &'f Finding>) -> Self {
        let mut merged = self.clone();
        let mut places = Vec::new();
        for other in others {
            let place = other.place();
            if place != self.place() && !places.contains(&place) {
                places.push(place);
            }
            if let Some(subject) = &other.subject
                && other.subject != self.subject
                && !merged.other_subjects.contains(subject)
            {
                merged.other_subjects.push(subject.clone());
            }
        }
        if !places.is_empty() {
            let places = listed(places, MOST_NAMED);
            merged.advice += &format!(" The gain includes the same step for {places}.");
        }
        merged
    }

    /// Its function, and for a loop also its lines.
    fn place(&self) -> String {
        let function = shortened(self.subject.as_deref().unwrap_or("unnamed code"), 40);
        match &self.location {
            Some(lines) if self.scope == Scope::Loop => format!("{function} ({lines})"),
            _ => function.into_owned(),
        }
    }

    fn is_of_same_loop(&self, other: &Self) -> bool {
        self.subject == other.subject && self.location == other.location
    }
}

/// Makes one finding of all those of one run that have the same remedy. The largest gives its words.
pub(super) fn merge_by_remedy<'f>(findings: impl Iterator<Item = &'f Finding>) -> Vec<Finding> {
    let (shared, single): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.remedy.is_some());
    let mut merged: Vec<Finding> = single.into_iter().cloned().collect();
    for mut alike in groups::gather(shared, |finding| finding.remedy) {
        alike.sort_by(|a, b| largest_first(a.gain_s, b.gain_s));
        let mut finding = alike[0].standing_for(alike.iter().copied());
        finding.gain_s = alike.iter().map(|finding| finding.gain_s).sum();
        merged.push(finding);
    }
    merged
}

/// Sorts `items` by what to fix first. `describe` gives the finding of an item and its weight.
///
/// Findings with a step come first, the heaviest first. Idle time without a known cause follows, and
/// then the hot spots.
pub(crate) fn rank<T>(items: &mut [T], describe: impl Fn(&T) -> (&Finding, Option<f64>)) {
    items.sort_by(|a, b| largest_first(describe(a).1, describe(b).1));
    items.sort_by_key(|item| {
        let (finding, _) = describe(item);
        (!finding.has_step, finding.kind == Kind::Hotspot)
    });
    // Vectors gain little in a loop that waits for the divider, so its divisions come first.
    for place in 0..items.len() {
        let (finding, _) = describe(&items[place]);
        if finding.kind != Kind::Divide {
            continue;
        }
        let vectorise = items[..place].iter().position(|item| {
            let (other, _) = describe(item);
            other.kind == Kind::Vectorise && other.is_of_same_loop(finding)
        });
        if let Some(first) = vectorise {
            items[first..=place].rotate_right(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(kind: Kind, subject: &str, gain_s: impl Into<Option<f64>>) -> Finding {
        Finding::new(kind, subject, gain_s, "Do it.".to_owned())
    }

    #[test]
    fn steps_come_first_and_divisions_before_the_vectors_of_their_loop() {
        let without_step = |finding| Finding {
            has_step: false,
            ..finding
        };
        let mut findings = [
            without_step(finding(Kind::Hotspot, "g", None)),
            without_step(finding(Kind::Idle, "", 90.0)),
            finding(Kind::Flags, "check", None),
            finding(Kind::Divide, "f", 10.0),
            finding(Kind::Serial, "g", 20.0),
            finding(Kind::Vectorise, "f", 30.0),
        ];
        rank(&mut findings, |finding| (finding, finding.weight_s()));
        assert_eq!(
            findings.map(|finding| finding.kind.name()),
            ["divide", "vectorise", "serial", "flags", "idle", "hotspot"]
        );
    }

    #[test]
    fn findings_with_one_remedy_become_one_that_lists_the_others() {
        let findings = [("f", 1.0), ("g", 4.0), ("h", 2.0)].map(|(name, gain_s)| Finding {
            remedy: Some(Remedy::DivideData),
            ..finding(Kind::Imbalance, name, gain_s)
        });
        let merged = merge_by_remedy(findings.iter());
        assert_eq!(merged.len(), 1);
        assert_eq!(merged[0].subject.as_deref(), Some("g"));
        assert_eq!(merged[0].gain_s, Some(7.0));
        assert!(merged[0].advice.ends_with("for h, f."));
    }
}
