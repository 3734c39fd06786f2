//! lprof_categorization.csv and lprof_CPUs.csv: where each thread spent its time, and on which
//! logical CPUs.

use super::Unusable;
use super::categories::{Categories, Gatherer, OTHER_THREADS, Shares, Threads};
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
    /// The column that names the sampled event, and the first event.
    metric: Option<(usize, Option<String>)>,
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
            metric: None,
        };
        rows.metric = rows.column("Metric").ok().map(|at| (at, None));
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
    fn advance(&mut self) -> Result<Option<(i32, i32)>, Unusable> {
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
            let Some((at, first)) = &mut self.metric else {
                return Ok(true);
            };
            if *first.get_or_insert_with(|| self.cells.get(*at).to_owned()) == self.cells.get(*at) {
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

    pub fn amount(&self, at: usize) -> Result<f64, Unusable> {
        let is_amount = |value: &f64| value.is_finite() && *value >= 0.0;
        let amount = self.cells.get(at).parse().ok().filter(is_amount);
        amount.ok_or_else(|| {
            format!(
                "a value under `{}` is not a valid number",
                self.titles.get(at)
            )
        })
    }
}

/// Fills the times by category of every thread of `run`, or of none, and its sampling period.
pub(crate) fn categorize(csv: &str, run: &mut Run) -> Result<Categories, Unusable> {
    let mut rows = Rows::new(csv, ["Node", "Process", "Thread"])?;
    // Amounts out of `#total` since 2025.1, percentages before.
    let total = rows.column("#total").ok();
    let category = |name: &str| {
        rows.column(&format!(
            "{name}{}",
            if total.is_some() { "" } else { " (%)" }
        ))
    };
    category("MPI").and(category("OMP"))?;
    let columns = Shares::CATEGORIES.map(|name| category(name).ok());
    let has_tbb_column = category("TBB").is_ok();
    let (time, samples) = (rows.column("Time (s)").ok(), rows.samples_column());

    let (mut gatherer, mut all_s, mut all_samples) = (Gatherer::of(run), 0.0, 0.0);
    while let Some(ids) = rows.advance()? {
        let amount = |at: Option<usize>| at.map(|at| rows.amount(at)).transpose();
        let mut amounts = [None; 8];
        for (amount, column) in amounts.iter_mut().zip(columns) {
            *amount = column.map(|column| rows.share(column)).transpose()?;
        }
        let (time_s, shares) = (
            amount(time)?,
            Shares::of(amounts, amount(total)?.unwrap_or(100.0))?,
        );
        gatherer.add(rows.node(), ids, time_s, shares)?;
        all_s += time_s.unwrap_or(0.0);
        all_samples += amount(samples)?.unwrap_or(0.0);
    }
    let mut categories = Categories::fill(gatherer.finish()?, run);
    categories.has_tbb_column = has_tbb_column;
    // Times are rounded, and periods are not.
    let period_s = ratio(all_s, all_samples).filter(|period_s| *period_s > 0.0);
    run.facts.sample_period_s =
        period_s.and_then(|period_s| format!("{period_s:.1e}").parse().ok());
    Ok(categories)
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
    let rate = timed
        .iter()
        .map(|(samples, time)| samples / (time + ROUNDING_S))
        .fold(0.0, f64::max);
    if timed
        .iter()
        .any(|(samples, time)| *samples < LEAST_SHARE * rate * (time - ROUNDING_S))
    {
        return Err("it lacks rows: a thread has too few samples for its time".into());
    }
    Ok(())
}
