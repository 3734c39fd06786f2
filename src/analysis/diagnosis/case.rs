//! All that is known of one run, which each kind of finding is judged by.

use super::Breakdown;
use super::functions::Functions;
use super::loops::{LoopPlace, Loops};
use super::workers::Team;
use crate::analysis::run::RunRow;
use crate::model::profile::Origin;
use crate::model::program::{file_name, is_launcher};
use crate::model::{cores, metrics};
use crate::schema::sets;
use crate::table::typed::typed_row;

/// MAQAO takes a sample this often, unless a run states another period.
const USUAL_PERIOD_S: f64 = 0.005;

typed_row! {
    /// What a diagnosis reads of `runs`, besides a [`RunRow`].
    pub(crate) struct Figures<'a> {
        from RunFacts {
            compiler_flags: Option<&'a str>,
            opt_level: Option<&'a str>,
            failed_checks: Option<&'a str>,
            summary: Option<&'a str>,
            declared_nodes: Option<i32>,
            hidden_threads: Option<i32>,
            omp_wait_policy: Option<&'a str>,
            omp_proc_bind: Option<&'a str>,
            omp_places: Option<&'a str>,
            gomp_cpu_affinity: Option<&'a str>,
            kmp_affinity: Option<&'a str>,
            sample_period_s: Option<f64>,
            cores_used: Option<i32>,
            cores_available: Option<i32>,
            doubled_pct: Option<f64>,
        }
        from Metrics {
            billed_cores: Option<i32>,
            idle_core_h: Option<f64>,
            mpi_pct: Option<f64>,
            omp_pct: Option<f64>,
            io_pct: Option<f64>,
            memory_pct: Option<f64>,
            math_pct: Option<f64>,
            system_pct: Option<f64>,
            user_time: Option<f64>,
            loops_time: Option<f64>,
            speedup_if_fully_vectorised: Option<f64>,
            node_balance: Option<f64>,
            process_balance: Option<f64>,
            thread_balance: Option<f64>,
            useful_node_balance: Option<f64>,
            useful_process_balance: Option<f64>,
            useful_thread_balance: Option<f64>,
        }
    }
}

impl Figures<'_> {
    /// The factors of the balance between nodes, processes and threads. They are of the useful
    /// time, where that is known.
    pub fn factors(&self) -> [Option<f64>; 3] {
        match self.useful_node_balance {
            Some(_) => [
                self.useful_node_balance,
                self.useful_process_balance,
                self.useful_thread_balance,
            ],
            None => [self.node_balance, self.process_balance, self.thread_balance],
        }
    }

    pub(super) fn period_s(&self) -> f64 {
        self.sample_period_s.unwrap_or(USUAL_PERIOD_S)
    }

    /// Whether the build has a flag that begins with one of these.
    pub(super) fn has_flag(&self, starts: &[&str]) -> bool {
        let flags = self.compiler_flags.unwrap_or("").split_whitespace();
        flags
            .map(|flag| flag.trim_matches('\''))
            .any(|flag| starts.iter().any(|start| flag.starts_with(start)))
    }

    /// A compiler can record its name alone.
    pub(super) fn has_recorded_flags(&self) -> bool {
        self.has_flag(&["-"])
    }

    /// Whether the compiler may already reorder and replace floating-point operations.
    pub(super) fn has_fast_math(&self) -> bool {
        self.has_flag(&[
            "-ffast-math",
            "-Ofast",
            "-fast",
            "-funsafe-math-optimizations",
            "-ffp-model=fast",
        ])
    }

    /// The sockets of one node.
    pub(super) fn sockets(&self) -> Option<i32> {
        sets::member(self.summary?, "sockets")?.trim().parse().ok()
    }
}

/// The large parts are boxed, since most runs of a large lake lack most of them.
pub(super) struct Case<'a> {
    pub run: &'a RunRow<'a>,
    pub figures: &'a Figures<'a>,
    pub breakdown: Breakdown,
    pub team: Box<Team>,
    pub functions: Option<Box<Functions>>,
    pub loops: Option<Box<Loops>>,
}

impl<'a> Case<'a> {
    /// What the run's row says by itself.
    pub fn new(run: &'a RunRow<'a>, figures: &'a Figures<'a>) -> Self {
        let team = Box::new(Team::from_row(run, figures));
        Self {
            run,
            figures,
            breakdown: Breakdown::new(run, &team),
            team,
            functions: None,
            loops: None,
        }
    }

