//! A run's identity.

use super::Run;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fmt;

/// The digits of an id that tables and messages show, and the fewest that a condition takes.
pub(crate) const SHORT_ID: usize = 8;

/// The `run_id` column, as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RunId(u128);

impl RunId {
    /// Hashes the threads of `run`.
    pub fn of(run: &Run) -> Self {
        let threads = run.facts.threads as usize;
        let mut text = Vec::with_capacity(40 * threads);
        let mut lines = Vec::with_capacity(threads);
        let mut digits = itoa::Buffer::new();
        for (node, process) in run.processes() {
            let prefix = format!("{}\t{}\t", node.facts.node, process.facts.pid);
            for thread in run.threads_of(process) {
                let start = text.len();
                text.extend(prefix.as_bytes());
                text.extend(digits.format(thread.tid()).as_bytes());
                text.push(b'\t');
                text.extend(digits.format((thread.time_s() * 100.0).round() as i64).as_bytes());
                text.push(b'\n');
                lines.push(start..text.len());
            }
        }
        let mut hash = Sha256::new();
        if lines.is_sorted_by_key(|line| &text[line.clone()]) {
            hash.update(&text);
        } else {
            lines.sort_by_key(|line| &text[line.clone()]);
            lines.into_iter().for_each(|line| hash.update(&text[line]));
        }
        Self(hash.finalize()[..16].iter().fold(0, |id, &byte| id << 8 | u128::from(byte)))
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
