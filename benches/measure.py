"""Times whole processes, and prints the results as Markdown."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Result:
    seconds: float
    mebibytes: float
    output: str


Contenders = dict[str, Callable[[], Result]]


def once(command: list[str]) -> Result:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    kibibytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Result(time.perf_counter() - start, kibibytes / 1024, output)


def in_turns(rounds: int, contenders: Contenders) -> dict[str, Result]:
    """Runs the contenders in turns, so that a busy spell of the machine falls on all of them.

    Gives each one's median time and highest peak of memory: of a process pool, its largest process.
    $OVQ_BENCH_ROUNDS limits the rounds, for a quicker result.
    """
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    most_rounds = int(os.environ.get("OVQ_BENCH_ROUNDS", rounds))
    for _ in range(min(rounds, most_rounds)):
        for name, run in contenders.items():
            results[name].append(run())
    return {
        name: Result(statistics.median(one.seconds for one in runs), max(one.mebibytes for one in runs), "")
        for name, runs in results.items()
    }


def check(name: str, rows: int, expected: int) -> None:
    if rows != expected:
        sys.exit(f"{name} gave {rows} rows, not {expected}")


def table(title: str, results: dict[str, Result]) -> None:
    """Each time is also given as a multiple of the first."""
    first = next(iter(results.values()))
    print(f"\n| {title} | time (s) | against the first | peak memory (MiB) |\n|---|--:|--:|--:|")
    for name, result in results.items():
        print(
            f"| {name} | {result.seconds:.3f} | {result.seconds / first.seconds:.2f}× | {result.mebibytes:.0f} |",
            flush=True,
        )
