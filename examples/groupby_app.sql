-- `ovq "groupby app"` in DuckDB, from the thread rows: ovq sql - < examples/groupby_app.sql
-- A DuckDB of your own gets the same tables from `ovq sql --views`.
-- Metrics are computed for each run first, and only then summed up by application.
-- From runs come only billed_cores, whose rule is long, and the waiting that only functions show.
WITH sums AS (
    SELECT
        run_id,
        any_value(app) AS app,
        any_value(wall_time_s) AS wall_time_s,
        count(*) > 1 AS is_parallel,
        CASE WHEN is_parallel THEN avg(time_s) / nullif(max(time_s), 0) END AS balance,
        CASE WHEN is_parallel THEN avg(process_time_s) / nullif(avg(node_time_s), 0) END AS process_balance,
        CASE WHEN is_parallel THEN avg(time_s) / nullif(avg(process_time_s), 0) END AS thread_balance,
        CASE WHEN count(*) FILTER (NOT is_main) > 1
            THEN avg(time_s) FILTER (NOT is_main) / nullif(max(time_s) FILTER (NOT is_main), 0)
        END AS worker_balance,
        CASE WHEN is_parallel THEN avg(useful_s) / nullif(max(useful_s), 0) END AS useful_balance,
        (1 - sum(useful_s) / nullif(sum(time_s), 0)) * 100 AS wait_pct,
        (max(time_s) - avg(time_s)) * count(*) / 3600 AS lost_core_h,
        greatest(any_value(wall_time_s), max(time_s)) AS whole_s,
        sum(time_s) AS busy_s,
        sum(useful_s) AS work_s
    FROM threads
    WHERE NOT is_helper
    GROUP BY run_id
), costs AS (
    SELECT
        sums.*,
        billed_cores * whole_s AS cost_s,
        least(cost_s, greatest(0, cost_s - busy_s) + coalesce(busy_s - work_s, wait_core_h * 3600, 0)) AS wasted_s,
        work_s / nullif(cost_s, 0) AS efficiency
    FROM sums JOIN runs USING (run_id)
)
SELECT
    app,
    count(*) AS runs,
    count(*) FILTER (is_parallel) AS parallel_runs,
    median(balance) AS balance,
    median((1 / costs.balance - 1) * 100) AS imbalance_pct,
    median(process_balance) AS process_balance,
    median(thread_balance) AS thread_balance,
    median(worker_balance) AS worker_balance,
    median(useful_balance) AS useful_balance,
    median(wait_pct) AS wait_pct,
    median(wall_time_s) AS wall_time_s,
    min(costs.balance) AS worst_balance,
    sum(lost_core_h) AS lost_core_h,
    arg_min(run_id, costs.balance) AS worst_run,
    sum(cost_s) / 3600 AS core_h,
    sum(wasted_s) / 3600 AS wasted_core_h,
    median(CASE WHEN efficiency > 1 THEN 1 ELSE efficiency END) AS parallel_efficiency
FROM costs
GROUP BY app
ORDER BY balance NULLS LAST, app
