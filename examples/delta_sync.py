"""Keeps a Delta table in step with a table of a lake: python delta_sync.py LAKE DELTA_TABLE [TABLE]

New runs are added, changed ones replaced and removed ones deleted, all in one commit. When a new
release of ovq adds a column, the Delta table gains it too. Needs pyarrow, and deltalake 1.7 or later.
"""

import hashlib
import sys
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, write_deltalake

import ovq

# The Delta table's one further column. It changes with any of a run's rows.
DIGEST = "run_digest"


def rows_of(lake: ovq.Lake, table: str) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_stream(lake.table(table))


def digests_in_lake(lake: ovq.Lake, table: str) -> dict[str, str]:
    digests: dict[str, str] = {}
    for batch in rows_of(lake, table):
        for row in batch.to_pylist():
            so_far = digests.get(row["run_id"], "")
            digests[row["run_id"]] = hashlib.sha256(f"{so_far}{row}".encode()).hexdigest()
    return digests


def digests_in_delta(location: str) -> dict[str, str]:
    if not DeltaTable.is_deltatable(location):
        return {}
    runs = pa.table(DeltaTable(location).scan(columns=["run_id", DIGEST])).group_by(["run_id", DIGEST]).aggregate([])
    return dict(zip(runs["run_id"].to_pylist(), runs[DIGEST].to_pylist(), strict=True))


def sync(lake: ovq.Lake, location: str, table: str = "threads") -> int:
    """Returns how many runs were added, replaced or deleted."""
    wanted, stored = digests_in_lake(lake, table), digests_in_delta(location)
    stale = sorted(run for run in wanted | stored if wanted.get(run) != stored.get(run))
    if not stale:
        return 0
    rows, fresh = rows_of(lake, table), pa.array([run for run in stale if run in wanted], pa.string())

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in rows:
            batch = batch.filter(pc.is_in(batch["run_id"], fresh))
            yield batch.append_column(DIGEST, pa.array(map(wanted.get, batch["run_id"].to_pylist()), pa.string()))

    stream = pa.RecordBatchReader.from_batches(rows.schema.append(pa.field(DIGEST, pa.string())), batches())
    predicate = f"run_id IN ({', '.join(map(repr, stale))})" if stored else None
    write_deltalake(location, stream, mode="overwrite", predicate=predicate, schema_mode="merge")
    return len(stale)


if __name__ == "__main__":
    print(sync(ovq.Lake(sys.argv[1]), *sys.argv[2:]), "runs changed")
