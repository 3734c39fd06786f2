//! lstopo_threads.html and lstopo_PU.html: the CPUs and physical cores that each thread ran on, and
//! the cores that the job was given.

use super::OTHER_RUN;
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::number;
use crate::input::parse::tables::TitledTable;
use crate::model::Run;
use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;
use std::sync::LazyLock;

static THREAD: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("TID "));
static CORE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("Core L#"));

/// What a page says of each run that has a table, by the run's index.
pub(crate) type ByRun<T> = HashMap<i32, T>;

fn read_each_run<T>(
    page: &str,
    read_table: fn(&TitledTable<'_>) -> Result<T, Unusable>,
) -> Result<ByRun<T>, Unusable> {
    let mut runs = ByRun::default();
    for (position, table) in (0..).zip(TitledTable::find_all(page, &["ID", "%(Time)"])?) {
        let run_index = table.run_index().unwrap_or(position);
        runs.insert(run_index, read_table(&table)?);
    }
    Ok(runs)
}

/// The number that `text` starts with.
fn leading_number(text: &str) -> Option<i32> {
    number::leading_id(text).map(|(number, _)| number)
}

/// Where the threads of one run were seen.
#[derive(Default)]
pub(crate) struct Placement {
    hosts: Vec<String>,
    tids: HashSet<i32>,
    stays: Vec<Stay>,
}

/// The time that one thread spent on one logical CPU.
struct Stay {
    /// A place in [`Placement::hosts`].
    node: usize,
    tid: i32,
    cpu: Option<i32>,
    /// `None` if MAQAO could not read the machine's layout, and wrote `Core L#ERR`.
    core: Option<i32>,
    /// Of the thread's time.
    percent: f64,
}

/// A physical core, as its node's place on the page and its number there.
pub(crate) type Core = (usize, i32);

/// The time that one worker spent on one core.
pub(crate) struct CoreUse {
    pub core: Core,
    /// Of the worker's time.
    pub percent: f64,
    pub time_s: f64,
}

/// Reads lstopo_threads.html.
pub(crate) fn read_threads(page: &str) -> Result<ByRun<Placement>, Unusable> {
    read_each_run(page, Placement::read)
}

impl Placement {
    /// The rows are a node, `PID 7`, then `TID 8` or `MPI #0.0 (TID 8)`, then `Core L#2 - P#4`.
    fn read(table: &TitledTable<'_>) -> Result<Self, Unusable> {
        let mut placement = Self::default();
        let mut current_tid = None;
        for row in table.rows() {
            if let Some(numbers) = row.text_after(&CORE) {
                let node = placement.hosts.len().checked_sub(1);
                let (node, tid) = node.zip(current_tid).ok_or("a core is under no thread")?;
                let percent = row.cells().nth(1).ok_or("a core has no percentage")?;
                placement.stays.push(Stay {
                    node,
                    tid,
                    cpu: numbers
                        .rsplit_once('#')
                        .and_then(|(_, cpu)| leading_number(cpu)),
                    core: leading_number(numbers),
                    percent: percent.figure()?.unwrap_or(0.0),
                });
                continue;
            }
            current_tid = row.text_after(&THREAD).and_then(leading_number);
            if let Some(tid) = current_tid {
                placement.tids.insert(tid);
            } else if row.depth() == 1 {
                placement.hosts.push(row.label().into());
            }
        }
        Ok(placement)
    }

    /// The placement of `run`. `None` if the page has none, as when the machine lacks lstopo.
    pub fn of_run<'a>(runs: &'a ByRun<Self>, run: &Run) -> Result<Option<&'a Self>, Unusable> {
        let placement = runs.get(&run.facts.run_index);
        let Some(placement) = placement.filter(|placement| !placement.stays.is_empty()) else {
            return Ok(None);
        };
        let lists_every_thread = run
            .threads()
            .all(|(.., thread)| thread.time_s() == 0.0 || placement.tids.contains(&thread.tid()));
        if !lists_every_thread {
            return Err(OTHER_RUN.into());
        }
        Ok(Some(placement))
    }

    /// The distinct logical CPUs of all threads, helpers included.
    pub fn cpus_used(&self) -> Option<i32> {
        let cpus: HashSet<_> = self
            .stays
            .iter()
            .filter_map(|stay| Some((stay.node, stay.cpu?)))
            .collect();
        (!cpus.is_empty()).then_some(cpus.len() as i32)
    }

    /// Where the workers of `run` ran. `None` unless the page has the cores of all that had time.
    pub fn uses_of_cores(&self, run: &Run) -> Option<Vec<CoreUse>> {
        let mut times = HashMap::default();
        for (node, _, worker) in run.workers() {
            if worker.time_s() > 0.0 {
                times.insert((node.facts.node.as_str(), worker.tid()), worker.time_s());
            }
        }
        let mut placed = HashSet::default();
        let mut uses = Vec::new();
        for stay in &self.stays {
            let worker = (self.hosts[stay.node].as_str(), stay.tid);
            if let Some(time_s) = times.get(&worker) {
                placed.insert(worker);
                uses.push(CoreUse {
                    core: (stay.node, stay.core?),
                    percent: stay.percent,
                    time_s: time_s * stay.percent / 100.0,
                });
            }
        }
        (placed.len() == times.len()).then_some(uses)
    }
}

/// The cores that one run was given, idle ones included.
pub(crate) struct Allocation {
    first_host: String,
    cores: i32,
}

/// Reads lstopo_PU.html.
pub(crate) fn read_cores(page: &str) -> Result<ByRun<Allocation>, Unusable> {
    read_each_run(page, |table| Ok(Allocation::read(table)))
}

impl Allocation {
    /// The rows are a node, `core #2`, `PU #4`, and then the threads that ran there.
    fn read(table: &TitledTable<'_>) -> Self {
        let first_host = table.rows().next().map(|row| row.label().into());
        let numbers = table.texts_after("core #").into_iter();
        Self {
            first_host: first_host.unwrap_or_default(),
            cores: numbers.filter_map(leading_number).count() as i32,
        }
    }

    /// The column `cores_available`. `None` if the page lists no core for `run`.
    pub fn cores_of_run(runs: &ByRun<Self>, run: &Run) -> Result<Option<i32>, Unusable> {
        let allocation = runs.get(&run.facts.run_index);
        let Some(allocation) = allocation.filter(|allocation| allocation.cores > 0) else {
            return Ok(None);
        };
        let mut hosts = run.nodes.iter().map(|node| &node.facts.node);
        if !hosts.any(|host| *host == allocation.first_host) {
            return Err(OTHER_RUN.into());
        }
        Ok(Some(allocation.cores))
    }
}
