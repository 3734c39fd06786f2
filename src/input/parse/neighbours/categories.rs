//! Each thread's time by category, from lprof_categorization.csv or from application.html.

use super::Unusable;
use crate::model::Run;
use foldhash::HashMap;

pub(super) const OTHER_THREADS: &str = "its threads are not those of the page";

/// Finds a thread of the page by its key.
pub(super) struct Threads<'a> {
    nodes: HashMap<&'a str, usize>,
    /// Sorted keys (node, pid, tid), with each thread's place in the run and its time.
    pub keys: Vec<((usize, i32, i32), usize, f64)>,
    pub last_node: (&'a str, usize),
}

impl<'a> Threads<'a> {
    pub fn of(run: &'a Run) -> Self {
        let nodes: HashMap<_, _> = run
            .nodes
            .iter()
            .map(|node| node.facts.node.as_str())
            .zip(0..)
            .collect();
        let mut keys = Vec::new();
        for (at, node) in run.nodes.iter().enumerate() {
            for process in &node.processes {
                for thread in run.threads_of(process) {
                    keys.push((
                        (at, process.facts.pid, thread.tid()),
                        keys.len(),
                        thread.time_s(),
                    ));
                }
            }
        }
        keys.sort_by_key(|(key, ..)| *key);
        let last_node = (
            run.nodes
                .first()
                .map_or("", |node| node.facts.node.as_str()),
            0,
        );
        Self {
            nodes,
            keys,
            last_node,
        }
    }

    /// The thread's place in the run, and its time.
    pub fn find(&mut self, node: &str, (pid, tid): (i32, i32)) -> Option<(usize, f64)> {
        if node != self.last_node.0 {
            self.last_node = self
                .nodes
                .get_key_value(node)
                .map(|(name, at)| (*name, *at))?;
        }
        let key = (self.last_node.1, pid, tid);
        let (_, place, time) = self.keys[self
            .keys
            .binary_search_by_key(&key, |(key, ..)| *key)
            .ok()?];
        Some((place, time))
    }
}

/// The shares of one thread's time.
#[derive(Clone, Copy)]
pub(in crate::input::parse) struct Shares {
    mpi: f64,
    /// In OpenMP and TBB.
    team: f64,
    pthread: f64,
    /// I/O, memory, math and the system.
    of_libraries: [Option<f64>; 4],
}

impl Shares {
    pub const CATEGORIES: [&str; 8] = [
        "MPI", "OMP", "TBB", "Pthread", "IO", "Memory", "Math", "System",
    ];

    /// From the `amounts` of those categories, out of `whole`.
    pub fn of(amounts: [Option<f64>; 8], whole: f64) -> Result<Self, Unusable> {
        let shares = amounts.map(|amount| {
            Some(if whole > 0.0 {
                amount? / whole
            } else {
                amount? * 0.0
            })
        });
        if shares.iter().flatten().sum::<f64>() > 1.01 {
            return Err("a thread's categories add up to more than its time".into());
        }
        let [mpi, openmp, tbb, pthread, of_libraries @ ..] = shares;
        let [mpi, openmp, tbb, pthread] =
            [mpi, openmp, tbb, pthread].map(|share| share.unwrap_or(0.0));
        Ok(Self {
            mpi,
            team: openmp + tbb,
            pthread,
            of_libraries,
        })
    }
}

/// Takes the shares of a run's threads in any order.
pub(in crate::input::parse) struct Gatherer<'a> {
    threads: Threads<'a>,
    shares: Vec<Option<Shares>>,
}

impl<'a> Gatherer<'a> {
    pub fn of(run: &'a Run) -> Self {
        let threads = Threads::of(run);
        Self {
            shares: vec![None; threads.keys.len()],
            threads,
        }
    }

    pub fn add(
        &mut self,
        node: &str,
        ids: (i32, i32),
        time_s: Option<f64>,
        shares: Shares,
    ) -> Result<(), Unusable> {
        let (place, on_page) = self.threads.find(node, ids).ok_or(OTHER_THREADS)?;
        if time_s.is_some_and(|time_s| (time_s - on_page).abs() > 0.011 + on_page * 0.01) {
            return Err("its times are not those of the page".into());
        }
        self.shares[place]
            .replace(shares)
            .map_or(Ok(()), |_| Err(OTHER_THREADS.into()))
    }

    /// In the order of the run's threads, if each has them.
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
        let seconds = |share: &dyn Fn(&Shares) -> Option<f64>| {
            let rows = shares.iter().enumerate();
            rows.map(|(row, own)| Some(threads.time_s.get(row) * share(own)?))
                .collect()
        };
        threads.mpi_s = seconds(&|own| Some(own.mpi));
        threads.omp_s = seconds(&|own| Some(own.team + own.pthread));
        threads.useful_s =
            seconds(&|own| Some((1.0 - own.mpi - (own.team + own.pthread)).max(0.0)));
        [
            threads.io_s,
            threads.memory_s,
            threads.math_s,
            threads.system_s,
        ] = [0, 1, 2, 3].map(|library| seconds(&|own| own.of_libraries[library]));
        let has_team = shares.iter().any(|own| own.team > 0.0);
        Self {
            has_team,
            pthread: shares.iter().map(|own| own.pthread).collect(),
            has_tbb_column: false,
        }
    }
}
