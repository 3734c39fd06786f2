//! Removes, relabels and edits stored runs. Parts never change: each step commits one new part in
//! place of old ones.

use super::check::require_intact;
use super::{Part, Writer};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::model::removal::Removal;
use crate::model::{Run, RunId, SpooledRun};
use crate::schema::RunFacts;
use foldhash::HashSet;
use rayon::prelude::*;

/// What a rewrite makes of each run. `None` leaves the run out.
type Edit<'a> = &'a (dyn Fn(RunId, Run) -> Result<Option<Run>> + Sync);

impl Writer<'_> {
    /// Deletes these runs from every file of the lake's tables and trash, and lists them as removed.
    /// Returns how many there were.
    pub fn remove(&mut self, ids: &HashSet<RunId>) -> Result<usize> {
        let is_chosen = |id: &RunId| ids.contains(id);
        let mut traces = Vec::new();
        self.snapshot.stored_runs(is_chosen, |run| {
            traces.push(Removal::from_twin(&run.as_twin()));
            Ok(())
        })?;
        let count = traces.len();
        if count > 0 {
            self.edit_removals(|removals| traces.into_iter().for_each(|run| removals.add(run)))?;
        }
        self.purging(|writer| {
            writer.rewrite_each(|part| part.holds(is_chosen), &|id, run| {
                Ok(if is_chosen(&id) { None } else { Some(run) })
            })
        })?;
        Ok(count)
    }

    pub fn relabel(
        &mut self,
        chosen: &HashSet<RunId>,
        edit: impl Fn(RunId, &mut RunFacts) + Sync,
    ) -> Result<()> {
        self.edit_runs(&|id| chosen.contains(id), |id, mut run| {
            edit(id, &mut run.facts);
            Ok(run)
        })
    }

    /// Rewrites the parts that hold a chosen run, with what `edit` makes of each such run.
    pub(super) fn edit_runs(
        &mut self,
        is_chosen: &(dyn Fn(&RunId) -> bool + Sync),
        edit: impl Fn(RunId, Run) -> Result<Run> + Sync,
    ) -> Result<()> {
        self.rewrite_each(|part| part.holds(is_chosen), &|id, run| {
            Ok(Some(if is_chosen(&id) { edit(id, run)? } else { run }))
        })
    }

    /// Rewrites the affected parts one by one.
    pub(super) fn rewrite_each(
        &mut self,
        is_affected: impl Fn(&Part) -> bool,
        edit: Edit<'_>,
    ) -> Result<()> {
        // The newest parts go first, so that an interruption never uncovers a second copy.
        for place in (0..self.snapshot.parts.len()).rev() {
            if is_affected(&self.snapshot.parts[place]) {
                self.rewrite(&[place], edit)?;
            }
        }
        Ok(())
    }

    /// Commits one part in place of those at these `places` in the snapshot.
    pub(super) fn rewrite(&mut self, places: &[usize], edit: Edit<'_>) -> Result<()> {
        self.require_lock()?;
        let snapshot = &self.snapshot;
        let spool = Spool::new();
        let runs: Result<Vec<_>> = places
            .par_iter()
            .map(|&place| {
                edited_runs(
                    &snapshot.parts[place],
                    &snapshot.shadowed[place],
                    edit,
                    &spool,
                )
            })
            .collect();
        let runs = runs.map_err(|error| self.unless_lost(error))?;
        let names: Vec<_> = places
            .iter()
            .map(|&place| snapshot.parts[place].name.clone())
            .collect();
        self.commit(&runs.concat(), &names)
    }
}

/// The runs of `part` after `edit`, without those that are `shadowed`.
fn edited_runs(
    part: &Part,
    shadowed: &HashSet<RunId>,
    edit: Edit<'_>,
    spool: &Spool,
) -> Result<Vec<SpooledRun>> {
    require_intact(part.storage(), part)?;
    let mut runs = Vec::new();
    part.for_each_run(&|id| !shadowed.contains(&id), true, |id, run| {
        if let Some(mut run) = edit(id, run)? {
            runs.push(SpooledRun::new(id, &mut run, spool)?);
        }
        Ok(())
    })?;
    Ok(runs)
}
