//! What a run's functions say: which add to the imbalance, which are hot, and where it waits.

use super::case::Case;
use super::kinds::activity::Activity;
use super::kinds::hotspot;
use crate::analysis::groups;
use crate::base::text::shortened;
use crate::model::profile::Origin;
use crate::model::{location, modules};
use crate::table::typed::typed_row;

/// A function or a loop with a smaller share of its run's time is not kept.
pub(super) const LEAST_KEPT_SHARE: f64 = 0.001;
/// A second executable with this share of the useful time is a second program of the job.
const SECOND_PROGRAM_SHARE: f64 = 0.02;
/// A function is blamed if its excess is over this many standard errors of MAQAO's sampling.
const LEAST_STANDARD_ERRORS: f64 = 3.0;

/// The beginnings of the names under which runtimes do atomic updates.
const ATOMIC_FUNCTIONS: [&str; 6] = [
    "__kmpc_atomic_",
    "GOMP_atomic_",
    "__atomic_",
    "__aarch64_cas",
    "__aarch64_ldadd",
    "__aarch64_swp",
];
/// In a stripped library, MAQAO gives the time to the nearest exported name. No program spends time
/// in functions that begin like these, so they are such names.
const UNLIKELY_FUNCTIONS: [&str; 7] = [
    "omp_get_",
    "fi_getinfo",
    "f32",
    "f64",
    "nextdown",
    "nextup",
    "totalorder",
];

typed_row! {
    pub(super) struct FunctionFigures<'a> {
        from FunctionRow {
            module: &'a str,
            function: &'a str,
            family: &'a str,
            location: Option<&'a str>,
            origin: Option<&'a str>,
            sum_s: f64,
            max_s: Option<f64>,
            wait_s: f64,
            work_s: f64,
            excess_s: Option<f64>,
            spread_s: Option<f64>,
        }
    }
}

#[derive(Default)]
pub(super) struct Functions {
    pub origin: Option<Origin>,
    /// The mean worker's useful time.
    pub work_s: f64,
    /// The mean worker's waiting.
    pub wait_s: f64,
    /// The critical thread's useful time beyond `work_s`.
    pub excess_s: f64,
    /// The part of `work_s` that is in the executable.
    pub own_code_s: f64,
    /// The largest comes first.
    pub culprits: Vec<Culprit>,
    /// In a job of several programs, this is the one that the critical thread runs.
    pub busiest_program: Option<String>,
    /// The functions with the most waiting in MPI, and in the threading runtime.
    pub in_mpi: Option<Hottest>,
    pub in_threading: Option<Hottest>,
    pub atomics: Option<Atomics>,
    /// The hottest function of each activity of the libraries.
    pub activities: Vec<(Activity, Hottest)>,
    pub hot_families: Vec<HotFamily>,
    /// The one with the most work comes first.
    pub family_times: Vec<FamilyTime>,
}

/// A function that adds to the imbalance.
#[derive(Clone, Default)]
pub(crate) struct Culprit {
    pub module: String,
    pub function: String,
    pub family: String,
    pub location: Option<String>,
    pub excess_s: f64,
    pub work_s: f64,
    /// Whether only one of the workers ran it.
    pub is_serial: bool,
}

/// The function with the most time of some kind.
#[derive(Clone, Default)]
pub(super) struct Hottest {
    pub function: String,
    pub family: String,
    pub module: String,
    /// The sum over all threads.
    pub seconds: f64,
}

/// The mean worker's time in a runtime's atomic functions.
pub(super) struct Atomics {
    pub hottest: Hottest,
    pub time_s: f64,
    /// The part of that time which MAQAO counts as waiting.
    pub wait_s: f64,
}

/// A family with a large share of the useful time.
pub(super) struct HotFamily {
    pub hottest: Hottest,
    pub location: Option<String>,
    /// The mean worker's useful time in it.
    pub work_s: f64,
}

pub(crate) struct FamilyTime {
    pub name: String,
    pub location: Option<String>,
    /// The mean worker's useful time in it.
    pub work_s: f64,
    /// The longest time of one worker, summed over the family's functions.
    pub longest_s: f64,
}

