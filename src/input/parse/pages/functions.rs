//! fcts_and_loops.html: each function's time over all threads of a run.

use super::OTHER_RUN;
use super::shares::{Share, ShareColumns, check};
use crate::base::ratio;
use crate::input::parse::functions::Shares;
use crate::input::parse::neighbours::{Unusable, seconds};
use crate::input::parse::tables::TitledTable;
use crate::model::profile::{Function, FunctionTotal, Origin};
use crate::model::{Profile, Run};
use foldhash::HashMap;

pub(crate) struct Listed {
    function: Function,
    share: Share,
    /// `None` before 2.14.
    categories: Option<Shares>,
}

/// The functions of each run. The rows below a function are its loops.
pub(crate) fn read(page: &str) -> Result<Vec<Vec<Listed>>, Unusable> {
    let table = TitledTable::find(page, &["Name", "Module"])?;
    let columns = ShareColumns::new(&table, "Inclusive")?;
    let category_columns = table.columns_of_runs(&["Categories"]);
    let mut runs = Vec::from_iter((0..columns.runs()).map(|_| Vec::new()));
    let mut cells = Vec::new();
    for row in table.rows().filter(|row| row.depth() == 1) {
        table.read(row, &mut cells)?;
        let function = Function {
            module: cells[1].text().into(),
            name: cells[0].text().into(),
            location: None,
        };
        for (run, listed) in runs.iter_mut().enumerate() {
            if let Some(share) = columns.read(&cells, run)? {
                let categories = category_columns
                    .get(run)
                    .and_then(|&column| categories(&cells[column].text()));
                listed.push(Listed {
                    function: function.clone(),
                    share,
                    categories,
                });
            }
        }
    }
    Ok(runs)
}

/// `Pthread (%): 83.46 Exe (%): 16.54`; `None` for `NA`.
fn categories(text: &str) -> Option<Shares> {
    let mut pieces = text.split(" (%):");
    let mut name = pieces.next()?;
    let mut shares: Option<Shares> = None;
    for piece in pieces.map(str::trim) {
        let (percent, next) = piece.split_once(' ').unwrap_or((piece, ""));
        shares
            .get_or_insert_default()
            .add(name.trim(), seconds(percent)?.min(100.0) / 100.0);
        name = next;
    }
    shares
}

/// Time that MAQAO counts as Pthread. It does so for all that a thread's start routine runs, so
/// some of it is work.
#[derive(Clone, Copy, Default)]
pub(crate) struct PthreadTime {
    work: Part,
    waiting: Part,
}

#[derive(Clone, Copy, Default)]
struct Part {
    /// Over all threads.
    sum_s: f64,
    /// No single thread can have had more.
    most_s: f64,
}

impl Part {
    /// Adds the `seconds` of a function, in which no thread spent more than `max_s`.
    fn add(&mut self, seconds: f64, max_s: Option<f64>) {
        self.sum_s += seconds;
        self.most_s += max_s.map_or(seconds, |max_s| max_s.min(seconds));
    }
}

impl PthreadTime {
    /// How much of each thread's `pthread_s` was work. The page has only sums, so this is the same
    /// share of each. `None` if that could be wrong by more than `tolerance_s` for some thread.
    pub fn work_of_threads(self, pthread_s: &[f64], tolerance_s: f64) -> Option<Vec<f64>> {
        let Self { work, waiting } = self;
        let Some(share_of_work) = ratio(work.sum_s, work.sum_s + waiting.sum_s) else {
            return Some(vec![0.0; pthread_s.len()]);
        };
        let all_threads_s: f64 = pthread_s.iter().sum();
        let is_known = |&seconds: &f64| {
            let other_threads_s = all_threads_s - seconds;
            let least_work_s = (seconds - waiting.most_s).max(work.sum_s - other_threads_s);
            seconds.min(work.most_s) - least_work_s.max(0.0) <= tolerance_s
        };
        let work_s = pthread_s.iter().map(|seconds| seconds * share_of_work);
        pthread_s.iter().all(is_known).then(|| work_s.collect())
    }
}

/// The functions of `run`, and what they say of its Pthread time.
pub(crate) fn profile(runs: &[Vec<Listed>], run: &Run) -> Result<(Profile, PthreadTime), Unusable> {
    let listed = runs.get(run.facts.run_index as usize).ok_or(OTHER_RUN)?;
    check(listed.iter().map(|row| row.share), run)?;
    let mut profile = Profile {
        origin: listed.first().map(|_| Origin::Run),
        ..Profile::default()
    };
    let summed_time_s = run.summed_time_s();
    let mut places = HashMap::default();
    let mut pthread = PthreadTime::default();
    for Listed {
        function,
        share,
        categories,
    } in listed
    {
        // Two functions can share a name, above all one that is cut short.
        let place = *places
            .entry((&function.module, &function.name))
            .or_insert_with(|| {
                profile.functions.push(function.clone());
                profile.totals.push(FunctionTotal::default());
                profile.totals.len() - 1
            });
        let total = &mut profile.totals[place];
        let sum_s = share.coverage_pct / 100.0 * summed_time_s;
        let shares = categories.unwrap_or(Shares::by_module(&function.module));
        let (waiting, miscounted) = shares.waiting_in(&function.module);
        let max_s = share.max_s.or((share.threads == Some(1)).then_some(sum_s));
        total.threads = total.threads.max(share.threads.unwrap_or(1));
        total.max_s = max_s.map(|max_s| max_s.max(total.max_s.unwrap_or(0.0)));
        total.sum_s += sum_s;
        total.wait_s += sum_s * waiting;
        pthread.work.add(sum_s * miscounted, max_s);
        pthread
            .waiting
            .add(sum_s * (shares.pthread - miscounted), max_s);
    }
    Ok((profile, pthread))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pthread_time(work_s: f64, waiting_s: f64) -> PthreadTime {
        let mut pthread = PthreadTime::default();
        pthread.work.add(work_s, Some(100.0));
        pthread.waiting.add(waiting_s, Some(100.0));
        pthread
    }

    #[test]
    fn sums_tell_a_threads_work_only_where_they_leave_no_choice() {
        let work = |pthread: PthreadTime, threads: &[f64]| pthread.work_of_threads(threads, 1.0);
        let both = [100.0, 100.0];
        assert_eq!(work(pthread_time(200.0, 0.0), &both), Some(both.into()));
        assert_eq!(work(pthread_time(0.0, 200.0), &both), Some(vec![0.0; 2]));
        assert_eq!(work(pthread_time(100.0, 100.0), &both), None);
        assert_eq!(
            work(pthread_time(25.0, 75.0), &[0.0, 100.0]),
            Some(vec![0.0, 25.0])
        );
    }

    #[test]
    fn categories_are_read_by_name() {
        let shares =
            categories("Pthread (%): 75.00   libx.so (%): 0.00 OMP (%): 25.00").expect("shares");
        assert_eq!(shares.waiting_in("libc.so.6"), (1.0, 0.0));
        assert_eq!(shares.waiting_in("app"), (0.25, 0.75));
        assert!(categories("NA").is_none());
    }
}
