//! Where a run's time goes, as seen from its critical thread: the worker with the most useful time.

use super::workers::Team;
use crate::analysis::run::RunRow;

/// Work, imbalance, waiting and time off the CPU add up to the whole.
#[derive(Clone, Copy)]
pub(crate) struct Breakdown {
    /// The wall time, or the longest thread's time if that is longer or the only one known.
    pub whole_s: f64,
    /// The mean worker's useful time. It includes the waiting if that is unknown.
    pub work_s: f64,
    /// What the critical thread did beyond that.
    pub imbalance_s: f64,
    /// The critical thread's own waiting, when nobody was busier.
    pub waiting_s: Option<f64>,
    /// The part of that inside MPI, if the categories are known.
    pub in_mpi_s: Option<f64>,
    /// `None` without a wall time, unless another worker was on a CPU for longer.
    pub off_cpu_s: Option<f64>,
}

impl Breakdown {
    pub(super) fn new(run: &RunRow<'_>, team: &Team) -> Self {
        let critical = team.critical;
        let whole_s = run.time_s().max(run.max_time_s);
        let useful_s = critical
            .useful_s
            .unwrap_or(critical.time_s)
            .min(critical.time_s);
        let work_s = team.work_s.min(useful_s);
        let waiting_s = critical.time_s - useful_s;
        let off_cpu_s = whole_s - critical.time_s;
        let knows_off_cpu = run.wall_time_s.is_some() || off_cpu_s > 0.0;
        Self {
            whole_s,
            work_s,
            imbalance_s: useful_s - work_s,
            waiting_s: critical.useful_s.map(|_| waiting_s),
            in_mpi_s: critical.mpi_s.map(|seconds| seconds.min(waiting_s)),
            off_cpu_s: knows_off_cpu.then_some(off_cpu_s),
        }
    }

    /// These seconds as a share of the whole.
    pub fn share(&self, seconds: f64) -> f64 {
        crate::stats::ratio(seconds, self.whole_s).unwrap_or(0.0)
    }

    /// Whether the critical thread waited more in MPI than in the threading runtime.
    pub fn waits_in_mpi(&self) -> Option<bool> {
        Some(2.0 * self.in_mpi_s? > self.waiting_s?)
    }
}
