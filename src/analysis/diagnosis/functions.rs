//! What a run's functions say: which add to the imbalance, and where it waits.

use super::kinds::library::Activity;
use crate::analysis::run::RunRow;
use crate::base::text::shortened;
use crate::model::profile::Origin;
use crate::model::{location, modules};
use crate::table::typed::typed_row;

/// The families that are kept of a run, to be compared with those of other runs.
const MOST_FAMILIES: usize = 16;
/// A second executable with this share of the useful time is a second program of the job.
const SECOND_PROGRAM: f64 = 0.02;

typed_row! {
    pub(super) struct FunctionFigures<'a> {
        from FunctionRow {
            module: &'a str,
            function: &'a str,
            family: &'a str,
            location: Option<&'a str>,
            origin: Option<&'a str>,
            sum_s: f64,
            wait_s: f64,
            work_s: f64,
            excess_s: Option<f64>,
            spread_s: Option<f64>,
        }
    }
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
    pub module: String,
    /// Over all threads.
    pub seconds: f64,
}

impl Hottest {
    /// With its module. A stripped library's time goes to the nearest name that it exports, which
    /// gives itself away where no program spends time in such a function.
    pub fn named(&self) -> String {
        const UNLIKELY: [&str; 6] = ["omp_get_", "f32", "f64", "nextdown", "nextup", "totalorder"];
        let is_nearest = !modules::is_program(&self.module)
            && UNLIKELY
                .iter()
                .any(|start| self.function.starts_with(start));
        let (function, module) = (shortened(&self.function, 60), shortened(&self.module, 40));
        match is_nearest {
            true => format!("one without a name, near {function} ({module})"),
            false => format!("{function} ({module})"),
        }
    }
}

/// A family's share of the work.
pub(super) struct Family {
    pub name: String,
    pub location: Option<String>,
    /// The mean worker's useful time.
    pub work_s: f64,
}

#[derive(Default)]
pub(super) struct Functions {
    pub origin: Option<Origin>,
    /// The mean worker's useful time, and the critical thread's beyond that.
    pub work_s: f64,
    pub excess_s: f64,
    /// The part of `work_s` in the executable.
    pub own_code_s: f64,
    /// The largest first.
    pub culprits: Vec<Culprit>,
    /// In a job of several programs, that of the critical thread.
    pub busiest_program: Option<String>,
    pub in_mpi: Option<Hottest>,
    pub in_threading: Option<Hottest>,
    /// The hottest function of each activity of the libraries.
    pub activities: Vec<(Activity, Hottest)>,
    /// Only where other layouts ran the same problem.
    pub families: Vec<Family>,
}

impl FunctionFigures<'_> {
    fn is_of_mpi(&self) -> bool {
        let name = self.function.trim_start_matches(['P', 'p']);
        modules::is_mpi(self.module)
            || name
                .get(..4)
                .is_some_and(|start| start.eq_ignore_ascii_case("mpi_"))
    }

    /// A function is blamed if its excess is over three standard errors of MAQAO's sampling. One
    /// that mostly waits is a victim, and never counts.
    fn is_to_blame(&self, period_s: f64) -> bool {
        let excess_s = self.excess_s.unwrap_or(0.0);
        excess_s > 3.0 * (period_s * (self.work_s + excess_s)).sqrt()
            && self.wait_s <= self.sum_s / 2.0
    }
}

fn hottest<'r, 'a: 'r>(
    rows: impl Iterator<Item = &'r FunctionFigures<'a>>,
    seconds: impl Fn(&FunctionFigures<'_>) -> f64,
) -> Option<Hottest> {
    let row = rows
        .filter(|row| seconds(row) > 0.0)
        .max_by(|a, b| seconds(a).total_cmp(&seconds(b)))?;
    Some(Hottest {
        function: row.function.to_owned(),
        module: row.module.to_owned(),
        seconds: seconds(row),
    })
}

