//! What a query without `show` gives, written in the query language.

use crate::schema::Level;

/// The columns and the order of `groupby`.
pub(super) fn grouped(level: Level) -> &'static str {
    match level {
        Level::Runs => {
            "show count() as runs, sum(workers > 1) as parallel_runs, median(balance) as balance,
                median(imbalance_pct) as imbalance_pct, median(process_balance) as process_balance,
                median(thread_balance) as thread_balance, median(worker_balance) as worker_balance,
                median(useful_balance) as useful_balance, median(wait_pct) as wait_pct,
                median(wall_time_s) as wall_time_s, min(balance) as worst_balance,
                sum(lost_core_h) as lost_core_h, arg_min(run_id, balance) as worst_run
            sort balance"
        }
        Level::Nodes | Level::Processes => {
            "show count(), count_distinct(run_id) as runs, median(relative_time) as relative_time,
                max(relative_time), median(balance) as balance, median(mean_time_s) as mean_time_s
            sort relative_time desc"
        }
        Level::Threads => "show count(), mean(time_s), min(time_s), max(time_s), mean(useful_s)",
    }
}

/// The columns of rows that are worth a person's glance.
pub(super) fn brief(level: Level) -> &'static [&'static str] {
    match level {
        Level::Runs => &[
            "run_id",
            "app",
            "run_name",
            "run_date",
            "compiler",
            "nodes",
            "processes",
            "workers",
            "wall_time_s",
            "balance",
            "useful_balance",
            "wait_pct",
            "source",
        ],
        Level::Nodes => &[
            "run_id",
            "app",
            "node",
            "node_threads",
            "node_time_s",
            "mean_time_s",
            "balance",
            "relative_time",
        ],
        Level::Processes => &[
            "run_id",
            "app",
            "node",
            "pid",
            "mpi_rank",
            "process_threads",
            "process_time_s",
            "balance",
            "relative_time",
        ],
        Level::Threads => &[
            "run_id",
            "app",
            "node",
            "pid",
            "mpi_rank",
            "tid",
            "is_main",
            "is_helper",
            "time_s",
            "useful_s",
        ],
    }
}

/// Default columns that a narrow terminal does without, the least important first.
pub(super) const SPARE: [&str; 22] = [
    "nodes",
    "run_date",
    "source",
    "compiler",
    "run_name",
    "is_helper",
    "is_main",
    "mpi_rank",
    "worst_balance",
    "parallel_runs",
    "worker_balance",
    "process_balance",
    "thread_balance",
    "lost_core_h",
    "imbalance_pct",
    "processes",
    "mean_useful_s",
    "useful_s",
    "worst_run",
    "wall_time_s",
    "wait_pct",
    "useful_balance",
];
