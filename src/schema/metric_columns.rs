//! The columns computed over the workers of a run, a node or a process.

use super::record;

record! {
    struct Metrics {
        /// The time of the busiest worker.
        max_time_s: f64 = "max(time_s)",
        /// The mean time of a worker.
        mean_time_s: f64 = "mean(time_s)",
        /// The time of the least busy worker.
        min_time_s: f64 = "min(time_s)",
        /// The sample standard deviation of the workers' times.
        stddev_time_s: Option<f64> = "stddev(time_s)",
        /// How evenly the workers were busy: 1 is perfect, but spinning counts as busy.
        balance: Option<f64> = "mean(time_s) / max(time_s)",
        /// How much longer the busiest worker ran than the mean.
        imbalance_pct: Option<f64> = "(max(time_s) / mean(time_s) - 1) * 100",
        /// The factor of balance that is lost between nodes.
        node_balance: Option<f64> = "mean(node_time_s) / max(time_s)",
        /// The factor of balance that is lost between the processes of a node.
        process_balance: Option<f64> = "mean(process_time_s) / mean(node_time_s)",
        /// The factor of balance that is lost between the threads of a process.
        thread_balance: Option<f64> = "mean(time_s) / mean(process_time_s)",
        /// Balance without main threads. Far above balance: the main thread dominates.
        worker_balance: Option<f64> = "mean(time_s) / max(time_s), where not is_main",
        /// POP load balance: how evenly the useful work was spread.
        useful_balance: Option<f64> = "mean(useful_s) / max(useful_s)",
        /// The share of time inside MPI and the threading runtimes.
        wait_pct: Option<f64> = "(1 - sum(useful_s) / sum(time_s)) * 100",
        /// CPUs kept busy on average. Far below workers: sleeping, or too few cores.
        busy_cpus: Option<f64> = "sum(time_s) / wall_time_s",
        /// Core time spent idle while the busiest worker ran.
        lost_core_h: f64 = "(max(time_s) - mean(time_s)) * workers / 3600",
    }
}

record! {
    struct ViewMetrics {
        /// The mean time of the workers of this node or process.
        mean_time_s: Option<f64> = "mean(time_s)",
        /// How evenly the workers of this node or process were busy.
        balance: Option<f64> = "mean(time_s) / max(time_s)",
        /// This node's or process's time against its peers in the run: above 1 is slower.
        relative_time: Option<f64> = "its time / the mean time of the run's nodes, or processes",
    }
}