    /// Adds what its threads say, if they were read, and splits its time anew.
    pub fn complete(&mut self, team: Option<Box<Team>>) {
        if let Some(team) = team {
            self.team = team;
        }
        // The CSV files list every function, so their excesses add up to the imbalance.
        if let Some(functions) = &self.functions
            && functions.origin == Some(Origin::Csv)
        {
            self.team.work_s = functions.work_s;
            self.team.critical.useful_s = Some(functions.work_s + functions.excess_s);
        }
        self.breakdown = Breakdown::new(self.run, &self.team);
    }

    /// These seconds beside the run's, as in `3.20 s of 12.00 s`.
    pub fn part(&self, seconds: f64) -> String {
        format!("{seconds:.2} s of {:.2} s", self.breakdown.whole_s)
    }

    pub fn cores(&self) -> f64 {
        self.figures.billed_cores.unwrap_or(self.run.workers).into()
    }

    /// These core hours as seconds of the run. Unknown hours set no limit.
    pub fn limit_s(&self, core_h: Option<f64>) -> f64 {
        core_h.map_or(f64::INFINITY, |hours| hours * 3600.0 / self.cores())
    }

    /// Threads that share a CPU get whatever time the scheduler gives them, and spin for each
    /// other. Neither their imbalance nor their waiting is then the program's.
    pub fn is_crowded(&self) -> bool {
        metrics::crowding(self.run.workers, self.figures.billed_cores, None).is_some()
    }

    /// The logical CPUs of all its nodes.
    pub fn machine_cpus(&self) -> Option<i32> {
        cores::logical_cpus(self.run.nodes, &sets::parse(self.figures.summary?))
    }

    /// A profiled launcher shows the ranks that it starts as its threads.
    pub fn has_ranks_as_threads(&self) -> bool {
        let program = self.run.executable.map(file_name);
        program.is_some_and(is_launcher)
    }

    pub fn has_ranks(&self) -> bool {
        self.run.processes > 1 || self.has_ranks_as_threads()
    }

    /// Whether a process has several workers that are real threads.
    pub fn has_threads(&self) -> bool {
        self.run.threads_per_process > 1 && !self.has_ranks_as_threads()
    }

    pub fn has_functions_by_thread(&self) -> bool {
        self.functions
            .as_deref()
            .is_some_and(Functions::are_by_thread)
    }

    /// In a job of several programs, this is the one that the critical thread runs.
    pub fn busiest_program(&self) -> Option<&str> {
        self.functions.as_ref()?.busiest_program.as_deref()
    }

    pub fn loop_places(&self) -> &[LoopPlace] {
        self.loops.as_ref().map_or(&[], |loops| &loops.places)
    }

    /// The workers besides the main threads that only sleep.
    pub fn awake_workers(&self) -> i32 {
        self.run.workers - self.team.sleepers
    }

    /// Turns a mean over all workers into the mean over those that are awake.
    pub fn among_awake(&self, work_s: f64) -> f64 {
        work_s * f64::from(self.run.workers) / f64::from(self.awake_workers())
    }

    /// The imbalance without what sleeping main threads add to it.
    pub fn imbalance_s(&self) -> f64 {
        if self.is_crowded() {
            return 0.0;
        }
        let busiest_s = self.breakdown.work_s + self.breakdown.imbalance_s;
        (busiest_s - self.among_awake(self.breakdown.work_s)).max(0.0)
    }
}

/// A row whose fields are all null or zero.
#[cfg(test)]
pub(super) fn blank<T: crate::table::typed::TypedRow<'static>>() -> T {
    static TABLE: std::sync::LazyLock<crate::table::Table> = std::sync::LazyLock::new(|| {
        crate::table::Tabulator::new(&[0])
            .column("none", |&zero| zero)
            .finish()
    });
    T::from_row(TABLE.rows().next().expect("a row"), &[])
}

/// One process of four workers that were busy for all of 100 s, after `edit`.
#[cfg(test)]
pub(super) fn healthy(
    edit: impl FnOnce(&mut RunRow<'static>, &mut Figures<'static>),
) -> Case<'static> {
    let mut run = RunRow {
        nodes: 1,
        processes: 1,
        workers: 4,
        threads_per_process: 4,
        wall_time_s: Some(100.0),
        max_time_s: 100.0,
        mean_time_s: 100.0,
        ..blank()
    };
    let mut figures = blank();
    edit(&mut run, &mut figures);
    Case::new(Box::leak(Box::new(run)), Box::leak(Box::new(figures)))
}
