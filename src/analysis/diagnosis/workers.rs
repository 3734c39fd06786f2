//! What a run's threads say: who is busiest, how their times are arranged, and how they lived.
//!
//! A lake can hold a hundred million threads, so they are only summed, a slice of a column at a time.

use super::Figures;
use super::patterns::{Loads, Pattern};
use crate::analysis::run::RunRow;
use crate::model::Run;
use crate::stats::contrast::Moments;
use crate::stats::ratio;
use crate::table::Table;
use crate::table::typed::names_in;
use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, Float64Array, Int32Array};
use std::ops::Range;

/// A main thread with a smaller share of its process's time only waits for the others to end.
const SLEEPING_SHARE: f64 = 0.05;
/// A thread moves between CPUs if its longest stay on one is a smaller share of its life.
const SETTLED_SHARE: f64 = 0.5;
/// Pages round times to hundredths, so no finer difference can be seen.
const FINEST_STEP_S: f64 = 0.01;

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
    node_threads: Int32Array,
    process_threads: Int32Array,
    time_s: Float64Array,
    elapsed_s: Float64Array,
    start_delay_s: Float64Array,
    same_cpu_s: Float64Array,
    /// These two are read only if a run has categories.
    useful_s: Option<Float64Array>,
    mpi_s: Option<Float64Array>,
    is_helper: BooleanArray,
    /// The rows of the main threads and the helpers. The rows between them are all alike.
    special_rows: Vec<usize>,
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

fn cell(column: &Float64Array, row: usize) -> Option<f64> {
    column.is_valid(row).then(|| column.value(row))
}

/// The values in these `rows`, unless one of them is null.
fn complete<'c>(column: &'c Float64Array, rows: &Range<usize>) -> Option<&'c [f64]> {
    let nulls = column.nulls();
    let has_null = nulls.is_some_and(|nulls| nulls.slice(rows.start, rows.len()).null_count() > 0);
    (!has_null).then(|| &column.values()[rows.clone()])
}

impl ThreadColumns {
    pub fn names(with_categories: bool) -> Vec<&'static str> {
        let mut names: Vec<&str> = Vec::new();
        names.extend(names_in!(NodeFacts: node_threads));
        names.extend(names_in!(ProcessFacts: process_threads));
        names.extend(names_in!(ThreadFacts: is_main, is_helper, time_s));
        names.extend(names_in!(ThreadFacts: elapsed_s, start_delay_s, same_cpu_s));
        if with_categories {
            names.extend(names_in!(ThreadFacts: useful_s, mpi_s));
        }
        names
    }

    /// It is `None` if the table lacks one of the columns.
    pub fn new(table: &Table) -> Option<Self> {
        let counts = |name| Some(table.array(name)?.as_primitive_opt()?.clone());
        let seconds = |name| Some(table.array(name)?.as_primitive_opt()?.clone());
        let flags = |name| Some(table.array(name)?.as_boolean_opt()?.clone());
        let is_helper = flags("is_helper")?;
        let is_special = flags("is_main")?.values() | is_helper.values();
        Some(Self {
            node_threads: counts("node_threads")?,
            process_threads: counts("process_threads")?,
            time_s: seconds("time_s")?,
            elapsed_s: seconds("elapsed_s")?,
            start_delay_s: seconds("start_delay_s")?,
            same_cpu_s: seconds("same_cpu_s")?,
            useful_s: seconds("useful_s"),
            mpi_s: seconds("mpi_s"),
            is_helper,
            special_rows: is_special.set_indices().collect(),
        })
    }

    /// The useful times in these rows, which must be of a run that has categories.
    pub fn useful_times(&self, rows: Range<usize>) -> Option<&[f64]> {
        Some(&self.useful_s.as_ref()?.values()[rows])
    }

    /// Sums up the `rows` of one run. Its workers are judged by their `useful_times` if those are
    /// known, and else by their whole times.
    pub fn team(
        &self,
        rows: Range<usize>,
        useful_times: Option<&[f64]>,
        period_s: f64,
    ) -> Option<Team> {
        let loads = useful_times.unwrap_or(&self.time_s.values()[rows.clone()]);
        let sums = self.sum(rows.clone(), loads);
        let busiest = rows.start + sums.busiest(loads)?;
        let critical = Critical {
            time_s: self.time_s.value(busiest),
            useful_s: useful_times.map(|times| times[busiest - rows.start]),
            mpi_s: self.mpi_s.as_ref().and_then(|column| cell(column, busiest)),
            elapsed_s: cell(&self.elapsed_s, busiest),
            start_delay_s: cell(&self.start_delay_s, busiest),
        };
        let awake: Vec<_> = sums
            .awake
            .iter()
            .map(|places| rows.start + places.start..rows.start + places.end)
            .collect();
        let stays = self.stays(&awake);
        let step_s = FINEST_STEP_S.max(2.0 * period_s);
        let lead_of_mains_s = sums.loads.lead_of_mains_s(step_s);
        let without_mains = lead_of_mains_s.is_some();
        Some(Team {
            critical,
            work_s: sums.mean_load_s(),
            sleepers: sums.sleeping.count as i32,
            lead_of_mains_s,
            pattern: sums.loads.find_pattern(without_mains, step_s),
            has_outlier: sums.loads.has_outlier(without_mains),
            late_start_s: self.late_start_s(&awake, critical).unwrap_or(0.0),
            knows_stays: stays.is_some(),
            short_stay: stays.and_then(|stays| short_median_stay(&stays)),
        })
    }

    /// `loads` has the figure of each of the `rows`.
    fn sum(&self, rows: Range<usize>, loads: &[f64]) -> Sums {
        let first = rows.start;
        let earlier = self.special_rows.partition_point(|&row| row < first);
        let mut special_rows = self.special_rows[earlier..].iter().copied().peekable();
        let mut sums = Sums::default();
        for node in stretches(rows, self.node_threads.values()) {
            for process in stretches(node.clone(), self.process_threads.values()) {
                sums.loads
                    .begin_process(node.start - first, process.start - first);
                let mut next = process.start - first;
                while let Some(row) = special_rows.next_if(|&row| row < process.end) {
                    let place = row - first;
                    sums.add_others(next..place, loads);
                    next = place + 1;
                    if !self.is_helper.value(row) {
                        sums.add_main(place, loads[place], self.is_asleep(row, &process));
                    }
                }
                sums.add_others(next..process.end - first, loads);
            }
        }
        sums
    }

    fn is_asleep(&self, main_row: usize, process: &Range<usize>) -> bool {
        let awake_s = self.time_s.value(main_row) / SLEEPING_SHARE;
        let times = &self.time_s.values()[process.clone()];
        times.iter().any(|&time_s| time_s > awake_s)
    }

    fn late_start_s(&self, awake: &[Range<usize>], critical: Critical) -> Option<f64> {
        let critical_s = critical.start_delay_s?;
        let mut late_s = 0.0;
        let mut workers = 0;
        for rows in awake {
            let delays = complete(&self.start_delay_s, rows)?;
            late_s += delays.iter().sum::<f64>() - critical_s * delays.len() as f64;
            workers += delays.len();
        }
        ratio(late_s, workers as f64 - 1.0)
    }

    fn stays(&self, awake: &[Range<usize>]) -> Option<Vec<Stays<'_>>> {
        let stays = awake.iter().map(|rows| {
            Some(Stays {
                longest_s: complete(&self.same_cpu_s, rows)?,
                life_s: complete(&self.elapsed_s, rows)?,
            })
        });
        stays.collect()
    }
}

