import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import PROJECT, SAMPLES, ovq, plain, rows, schema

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


FIGURES = {
    "one value": lambda rng: "7.25",
    "close hundredths": lambda rng: f"{rng.uniform(-3, 40):.2f}",
    "scattered hundredths": lambda rng: f"{rng.uniform(-2e7, 2e7):.2f}",
    "too many hundredths": lambda rng: f"{rng.uniform(0, 9e11):.2f}",
    "finer now and then": lambda rng: f"{rng.random():.{5 if rng.random() < 0.01 else 2}f}",
    "some missing": lambda rng: rng.choice(["", f"{rng.uniform(0, 9):.2f}"]),
    "all missing": lambda rng: "",
}


@pytest.mark.parametrize("kind", FIGURES)
def test_a_threads_figures_and_their_bounds_are_stored_as_they_were_written(tmp_path, kind):
    rng, written = random.Random(1), []
    for run, size in enumerate([1, 7, 8, 9, 600, 3001]):
        figures = [FIGURES[kind](rng) for _ in range(size)]
        lines = ["ID;Processes;Threads;Time(s);End (before process) (s)", f"Node n{run};1;{size};9;"]
        lines += [f"Process 1;;{size};9;", *(f"Thread {tid};;;9;{text}" for tid, text in enumerate(figures, 1))]
        (tmp_path / f"{run}.txt").write_text("\n".join(lines) + "\n")
        written += [float(text) if text else None for text in figures]
    ovq("ingest", *sorted(tmp_path.glob("*.txt")), "--lake", tmp_path / "first")
    ovq("ingest", tmp_path / "first", "--lake", tmp_path / "copy")
    known = [value for value in written if value is not None]
    for part in (next(tmp_path.glob(f"{lake}/threads/*")) for lake in ("first", "copy")):
        table = pq.read_table(part)
        assert table["end_gap_s"].to_pylist() == written
        assert [value for (value,) in duckdb.sql(f"SELECT end_gap_s FROM '{part}'").fetchall()] == written
        found = pq.read_metadata(part).row_group(0).column(table.column_names.index("end_gap_s")).statistics
        assert (found.min, found.max) == (min(known, default=None), max(known, default=None))
        assert found.null_count == len(written) - len(known)


def test_a_file_that_pyarrow_has_written_again_is_read_unless_its_codec_is_foreign(tmp_path):
    ovq("convert", SAMPLES, "-o", tmp_path / "all.parquet")
    table = pq.read_table(tmp_path / "all.parquet", filters=[("app", "=", "amg")])
    metadata = pq.read_metadata(tmp_path / "all.parquet").metadata
    for codec in ("snappy", "gzip", "lz4"):
        pq.write_table(table.replace_schema_metadata(metadata), tmp_path / f"{codec}.parquet", compression=codec)
    assert rows("count", tmp_path / "snappy.parquet") == [{"count": 2}]
    assert rows("sql", f"SELECT count(*) AS n FROM '{tmp_path}/gzip.parquet'", SAMPLES) == [{"n": len(table)}]
    for codec in ("gzip", "lz4"):
        assert f"compressed with {codec}" in ovq("count", tmp_path / f"{codec}.parquet", code=1).stderr


@pytest.mark.parametrize(
    ("column", "value"), [("tags", '{"n":3,"site":"x"}'), ("useful_s", float("nan")), ("processes", -1), ("nodes", 9)]
)
def test_a_file_with_values_that_no_report_gives_is_refused(tmp_path, column, value):
    ovq("convert", SAMPLES, "-o", tmp_path / "threads.parquet")
    table = pq.read_table(tmp_path / "threads.parquet")
    at, field = table.schema.get_field_index(column), table.schema.field(column)
    edited = table.set_column(at, field, pa.array([value] * len(table), field.type))
    pq.write_table(edited, tmp_path / "edited.parquet")
    refusal = ovq("ingest", tmp_path / "edited.parquet", "--lake", tmp_path / "lake", code=1).stderr
    assert f"the column {column} of run {table['run_id'][0]}" in refusal
