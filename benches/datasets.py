"""The suites `datasets` and `info`."""

import shutil
from functools import partial
from pathlib import Path

from contenders import Bench, script
from measure import Result, check, in_turns, once, table

RUNS = 10_000
PARTITIONS = 1000
OPEN_FILES = 256


def scattered_lake(bench: Bench, runs: int) -> Path:
    """A lake of about 1,000 threads a run, in which the runs of 1,000 apps take turns."""
    lake, reports = bench.folder / f"scattered-{runs}{bench.lake_suffix}", bench.folder / "piece"
    if not lake.exists():
        shutil.rmtree(reports, ignore_errors=True)
        # The second piece's files are numbered from `runs` on, so each has three digits to name its app.
        script("year.py", 1, runs, reports)
        growing = lake.with_suffix(".growing")
        shutil.rmtree(growing, ignore_errors=True)
        bench.run(growing, "ingest", reports, "-q", "--path-pattern", r"(?<app>\d{3})\.txt$")
        growing.rename(lake)
        shutil.rmtree(reports)
    return lake


def check_dataset(name: str, folder: Path, threads: int) -> None:
    """Counts the rows and the partitions, and then deletes the dataset."""
    import pyarrow.parquet as pq

    check(name, sum(pq.read_metadata(file).num_rows for file in folder.glob("*/*.parquet")), threads)
    check(f"the partitions of {name}", len(list(folder.iterdir())), PARTITIONS)
    shutil.rmtree(folder)


def with_ovq(bench: Bench, lake: Path, folder: Path, threads: int) -> Result:
    limited = ["sh", "-c", f'ulimit -n {OPEN_FILES} && exec "$@"', "sh"]
    result = once([*limited, bench.ovq, "convert", str(lake), "-q", "-o", f"{folder}/", "--partition-by", "app"])
    check_dataset("ovq", folder, threads)
    return result


def with_duckdb(lake: Path, folder: Path, threads: int) -> Result:
    """DuckDB has no limit on open files, compresses less and syncs nothing, which favours it."""
    statement = f"COPY (FROM '{lake}/threads/*.parquet') TO '{folder}' (FORMAT parquet, PARTITION_BY (app))"
    result = script("duck.py", statement)
    check_dataset("DuckDB", folder, threads)
    return Result(float(result.output.split()[1]), result.mebibytes, "")


def datasets(bench: Bench) -> None:
    """DuckDB takes about 12 GB of memory here, and most of the time, so it runs only once."""
    lake, folder = scattered_lake(bench, RUNS), bench.folder / "dataset"
    shutil.rmtree(folder, ignore_errors=True)
    threads = bench.count(lake, "threads")
    name = f"`ovq convert --partition-by app`, with {OPEN_FILES} open files"
    results = in_turns(5, {name: partial(with_ovq, bench, lake, folder, threads)})
    results["DuckDB's `COPY ... PARTITION_BY`, once"] = with_duckdb(lake, folder, threads)
    table(f"{threads:,} threads into {PARTITIONS:,} partitions", results)


def info(bench: Bench) -> None:
    lakes = {
        "10,000 runs of 1,000 apps": scattered_lake(bench, RUNS),
        "20,000 runs with functions and loops": bench.lake("loops", 20_000).lake,
    }
    for title, lake in lakes.items():
        commands = {f"`{command}`": command for command in ("groupby app", "info")}
        table(title, in_turns(15, {name: partial(bench.run, lake, command) for name, command in commands.items()}))
