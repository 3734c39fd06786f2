//! What a run's threads say: who is busiest, how their times are arranged, and how they lived.
//!
//! A lake can hold a hundred million threads, so each is looked at once and only added to sums.

use super::Figures;
use super::patterns::{Loads, Pattern};
use crate::analysis::run::RunRow;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::Run;
use crate::schema::{Record, ThreadArrays, ThreadFacts};
use crate::table::Table;
use crate::table::typed::{TypedRow, names_in, typed_row};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{ArrowPrimitiveType, PrimitiveArray};
use std::ops::Range;

/// A main thread with a smaller share of its process's time only waits for the others to end.
const SLEEPING_SHARE: f64 = 0.05;
/// A thread moves between CPUs if its longest stay on one is a smaller share of its life.
const SETTLED_SHARE: f64 = 0.5;
/// Pages round times to hundredths, so no finer difference can be seen.
const FINEST_STEP_S: f64 = 0.01;

typed_row! {
    /// What names a process in a sentence.
    pub(super) struct ProcessName<'a> {
        from NodeFacts { node: &'a str, }
        from ProcessFacts { pid: i32, mpi_rank: Option<i32>, }
    }
}

/// The worker with the most useful time.
#[derive(Clone, Copy, Default)]
pub(super) struct Critical {
    pub time_s: f64,
    /// `None` if waiting is unknown.
    pub useful_s: Option<f64>,
    pub mpi_s: Option<f64>,
    pub elapsed_s: Option<f64>,
    pub start_delay_s: Option<f64>,
}

/// The workers of one run.
#[derive(Default)]
pub(super) struct Team {
    pub critical: Critical,
    /// The mean worker's useful time. It includes the waiting if that is unknown.
    pub work_s: f64,
    /// The number of main threads that only wait for the other workers to end.
    pub sleepers: i32,
    /// What the main threads add to the imbalance, if each is busier than all other workers.
    pub lead_of_mains_s: Option<f64>,
    /// If the main threads lead, this is the pattern among the other workers.
    pub pattern: Option<Pattern>,
    /// Whether the longest time is more than noise would make it.
    pub has_outlier: bool,
    /// How much later than the critical thread the mean other worker started.
    pub late_start_s: f64,
    /// Whether the report says how long the workers stayed on one CPU.
    pub knows_stays: bool,
    /// The median worker's longest stay on one CPU, as a share of its life, if that is short.
    pub short_stay: Option<f64>,
}

impl Team {
    /// A row of `runs` is enough where the threads have nothing to add.
    pub fn from_row(run: &RunRow<'_>, figures: &Figures<'_>) -> Self {
        let part_of_mean_s = |percent: f64| run.mean_time_s * percent / 100.0;
        let useful_s = run.wait_pct.map(|percent| part_of_mean_s(100.0 - percent));
        Self {
            critical: Critical {
                time_s: run.max_time_s,
                useful_s,
                mpi_s: figures.mpi_pct.map(part_of_mean_s),
                ..Critical::default()
            },
            work_s: useful_s.unwrap_or(run.mean_time_s),
            ..Self::default()
        }
    }
}

/// Each thread's useful time, for a run that has no categories. The modules of its functions then
/// tell what is waiting.
pub(super) fn useful_times_by_functions(run: &Run) -> Vec<f64> {
    let mut useful: Vec<f64> = run.threads().map(|(.., thread)| thread.time_s()).collect();
    for time in &run.profile.times {
        let useful_s = &mut useful[time.thread as usize];
        *useful_s = (*useful_s - time.wait_s).max(0.0);
    }
    useful
}

/// The columns of one row group of `threads`.
pub(super) struct ThreadColumns {
    threads: ThreadArrays,
    time_s: PrimitiveArray<Float64Type>,
    useful_s: PrimitiveArray<Float64Type>,
    node_threads: PrimitiveArray<Int32Type>,
    process_threads: PrimitiveArray<Int32Type>,
}

fn numbers<T: ArrowPrimitiveType>(table: &Table, name: &str) -> Result<PrimitiveArray<T>> {
    let array = table.array(name);
    let numbers = array.as_ref().and_then(|array| array.as_primitive_opt());
    numbers
        .cloned()
        .ok_or_else(|| Error::new(ErrorKind::Io, format!("ovq has not read {name}")))
}

/// Splits `rows` into nodes or processes. Each row of `sizes` has the size of its own.
fn stretches(mut rows: Range<usize>, sizes: &[i32]) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        if rows.is_empty() {
            return None;
        }
        let start = rows.start;
        rows.start = rows.end.min(start + sizes[start].max(1) as usize);
        Some(start..rows.start)
    })
}

