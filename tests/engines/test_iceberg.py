"""A lake's files in an Iceberg table, which skips files by the bounds in their footers."""

from pathlib import Path

import pyarrow.parquet as pq
from helpers import rows
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import EqualTo


def test_a_filter_on_long_text_finds_every_row(lake, tmp_path):
    catalog = SqlCatalog("local", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=tmp_path.as_uri())
    catalog.create_namespace("ovq")
    files = sorted(Path(lake, "threads").iterdir())
    table = catalog.create_table("ovq.threads", pq.read_schema(files[0]))
    table.add_files([file.as_uri() for file in files])
    for column in ("source", "compiler_flags"):
        counts = rows(f"from threads where {column} is not null count by {column}", "--lake", lake)
        longest = max(counts, key=lambda row: len(row[column]))
        assert len(longest[column]) > 64
        assert len(table.scan(EqualTo(column, longest[column])).to_arrow()) == longest["count"]
