//! The columns of `threads` that follow the run's: node, process and thread.

use super::arrays::record_in_arrays;
use super::record;

record! {
    struct NodeFacts {
        /// The node's host name.
        node: String,
        /// The number of threads on the node.
        node_threads: i32,
        /// The time of the node's busiest thread.
        node_time_s: f64 as SECONDS,
    }
}

record! {
    struct ProcessFacts {
        /// The process id.
        pid: i32,
        /// The MPI rank, if the page states it.
        mpi_rank: Option<i32>,
        /// The number of threads in the process.
        process_threads: i32,
        /// The time of the process's busiest thread.
        process_time_s: f64 as SECONDS,
    }
}

record_in_arrays! {
    struct ThreadFacts, arrays ThreadArrays, builder ThreadsBuilder, row Thread {
        /// The thread id.
        tid: i32,
        /// The thread's number within its process, if the page states it.
        thread_index: Option<i32>,
        /// Whether this is the first thread of its process. A process may have no such thread on
        /// the page.
        is_main: bool = "tid = pid",
        /// Whether the thread only serves MPI, a GPU or the launcher. The metrics leave such
        /// threads out.
        is_helper: bool,
        /// The thread's time on a CPU, as on the page. Spinning counts, and sleeping does not.
        time_s: f64 as SECONDS,
        /// The time from the thread's start to its end.
        elapsed_s: Option<f64> as SECONDS,
        /// The share of its life that the thread spent on a CPU.
        active_pct: Option<f64> as GOOD_PERCENT,
        /// How long after its process the thread started.
        start_delay_s: Option<f64> as SECONDS,
        /// How long before its process the thread ended. It can be negative.
        end_gap_s: Option<f64> as SECONDS,
        /// The longest time for which the thread stayed on one CPU.
        same_cpu_s: Option<f64> as SECONDS,
        /// The part of time_s inside MPI.
        mpi_s: Option<f64> as SECONDS,
        /// The part of time_s inside the OpenMP, Pthread and TBB runtimes.
        omp_s: Option<f64> as SECONDS,
        /// The part of time_s outside MPI and the threading runtimes.
        useful_s: Option<f64> as SECONDS = "time_s - mpi_s - omp_s",
        /// The part of time_s in input and output, polling included.
        io_s: Option<f64> as SECONDS => 3,
        /// The part of time_s in allocating, setting and copying memory.
        memory_s: Option<f64> as SECONDS => 3,
        /// The part of time_s in math libraries, BLAS and FFTs included.
        math_s: Option<f64> as SECONDS => 3,
        /// The part of time_s in the operating system.
        system_s: Option<f64> as SECONDS => 3,
    }
}
