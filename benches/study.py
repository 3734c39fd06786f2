"""Writes the synthetic examples wave (an optimisation study), mirror and qaas: `study.py EXAMPLES`."""

import gzip
import random
import sys
import tarfile
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import functions
from experiments import write, write_functions, write_shared
from mirror import write_mirror
from synthetic import Process, Run, Thread, make_process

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


def write_study(target: Path) -> None:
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


def write_published_report(folder: Path) -> None:
    rng, wall = random.Random(5), 90_000
    ranks = [make_process(rng, rank, 41_200 + rank, 1, wall, 0.97 if rank == 2 else 0.7) for rank in range(4)]
    write_mirror(folder, Run("halo", "run_0", "gcc", FIRST_DAY, wall, {"cn01": ranks}), functions.EXAMPLE, False)


def pack_as_qaas(shared: Path) -> None:
    """QaaS delivers only the files that it reads itself, and moves the categorisation."""
    own, lprof = shared / "run_0", shared / "lprof_npsu_run_0"
    (lprof / "lprof_categorization.csv").rename(own / "lprof_categorization.csv")
    for name in ("config.json", "summary_0.json", "summary_1.json"):
        (own / name).unlink()
    for name in ("lprof_CPUs.csv", "lprof_functions_cats_headers.csv"):
        (lprof / name).unlink()


def write_campaign(folder: Path) -> None:
    """As QaaS delivers one: an experiment without pages for each build."""
    rng = random.Random(9)
    write(folder / "input.txt", ["[QAAS]\napp_name=ripple\ndataset_name=small\n\n[SYSTEM]\nmachine=cn01\n"])
    builds = {"orig_default": STEPS["builds"][0], "gcc_3": TUNED, "icx_7": STEPS["builds"][2]}
    for hour, (name, build) in enumerate(builds.items()):
        run = replace(run_of(rng, build, FIRST_DAY + 3600 * hour), app="exec")
        experiment = folder / "oneview_runs" / name / f"oneview_results_{run.epoch}"
        write_shared(experiment, [run], full_size=False)
        write_functions(experiment, [run], functions.EXAMPLE)
        pack_as_qaas(experiment / "shared")


if __name__ == "__main__":
    examples = Path(sys.argv[1])
    write_study(examples / "wave")
    write_published_report(examples / "mirror")
    write_campaign(examples / "qaas")
