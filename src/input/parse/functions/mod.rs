//! The function and loop times of single threads, gathered into a run's profile.

pub(crate) mod csv;
pub(crate) mod links;
pub(crate) mod page;

use super::neighbours::Unusable;
use crate::model::profile::{Function, FunctionTime, Origin};
use crate::model::{Profile, modules};
use crate::schema::{LoopRow, Thread};
use foldhash::HashMap;

/// One row of a thread's function file.
pub(crate) struct Entry<'a> {
    pub module: &'a str,
    pub name: &'a str,
    pub location: &'a str,
    pub time_s: f64,
    /// `None` where the file has no categories.
    pub shares: Option<Shares>,
}

/// MAQAO's categories of a function's time, as shares of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shares {
    /// MPI, OpenMP and TBB.
    pub runtimes: f64,
    pub pthread: f64,
}

impl Shares {
    /// For a file without categories.
    pub fn by_module(module: &str) -> Self {
        Self {
            runtimes: u8::from(modules::is_runtime(module)).into(),
            pthread: 0.0,
        }
    }

    /// The field that a category counts in, if it is one of waiting.
    fn field_of(category: &str) -> Option<fn(&mut Self) -> &mut f64> {
        match category {
            "MPI" | "OMP" | "TBB" => Some(|shares| &mut shares.runtimes),
            "Pthread" => Some(|shares| &mut shares.pthread),
            _ => None,
        }
    }

    pub fn add(&mut self, category: &str, share: f64) {
        if let Some(field) = Self::field_of(category) {
            *field(self) += share;
        }
    }

    /// The share of a function of `module` that is waiting, and the share that MAQAO wrongly
    /// counts as Pthread: it does so for all that a thread's start routine runs.
    pub fn waiting_in(self, module: &str) -> (f64, f64) {
        if self.pthread > 0.0 && !modules::waits_for_threads(module) {
            (self.runtimes.min(1.0), self.pthread)
        } else {
            ((self.runtimes + self.pthread).min(1.0), 0.0)
        }
    }
}

/// One row of a thread's loop file.
pub(crate) struct LoopEntry<'a> {
    pub module: &'a str,
    pub function: &'a str,
    pub id: i32,
    pub location: &'a str,
    pub level: &'a str,
    pub time_s: f64,
}

/// How far the times of a thread's functions may miss its own: they are rounded, and so is it.
fn tolerance(thread: Thread<'_>) -> f64 {
    0.01 + 0.003 * thread.time_s()
}

/// Each function's categories are rounded too, which can add up to this share of a thread's time.
const CATEGORY_TOLERANCE: f64 = 0.005;

/// Takes the threads of a run in order.
#[derive(Default)]
pub(crate) struct ProfileBuilder {
    profile: Profile,
    /// By `module`, a line break and `name`.
    places: HashMap<String, u32>,
    key: String,
    /// For each function: its last place in `times`.
    last_times: Vec<usize>,
    /// For each thread so far, the seconds that MAQAO wrongly counts as Pthread.
    miscounted: Vec<f64>,
    /// The same of the present thread.
    miscounted_s: f64,
    thread: u32,
    thread_start: usize,
    has_categories: bool,
    /// How far the rounding of the present thread's rows can add up.
    rounding_s: f64,
    loop_places: HashMap<(u32, i32), usize>,
    /// For each loop: the last thread that listed it.
    last_threads: HashMap<usize, u32>,
    /// The present thread's time in loops, by function.
    loop_time_s: HashMap<u32, f64>,
}

impl ProfileBuilder {
    pub fn new(origin: Origin) -> Self {
        Self {
            profile: Profile {
                origin: Some(origin),
                ..Default::default()
            },
            ..Default::default()
        }
    }

    fn place_of(&mut self, module: &str, name: &str) -> Option<u32> {
        self.key.clear();
        self.key.extend([module, "\n", name]);
        self.places.get(&self.key).copied()
    }

    pub fn add(&mut self, entry: &Entry<'_>) {
        let function = self
            .place_of(entry.module, entry.name)
            .unwrap_or_else(|| self.introduce(entry));
        let last = &mut self.last_times[function as usize];
        let shares = entry
            .shares
            .unwrap_or_else(|| Shares::by_module(entry.module));
        let (waiting, miscounted) = shares.waiting_in(entry.module);
        self.has_categories |= entry.shares.is_some();

        // Two static functions of a module can share a name, and are summed.
        let times = &mut self.profile.times;
        let is_open = |time: &FunctionTime| time.thread == self.thread && time.function == function;
        if !times.get(*last).is_some_and(is_open) {
            *last = times.len();
            times.push(FunctionTime {
                thread: self.thread,
                function,
                time_s: 0.0,
                wait_s: 0.0,
            });
        }
        times[*last].time_s += entry.time_s;
        times[*last].wait_s += entry.time_s * waiting;
        self.miscounted_s += entry.time_s * miscounted;

        let location = &mut self.profile.functions[function as usize].location;
        if location.is_none() {
            *location = non_empty(entry.location);
        }
    }