/// Of some workers, the longest stays on one CPU and the whole lives.
struct Stays<'c> {
    longest_s: &'c [f64],
    life_s: &'c [f64],
}

impl Stays<'_> {
    /// The stays that are short, as shares of their lives.
    fn short_ones(&self) -> impl Iterator<Item = f64> {
        let stays = self.longest_s.iter().zip(self.life_s);
        stays
            .filter(|&(&stay_s, &life_s)| stay_s < SETTLED_SHARE * life_s)
            .map(|(stay_s, life_s)| stay_s / life_s)
    }
}

/// The median matters only if it is short, which counting the short stays tells much sooner.
fn short_median_stay(stays: &[Stays<'_>]) -> Option<f64> {
    let workers: usize = stays.iter().map(|stays| stays.life_s.len()).sum();
    let middle = workers.checked_sub(1)? / 2;
    let count: usize = stays.iter().map(|stays| stays.short_ones().count()).sum();
    if count <= middle {
        return None;
    }
    let mut short: Vec<f64> = stays.iter().flat_map(Stays::short_ones).collect();
    let (_, median, _) = short.select_nth_unstable_by(middle, f64::total_cmp);
    Some(*median)
}

/// What one pass over a run's workers keeps. A *place* counts from the run's first thread.
#[derive(Default)]
struct Sums {
    /// These are of the workers that are awake.
    loads: Loads,
    awake: Vec<Range<usize>>,
    sleeping: Moments,
}

impl Sums {
    fn add_others(&mut self, places: Range<usize>, loads: &[f64]) {
        if !places.is_empty() {
            self.loads.add_others(&loads[places.clone()]);
            self.add_awake(places);
        }
    }

    fn add_main(&mut self, place: usize, load_s: f64, is_asleep: bool) {
        if is_asleep {
            self.sleeping = self.sleeping.with(load_s);
        } else {
            self.loads.add_main(load_s);
            self.add_awake(place..place + 1);
        }
    }

    fn add_awake(&mut self, places: Range<usize>) {
        match self.awake.last_mut() {
            Some(last) if last.end == places.start => last.end = places.end,
            _ => self.awake.push(places),
        }
    }

    fn mean_load_s(&self) -> f64 {
        self.loads.moments(false).joined(self.sleeping).mean()
    }

    /// The place of the first worker with the largest of the `loads`.
    fn busiest(&self, loads: &[f64]) -> Option<usize> {
        let longest_s = self.loads.longest_s(false);
        self.awake.iter().find_map(|places| {
            let offset = loads[places.clone()]
                .iter()
                .position(|&load_s| load_s >= longest_s)?;
            Some(places.start + offset)
        })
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
        let life_s = &[10.0; 3];
        let median = |longest_s| short_median_stay(&[Stays { longest_s, life_s }]);
        assert_eq!(median(&[9.0, 1.0, 2.0]), Some(0.2));
        assert_eq!(median(&[9.0, 1.0, 8.0]), None);
    }
}
