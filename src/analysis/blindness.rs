//! Why a gate could not look at what it is there for.

use super::groups;
use super::run::Run;
use crate::base::error::Error;

#[derive(Clone)]
pub(crate) struct Blindness {
    pub reason: String,
    /// `{lake}` in it stands for the option that names the lake.
    pub remedy: String,
}

impl Blindness {
    pub fn new(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            remedy: remedy.into(),
        }
    }

    /// `suspects` are in their order, and at least one.
    pub fn of_suspects(suspects: &[Run<'_>], place: &str) -> Self {
        let (id, all) = (suspects[0].short_id(), groups::ids(suspects));
        let accept = format!("ovq label {id} --tag baseline=yes{{lake}}");
        Self::new(
            format!("the newest runs ({place}) are suspect, and may have died: {all}"),
            format!("mend the job and run it again; if the gain is real, {accept}"),
        )
    }

    pub fn error(&self, lake_option: &str) -> Error {
        Error::not_found(format!("the gate could not look: {}", self.reason))
            .with_hint(self.remedy.replace("{lake}", lake_option))
    }
}
