//! The columns of the tables that come from MAQAO's function and loop files, after `run_id`.

use super::record;

record! {
    struct ThreadFunctionRow {
        /// The node's host name.
        node: String,
        /// The process id.
        pid: i32,
        /// The thread id.
        tid: i32,
        /// The executable or library that holds the code.
        module: String,
        /// The function's name. In a stripped library it is only the nearest exported symbol.
        function: String as SYMBOL,
        /// The thread's time in the function itself, without the functions that it calls.
        time_s: f64 as SECONDS,
        /// The part of time_s inside MPI and the threading runtimes. It comes from MAQAO's
        /// categories, or else from the module's name.
        wait_s: f64 as SECONDS,
    }
}

record! {
    struct FunctionRow {
        /// The executable or library that holds the code.
        module: String,
        /// The function's name. In a stripped library it is only the nearest exported symbol.
        function: String as SYMBOL,
        /// The function's name without its arguments, and without what compilers add to clones and
        /// OpenMP regions. It stays the same across builds.
        family: String as SYMBOL,
        /// The source lines, where MAQAO knows them.
        location: Option<String>,
        /// Where the times come from: csv for MAQAO's CSV files, page for the pages under topo/, or
        /// run for fcts_and_loops.html. That last page has no times for single threads.
        origin: Option<String>,
        /// The number of threads that ran the function.
        function_threads: i32,
        /// The time in the function, summed over all threads.
        sum_s: f64 as SECONDS,
        /// The longest time that one thread spent in the function.
        max_s: Option<f64> as SECONDS,
        /// The part of sum_s inside MPI and the threading runtimes.
        wait_s: f64 as SECONDS,
        /// The mean worker's useful time in the function.
        work_s: f64 as SECONDS = "mean(time_s - wait_s), with 0 for a worker that lacks it",
        /// What the function adds to the run's imbalance. It can be negative. It is null if origin
        /// is run.
        excess_s: Option<f64> as SECONDS = "its useful time on the worker with most useful time - work_s",
        /// How uneven the function is by itself. Unlike excess_s, do not add it up over functions.
        spread_s: Option<f64> as SECONDS = "max(time_s - wait_s) - work_s",
        /// The function's share of the time of all the run's threads.
        time_pct: Option<f64> as PERCENT => 5 = "sum_s / the run's sum(time_s) * 100",
    }
}

record! {
    struct LoopRow {
        /// The executable or library that holds the code.
        module: String,
        /// The function's name. In a stripped library it is only the nearest exported symbol.
        function: String as SYMBOL,
        /// MAQAO's number for the loop in its module. It can change from one build to the next.
        loop_id: i32,
        /// The source lines, where MAQAO knows them.
        location: Option<String>,
        /// The loop's place in its nest: Single, Innermost, InBetween or Outermost.
        level: Option<String>,
        /// The number of threads that ran the loop, where MAQAO counts them.
        loop_threads: Option<i32>,
        /// The time in the loop, summed over all threads.
        sum_s: f64 as SECONDS,
        /// The longest time that one thread spent in the loop.
        max_s: Option<f64> as SECONDS,
        /// The share of the loop's instructions that are vector instructions.
        vectorised_pct: Option<f64> as GOOD_PERCENT => 3,
        /// The share of the vector width that the loop's instructions use.
        vector_use_pct: Option<f64> as GOOD_PERCENT => 3,
        /// MAQAO's estimate of the loop's speed-up if it were fully vectorised.
        vector_speedup: Option<f64> as POTENTIAL => 3,
        /// MAQAO's estimate of the loop's speed-up if only its floating-point arithmetic were
        /// vectorised.
        fp_vector_speedup: Option<f64> as POTENTIAL => 3,
        /// MAQAO's estimate of the loop's speed-up if it had no scalar integer instructions.
        no_scalar_speedup: Option<f64> as POTENTIAL => 3,
        /// The most time that vectorising the loop could save the mean worker.
        vector_gain_s: Option<f64> as SECONDS => 3 = "sum_s / workers * (1 - 1 / vector_speedup)",
        /// What MAQAO finds that slows the loop, sorted and joined by commas: branches, call,
        /// division, indirect, outer, scalar_integer, spill, stride or tail. It is empty if MAQAO
        /// found nothing, and null if it did not look.
        causes: Option<String> => 4,
        /// The loop's share of the time of all the run's threads.
        time_pct: Option<f64> as PERCENT => 5 = "sum_s / the run's sum(time_s) * 100",
        /// About how much faster the loop would be without its divisions and square roots. Known
        /// only for a loop with 5% of its run or more.
        divider_speedup: Option<f64> as POTENTIAL => 5 = "the divider's cycles / those of the next limit; at least 1",
        /// Whether the loop has an atomic instruction. Known only for a loop with 5% of its run or
        /// more.
        is_atomic: Option<bool> => 5,
    }
}
