"""Runs on a cluster: `spark_job.py REPORTS LAKE FOLDER`. Prints what came of it, as JSON."""

import json
import sys
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

import ovq.spark

reports, lake, folder = sys.argv[1:]


def fail_once_after_commit(*arguments):
    from ovq.spark._shares import ingest_share

    result = ingest_share(*arguments)
    task = pyspark.TaskContext.get()
    if task.partitionId() == 0 and task.attemptNumber() == 0:
        Path(folder, "failed").write_text(str(result[0]["added"]))
        raise RuntimeError("the executor is lost")
    return result


with SparkSession.builder.getOrCreate() as spark:
    ovq.spark.ingest_share = fail_once_after_commit
    done = ovq.spark.ingest(spark, reports, lake, tags={"a": "b"})
    outcome = {"added": done.added, "refused": [refusal.source for refusal in done.refused]}
    if pyspark.__version__ >= "4":
        ovq.spark.register(spark)
        runs = spark.read.format("maqao").option("table", "runs").load(reports)
        outcome["runs"] = sorted([run.run_id, run.source] for run in runs.collect())
        outcome["threads"] = spark.read.format("maqao").load(f"{reports}/*").count()
        try:
            spark.read.format("maqao").load(f"{reports}/missing").count()
            sys.exit("a missing path gave rows")
        except pyspark.errors.PySparkException as error:
            assert "no such file" in str(error)
print(json.dumps(outcome))
