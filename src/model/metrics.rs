//! A run's figures. Their formulas stand beside their names in `schema::Metrics`.

use super::{Run, cores, profile};
use crate::base::error::counted;
use crate::base::ratio;
use crate::schema::sets::{FIGURES, Members};
use crate::schema::{Metrics, Record, Spec, Thread, Value};

const SECONDS_AN_HOUR: f64 = 3600.0;

/// The count, sum and range of some times.
#[derive(Clone, Copy)]
struct Spread {
    count: f64,
    sum: f64,
    min: f64,
    max: f64,
}

impl Spread {
    const EMPTY: Self = Self {
        count: 0.0,
        sum: 0.0,
        min: f64::INFINITY,
        max: 0.0,
    };

    fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.min = self.min.min(value);
        self.max = self.max.max(value);
    }

    /// Kept inside the range, so that rounding cannot push a balance above 1.
    fn mean(self) -> f64 {
        (self.sum / self.count).max(self.min).min(self.max)
    }

    fn balance(self) -> Option<f64> {
        balance(self.mean(), self.max, self.count)
    }
}

/// The mean time against the longest, of a run, a node or a process. One worker has no balance.
pub(crate) fn balance(mean: f64, longest: f64, workers: f64) -> Option<f64> {
    ratio(mean.min(longest), longest).filter(|_| workers >= 2.0)
}

/// One kind of time over the workers: their own, and that of the busiest in their process and
/// on their node.
struct Levels {
    thread: Spread,
    process: Spread,
    node: Spread,
}

