//! What a query without `show` gives, written in the query language.

use crate::schema::LakeTable;

/// The columns and the order of `groupby`.
pub(super) fn grouped(table: LakeTable) -> &'static str {
    match table {
        LakeTable::Runs => {
            "show count() as runs, sum(workers > 1) as parallel_runs, median(balance) as balance,
                median(imbalance_pct) as imbalance_pct, median(process_balance) as process_balance,
                median(thread_balance) as thread_balance, median(worker_balance) as worker_balance,
                median(useful_balance) as useful_balance, median(wait_pct) as wait_pct,
                median(wall_time_s) as wall_time_s, min(balance) as worst_balance,
                sum(lost_core_h) as lost_core_h, arg_min(run_id, balance) as worst_run,
                sum(core_h) as core_h, sum(wasted_core_h) as wasted_core_h,
                median(parallel_efficiency) as parallel_efficiency
            sort balance"
        }
        LakeTable::Nodes | LakeTable::Processes => {
            "show count(), count_distinct(run_id) as runs, median(relative_time) as relative_time,
                max(relative_time), median(balance) as balance, median(mean_time_s) as mean_time_s
            sort relative_time desc"
        }
        LakeTable::Threads => {
            "show count(), mean(time_s), min(time_s), max(time_s), mean(useful_s)"
        }
        LakeTable::Functions => {
            "show count_distinct(run_id) as runs, sum(sum_s) as sum_s, sum(wait_s) as wait_s,
                sum(work_s) as work_s, sum(excess_s) as excess_s, max(spread_s) as spread_s
            sort excess_s desc, sum_s desc"
        }
        LakeTable::ThreadFunctions => {
            "show count(), sum(time_s), mean(time_s), max(time_s), sum(wait_s) sort sum_time_s desc"
        }
        LakeTable::Loops => {
            "show count_distinct(run_id) as runs, count() as loops, sum(sum_s) as sum_s,
                max(max_s) as max_s
            sort sum_s desc"
        }
    }
}

/// What `worst 5` and `best 5` rank by.
pub(super) fn ranking(table: LakeTable) -> &'static str {
    match table {
        LakeTable::Runs => "balance",
        LakeTable::Nodes | LakeTable::Processes => "relative_time",
        LakeTable::Threads | LakeTable::ThreadFunctions => "time_s",
        LakeTable::Functions => "excess_s",
        LakeTable::Loops => "sum_s",
    }
}

/// What ranks the rows that have no value for [`ranking`]. A report without each thread's
/// functions gives no `excess_s`.
pub(super) fn second_ranking(table: LakeTable) -> Option<&'static str> {
    (table == LakeTable::Functions).then_some("sum_s")
}

/// The columns of rows that are most useful to people.
pub(in crate::query) fn brief(table: LakeTable) -> &'static [&'static str] {
    match table {
        LakeTable::Runs => &[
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
        LakeTable::Nodes => &[
            "run_id",
            "app",
            "node",
            "node_threads",
            "node_time_s",
            "mean_time_s",
            "balance",
            "relative_time",
        ],
        LakeTable::Processes => &[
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
        LakeTable::Threads => &[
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
        LakeTable::Functions => &[
            "run_id", "app", "module", "function", "sum_s", "wait_s", "work_s", "excess_s",
        ],
        LakeTable::ThreadFunctions => &[
            "run_id", "app", "node", "tid", "module", "function", "time_s", "wait_s",
        ],
        LakeTable::Loops => &[
            "run_id", "app", "function", "loop_id", "location", "level", "sum_s", "max_s",
        ],
    }
}

/// The default columns that a narrow terminal leaves out, the least important first.
pub(super) const SPARE: [&str; 25] = [
    "nodes",
    "run_name",
    "compiler",
    "run_date",
    "source",
    "is_helper",
    "is_main",
    "mpi_rank",
    "parallel_runs",
    "worst_balance",
    "lost_core_h",
    "worker_balance",
    "parallel_efficiency",
    "imbalance_pct",
    "process_balance",
    "thread_balance",
    "processes",
    "mean_useful_s",
    "useful_s",
    "core_h",
    "wall_time_s",
    "worst_run",
    "wait_pct",
    "useful_balance",
    "wasted_core_h",
];
