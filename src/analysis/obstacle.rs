//! Why a gate can neither pass nor fail. It then exits with 1.

use super::groups;
use super::run::RunRow;
use crate::base::error::Error;

#[derive(Clone)]
pub(crate) struct Obstacle {
    /// What the gate could not do.
    summary: &'static str,
    pub reason: String,
    /// What to do about it. If there is a `command`, this leads up to it.
    pub remedy: String,
    /// A command without the option that names the lake.
    pub command: Option<String>,
    /// The index of the pair or series that it is about, if it is about one.
    pub subject: Option<usize>,
}

impl Obstacle {
    /// The gate has no runs that it can set against each other.
    pub fn new(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            summary: "the gate had nothing to compare",
            reason: reason.into(),
            remedy: remedy.into(),
            command: None,
            subject: None,
        }
    }

    /// The gate has runs, but too few for their noise.
    pub fn noise(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            summary: "the gate cannot decide",
            ..Self::new(reason, remedy)
        }
    }

    /// `suspects` are in their order, and there is at least one. `series` describes them.
    pub fn suspects(suspects: &[&RunRow<'_>], series: &str) -> Self {
        let ids = groups::ids(suspects);
        Self::new(
            format!("the newest runs ({series}) are suspect, and may have crashed: {ids}"),
            "fix the job and run it again; if the gain is real,",
        )
        .with_command(accepting_command(suspects[0]))
    }

    pub fn with_command(self, command: String) -> Self {
        Self {
            command: Some(command),
            ..self
        }
    }

    pub fn about(self, subject: usize) -> Self {
        Self {
            subject: Some(subject),
            ..self
        }
    }

    /// `lake_option` is empty, or names the lake after a space.
    pub fn error(&self, lake_option: &str) -> Error {
        let hint = match &self.command {
            Some(command) => format!("{} {command}{lake_option}", self.remedy),
            None => self.remedy.clone(),
        };
        Error::not_found(format!("{}: {}", self.summary, self.reason)).with_hint(hint)
    }
}

/// The command that makes a run the new baseline of its series.
pub(crate) fn accepting_command(run: &RunRow<'_>) -> String {
    format!("ovq label {} --tag baseline=yes", run.short_id())
}
