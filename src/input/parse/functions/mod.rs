//! The function and loop times of single threads, gathered into a run's profile.

pub(crate) mod csv;
pub(crate) mod links;
pub(crate) mod page;

use super::neighbours::Unusable;
use crate::model::Profile;
use crate::model::profile::{Function, FunctionTime};
use crate::schema::{LoopRow, Thread};
use foldhash::{HashMap, HashSet};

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
    pub program: f64,
    /// MPI, OpenMP and TBB.
    pub runtimes: f64,
    pub pthread: f64,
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

/// Takes the threads of a run in order.
#[derive(Default)]
pub(crate) struct ProfileBuilder {
    profile: Profile,
    /// By `module`, a line break and `name`.
    places: HashMap<String, u32>,
    key: String,
    /// For each function: its last place in `times`, and whether its module is a runtime.
    notes: Vec<(usize, bool)>,
    /// The Pthread part of each of `times`.
    pthread_s: Vec<f64>,
    /// The modules that have a share in the category `Exe`.
    programs: HashSet<String>,
    thread: u32,
    thread_start: usize,
    has_categories: bool,
    /// How far the rounding of the present thread's rows can add up.
    rounding_s: f64,
    loop_places: HashMap<(u32, i32), usize>,
    /// For each loop: the last thread that listed it.
    last_threads: HashMap<usize, u32>,
    /// The present thread's time in loops, by function.
    in_loops: HashMap<u32, f64>,
}

impl ProfileBuilder {
    pub fn new(origin: &str) -> Self {
        Self {
            profile: Profile { origin: Some(origin.to_owned()), ..Default::default() },
            ..Default::default()
        }
    }

    fn place_of(&mut self, module: &str, name: &str) -> Option<u32> {
        self.key.clear();
        self.key.extend([module, "\n", name]);
        self.places.get(&self.key).copied()
    }

    pub fn add(&mut self, entry: &Entry<'_>) {
        let function =
            self.place_of(entry.module, entry.name).unwrap_or_else(|| self.introduce(entry));
        let (last, is_runtime) = &mut self.notes[function as usize];
        let by_module = Shares { runtimes: f64::from(u8::from(*is_runtime)), ..Default::default() };
        let shares = entry.shares.unwrap_or(by_module);
        self.has_categories |= entry.shares.is_some();

        // Two static functions of a module can share a name, and are summed.
        let times = &mut self.profile.times;
        if times
            .get(*last)
            .is_none_or(|time| time.thread != self.thread || time.function != function)
        {
            *last = times.len();
            times.push(FunctionTime { thread: self.thread, function, time_s: 0.0, wait_s: 0.0 });
            self.pthread_s.push(0.0);
        }
        times[*last].time_s += entry.time_s;
        times[*last].wait_s += entry.time_s * (shares.runtimes + shares.pthread).min(1.0);
        self.pthread_s[*last] += entry.time_s * shares.pthread;

        if shares.program > 0.0 && !self.programs.contains(entry.module) {
            self.programs.insert(entry.module.to_owned());
        }
        let location = &mut self.profile.functions[function as usize].location;
        if location.is_none() {
            *location = stated(entry.location);
        }
    }

    fn introduce(&mut self, entry: &Entry<'_>) -> u32 {
        let place = self.profile.functions.len() as u32;
        self.places.insert(self.key.clone(), place);
        self.notes.push((usize::MAX, is_runtime(entry.module)));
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
        let place = *self.loop_places.entry((function, entry.id)).or_insert_with(|| {
            loops.push(LoopRow {
                module: entry.module.to_owned(),
                function: entry.function.to_owned(),
                loop_id: entry.id,
                location: stated(entry.location),
                level: stated(entry.level),
                ..Default::default()
            });
            loops.len() - 1
        });
        let row = &mut loops[place];
        if self.last_threads.insert(place, self.thread) == Some(self.thread) {
            return Err("a thread's file lists a loop twice".into());
        }
        *row.loop_threads.get_or_insert(0) += 1;
        row.sum_s += entry.time_s;
        row.max_s = Some(row.max_s.unwrap_or(0.0).max(entry.time_s));
        *self.in_loops.entry(function).or_default() += entry.time_s;
        Ok(())
    }

    /// A function's loops cannot take longer than it does.
    pub fn check_loops(&mut self, thread: Thread<'_>) -> Result<(), Unusable> {
        for (function, in_loops) in self.in_loops.drain() {
            let time = self
                .profile
                .times
                .get(self.notes[function as usize].0)
                .filter(|time| time.thread == self.thread);
            if in_loops > time.map_or(0.0, |time| time.time_s) + tolerance(thread) {
                return Err("a function's loops take longer than it does".into());
            }
        }
        Ok(())
    }

    /// Says that the present thread's times are so many `rows` in hundredths.
    fn allow_rounding(&mut self, rows: u32) {
        self.rounding_s = 0.005 * f64::from(rows);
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
        if surplus > allowed || !may_fall_short && -surplus > allowed {
            return Err(format!(
                "the functions of thread {} do not add up to its time",
                thread.tid()
            ));
        }
        if self.has_categories
            && let Some(useful) = thread.useful_s()
        {
            let waiting: f64 = times.iter().map(|time| time.wait_s).sum();
            if (waiting - (thread.time_s() - useful)).abs()
                > tolerance(thread) + 0.005 * thread.time_s()
            {
                return Err(format!(
                    "the waiting of thread {} is not that in lprof_categorization.csv",
                    thread.tid()
                ));
            }
        }
        self.thread += 1;
        self.thread_start = self.profile.times.len();
        Ok(())
    }

    /// The profile, and for each thread the seconds that MAQAO wrongly counts as Pthread: it does
    /// so for all that a thread's start routine runs, also in the program's own module.
    pub fn finish(mut self) -> (Profile, Vec<f64>) {
        let mut miscounted = vec![0.0; self.thread as usize];
        for (time, &pthread_s) in self.profile.times.iter_mut().zip(&self.pthread_s) {
            if pthread_s > 0.0
                && self.programs.contains(&self.profile.functions[time.function as usize].module)
            {
                time.wait_s = (time.wait_s - pthread_s).max(0.0);
                miscounted[time.thread as usize] += pthread_s;
            }
        }
        (self.profile, miscounted)
    }
}

fn stated(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// Whether all time in `module` is waiting, as far as its name tells.
fn is_runtime(module: &str) -> bool {
    const RUNTIMES: [&str; 18] = [
        "gomp",
        "omp",
        "iomp5",
        "nvomp",
        "tbb",
        "pthread",
        "mpi",
        "mpich",
        "mpifort",
        "mpichfort",
        "open-pal",
        "open-rte",
        "pmix",
        "fabric",
        "ucm",
        "ucp",
        "ucs",
        "uct",
    ];
    let Some(library) = module.strip_prefix("lib") else { return module.starts_with("mca_") };
    let is_named = |runtime: &&str| {
        library.strip_prefix(runtime).is_some_and(|rest| rest.starts_with(['.', '-']))
    };
    library.starts_with("mpi_") || RUNTIMES.iter().any(is_named)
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
    if thread.time_s() < 100.0 {
        return Ok(amount(percent)? / 100.0 * thread.time_s());
    }
    amount(seconds)
}
