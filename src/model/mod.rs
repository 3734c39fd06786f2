//! A run in memory: its nodes and processes, its threads as Arrow arrays, and the functions that
//! they ran.

mod buffers;
pub(crate) mod compiler;
pub(crate) mod copies;
pub(crate) mod cores;
pub(crate) mod derived;
pub(crate) mod family;
pub(crate) mod helpers;
mod id;
pub(crate) mod identity;
pub(crate) mod knowledge;
pub(crate) mod labels;
pub(crate) mod location;
pub(crate) mod merge;
pub(crate) mod metrics;
pub(crate) mod modules;
pub(crate) mod profile;
pub(crate) mod program;
pub(crate) mod removal;
pub(crate) mod secrets;
mod spooled;
pub(crate) mod validity;

pub(crate) use id::{Kin, RunId, SHORT_ID, short_id};
pub(crate) use profile::Profile;
pub(crate) use spooled::{SpooledRun, Topology};

use crate::schema::{NodeFacts, ProcessFacts, RunFacts, Thread, ThreadArrays};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Run {
    pub facts: RunFacts,
    pub nodes: Vec<Node>,
    /// The threads of each process in turn.
    pub thread_arrays: ThreadArrays,
    pub profile: Profile,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub facts: NodeFacts,
    pub processes: Vec<Process>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Process {
    pub facts: ProcessFacts,
    /// Its rows of [`Run::thread_arrays`].
    pub rows: Range<usize>,
}

/// A thread's host, pid and tid.
pub(crate) type ThreadKey<'a> = (&'a str, i32, i32);

impl Run {
    pub fn processes(&self) -> impl Iterator<Item = (&Node, &Process)> {
        self.nodes
            .iter()
            .flat_map(|node| node.processes.iter().map(move |process| (node, process)))
    }

    pub fn threads(&self) -> impl Iterator<Item = (&Node, &Process, Thread<'_>)> {
        self.processes().flat_map(|(node, process)| {
            self.threads_of(process)
                .map(move |thread| (node, process, thread))
        })
    }

    pub fn threads_of(&self, process: &Process) -> impl Iterator<Item = Thread<'_>> + use<'_> {
        process.rows.clone().map(|row| self.thread_arrays.row(row))
    }

    pub fn thread_keys(&self) -> impl Iterator<Item = ThreadKey<'_>> {
        self.threads().map(|(node, process, thread)| {
            (node.facts.node.as_str(), process.facts.pid, thread.tid())
        })
    }

    pub fn workers(&self) -> impl Iterator<Item = (&Node, &Process, Thread<'_>)> {
        self.threads().filter(|(.., thread)| !thread.is_helper())
    }

    pub fn workers_of(&self, process: &Process) -> impl Iterator<Item = Thread<'_>> + use<'_> {
        self.threads_of(process)
            .filter(|thread| !thread.is_helper())
    }

    /// The time of all its threads, helpers included. MAQAO's shares are shares of this.
    pub fn summed_time_s(&self) -> f64 {
        self.threads().map(|(.., thread)| thread.time_s()).sum()
    }

    /// Fills the columns that count its nodes, processes and threads.
    pub fn count_shape(&mut self) {
        let teams: Vec<i32> = self
            .processes()
            .map(|(_, process)| self.workers_of(process).count() as i32)
            .collect();
        let mut hosts: Vec<&str> = self
            .nodes
            .iter()
            .map(|node| node.facts.node.as_str())
            .collect();
        hosts.sort_unstable();
        let facts = &mut self.facts;
        facts.nodes = hosts.len() as i32;
        facts.processes = teams.len() as i32;
        facts.threads = self.nodes.iter().map(|node| node.facts.node_threads).sum();
        facts.workers = teams.iter().sum();
        facts.threads_per_process = teams.into_iter().max().unwrap_or(0);
        facts.hosts = hosts.join(",");
    }
}
