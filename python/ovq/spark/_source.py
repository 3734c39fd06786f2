"""The data source `maqao`, on Spark 4's Python API."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import pyarrow
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from .. import _labels, _native
from .._messages import Error
from .._results import Table, refusals
from ._shares import absolute, files_of, shares_of, survey

# Files for each task, and the fewest tasks: the planner does not know the cluster's size.
FILES_A_TASK = 500
FEWEST_TASKS = 8


class MaqaoSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "maqao"

    def _table(self) -> str:
        return str(self.options.get("table", "threads"))

    def schema(self) -> StructType:
        return from_arrow_schema(Table(_native.empty(self._table())).to_arrow().schema)

    def reader(self, schema: StructType) -> MaqaoReader:
        paths = json.loads(self.options.get("paths", "[]")) + [path for path in [self.options.get("path")] if path]
        if not paths:
            raise Error("no input is given", "usage", "give load() a folder of reports")
        exclude = [self.options["exclude"]] if "exclude" in self.options else []
        return MaqaoReader([absolute(path) for path in paths], exclude, self._table(), schema.fieldNames())


class MaqaoReader(DataSourceReader):
    def __init__(self, paths: list[str], exclude: list[str], table: str, columns: list[str]) -> None:
        self.paths = paths
        self.exclude = exclude
        self.table = table
        self.columns = columns

    def partitions(self) -> list[InputPartition]:
        files = files_of(self.paths, self.exclude)
        count = max(FEWEST_TASKS, len(files) // FILES_A_TASK)
        return [InputPartition(share) for share in shares_of(files, survey(files, self.exclude), count)]

    def read(self, partition: InputPartition) -> Iterator[Any]:
        rows, refused = _native.read(partition.value, self.table, _labels(None, None, None, exclude=self.exclude), None)
        for batch in pyarrow.RecordBatchReader.from_stream(Table(rows, refusals(refused))):
            yield batch.select(self.columns)
