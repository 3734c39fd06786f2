"""Writes a seeded campaign of synthetic reports: `campaign.py KIND COUNT FOLDER`. Prints its threads."""

import random
import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import functions
import pages
from experiments import write, write_experiment, write_functions, write_loop_pages
from mirror import write_mirror
from synthetic import Run, make_process, make_run

KINDS = """KIND is pages, topologies (each page alone in a folder), texts,
experiments, profiles (experiments with function files and loop pages),
loops (the same with 4 threads), serial (one-thread experiments), mirrors (the pages of a report alone),
large (one page of COUNT threads) or example"""


def write_report(kind: str, folder: Path, seed: int) -> int:
    run = make_run(seed, {"serial": (1, 1), "profiles": (8, 16), "loops": (2, 2)}.get(kind))
    batch = folder / f"{seed // 1000:03}"
    if kind == "pages":
        write(batch / f"page-{seed}.html", pages.html([run]))
    elif kind == "topologies":
        write(batch / f"xp-{seed}" / "topology.html", pages.html([run]))
    elif kind == "texts":
        write(batch / f"page-{seed}.txt", pages.text(run))
    elif kind == "mirrors":
        write_mirror(batch / f"xp-{seed}", run, functions.FULL)
    else:
        write_experiment(batch / f"xp-{seed}", [run], full_size=kind != "loops")
    if kind in ("profiles", "loops"):
        write_functions(batch / f"xp-{seed}", [run], functions.FULL)
    if kind == "profiles":
        write_loop_pages(batch / f"xp-{seed}", run, functions.FULL)
    return run.thread_count()


def write_large_page(folder: Path, threads: int) -> int:
    run = make_run(0, (10, 25), nodes=threads // 250)
    write(folder / "topology.html", pages.html([run]))
    return run.thread_count()


def write_example(folder: Path) -> int:
    """examples/heat3d: a strong-scaling study whose later ranks have less to do."""
    rng = random.Random(7)
    runs = []
    for nodes, processes, team, wall in [
        (1, 1, 1, 24000),
        (1, 2, 2, 6420),
        (1, 2, 4, 3610),
        (1, 4, 2, 3390),
        (2, 2, 4, 2150),
        (4, 2, 4, 1430),
    ]:
        ranks, first_pid = nodes * processes, rng.randrange(20_000, 90_000)
        loads = [0.99 - 0.06 * rank for rank in range(ranks)]
        made = [make_process(rng, rank, first_pid + 100 * rank, team, wall, load) for rank, load in enumerate(loads)]
        hosts = {f"cn{node + 1:02}": made[node * processes : (node + 1) * processes] for node in range(nodes)}
        runs.append(Run("heat3d", f"{nodes}x{ranks}x{team}", "gcc", 1_767_614_400, wall, hosts))
    write_experiment(folder, runs, full_size=False)
    write_functions(folder, runs, functions.EXAMPLE)
    return sum(run.thread_count() for run in runs)


def main(kind: str, count: int, folder: Path) -> int:
    if kind == "example":
        return write_example(folder)
    if kind == "large":
        return write_large_page(folder, count)
    if kind not in ("pages", "topologies", "texts", "experiments", "profiles", "loops", "serial", "mirrors"):
        sys.exit(KINDS)
    with Pool() as pool:
        return sum(pool.imap_unordered(partial(write_report, kind, folder), range(count), 50))


if __name__ == "__main__":
    print(main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])))
