//! Copies of one run on their way to a lake. `merge.rs` makes them one.

use super::identity::{Occasion, Twin};
use super::knowledge::Knowledge;
use super::labels::Given;
use super::{Run, RunId, SpooledRun};
use crate::base::error::Result;
use crate::base::spool::Spool;
use serde::{Deserialize, Serialize};

/// What is kept in memory of a copy of a run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub id: RunId,
    pub occasion: Occasion,
    pub knowledge: Knowledge,
    /// The labels that it came with, as against those that options gave it.
    pub labels: Given,
}

/// A copy of a run on its way to a lake or a query.
#[derive(Clone)]
pub(crate) struct RunCopy {
    pub run: SpooledRun,
    pub sighting: Sighting,
    /// How many of `tags` and `run_name` it has.
    pub names: usize,
}

impl RunCopy {
    pub fn new(id: RunId, mut run: Run, labels: Given, spool: &Spool) -> Result<Self> {
        run.facts.run_id = id.to_string();
        let spooled = SpooledRun::new(id, &mut run, spool)?;
        let facts = &run.facts;
        Ok(Self {
            names: [&facts.tags, &facts.run_name].into_iter().flatten().count(),
            sighting: Sighting {
                id,
                occasion: Occasion::from_facts(facts),
                knowledge: Knowledge::from_run(&run),
                labels,
            },
            run: spooled,
        })
    }

    pub fn as_twin(&self) -> Twin {
        Twin {
            id: self.run.id,
            occasion: self.sighting.occasion.clone(),
        }
    }

    /// The same copy under an id that none of its twins has. That id is added to those `taken`.
    pub fn among_twins(self, taken: &mut Vec<RunId>, spool: &Spool) -> Result<Self> {
        let id = self.run.id.unless_taken(&self.sighting.occasion, taken);
        taken.push(id);
        if id == self.run.id {
            return Ok(self);
        }
        Self::new(id, self.run.load()?, self.sighting.labels, spool)
    }
}
