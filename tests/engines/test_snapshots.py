"""Other engines read one moment of a live lake, and a Delta table follows it."""

import glob
import runpy
import shutil

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from helpers import HEAT, PROJECT, SAMPLES, recipe_for_files, stopped_writes
from helpers import ovq as command

import ovq

ROWS = {"runs": 6, "threads": 69, "functions": 34, "thread_functions": 296, "loops": 23}


def files_unless_refused(lake, table):
    """A part's `runs` file is published last, and until then there is no path to give."""
    try:
        return ovq.Lake(lake).files(table)
    except ovq.Error as error:
        assert table == "runs" and "a write is unfinished" in str(error)
        return None


def test_each_engine_sees_every_row_once_at_each_step_of_a_write(tmp_path):
    for lake in stopped_writes(tmp_path):
        views = duckdb.connect()
        views.execute(command("sql", "--views", "--lake", lake).stdout)
        for table, count in ROWS.items():
            assert views.sql(f"SELECT count(*) FROM {table}").fetchall() == [(count,)]
            if (files := files_unless_refused(lake, table)) is not None:
                assert pq.read_table(files).num_rows == pl.scan_parquet(files).collect().height == count


def test_files_of_a_moment_that_has_passed_fail_to_read(tmp_path):
    lake = ovq.Lake(tmp_path)
    lake.ingest(HEAT)
    files = lake.files("threads")
    lake.remove("workers = 4")
    with pytest.raises(FileNotFoundError):
        pq.read_table(files)


def test_a_lake_that_needs_an_upgrade_gives_no_files(tmp_path):
    shutil.copytree(PROJECT / "tests/fixtures/lake-format-3", tmp_path / "lake")
    with pytest.raises(ovq.Error, match="upgrade"):
        ovq.Lake(tmp_path / "lake").files("runs")


@pytest.mark.parametrize("table", ["threads", "runs", "loops"])
def test_a_delta_table_follows_the_lake(tmp_path, table):
    sync = runpy.run_path(str(PROJECT / "examples/delta_sync.py"))["sync"]
    lake, delta = ovq.Lake(tmp_path / "lake"), str(tmp_path / "delta")
    for change in [
        lambda: lake.ingest(HEAT),
        lambda: lake.ingest([SAMPLES, PROJECT / "examples/mirror"]),
        lambda: lake.label("app in (amg, halo)", tags={"site": "lab"}),
        lambda: lake.remove("workers = 4"),
    ]:
        change()
        sync(lake, delta, table)
        copied = pa.table(DeltaTable(delta).scan()).drop_columns("run_digest")
        assert sorted(copied.to_pylist(), key=str) == sorted(lake.table(table).to_arrow().to_pylist(), key=str)
        version = DeltaTable(delta).version()
        lake.compact()
        assert (sync(lake, delta, table), DeltaTable(delta).version()) == (0, version)


def test_a_delta_table_gains_the_new_columns_of_the_lake(tmp_path):
    sync = runpy.run_path(str(PROJECT / "examples/delta_sync.py"))["sync"]
    lake, delta = ovq.Lake(tmp_path / "lake"), str(tmp_path / "delta")
    lake.ingest(HEAT)
    runs = lake.table("runs").to_arrow()
    older = runs.drop_columns("cores_used").append_column("run_digest", [["old"] * len(runs)])
    write_deltalake(delta, older)
    assert sync(lake, delta, "runs") == len(runs)
    copied = pa.table(DeltaTable(delta).scan()).select(runs.column_names)
    assert sorted(copied.to_pylist(), key=str) == sorted(runs.to_pylist(), key=str)


@pytest.mark.parametrize("folder", ["app=x", "a[1]", "a*"])
@pytest.mark.parametrize("engine", ["pyarrow", "polars", "DuckDB"])
def test_the_recipes_of_the_manual_hold_in_any_folder(tmp_path, folder, engine):
    for decoy in ["a1", "ab"]:
        ovq.Lake(tmp_path / decoy / "lake").ingest(SAMPLES)
    lake = ovq.Lake(tmp_path / folder / "lake")
    lake.ingest(HEAT)
    names = {"duckdb": duckdb, "glob": glob, "polars": pl, "pyarrow": pa, "files": lake.files("runs")}
    rows = eval(recipe_for_files(engine), names)
    table = pa.table(rows.collect() if engine == "polars" else rows)
    assert table["app"].to_pylist() == ["heat3d"] * 6
