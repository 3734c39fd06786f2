"""`ovq "groupby app"` in Spark, from the thread rows: spark-submit groupby_app_spark.py LAKE"""

import sys

from pyspark.sql import DataFrame, SparkSession

import ovq

# Metrics are computed for each run first, and only then summed up by application.
# From runs come only billed_cores, whose rule is long, and the waiting that only functions show.
RUNS = """
SELECT
    run_id,
    first(app) AS app,
    first(wall_time_s) AS wall_time_s,
    count(*) > 1 AS is_parallel,
    if(count(*) > 1, try_divide(avg(time_s), max(time_s)), NULL) AS run_balance,
    if(count(*) > 1, try_divide(avg(process_time_s), avg(node_time_s)), NULL) AS process_balance,
    if(count(*) > 1, try_divide(avg(time_s), avg(process_time_s)), NULL) AS thread_balance,
    if(count_if(NOT is_main) > 1, try_divide(avg(worker_s), max(worker_s)), NULL) AS worker_balance,
    if(count(*) > 1, try_divide(avg(useful_s), max(useful_s)), NULL) AS useful_balance,
    (1 - try_divide(sum(useful_s), sum(time_s))) * 100 AS wait_pct,
    (max(time_s) - avg(time_s)) * count(*) / 3600 AS lost_core_h,
    first(billed_cores) * greatest(first(wall_time_s), max(time_s)) AS cost_s,
    coalesce(sum(time_s) - sum(useful_s), first(wait_core_h) * 3600, 0) AS waiting_s,
    sum(time_s) AS busy_s,
    sum(useful_s) AS work_s
FROM (SELECT *, if(is_main, NULL, time_s) AS worker_s FROM {threads} WHERE NOT is_helper)
GROUP BY run_id
"""
APPS = """
SELECT
    app,
    count(*) AS runs,
    count_if(is_parallel) AS parallel_runs,
    median(run_balance) AS balance,
    median((1 / run_balance - 1) * 100) AS imbalance_pct,
    median(process_balance) AS process_balance,
    median(thread_balance) AS thread_balance,
    median(worker_balance) AS worker_balance,
    median(useful_balance) AS useful_balance,
    median(wait_pct) AS wait_pct,
    median(wall_time_s) AS wall_time_s,
    min(run_balance) AS worst_balance,
    sum(lost_core_h) AS lost_core_h,
    min_by(run_id, run_balance) AS worst_run,
    sum(cost_s) / 3600 AS core_h,
    sum(least(cost_s, greatest(0, cost_s - busy_s) + waiting_s)) / 3600 AS wasted_core_h,
    median(if(work_s > cost_s, 1, try_divide(work_s, cost_s))) AS parallel_efficiency
FROM {runs}
GROUP BY app
ORDER BY balance NULLS LAST, app
"""


def groupby_app(spark: SparkSession, lake: str) -> DataFrame:
    files = ovq.Lake(lake).files
    threads = spark.read.parquet(*files("threads"))
    threads = threads.join(spark.read.parquet(*files("runs")).select("run_id", "billed_cores", "wait_core_h"), "run_id")
    return spark.sql(APPS, runs=spark.sql(RUNS, threads=threads))


if __name__ == "__main__":
    groupby_app(SparkSession.builder.appName("groupby app").getOrCreate(), sys.argv[1]).show(100)
