//! lprof_categorization.csv and lprof_CPUs.csv: where each thread spent its time, and on which
//! logical CPUs.

use super::Unusable;
use crate::input::parse::cells::RowCells;
use crate::input::parse::number;
use crate::model::Run;
use crate::schema::ThreadArrays;
use std::collections::HashMap;

/// Stands for every node, process or thread in a row of totals.
pub(in crate::input::parse) const ALL: &str = "_ALL";
const OTHER_THREADS: &str = "its threads are not those of the page";

/// The rows of a file that is keyed by node, pid and tid.
pub(in crate::input::parse) struct Rows<'a> {
    titles: RowCells<'a>,
    cells: RowCells<'a>,
    rest: &'a str,
    key: [usize; 3],
    /// The column that names the sampled event, and the first event.
    metric: Option<(usize, Option<String>)>,
}

impl<'a> Rows<'a> {
    pub fn new(csv: &'a str, key: [&str; 3]) -> Result<Self, Unusable> {
        let mut titles = RowCells::default();
        let rest = titles.read_record(csv, b';');
        let mut rows = Self { titles, cells: RowCells::default(), rest, key: [0; 3], metric: None };
        rows.metric = rows.column("Metric").ok().map(|at| (at, None));
        rows.key = [rows.column(key[0])?, rows.column(key[1])?, rows.column(key[2])?];
        Ok(rows)
    }

    pub fn column(&self, title: &str) -> Result<usize, Unusable> {
        let found = self.titles.iter().position(|found| found.eq_ignore_ascii_case(title));
        found.ok_or_else(|| format!("it has no column `{title}`"))
    }

    /// Moves to the next thread's row, past the totals, and returns its pid and tid.
    fn advance(&mut self) -> Result<Option<(i32, i32)>, Unusable> {
        while self.next_row()? {
            if let [_, pid, tid] = self.key()
                && tid != ALL
            {
                return number::id(pid).zip(number::id(tid)).map(Some).ok_or(OTHER_THREADS.into());
            }
        }
        Ok(None)
    }

    /// The node, the process and the thread.
    pub fn key(&self) -> [&str; 3] {
        self.key.map(|at| self.cells.get(at))
    }

    /// Moves past blank lines. Of several sampled events, only the first is the one behind a page.
    pub fn next_row(&mut self) -> Result<bool, Unusable> {
        while !self.rest.is_empty() {
            self.rest = self.cells.read_record(self.rest, b';');
            if self.cells.iter().all(str::is_empty) {
                continue;
            }
            if self.cells.len() < self.titles.len() {
                return Err("a row is cut short".into());
            }
            if self.cells.len() > self.titles.len() {
                return Err(super::TOO_MANY_CELLS.into());
            }
            let Some((at, first)) = &mut self.metric else { return Ok(true) };
            if *first.get_or_insert_with(|| self.cells.get(*at).to_owned()) == self.cells.get(*at) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn node(&self) -> &str {
        self.cells.get(self.key[0])
    }

    pub fn amount(&self, at: usize) -> Result<f64, Unusable> {
        let amount = self
            .cells
            .get(at)
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite() && *value >= 0.0);
        amount
            .ok_or_else(|| format!("a value under `{}` is not a valid number", self.titles.get(at)))
    }
}

/// Finds a thread of the page by its key.
struct Threads<'a> {
    nodes: HashMap<&'a str, usize>,
    /// Sorted keys (node, pid, tid), with each thread's place in the run and its time.
    keys: Vec<((usize, i32, i32), usize, f64)>,
    last_node: (&'a str, usize),
}

impl<'a> Threads<'a> {
    fn of(run: &'a Run) -> Self {
        let nodes: HashMap<_, _> =
            run.nodes.iter().map(|node| node.facts.node.as_str()).zip(0..).collect();
        let mut keys = Vec::new();
        for (at, node) in run.nodes.iter().enumerate() {
            for process in &node.processes {
                for thread in run.threads_of(process) {
                    keys.push(((at, process.facts.pid, thread.tid()), keys.len(), thread.time_s()));
                }
            }
        }
        keys.sort_by_key(|(key, ..)| *key);
        let last_node = (run.nodes.first().map_or("", |node| node.facts.node.as_str()), 0);
        Self { nodes, keys, last_node }
    }

