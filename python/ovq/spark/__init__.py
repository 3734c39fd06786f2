"""Reports read on Spark's executors, which need ovq installed and must see the same files or bucket.

The reports are read twice: first only their pages, for the ids of their runs, so that all copies
of a run can go to one task. That task then chooses among them as a single machine would.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from .. import Error, Ingested, _labels, _listed, _native, _Path, _Paths
from .._results import refusals
from ._shares import Share, TaskResult, absolute, files_of, ingest_share, shares_of, survey

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["ingest", "register"]


def register(spark: SparkSession) -> None:
    """Adds `spark.read.format("maqao")`, with the options `table` and `exclude`. Needs Spark 4."""
    from ._source import MaqaoSource

    spark.dataSource.register(MaqaoSource)


def ingest(
    spark: SparkSession,
    inputs: _Paths,
    lake: _Path,
    *,
    app: str | None = None,
    tags: Mapping[str, object] | None = None,
    path_pattern: str | None = None,
    env: str | Iterable[str] = (),
    figure: Mapping[str, str] | None = None,
    exclude: str | Iterable[str] = (),
    config: _Path | None = None,
    functions: bool = True,
) -> Ingested:
    """Fills a lake, in a folder or on S3, from the executors.

    A task that Spark runs again adds nothing twice, and counts its runs as duplicates.
    """
    if type(spark).__module__.startswith("pyspark.sql.connect"):
        message = "ovq.spark.ingest needs a SparkContext, which Spark Connect lacks"
        raise Error(message, "usage", "use a classic session, or `ovq ingest --shard`")
    context = spark.sparkContext
    tasks = 2 * context.defaultParallelism
    location = absolute(os.fspath(lake))
    # Fails here, and not in every task, if the place is no lake.
    _native.Lake(location)
    labels = _labels(app, tags, path_pattern, env, figure, exclude, config)
    if labels["config"] is not None:
        _, exclude_of_file = _native.read_config(labels["config"])
        labels["exclude"] = labels["exclude"] or exclude_of_file
    files = files_of(_listed(inputs), labels["exclude"])
    surveyed = context.parallelize(files, tasks).mapPartitions(partial(survey, exclude=labels["exclude"])).collect()
    shares: list[Share] = shares_of(files, surveyed, tasks)
    task = partial(ingest_share, location, labels, functions)
    return _total(context.parallelize(shares, len(shares)).map(task).collect())


def _total(results: Iterable[TaskResult]) -> Ingested:
    from .._messages import warn

    counts: Counter[str] = Counter()
    refused = []
    for task_counts, task_refused, task_warnings in results:
        counts.update(task_counts)
        refused += task_refused
        for message in task_warnings:
            warn(message)
    return Ingested(**counts, refused=refusals(sorted(refused, key=str)))
