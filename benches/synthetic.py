"""Made-up runs, the same for the same seed. Times are whole hundredths of a second."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

APPS = [f"{stem}{number}" for stem in ("heat", "lattice", "solver", "wave") for number in range(10)]
PRODUCERS = {
    "gcc": "GNU C17 13.2.0 -march=znver4 -g -O3 -fopenmp -fno-omit-frame-pointer",
    "icx": "clang based Intel(R) oneAPI DPC++/C++ Compiler 2024.0.2 -O3 -g -qopenmp",
}
# Processes and threads in each: 96 to 256 threads, 146 on average.
LAYOUTS = [(1, 96), (12, 8), (2, 56), (2, 64), (8, 16), (4, 32), (6, 24), (2, 96), (8, 24), (4, 64)]


@dataclass
class Thread:
    tid: int
    time: int
    mpi: int
    omp: int
    elapsed: int
    start: int


@dataclass
class Process:
    rank: int
    threads: list[Thread]

    @property
    def pid(self) -> int:
        return self.threads[0].tid

    @property
    def time(self) -> int:
        return max(thread.time for thread in self.threads)


@dataclass
class Run:
    app: str
    name: str
    compiler: str
    epoch: int
    wall: int
    nodes: dict[str, list[Process]]
    level: str = "O3"
    is_vectorised: bool = False

    def producer(self) -> str:
        return PRODUCERS[self.compiler].replace("-O3", f"-{self.level}")

    def processes(self) -> list[Process]:
        return [process for processes in self.nodes.values() for process in processes]

    def threads(self) -> Iterator[tuple[str, Process, Thread]]:
        for host, processes in self.nodes.items():
            for process in processes:
                for thread in process.threads:
                    yield host, process, thread

    def thread_count(self) -> int:
        return sum(len(process.threads) for process in self.processes())


def seconds(hundredths: int) -> str:
    return f"{hundredths / 100:.2f}"


def make_process(rng: random.Random, rank: int, pid: int, team: int, wall: int, load: float) -> Process:
    """A process whose main thread computes for the share `load` of the wall time."""
    threads = []
    for index in range(team):
        start = rng.randrange(5, 12) if index else 0
        useful = int(wall * load * (rng.uniform(0.86, 0.97) if index else 1))
        mpi = 0 if index else int((wall - useful) * 0.9)
        omp = int((wall - useful) * rng.uniform(0.55, 0.7)) if index else 0
        threads.append(Thread(pid + (index and 40 + index), useful + mpi + omp, mpi, omp, wall - start, start))
    return Process(rank, threads)


def make_run(seed: int, layout: tuple[int, int] | None = None, nodes: int = 1) -> Run:
    """One run of a campaign; `layout` is for each node."""
    rng = random.Random(seed)
    processes, team = layout or rng.choice(LAYOUTS)
    wall = int(1000 * 200 ** rng.random())
    first_pid, first_host = rng.randrange(100_000, 3_000_000), rng.randrange(900)
    spread = rng.uniform(0.02, 0.4)
    hosts = {
        f"cn{first_host + node:03}": [
            make_process(
                rng, node * processes + at, first_pid + at * (team + 50), team, wall, 0.98 - spread * rng.random()
            )
            for at in range(processes)
        ]
        for node in range(nodes)
    }
    return Run(rng.choice(APPS), "run_0", rng.choice(list(PRODUCERS)), 1_767_225_600 + seed * 61, wall, hosts)
