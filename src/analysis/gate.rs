//! What a gate of `compare` or `trend` decided, and why.

use super::obstacle::Obstacle;

/// How a gate ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GateOutcome {
    /// Nothing is worse than the gate allows. The command exits with 0.
    Passed,
    /// The gate had nothing to compare, or too few runs to decide. The command exits with 1.
    NotJudged,
    /// Something is worse than the gate allows. The command exits with 3.
    Failed,
}

impl GateOutcome {
    /// It is `passed`, `not judged` or `failed`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::NotJudged => "not judged",
            Self::Failed => "failed",
        }
    }
}

/// The verdict of a gate, with a case for each pair or series.
#[derive(Clone)]
pub struct Gate {
    /// It is `compare` or `trend`.
    pub(crate) command: &'static str,
    /// What must hold for it to pass, as in `no series got worse by more than 5%`.
    pub(crate) requirement: String,
    /// A sentence for each part of the requirement that does not hold.
    pub(crate) failures: Vec<String>,
    /// The subject of an obstacle is an index of these.
    pub(crate) cases: Vec<Case>,
    pub(crate) obstacles: Vec<Obstacle>,
    /// Why it passes without having judged anything, if it may do so.
    pub(crate) excuse: Option<String>,
    /// A sentence on how much was judged.
    pub(crate) tally: Option<String>,
}

/// One pair or series.
#[derive(Clone)]
pub(crate) struct Case {
    pub app: String,
    pub name: String,
    pub status: CaseStatus,
}

#[derive(Clone)]
pub(crate) enum CaseStatus {
    Passed,
    /// It was not judged, for this reason. That does not keep the gate from passing.
    Skipped(String),
    /// It breaks a rule that is not about speed, as this text says.
    Refused(String),
    Slower(Slowdown),
}

#[derive(Clone)]
pub(crate) struct Slowdown {
    pub percent: f64,
    pub description: String,
    /// The command that accepts it, without the option that names the lake.
    pub accepting_command: Option<String>,
}

impl Gate {
    /// The gate of a command that ended with an error before it had a result.
    #[cfg(feature = "cli")]
    pub(crate) fn without_result(
        command: &'static str,
        requirement: String,
        error: &crate::base::error::Error,
    ) -> Self {
        let remedy = error.hint().unwrap_or_default();
        // An error has no message if its causes were printed one by one.
        let reason = match error.to_string() {
            message if message.is_empty() => "the reports could not be read".to_owned(),
            message => message,
        };
        Self {
            command,
            requirement,
            failures: Vec::new(),
            cases: Vec::new(),
            obstacles: vec![Obstacle::new(reason, remedy)],
            excuse: None,
            tally: None,
        }
    }

    /// Whether it passed, failed, or could not judge.
    pub fn outcome(&self) -> GateOutcome {
        if !self.failures.is_empty() {
            GateOutcome::Failed
        } else if !self.obstacles.is_empty() {
            GateOutcome::NotJudged
        } else {
            GateOutcome::Passed
        }
    }

    /// The largest comes first.
    pub(crate) fn slowdowns(&self) -> Vec<&Slowdown> {
        let mut slowdowns = Vec::new();
        for case in &self.cases {
            if let CaseStatus::Slower(slowdown) = &case.status {
                slowdowns.push(slowdown);
            }
        }
        slowdowns.sort_by(|a, b| b.percent.total_cmp(&a.percent));
        slowdowns
    }
}
