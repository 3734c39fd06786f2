//! Makes one run of its copies: the same page in a folder, in an archive, pasted as text.

use super::Warnings;
use crate::base::error::{Result, Warning};
use crate::base::spool::Spool;
use crate::model::copies::{Knowledge, absorb, are_in_conflict, stated_epoch};
use crate::model::{Run, RunId, SpooledRun, short_id};
use crate::schema::{Field, Timestamp};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// What is kept in memory of a copy of a run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub id: RunId,
    pub source: String,
    pub epoch: Option<Timestamp>,
    pub knowledge: Knowledge,
}

#[derive(Clone)]
pub(crate) struct RunCopy {
    pub run: SpooledRun,
    pub sighting: Sighting,
    run_index: i32,
    /// How many of `tags` and `run_name` it has.
    names: usize,
}

impl RunCopy {
    pub(super) fn new(id: RunId, run: Run, spool: &Spool) -> Result<Self> {
        let spooled = SpooledRun::new(id, &run, spool)?;
        let facts = run.facts;
        let (epoch, knowledge) = (stated_epoch(&facts), spooled.knowledge);
        let names = [&facts.tags, &facts.run_name].into_iter().flatten().count();
        Ok(Self {
            run: spooled,
            sighting: Sighting { id, source: facts.source, epoch, knowledge },
            run_index: facts.run_index,
            names,
        })
    }

    fn richness(&self) -> ([bool; 2], usize) {
        let (details, columns) = self.run.knowledge.rank();
        (details, columns as usize + self.names)
    }

    fn place(&self) -> (&str, i32, RunId) {
        (&self.sighting.source, self.run_index, self.run.id)
    }

    /// Takes in what `other` knows besides.
    fn learn_from(&mut self, other: &Self, spool: &Spool) -> Result<()> {
        if are_in_conflict(self.sighting.epoch, other.sighting.epoch)
            || !other.run.knowledge.adds_to(self.run.knowledge)
        {
            return Ok(());
        }
        let mut run = self.run.load()?;
        absorb(&mut run, other.run.load()?);
        *self = Self::new(self.run.id, run, spool)?;
        Ok(())
    }
}

/// The richest copy of each run with what the others add, in the order of their sources.
pub(super) fn merge(
    mut copies: Vec<RunCopy>,
    spool: &Spool,
    warnings: &mut Warnings,
) -> Result<Vec<RunCopy>> {
    copies.par_sort_by(|a, b| {
        (a.run.id, Reverse(a.richness()), a.place()).cmp(&(
            b.run.id,
            Reverse(b.richness()),
            b.place(),
        ))
    });
    for same in copies.chunk_by_mut(|a, b| a.run.id == b.run.id) {
        let mut dated = same.iter().map(|copy| &copy.sighting).filter(|copy| copy.epoch.is_some());
        if let Some(first) = dated.next()
            && let Some(other) = dated.find(|copy| copy.epoch != first.epoch)
        {
            warnings.add(&other.source, conflict(other, &first.source, first.epoch));
        }
        if let [best, others @ ..] = same {
            for other in others {
                best.learn_from(other, spool)?;
            }
        }
    }
    copies.dedup_by_key(|copy| copy.run.id);
    copies.par_sort_by(|a, b| a.place().cmp(&b.place()));
    Ok(copies)
}

/// The warning that `copy` may be another run than the one in `other_source`.
pub(crate) fn conflict(
    copy: &Sighting,
    other_source: &str,
    other_epoch: Option<Timestamp>,
) -> Option<Warning> {
    if !are_in_conflict(copy.epoch, other_epoch) {
        return None;
    }
    let (id, own, other) = (copy.id.to_string(), copy.epoch.to_value(), other_epoch.to_value());
    let message = format!(
        "counted as a copy of run {} in {other_source}, though their \
         Universal Timestamps differ ({own} and {other})",
        short_id(&id)
    );
    Some(Warning::new(id, message))
}
