//! A run in memory: Run > Node > Process > Thread.

use crate::schema::{NodeFacts, ProcessFacts, RunFacts, Thread};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub facts: RunFacts,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub facts: NodeFacts,
    pub processes: Vec<Process>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Process {
    pub facts: ProcessFacts,
    pub threads: Vec<Thread>,
}

impl Run {
    pub fn processes(&self) -> impl Iterator<Item = (&Node, &Process)> {
        self.nodes.iter().flat_map(|node| node.processes.iter().map(move |process| (node, process)))
    }

    pub fn threads(&self) -> impl Iterator<Item = (&Node, &Process, &Thread)> {
        self.processes().flat_map(|(node, process)| {
            process.threads.iter().map(move |thread| (node, process, thread))
        })
    }

    pub fn workers(&self) -> impl Iterator<Item = (&Node, &Process, &Thread)> {
        self.threads().filter(|(.., thread)| !thread.is_helper)
    }
}

impl Process {
    pub fn workers(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| !thread.is_helper)
    }
}

/// The `run_id` column, as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RunId(u128);

impl RunId {
    /// Hashes the threads of `run`.
    pub fn of(run: &Run) -> Self {
        let mut text = Vec::new();
        let mut spans = Vec::new();
        let mut digits = itoa::Buffer::new();
        for (node, process, thread) in run.threads() {
            let start = text.len();
            text.extend(node.facts.node.as_bytes());
            let hundredths = (thread.time_s * 100.0).round() as i64;
            for number in [process.facts.pid.into(), thread.tid.into(), hundredths] {
                text.push(b'\t');
                text.extend(digits.format::<i64>(number).as_bytes());
            }
            text.push(b'\n');
            spans.push(start..text.len());
        }
        spans.sort_by_key(|span| &text[span.clone()]);
        let mut hash = Sha256::new();
        spans.into_iter().for_each(|span| hash.update(&text[span]));
        Self(hash.finalize()[..16].iter().fold(0, |id, &byte| id << 8 | u128::from(byte)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32).map(Self)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// A run id as tables and messages show it.
pub(crate) fn short_id(run_id: &str) -> &str {
    run_id.get(..8).unwrap_or(run_id)
}
