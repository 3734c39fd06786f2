"""Spark on the lake and on reports, and the examples for clusters."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    HEAT,
    PROJECT,
    STORED,
    assert_same,
    ovq,
    recipe_for_files,
    rows,
    schema,
    stopped_writes,
    synthetic,
)
from pyspark.sql import SparkSession

from ovq import Lake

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


@pytest.mark.parametrize("table", STORED)
def test_spark_reads_every_table_with_its_types(spark, lake, table):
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


def submit(folder, *arguments, venv=sys.prefix):
    """Runs a job on two executor processes, and returns the JSON that it prints."""
    [package] = Path(venv).glob("lib/*/site-packages/pyspark")
    # The workers write below Spark's home, so it gets one of its own.
    home = folder / "spark"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(package / name)
    scala = next(package.glob("jars/scala-library-*")).name.split("-")[2][:4]
    settings = ["spark.ui.enabled=false", "spark.scheduler.minRegisteredResourcesRatio=1", "spark.cores.max=2"]
    command = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]", *(f"--conf={one}" for one in settings)]
    variables = {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": scala, "PYSPARK_PYTHON": f"{venv}/bin/python"}
    done = subprocess.run(
        [*command, *arguments], env=os.environ | variables, cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert sum("Finished task" in log.read_text() for log in home.glob("work/app-*/*/stderr")) == 2
    return json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))


def test_the_example_leaves_one_lake(tmp_path):
    reports = synthetic("experiments", 24, tmp_path / "reports")
    inputs = sorted(reports.glob("*/xp-*"))
    counts = submit(tmp_path, PROJECT / "examples/ingest_spark.py", tmp_path / "lake", *inputs, *inputs[:4])
    assert (counts["added"], counts["duplicates"]) == (24, 4)
    assert_one_whole_part(tmp_path / "lake", reports)


@pytest.mark.parametrize("version", ["4", "3.5"])
def test_executors_give_what_one_machine_does_though_a_task_fails_after_its_commit(tmp_path, version):
    reports = synthetic("experiments", 12, tmp_path / "reports")
    shutil.copytree(HEAT, reports / "whole")
    shutil.copy(next(HEAT.glob("RESULTS/*/topology.html")), reports / "a-bare-copy.html")
    (reports / "topology.html").write_text("<html>")
    venv = sys.prefix if version == "4" else os.environ["OVQ_OLD_VENV"]
    outcome = submit(tmp_path, PROJECT / "tests/engines/spark_job.py", reports, tmp_path / "lake", tmp_path, venv=venv)

    assert outcome["added"] + int((tmp_path / "failed").read_text()) == 18 > outcome["added"]
    assert outcome["refused"] == [str(reports / "topology.html")]
    ovq("ingest", reports, "--tag", "a=b", "--lake", tmp_path / "local", code=1)
    for table in STORED:
        assert rows(f"from {table}", tmp_path / "lake") == rows(f"from {table}", tmp_path / "local")
    ovq("verify", "--lake", tmp_path / "lake")
    if version == "4":
        runs = rows("from runs", tmp_path / "local")
        assert outcome["runs"] == [[run["run_id"], run["source"]] for run in runs]
        assert outcome["threads"] == sum(run["threads"] for run in runs)


def test_the_tasks_of_the_slurm_script_leave_one_lake(tmp_path):
    """Slurm itself is not run: the script gets the variables that it would set."""
    reports = synthetic("experiments", 24, tmp_path / "reports")
    command = ["bash", PROJECT / "examples/ingest.sbatch", reports, tmp_path / "lake"]
    slurm = {**os.environ, "SLURM_ARRAY_TASK_COUNT": "16", "SLURM_CPUS_PER_TASK": "1"}
    tasks = [subprocess.Popen(command, env={**slurm, "SLURM_ARRAY_TASK_ID": str(task)}) for task in range(16)]
    assert [task.wait() for task in tasks] == [0] * 16
    ovq("compact", "--lake", tmp_path / "lake")
    assert_one_whole_part(tmp_path / "lake", reports)


def test_tasks_that_are_submitted_again_keep_their_shares(tmp_path):
    reports = synthetic("texts", 64, tmp_path / "reports")
    command = ["bash", PROJECT / "examples/ingest.sbatch", reports, tmp_path / "again"]
    slurm = {**os.environ, "SLURM_ARRAY_TASK_COUNT": "2", "SLURM_ARRAY_TASK_MAX": "7", "SLURM_CPUS_PER_TASK": "1"}
    for task in (3, 7):
        subprocess.run(command, env={**slurm, "SLURM_ARRAY_TASK_ID": str(task)}, check=True)
        ovq("ingest", reports, "--shard", f"{task}/16", "--lake", tmp_path / "first")
    assert rows("from runs", tmp_path / "again") == rows("from runs", tmp_path / "first")


@pytest.mark.parametrize("tasks", [range(1, 9), range(0, 8, 2), range(5, 6)])
def test_any_range_of_tasks_reads_every_report(tmp_path, tasks):
    reports = synthetic("texts", 32, tmp_path / "reports")
    command = ["bash", PROJECT / "examples/ingest.sbatch", reports, tmp_path / "lake"]
    for task in tasks:
        array = {"ID": task, "COUNT": len(tasks), "MIN": tasks[0], "MAX": tasks[-1], "STEP": tasks.step}
        slurm = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in array.items()}
        subprocess.run(command, env={**os.environ, **slurm, "SLURM_CPUS_PER_TASK": "1"}, check=True)
    assert rows("show count()", tmp_path / "lake") == [{"count": 32}]


@pytest.mark.parametrize("folder", ["app=x", "a[1]"])
def test_the_spark_recipe_of_the_manual_holds_in_any_folder(spark, tmp_path, folder):
    lake = Lake(tmp_path / folder / "lake")
    lake.ingest(HEAT)
    frame = eval(recipe_for_files("Spark"), {"re": re, "spark": spark, "files": lake.files("runs")})
    assert [row.app for row in frame.collect()] == ["heat3d"] * 6


def test_spark_sees_one_moment_of_a_lake_that_is_being_written(spark, tmp_path):
    for lake in stopped_writes(tmp_path, every=6):
        assert spark.read.parquet(*Lake(lake).files("threads")).count() == 69
