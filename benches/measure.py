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


def median_of(repeats: int, run: Callable[[], Result]) -> Result:
    """The median time and the highest peak of memory. Of a process pool, that is its largest process."""
    results = [run() for _ in range(repeats)]
    seconds = statistics.median(result.seconds for result in results)
    return Result(seconds, max(result.mebibytes for result in results), results[0].output)


def check(name: str, rows: int, expected: int) -> None:
    if rows != expected:
        sys.exit(f"{name} gave {rows} rows, not {expected}")


def table(title: str, results: dict[str, Result]) -> None:
    """Each time is also given as a multiple of the first."""
    first = next(iter(results.values()))
    print(f"\n| {title} | time (s) | against the first | peak memory (MiB) |\n|---|--:|--:|--:|")
    for name, result in results.items():
        print(
            f"| {name} | {result.seconds:.3f} | {result.seconds / first.seconds:.1f}× | {result.mebibytes:.0f} |",
            flush=True,
        )
