//! A run in memory: Run > Node > Process > Thread, with the functions that its threads ran.

pub(crate) mod copies;
pub(crate) mod cores;
pub(crate) mod derived;
pub(crate) mod family;
mod held;
mod id;
pub(crate) mod labels;
pub(crate) mod location;
pub(crate) mod metrics;
pub(crate) mod profile;
mod thread_arrays;
pub(crate) mod validity;

pub(crate) use held::{SpooledRun, Topology};
pub(crate) use id::{RunId, SHORT_ID, short_id};

pub(crate) use profile::Profile;

use crate::schema::{NodeFacts, ProcessFacts, RunFacts, Thread};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub facts: RunFacts,
    pub nodes: Vec<Node>,
    /// Set aside by itself, since most work on a run needs none of it.
    #[serde(skip)]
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
    /// Set aside as Arrow arrays, by [`thread_arrays`].
    #[serde(skip)]
    pub threads: Vec<Thread>,
}

/// A thread's host, pid and tid.
pub(crate) type ThreadKey<'a> = (&'a str, i32, i32);

impl Run {
    pub fn processes(&self) -> impl Iterator<Item = (&Node, &Process)> {
        self.nodes.iter().flat_map(|node| node.processes.iter().map(move |process| (node, process)))
    }

    pub fn threads(&self) -> impl Iterator<Item = (&Node, &Process, &Thread)> {
        self.processes().flat_map(|(node, process)| {
            process.threads.iter().map(move |thread| (node, process, thread))
        })
    }

    pub fn threads_mut(&mut self) -> impl Iterator<Item = &mut Thread> {
        let processes = self.nodes.iter_mut().flat_map(|node| &mut node.processes);
        processes.flat_map(|process| &mut process.threads)
    }

    pub fn thread_keys(&self) -> impl Iterator<Item = ThreadKey<'_>> {
        self.threads().map(|(node, process, thread)| {
            (node.facts.node.as_str(), process.facts.pid, thread.tid)
        })
    }

    pub fn workers(&self) -> impl Iterator<Item = (&Node, &Process, &Thread)> {
        self.threads().filter(|(.., thread)| !thread.is_helper)
    }

    /// Fills the columns that count its nodes, processes and threads.
    pub fn count_shape(&mut self) {
        let teams: Vec<i32> =
            self.processes().map(|(_, process)| process.workers().count() as i32).collect();
        let mut hosts: Vec<&str> = self.nodes.iter().map(|node| node.facts.node.as_str()).collect();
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

impl Process {
    pub fn workers(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| !thread.is_helper)
    }
}
