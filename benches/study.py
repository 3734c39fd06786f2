"""Writes examples/wave: a synthetic optimisation study of one OpenMP code, an archive for each step."""

import gzip
import random
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import functions
from experiments import write_functions, write_shared
from synthetic import Process, Run, Thread

DAY = 86_400
FIRST_DAY = 1_767_614_400
THREADS = 8
REPEATS = 6


@dataclass
class Build:
    compiler: str
    level: str
    # Each thread's seconds in the parallel functions, and the main thread's seconds alone.
    parallel_s: float
    serial_s: float
    is_vectorised: bool = False


TUNED = Build("gcc", "O3", 1290, 40, is_vectorised=True)
STEPS = {
    "before": [Build("gcc", "O3", 2100, 620)],
    "after": [TUNED],
    "builds": [Build("gcc", "O2", 1560, 45), Build("icx", "O3", 1300, 38, True), Build("icx", "O2", 1440, 41, True)],
}


def run_of(rng: random.Random, build: Build, epoch: int, host: str = "cn01", slowdown: float = 1.0) -> Run:
    noise, pid = 100 * slowdown * rng.gauss(1, 0.012), rng.randrange(20_000, 90_000)
    parallel, serial = int(build.parallel_s * noise), int(build.serial_s * noise)
    wall = parallel + serial
    threads = [Thread(pid, wall, 0, 0, wall, 0)]
    for index in range(1, THREADS):
        useful = int(parallel * rng.uniform(0.985, 1))
        threads.append(Thread(pid + index, wall, 0, wall - useful, wall, 0))
    nodes = {host: [Process(0, threads)]}
    return Run("wave", "run_0", build.compiler, epoch, wall + 12, nodes, build.level, build.is_vectorised)


def pack(folder: Path, archive: Path) -> None:
    """The same bytes on any day and machine."""
    with gzip.GzipFile(archive, "wb", mtime=0) as zipped, tarfile.open(fileobj=zipped, mode="w") as tar:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            member = tarfile.TarInfo(str(path.relative_to(folder)))
            member.size = path.stat().st_size
            with path.open("rb") as content:
                tar.addfile(member, content)


def main(target: Path) -> None:
    rng = random.Random(3)
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for day, (step, builds) in enumerate(STEPS.items()):
            for build in builds:
                folder = Path(scratch, step, f"{build.compiler}-{build.level}")
                runs = [run_of(rng, build, FIRST_DAY + day * DAY) for _ in range(REPEATS)]
                write_shared(folder, runs, full_size=False)
                write_functions(folder, runs, functions.EXAMPLE)
        # The scheduler gives each night another node, and the last four nights are slower.
        for night in range(20):
            slowdown = 1.14 if night >= 16 else 1.0
            run = run_of(rng, TUNED, FIRST_DAY + (7 + night) * DAY, f"cn{night + 10}", slowdown)
            write_shared(Path(scratch, "nightly", f"night-{night + 1:02}"), [run], full_size=False)
        for folder in Path(scratch).iterdir():
            pack(folder, target / f"{folder.name}.tar.gz")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
