"""Spreads reports over Spark's executors: spark-submit ingest_spark.py LAKE INPUT...

Every executor needs the ovq wheel, and must see the inputs and the lake. A task that Spark runs
again adds nothing twice.
"""

import json
import sys

from pyspark.sql import SparkSession

import ovq
import ovq.spark


def main(lake: str, *inputs: str) -> None:
    with SparkSession.builder.appName("ovq ingest").getOrCreate() as spark:
        done = ovq.spark.ingest(spark, inputs, lake)
    if done.added:
        ovq.Lake(lake).compact()
    for refusal in done.refused:
        print(f"error: {refusal}", file=sys.stderr)
    counts = {"added": done.added, "duplicates": done.duplicates, "refused": len(done.refused), "threads": done.threads}
    print(json.dumps({name: count for name, count in counts.items() if count}))
    sys.exit(1 if done.refused else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
