//! lprof_categorization.csv and lprof_CPUs.csv: where each thread spent its time, and on which
//! logical CPUs.

use super::Unusable;
use super::categories::{Categories, Gatherer, OTHER_THREADS, PageThread, Shares, ThreadIndex};
use crate::base::ratio;
use crate::input::parse::cells::RowCells;
use crate::input::parse::number;
use crate::model::Run;

/// Stands for every node, process or thread in a row of totals.
pub(in crate::input::parse) const ALL: &str = "_ALL";

/// The rows of a file that is keyed by node, pid and tid.
pub(in crate::input::parse) struct Rows<'a> {
    titles: RowCells<'a>,
    cells: RowCells<'a>,
    rest: &'a str,
    key: [usize; 3],
    /// The column that names the sampled event.
    event_column: Option<usize>,
    first_event: Option<String>,
}

impl<'a> Rows<'a> {
    pub fn new(csv: &'a str, key: [&str; 3]) -> Result<Self, Unusable> {
        let mut titles = RowCells::default();
        let rest = titles.read_record(csv, b';');
        let mut rows = Self {
            titles,
            cells: RowCells::default(),
            rest,
            key: [0; 3],
            event_column: None,
            first_event: None,
        };
        rows.event_column = rows.column("Metric").ok();
        rows.key = [
            rows.column(key[0])?,
            rows.column(key[1])?,
            rows.column(key[2])?,
        ];
        Ok(rows)
    }

    pub fn column(&self, title: &str) -> Result<usize, Unusable> {
        let found = self
            .titles
            .iter()
            .position(|found| found.eq_ignore_ascii_case(title));
        found.ok_or_else(|| format!("it has no column `{title}`"))
    }

    pub fn samples_column(&self) -> Option<usize> {
        self.column("Nb Cycle Events")
            .or_else(|_| self.column("#event_count"))
            .ok()
    }

    /// Moves to the next thread's row, past the totals, and returns its pid and tid.
    fn next_thread(&mut self) -> Result<Option<(i32, i32)>, Unusable> {
        while self.next_row()? {
            if let [_, pid, tid] = self.key()
                && tid != ALL
            {
                return number::id(pid)
                    .zip(number::id(tid))
                    .map(Some)
                    .ok_or(OTHER_THREADS.into());
            }
        }
        Ok(None)
    }

    /// The node, the process and the thread.
    pub fn key(&self) -> [&str; 3] {
        self.key.map(|column| self.cells.get(column))
    }

