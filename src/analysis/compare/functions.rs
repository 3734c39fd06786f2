//! Which functions a difference in time is in.
//!
//! A run's wall time is one worker's useful time in each function, that worker's waiting, and the
//! time that it was off a CPU. So the changes of these add up to the change of the wall time.
//! Functions are matched by family, since compilers rename them.

use super::Pair;
use crate::base::error::Result;
use crate::model::profile::Function;
use crate::model::{Run, RunId, family, modules, profile};
use crate::query::Chosen;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

const WAITING: &str = "(waiting)";
const OFF_CPU: &str = "(off CPU)";
/// MAQAO's pages leave small functions and the kernel out.
const NOT_LISTED: &str = "(not listed)";
/// Less unlisted time than this, in seconds and as a share of the worker's, comes from rounding.
const ROUNDING_S: f64 = 0.05;
const ROUNDING_SHARE: f64 = 0.005;

/// The worker whose times are compared.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Worker {
    /// The one with the most useful time.
    Busiest,
    /// A mirror of the pages has only each function's sum over all workers.
    Mean,
}

#[derive(Default)]
struct Time {
    seconds: f64,
    /// The module of a family.
    module: Option<String>,
}

/// The times of families or of modules, by their names.
type Times = BTreeMap<String, Time>;

/// Where the time of one worker of one run went.
#[derive(Default)]
struct Account {
    families: Times,
    modules: Times,
    listed_s: f64,
    waiting_s: f64,
}

/// The accounts of one run.
struct Accounts {
    busiest: Option<Account>,
    mean: Account,
}

/// Libraries go by their name without a version. The executable has no name, since it is renamed.
fn module_name(module: &str) -> &str {
    if modules::is_program(module) {
        "the program"
    } else {
        family::library_name(module)
    }
}

impl Account {
    fn for_busiest_worker(run: &Run) -> Option<Self> {
        if run.profile.times.is_empty() {
            return None;
        }
        let busiest = profile::critical_thread(run)?;
        let (.., thread) = run.threads().nth(busiest)?;
        let mut account = Self::default();
        for time in &run.profile.times {
            if time.thread as usize == busiest {
                let function = &run.profile.functions[time.function as usize];
                account.add(function, time.time_s, time.wait_s);
            }
        }
        Some(account.completed(run, thread.time_s()))
    }

    fn for_mean_worker(run: &Run) -> Self {
        let profile = &run.profile;
        let mut sums: Vec<_> = profile.totals.clone();
        sums.resize(profile.functions.len(), Default::default());
        for time in &profile.times {
            if !run.thread_arrays.is_helper.get(time.thread as usize) {
                let sum = &mut sums[time.function as usize];
                sum.sum_s += time.time_s;
                sum.wait_s += time.wait_s;
            }
        }

        let workers = f64::from(run.facts.workers);
        let mut account = Self::default();
        for (function, sum) in profile.functions.iter().zip(sums) {
            account.add(function, sum.sum_s / workers, sum.wait_s / workers);
        }
        let summed_s: f64 = run.workers().map(|(.., thread)| thread.time_s()).sum();
        account.completed(run, summed_s / workers)
    }

    fn add(&mut self, function: &Function, time_s: f64, wait_s: f64) {
        self.listed_s += time_s;
        self.waiting_s += wait_s;
        let useful_s = time_s - wait_s;
        // A function that only waits has no useful time but for rounding.
        if useful_s <= 1e-6 * time_s {
            return;
        }
        let module = module_name(&function.module);
        let family = family::family_name(&function.module, &function.name);
        let time = self.families.entry(family).or_default();
        time.seconds += useful_s;
        time.module.get_or_insert_with(|| module.to_owned());
        self.modules.entry(module.to_owned()).or_default().seconds += useful_s;
    }

    /// Adds the rest of the wall time, for a worker that was on a CPU for `worker_s`.
    fn completed(mut self, run: &Run, worker_s: f64) -> Self {
        self.add_other(WAITING, self.waiting_s);
        let unlisted_s = worker_s - self.listed_s;
        if unlisted_s > ROUNDING_S + ROUNDING_SHARE * worker_s {
            self.add_other(NOT_LISTED, unlisted_s);
        }
        let worker_times = run.workers().map(|(.., thread)| thread.time_s());
        let longest_s = worker_times.fold(0.0, f64::max);
        let wall_s = run.facts.wall_time_s.unwrap_or(longest_s);
        let accounted_s: f64 = self.families.values().map(|time| time.seconds).sum();
        self.add_other(OFF_CPU, wall_s - accounted_s);
        self
    }

