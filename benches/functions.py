"""The function and loop files of synthetic runs, as MAQAO 2026 writes them: two for each thread."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from synthetic import Process, Run, Thread

CATEGORIES = ["Exe", "MPI", "OMP", "TBB", "Math", "System", "Pthread", "IO", "String", "Memory", "Others"]
FIGURES = ["time_p", "time_s", "time_s_min", "time_s_avg", "time_s_max", "cov_deviation", "time_deviation"]
TIMES = ";".join(f"{kind}_{figure}" for kind in ("inc", "exc") for figure in FIGURES)
FUNCTION_TITLES = f"function_id;module;function_name;source_info;{TIMES};nb_threads;cats;label_name;flops;\n"
LOOP_TITLES = f"loop_id;module;function_name;function_id;source_info;level;{TIMES};nb_threads;flops;\n"
QUALITY_TITLES = (
    "ID;Module;Source Location;Source Function;Level;Coverage (% app. time);Speedup if no scalar integer;"
    "Speedup if FP arith vectorized;Speedup if fully vectorized;Vectorization Ratio (%);Vector Length Use (%)\n"
)
# The parallel functions of the small example, and their shares of the work.
EXAMPLE = {"stencil._omp_fn.0": 0.8, "residual._omp_fn.0": 0.14, "pack_faces._omp_fn.0": 0.06}
# With the others, 20 rows a thread: about as many as real threads have.
FULL = {f"Solver::step_{at}(double*, int, int) [clone ._omp_fn.0]": (18 - at) / 171 for at in range(18)}


@dataclass
class Function:
    module: str
    name: str
    category: str
    seconds: float
    # 0 if it has no source lines, and so no loop.
    first_line: int = 0


def functions_of(run: Run, process: Process, thread: Thread, shares: dict[str, float]) -> list[Function]:
    """What a main thread does beyond the busiest other thread of its process, it does alone."""
    useful = [(own.time - own.mpi - own.omp) / 100 for own in (thread, *process.threads[1:])]
    shared = min(useful[0], max(useful[1:], default=useful[0]))
    functions = [
        Function(run.app, name, "Exe", shared * share, 40 * at) for at, (name, share) in enumerate(shares.items(), 1)
    ]
    functions += [
        Function(run.app, "apply_boundaries", "Exe", useful[0] - shared, 900),
        Function("libmpi.so.40", "PMPI_Waitall", "MPI", thread.mpi / 100),
        Function("libgomp.so.1.0.0", "gomp_barrier_wait_end", "OMP", thread.omp / 100),
    ]
    return [function for function in functions if function.seconds > 0]


def times(seconds: float, exclusive: float, thread: Thread) -> str:
    return ";".join(f"{10_000 * own / thread.time:.12f};{own:.12f};0;0;0;0;0" for own in (seconds, exclusive))


def function_file(functions: list[Function], thread: Thread) -> Iterator[str]:
    yield FUNCTION_TITLES
    for function in functions:
        line = function.first_line
        source = f"{function.module}.c:{line}-{line + 31}" if line else ""
        cats = ",".join("100" if name == function.category else "0" for name in CATEGORIES)
        figures = times(function.seconds, function.seconds * (0.1 if line else 1), thread)
        yield f'{line};{function.module};{function.name};{source};{figures};;"{cats}";{function.name};;\n'


def loop_file(functions: list[Function], thread: Thread) -> Iterator[str]:
    yield LOOP_TITLES
    for function in functions:
        if line := function.first_line:
            source = f"{function.module}.c:{line + 12}-{line + 19}"
            figures = times(function.seconds * 0.9, function.seconds * 0.9, thread)
            yield f"{line // 4};{function.module};{function.name};{line};{source};Innermost;{figures};;;\n"


def loop_quality(run: Run, shares: dict[str, float]) -> Iterator[str]:
    """expert_loops.csv. The hottest loop is scalar unless the run says otherwise."""
    yield QUALITY_TITLES
    seconds: defaultdict[tuple[str, int], float] = defaultdict(float)
    for _, process, thread in run.threads():
        for function in functions_of(run, process, thread, shares):
            seconds[function.name, function.first_line] += function.seconds
    for (name, line), own in seconds.items():
        if line:
            coverage = 100 * 0.9 * own / sum(seconds.values())
            figures = "1.00;2.10;2.40;0.00;25.00" if line == 40 and not run.is_vectorised else "1.00;1.00;1.00;100;100"
            source = f"{run.app}.c:{line + 12}-{line + 19}"
            yield f"Loop {line // 4};{run.app};{source};{name};Innermost;{coverage};{figures}\n"


def files(run: Run, shares: dict[str, float]) -> Iterator[tuple[str, Iterator[str]]]:
    """Each file's name and lines."""
    yield "lprof_functions_cats_headers.csv", (f"{name} (%);" for name in CATEGORIES)
    for host, process, thread in run.threads():
        functions = functions_of(run, process, thread, shares)
        yield f"lprof_functions_{host}_{process.pid}_{thread.tid}.csv", function_file(functions, thread)
        yield f"lprof_loops_{host}_{process.pid}_{thread.tid}.csv", loop_file(functions, thread)