    /// Moves past blank lines. Of several sampled events, only the first is the one behind a page.
    pub fn next_row(&mut self) -> Result<bool, Unusable> {
        while !self.rest.is_empty() {
            self.rest = self.cells.read_record(self.rest, b';');
            if self.cells.iter().all(str::is_empty) {
                continue;
            }
            super::check_width(self.cells.len(), self.titles.len())?;
            let Some(column) = self.event_column else {
                return Ok(true);
            };
            let event = self.cells.get(column);
            if self.first_event.get_or_insert_with(|| event.to_owned()) == event {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn node(&self) -> &str {
        self.cells.get(self.key[0])
    }

    /// The part of a row's time in a category. MAQAO writes `nan` for a row without time.
    pub fn share(&self, column: usize) -> Result<f64, Unusable> {
        let is_nan = |cell: &str| cell.parse().is_ok_and(f64::is_nan);
        let has_no_time = || self.column("Time (s)").and_then(|time| self.amount(time)) == Ok(0.0);
        match self.amount(column) {
            Err(_) if is_nan(self.cells.get(column)) && has_no_time() => Ok(0.0),
            amount => amount,
        }
    }

    /// `None` if the file lacks the column.
    pub fn optional_amount(&self, column: Option<usize>) -> Result<Option<f64>, Unusable> {
        column.map(|column| self.amount(column)).transpose()
    }

    pub fn amount(&self, column: usize) -> Result<f64, Unusable> {
        let is_amount = |value: &f64| value.is_finite() && *value >= 0.0;
        let amount = self.cells.get(column).parse().ok().filter(is_amount);
        amount.ok_or_else(|| {
            format!(
                "a value under `{}` is not a valid number",
                self.titles.get(column)
            )
        })
    }
}

/// Fills the times by category of every thread of `run`, or of none, and its sampling period.
pub(crate) fn categorize(csv: &str, run: &mut Run) -> Result<Categories, Unusable> {
    let mut rows = Rows::new(csv, ["Node", "Process", "Thread"])?;
    // From 2025.1 on, a category has an amount out of `#total`. Before, it has a percentage.
    let total_column = rows.column("#total").ok();
    let suffix = if total_column.is_some() { "" } else { " (%)" };
    let category = |name: &str| rows.column(&format!("{name}{suffix}"));
    category("MPI")?;
    category("OMP")?;
    let columns = Shares::CATEGORIES.map(|name| category(name).ok());
    let has_tbb_column = category("TBB").is_ok();
    let time_column = rows.column("Time (s)").ok();
    let samples_column = rows.samples_column();

    let mut gatherer = Gatherer::new(run);
    let mut summed_time_s = 0.0;
    let mut samples = 0.0;
    while let Some((pid, tid)) = rows.next_thread()? {
        let mut amounts = [None; 8];
        for (amount, column) in amounts.iter_mut().zip(columns) {
            *amount = column.map(|column| rows.share(column)).transpose()?;
        }
        let time_s = rows.optional_amount(time_column)?;
        let whole = rows.optional_amount(total_column)?.unwrap_or(100.0);
        gatherer.add(
            (rows.node(), pid, tid),
            time_s,
            Shares::new(amounts, whole)?,
        )?;
        summed_time_s += time_s.unwrap_or(0.0);
        samples += rows.optional_amount(samples_column)?.unwrap_or(0.0);
    }
    let mut categories = Categories::fill(gatherer.finish()?, run);
    categories.has_tbb_column = has_tbb_column;
    // Real periods are round numbers, so two digits remove the error of the rounded times.
    let period_s = ratio(summed_time_s, samples).filter(|period_s| *period_s > 0.0);
    run.facts.sample_period_s =
        period_s.and_then(|period_s| format!("{period_s:.1e}").parse().ok());
    Ok(categories)
}

/// Counts the distinct logical CPUs, if the file covers the threads of `run`.
pub(crate) fn cpus_used(csv: &str, run: &Run) -> Result<Option<i32>, Unusable> {
    let mut rows = Rows::new(csv, ["node", "pid", "tid"])?;
    let cpu_column = rows.column("core_id")?;
    let samples_column = rows.column("sample_count").ok();
    let mut index = ThreadIndex::new(run);
    let mut samples = vec![None; index.threads.len()];
    let mut cpus = Vec::new();
    while let Some((pid, tid)) = rows.next_thread()? {
        let cpu = number::id(rows.cells.get(cpu_column)).ok_or("a core_id is not a number")?;
        let node = index.find_node(rows.node()).ok_or(OTHER_THREADS)?;
        // Threads that MAQAO hides from the page can still be listed here, and their CPUs count.
        cpus.push((node, cpu));
        if let Some(thread) = index.find(rows.node(), pid, tid) {
            let on_this_cpu = rows.optional_amount(samples_column)?.unwrap_or(0.0);
            *samples[thread.row].get_or_insert(0.0) += on_this_cpu;
        }
    }
    if cpus.is_empty() {
        return Ok(None);
    }
    check_samples(&index.threads, &samples)?;
    cpus.sort_unstable();
    cpus.dedup();
    Ok(Some(cpus.len() as i32))
}

/// All threads are sampled at one rate, so missing rows show as a thread with too few samples for
/// its time. Only a thread that was never sampled has no row.
fn check_samples(threads: &[PageThread], samples: &[Option<f64>]) -> Result<(), Unusable> {
    /// The page rounds times, and a thread's first and last sample can be lost.
    const ROUNDING_S: f64 = 0.02;
    /// The rate varies a little between threads.
    const LEAST_SHARE: f64 = 0.95;

    let timed_threads = || threads.iter().filter(|thread| thread.time_s > 0.0);
    let mut rate = 0.0_f64;
    for thread in timed_threads() {
        let count = samples[thread.row].ok_or("it lacks threads of the page")?;
        rate = rate.max(count / (thread.time_s + ROUNDING_S));
    }
    for thread in timed_threads() {
        if samples[thread.row] < Some(LEAST_SHARE * rate * (thread.time_s - ROUNDING_S)) {
            return Err("it lacks rows: a thread has too few samples for its time".into());
        }
    }
    Ok(())
}
