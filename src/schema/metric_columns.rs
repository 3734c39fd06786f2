//! The columns computed over the workers of a run, a node or a process.

use super::record;

record! {
    struct Metrics {
        /// The time of the busiest worker.
        max_time_s: f64 as SECONDS = "max(time_s)",
        /// The mean time of a worker.
        mean_time_s: f64 as SECONDS = "mean(time_s)",
        /// The time of the least busy worker.
        min_time_s: f64 as SECONDS = "min(time_s)",
        /// The sample standard deviation of the workers' times.
        stddev_time_s: Option<f64> as SECONDS = "stddev(time_s)",
        /// How evenly the workers were busy: 1 is perfect, but spinning counts as busy.
        balance: Option<f64> as BALANCE = "mean(time_s) / max(time_s)",
        /// How much longer the busiest worker ran than the mean.
        imbalance_pct: Option<f64> as PERCENT = "(max(time_s) / mean(time_s) - 1) * 100",
        /// The factor of balance that is lost between nodes.
        node_balance: Option<f64> as BALANCE = "mean(node_time_s) / max(time_s)",
        /// The factor of balance that is lost between the processes of a node.
        process_balance: Option<f64> as BALANCE = "mean(process_time_s) / mean(node_time_s)",
        /// The factor of balance that is lost between the threads of a process.
        thread_balance: Option<f64> as BALANCE = "mean(time_s) / mean(process_time_s)",
        /// Balance without main threads. Far above balance: the main thread dominates.
        worker_balance: Option<f64> as BALANCE = "mean(time_s) / max(time_s), where not is_main",
        /// POP load balance: how evenly the useful work was spread.
        useful_balance: Option<f64> as BALANCE = "mean(useful_s) / max(useful_s)",
        /// The share of time inside MPI and the threading runtimes.
        wait_pct: Option<f64> as PERCENT = "(1 - sum(useful_s) / sum(time_s)) * 100",
        /// CPUs kept busy on average. Far below workers: sleeping, or too few cores.
        busy_cpus: Option<f64> as GAIN = "sum(time_s) / wall_time_s",
        /// Core time spent idle while the busiest worker ran.
        lost_core_h: f64 as CORE_HOURS = "(max(time_s) - mean(time_s)) * workers / 3600",
        /// What the run cost; at least, without a wall time. W is the larger of wall_time_s and max_time_s; C is billed_cores.
        core_h: Option<f64> as CORE_HOURS => 2 = "C * W / 3600",
        /// Core time off the CPU.
        idle_core_h: Option<f64> as CORE_HOURS => 2 = "max(0, C * W - sum(time_s)) / 3600",
        /// Core time inside MPI and the threading runtimes; without categories, by the functions.
        wait_core_h: Option<f64> as CORE_HOURS => 2 = "sum(time_s - useful_s) / 3600",
        /// Core time that did no work: rank by this. A lower bound where waiting is unknown.
        wasted_core_h: Option<f64> as CORE_HOURS => 2 = "min(idle_core_h + wait_core_h, core_h)",
        /// POP parallel efficiency: the share of the cost that was useful.
        parallel_efficiency: Option<f64> as EFFICIENCY => 2 = "min(1, sum(useful_s) / (C * W))",
        /// The factor of useful_balance that is lost between nodes.
        useful_node_balance: Option<f64> as BALANCE => 2 = "node_balance, of useful_s",
        /// The factor of useful_balance that is lost between the processes of a node.
        useful_process_balance: Option<f64> as BALANCE => 2 = "process_balance, of useful_s",
        /// The factor of useful_balance that is lost between the threads of a process.
        useful_thread_balance: Option<f64> as BALANCE => 2 = "thread_balance, of useful_s",
        /// The share of the workers' time inside MPI.
        mpi_pct: Option<f64> as PERCENT => 3 = "sum(mpi_s) / sum(time_s) * 100",
        /// Their share inside the threading runtimes. With mpi_pct it makes wait_pct.
        omp_pct: Option<f64> as PERCENT => 3 = "sum(omp_s) / sum(time_s) * 100",
        /// Their share in input and output.
        io_pct: Option<f64> as PERCENT => 3 = "sum(io_s) / sum(time_s) * 100",
        /// Their share in allocating, setting and copying memory.
        memory_pct: Option<f64> as PERCENT => 3 = "sum(memory_s) / sum(time_s) * 100",
        /// Their share in math libraries.
        math_pct: Option<f64> as PERCENT => 3 = "sum(math_s) / sum(time_s) * 100",
        /// Their share in the operating system.
        system_pct: Option<f64> as PERCENT => 3 = "sum(system_s) / sum(time_s) * 100",
        /// The cores that the run held. A thread is not a core.
        billed_cores: Option<i32> => 3 = "the least of workers, cpus_used, the most workers alive at once, and its nodes' logical CPUs; \
            at least round(sum(time_s) / W)",
        /// MAQAO's estimate of the speed-up if every loop were fully vectorised.
        speedup_if_fully_vectorised: Option<f64> as POTENTIAL => 3,
        /// The same if all floating-point arithmetic were.
        speedup_if_fp_vectorised: Option<f64> as POTENTIAL => 3,
        /// The same if MPI and the threading runtimes took no time.
        speedup_if_perfect_runtime: Option<f64> as POTENTIAL => 3,
        /// The same if the work were also evenly spread.
        speedup_if_perfect_runtime_and_balance: Option<f64> as POTENTIAL => 3,
        /// MAQAO's score for reading memory in order.
        array_access_efficiency: Option<f64> as GOOD_PERCENT => 3,
        /// The share of time in the program's own code.
        user_time: Option<f64> as GOOD_PERCENT => 3,
        /// The share of time in the loops that MAQAO analysed.
        loops_time: Option<f64> as GOOD_PERCENT => 3,
        /// MAQAO's score for the compiler's flags.
        compilation_options: Option<f64> as GOOD_PERCENT => 3,
        /// The share of time for which threads stayed on one CPU.
        affinity_stability: Option<f64> as GOOD_PERCENT => 3,
        /// The threads' time on a CPU as a share of their lifetimes.
        activity_ratio: Option<f64> as GOOD_PERCENT => 3,
    }
}

record! {
    struct ViewMetrics {
        /// The mean time of the workers of this node or process.
        mean_time_s: Option<f64> as SECONDS = "mean(time_s)",
        /// How evenly the workers of this node or process were busy.
        balance: Option<f64> as BALANCE = "mean(time_s) / max(time_s)",
        /// This node's or process's time against its peers in the run: above 1 is slower.
        relative_time: Option<f64> as RATIO = "its time / the mean time of the run's nodes, or processes",
    }
}

record! {
    struct ViewSums {
        /// The useful time of the workers of this node or process.
        useful_s: Option<f64> as SECONDS => 2 = "sum(useful_s)",
        /// Their time inside MPI.
        mpi_s: Option<f64> as SECONDS => 2 = "sum(mpi_s)",
        /// Their time inside the threading runtimes.
        omp_s: Option<f64> as SECONDS => 2 = "sum(omp_s)",
    }
}
