//! What every analysis knows of a run.

use super::matching::Runs;
use crate::base::error::Result;
use crate::model::short_id;
use crate::query::{Chosen, Columns};
use crate::schema::{Date, MICROS_A_DAY, Timestamp, Value};
use crate::table::Table;
use crate::table::typed::typed_row;
use foldhash::HashMap;
use std::sync::Arc;

const PROGRAM: &str = "<executable>";
/// What results show as the `hosts` of pooled runs.
const POOLED_HOSTS: &str = "(several)";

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
            mpi_command: Option<&'a str>,
            dataset: Option<&'a str>,
            nodes: i32,
            processes: i32,
            threads: i32,
            workers: i32,
            threads_per_process: i32,
            cpus_used: Option<i32>,
            cores_used: Option<i32>,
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
        besides {
            /// Its row in the table of the chosen runs.
            index: usize,
            /// Its rank in the order of its [`Runs`].
            position: u32,
            /// `run_command` as it is matched.
            command: Option<Arc<str>>,
            /// When it began by the clock of its machine. It is read only if there is no `started_at`.
            local_time: Option<Timestamp>,
            /// A number for the run directory of its problem, if directories tell problems apart.
            problem_directory: Option<u32>,
            has_baseline_tag: bool,
            /// Whether it is matched on the kind of its machine, and not on its hosts.
            is_pooled: bool,
        }
    }
}

typed_row! {
    /// The texts from which a [`RunRow`] keeps only something shorter.
    struct RawTexts<'a> {
        from RunFacts { run_command: Option<&'a str>, }
        computed { baseline_tag: Option<&'a str> = "tag.baseline", }
    }
}

typed_row! {
    struct LocalTime<'a> {
        from RunFacts { run_id: &'a str, }
        computed { local_time: &'a str = "summary.local_time", }
    }
}

/// Orders runs by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Chronology {
    /// In microseconds.
    pub time: Option<i64>,
    /// The runs of one experiment state one time, so their numbers order them.
    run_index: i32,
}

/// The chosen runs, with these columns besides those of a [`RunRow`].
pub(crate) fn table(chosen: Chosen<'_>, besides: &[&Columns]) -> Result<Table> {
    let directory = Columns::parse("run_directory")?;
    table_without_directories(chosen, &[besides, &[&directory]].concat())
}

/// The same for an analysis that never splits by directory. Directories are long, and often all differ.
pub(crate) fn table_without_directories(chosen: Chosen<'_>, besides: &[&Columns]) -> Result<Table> {
    let needed = [
        &Columns::for_row::<RunRow<'_>>()?,
        &Columns::for_row::<RawTexts<'_>>()?,
    ];
    chosen.some_runs(&[besides, &needed].concat())
}

/// The runs in such a [`table`].
pub(crate) fn read<'t>(chosen: Chosen<'_>, table: &'t Table) -> Result<Runs<'t>> {
    let mut runs: Vec<RunRow<'t>> = table.read()?;
    let only_dated: Vec<_> = runs
        .iter()
        .filter(|run| run.started_at.is_none() && run.run_date.is_some())
        .map(|run| run.run_id)
        .collect();
    let local_times = chosen.rows_of::<LocalTime<'_>>("from runs", &only_dated)?;
    let local_times: HashMap<_, _> = local_times
        .read()?
        .iter()
        .map(|row: &LocalTime<'_>| (row.run_id, row.local_time))
        .collect();

    let raw_texts = table.reader::<RawTexts<'t>>()?;
    // Most runs share their command with many others.
    let mut commands = HashMap::<_, Arc<str>>::default();
    for (index, run) in runs.iter_mut().enumerate() {
        run.index = index;
        run.local_time = local_times
            .get(run.run_id)
            .and_then(|time| Timestamp::parse(time));
        let texts = raw_texts(index);
        run.has_baseline_tag = texts
            .baseline_tag
            .is_some_and(|value| value.eq_ignore_ascii_case("yes"));
        if let Some(command) = texts.run_command {
            let matched = commands
                .entry((command, run.executable))
                .or_insert_with(|| matched_command(command, run.executable).into());
            run.command = Some(Arc::clone(matched));
        }
    }
    Ok(Runs::new(table, runs))
}

/// Only the arguments of a command count, since one study writes the program both as a placeholder
/// and as a path.
fn matched_command(command: &str, executable: Option<&str>) -> String {
    let mut words: Vec<_> = command.split_whitespace().collect();
    match find_program(&words, executable) {
        Some(program) => words[program] = PROGRAM,
        None => words.insert(0, PROGRAM),
    }
    words.join(" ")
}

/// The index of the word that names the program.
fn find_program(words: &[&str], executable: Option<&str>) -> Option<usize> {
    let file_name = executable
        .and_then(|path| path.rsplit('/').next())
        .filter(|name| !name.is_empty());
    let is_placeholder = |word: &&str| word.ends_with(PROGRAM) || word.ends_with("<binary>");
    let is_executable = |word: &&str| word.rsplit('/').next() == file_name;
    let begins_with_program = words.first().is_some_and(|word| !word.starts_with('-'));
    words
        .iter()
        .position(is_placeholder)
        .or_else(|| words.iter().position(is_executable))
        .or(begins_with_program.then_some(0))
}

impl RunRow<'_> {
    /// Its cell in a column that the user has named, as it is matched and shown.
    pub fn value(&self, column: &str) -> Value<'_> {
        let text = match column {
            "hosts" if self.is_pooled => Some(POOLED_HOSTS),
            "machine_kind" => self.machine_kind,
            "run_command" => self.command.as_deref(),
            _ => return self.row.get(column).unwrap_or(Value::Null),
        };
        text.map_or(Value::Null, Value::Text)
    }

    /// It is `None` for a run of [`table_without_directories`].
    pub fn directory(&self) -> Option<&str> {
        self.row.get("run_directory")?.as_str()
    }

    pub fn short_id(&self) -> &str {
        short_id(self.run_id)
    }

    /// Whether the user has accepted it, with the tag `baseline=yes`.
    pub fn is_baseline(&self) -> bool {
        self.has_baseline_tag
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
        let midnight = self
            .run_date
            .map(|Date(days)| i64::from(days) * MICROS_A_DAY);
        self.started_at.map(|Timestamp(micros)| micros).or(midnight)
    }

    pub fn day(&self) -> Option<i64> {
        let day_of_start = self
            .started_at
            .map(|Timestamp(micros)| micros.div_euclid(MICROS_A_DAY));
        self.run_date.map(|Date(days)| days.into()).or(day_of_start)
    }

    pub fn chronology(&self) -> Chronology {
        match self.started_at.or(self.local_time) {
            Some(Timestamp(micros)) => Chronology {
                time: Some(micros),
                run_index: self.run_index,
            },
            None => Chronology {
                time: self.moment(),
                run_index: 0,
            },
        }
    }

    /// Whether it certainly began first. A run that has only a date began at any time on that day.
    pub fn is_before(&self, other: &RunRow<'_>) -> bool {
        let times = self
            .started_at
            .zip(other.started_at)
            .or(self.local_time.zip(other.local_time));
        match times {
            Some((time, other_time)) => time.0 < other_time.0,
            None => self
                .day()
                .zip(other.day())
                .is_some_and(|(day, other_day)| day < other_day),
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
