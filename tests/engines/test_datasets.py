"""Other engines read the datasets of `convert -o DIR/`, with their keys, and prune their partitions."""

import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from helpers import HEAT, PROJECT, SAMPLES, STORED, plain, rows, timed_report
from helpers import ovq as command
from pyspark.sql import SparkSession

import ovq

os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
ODD_VALUES = ["a/b", "a=b", "50%", "%2F", "a b", " a", "a+b", "größe", "日本", "..", "_x", "[1]", "a*", "a?#", "a\nb"]
ODD_VALUES += ["it's", '"q"', "a\\b", "{x}^", "12:30", "Main", "main", None]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("spark"))).getOrCreate() as spark:
        yield spark


def with_duckdb(folder, columns, app=None):
    condition = f"WHERE app = '{app}'" if app else ""
    names = ", ".join(f'"{name}"' for name in columns)
    return duckdb.sql(f"SELECT {names} FROM read_parquet('{folder}/**/*.parquet') {condition}").fetchall()


def with_polars(folder, columns, app=None):
    frame = pl.scan_parquet(f"{folder}/")
    return (frame.filter(pl.col("app") == app) if app else frame).select(columns).collect().rows()


def with_pyarrow(folder, columns, app=None):
    table = ds.dataset(folder, partitioning="hive").to_table(columns, filter=ds.field("app") == app if app else None)
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.fixture(params=["duckdb", "polars", "pyarrow", "spark"])
def read(request):
    def with_spark(folder, columns, app=None):
        frame = request.getfixturevalue("spark").read.parquet(str(folder))
        return (frame.where(frame.app == app) if app else frame).select(columns).collect()

    engine = {"duckdb": with_duckdb, "polars": with_polars, "pyarrow": with_pyarrow, "spark": with_spark}[request.param]
    return lambda *arguments: Counter(tuple(map(plain, row)) for row in engine(*arguments))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    lake = tmp_path_factory.mktemp("examples") / "lake"
    command("ingest", SAMPLES, "--lake", lake)
    command("ingest", HEAT, "--lake", lake, "--tag", "branch=fix/halo")
    return lake


def asked(query, lake):
    return Counter(tuple(row.values()) for row in rows(query, "--lake", lake))


@pytest.mark.parametrize("table", [*STORED, "nodes", "processes"])
def test_every_table_is_read_with_its_keys_and_added_columns(read, examples, table, tmp_path):
    options = ["--table", table, "--partition-by", "app,run_date,workers", "--with", "tag.branch"]
    command("convert", examples, "-o", f"{tmp_path}/out/", *options)
    figure = {"runs": "balance", "nodes": "node_time_s", "processes": "mpi_s", "functions": "sum_s", "loops": "sum_s"}
    columns = ["run_id", "app", "run_date", "workers", figure.get(table, "time_s")]
    expected = asked(f"from {table} show {', '.join(columns)}, tag.branch", examples)
    assert read(tmp_path / "out", [*columns, "branch"]) == expected


@pytest.fixture(scope="module")
def odd_dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    for pid, value in enumerate(ODD_VALUES, 100):
        (folder / f"{pid}.txt").write_text(timed_report("host", pid, 2))
        tags = [] if value is None else ["--tag", f"key={value}"]
        command("ingest", folder / f"{pid}.txt", "--lake", folder / "lake", *tags)
    command("convert", folder / "lake", "-o", f"{folder}/out/", "--partition-by", "tag.key")
    return folder / "out"


def test_odd_values_and_nulls_come_back_as_they_were(read, odd_dataset):
    assert read(odd_dataset, ["pid", "key"]) == Counter(enumerate(ODD_VALUES, 100))


def test_a_filter_on_a_key_opens_no_other_partition(read, examples, tmp_path):
    command("convert", examples, "-o", f"{tmp_path}/out/", "--partition-by", "app")
    # Engines take the columns from the first or the last file.
    for app in ("haccmk", "kripke"):
        (tmp_path / f"out/app={app}/ovq-00000.parquet").write_text("not Parquet")
    expected = asked("from threads where app = heat3d show run_id, tid", examples)
    assert read(tmp_path / "out", ["run_id", "tid"], "heat3d") == expected


def test_a_file_that_pyarrow_has_written_again_is_not_deleted(examples, tmp_path):
    export = ["convert", examples, "-o", f"{tmp_path}/out/", "--table", "runs", "--overwrite"]
    command(*export)
    file = tmp_path / "out/ovq-00000.parquet"
    pq.write_table(pq.read_table(file).slice(0, 1), file)
    assert "kept 1 Parquet file" in command(*export).stderr
    assert [pq.read_metadata(path).num_rows for path in sorted(file.parent.iterdir())] == [1, 11]


def test_a_folder_whose_parent_is_on_another_file_system_is_filled(examples, tmp_path):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    elsewhere = Path(f"/dev/shm/ovq-test-{os.getpid()}")
    elsewhere.mkdir()
    try:
        (tmp_path / "out").mkdir()
        (tmp_path / "out/app=amg").symlink_to(elsewhere)
        for _ in range(2):
            command("convert", examples, "-o", f"{tmp_path}/out/", "--partition-by", "app", "--overwrite")
        assert len(with_pyarrow(elsewhere, ["tid"])) == sum(asked("from threads where app = amg", examples).values())
    finally:
        shutil.rmtree(elsewhere)


def test_python_converts_with_the_same_keywords(examples, tmp_path):
    options = {"partition_by": ["app"], "with_": "tag.branch", "max_file_size": "1MB", "where": "app != amg"}
    for inputs in (examples, [SAMPLES, HEAT]):
        done = ovq.convert(inputs, f"{tmp_path}/out/", "runs", overwrite=True, **options)
        assert done == ovq.Converted(runs=9, files=4, refused=[])
    assert len(with_polars(tmp_path / "out", ["app", "branch"])) == 9

    assert ovq.convert(SAMPLES, tmp_path / "one.csv", tags={"site": "lab"}, with_=["tag.site"]).files == 1
    assert pl.read_csv(tmp_path / "one.csv", columns=["site"])["site"].to_list() == ["lab"] * 608
    with pytest.raises(ovq.Error, match="not empty"):
        ovq.convert(SAMPLES, f"{tmp_path}/out/")
    with pytest.raises(ovq.Error, match="ends in /"):
        ovq.convert(SAMPLES, tmp_path / "other", partition_by="app")


def test_the_lines_of_the_manual_give_the_mean_that_ovq_gives(examples, tmp_path, monkeypatch, spark):
    monkeypatch.chdir(tmp_path)
    command("convert", examples, "-o", "threads/", "--partition-by", "app,run_date")
    (expected,) = rows("from threads where app = amg show mean(time_s) as mean", "--lake", examples)
    manual = (PROJECT / "docs/data-lakes.md").read_text()
    blocks = re.findall(r"```python\n(import .*?)```", manual, re.DOTALL)
    assert len(blocks) == 4
    for block in blocks:
        # Spark's working folder is that in which it was started.
        names = {"spark": spark}
        exec(block.replace('parquet("threads/")', f'parquet("{tmp_path}/threads/")'), names)
        assert names["mean"] == pytest.approx(expected["mean"])
