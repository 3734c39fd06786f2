"""Spreads reports over Spark's executors: spark-submit ingest_spark.py LAKE INPUT...

Each partition runs `ovq ingest` on its share of the inputs, so every executor needs ovq on its
PATH and must see the inputs and the lake. A task that Spark runs again adds nothing twice.
"""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from pyspark.sql import SparkSession


def ingest(lake: str, inputs: Iterable[str]) -> Iterator[Counter[str]]:
    if paths := "\n".join(inputs):
        command = ["ovq", "ingest", "--files-from", "-", "--lake", lake, "--format", "json", "--quiet"]
        # A refused report gives exit code 1 and the counts; a failure gives no counts.
        done = subprocess.run(command, input=paths, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise RuntimeError(done.stderr)
        sys.stderr.write(done.stderr)
        counts = json.loads(done.stdout)
        yield Counter({name: counts[name] for name in ("added", "duplicates", "refused", "threads")})


def main(lake: str, *inputs: str) -> None:
    with SparkSession.builder.appName("ovq ingest").getOrCreate() as spark:
        partitions = spark.sparkContext.parallelize(inputs, 2 * spark.sparkContext.defaultParallelism)
        totals: Counter[str] = sum(partitions.mapPartitions(partial(ingest, lake)).collect(), Counter())
    subprocess.run(["ovq", "compact", "--lake", lake], check=True)
    print(json.dumps(totals))
    sys.exit(1 if totals["refused"] else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
