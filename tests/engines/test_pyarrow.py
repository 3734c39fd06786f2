import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import PROJECT, ovq, plain, rows, schema

TYPES = {
    "boolean": pa.bool_(),
    "int32": pa.int32(),
    "float64": pa.float64(),
    "string": pa.string(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}


@pytest.mark.parametrize(("table", "key"), [("runs", ["run_id"]), ("threads", ["run_id", "node", "pid", "tid"])])
def test_both_tables_have_their_types_and_every_value(lake, table, key):
    read = pq.read_table(lake / table)
    assert read.schema == pa.schema([(name, TYPES[kind]) for name, kind in schema(table).items()])
    theirs = read.sort_by([(name, "ascending") for name in key]).to_pylist()
    assert [{name: plain(value) for name, value in row.items()} for row in theirs] == rows(
        f"from {table}", "--lake", lake
    )


def test_converted_files_are_the_same_table(tmp_path):
    for name in ("out.parquet", "out.arrow"):
        ovq("convert", PROJECT / "examples/reports", PROJECT / "examples/heat3d", "-o", tmp_path / name)
    table = pq.read_table(tmp_path / "out.parquet")
    assert table.num_rows == 677
    assert table.equals(pa.ipc.open_file(tmp_path / "out.arrow").read_all())
