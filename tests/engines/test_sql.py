"""Generated statements and queries, each held against DuckDB."""

import math
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
import ties
from grammar import Grammar
from helpers import ovq
from query_grammar import QueryGrammar


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ties")


@pytest.fixture(scope="module")
def duck(folder):
    return ties.write(folder)


def cells(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def ask(folder, *arguments):
    """The rows, or the message of a refusal."""
    command = ["ovq", *arguments, "--lake", folder / "lake", "--format", "arrow", "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in (0, 2), f"{arguments}: {done.stderr}"
    return done.stderr.decode() if done.returncode else cells(pa.ipc.open_file(done.stdout).read_all())


def are_equal(own, other):
    if isinstance(own, float | int) and isinstance(other, float | int | Decimal):
        return math.isclose(own, other, rel_tol=1e-9, abs_tol=1e-9) or (math.isnan(own) and math.isnan(other))
    if isinstance(own, datetime) and isinstance(other, datetime):
        return own.replace(tzinfo=None) == other.replace(tzinfo=None)
    return own == other and isinstance(own, date) == isinstance(other, date)


def difference(own, other):
    if len(own) != len(other):
        return f"{len(own)} rows, not {len(other)}"
    for at, (row, theirs) in enumerate(zip(own, other, strict=True)):
        if len(row) != len(theirs) or not all(map(are_equal, row, theirs)):
            return f"row {at} is {row}, not {theirs}"
    return None


def hold_against_duckdb(duck, folder, cases):
    """`cases` are ovq's arguments and the SQL that they mean. Returns the share that was answered."""
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda case: ask(folder, *case[0]), cases))
    wrong, answered = [], 0
    for (arguments, statement), own in zip(cases, answers, strict=True):
        try:
            theirs = cells(duck.sql(statement).to_arrow_table())
        except duckdb.Error:
            continue
        if isinstance(own, str):
            if "in DuckDB: " not in own:
                wrong.append(f"{arguments[-1]}\n  {own}")
            continue
        answered += 1
        if fault := difference(own, theirs):
            wrong.append(f"{arguments[-1]}\n  {fault}")
    assert not wrong, f"{len(wrong)} differ, such as\n" + "\n".join(sorted(wrong, key=len)[:12])
    return answered / len(cases)


def test_generated_statements_give_duckdbs_answers(duck, folder):
    statements = [Grammar(seed, folder).statement() for seed in range(4000)]
    assert hold_against_duckdb(duck, folder, [(["sql", text], text) for text in statements]) > 0.9


def test_generated_queries_give_duckdbs_answers(duck, folder):
    pairs = [QueryGrammar(seed).query() for seed in range(2000)]
    assert hold_against_duckdb(duck, folder, [(["query", query], sql) for query, sql in pairs]) > 0.99


def test_everyday_statements_are_answered(duck, folder):
    statements = [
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
    assert hold_against_duckdb(duck, folder, [(["sql", text], text) for text in statements]) == 1


@pytest.mark.parametrize("table", ["runs", "nodes", "processes", "functions"])
def test_a_refusal_gives_a_line_that_duckdb_runs(lake, table):
    refusal = ovq("sql", f"SELECT app, count(*) FROM {table} GROUP BY ROLLUP (app)", "--lake", lake, code=2).stderr
    script = re.search(r'duckdb -c "(.*)"', refusal)[1]
    total = ovq("sql", f"SELECT count(*) FROM {table}", "--lake", lake, "--format", "csv").stdout.split()[1]
    assert (None, int(total)) in duckdb.connect().execute(script).fetchall()
