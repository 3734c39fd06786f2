"""Statements that people write, and ones of the kinds that are easy to get wrong."""
# ruff: noqa: E501

EVERYDAY = [
    "SELECT round(2.5), round(-0.5), round(2.345, 2), -7 % 3, 7 / 2, -7 // 2, 1 IN (1.0, 2.5), 0.1 + 0.2 = 0.3",
    "SELECT app, sum(1), count(*), count(*), min(workers), max(workers) FROM runs GROUP BY app ORDER BY count(*), app",
    "SELECT run_id FROM runs ORDER BY imbalance_pct DESC, run_id LIMIT 3",
    "SELECT run_id FROM runs WHERE balance < (SELECT avg(balance) FROM runs) ORDER BY 1",
    "SELECT app, workers * 2 AS w, count(*) AS n FROM runs WHERE w > 2 GROUP BY ALL HAVING n > 1 ORDER BY ALL",
    "SELECT DISTINCT ON (app) app, run_id FROM runs ORDER BY app, wall_time_s, run_id",
    "SELECT run_id FROM runs WINDOW w AS (PARTITION BY app ORDER BY run_id) QUALIFY rank() OVER w = 1 ORDER BY 1",
    "SELECT run_id, count(*) FROM runs JOIN threads USING (run_id) GROUP BY 1 ORDER BY 1",
    "SELECT a.run_id, b.run_id FROM runs a, runs b WHERE a.app = b.app AND a.workers < b.workers ORDER BY 1, 2",
    "SELECT * EXCLUDE (b) FROM (VALUES (1, 'a'), (2.5, NULL)) AS t(a, b) ORDER BY a",
    "SELECT app, arg_max(run_id, run_id), corr(workers, max_time_s) FROM runs GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM runs WHERE started_at >= '2026-01-10' AND run_date < DATE '2026-02-10'",
]

MAXIMA = "(SELECT app, max(workers) FROM runs GROUP BY app)"
ONCE_WRONG = [
    f"SELECT count(*) FROM {MAXIMA} a NATURAL JOIN runs",
    f"SELECT count(*) FROM runs WHERE workers IN (SELECT workers FROM {MAXIMA})",
    f"SELECT count(workers) FROM (FROM {MAXIMA} UNION ALL BY NAME SELECT app, workers FROM runs)",
    "SELECT count(*) FROM runs WHERE workers > 1 AND ln(workers - 1) > 1",
    "SELECT count(*) FROM runs WHERE workers = 1 OR ln(workers - 1) > 1",
    "SELECT sum(coalesce(CASE WHEN workers = 1 THEN 0.0 END, ln(workers - 1))) FROM runs",
    "SELECT TIMESTAMP '2025-03-11 01:00:00+02', TIMESTAMPTZ '2025-03-11 01:00:00+02'",
    "SELECT CAST(t AS TIMESTAMP), TRY_CAST(t AS TIMESTAMP) FROM (VALUES ('2025-03-11 01:00:00+02')) v(t)",
    "SELECT strptime('01/02/69', '%d/%m/%y'), strptime('01/02/68', '%d/%m/%y'), CAST(127 AS TINYINT)",
    "SELECT tags ->> 'size' AS size, count(*) FROM runs WHERE (tags ->> 'size') != '4' GROUP BY 1",
    "SELECT count(*) FROM runs WHERE tags ->> 'size' = '4'",
    "SELECT count(*) FROM runs a WHERE EXISTS (SELECT 1 FROM runs b WHERE b.app = a.app AND b.wall_time_s < a.wall_time_s)",
    "SELECT count(*) FROM runs a JOIN runs b ON (a.app = b.app AND a.workers < 3) OR (a.app = b.app AND b.workers = 4)",
    "SELECT run_id, (SELECT b.run_id FROM runs b WHERE b.workers > a.workers ORDER BY 1 LIMIT 1) FROM runs a ORDER BY 1",
    "SELECT run_id, (SELECT count(*) FROM threads t WHERE t.run_id = r.run_id AND mpi_rank = 2) FROM runs r ORDER BY 1",
    "SELECT run_id, wall_time_s NOT IN (SELECT wall_time_s + 30 FROM runs b WHERE b.app = a.app) FROM runs a ORDER BY 1",
    "SELECT run_id, workers >= ALL (SELECT workers FROM runs b WHERE b.compiler = a.compiler) FROM runs a ORDER BY 1",
]

# For a lake with several parts and row groups.
OF_THREADS = [
    "SELECT app, is_main, count(*), avg(time_s), max(time_s), median(time_s) FROM threads GROUP BY ALL ORDER BY ALL",
    "SELECT node, stddev(time_s), corr(time_s, tid), count(DISTINCT run_id) FROM threads GROUP BY 1 ORDER BY 1 LIMIT 99",
    "SELECT run_id, node, pid, tid FROM threads ORDER BY time_s DESC, 1, 2, 3, 4 LIMIT 20 OFFSET 3",
    "SELECT r.app, sum(t.time_s / r.max_time_s) FROM threads t JOIN runs r USING (run_id) GROUP BY 1 ORDER BY 1",
    "SELECT app, count(*), avg(balance), max(relative_time) FROM processes WHERE workers > 64 GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM threads t WHERE time_s > (SELECT avg(time_s) FROM threads u WHERE u.run_id = t.run_id) + 1e-7",
    "SELECT sum(n) FROM (SELECT rank() OVER (PARTITION BY run_id ORDER BY time_s) AS n FROM threads)",
    "SELECT count(*) FROM threads a JOIN threads b USING (run_id, node, pid) WHERE a.is_main AND b.time_s > a.time_s",
]

# Queries whose groups lie in several row groups, and the SQL that each means.
FIGURES = "count(), count_distinct(pid), sum(tid), mean(time_s), stddev(time_s), median(time_s), max(node)"
IN_SQL = FIGURES.replace("count()", "count(*)").replace("count_distinct(", "count(DISTINCT ")
OVER_ROW_GROUPS = {
    f"from threads show {FIGURES}": f"SELECT {IN_SQL} FROM threads",
    f"from threads groupby app, is_main show {FIGURES}": f"SELECT app, is_main, {IN_SQL} FROM threads GROUP BY 1, 2 ORDER BY 1, 2",
    f"from threads groupby app, tid % 7 show {FIGURES}": f"SELECT app, tid % 7, {IN_SQL} FROM threads GROUP BY 1, 2 ORDER BY 1, 2",
    "from threads groupby app show arg_max(tid, time_s)": "SELECT app, first(tid ORDER BY time_s DESC, tid) FROM threads GROUP BY 1 ORDER BY 1",
    "from threads show tid top 20 by time_s": "SELECT tid FROM threads ORDER BY time_s DESC, run_id, node, pid, tid LIMIT 20",
    "from threads groupby app top 2 by pid show tid": "SELECT app, tid FROM threads QUALIFY row_number() OVER (PARTITION BY app ORDER BY pid DESC, run_id, node, tid) <= 2 ORDER BY app, pid DESC, run_id, node, tid",
}
