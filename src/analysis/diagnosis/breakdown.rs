//! Where a run's time goes, as seen from its critical thread: the worker with the most useful time.

use crate::analysis::run::RunRow;
use crate::model::Run;

/// Four times that add up to the run's.
#[derive(Clone, Copy)]
pub(crate) struct Breakdown {
    /// The wall time, or the longest thread's if that is longer or the only one known.
    pub whole_s: f64,
    /// The mean worker's useful time; with its waiting, if that is unknown.
    pub work_s: f64,
    /// What the critical thread did beyond that.
    pub imbalance_s: f64,
    /// The critical thread's own waiting, when nobody was busier.
    pub waiting_s: Option<f64>,
    /// The part of that inside MPI, if the categories are known.
    pub in_mpi_s: Option<f64>,
    pub off_cpu_s: f64,
}

/// The critical thread's times, and the mean worker's useful time.
#[derive(Clone, Copy)]
pub(super) struct Critical {
    pub time_s: f64,
    /// `None` if waiting is unknown.
    pub useful_s: Option<f64>,
    pub mpi_s: Option<f64>,
    pub work_s: f64,
}

impl Critical {
    /// From a row of `runs` alone. That suffices for one worker, and where waiting is unknown.
    pub fn of_row(run: &RunRow<'_>, mpi_pct: Option<f64>) -> Self {
        let (time_s, mean_s) = (run.max_time_s, run.mean_time_s);
        let work_s = run.wait_pct.map(|percent| mean_s * (1.0 - percent / 100.0));
        let mpi_s = mpi_pct.map(|percent| mean_s * percent / 100.0);
        Self { time_s, useful_s: work_s, mpi_s, work_s: work_s.unwrap_or(mean_s) }
    }

    /// For a run without categories, whose functions tell the waiting by their modules.
    pub fn of_functions(run: &Run) -> Option<Self> {
        let mut waiting = vec![0.0; run.facts.threads as usize];
        for time in &run.profile.times {
            waiting[time.thread as usize] += time.wait_s;
        }
        let workers = run.threads().zip(waiting).filter(|((.., thread), _)| !thread.is_helper());
        let times: Vec<_> = workers
            .map(|((.., thread), waiting)| (thread.time_s(), (thread.time_s() - waiting).max(0.0)))
            .collect();
        let &(time_s, useful_s) = times.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let work_s = times.iter().map(|(_, useful)| useful).sum::<f64>() / times.len() as f64;
        Some(Self { time_s, useful_s: Some(useful_s), mpi_s: None, work_s })
    }
}

impl Breakdown {
    pub(super) fn of(run: &RunRow<'_>, critical: Critical) -> Self {
        let whole_s = run.time_s().max(run.max_time_s);
        let useful_s = critical.useful_s.unwrap_or(critical.time_s).min(critical.time_s);
        let (work_s, waiting_s) = (critical.work_s.min(useful_s), critical.time_s - useful_s);
        Self {
            whole_s,
            work_s,
            imbalance_s: useful_s - work_s,
            waiting_s: critical.useful_s.map(|_| waiting_s),
            in_mpi_s: critical.mpi_s.map(|seconds| seconds.min(waiting_s)),
            off_cpu_s: whole_s - critical.time_s,
        }
    }

    pub fn share(&self, seconds: f64) -> f64 {
        crate::stats::ratio(seconds, self.whole_s).unwrap_or(0.0)
    }

    /// Whether the critical thread waited more in MPI than in the threading runtime.
    pub fn waits_in_mpi(&self) -> Option<bool> {
        Some(2.0 * self.in_mpi_s? > self.waiting_s?)
    }
}
