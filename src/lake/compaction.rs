//! Which small parts are merged into one.

use super::part::PART_ROWS;
use super::{Snapshot, Writer};
use crate::base::error::Result;
use foldhash::HashSet;

/// With this many parts that could be merged, queries are measurably slower.
pub(crate) const MANY_PARTS: usize = 32;
/// With this many, `ingest --compact` merges some.
const SOME_PARTS: usize = 6;
/// It merges at least this many, whatever their sizes.
const FEWEST_MERGED: usize = 3;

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

/// Some parts that are to become one.
#[derive(Default)]
pub(super) struct Merge {
    /// Their places among a snapshot's parts.
    places: Vec<usize>,
    weight: usize,
}

impl Merge {
    fn has_room_for(&self, weight: usize) -> bool {
        self.weight + weight <= PART_ROWS
    }

    fn add(&mut self, place: usize, weight: usize) {
        self.places.push(place);
        self.weight += weight;
    }
}

impl Snapshot {
    /// What `compact` does: it fills parts from the small ones, and drops second copies.
    fn merges(&self) -> Vec<Merge> {
        let has_duplicates = |place: usize| !self.shadowed[place].is_empty();
        let mut merges: Vec<Merge> = Vec::new();
        for (place, part) in self.parts.iter().enumerate() {
            if !part.is_small() && !has_duplicates(place) {
                continue;
            }
            let weight = part.weight();
            match merges.iter_mut().find(|merge| merge.has_room_for(weight)) {
                Some(merge) => merge.add(place, weight),
                None => merges.push(Merge {
                    places: vec![place],
                    weight,
                }),
            }
        }
        merges.retain(|merge| merge.places.len() > 1 || has_duplicates(merge.places[0]));
        merges
    }

    /// The number of parts that `compact` would merge with others.
    pub fn mergeable_parts(&self) -> usize {
        let sizes = self.merges().into_iter().map(|merge| merge.places.len());
        sizes.filter(|&parts| parts > 1).sum()
    }

    /// What a nightly ingest does: it merges the smallest parts, and a larger one only once they
    /// have grown to half its size. So a run is rewritten only a few times in all.
    pub(super) fn light_merge(&self) -> Option<Merge> {
        if self.mergeable_parts() < SOME_PARTS {
            return None;
        }
        let mut by_weight: Vec<_> = (0..self.parts.len()).collect();
        by_weight.sort_by_key(|&place| self.parts[place].weight());
        let mut merge = Merge::default();
        for place in by_weight {
            let weight = self.parts[place].weight();
            let is_much_larger = merge.places.len() >= FEWEST_MERGED && weight > 2 * merge.weight;
            if is_much_larger || !merge.has_room_for(weight) {
                break;
            }
            merge.add(place, weight);
        }
        merge.places.sort_unstable();
        (merge.places.len() > 1).then_some(merge)
    }
}

impl Writer<'_> {
    pub fn compact(&mut self) -> Result<Compaction> {
        let parts_before = self.snapshot.parts.len();
        let mut parts_after = parts_before;
        // The newest parts go first, so that an interruption never uncovers a second copy.
        for merge in self.snapshot.merges().iter().rev() {
            self.merge(merge)?;
            parts_after -= merge.places.len() - 1;
        }
        Ok(Compaction {
            parts_before,
            parts_after,
            duplicates: self.snapshot.shadowed.iter().map(HashSet::len).sum(),
        })
    }

    pub(super) fn merge(&mut self, merge: &Merge) -> Result<()> {
        self.rewrite(&merge.places, &|_, run| Ok(Some(run)))
    }
}