pub(crate) fn is_atomic_function(name: &str) -> bool {
    ATOMIC_FUNCTIONS.iter().any(|start| name.starts_with(start))
}

impl Hottest {
    /// Whether its name is only the nearest one that a stripped library exports.
    pub fn is_misnamed(&self) -> bool {
        let mut starts = UNLIKELY_FUNCTIONS.iter();
        !modules::is_program(&self.module) && starts.any(|start| self.function.starts_with(start))
    }

    /// Its name and its module, for a sentence.
    pub fn described(&self) -> String {
        let function = shortened(&self.function, 60);
        let module = shortened(&self.module, 40);
        if self.is_misnamed() {
            format!("unnamed code of {module}")
        } else {
            format!("{function} ({module})")
        }
    }
}

impl FunctionFigures<'_> {
    fn is_of_mpi(&self) -> bool {
        let start = self.function.trim_start_matches(['P', 'p']).get(..4);
        modules::is_mpi(self.module)
            || start.is_some_and(|start| start.eq_ignore_ascii_case("mpi_"))
    }

    /// A function that mostly waits is a victim of the imbalance, and is never blamed.
    fn is_to_blame(&self, period_s: f64) -> bool {
        let excess_s = self.excess_s.unwrap_or(0.0);
        let standard_error_s = (period_s * (self.work_s + excess_s)).sqrt();
        excess_s > LEAST_STANDARD_ERRORS * standard_error_s && self.wait_s <= self.sum_s / 2.0
    }

    fn as_culprit(&self, workers: f64) -> Culprit {
        let busiest_s = self.work_s + self.spread_s.unwrap_or(0.0);
        let total_s = self.work_s * workers;
        Culprit {
            module: self.module.to_owned(),
            function: self.function.to_owned(),
            family: self.family.to_owned(),
            location: self.location.map(location::named),
            excess_s: self.excess_s.unwrap_or(0.0),
            work_s: self.work_s,
            is_serial: busiest_s >= total_s * (1.0 - 1e-9),
        }
    }

    fn as_hottest(&self, seconds: f64) -> Hottest {
        Hottest {
            function: self.function.to_owned(),
            family: self.family.to_owned(),
            module: self.module.to_owned(),
            seconds,
        }
    }
}