    fn introduce(&mut self, entry: &Entry<'_>) -> u32 {
        let place = self.profile.functions.len() as u32;
        self.places.insert(self.key.clone(), place);
        self.last_times.push(usize::MAX);
        self.profile.functions.push(Function {
            module: entry.module.to_owned(),
            name: entry.name.to_owned(),
            location: None,
        });
        place
    }

    /// Adds a loop of the present thread, after its functions.
    pub fn add_loop(&mut self, entry: &LoopEntry<'_>) -> Result<(), Unusable> {
        let function = self
            .place_of(entry.module, entry.function)
            .ok_or("a loop is of a function that the thread did not run")?;
        let loops = &mut self.profile.loops;
        let place = *self
            .loop_places
            .entry((function, entry.id))
            .or_insert_with(|| {
                loops.push(LoopRow {
                    module: entry.module.to_owned(),
                    function: entry.function.to_owned(),
                    loop_id: entry.id,
                    location: non_empty(entry.location),
                    level: non_empty(entry.level),
                    ..Default::default()
                });
                loops.len() - 1
            });
        let row = &mut loops[place];
        let previous_thread = self.last_threads.insert(place, self.thread);
        if previous_thread == Some(self.thread) {
            return Err("a thread's file lists a loop twice".into());
        }
        *row.loop_threads.get_or_insert(0) += 1;
        row.sum_s += entry.time_s;
        row.max_s = Some(row.max_s.unwrap_or(0.0).max(entry.time_s));
        *self.loop_time_s.entry(function).or_default() += entry.time_s;
        Ok(())
    }

    /// A function's loops cannot take longer than it does.
    pub fn check_loops(&mut self, thread: Thread<'_>) -> Result<(), Unusable> {
        for (function, loop_time_s) in self.loop_time_s.drain() {
            let time = self.profile.times.get(self.last_times[function as usize]);
            let time = time.filter(|time| time.thread == self.thread);
            if loop_time_s
                > time.map_or(0.0, |time| time.time_s) + tolerance(thread) + self.rounding_s
            {
                return Err("a function's loops take longer than it does".into());
            }
        }
        Ok(())
    }

    /// Says that the present thread's times are so many `rows`, each rounded by up to `step_s`.
    fn allow_rounding(&mut self, rows: u32, step_s: f64) {
        self.rounding_s = step_s * f64::from(rows);
    }

    pub fn drop_loops(&mut self) {
        self.profile.loops.clear();
    }

    /// Checks the present thread's functions against its row on the page, and moves on. Some files
    /// leave functions out, and so may fall `short`.
    pub fn end_thread(&mut self, thread: Thread<'_>, may_fall_short: bool) -> Result<(), Unusable> {
        let times = &self.profile.times[self.thread_start..];
        let surplus = times.iter().map(|time| time.time_s).sum::<f64>() - thread.time_s();
        let allowed = tolerance(thread) + std::mem::take(&mut self.rounding_s);
        let miscounted_s = std::mem::take(&mut self.miscounted_s);
        self.miscounted.push(miscounted_s);
        if surplus > allowed || !may_fall_short && -surplus > allowed {
            let tid = thread.tid();
            return Err(format!(
                "the functions of thread {tid} do not add up to its time"
            ));
        }
        if self.has_categories
            && let Some(useful) = thread.useful_s()
        {
            let waiting = times.iter().map(|time| time.wait_s).sum::<f64>() + miscounted_s;
            if (waiting - (thread.time_s() - useful)).abs()
                > allowed + CATEGORY_TOLERANCE * thread.time_s()
            {
                let tid = thread.tid();
                return Err(format!(
                    "the waiting of thread {tid} is not that in lprof_categorization.csv"
                ));
            }
        }
        self.thread += 1;
        self.thread_start = self.profile.times.len();
        Ok(())
    }

    /// The profile, and for each thread the seconds that MAQAO wrongly counts as Pthread.
    pub fn finish(self) -> (Profile, Vec<f64>) {
        (self.profile, self.miscounted)
    }
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// A time, which must be a finite number of seconds.
fn amount(cell: &str) -> Result<f64, Unusable> {
    match cell.parse::<f64>() {
        Ok(number) if (0.0..crate::base::limits::MOST_SECONDS).contains(&number) => Ok(number),
        _ => Err("a time is not a valid number".into()),
    }
}

/// Old files round to hundredths, so for a thread under 100 s the percentage is the finer figure.
fn finer_time(percent: &str, seconds: &str, thread: Thread<'_>) -> Result<f64, Unusable> {
    // A thread without time has `nan` for its percentages.
    if thread.time_s() == 0.0 {
        return Ok(0.0);
    }
    if thread.time_s() < 100.0 {
        return Ok(amount(percent)? / 100.0 * thread.time_s());
    }
    amount(seconds)
}
