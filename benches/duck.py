"""Runs one statement in DuckDB: `duck.py SQL`. Prints its rows, then the seconds it took."""

import sys
import time

import duckdb

if __name__ == "__main__":
    connection = duckdb.connect()
    start = time.perf_counter()
    rows = connection.sql(sys.argv[1]).fetchall()
    print(len(rows), time.perf_counter() - start)
