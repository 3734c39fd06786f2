//! Adds runs to a lake, beside any number of other writers.

use super::{Lake, Snapshot, fresh};
use crate::base::error::Result;
use crate::model::RunId;
use crate::lake::part::{self, Twins};
use crate::schema::{Level, RunFacts};
use crate::base::spool::HeldRun;
use bytes::Bytes;
use std::collections::{HashMap, HashSet};

/// What a write stored, or would have.
#[derive(Default)]
pub(crate) struct Added {
    pub runs: usize,
    pub threads: usize,
    /// How many of `runs` took the place of a stored copy.
    pub replaced: usize,
    /// Their rows of the `runs` table.
    pub twins: Vec<Bytes>,
    /// Parts of the lake that `compact` would merge.
    pub small_parts: usize,
}

impl Added {
    fn note(&mut self, runs: &[HeldRun], twins: Twins) {
        self.runs += runs.len();
        self.threads += runs.iter().map(|run| run.threads).sum::<usize>();
        self.twins.push(twins.runs);
    }
}

impl Lake {
    /// Stores the runs that the lake lacks, and with `replace` the others too.
    pub(crate) fn add(&self, runs: &[HeldRun], replace: bool, dry_run: bool) -> Result<Added> {
        let mut added = Added::default();
        let mut snapshot = self.snapshot(&Snapshot::default())?;
        if !dry_run && !snapshot.parts.is_empty() {
            snapshot = self.begin(&snapshot)?.1;
        }
        let (stored, new) = divide_by(&snapshot.ids(), runs);
        let mut stored = if replace { stored } else { Vec::new() };
        for planned in part::plan(&new) {
            let twins = part::encode(planned, &fresh())?;
            if dry_run {
                added.note(planned, twins);
                continue;
            }
            self.create()?;
            let staged = self.stage(twins.clone())?;
            let (_lock, now) = self.begin(&snapshot)?;
            // Another writer may have stored some of them since.
            let (taken, left) = divide_by(&now.ids(), planned);
            if taken.is_empty() {
                staged.publish()?;
                added.note(planned, twins);
            } else if !left.is_empty() {
                added.note(&left, self.commit(&left, Vec::new())?);
            }
            stored.extend(taken.into_iter().filter(|_| replace));
            snapshot = now;
        }
        if !stored.is_empty() {
            if !dry_run {
                self.replace(&stored, &snapshot)?;
            }
            added.replaced = stored.len();
            for runs in part::plan(&stored) {
                added.note(runs, part::encode(runs, &fresh())?);
            }
        }
        added.small_parts = snapshot.parts.iter().filter(|part| part.is_small()).count();
        Ok(added)
    }

    /// Each part is swapped for one with the new copies, so no moment has a run twice or not at
    /// all.
    fn replace(&self, runs: &[HeldRun], known: &Snapshot) -> Result<()> {
        let (_lock, snapshot) = self.begin(known)?;
        let new: HashMap<_, _> = runs.iter().map(|run| (run.id, run)).collect();
        self.rewrite_holders(
            &snapshot,
            |id| new.contains_key(id),
            |run| Some(new.get(&run.id).map_or(run, |&new| new.clone())),
        )?;
        let (_, removed_meanwhile) = divide_by(&snapshot.ids(), runs);
        part::plan(&removed_meanwhile)
            .into_iter()
            .try_for_each(|runs| self.commit(runs, Vec::new()).map(drop))
    }

    /// Calls `take` on the stored copies of the runs that are `wanted`.
    pub(crate) fn stored_copies(
        &self,
        wanted: impl Fn(&RunId) -> bool,
        mut take: impl FnMut(RunId, &RunFacts),
    ) -> Result<()> {
        for part in
            self.snapshot(&Snapshot::default())?.parts.iter().filter(|part| part.holds(&wanted))
        {
            let rows = part::run_rows(&part.twin).map_err(self.naming(Level::Runs, &part.name))?;
            part.runs
                .iter()
                .zip(&rows)
                .filter(|((id, _), _)| wanted(id))
                .for_each(|((id, _), (facts, _))| take(*id, facts));
        }
        Ok(())
    }
}

/// The runs that are among `ids`, and the others.
fn divide_by(ids: &HashSet<RunId>, runs: &[HeldRun]) -> (Vec<HeldRun>, Vec<HeldRun>) {
    runs.iter().cloned().partition(|run| ids.contains(&run.id))
}