impl Functions {
    /// Sums up the `rows` of one run. `keeps_times` says whether to fill `family_times`.
    pub fn new(rows: &[FunctionFigures<'_>], case: &Case<'_>, keeps_times: bool) -> Self {
        let workers = f64::from(case.run.workers);
        let work_s = rows.iter().map(|row| row.work_s).sum();
        let of_program = rows.iter().filter(|row| modules::is_program(row.module));
        let waiting = rows
            .iter()
            .filter(|row| row.wait_s > 0.0 && !is_atomic_function(row.function));
        let (in_mpi, in_threading): (Vec<_>, Vec<_>) = waiting.partition(|row| row.is_of_mpi());
        let mut functions = Self {
            origin: rows.first().and_then(|row| Origin::named(row.origin?)),
            work_s,
            wait_s: rows.iter().map(|row| row.wait_s).sum::<f64>() / workers,
            excess_s: rows.iter().filter_map(|row| row.excess_s).sum(),
            own_code_s: of_program.map(|row| row.work_s).sum(),
            culprits: find_culprits(rows, workers, case.figures.period_s()),
            in_mpi: hottest(&in_mpi, |row| row.wait_s),
            in_threading: hottest(&in_threading, |row| row.wait_s),
            atomics: find_atomics(rows, workers),
            activities: find_activities(rows),
            ..Self::default()
        };
        if case.run.processes > 1 {
            functions.busiest_program = find_busiest_program(rows, work_s);
        }
        functions.add_families(rows, case, keeps_times);
        functions
    }

    fn add_families(&mut self, rows: &[FunctionFigures<'_>], case: &Case<'_>, keeps_times: bool) {
        let workers = f64::from(case.run.workers);
        for family in groups::gather(rows, |row| row.family) {
            let Some(chief) = family.iter().max_by(|a, b| a.work_s.total_cmp(&b.work_s)) else {
                continue;
            };
            let work_s: f64 = family.iter().map(|row| row.work_s).sum();
            if work_s >= hotspot::LEAST_SHARE_OF_WORK * self.work_s {
                self.hot_families.push(HotFamily {
                    hottest: chief.as_hottest(chief.sum_s),
                    location: chief.location.map(location::named),
                    work_s,
                });
            }
            let longest_s = family
                .iter()
                .map(|row| row.max_s.unwrap_or(row.sum_s / workers))
                .sum();
            if keeps_times && longest_s >= LEAST_KEPT_SHARE * case.run.time_s() {
                self.family_times.push(FamilyTime {
                    name: chief.family.to_owned(),
                    location: chief.location.map(location::named),
                    work_s,
                    longest_s,
                });
            }
        }
        self.family_times
            .sort_by(|a, b| b.work_s.total_cmp(&a.work_s));
    }

    /// Whether each thread's own functions are known.
    pub fn are_by_thread(&self) -> bool {
        self.origin != Some(Origin::Run)
    }
}

fn hottest(
    rows: &[&FunctionFigures<'_>],
    seconds: fn(&FunctionFigures<'_>) -> f64,
) -> Option<Hottest> {
    let row = rows
        .iter()
        .filter(|row| seconds(row) > 0.0)
        .max_by(|a, b| seconds(a).total_cmp(&seconds(b)))?;
    Some(row.as_hottest(seconds(row)))
}

fn find_culprits(rows: &[FunctionFigures<'_>], workers: f64, period_s: f64) -> Vec<Culprit> {
    let mut culprits: Vec<_> = rows
        .iter()
        .filter(|row| row.is_to_blame(period_s))
        .map(|row| row.as_culprit(workers))
        .collect();
    culprits.sort_by(|a, b| b.excess_s.total_cmp(&a.excess_s));
    culprits
}

fn find_atomics(rows: &[FunctionFigures<'_>], workers: f64) -> Option<Atomics> {
    let atomic: Vec<_> = rows
        .iter()
        .filter(|row| is_atomic_function(row.function))
        .collect();
    Some(Atomics {
        hottest: hottest(&atomic, |row| row.sum_s)?,
        time_s: atomic.iter().map(|row| row.sum_s).sum::<f64>() / workers,
        wait_s: atomic.iter().map(|row| row.wait_s).sum::<f64>() / workers,
    })
}

fn find_activities(rows: &[FunctionFigures<'_>]) -> Vec<(Activity, Hottest)> {
    let mut activities: Vec<(Activity, Hottest)> = Vec::new();
    for row in rows {
        let useful_s = row.sum_s - row.wait_s;
        if useful_s <= 0.0 {
            continue;
        }
        let Some(activity) = Activity::recognise(row.module, row.function) else {
            continue;
        };
        match activities.iter_mut().find(|(known, _)| *known == activity) {
            Some((_, hottest)) if hottest.seconds >= useful_s => {}
            Some((_, hottest)) => *hottest = row.as_hottest(useful_s),
            None => activities.push((activity, row.as_hottest(useful_s))),
        }
    }
    activities
}

/// If the job ran several programs, this is the one with the largest excess.
fn find_busiest_program(rows: &[FunctionFigures<'_>], work_s: f64) -> Option<String> {
    let of_programs = rows.iter().filter(|row| modules::is_program(row.module));
    let programs = groups::gather(of_programs, |row| row.module);
    let large = programs.iter().filter(|program| {
        program.iter().map(|row| row.work_s).sum::<f64>() >= SECOND_PROGRAM_SHARE * work_s
    });
    if large.count() < 2 {
        return None;
    }
    let excess_s = |program: &[&FunctionFigures<'_>]| -> f64 {
        program.iter().filter_map(|row| row.excess_s).sum()
    };
    let busiest = programs
        .iter()
        .max_by(|a, b| excess_s(a).total_cmp(&excess_s(b)))?;
    Some(busiest[0].module.to_owned())
}
