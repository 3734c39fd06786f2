//! Removal and compaction. Parts never change: each step commits one new part in place of old ones.

use super::{Lake, Part, Snapshot};
use crate::base::error::{Error, Result, quoted};
use crate::model::RunId;
use crate::lake::part::{self, PART_ROWS};
use crate::base::spool::{HeldRun, Spool};
use rayon::prelude::*;
use std::collections::HashSet;

/// A part, and the runs in it that an older part holds too.
type Old<'a> = (&'a Part, &'a HashSet<RunId>);

/// What [`Lake::compact`] did.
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

impl Part {
    fn rows(&self) -> usize {
        self.runs.iter().map(|(_, threads)| threads).sum()
    }

    pub(super) fn is_small(&self) -> bool {
        self.rows() < PART_ROWS / 4 * 3
    }

    pub(super) fn holds(&self, wanted: impl Fn(&RunId) -> bool) -> bool {
        self.runs.iter().any(|(id, _)| wanted(id))
    }
}

impl Lake {
    /// Deletes the runs with these whole ids, and returns how many there were.
    pub fn remove<'a>(&self, run_ids: impl IntoIterator<Item = &'a str>) -> Result<usize> {
        let parse = |id| {
            RunId::parse(id)
                .ok_or_else(|| Error::usage(format!("{} is not a whole run id", quoted(id))))
        };
        let doomed: HashSet<_> = run_ids.into_iter().map(parse).collect::<Result<_>>()?;
        let (_lock, snapshot) = self.begin(&Snapshot::default())?;
        self.rewrite_holders(
            &snapshot,
            |id| doomed.contains(id),
            |run| Some(run).filter(|run| !doomed.contains(&run.id)),
        )?;
        Ok(snapshot.ids().intersection(&doomed).count())
    }

    /// Merges small parts into large ones, and drops second copies of runs.
    pub fn compact(&self) -> Result<Compaction> {
        let (_lock, snapshot) = self.begin(&Snapshot::default())?;
        let shadowed = snapshot.shadowed();
        let mut bins: Vec<(usize, Vec<Old<'_>>)> = Vec::new();
        for (part, shadowed) in snapshot.parts.iter().zip(&shadowed) {
            if part.is_small() || !shadowed.is_empty() {
                let at = bins.iter().position(|(rows, _)| rows + part.rows() <= PART_ROWS);
                let (rows, parts) = match at {
                    Some(at) => &mut bins[at],
                    None => bins.push_mut(Default::default()),
                };
                *rows += part.rows();
                parts.push((part, shadowed));
            }
        }
        let mut parts_after = snapshot.parts.len();
        for (_, parts) in bins.iter().filter(|(_, parts)| parts.len() > 1 || !parts[0].1.is_empty())
        {
            self.rewrite(parts, Some)?;
            parts_after -= parts.len() - 1;
        }
        Ok(Compaction {
            parts_before: snapshot.parts.len(),
            parts_after,
            duplicates: shadowed.iter().map(HashSet::len).sum(),
        })
    }

    /// Rewrites, one by one, the parts that hold an `affected` run.
    pub(super) fn rewrite_holders(
        &self,
        snapshot: &Snapshot,
        affected: impl Fn(&RunId) -> bool,
        edit: impl Fn(HeldRun) -> Option<HeldRun>,
    ) -> Result<()> {
        let shadowed = snapshot.shadowed();
        // Newest first, so that an interruption never uncovers a second copy.
        let mut holders =
            snapshot.parts.iter().zip(&shadowed).rev().filter(|(part, _)| part.holds(&affected));
        holders.try_for_each(|(part, shadowed)| self.rewrite(&[(part, shadowed)], &edit))
    }

    fn rewrite(&self, old: &[Old<'_>], edit: impl Fn(HeldRun) -> Option<HeldRun>) -> Result<()> {
        let spool = Spool::new();
        let hold = |(part, shadowed): &Old<'_>| {
            let mut runs = self.with_threads(&part.name, |file| part::hold_runs(file, &spool))?;
            runs.retain(|run| !shadowed.contains(&run.id));
            Ok(runs)
        };
        let runs: Vec<_> = old.par_iter().map(hold).collect::<Result<_>>()?;
        let runs: Vec<_> = runs.into_iter().flatten().filter_map(edit).collect();
        self.commit(&runs, old.iter().map(|(part, _)| part.name.clone()).collect()).map(drop)
    }
}
