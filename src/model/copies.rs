//! Copies of one run: which knows more, and how they become one.

use super::{Run, ThreadKey, derived, labels};
use crate::schema::{Record, RunFacts, Thread, Timestamp};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// What a copy knows: a bit for each of the run's columns that is not null, and the three below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Knowledge(u64);

const USEFUL: u64 = 1 << 63;
const FUNCTIONS: u64 = 1 << 62;
const LOOPS: u64 = 1 << 61;
const COLUMNS: u64 = LOOPS - 1;

/// These say how a copy was filed or saved, and nothing of the run.
const NO_KNOWLEDGE: [&str; 2] = ["tags", "run_name"];

impl Knowledge {
    pub fn of(run: &Run) -> Self {
        let has_useful =
            run.workers().any(|(.., thread)| thread.useful_s.is_some() && thread.time_s > 0.0);
        let profile = &run.profile;
        Self::new(&run.facts, has_useful, profile.has_whole_functions(), !profile.loops.is_empty())
    }

    pub fn new(facts: &RunFacts, has_useful: bool, has_functions: bool, has_loops: bool) -> Self {
        const { assert!(RunFacts::COLUMNS.len() <= COLUMNS.count_ones() as usize) };
        let mut bits = 0;
        for (at, column) in RunFacts::COLUMNS.iter().enumerate() {
            if !(column.get)(facts).is_null()
                && !NO_KNOWLEDGE.contains(&column.spec.name)
                && !derived::COLUMNS.contains(&column.spec.name)
            {
                bits |= 1 << at;
            }
        }
        for (is_known, bit) in
            [(has_useful, USEFUL), (has_functions, FUNCTIONS), (has_loops, LOOPS)]
        {
            if is_known {
                bits |= bit;
            }
        }
        Self(bits)
    }

    /// Whether this knows something that `other` does not.
    pub fn adds_to(self, other: Self) -> bool {
        self.0 & !other.0 != 0
    }

    /// The copy with the higher rank speaks for the run. Functions do not count, so that `threads`
    /// and `runs` come out the same with and without them.
    pub fn rank(self) -> (bool, u32) {
        (self.0 & USEFUL != 0, (self.0 & COLUMNS).count_ones())
    }
}

/// The epoch in a QaaS run directory, `…/oneview_run_<epoch>`.
pub(crate) fn directory_epoch(facts: &RunFacts) -> Option<Timestamp> {
    let mut folders = facts.run_directory.as_ref()?.rsplit('/');
    folders.find_map(|folder| Timestamp::of_epoch(folder.strip_prefix("oneview_run_")?))
}

/// The run's Universal Timestamp, if that and not the directory gave `started_at`.
pub(crate) fn stated_epoch(facts: &RunFacts) -> Option<Timestamp> {
    facts.started_at.filter(|&start| Some(start) != directory_epoch(facts))
}

/// Runs with the same threads and times but different Universal Timestamps may be two runs, so
/// neither learns from the other.
pub(crate) fn are_in_conflict(a: Option<Timestamp>, b: Option<Timestamp>) -> bool {
    a.is_some() && b.is_some() && a != b
}

/// `stored` with what `copy` knows besides, and with its own labels.
pub(crate) fn enriched(stored: Run, copy: Run) -> Run {
    let labelled = stored.facts.clone();
    let is_copy_richer = Knowledge::of(&copy).rank() > Knowledge::of(&stored).rank();
    let (mut run, other) = if is_copy_richer { (copy, stored) } else { (stored, copy) };
    absorb(&mut run, other);
    labels::keep(&labelled, &mut run.facts);
    run
}

/// Gives `run` what `other` knows and it lacks. Its tags stay as they are.
pub(crate) fn absorb(run: &mut Run, mut other: Run) {
    other.facts.tags = None;
    run.facts.fill_from(&other.facts);

    // Two copies need not list their threads in the same order.
    let places: HashMap<ThreadKey<'_>, u32> = run.thread_keys().zip(0..).collect();
    let moved: Option<Vec<u32>> =
        other.thread_keys().map(|key| places.get(&key).copied()).collect();
    let Some(moved) = moved else { return };
    let mut threads: Vec<&mut Thread> = run.threads_mut().collect();
    for ((.., theirs), &place) in other.threads().zip(&moved) {
        threads[place as usize].fill_from(theirs);
    }

    let theirs = &mut other.profile;
    let has_more = !run.profile.has_whole_functions()
        || run.profile.loops.is_empty() && !theirs.loops.is_empty();
    if has_more && !theirs.is_empty() {
        for time in &mut theirs.times {
            time.thread = moved[time.thread as usize];
        }
        theirs.times.sort_by_key(|time| time.thread);
        run.profile = other.profile;
    }
}
