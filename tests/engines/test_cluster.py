"""Spark on the lake, and the two examples that ingest from many machines."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest
from helpers import PROJECT, assert_same, ovq, rows, schema, synthetic
from pyspark.sql import SparkSession

TYPES = {
    "boolean": "boolean",
    "int32": "int",
    "float64": "double",
    "string": "string",
    "date": "date",
    "timestamp": "timestamp",
}
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("spark"))).getOrCreate() as spark:
        yield spark


@pytest.mark.parametrize("table", ["runs", "threads"])
def test_spark_reads_both_tables_with_their_types(spark, lake, table):
    frame = spark.read.parquet(str(lake / table))
    assert frame.dtypes == [(name, TYPES[kind]) for name, kind in schema(table).items()]
    assert len(frame.collect()) == rows(f"from {table} show count()", "--lake", lake)[0]["count"]


def test_the_spark_example_reproduces_groupby_app(spark, lake):
    groupby_app = runpy.run_path(str(PROJECT / "examples/groupby_app_spark.py"))["groupby_app"]
    assert_same(
        sorted(rows("groupby app", "--lake", lake), key=lambda row: row["app"]),
        sorted(groupby_app(spark, str(lake)).collect()),
    )


def assert_one_whole_part(lake, reports):
    assert rows("from runs", "--lake", lake) == rows("from runs", reports)
    assert "in 1 part" in ovq("verify", "--lake", lake).stdout


def test_two_executors_leave_one_lake(tmp_path):
    reports = synthetic("experiments", 24, tmp_path / "reports")
    # The workers write below Spark's home, so it gets one of its own.
    home = tmp_path / "spark"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    settings = ["spark.ui.enabled=false", "spark.scheduler.minRegisteredResourcesRatio=1", "spark.cores.max=2"]
    command = [
        home / "bin/spark-submit",
        "--master",
        "local-cluster[2,1,1024]",
        *(f"--conf={setting}" for setting in settings),
    ]
    inputs = sorted(reports.glob("*/xp-*"))
    command += [PROJECT / "examples/ingest_spark.py", tmp_path / "lake", *inputs, *inputs[:4]]
    environment = {**os.environ, "SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13"}
    done = subprocess.run(
        command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == 0, done.stderr[-3000:]
    counts = json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))
    assert (counts["added"], counts["duplicates"]) == (24, 4)
    assert sum("Finished task" in log.read_text() for log in home.glob("work/app-*/*/stderr")) == 2
    assert_one_whole_part(tmp_path / "lake", reports)


def test_the_tasks_of_the_slurm_script_leave_one_lake(tmp_path):
    """Slurm itself is not run: the script gets the variables that it would set."""
    reports = synthetic("experiments", 24, tmp_path / "reports")
    command = ["bash", PROJECT / "examples/ingest.sbatch", reports, tmp_path / "lake"]
    slurm = {**os.environ, "SLURM_ARRAY_TASK_COUNT": "16", "SLURM_CPUS_PER_TASK": "1"}
    tasks = [subprocess.Popen(command, env={**slurm, "SLURM_ARRAY_TASK_ID": str(task)}) for task in range(16)]
    assert [task.wait() for task in tasks] == [0] * 16
    ovq("compact", "--lake", tmp_path / "lake")
    assert_one_whole_part(tmp_path / "lake", reports)