    /// The thread's place in the run, and its time.
    fn find(&mut self, node: &str, (pid, tid): (i32, i32)) -> Option<(usize, f64)> {
        if node != self.last_node.0 {
            self.last_node = self.nodes.get_key_value(node).map(|(name, at)| (*name, *at))?;
        }
        let key = (self.last_node.1, pid, tid);
        let (_, place, time) =
            self.keys[self.keys.binary_search_by_key(&key, |(key, ..)| *key).ok()?];
        Some((place, time))
    }
}

/// What the categories say besides each thread's times.
pub(crate) struct Categories {
    /// Whether any time was spent in OpenMP or TBB.
    pub has_team: bool,
    /// The largest share of a worker's time that went to Pthread.
    pub most_pthread: f64,
}

/// The shares of one thread's time.
#[derive(Clone)]
struct Shares {
    mpi: f64,
    /// In any threading runtime.
    omp: f64,
    pthread: f64,
    is_in_team: bool,
    /// I/O, allocation, math and the system.
    of_libraries: [Option<f64>; 4],
}

/// Fills the times by category of every thread of `run`, or of none.
pub(crate) fn categorize(csv: &str, run: &mut Run) -> Result<Categories, Unusable> {
    let mut rows = Rows::new(csv, ["Node", "Process", "Thread"])?;
    // Amounts out of `#total` since 2025.1, percentages before.
    let total = rows.column("#total").ok();
    let category =
        |name: &str| rows.column(&format!("{name}{}", if total.is_some() { "" } else { " (%)" }));
    let mpi = category("MPI")?;
    let (openmp, pthread, tbb) = (category("OMP")?, category("Pthread").ok(), category("TBB").ok());
    let time = rows.column("Time (s)").ok();
    let libraries = ["IO", "Memory", "Math", "System"].map(|name| category(name).ok());

    let mut threads = Threads::of(run);
    let mut shares = vec![None; threads.keys.len()];

    while let Some(ids) = rows.advance()? {
        let (place, time_s) = threads.find(rows.node(), ids).ok_or(OTHER_THREADS)?;
        if let Some(time) = time
            && (rows.amount(time)? - time_s).abs() > 0.011 + time_s * 0.01
        {
            return Err("its times are not those of the page".into());
        }
        let whole = total.map_or(Ok(100.0), |at| rows.amount(at))?;
        let share = |at| rows.amount(at).map(|part| if whole > 0.0 { part / whole } else { 0.0 });
        let (mpi, openmp) = (share(mpi)?, share(openmp)?);
        let (pthread, tbb) = (pthread.map_or(Ok(0.0), share)?, tbb.map_or(Ok(0.0), share)?);
        let omp = openmp + pthread + tbb;
        let mut of_libraries = [None; 4];
        for (own, at) in of_libraries.iter_mut().zip(libraries) {
            *own = at.map(share).transpose()?;
        }
        if mpi + omp + of_libraries.iter().flatten().sum::<f64>() > 1.01 {
            return Err("a thread's categories add up to more than its time".into());
        }
        let own = Shares { mpi, omp, pthread, is_in_team: openmp + tbb > 0.0, of_libraries };
        if shares[place].replace(own).is_some() {
            return Err(OTHER_THREADS.into());
        }
    }
    let shares: Vec<_> = shares.into_iter().collect::<Option<_>>().ok_or(OTHER_THREADS)?;
    fill_times(&mut run.thread_arrays, &shares);
    Ok(Categories {
        has_team: shares.iter().any(|own| own.is_in_team),
        most_pthread: run
            .workers()
            .map(|(.., thread)| shares[thread.row].pthread)
            .fold(0.0, f64::max),
    })
}

fn fill_times(threads: &mut ThreadArrays, shares: &[Shares]) {
    let seconds = |share: &dyn Fn(&Shares) -> Option<f64>| {
        let rows = shares.iter().enumerate();
        rows.map(|(row, own)| Some(threads.time_s.get(row) * share(own)?)).collect()
    };
    threads.mpi_s = seconds(&|own| Some(own.mpi));
    threads.omp_s = seconds(&|own| Some(own.omp));
    threads.useful_s = seconds(&|own| Some((1.0 - own.mpi - own.omp).max(0.0)));
    [threads.io_s, threads.memory_s, threads.math_s, threads.system_s] =
        [0, 1, 2, 3].map(|library| seconds(&|own| own.of_libraries[library]));
}

/// Counts the distinct logical CPUs, if the file covers the threads of `run`.
pub(crate) fn cpus_used(csv: &str, run: &Run) -> Result<Option<i32>, Unusable> {
    let mut rows = Rows::new(csv, ["node", "pid", "tid"])?;
    let core = rows.column("core_id")?;
    let mut threads = Threads::of(run);
    let count = rows.column("sample_count").ok();
    let mut samples = vec![None; threads.keys.len()];
    let (mut cores, mut any_row) = (Vec::new(), false);
    while let Some(ids) = rows.advance()? {
        any_row = true;
        let core = number::id(rows.cells.get(core)).ok_or("a core_id is not a number")?;
        // Threads that MAQAO hides from the page can still be listed here, and their cores count.
        if let Some((place, _)) = threads.find(rows.node(), ids) {
            *samples[place].get_or_insert(0.0) += count.map_or(Ok(0.0), |at| rows.amount(at))?;
        }
        if threads.last_node.0 != rows.node() {
            return Err(OTHER_THREADS.into());
        }
        cores.push((threads.last_node.1, core));
    }
    if any_row {
        check_samples(&threads, &samples)?;
    }
    cores.sort_unstable();
    cores.dedup();
    Ok(any_row.then_some(cores.len() as i32))
}

/// All threads are sampled at one rate, so rows that are missing show as a thread with too few
/// samples for its time. Only one that was never sampled has no row.
fn check_samples(threads: &Threads<'_>, samples: &[Option<f64>]) -> Result<(), Unusable> {
    const ROUNDING_S: f64 = 0.02;
    const LEAST_SHARE: f64 = 0.95;
    let mut timed = Vec::new();
    for &(_, place, time) in threads.keys.iter().filter(|(.., time)| *time > 0.0) {
        timed.push((samples[place].ok_or("it lacks threads of the page")?, time));
    }
    let rate =
        timed.iter().map(|(samples, time)| samples / (time + ROUNDING_S)).fold(0.0, f64::max);
    if timed.iter().any(|(samples, time)| *samples < LEAST_SHARE * rate * (time - ROUNDING_S)) {
        return Err("it lacks rows: a thread has too few samples for its time".into());
    }
    Ok(())
}
