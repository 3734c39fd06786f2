"""Reads Parquet files with whichever releases of four engines are installed: `read_all.py FILE...`.

Prints, for each file and engine, its rows and how many pass a test that statistics may decide.
"""

import json
import sys

import datafusion
import duckdb
import polars as pl
import pyarrow.parquet as pq


def counts(path):
    table = pq.read_table(path)
    name = next(field.name for field in table.schema if str(field.type) == "double")
    context = datafusion.SessionContext()
    context.register_parquet("t", path)
    where = f'WHERE "{name}" <= 20'
    statistics = pq.read_metadata(path).row_group(0).column(table.column_names.index(name)).statistics
    return {
        "pyarrow": [table.num_rows, pq.read_table(path, filters=[(name, "<=", 20)]).num_rows],
        "polars": [pl.read_parquet(path).height, pl.scan_parquet(path).filter(pl.col(name) <= 20).collect().height],
        "duckdb": [duckdb.sql(f"FROM '{path}' {test}").to_df().shape[0] for test in ("", where)],
        "datafusion": [context.sql(f"SELECT * FROM t {test}").to_arrow_table().num_rows for test in ("", where)],
        "bounds": [repr(statistics.min), repr(statistics.max)] if statistics.has_min_max else None,
    }


print(json.dumps({path: counts(path) for path in sys.argv[1:]}))
