//! What differed between the runs before and after each change.

use super::History;
use crate::analysis::differences::{self, Differences};
use crate::analysis::run::RunRow;
use crate::base::error::Result;
use crate::query::Chosen;
use foldhash::HashMap;
use itertools::Itertools;
use std::cell::RefCell;

/// A step is placed within so many runs of where it was.
const LEEWAY: usize = 2;

/// Reads the metadata of runs from the lake. It remembers what it found, since a report asks about
/// the same change twice: for all runs, and for the runs of one app.
pub(crate) struct Explainer<'a> {
    chosen: Chosen<'a>,
    known: RefCell<HashMap<PairKey, Differences>>,
}

/// An older and a newer run, each as a slice of one.
type Pair<'h, 'r> = [&'h [&'r RunRow<'r>]; 2];

/// All that the differences of a pair depend on.
#[derive(PartialEq, Eq, Hash)]
struct PairKey {
    indices: [usize; 2],
    are_pooled: bool,
}

impl PairKey {
    fn new([old, new]: &Pair<'_, '_>) -> Self {
        Self {
            indices: [old[0].index, new[0].index],
            are_pooled: old[0].is_pooled && new[0].is_pooled,
        }
    }
}

impl<'a> Explainer<'a> {
    pub fn new(chosen: Chosen<'a>) -> Self {
        Self {
            chosen,
            known: RefCell::default(),
        }
    }

    /// Notes what differs between the two runs at each change, and what else changed within its
    /// leeway.
    pub(super) fn explain(&self, histories: &mut [History<'_>]) -> Result<()> {
        let pairs = pairs_around_changes(histories);
        let keys: Vec<_> = pairs.iter().map(PairKey::new).collect();
        self.read_unknown(pairs)?;

        let known = self.known.borrow();
        let changes = histories
            .iter_mut()
            .flat_map(|history| &mut history.changes);
        for (change, [adjacent, nearby]) in changes.zip(keys.as_chunks().0) {
            let fields = known[adjacent].0.iter().chain(&known[nearby].0);
            let fields = fields.unique_by(|difference| &difference.field);
            change.differences = Differences(fields.cloned().collect());
        }
        Ok(())
    }

    fn read_unknown(&self, mut pairs: Vec<Pair<'_, '_>>) -> Result<()> {
        pairs.retain(|pair| !self.known.borrow().contains_key(&PairKey::new(pair)));
        let differences = differences::within([self.chosen; 2], &pairs)?;
        let keys = pairs.iter().map(PairKey::new);
        self.known.borrow_mut().extend(keys.zip(differences));
        Ok(())
    }
}

/// Two pairs for each change: the runs next to it, and those at the ends of its leeway.
fn pairs_around_changes<'h, 'r>(histories: &'h [History<'r>]) -> Vec<Pair<'h, 'r>> {
    let mut pairs = Vec::new();
    for History { runs, levels, .. } in histories {
        for [(before, _), (after, _)] in levels.array_windows() {
            for reach in [0, LEEWAY] {
                let old = (before.end - 1).saturating_sub(reach).max(before.start);
                let new = (after.start + reach).min(after.end - 1);
                pairs.push([&runs[old..=old], &runs[new..=new]]);
            }
        }
    }
    pairs
}
