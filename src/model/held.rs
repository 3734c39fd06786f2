//! A run that waits in a spool.

use super::copies::Knowledge;
use super::{Run, RunId};
use crate::base::error::{Doing, Result};
use crate::base::spool::{Blob, Spool};

const SET_ASIDE: &str = "set a run aside";
const TAKE_UP: &str = "take up a run again";

#[derive(Clone)]
pub(crate) struct HeldRun {
    pub id: RunId,
    pub threads: usize,
    /// Its rows in `thread_functions`.
    pub function_rows: usize,
    pub knowledge: Knowledge,
    run: Blob,
    profile: Option<Blob>,
}

impl HeldRun {
    pub fn new(id: RunId, run: &Run, spool: &Spool) -> Result<Self> {
        let threads = run.facts.threads as usize;
        let bytes =
            postcard::to_extend(run, Vec::with_capacity(1024 + 32 * threads)).doing(SET_ASIDE)?;
        let mut profile = None;
        if !run.profile.is_empty() {
            profile = Some(spool.put(&postcard::to_stdvec(&run.profile).doing(SET_ASIDE)?)?);
        }
        Ok(Self {
            id,
            threads,
            function_rows: run.profile.times.len(),
            knowledge: Knowledge::of(run),
            run: spool.put(&bytes)?,
            profile,
        })
    }

    pub fn has_profile(&self) -> bool {
        self.profile.is_some()
    }

    /// The run without its functions and loops.
    pub fn load_threads(&self) -> Result<Run> {
        postcard::from_bytes(&self.run.read()?).doing(TAKE_UP)
    }

    pub fn load(&self) -> Result<Run> {
        let mut run = self.load_threads()?;
        if let Some(profile) = &self.profile {
            run.profile = postcard::from_bytes(&profile.read()?).doing(TAKE_UP)?;
        }
        Ok(run)
    }

    /// The same run after `edit`.
    pub fn edited(&self, spool: &Spool, edit: impl FnOnce(Run) -> Result<Run>) -> Result<Self> {
        Self::new(self.id, &edit(self.load()?)?, spool)
    }
}
