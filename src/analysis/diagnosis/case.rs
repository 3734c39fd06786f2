//! All that is known of one run, which each kind of finding is judged by.

use super::Breakdown;
use super::functions::Functions;
use super::loops::SlowLoops;
use super::workers::Team;
use crate::analysis::run::Run;
use crate::model::{cores, metrics};
use crate::schema::sets;
use crate::table::typed::typed_row;

/// MAQAO's own, unless a run states another.
const USUAL_PERIOD_S: f64 = 0.005;

typed_row! {
    /// What a diagnosis reads of `runs`, besides a [`RunRow`](crate::analysis::run::RunRow).
    pub(crate) struct Figures<'a> {
        from RunFacts {
            compiler_flags: Option<&'a str>,
            opt_level: Option<&'a str>,
            variant: Option<&'a str>,
            failed_checks: Option<&'a str>,
            summary: Option<&'a str>,
            declared_nodes: Option<i32>,
            hidden_threads: Option<i32>,
            omp_wait_policy: Option<&'a str>,
            omp_proc_bind: Option<&'a str>,
            sample_period_s: Option<f64>,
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
    /// The factors of the balance between nodes, processes and threads: of the useful time, where
    /// that is known.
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
        let mut flags = self.compiler_flags.unwrap_or("").split_whitespace();
        flags.any(|flag| {
            starts
                .iter()
                .any(|start| flag.trim_matches('\'').starts_with(start))
        })
    }
}

pub(super) struct Case<'c, 'a> {
    pub run: Run<'a>,
    pub figures: &'c Figures<'a>,
    pub breakdown: Breakdown,
    pub team: Team,
    pub functions: Option<Functions>,
    /// `None` if MAQAO has analysed no loop.
    pub loops: Option<Vec<SlowLoops>>,
}

impl Case<'_, '_> {
    /// `3.20 s of 12.00 s`.
    pub fn part(&self, seconds: f64) -> String {
        format!("{seconds:.2} s of {:.2} s", self.breakdown.whole_s)
    }

    pub fn cores(&self) -> f64 {
        self.figures.billed_cores.unwrap_or(self.run.workers).into()
    }

    /// Core hours as seconds of the run.
    pub fn seconds_of(&self, core_h: Option<f64>) -> f64 {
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
        use crate::model::program::{file_name, is_launcher};
        self.run
            .executable
            .is_some_and(|path| is_launcher(file_name(path)))
    }

    /// The work of the workers that are awake, from the mean over all.
    pub fn among_awake(&self, work_s: f64) -> f64 {
        work_s * f64::from(self.run.workers) / f64::from(self.run.workers - self.team.sleepers)
    }

    /// The imbalance without what main threads that only sleep add to it.
    pub fn imbalance_s(&self) -> f64 {
        let Breakdown {
            work_s,
            imbalance_s,
            ..
        } = self.breakdown;
        if self.is_crowded() {
            0.0
        } else {
            (work_s + imbalance_s - self.among_awake(work_s)).max(0.0)
        }
    }
}

/// A row whose fields are all null or zero.
#[cfg(test)]
pub(super) fn blank<T: crate::table::typed::TypedRow<'static>>() -> T {
    static TABLE: std::sync::LazyLock<crate::table::Table> = std::sync::LazyLock::new(|| {
        crate::table::Tabulator::of(&[0])
            .column("none", |&zero| zero)
            .finish()
    });
    T::of(TABLE.rows().next().expect("a row"), &[])
}

/// One process of four workers that were busy for all of 100 s, after `edit`.
#[cfg(test)]
pub(super) fn sound(
    edit: impl FnOnce(&mut crate::analysis::run::RunRow<'static>, &mut Figures<'static>),
) -> Case<'static, 'static> {
    let mut run: crate::analysis::run::RunRow<'static> = blank();
    (
        run.nodes,
        run.processes,
        run.workers,
        run.threads_per_process,
    ) = (1, 1, 4, 4);
    (run.wall_time_s, run.max_time_s, run.mean_time_s) = (Some(100.0), 100.0, 100.0);
    let mut figures = blank();
    edit(&mut run, &mut figures);
    let (run, figures) = (&*Box::leak(Box::new(run)), &*Box::leak(Box::new(figures)));
    let team = Team::of_row(run, figures);
    Case {
        run,
        figures,
        breakdown: Breakdown::of(run, &team),
        team,
        functions: None,
        loops: None,
    }
}
