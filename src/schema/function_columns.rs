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
        /// The thread's time in the function itself, without what that calls.
        time_s: f64 as SECONDS,
        /// The part of that time inside MPI and the threading runtimes: by MAQAO's categories,
        /// else by module.
        wait_s: f64 as SECONDS,
    }
}

record! {
    struct FunctionRow {
        /// The executable or library that holds the code.
        module: String,
        /// The function's name. In a stripped library it is only the nearest exported symbol.
        function: String as SYMBOL,
        /// The name without its arguments and without what compilers add to clones and OpenMP
        /// regions, so that it matches across builds.
        family: String as SYMBOL,
        /// The source lines, where MAQAO knows them.
        location: Option<String>,
        /// Where the times come from: csv; page for the pages under topo/; or run for
        /// fcts_and_loops.html, which has no thread's own times.
        origin: Option<String>,
        /// Threads that list the function.
        function_threads: i32,
        /// The time in it, over all threads.
        sum_s: f64 as SECONDS,
        /// The longest time of one thread in it.
        max_s: Option<f64> as SECONDS,
        /// The part of sum_s inside MPI and the threading runtimes.
        wait_s: f64 as SECONDS,
        /// The mean worker's useful time in the function.
        work_s: f64 as SECONDS = "mean(time_s - wait_s), with 0 for a worker that lacks it",
        /// What the function adds to the imbalance; can be negative. Null if origin is run.
        excess_s: Option<f64> as SECONDS = "its useful time on the worker with most useful time - work_s",
        /// How uneven the function is by itself. Unlike excess_s, it does not add up.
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
        /// MAQAO's number for the loop in its module, which holds for one build.
        loop_id: i32,
        /// The source lines, where MAQAO knows them.
        location: Option<String>,
        /// Single, Innermost, InBetween or Outermost.
        level: Option<String>,
        /// Threads that list the loop, where MAQAO counts them.
        loop_threads: Option<i32>,
        /// The time in it, over all threads.
        sum_s: f64 as SECONDS,
        /// The longest time of one thread in it.
        max_s: Option<f64> as SECONDS,
        /// The share of its instructions that are vector ones.
        vectorised_pct: Option<f64> as GOOD_PERCENT => 3,
        /// The share of the vector width that its instructions use.
        vector_use_pct: Option<f64> as GOOD_PERCENT => 3,
        /// MAQAO's estimate of its speed-up if it were fully vectorised.
        vector_speedup: Option<f64> as POTENTIAL => 3,
        /// The same if only its floating-point arithmetic were.
        fp_vector_speedup: Option<f64> as POTENTIAL => 3,
        /// The same if it had no scalar integer instructions.
        no_scalar_speedup: Option<f64> as POTENTIAL => 3,
        /// The most that vectorising it could save the mean worker.
        vector_gain_s: Option<f64> as SECONDS => 3 = "sum_s / workers * (1 - 1 / vector_speedup)",
        /// What MAQAO finds in its way, sorted and joined by commas: branches, call, division,
        /// indirect, outer, scalar_integer, spill, stride or tail. Empty for none; null if it did
        /// not look.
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