/// The sums of `figure` by `key`, the largest first, each with its largest row.
fn summed<'r, 'a>(
    rows: impl Iterator<Item = &'r FunctionFigures<'a>>,
    key: fn(&FunctionFigures<'a>) -> &'a str,
    figure: fn(&FunctionFigures<'a>) -> f64,
) -> Vec<(&'r FunctionFigures<'a>, f64)> {
    let groups = crate::analysis::groups::gather(rows, |row| key(row));
    let sum = |rows: Vec<&'r FunctionFigures<'a>>| {
        let largest = *rows.iter().max_by(|a, b| figure(a).total_cmp(&figure(b)))?;
        Some((largest, rows.into_iter().map(figure).sum::<f64>()))
    };
    let mut sums: Vec<_> = groups.into_iter().filter_map(sum).collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}

impl Functions {
    pub fn of(
        rows: &[FunctionFigures<'_>],
        run: &RunRow<'_>,
        period_s: f64,
        with_families: bool,
    ) -> Self {
        let workers = f64::from(run.workers);
        let culprit = |row: &FunctionFigures<'_>| Culprit {
            module: row.module.to_owned(),
            function: row.function.to_owned(),
            family: row.family.to_owned(),
            location: row.location.map(location::named),
            excess_s: row.excess_s.unwrap_or(0.0),
            work_s: row.work_s,
            is_serial: row.work_s + row.spread_s.unwrap_or(0.0)
                >= row.work_s * workers * (1.0 - 1e-9),
        };
        let mut culprits: Vec<_> = rows
            .iter()
            .filter(|row| row.is_to_blame(period_s))
            .map(culprit)
            .collect();
        culprits.sort_by(|a, b| b.excess_s.total_cmp(&a.excess_s));

        let work_s: f64 = rows.iter().map(|row| row.work_s).sum();
        let own_code = || rows.iter().filter(|row| modules::is_program(row.module));
        let programs = summed(own_code(), |row| row.module, |row| row.work_s);
        let is_coupled = run.processes > 1
            && programs
                .get(1)
                .is_some_and(|(_, own_s)| *own_s >= SECOND_PROGRAM * work_s);
        let busiest = || {
            summed(
                own_code(),
                |row| row.module,
                |row| row.excess_s.unwrap_or(0.0),
            )
            .first()
            .map(|(row, _)| row.module.to_owned())
        };

        let active = rows
            .iter()
            .filter_map(|row| Some((Activity::of(row.module, row.function)?, row)));
        let active: Vec<_> = active.collect();
        let of_activity = |own: Vec<&(Activity, &FunctionFigures<'_>)>| {
            let rows = own.iter().map(|(_, row)| *row);
            Some((own[0].0, hottest(rows, |row| row.sum_s - row.wait_s)?))
        };
        let families = summed(
            rows.iter().filter(|_| with_families),
            |row| row.family,
            |row| row.work_s,
        );
        let family = |(row, work_s): (&FunctionFigures<'_>, f64)| Family {
            name: row.family.to_owned(),
            location: row.location.map(location::named),
            work_s,
        };
        Self {
            origin: rows.first().and_then(|row| Origin::named(row.origin?)),
            work_s,
            excess_s: rows.iter().filter_map(|row| row.excess_s).sum(),
            own_code_s: programs.iter().map(|(_, own_s)| own_s).sum(),
            culprits,
            busiest_program: is_coupled.then(busiest).flatten(),
            in_mpi: hottest(
                rows.iter()
                    .filter(|row| row.wait_s > 0.0 && row.is_of_mpi()),
                |row| row.wait_s,
            ),
            in_threading: hottest(
                rows.iter()
                    .filter(|row| row.wait_s > 0.0 && !row.is_of_mpi()),
                |row| row.wait_s,
            ),
            activities: crate::analysis::groups::gather(&active, |own| own.0)
                .into_iter()
                .filter_map(of_activity)
                .collect(),
            families: families
                .into_iter()
                .take(MOST_FAMILIES)
                .map(family)
                .collect(),
        }
    }

    /// Whether each thread's own functions are known.
    pub fn are_by_thread(&self) -> bool {
        self.origin != Some(Origin::Run)
    }
}
