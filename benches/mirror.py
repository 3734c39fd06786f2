"""The top-level pages of a synthetic run's report, which are all that `wget -m` brings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

import functions
import pages
from experiments import write, write_results
from synthetic import Run, Thread, seconds

CATEGORIES = ["Binary", "MPI", "OMP", "TBB", "Math", "System", "Pthread", "IO", "String", "Memory", "Others"]
QUALITY = ["Vectorization Ratio (%)", "Vector Length Use (%)", "Speedup If Fully Vectorized", "Stride n"]
STRIDE = "[SA] Presence of constant non unit stride data access - Use array restructuring"

# The row's place in the tree, and its cells.
Row = tuple[tuple[int, ...], list[object]]
# Each thread's seconds in a function, by its module, name, category and first line.
Times = dict[tuple[str, str, str, int], list[float]]


def page(titles: list[str], rows: Iterable[Row], chrome: str) -> Iterator[str]:
    yield f'<!DOCTYPE html>\n<html lang="en-US"><head>{chrome}<table class="_tree_table"><tr>'
    yield "".join(f'<th class="_freezed_row ">{title}</th>' for title in titles) + "</tr>\n"
    for number, (place, cells) in enumerate(rows, 1):
        row_id = "_".join(map(str, ("_tr", 1, *place)))
        marked = (
            f'<td id="{row_id}-{j}"  data-_i="{number}" data-_j="{j}"  class=" _centered" >{escape(str(cell))}</td>'
            for j, cell in enumerate(cells, 1)
        )
        yield f'<tr id="{row_id}" >{"".join(marked)}</tr>\n'
    yield "</table></body>\n</html>\n"


def shares_of(threads: list[Thread]) -> list[str]:
    time, mpi, omp = (sum(getattr(thread, name) for thread in threads) for name in ("time", "mpi", "omp"))
    percents = [100 * own / time for own in (time - mpi - omp, mpi, omp)] + [0] * (len(CATEGORIES) - 3)
    return [seconds(max(thread.time for thread in threads)), *(f"{percent:.2f}" for percent in percents)]


def application(run: Run) -> Iterator[Row]:
    yield (1,), [run.name, *shares_of([thread for _, _, thread in run.threads()])]
    nodes = list(run.nodes.values())
    for place, label, _, _ in pages.rows(run):
        processes = nodes[place[0] - 1]
        processes = processes if len(place) == 1 else [processes[place[1] - 1]]
        threads = [thread for process in processes for thread in process.threads]
        yield (1, *place), [label, *shares_of(threads if len(place) < 3 else [threads[place[2] - 1]])]


def times_of(run: Run, shares: dict[str, float]) -> Times:
    times: Times = defaultdict(list)
    for _, process, thread in run.threads():
        for own in functions.functions_of(run, process, thread, shares):
            times[own.module, own.name, own.category, own.first_line].append(own.seconds)
    return times


def share(times: Times, own: list[float], part: float = 1) -> list[object]:
    """The coverage, the longest time and the threads of this `part` of a function."""
    return [f"{100 * part * sum(own) / sum(map(sum, times.values())):.2f}", f"{part * max(own):.2f}", len(own)]


def function_rows(times: Times) -> Iterator[Row]:
    for number, ((module, name, category, _), own) in enumerate(times.items(), 1):
        yield (number,), [name, module, *share(times, own), f"{category} (%): 100.00"]


def loop_rows(run: Run, times: Times) -> Iterator[Row]:
    """The hottest loop is scalar unless the run says otherwise."""
    for number, ((module, name, _, line), own) in enumerate(times.items(), 1):
        if line:
            quality = [0, 25, 2.4, 3] if line == 40 and not run.is_vectorised else [100, 100, 1, 0]
            place = f"{module} - {module}.c:{line + 12}-{line + 19}"
            yield (number,), [line // 4, place, name, "Innermost", *share(times, own, 0.9), *quality]


def write_mirror(folder: Path, run: Run, shares: dict[str, float], full_size: bool = True) -> None:
    write_results(folder, [run], full_size)
    times, chrome = times_of(run, shares), pages.CHROME if full_size else "</head><body>"

    def titles(kind: str) -> list[str]:
        return [f"Coverage {run.name} (%)", f"Max {kind} Time Over Threads {run.name} (s)", f"Nb Threads {run.name}"]

    issues: list[Row] = [] if run.is_vectorised else [((1, 1), ["", STRIDE, 6])]
    tables: dict[str, tuple[list[str], Iterable[Row]]] = {
        "application": (["ID", "Time(s)", *(f"{name}(%)" for name in CATEGORIES)], application(run)),
        "fcts_and_loops": (["Name", "Module", *titles("Inclusive"), f"Categories {run.name}"], function_rows(times)),
        "loops_index": (
            ["Loop id", "Source Location", "Source Function", "Level", *titles("Exclusive"), *QUALITY],
            loop_rows(run, times),
        ),
        "summary": (["Loop ID", "Analysis", "Penalty Score"], [((1,), [f"Loop 10 - {run.app}", "", ""]), *issues]),
    }
    for name, (columns, rows) in tables.items():
        write(folder / f"{name}.html", page(columns, rows, chrome))
