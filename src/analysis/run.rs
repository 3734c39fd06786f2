//! What every analysis knows of a run.

use crate::base::error::Result;
use crate::model::short_id;
use crate::query::{Chosen, Columns};
use crate::schema::{Date, MICROS_A_DAY, Timestamp, Value};
use crate::table::Table;
use crate::table::typed::typed_row;
use foldhash::HashMap;
use rayon::prelude::*;

const PROGRAM: &str = "<executable>";

typed_row! {
    #[derive(Clone)]
    pub(crate) struct RunRow<'a> {
        from RunFacts {
            run_id: &'a str,
            run_index: i32,
            app: &'a str,
            executable: Option<&'a str>,
            hosts: &'a str,
            machine_kind: Option<&'a str>,
            cpu_model: Option<&'a str>,
            run_command: Option<&'a str>,
            mpi_command: Option<&'a str>,
            dataset: Option<&'a str>,
            nodes: i32,
            processes: i32,
            threads: i32,
            workers: i32,
            threads_per_process: i32,
            cpus_used: Option<i32>,
            declared_processes: Option<i32>,
            omp_num_threads: Option<i32>,
            started_at: Option<Timestamp>,
            run_date: Option<Date>,
            wall_time_s: Option<f64>,
        }
        from Metrics {
            max_time_s: f64,
            mean_time_s: f64,
            balance: Option<f64>,
            useful_balance: Option<f64>,
            wait_pct: Option<f64>,
            busy_cpus: Option<f64>,
            core_h: Option<f64>,
            wasted_core_h: Option<f64>,
        }
        computed {
            baseline_tag: Option<&'a str> = "tag.baseline",
        }
        besides {
            /// Its place among the chosen runs.
            index: usize,
            /// `run_command` as it is matched.
            command: Option<String>,
            /// By the clock of its own place, if it has no `started_at`.
            local_time: Option<Timestamp>,
        }
    }
}

typed_row! {
    struct LocalTime<'a> {
        from RunFacts { run_id: &'a str, }
        computed { local_time: &'a str = "summary.local_time", }
    }
}

/// A run, as analyses pass it around.
pub(crate) type Run<'a> = &'a RunRow<'a>;

/// The chosen runs, with these columns besides those of a [`RunRow`].
pub(crate) fn table(chosen: Chosen<'_>, besides: &[&Columns]) -> Result<Table> {
    chosen.some_runs(&[besides, &[&Columns::of::<RunRow<'_>>()?]].concat())
}

/// The runs in such a [`table`].
pub(crate) fn read<'t>(chosen: Chosen<'_>, table: &'t Table) -> Result<Vec<RunRow<'t>>> {
    let mut runs: Vec<RunRow<'t>> = table.read()?;
    let only_dated = runs
        .iter()
        .filter(|run| run.started_at.is_none() && run.run_date.is_some());
    let only_dated: Vec<_> = only_dated.map(|run| run.run_id).collect();
    let times = chosen.rows_of::<LocalTime<'_>>("from runs", &only_dated)?;
    let times: HashMap<_, _> = times
        .read()?
        .iter()
        .map(|own: &LocalTime<'_>| (own.run_id, own.local_time))
        .collect();
    runs.par_iter_mut().enumerate().for_each(|(index, run)| {
        run.index = index;
        run.command = run
            .run_command
            .map(|command| matched_command(command, run.executable));
        run.local_time = times
            .get(run.run_id)
            .and_then(|time| Timestamp::parse(time));
    });
    Ok(runs)
}

/// Of a command only the arguments count: one study writes the program both as a placeholder and
/// as a path.
fn matched_command(command: &str, executable: Option<&str>) -> String {
    let mut words: Vec<_> = command.split_whitespace().collect();
    let is_placeholder = |word: &&str| word.ends_with(PROGRAM) || word.ends_with("<binary>");
    let name = executable
        .and_then(|path| path.rsplit('/').next())
        .filter(|name| !name.is_empty());
    let named = || {
        words
            .iter()
            .position(|word| word.rsplit('/').next() == name)
    };
    let first = words
        .first()
        .filter(|word| !word.starts_with('-'))
        .map(|_| 0);
    match words
        .iter()
        .position(is_placeholder)
        .or_else(named)
        .or(first)
    {
        Some(program) => words[program] = PROGRAM,
        None => words.insert(0, PROGRAM),
    }
    words.join(" ")
}

impl RunRow<'_> {
    /// Its cell in a column that the user has named, as it is matched.
    pub fn value(&self, column: &str) -> Value<'_> {
        let text = match column {
            "hosts" => Some(self.hosts),
            "machine_kind" => self.machine_kind,
            "run_command" => self.command.as_deref(),
            _ => return self.row.get(column).unwrap_or(Value::Null),
        };
        text.map_or(Value::Null, Value::Text)
    }

    pub fn short_id(&self) -> &str {
        short_id(self.run_id)
    }

    /// Whether the user has accepted it, with the tag `baseline=yes`.
    pub fn is_baseline(&self) -> bool {
        self.baseline_tag
            .is_some_and(|value| value.eq_ignore_ascii_case("yes"))
    }

    /// The wall time, or without one the least that it can have been.
    pub fn time_s(&self) -> f64 {
        self.wall_time_s.unwrap_or(self.max_time_s)
    }

    /// The workers' time together, without their waiting where that is known.
    pub fn work_s(&self) -> f64 {
        self.mean_time_s * f64::from(self.workers) * (1.0 - self.wait_pct.unwrap_or(0.0) / 100.0)
    }

    /// When it began, in microseconds: `started_at`, else the start of `run_date`.
    pub fn moment(&self) -> Option<i64> {
        let of_date = self
            .run_date
            .map(|Date(days)| i64::from(days) * MICROS_A_DAY);
        self.started_at.map(|Timestamp(micros)| micros).or(of_date)
    }

    pub fn day(&self) -> Option<i64> {
        let of_start = self
            .started_at
            .map(|Timestamp(micros)| micros.div_euclid(MICROS_A_DAY));
        self.run_date.map(|Date(days)| days.into()).or(of_start)
    }

    /// Orders runs by time. The repeats of one experiment state one time, and have their numbers.
    pub fn chronology(&self) -> (Option<i64>, i32) {
        match self.started_at.or(self.local_time) {
            Some(Timestamp(micros)) => (Some(micros), self.run_index),
            None => (self.moment(), 0),
        }
    }

    /// A run that has only its date began at some time on that day.
    pub fn is_before(&self, other: &Self) -> bool {
        let times = self
            .started_at
            .zip(other.started_at)
            .or(self.local_time.zip(other.local_time));
        match times {
            Some((own, theirs)) => own.0 < theirs.0,
            None => self
                .day()
                .zip(other.day())
                .is_some_and(|(own, theirs)| own < theirs),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_matched_without_the_name_of_its_program() {
        for command in ["<binary> -n 4", "./bin/amg  -n 4", "-n 4", "other -n 4"] {
            assert_eq!(
                matched_command(command, Some("/home/amg")),
                "<executable> -n 4"
            );
        }
        assert_eq!(
            matched_command("numactl ./amg", Some("amg")),
            "numactl <executable>"
        );
    }
}
