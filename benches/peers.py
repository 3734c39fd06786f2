"""The scripts that ovq is measured against: `peers.py PEER FOLDER OUT.parquet`.

Each spreads the pages over a process pool and writes one Parquet file. They fill fewer columns
than ovq and check nothing, which favours them.
"""

import csv
import os
import re
import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from selectolax.lexbor import LexborHTMLParser

FIGURES = ["time_s", "elapsed_s", "active_pct", "start_delay_s", "end_gap_s", "same_cpu_s"]
COLUMNS = ["source", "node", "pid", "mpi_rank", "tid", *FIGURES]
RUN_COLUMNS = ["executable", "timestamp", "cpu_model", "compiler_flags", "wall_time_s", "cpus_used"]
PROCESS = re.compile(r"MPI # (\d+) \(PID (\d+)")
SUMMARY = re.compile(r"<strong>([^<]*)</strong></td><td[^>]*>(.*?)</td>")

Row = tuple[Any, ...]


def lexbor(path: str) -> list[Row]:
    """One call into the parser for each row, since a call for each cell is several times slower."""
    rows: list[Row] = []
    node, pid, rank = "", 0, 0
    for row in LexborHTMLParser(Path(path).read_bytes()).css("table._tree_table tr"):
        glyph, label, *cells = row.text(separator="\t").split("\t")
        if glyph == "○":
            rows.append((path, node, pid, rank, int(label[label.rindex(" ") : -1]), *map(float, cells)))
        elif process := PROCESS.match(label):
            rank, pid = int(process[1]), int(process[2])
        elif label.startswith("Node"):
            node = label[5:]
    return rows


def read_html(path: str) -> list[Row]:
    import pandas as pd

    table = pd.read_html(path, attrs={"class": "_tree_table"}, flavor="lxml")[0]
    labels = table["ID"].str
    ids = labels.extract(r"Node (.*)\+|MPI # (\d+) \(PID (\d+)").ffill()
    tids = labels.extract(r"TID (\d+)")[0].dropna()
    columns = [ids[0], ids[2].astype("Int32"), ids[1].astype("Int32"), tids.astype(int), table.iloc[:, 3:]]
    return [(path, *row) for row in pd.concat(columns, axis=1, join="inner").itertuples(index=False)]


def records(path: str) -> list[list[str]]:
    with open(path, newline="") as file:
        return list(csv.reader(file, delimiter=";"))


def experiment(path: str) -> list[Row]:
    """The page with its neighbours. index.html is searched, not parsed, as ovq does."""
    folder = os.path.dirname(path)
    shared = f"{folder}/../../shared"
    index = Path(f"{folder}/index.html").read_text()
    summary = dict(SUMMARY.findall(index, index.index("_OV_exp_summary")))
    variables = {row[0]: row[1] for row in records(f"{shared}/run_0/local_vars.csv")}
    wall = next(float(row[2]) for row in records(f"{shared}/run_0/global_metrics.csv") if row[0] == "application_time")
    cores = {(row[0], row[3]) for row in records(f"{shared}/lprof_npsu_run_0/lprof_CPUs.csv")[1:]}
    titles, *threads = records(f"{shared}/lprof_npsu_run_0/lprof_categorization.csv")
    total, mpi, omp = (titles.index(title) for title in ("#total", "MPI", "OMP"))
    threads = [row for row in threads if row[3] != "_ALL"]
    useful = {(row[1], int(row[3])): 1 - (float(row[mpi]) + float(row[omp])) / float(row[total]) for row in threads}
    facts = (
        summary["Application"],
        variables["timestamp"],
        summary["Model Name"],
        summary["Compilation Options"],
        wall,
        len(cores),
    )
    return [(*row, *facts, row[5] * useful[row[1], row[4]]) for row in lexbor(path)]


def profile(path: str) -> list[Row]:
    """The experiment, and a row for each thread and function. Loops are summed over the threads."""
    lprof = f"{os.path.dirname(path)}/../../shared/lprof_npsu_run_0"
    rows: list[Row] = []
    loops: dict[tuple[str, str], float] = {}
    for source, node, pid, _, tid, *_ in experiment(path):
        titles, *functions = records(f"{lprof}/lprof_functions_{node}_{pid}_{tid}.csv")
        time, cats = titles.index("inc_time_s"), titles.index("cats")
        for row in functions:
            seconds, shares = float(row[time]), row[cats].split(",")
            waiting = float(shares[1]) + float(shares[2]) + float(shares[3]) + float(shares[6])
            rows.append((source, node, pid, tid, row[1], row[2], seconds, seconds * waiting / 100))
        titles, *own = records(f"{lprof}/lprof_loops_{node}_{pid}_{tid}.csv")
        time = titles.index("exc_time_s")
        for row in own:
            loops[row[1], row[0]] = loops.get((row[1], row[0]), 0) + float(row[time])
    return rows


PEERS = {
    "profile": (profile, ["source", "node", "pid", "tid", "module", "function", "time_s", "wait_s"]),
    "lexbor": (lexbor, COLUMNS),
    "pandas": (read_html, COLUMNS),
    "experiment": (experiment, [*COLUMNS, *RUN_COLUMNS, "useful_s"]),
}


def read_batch(peer: str, paths: list[str]) -> pa.Table:
    read, columns = PEERS[peer]
    rows = [row for path in paths for row in read(path)]
    return pa.table([pa.array(column) for column in zip(*rows, strict=True)], names=columns)


def main(peer: str, folder: str, out: str) -> None:
    paths = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if name == "topology.html" or name.startswith("page-")
    ]
    with Pool() as pool:
        batches = pool.map(partial(read_batch, peer), [paths[at : at + 50] for at in range(0, len(paths), 50)], 1)
    table = pa.concat_tables(batches)
    pq.write_table(table, out, compression="zstd")
    print(table.num_rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