impl ThreadColumns {
    pub fn names() -> Vec<&'static str> {
        let of_threads: &[&str] = names_in!(
            ThreadFacts: is_main, is_helper, time_s, useful_s, mpi_s, elapsed_s, start_delay_s,
            same_cpu_s
        );
        let of_nodes: &[&str] = names_in!(NodeFacts: node_threads);
        let of_processes: &[&str] = names_in!(ProcessFacts: process_threads);
        [of_threads, of_nodes, of_processes, ProcessName::NAMES].concat()
    }

    pub fn new(table: &Table) -> Result<Self> {
        let arrays: Vec<_> = ThreadFacts::specs()
            .map(|spec| table.array(spec.name))
            .collect();
        Ok(Self {
            threads: ThreadArrays::from_arrow(&arrays),
            time_s: numbers(table, "time_s")?,
            useful_s: numbers(table, "useful_s")?,
            node_threads: numbers(table, "node_threads")?,
            process_threads: numbers(table, "process_threads")?,
        })
    }

    /// The useful times in these rows, which must be of a run that has categories.
    pub fn useful_times(&self, rows: Range<usize>) -> &[f64] {
        &self.useful_s.values()[rows]
    }

    /// Sums up the `rows` of one run. Its workers are judged by their `useful_times` if those are
    /// known, and else by their whole times.
    pub fn team<'a>(
        &self,
        rows: Range<usize>,
        useful_times: Option<&[f64]>,
        period_s: f64,
        name_at: impl Fn(usize) -> ProcessName<'a>,
    ) -> Option<Team> {
        let loads = useful_times.unwrap_or(&self.time_s.values()[rows.clone()]);
        let mut sums = Sums::default();
        for node in stretches(rows.clone(), self.node_threads.values()) {
            for process in stretches(node.clone(), self.process_threads.values()) {
                sums.loads.begin_process(node.start, process.start);
                let of_process = &loads[process.start - rows.start..process.end - rows.start];
                self.add_process(process, of_process, &mut sums);
            }
        }

        let critical = self.threads.row(sums.busiest_row?);
        let step_s = FINEST_STEP_S.max(2.0 * period_s);
        let lead_of_mains_s = sums.loads.lead_of_mains_s(step_s);
        let without_mains = lead_of_mains_s.is_some();
        Some(Team {
            critical: Critical {
                time_s: critical.time_s(),
                useful_s: useful_times.map(|_| sums.busiest_s),
                mpi_s: critical.mpi_s(),
                elapsed_s: critical.elapsed_s(),
                start_delay_s: critical.start_delay_s(),
            },
            work_s: sums.load_s / f64::from(sums.workers),
            sleepers: sums.sleepers,
            lead_of_mains_s,
            pattern: sums.loads.find_pattern(without_mains, step_s, name_at),
            has_outlier: sums.loads.has_outlier(without_mains),
            late_start_s: sums.late_start_s(critical.start_delay_s()),
            knows_stays: sums.known_stays > 0,
            short_stay: sums.short_median_stay(),
        })
    }

    fn add_process(&self, rows: Range<usize>, loads: &[f64], sums: &mut Sums) {
        let times = &self.time_s.values()[rows.clone()];
        for (row, &load_s) in rows.zip(loads) {
            let thread = self.threads.row(row);
            if thread.is_helper() {
                continue;
            }
            sums.add_worker(row, load_s);
            if !thread.is_main() {
                sums.loads.add_other(load_s);
            } else if is_asleep(thread.time_s(), times) {
                sums.sleepers += 1;
                continue;
            } else {
                sums.loads.add_main(load_s);
            }
            if let Some(delay_s) = thread.start_delay_s() {
                sums.known_delays += 1;
                sums.delay_s += delay_s;
            }
            if let (Some(stay_s), Some(life_s)) = (thread.same_cpu_s(), thread.elapsed_s()) {
                sums.add_stay(stay_s, life_s);
            }
        }
    }
}

fn is_asleep(main_s: f64, times_of_process: &[f64]) -> bool {
    let mut times = times_of_process.iter();
    times.any(|time_s| main_s < SLEEPING_SHARE * time_s)
}

/// What one pass over a run's workers keeps. Delays and stays are of the workers that are awake.
#[derive(Default)]
struct Sums {
    loads: Loads,
    workers: i32,
    sleepers: i32,
    load_s: f64,
    busiest_row: Option<usize>,
    busiest_s: f64,
    known_delays: i32,
    delay_s: f64,
    known_stays: usize,
    /// The median matters only if it is short, so the long stays are only counted.
    short_stays: Vec<f64>,
}

impl Sums {
    fn add_worker(&mut self, row: usize, load_s: f64) {
        self.workers += 1;
        self.load_s += load_s;
        if load_s > self.busiest_s || self.busiest_row.is_none() {
            self.busiest_row = Some(row);
            self.busiest_s = load_s;
        }
    }

    fn add_stay(&mut self, stay_s: f64, life_s: f64) {
        if life_s > 0.0 {
            self.known_stays += 1;
            if stay_s < SETTLED_SHARE * life_s {
                self.short_stays.push(stay_s / life_s);
            }
        }
    }

    fn short_median_stay(&mut self) -> Option<f64> {
        let middle = self.known_stays.checked_sub(1)? / 2;
        if middle >= self.short_stays.len() {
            return None;
        }
        let (_, median, _) = self
            .short_stays
            .select_nth_unstable_by(middle, f64::total_cmp);
        Some(*median)
    }

    fn late_start_s(&self, critical_delay_s: Option<f64>) -> f64 {
        let Some(critical_delay_s) = critical_delay_s else {
            return 0.0;
        };
        let others = (self.workers - self.sleepers - 1).max(1);
        (self.delay_s - f64::from(self.known_delays) * critical_delay_s) / f64::from(others)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_split_by_the_sizes_that_they_state() {
        let sizes = [9, 2, 2, 1, 3, 3, 3];
        assert_eq!(Vec::from_iter(stretches(1..6, &sizes)), [1..3, 3..4, 4..6]);
    }

    #[test]
    fn the_median_stay_is_given_only_if_it_is_short() {
        let median = |stays: &[f64]| {
            let mut sums = Sums::default();
            for &stay_s in stays {
                sums.add_stay(stay_s, 10.0);
            }
            sums.short_median_stay()
        };
        assert_eq!(median(&[9.0, 1.0, 2.0]), Some(0.2));
        assert_eq!(median(&[9.0, 1.0, 8.0]), None);
    }
}
