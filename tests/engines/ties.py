"""A small lake and a user's table, both full of nulls and ties. Figures are quarters, so sums are exact."""

import random
from datetime import date, datetime, timedelta

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from helpers import ovq

TITLES = "ID\tObserved Processes\tObserved Threads\tTime(s)"


def report(rng, number):
    """Text with or without ranks and a wall time, and with a QaaS directory that gives a compiler and a date."""
    has_ranks, wall = rng.random() < 0.7, rng.choice([None, 10, 10, 12.5, 40])
    teams = [
        [rng.choice([0.25, 1, 2.5, 2.5, 10]) for _ in range(rng.choice([1, 2, 2]))] for _ in range(rng.randint(1, 3))
    ]
    epoch = 1_766_966_400 + rng.randrange(8) * 600_000
    qaas = f"/q/{rng.choice('xya')}/run/oneview_runs/c/{rng.choice(['gcc', 'icx', 'orig'])}/oneview_run_{epoch}"
    lines = [f"OV - {rng.choice('xya')} - Topology", f"Run Directory: {rng.choice([qaas, qaas, '.'])}"]
    lines.append(TITLES + ("\tElapsed Time (s)" if wall else ""))
    lines.append(f"Node n{rng.randint(1, 2)}\t{len(teams)}\t{sum(map(len, teams))}\t{max(map(max, teams)):.2f}")
    for rank, team in enumerate(teams):
        pid = 1000 * (number + 1) + 10 * rank
        lines.append(
            f"{f'MPI # {rank} (PID {pid})' if has_ranks else f'Process {pid}'}\t\t{len(team)}\t{max(team):.2f}"
        )
        for at, time in enumerate(team):
            label = f"MPI # {rank} - OMP # {rank}.{at} (TID {pid + at})" if has_ranks else f"Thread {pid + at}"
            lines.append(f"{label}\t\t\t{time:.2f}" + (f"\t{wall:.2f}" if wall else ""))
    return "\n".join(lines) + "\n"


def jobs(rng):
    choices = {
        "n": [0, 1, 2, 2, 4, -7],
        "x": [0.0, 0.5, 2.5, 2.5, -2.5, 10.0],
        "word": ["a", "x", "a b", "É b", "4", "n1"],
        "flag": [True, False],
        "day": [date(2026, 1, 31) + timedelta(days) for days in (-33, 0, 0, 1, 29)],
        "moment": [datetime(2026, 1, 31, 12, 30) + timedelta(hours=hours) for hours in (-800, 0, 0, 11.5)],
    }
    columns = {name: [rng.choice([*values, None]) for _ in range(16)] for name, values in choices.items()}
    return pa.table({"job": range(16), **columns})


def write(folder):
    """Writes the lake, in three parts, and jobs.parquet and jobs.csv. Returns DuckDB on the lake."""
    rng = random.Random(5)
    for part in range(3):
        (folder / f"part{part}").mkdir()
        for number in range(6 * part, 6 * part + 6):
            (folder / f"part{part}/{number}.txt").write_text(report(rng, number))
        tags = ["--tag", f"size={4 * part}"] if part else []
        ovq("ingest", folder / f"part{part}", "--lake", folder / "lake", *tags)
    table = jobs(rng)
    pq.write_table(table, folder / "jobs.parquet", row_group_size=5)
    pyarrow.csv.write_csv(table, folder / "jobs.csv")
    duck = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    duck.sql("SET TimeZone = 'UTC'")
    for name in ("runs", "threads"):
        duck.sql(f"CREATE TABLE {name} AS FROM '{folder}/lake/{name}/*.parquet'")
    return duck
