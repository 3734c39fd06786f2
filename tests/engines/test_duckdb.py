import duckdb
import pytest
from helpers import PROJECT, STORED, assert_same, rows, schema

TYPES = {
    "boolean": "BOOLEAN",
    "int32": "INTEGER",
    "float64": "DOUBLE",
    "string": "VARCHAR",
    "date": "DATE",
    "timestamp": "TIMESTAMP WITH TIME ZONE",
}
VIEW = """
CREATE VIEW {name} AS
SELECT *, {time} / nullif(avg({time}) OVER (PARTITION BY run_id), 0) AS relative_time FROM (
    SELECT run_id, app, nodes, {keys}, {time},
        avg(time_s) FILTER (NOT is_helper) AS mean_time_s,
        CASE WHEN count(*) FILTER (NOT is_helper) > 1 THEN mean_time_s / nullif(max(time_s), 0) END AS balance
    FROM threads GROUP BY run_id, app, nodes, {keys}, {time})
"""
QUERIES = {
    "from functions where app = heat3d groupby family show sum(excess_s), count()": "SELECT family, sum(excess_s), count(*) FROM functions JOIN runs USING (run_id) WHERE app = 'heat3d' GROUP BY 1 ORDER BY 1",
    "from thread_functions groupby compiler, module show sum(wait_s), max(time_s)": "SELECT compiler, module, sum(wait_s), max(time_s) FROM thread_functions JOIN runs USING (run_id) GROUP BY 1, 2 ORDER BY 1, 2",
    "from loops groupby level show count(), median(max_s)": "SELECT level, count(*), median(max_s) FROM loops GROUP BY 1 ORDER BY 1",
    "from nodes show run_id, node, useful_s, mpi_s": "SELECT run_id, node, sum(useful_s), sum(mpi_s) FROM threads WHERE NOT is_helper GROUP BY 1, 2 ORDER BY 1, 2",
    "show count(), count(balance), count_distinct(compiler)": "SELECT count(*), count(balance), count(DISTINCT compiler) FROM runs",
    "groupby compiler show count(), sum(wait_pct)": "SELECT compiler, count(*), sum(wait_pct) FROM runs GROUP BY 1 ORDER BY 1",
    "groupby app show min(balance), max(balance), mean(workers), stddev(wall_time_s)": "SELECT app, min(balance), max(balance), avg(workers), stddev(wall_time_s) FROM runs GROUP BY 1 ORDER BY 1",
    "groupby app show median(workers), p10(balance), p90(balance), p99(balance)": "SELECT app, median(workers), quantile_cont(balance, 0.1), quantile_cont(balance, 0.9), quantile_cont(balance, 0.99) FROM runs GROUP BY 1 ORDER BY 1",
    "groupby app, processes show count() as n, median(balance) having n >= 2": "SELECT app, processes, count(*) n, median(balance) FROM runs GROUP BY 1, 2 HAVING n >= 2 ORDER BY 1, 2",
    "groupby app show arg_min(processes, wall_time_s), arg_max(run_id, useful_balance)": "SELECT app, first(processes ORDER BY wall_time_s, processes) FILTER (wall_time_s IS NOT NULL), first(run_id ORDER BY useful_balance DESC, run_id) FILTER (useful_balance IS NOT NULL) FROM runs GROUP BY 1 ORDER BY 1",
    "where balance < 0.9 show run_id, app, lost_core_h sort lost_core_h desc top 10": "SELECT run_id, app, lost_core_h FROM runs WHERE balance < 0.9 ORDER BY 3 DESC, 1 LIMIT 10",
    "show run_id, useful_balance sort useful_balance desc": "SELECT run_id, useful_balance FROM runs ORDER BY 2 DESC NULLS LAST, 1",
    "where compiler != gcc or workers = 1 show run_id": "SELECT run_id FROM runs WHERE compiler != 'gcc' OR workers = 1 ORDER BY 1",
    "where not (compiler in (gcc, aocc)) and processes not in (1, 4) show run_id": "SELECT run_id FROM runs WHERE NOT (compiler IN ('gcc', 'aocc')) AND processes NOT IN (1, 4) ORDER BY 1",
    "where app like h_a% and cpus_used is not null show run_id": "SELECT run_id FROM runs WHERE app LIKE 'h_a%' AND cpus_used IS NOT NULL ORDER BY 1",
    "show run_id, workers / (processes - 1), -max_time_s + 2 * nodes, workers % 7, round(abs(balance - 1), 4)": "SELECT run_id, workers / nullif(processes - 1, 0), -max_time_s + 2 * nodes, workers % 7, round(abs(balance - 1), 4) FROM runs ORDER BY 1",
    "groupby app show sum(lost_core_h) / count() as each, each * 60 as minutes sort minutes desc top 5": "SELECT app, sum(lost_core_h) / count(*) e, e * 60 FROM runs GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 5",
    "groupby workers > 16 as large show count(), sum(nodes > 1)": "SELECT workers > 16, count(*), count_if(nodes > 1) FROM runs GROUP BY 1 ORDER BY 1",
    "where tag.size > 9 groupby tag.branch, compiler show count()": "SELECT tags->>'branch', compiler, count(*) FROM runs WHERE (tags->>'size')::DOUBLE > 9 GROUP BY 1, 2 ORDER BY 1, 2",
    'where param."Run Directory" = . groupby param.OMP_PLACES show count()': "SELECT params->>'OMP_PLACES', count(*) FROM runs WHERE (params->>'Run Directory') = '.' GROUP BY 1 ORDER BY 1",
    "where run_date >= 2025-01-01 and started_at < 2026-01-01T00:20 groupby run_date show max(started_at)": "SELECT run_date, max(started_at AT TIME ZONE 'UTC') FROM runs WHERE run_date >= '2025-01-01' AND started_at < '2026-01-01 00:20:00+00' GROUP BY 1 ORDER BY 1",
    "from nodes where nodes > 1 groupby node show count(), median(relative_time) as slow": "SELECT node, count(*), median(relative_time) FROM nodes WHERE nodes > 1 GROUP BY 1 ORDER BY 1",
    "from nodes show run_id, node, mean_time_s, balance, relative_time": "SELECT run_id, node, mean_time_s, balance, relative_time FROM nodes ORDER BY 1, 2",
    "from processes show run_id, node, pid, mpi_rank, mean_time_s, balance, relative_time": "SELECT run_id, node, pid, mpi_rank, mean_time_s, balance, relative_time FROM processes ORDER BY 1, 2, 3",
    "from processes where mpi_rank = 0 groupby app show mean(relative_time), p90(balance)": "SELECT app, avg(relative_time), quantile_cont(balance, 0.9) FROM processes WHERE mpi_rank = 0 GROUP BY 1 ORDER BY 1",
    "from threads groupby app": "SELECT app, count(*), avg(time_s), min(time_s), max(time_s), avg(useful_s) FROM threads GROUP BY 1 ORDER BY 1",
    "from threads groupby compiler, is_main show median(time_s), p99(useful_s), stddev(mpi_s), count_distinct(mpi_rank)": "SELECT compiler, is_main, median(time_s), quantile_cont(useful_s, 0.99), stddev(mpi_s), count(DISTINCT mpi_rank) FROM threads GROUP BY 1, 2 ORDER BY 1, 2",
    "from threads groupby compiler show arg_max(tid, time_s), sum(tid)": "SELECT compiler, first(tid ORDER BY time_s DESC, tid), sum(tid) FROM threads GROUP BY 1 ORDER BY 1",
    "from threads show p10(time_s), median(time_s), count_distinct(app), arg_min(node, active_pct), sum(is_helper)": "SELECT quantile_cont(time_s, 0.1), median(time_s), count(DISTINCT app), first(node ORDER BY active_pct, node), count_if(is_helper) FROM threads",
    "from threads where tid < 0 show count(), median(time_s), count_distinct(app), arg_max(tid, time_s)": "SELECT 0, NULL, 0, NULL",
    "from threads show run_id, tid sort mpi_rank desc top 9000": "SELECT run_id, tid FROM threads ORDER BY mpi_rank DESC, run_id, node, pid, tid LIMIT 9000",
    "from threads where not is_main and tag.branch = main show run_id, tid, time_s sort time_s desc top 20": "SELECT run_id, tid, time_s FROM threads WHERE NOT is_main AND (tags->>'branch') = 'main' ORDER BY 3 DESC, run_id, node, pid, tid LIMIT 20",
}


