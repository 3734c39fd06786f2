//! A run's identity.

use super::Run;
use super::identity::Occasion;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fmt;

/// The digits of an id that tables and messages show, and the fewest that a condition takes.
pub(crate) const SHORT_ID: usize = 8;

/// About the length of one thread's line in the text that is hashed.
const USUAL_LINE_BYTES: usize = 40;

/// The `run_id` column, as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RunId(u128);

/// The half of an id that twins share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Kin(pub u64);

impl RunId {
    /// Hashes the threads of `run`.
    pub fn from_run(run: &Run) -> Self {
        let threads = run.facts.threads as usize;
        let mut text = Vec::with_capacity(USUAL_LINE_BYTES * threads);
        let mut lines = Vec::with_capacity(threads);
        let mut digits = itoa::Buffer::new();
        for (node, process) in run.processes() {
            let prefix = format!("{}\t{}\t", node.facts.node, process.facts.pid);
            for thread in run.threads_of(process) {
                let start = text.len();
                text.extend(prefix.as_bytes());
                text.extend(digits.format(thread.tid()).as_bytes());
                text.push(b'\t');
                let hundredths = (thread.time_s() * 100.0).round() as i64;
                text.extend(digits.format(hundredths).as_bytes());
                text.push(b'\n');
                lines.push(start..text.len());
            }
        }
        let mut hash = Sha256::new();
        if lines.is_sorted_by_key(|line| &text[line.clone()]) {
            hash.update(&text);
        } else {
            lines.sort_by_key(|line| &text[line.clone()]);
            for line in lines {
                hash.update(&text[line]);
            }
        }
        Self::of_hash(hash)
    }

    fn of_hash(hash: Sha256) -> Self {
        Self(
            hash.finalize()[..16]
                .iter()
                .fold(0, |id, &byte| id << 8 | u128::from(byte)),
        )
    }

    pub fn kin(self) -> Kin {
        Kin(self.0 as u64)
    }

    /// This id, unless a twin has it; then one whose first half hashes the `occasion` too.
    pub fn unless_taken(mut self, occasion: &Occasion, taken: &[Self]) -> Self {
        let start = occasion.started_at.map_or(0, |start| start.0);
        while taken.contains(&self) {
            let hash = Sha256::new_with_prefix(format!("{self}\t{start}\t{}", occasion.index));
            self = Self(Self::of_hash(hash).0 << 64 | u128::from(self.kin().0));
        }
        self
    }

    pub fn parse(text: &str) -> Option<Self> {
        if text.len() != 32 {
            return None;
        }
        u128::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// A run id as tables and messages show it.
pub(crate) fn short_id(run_id: &str) -> &str {
    run_id.get(..SHORT_ID).unwrap_or(run_id)
}
