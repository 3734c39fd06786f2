//! What a removed run leaves behind, and which later copies that keeps out of the lake.

use super::Kin;
use super::identity::{Times, Twin, pair_up};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The trace of a removed run. Its id would not do, since a twin that comes later can get that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Removal {
    /// See [`hash_of_threads`].
    pub threads: i64,
    /// A hash of each of its times.
    times: Times,
    index: i32,
}

fn hash(kin: Kin, number: Option<i64>) -> i64 {
    let text = format!("removed\t{}\t{}", kin.0, number.unwrap_or(-1));
    let digest = Sha256::digest(text);
    // Six bytes are exact in every reader of JSON.
    digest[..6]
        .iter()
        .fold(0, |hash, &byte| hash << 8 | i64::from(byte))
}

/// A one-way hash of the threads and times that give this `kin`.
pub(crate) fn hash_of_threads(kin: Kin) -> i64 {
    hash(kin, None)
}

impl Removal {
    pub fn from_twin(run: &Twin) -> Self {
        let kin = run.id.kin();
        let times = run.occasion.times;
        let hidden = |time: Option<i64>| time.map(|time| hash(kin, Some(time)));
        Self {
            threads: hash_of_threads(kin),
            times: Times {
                universal: hidden(times.universal),
                local: hidden(times.local),
                directory: hidden(times.directory),
            },
            index: run.occasion.index,
        }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.times.are_same(other.times) && self.index == other.index
    }

    /// A page may have numbered the run anew, and one of the two may lack a time.
    fn may_be_of(&self, arrival: &Twin) -> bool {
        let trace = Self::from_twin(arrival);
        self.times.agree(trace.times) != Some(false)
            && (self.index == trace.index || arrival.occasion.has_page())
    }
}

/// What an arriving run is to the lake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    New,
    /// A copy of the stored run at this place.
    Stored(usize),
    Removed,
}

/// What [`match_arrivals`] found.
pub(crate) struct Matches {
    /// One for each arrival.
    pub fates: Vec<Fate>,
    /// The removals that an arrival is a copy of.
    pub removals: Vec<Removal>,
}

/// Matches some distinct `arrivals` with the `stored` and the `removed` runs that have the same
/// threads and times. Each of those takes one arrival, and so leaves room for a new twin. But a
/// copy without a time could be of any removed run, so it is never new.
pub(crate) fn match_arrivals(arrivals: &[Twin], stored: &[Twin], removed: &[Removal]) -> Matches {
    let mut fates = vec![Fate::New; arrivals.len()];
    let mut unmatched = removed.to_vec();
    let mut removals = Vec::new();
    // Sure copies of removed runs come first, so that no stored twin takes them.
    if !removed.is_empty() {
        for (arrival, fate) in arrivals.iter().zip(&mut fates) {
            let trace = Removal::from_twin(arrival);
            let same = unmatched.iter().position(|run| run.is_same_as(&trace));
            if let Some(place) = same {
                removals.push(unmatched.remove(place));
            }
            // A removal that was interrupted leaves a run both stored and removed.
            if (same.is_some() || trace.times.is_unknown()) && !is_plainly_stored(arrival, stored) {
                *fate = Fate::Removed;
            }
        }
    }

    // The others are copies of stored runs, or else of the removed runs that are left.
    let open: Vec<_> = (0..fates.len())
        .filter(|&place| fates[place] == Fate::New)
        .collect();
    let open_arrivals: Vec<_> = open.iter().map(|&place| &arrivals[place]).collect();
    for (place, partner) in open.into_iter().zip(pair_up(&open_arrivals, stored)) {
        let arrival = &arrivals[place];
        if let Some(partner) = partner {
            fates[place] = Fate::Stored(partner);
        } else if let Some(removal) = unmatched.iter().position(|run| run.may_be_of(arrival)) {
            removals.push(unmatched.remove(removal));
            fates[place] = Fate::Removed;
        }
    }
    Matches { fates, removals }
}

/// Whether a stored run has the arrival's index, and its time or its source.
fn is_plainly_stored(arrival: &Twin, stored: &[Twin]) -> bool {
    let copy = &arrival.occasion;
    stored.iter().any(|run| {
        arrival.may_be_copy_of(run)
            && copy.index == run.occasion.index
            && (copy.times.are_same(run.occasion.times) || copy.source == run.occasion.source)
    })
}