@pytest.fixture(scope="module")
def duck(lake):
    duck = duckdb.connect(config={"autoinstall_known_extensions": False})
    for table in STORED:
        duck.sql(f"CREATE VIEW {table} AS FROM '{lake}/{table}/*.parquet'")
    duck.sql(VIEW.format(name="nodes", keys="node", time="node_time_s"))
    duck.sql(VIEW.format(name="processes", keys="node, pid, mpi_rank", time="process_time_s"))
    return duck


@pytest.mark.parametrize("table", STORED)
def test_every_table_has_its_types(duck, table):
    described = [(name, kind) for name, kind, *_ in duck.sql(f"DESCRIBE {table}").fetchall()]
    assert described == [(name, TYPES[kind]) for name, kind in schema(table).items()]


@pytest.mark.parametrize("query", QUERIES)
def test_a_query_gives_the_rows_of_its_sql(duck, lake, query):
    assert_same(rows(query, "--lake", lake), duck.sql(QUERIES[query]).fetchall())


def test_ovq_sql_gives_the_same_rows(duck, lake):
    statement = "SELECT app, count(*) AS n, avg(time_s) AS t FROM threads WHERE NOT is_helper GROUP BY app ORDER BY app"
    assert_same(rows("sql", statement, "--lake", lake), duck.sql(statement).fetchall())


def test_the_example_reproduces_groupby_app(duck, lake):
    script = (PROJECT / "examples/groupby_app.sql").read_text()
    # Sums in another order can break a tie the other way.
    assert_same(
        sorted(rows("groupby app", "--lake", lake), key=lambda row: row["app"]), sorted(duck.sql(script).fetchall())
    )
