"""Generated statements and queries, each held against DuckDB."""

import math
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
import ties
from helpers import ovq, synthetic
from query_grammar import QueryGrammar
from statements import EVERYDAY, OF_THREADS, ONCE_WRONG, OVER_ROW_GROUPS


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
    command = [
        "ovq",
        *arguments,
        "--lake",
        folder / "lake",
        "--format",
        "arrow",
        "--jobs",
        str(1 + len(arguments[-1]) % 3),
    ]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode in (0, 2), f"{done.stderr}: {arguments}"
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
    """`cases` are ovq's arguments and the SQL that they mean. Counts those that DuckDB fails on, and those refused."""
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda case: ask(folder, *case[0]), cases))
    wrong, skipped, refused = [], 0, 0
    for (arguments, statement), own in zip(cases, answers, strict=True):
        try:
            theirs = cells(duck.sql(statement).to_arrow_table())
        except duckdb.Error:
            skipped += 1
            continue
        if isinstance(own, str):
            refused += 1
            wrong.append(f"{arguments[-1]}\n  {own}")
            continue
        if fault := difference(own, theirs):
            wrong.append(f"{arguments[-1]}\n  {fault}")
    assert not wrong, f"{len(wrong)} differ, such as\n" + "\n".join(sorted(wrong, key=len)[:12])
    print(f"of {len(cases)}, DuckDB failed on {skipped}, and ovq refused {refused}")
    return skipped, refused


def as_sql(statements):
    return [(["sql", text], text) for text in statements]


def test_generated_queries_give_duckdbs_answers(duck, folder):
    pairs = [QueryGrammar(seed).query() for seed in range(2000)]
    assert hold_against_duckdb(duck, folder, [(["query", query], sql) for query, sql in pairs]) == (0, 0)


def test_everyday_statements_are_answered(duck, folder):
    assert hold_against_duckdb(duck, folder, as_sql(EVERYDAY + ONCE_WRONG)) == (0, 0)


def test_several_parts_and_row_groups_give_duckdbs_answers(tmp_path):
    reports = sorted(synthetic("pages", 1600, tmp_path / "in").glob("*/*"))
    for some in (reports[:1400], reports[1400:]):
        ovq("ingest", *some, "--lake", tmp_path / "lake")
    duck = duckdb.connect()
    duck.execute(ovq("sql", "--views", "--lake", tmp_path / "lake").stdout)
    groups = f"SELECT count(DISTINCT (file_name, row_group_id)) FROM parquet_metadata('{tmp_path}/lake/threads/*')"
    assert duck.sql(groups).fetchall()[0][0] > 2
    queries = [(["query", query], sql) for query, sql in OVER_ROW_GROUPS.items()]
    assert hold_against_duckdb(duck, tmp_path, as_sql(OF_THREADS) + queries) == (0, 0)


@pytest.mark.parametrize("table", ["runs", "nodes", "processes", "threads", "functions", "thread_functions", "loops"])
def test_the_views_have_the_rows_of_ovqs_tables(lake, table):
    own = pa.ipc.open_file(subprocess.check_output(["ovq", "sql", f"FROM {table}", "--lake", lake, "-f", "arrow"]))
    own, duck = own.read_all(), duckdb.connect()
    duck.execute(ovq("sql", "--views", "--lake", lake).stdout)
    duck.register("own", own)
    exact = [f'"{field.name}"' for field in own.schema if not pa.types.is_floating(field.type)]
    names = ", ".join(f'"{name}"' for name in own.column_names)
    listed = f"SELECT {names} FROM {{}} ORDER BY {', '.join(exact)}"
    ours, theirs = (cells(duck.sql(listed.format(name) + " LIMIT 3000").to_arrow_table()) for name in ("own", table))
    assert ours
    assert difference(ours, theirs) is None
