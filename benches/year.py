"""Writes one piece of a centre's year as text reports: `year.py PIECE RUNS FOLDER`. Prints its threads.

A run has 4, 8 or 12 nodes of 128 threads. Making each thread anew would take longer than all that is
measured, so a run draws its nodes from a stock of 50 for its app, which is new in each piece.
"""

import random
import sys
from pathlib import Path

import pages
from experiments import write
from synthetic import APPS, Run, make_process

NODES, PROCESSES, TEAM, STOCK = 8, 8, 16, 50
BUILDS = ["gcc_1", "gcc_2", "icx_1", "icx_2"]
FIRST_EPOCH, SECONDS_APART = 1_767_225_600, 315


def node_lines(rng: random.Random, app: str, wall: int) -> str:
    """The rows of a node called HOST, whose ranks begin with RANK."""
    first_pid = rng.randrange(100_000, 3_000_000)
    made = [make_process(rng, at, first_pid + 70 * at, TEAM, wall, rng.uniform(0.7, 0.98)) for at in range(PROCESSES)]
    text = "".join(list(pages.text(Run(app, "run_0", "gcc", 0, wall, {"HOST": made})))[3:])
    return text.replace("MPI # ", "MPI # RANK").replace("OMP # ", "OMP # RANK")


def main(piece: int, count: int, folder: Path) -> int:
    rng, threads = random.Random(piece), 0
    walls = {app: int(30_000 * 1.1**at * rng.gauss(1, 0.02)) for at, app in enumerate(APPS)}
    stock = {app: [node_lines(rng, app, wall) for _ in range(STOCK)] for app, wall in walls.items()}
    for number in range(piece * count, (piece + 1) * count):
        app, nodes = rng.choice(APPS), rng.choice([NODES // 2, NODES, NODES + NODES // 2])
        directory = f"/qaas/{app}/run/oneview_runs/compilers/{rng.choice(BUILDS)}"
        lines = [
            f"OV - {app} - Topology\nRun Command: <executable>",
            f"Run Directory: {directory}/oneview_run_{FIRST_EPOCH + SECONDS_APART * number}\n",
            "\t".join(pages.TITLES) + "\n",
        ]
        for at, host in enumerate(sorted(rng.sample(range(900), nodes))):
            lines.append(rng.choice(stock[app]).replace("HOST", f"cn{host:03}").replace("RANK", str(at or "")))
        write(folder / f"{number}.txt", lines)
        threads += nodes * PROCESSES * TEAM
    return threads


if __name__ == "__main__":
    print(main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])))
