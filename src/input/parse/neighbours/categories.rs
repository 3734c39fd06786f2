//! Each thread's time by category, from lprof_categorization.csv or from application.html.

use super::Unusable;
use crate::base::ratio;
use crate::model::{Run, ThreadKey};
use foldhash::HashMap;

pub(super) const OTHER_THREADS: &str = "its threads are not those of the page";

/// A thread's node, as its place in the run, and its pid and tid.
type Key = (usize, i32, i32);

/// A thread of the topology page.
#[derive(Clone, Copy)]
pub(super) struct PageThread {
    key: Key,
    /// Its place in the run.
    pub row: usize,
    pub time_s: f64,
}

/// Finds the threads of a run by the names that another file gives them.
pub(super) struct ThreadIndex<'a> {
    nodes: HashMap<&'a str, usize>,
    /// Sorted by their keys.
    pub threads: Vec<PageThread>,
    /// Files list a node's threads together, so this spares most lookups.
    last_node: Option<(&'a str, usize)>,
}

impl<'a> ThreadIndex<'a> {
    pub fn new(run: &'a Run) -> Self {
        let mut nodes = HashMap::default();
        let mut threads = Vec::new();
        for (node_place, node) in run.nodes.iter().enumerate() {
            nodes.insert(node.facts.node.as_str(), node_place);
            for process in &node.processes {
                for thread in run.threads_of(process) {
                    threads.push(PageThread {
                        key: (node_place, process.facts.pid, thread.tid()),
                        row: threads.len(),
                        time_s: thread.time_s(),
                    });
                }
            }
        }
        threads.sort_by_key(|thread| thread.key);
        Self {
            nodes,
            threads,
            last_node: None,
        }
    }

    /// The node's place in the run.
    pub fn find_node(&mut self, host: &str) -> Option<usize> {
        if self
            .last_node
            .is_none_or(|(last_host, _)| last_host != host)
        {
            let (&host, &place) = self.nodes.get_key_value(host)?;
            self.last_node = Some((host, place));
        }
        self.last_node.map(|(_, place)| place)
    }

    pub fn find(&mut self, host: &str, pid: i32, tid: i32) -> Option<PageThread> {
        let key = (self.find_node(host)?, pid, tid);
        let place = self.threads.binary_search_by_key(&key, |thread| thread.key);
        Some(self.threads[place.ok()?])
    }
}

/// The shares of one thread's time.
#[derive(Clone, Copy)]
pub(in crate::input::parse) struct Shares {
    mpi: f64,
    /// In OpenMP and TBB.
    team: f64,
    pthread: f64,
    io: Option<f64>,
    memory: Option<f64>,
    math: Option<f64>,
    system: Option<f64>,
}

/// Shares are rounded, so they can add up to a little more than the whole.
const LARGEST_SUM: f64 = 1.01;

impl Shares {
    pub const CATEGORIES: [&str; 8] = [
        "MPI", "OMP", "TBB", "Pthread", "IO", "Memory", "Math", "System",
    ];

    /// From the `amounts` of those categories, out of `whole`.
    pub fn new(amounts: [Option<f64>; 8], whole: f64) -> Result<Self, Unusable> {
        let shares = amounts.map(|amount| Some(ratio(amount?, whole).unwrap_or(0.0)));
        if shares.iter().flatten().sum::<f64>() > LARGEST_SUM {
            return Err("a thread's categories add up to more than its time".into());
        }
        let [mpi, openmp, tbb, pthread, io, memory, math, system] = shares;
        Ok(Self {
            mpi: mpi.unwrap_or(0.0),
            team: openmp.unwrap_or(0.0) + tbb.unwrap_or(0.0),
            pthread: pthread.unwrap_or(0.0),
            io,
            memory,
            math,
            system,
        })
    }

    fn in_threading_runtimes(&self) -> f64 {
        self.team + self.pthread
    }

    fn useful(&self) -> f64 {
        (1.0 - self.mpi - self.in_threading_runtimes()).max(0.0)
    }
}

/// The page rounds a thread's time to hundredths.
const ROUNDING_S: f64 = 0.011;
/// Two files can differ by this share of a thread's time, and still be of one run.
const TIME_TOLERANCE: f64 = 0.01;

/// Takes the shares of a run's threads in any order.
pub(in crate::input::parse) struct Gatherer<'a> {
    index: ThreadIndex<'a>,
    shares: Vec<Option<Shares>>,
}

impl<'a> Gatherer<'a> {
    pub fn new(run: &'a Run) -> Self {
        let index = ThreadIndex::new(run);
        Self {
            shares: vec![None; index.threads.len()],
            index,
        }
    }

    pub fn add(
        &mut self,
        (host, pid, tid): ThreadKey<'_>,
        time_s: Option<f64>,
        shares: Shares,
    ) -> Result<(), Unusable> {
        let thread = self.index.find(host, pid, tid).ok_or(OTHER_THREADS)?;
        let tolerance_s = ROUNDING_S + thread.time_s * TIME_TOLERANCE;
        if time_s.is_some_and(|time_s| (time_s - thread.time_s).abs() > tolerance_s) {
            return Err("its times are not those of the page".into());
        }
        if self.shares[thread.row].is_some() {
            return Err(OTHER_THREADS.into());
        }
        self.shares[thread.row] = Some(shares);
        Ok(())
    }

    /// The shares in the order of the run's threads. Fails unless every thread has them.
    pub fn finish(self) -> Result<Vec<Shares>, Unusable> {
        self.shares
            .into_iter()
            .collect::<Option<_>>()
            .ok_or(OTHER_THREADS.into())
    }
}

/// What the categories say besides each thread's times.
pub(crate) struct Categories {
    /// Whether any time was spent in OpenMP or TBB.
    pub has_team: bool,
    /// Each thread's share of Pthread time.
    pub pthread: Vec<f64>,
    /// Whether TBB is among the categories, as it is from 2025 on.
    pub has_tbb_column: bool,
}

impl Categories {
    /// Gives the threads of `run` their times by category.
    pub(in crate::input::parse) fn fill(shares: Vec<Shares>, run: &mut Run) -> Self {
        let threads = &mut run.thread_arrays;
        let seconds = |part: fn(&Shares) -> Option<f64>| {
            let rows = shares.iter().enumerate();
            rows.map(|(row, shares)| Some(threads.time_s.get(row) * part(shares)?))
                .collect()
        };
        threads.mpi_s = seconds(|shares| Some(shares.mpi));
        threads.omp_s = seconds(|shares| Some(shares.in_threading_runtimes()));
        threads.useful_s = seconds(|shares| Some(shares.useful()));
        threads.io_s = seconds(|shares| shares.io);
        threads.memory_s = seconds(|shares| shares.memory);
        threads.math_s = seconds(|shares| shares.math);
        threads.system_s = seconds(|shares| shares.system);
        Self {
            has_team: shares.iter().any(|shares| shares.team > 0.0),
            pthread: shares.iter().map(|shares| shares.pthread).collect(),
            has_tbb_column: false,
        }
    }
}