impl Levels {
    /// `None` unless every worker has this `time`.
    fn new(run: &Run, time: impl Fn(Thread<'_>) -> Option<f64> + Copy) -> Option<Self> {
        let mut levels = Self {
            thread: Spread::EMPTY,
            process: Spread::EMPTY,
            node: Spread::EMPTY,
        };
        for node in &run.nodes {
            let workers = node
                .processes
                .iter()
                .flat_map(|process| run.workers_of(process));
            let longest_in_node = workers.map_while(time).fold(0.0, f64::max);
            for process in &node.processes {
                let longest_in_process =
                    run.workers_of(process).map_while(time).fold(0.0, f64::max);
                for thread in run.workers_of(process) {
                    levels.thread.add(time(thread)?);
                    levels.process.add(longest_in_process);
                    levels.node.add(longest_in_node);
                }
            }
        }
        Some(levels)
    }

    /// The factors of the balance: between nodes, processes and threads.
    fn split(&self) -> [Option<f64>; 3] {
        if self.thread.count < 2.0 {
            return [None; 3];
        }
        [
            ratio(self.node.mean(), self.thread.max),
            ratio(self.process.mean(), self.node.mean()),
            ratio(self.thread.mean(), self.process.mean()),
        ]
    }
}

/// All metrics of `run`.
pub(crate) fn compute(run: &Run) -> Metrics {
    let Some(levels) = Levels::new(run, |thread| Some(thread.time_s())) else {
        return Metrics::default();
    };
    let time = levels.thread;
    let mean = time.mean();
    let mut not_main = Spread::EMPTY;
    let mut squares = 0.0;
    for (.., thread) in run.workers() {
        squares += (thread.time_s() - mean).powi(2);
        if !thread.is_main() {
            not_main.add(thread.time_s());
        }
    }
    let [node_balance, process_balance, thread_balance] = levels.split();
    let longest_to_mean = ratio(time.max, mean).filter(|_| time.count >= 2.0);
    let mut metrics = Metrics {
        max_time_s: time.max,
        mean_time_s: mean,
        min_time_s: time.min,
        stddev_time_s: ratio(squares, time.count - 1.0).map(f64::sqrt),
        balance: time.balance(),
        imbalance_pct: longest_to_mean.map(|ratio| (ratio - 1.0) * 100.0),
        node_balance,
        process_balance,
        thread_balance,
        worker_balance: not_main.balance(),
        busy_cpus: run.facts.wall_time_s.and_then(|wall| ratio(time.sum, wall)),
        lost_core_h: (time.max - mean) * time.count / SECONDS_AN_HOUR,
        ..Default::default()
    };
    if let Some(useful) = Levels::new(run, |thread| thread.useful_s()) {
        metrics.useful_balance = useful.thread.balance();
        metrics.wait_pct = ratio(useful.thread.sum, time.sum).map(|share| (1.0 - share) * 100.0);
        [
            metrics.useful_node_balance,
            metrics.useful_process_balance,
            metrics.useful_thread_balance,
        ] = useful.split();
    }
    add_categories(run, time.sum, &mut metrics);
    let summary = cores::summary_of(&run.facts);
    add_figures(&summary, &mut metrics);
    add_cost(run, cores::billed(run, &metrics, &summary), &mut metrics);
    metrics
}

fn add_categories(run: &Run, whole_s: f64, metrics: &mut Metrics) {
    metrics.mpi_pct = percent(run, |thread| thread.mpi_s(), whole_s);
    metrics.omp_pct = percent(run, |thread| thread.omp_s(), whole_s);
    metrics.io_pct = percent(run, |thread| thread.io_s(), whole_s);
    metrics.memory_pct = percent(run, |thread| thread.memory_s(), whole_s);
    metrics.math_pct = percent(run, |thread| thread.math_s(), whole_s);
    metrics.system_pct = percent(run, |thread| thread.system_s(), whole_s);
}

/// The workers' sum of one `part` of their time, as a share of `whole_s`; `None` if one lacks it.
fn percent(run: &Run, part: fn(Thread<'_>) -> Option<f64>, whole_s: f64) -> Option<f64> {
    let part_s: Option<f64> = run.workers().map(|(.., thread)| part(thread)).sum();
    ratio(100.0 * part_s?, whole_s)
}

/// The figures of `summary`, as the columns of the same names. Large ones are printed as `1.66 E3`.
fn add_figures(summary: &Members, metrics: &mut Metrics) {
    for figure in &FIGURES {
        let mut columns = Metrics::COLUMNS.iter();
        if let Some(text) = summary.get(figure.name)
            && let Ok(number) = text.replace([' ', '%'], "").parse::<f64>()
            && number.is_finite()
            && let Some(column) = columns.find(|column| column.spec.name == figure.name)
        {
            (column.set)(metrics, Value::Float(number));
        }
    }
}

/// Whether a column of `runs` that was stored in this `format` may have another value today.
pub(crate) fn is_outdated(spec: &Spec, format: u64) -> bool {
    // Format 4 corrected the cores that a run is billed for.
    let of_cost = [
        "billed_cores",
        "core_h",
        "idle_core_h",
        "wait_core_h",
        "wasted_core_h",
        "parallel_efficiency",
    ];
    spec.since > format || of_cost.contains(&spec.name) && format < 4
}

fn add_cost(run: &Run, cores: i32, metrics: &mut Metrics) {
    metrics.billed_cores = Some(cores);
    let busy = metrics.mean_time_s * f64::from(run.facts.workers);
    let by_category = metrics
        .wait_pct
        .map(|percent| busy * percent.max(0.0) / 100.0);
    let waiting = by_category.or_else(|| profile::waiting_s(run));
    metrics.wait_core_h = waiting.map(|seconds| seconds / SECONDS_AN_HOUR);
    let cost = f64::from(cores) * cores::whole_s(&run.facts, metrics);
    let idle = (cost - busy).max(0.0);
    metrics.core_h = Some(cost / SECONDS_AN_HOUR);
    metrics.idle_core_h = Some(idle / SECONDS_AN_HOUR);
    metrics.wasted_core_h = Some((idle + waiting.unwrap_or(0.0)).min(cost) / SECONDS_AN_HOUR);
    if let Some(waiting) = by_category {
        metrics.parallel_efficiency = ratio(busy - waiting, cost).map(|share| share.min(1.0));
    }
}

/// `32 workers shared 1 logical CPU`, if there were at least two workers for each. Their times then
/// say more about the binding than about the program.
pub(crate) fn crowding(
    workers: i32,
    cpus_used: Option<i32>,
    billed_cores: Option<i32>,
) -> Option<String> {
    let cpus = cpus_used?.max(billed_cores.unwrap_or(0));
    if workers < cpus.saturating_mul(2) {
        return None;
    }
    let cpus = counted(cpus as usize, "logical CPU");
    Some(format!("{workers} workers shared {cpus}"))
}
