//! Removal, relabelling and compaction. Parts never change: each step commits one new part in
//! place of old ones.

use super::part::PART_ROWS;
use super::{Part, Snapshot, Writer, verify};
use crate::base::error::Result;
use crate::base::spool::Spool;
use crate::model::labels::Labels;
use crate::model::removal::Removal;
use crate::model::{Run, RunId, SpooledRun};
use foldhash::HashSet;
use rayon::prelude::*;

/// With this many parts that could be merged, queries are measurably slower.
pub(crate) const MANY_PARTS: usize = 32;
/// With this many, `ingest --compact` merges some.
const SOME_PARTS: usize = 6;

/// What [`Lake::compact`](crate::Lake::compact) did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compaction {
    /// Parts before.
    pub parts_before: usize,
    /// Parts after.
    pub parts_after: usize,
    /// Second copies of runs that were dropped.
    pub duplicates: usize,
}

/// Places among a snapshot's parts: those that are to become one.
type Merge = Vec<usize>;

impl Snapshot {
    /// What `compact` does: it fills parts from the small ones, and drops second copies.
    fn merges(&self) -> Vec<Merge> {
        let mut bins: Vec<(usize, Merge)> = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            if part.is_small() || !self.shadowed[at].is_empty() {
                let (rows, merge) = match bins
                    .iter()
                    .position(|(rows, _)| rows + part.weight() <= PART_ROWS)
                {
                    Some(bin) => &mut bins[bin],
                    None => bins.push_mut(Default::default()),
                };
                *rows += part.weight();
                merge.push(at);
            }
        }
        let merges = bins.into_iter().map(|(_, merge)| merge);
        merges
            .filter(|merge| merge.len() > 1 || !self.shadowed[merge[0]].is_empty())
            .collect()
    }

    /// The number of parts that `compact` would merge with others.
    pub fn mergeable_parts(&self) -> usize {
        self.merges()
            .iter()
            .map(Vec::len)
            .filter(|&parts| parts > 1)
            .sum()
    }

    /// What a nightly ingest does: it merges the smallest parts, and a larger one only once they
    /// have grown to half its size. So a run is rewritten a few times in all.
    pub fn light_merge(&self) -> Option<Merge> {
        if self.mergeable_parts() < SOME_PARTS {
            return None;
        }
        let mut by_size: Vec<_> = (0..self.parts.len()).collect();
        by_size.sort_by_key(|&at| self.parts[at].weight());
        let (mut merge, mut rows) = (Merge::new(), 0);
        for at in by_size {
            let weight = self.parts[at].weight();
            if rows + weight > PART_ROWS || merge.len() >= SOME_PARTS / 2 && weight > 2 * rows {
                break;
            }
            merge.push(at);
            rows += weight;
        }
        merge.sort_unstable();
        (merge.len() > 1).then_some(merge)
    }
}

impl Writer<'_> {
    /// Deletes these runs from every file of the lake's tables and trash, and lists them as removed.
    /// Returns how many there were.
    pub fn remove(&mut self, ids: &HashSet<RunId>) -> Result<usize> {
        let is_chosen = |id: &RunId| ids.contains(id);
        let mut traces = Vec::new();
        self.snapshot.stored_runs(is_chosen, |run| {
            traces.push(Removal::of(&run.as_twin()));
            Ok(())
        })?;
        let count = traces.len();
        if count > 0 {
            self.edit_removals(|removals| traces.into_iter().for_each(|run| removals.add(run)))?;
        }
        self.purging(|writer| {
            writer.rewrite_each(
                |part| part.holds(is_chosen),
                |run, _| Ok(Some(run).filter(|run| !is_chosen(&run.id))),
            )
        })?;
        Ok(count)
    }

    pub fn relabel(&mut self, chosen: &HashSet<RunId>, labels: &Labels) -> Result<()> {
        self.edit_runs(&|id| chosen.contains(id), |_, mut run| {
            labels.apply(&mut run.facts);
            Ok(run)
        })
    }

    /// Rewrites the parts that hold a `chosen` run, with what `edit` makes of each such run.
    pub(super) fn edit_runs(
        &mut self,
        chosen: &(dyn Fn(&RunId) -> bool + Sync),
        edit: impl Fn(RunId, Run) -> Result<Run> + Sync,
    ) -> Result<()> {
        let edit = |run: SpooledRun, spool: &Spool| match chosen(&run.id) {
            true => run.edited(spool, |whole| edit(run.id, whole)).map(Some),
            false => Ok(Some(run)),
        };
        self.rewrite_each(|part| part.holds(chosen), edit)
    }

    pub fn compact(&mut self) -> Result<Compaction> {
        let parts_before = self.snapshot.parts.len();
        let mut parts_after = parts_before;
        // Newest first, so that an interruption never uncovers a second copy.
        for merge in self.snapshot.merges().iter().rev() {
            self.merge(merge)?;
            parts_after -= merge.len() - 1;
        }
        let duplicates = self.snapshot.shadowed.iter().map(HashSet::len).sum();
        Ok(Compaction {
            parts_before,
            parts_after,
            duplicates,
        })
    }

    pub fn merge(&mut self, parts: &[usize]) -> Result<()> {
        self.rewrite(parts, &|run, _| Ok(Some(run)))
    }

    /// Rewrites, one by one, the parts that are `affected`.
    pub(super) fn rewrite_each(
        &mut self,
        affected: impl Fn(&Part) -> bool,
        edit: impl Fn(SpooledRun, &Spool) -> Result<Option<SpooledRun>> + Sync,
    ) -> Result<()> {
        // Newest first, so that an interruption never uncovers a second copy.
        for at in (0..self.snapshot.parts.len()).rev() {
            if affected(&self.snapshot.parts[at]) {
                self.rewrite(&[at], &edit)?;
            }
        }
        Ok(())
    }

    fn rewrite(
        &mut self,
        parts: &[usize],
        edit: &(dyn Fn(SpooledRun, &Spool) -> Result<Option<SpooledRun>> + Sync),
    ) -> Result<()> {
        self.require_lock()?;
        let (storage, snapshot, spool) = (self.storage, &self.snapshot, Spool::new());
        let hold = |&at: &usize| {
            let (part, mut runs) = (&snapshot.parts[at], Vec::new());
            verify::require_intact(storage, part)?;
            part.for_each_run(
                &|id| !snapshot.shadowed[at].contains(&id),
                true,
                |id, mut run| {
                    runs.extend(edit(SpooledRun::new(id, &mut run, &spool)?, &spool)?);
                    Ok(())
                },
            )?;
            Ok(runs)
        };
        let runs: Result<Vec<Vec<SpooledRun>>> = parts.par_iter().map(hold).collect();
        let runs = runs.map_err(|error| self.unless_lost(error))?;
        let names: Vec<_> = parts
            .iter()
            .map(|&at| snapshot.parts[at].name.clone())
            .collect();
        self.commit(&runs.concat(), &names)
    }
}
