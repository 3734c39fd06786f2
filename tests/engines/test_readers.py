"""Every file opens in releases of polars, DataFusion, DuckDB and pyarrow from 2024, and in the newest."""

import json
import os
import subprocess
import sys

import pytest
from helpers import HEAT, PROJECT, STORED, ovq, rows

ENGINES = ["pyarrow", "polars", "duckdb", "datafusion"]


@pytest.fixture(params=["old", "new"])
def read_all(request):
    python = f"{os.environ['OVQ_OLD_VENV']}/bin/python" if request.param == "old" else sys.executable
    command = [python, PROJECT / "tests/engines/read_all.py"]
    return lambda *files: list(json.loads(subprocess.check_output([*command, *files])).values())


def test_every_table_and_every_output_is_read(read_all, tmp_path):
    ovq("ingest", HEAT, "--lake", tmp_path / "lake")
    for table in STORED:
        ovq("convert", HEAT, "--table", table, "-o", tmp_path / f"{table}.parquet")
        ovq("sql", f"FROM {table}", HEAT, "-o", tmp_path / "result.parquet")
        files = [*tmp_path.glob(f"lake/{table}/*"), tmp_path / f"{table}.parquet", tmp_path / "result.parquet"]
        own = rows("sql", f"FROM {table}", HEAT)
        name = next(name for name, value in own[-1].items() if isinstance(value, float))
        values = [row[name] for row in own]
        for found in read_all(*files):
            assert [found[engine] for engine in ENGINES] == [[len(own), sum(value <= 20 for value in values)]] * 4
            assert [float(bound) for bound in found["bounds"]] == [min(values), max(values)]


def test_statistics_are_right_for_nan_and_both_zeros(read_all, tmp_path):
    for name, values in [("nan", "(0e0 / 0), (5e0), (30e0)"), ("zero", "(0e0)")]:
        ovq("sql", f"FROM (VALUES {values}) AS t(x)", HEAT, "-o", tmp_path / f"{name}.parquet")
    nan, zero = read_all(tmp_path / "nan.parquet", tmp_path / "zero.parquet")
    assert (nan["bounds"], nan["duckdb"]) == (None, [3, 1])
    assert zero["bounds"] == ["-0.0", "0.0"]