    fn add_other(&mut self, name: &str, seconds: f64) {
        self.families.entry(name.to_owned()).or_default().seconds = seconds;
    }
}

/// The mean time of a family or a module.
pub(crate) struct Change {
    pub name: String,
    pub module: Option<String>,
    /// The times in A and B. One is `None` if no run of that side has it.
    pub times: [Option<f64>; 2],
}

impl Change {
    pub fn seconds(&self) -> f64 {
        self.times[1].unwrap_or(0.0) - self.times[0].unwrap_or(0.0)
    }
}

/// The changes in one pair, the largest first.
pub(crate) struct Changes {
    /// The index of the pair.
    pub pair: usize,
    pub worker: Worker,
    pub families: Vec<Change>,
    pub modules: Vec<Change>,
    /// The number of runs that have no functions, and are left out of the means.
    pub runs_without: usize,
}

/// The changes of those `pairs` that have functions on both sides. Each pair comes with its index.
pub(super) fn changes(
    chosen: [Chosen<'_>; 2],
    pairs: &[(usize, &Pair<'_>)],
) -> Result<Vec<Changes>> {
    let ids = |pair: &Pair<'_>, side: usize| -> Vec<RunId> {
        let runs = pair.sides()[side].runs.iter();
        runs.filter_map(|run| RunId::parse(run.run_id)).collect()
    };
    let mut accounts = Vec::new();
    for (side, chosen) in chosen.into_iter().enumerate() {
        let wanted = pairs.iter().flat_map(|(_, pair)| ids(pair, side));
        accounts.push(read_accounts(chosen, &wanted.collect())?);
    }

    let mut changes = Vec::new();
    for &(index, pair) in pairs {
        let sides = [0, 1].map(|side| {
            let ids = ids(pair, side);
            Vec::from_iter(ids.iter().filter_map(|id| accounts[side].get(id)))
        });
        if sides.iter().all(|side| !side.is_empty()) {
            changes.push(Changes::new(index, pair, &sides));
        }
    }
    Ok(changes)
}

fn read_accounts(chosen: Chosen<'_>, wanted: &HashSet<RunId>) -> Result<HashMap<RunId, Accounts>> {
    let source = chosen.session.source;
    let profiled = source.profiled_runs();
    let mut accounts = HashMap::default();
    let is_needed = |id: &RunId| wanted.contains(id) && profiled.contains(id);
    source.whole_runs(&is_needed, &mut |id, run| {
        if !run.profile.functions.is_empty() {
            let busiest = Account::for_busiest_worker(&run);
            let mean = Account::for_mean_worker(&run);
            accounts.insert(id, Accounts { busiest, mean });
        }
        Ok(())
    })?;
    Ok(accounts)
}

impl Changes {
    /// The busiest worker of one run is never set against the mean worker of another.
    fn new(index: usize, pair: &Pair<'_>, sides: &[Vec<&Accounts>; 2]) -> Self {
        let knows_busiest = sides.iter().flatten().all(|run| run.busiest.is_some());
        let accounts = sides.each_ref().map(|runs| {
            let accounts = runs.iter().map(|run| match &run.busiest {
                Some(busiest) if knows_busiest => busiest,
                _ => &run.mean,
            });
            accounts.collect()
        });
        Self {
            pair: index,
            worker: if knows_busiest {
                Worker::Busiest
            } else {
                Worker::Mean
            },
            families: means(&accounts, |account| &account.families),
            modules: means(&accounts, |account| &account.modules),
            runs_without: pair.a.runs.len() + pair.b.runs.len() - sides[0].len() - sides[1].len(),
        }
    }
}

fn means(sides: &[Vec<&Account>; 2], times: fn(&Account) -> &Times) -> Vec<Change> {
    let mut changes = BTreeMap::new();
    for (side, accounts) in sides.iter().enumerate() {
        for (name, time) in accounts.iter().flat_map(|account| times(account)) {
            let change = changes.entry(name).or_insert_with(|| Change {
                name: name.clone(),
                module: time.module.clone(),
                times: [None; 2],
            });
            *change.times[side].get_or_insert(0.0) += time.seconds / accounts.len() as f64;
        }
    }
    let mut changes: Vec<_> = changes.into_values().collect();
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    changes
}
