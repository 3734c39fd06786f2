"""Whole synthetic experiments: the page, index.html and the CSV files."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

import details
import functions
import pages
from synthetic import Run, Thread, seconds

CPU = "Synthetic 96-Core Processor"
VERSION = "2026.0.0"
# What ovq does not read of the real files, at about their size: 65 kB of index.html, and 5 kB
# of global_metrics.csv.
INDEX_BULK = '<tr><td class="_td_shift_20"><span class="tooltip-maqao">Score</span></td><td>1.00</td></tr>\n' * 700
METRICS_BULK = f'score;"{"What this metric means; at length. " * 4}";1.00;;;\n' * 32


def write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def timestamp(run: Run) -> str:
    return datetime.fromtimestamp(run.epoch, UTC).strftime("%Y-%m-%d %H:%M:%S")


def index(runs: list[Run], bulk: str) -> Iterable[str]:
    facts: dict[str, Callable[[Run], object]] = {
        "Application": lambda run: f"./bin/{run.app}",
        "Timestamp": timestamp,
        "Universal Timestamp": lambda run: run.epoch,
        "Number of processes observed": lambda run: len(run.processes()),
        "Number of threads observed": Run.thread_count,
        "Machine": lambda run: ",".join(run.nodes),
        "Model Name": lambda _: CPU,
        "Architecture": lambda _: "x86_64",
        "Micro Architecture": lambda _: "ZEN_V4",
        "Compilation Options": lambda run: f"<strong>{run.app}</strong>: {run.producer()}",
    }
    yield f"<!DOCTYPE html>\n<html><body><h3>{runs[0].app} - {timestamp(runs[0])} - MAQAO {VERSION}</h3>\n"
    times = "".join(f"<td>{seconds(run.wall)}</td>" for run in runs)
    yield f'<table id="_tab_global_metrics"><tr><td><span>Total Time (s)</span></td>{times}</tr>\n{bulk}</table>\n'
    yield '<table id="_OV_exp_summary">\n'
    if len(runs) > 1:
        yield "<tr><th></th>" + "".join(f"<th>r{number}</th>" for number in range(len(runs))) + "</tr>\n"
    for key, fact in facts.items():
        yield f"<tr><td><strong>{key}</strong></td>" + "".join(f"<td>{fact(run)}</td>" for run in runs) + "</tr>\n"
    yield "</table></body></html>\n"


def category_row(key: str, threads: list[Thread]) -> str:
    total = sum(thread.time for thread in threads) * 10_000_000
    mpi = sum(thread.mpi for thread in threads) * 10_000_000
    omp = sum(thread.omp for thread in threads) * 10_000_000
    time, elapsed = max(thread.time for thread in threads) / 100, max(thread.elapsed for thread in threads) / 100
    return f"cycles;{key};0;{time:.12f};{total - mpi - omp};0;0;0;{total};{omp};{elapsed:.12f};{mpi};0;0;\n"


def categorization(run: Run) -> Iterable[str]:
    yield "Metric;Node;Process;Thread;IO;Time (s);Exe;System;TBB;Pthread;#total;OMP;#elapsed_time;MPI;Memory;Math;\n"
    yield category_row("_ALL;_ALL;_ALL", [thread for _, _, thread in run.threads()])
    for host, processes in run.nodes.items():
        yield category_row(f"{host};_ALL;_ALL", [thread for process in processes for thread in process.threads])
        for process in processes:
            yield category_row(f"{host};{process.pid};_ALL", process.threads)
            for thread in process.threads:
                yield category_row(f"{host};{process.pid};{thread.tid}", [thread])


def checks(level: int, names: list[str], description: str) -> Iterable[str]:
    report = [{"name": f"lvl{level}_{name}", "status": "good", "desc": description} for name in names]
    yield json.dumps({"report": report}, indent=2)


def cpus(run: Run) -> Iterable[str]:
    yield "node;pid;tid;core_id;sample_count;\n"
    for core, (host, process, thread) in enumerate(run.threads()):
        yield f"{host};{process.pid};{thread.tid};{core % 256};{thread.time * 2};\n"


def write_results(folder: Path, runs: list[Run], full_size: bool) -> None:
    write(folder / "topology.html", pages.html(runs) if full_size else pages.html(runs, "</head><body>"))
    write(folder / "index.html", index(runs, INDEX_BULK if full_size else ""))
    if full_size:
        write(folder / "lstopo_threads.html", details.tree_page(map(details.rows_by_thread, runs)))
        write(folder / "lstopo_PU.html", details.tree_page(map(details.rows_by_core, runs)))
        write(folder / "env.html", details.environment(runs))


def write_experiment(folder: Path, runs: list[Run], full_size: bool = True) -> None:
    write_results(folder / "RESULTS" / f"{runs[0].app}_one_html", runs, full_size)
    write_shared(folder, runs, full_size)


def write_shared(folder: Path, runs: list[Run], full_size: bool) -> None:
    """All that an experiment of repeats has, since it has no topology page."""
    for number, run in enumerate(runs):
        own, lprof = folder / "shared" / f"run_{number}", folder / "shared" / f"lprof_npsu_run_{number}"
        variables = f"timestamp;{timestamp(run)};\nuniversal_timestamp;{run.epoch};\ncpui_model_name;{CPU};\n"
        write(own / "local_vars.csv", ["metric;value;\n", variables])
        figures = f'application_time;;{seconds(run.wall)};;;\ncompilation_flags;;"+ {run.app}: {run.producer()}";;;\n'
        write(own / "global_metrics.csv", ["metric;help;value;color;details;\n", METRICS_BULK * full_size, figures])
        config = {"executable": f"./bin/{run.app}", "run_command": "<executable>"}
        write(own / "config.json", [json.dumps({"config": config})])
        description = "What this check means; at length. " * 16 * full_size
        write(own / "summary_0.json", checks(0, ["profiled_time", "optimization_level"], description))
        write(own / "summary_1.json", checks(1, ["activity_ratio", "affinity_stability"], description * 3))
        write(lprof / "lprof_categorization.csv", categorization(run))
        write(lprof / "lprof_CPUs.csv", cpus(run))


def write_functions(folder: Path, runs: list[Run], shares: dict[str, float]) -> None:
    for number, run in enumerate(runs):
        write(folder / "shared" / f"run_{number}" / "expert_loops.csv", functions.loop_quality(run, shares))
        for name, lines in functions.files(run, shares):
            write(folder / "shared" / f"lprof_npsu_run_{number}" / name, lines)


def write_loop_pages(folder: Path, run: Run, shares: dict[str, float]) -> None:
    """MAQAO writes them for the loops that it analysed. Of these ten, about seven are hot."""
    _, process, thread = next(run.threads())
    for function in functions.functions_of(run, process, thread, shares)[:10]:
        if function.first_line:
            name = f"{run.app}_{function.first_line // 4}.html"
            write(folder / "RESULTS" / f"{run.app}_one_html" / "loops" / name, [details.LOOP_PAGE])
