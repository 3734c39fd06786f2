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
        /// How evenly the workers were busy, where 1 is perfect. A worker that spins while it waits
        /// counts as busy.
        balance: Option<f64> as BALANCE = "mean(time_s) / max(time_s)",
        /// How much longer the busiest worker ran than the mean.
        imbalance_pct: Option<f64> as PERCENT = "(max(time_s) / mean(time_s) - 1) * 100",
        /// The balance between nodes. Multiplied by process_balance and thread_balance, it gives
        /// balance.
        node_balance: Option<f64> as BALANCE = "mean(node_time_s) / max(time_s)",
        /// The balance between the processes of a node.
        process_balance: Option<f64> as BALANCE = "mean(process_time_s) / mean(node_time_s)",
        /// The balance between the threads of a process.
        thread_balance: Option<f64> as BALANCE = "mean(time_s) / mean(process_time_s)",
        /// The balance without the main threads. If it is far above balance, the main threads run
        /// much longer than the others.
        worker_balance: Option<f64> as BALANCE = "mean(time_s) / max(time_s), where not is_main",
        /// How evenly the useful work was spread, where 1 is perfect. This is POP's load balance.
        useful_balance: Option<f64> as BALANCE = "mean(useful_s) / max(useful_s)",
        /// The share of time inside MPI and the threading runtimes.
        wait_pct: Option<f64> as PERCENT = "(1 - sum(useful_s) / sum(time_s)) * 100",
        /// The mean number of busy CPUs. If it is far below workers, the workers slept or had too
        /// few cores.
        busy_cpus: Option<f64> as GAIN = "sum(time_s) / wall_time_s",
        /// The core time that the other workers spent idle while the busiest worker ran.
        lost_core_h: f64 as CORE_HOURS = "(max(time_s) - mean(time_s)) * workers / 3600",
        /// What the run cost. Without a wall time it is a lower bound. C is billed_cores, and W is
        /// the larger of wall_time_s and max_time_s.
        core_h: Option<f64> as CORE_HOURS => 2 = "C * W / 3600",
        /// The part of core_h in which no worker ran. C and W are as for core_h.
        idle_core_h: Option<f64> as CORE_HOURS => 2 = "max(0, C * W - sum(time_s)) / 3600",
        /// The core time inside MPI and the threading runtimes. Without categories, it comes from
        /// the functions.
        wait_core_h: Option<f64> as CORE_HOURS => 2 = "sum(time_s - useful_s) / 3600",
        /// The core time that did no useful work. Sort by it to find the runs that matter. If the
        /// waiting is unknown, it is a lower bound.
        wasted_core_h: Option<f64> as CORE_HOURS => 2 = "min(idle_core_h + wait_core_h, core_h)",
        /// The share of the run's cost that was useful work. This is POP's parallel efficiency. C
        /// and W are as for core_h.
        parallel_efficiency: Option<f64> as EFFICIENCY => 2 = "min(1, sum(useful_s) / (C * W))",
        /// The balance of useful work between nodes.
        useful_node_balance: Option<f64> as BALANCE => 2 = "node_balance, of useful_s",
        /// The balance of useful work between the processes of a node.
        useful_process_balance: Option<f64> as BALANCE => 2 = "process_balance, of useful_s",
        /// The balance of useful work between the threads of a process.
        useful_thread_balance: Option<f64> as BALANCE => 2 = "thread_balance, of useful_s",
        /// The share of the workers' time inside MPI.
        mpi_pct: Option<f64> as PERCENT => 3 = "sum(mpi_s) / sum(time_s) * 100",
        /// The share of the workers' time inside the threading runtimes. Added to mpi_pct, it gives
        /// wait_pct.
        omp_pct: Option<f64> as PERCENT => 3 = "sum(omp_s) / sum(time_s) * 100",
        /// The share of the workers' time in input and output.
        io_pct: Option<f64> as PERCENT => 3 = "sum(io_s) / sum(time_s) * 100",
        /// The share of the workers' time in allocating, setting and copying memory.
        memory_pct: Option<f64> as PERCENT => 3 = "sum(memory_s) / sum(time_s) * 100",
        /// The share of the workers' time in math libraries.
        math_pct: Option<f64> as PERCENT => 3 = "sum(math_s) / sum(time_s) * 100",
        /// The share of the workers' time in the operating system.
        system_pct: Option<f64> as PERCENT => 3 = "sum(system_s) / sum(time_s) * 100",
        /// The number of cores that the run is charged for. It can be below workers, because
        /// threads can share a core or run in turn.
        billed_cores: Option<i32> => 3 = "the least of workers, cpus_used, the most workers alive at once, and its nodes' logical CPUs; \
            at least round(sum(time_s) / W)",
        /// MAQAO's estimate of the speed-up if every loop were fully vectorised.
        speedup_if_fully_vectorised: Option<f64> as POTENTIAL => 3,
        /// MAQAO's estimate of the speed-up if all floating-point arithmetic were vectorised.
        speedup_if_fp_vectorised: Option<f64> as POTENTIAL => 3,
        /// MAQAO's estimate of the speed-up if MPI and the threading runtimes took no time.
        speedup_if_perfect_runtime: Option<f64> as POTENTIAL => 3,
        /// MAQAO's estimate of the speed-up if the runtimes took no time and the work were evenly
        /// spread.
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
        /// The time of this node or process, compared with the mean of those in its run. Above 1 it
        /// is slower.
        relative_time: Option<f64> as RATIO = "its time / the mean time of the run's nodes, or processes",
    }
}

record! {
    struct ViewSums {
        /// The useful time of the workers of this node or process.
        useful_s: Option<f64> as SECONDS => 2 = "sum(useful_s)",
        /// The time of those workers inside MPI.
        mpi_s: Option<f64> as SECONDS => 2 = "sum(mpi_s)",
        /// The time of those workers inside the threading runtimes.
        omp_s: Option<f64> as SECONDS => 2 = "sum(omp_s)",
    }
}
