"""The Software Topology page of synthetic runs: in MAQAO's markup, or as a browser copies it."""

from collections.abc import Iterator
from html import escape

from synthetic import Run, Thread, seconds

TITLES = [
    "ID",
    "Observed Processes",
    "Observed Threads",
    "Time(s)",
    "Elapsed Time (s)",
    "Active Time (%)",
    "Start (after process) (s)",
    "End (before process) (s)",
    "Maximum Time on the Same CPU (s)",
]
# A real page has about 8 kB of links, menus and scripts around its tables.
CHROME = (
    '<script class="include" src="js/plot.min.js"></script>\n' * 40
    + '</head><body><ul id="menu">'
    + '<li class="_first_menu_level"><a href="index.html">Global</a></li>\n' * 20
    + "</ul><script>\n"
    + "if (box.clientHeight < 90) { box.style.borderBottomLeftRadius = 0; }\n" * 60
    + "</script>"
)

# The row's place in the tree, its label, its key and its figures.
Row = tuple[tuple[int, ...], str, str, list[str]]


def parameters(run: Run) -> dict[str, str]:
    processes = run.processes()
    return {
        "Number processes": str(len(processes)),
        "Number nodes": str(len(run.nodes)),
        "Run Command": "<executable> -n 400 400 400",
        "MPI Command": "mpirun -n <number_processes> --bind-to core",
        "Dataset": "",
        "Run Directory": ".",
        "OMP_NUM_THREADS": str(len(processes[0].threads)),
        "OMP_PROC_BIND": "spread",
        "OMP_PLACES": "threads",
    }


def figures(thread: Thread) -> list[str]:
    active = f"{100 * thread.time / thread.elapsed:.2f}"
    same_cpu = seconds(thread.elapsed - thread.tid % 7)
    return ["", "", seconds(thread.time), seconds(thread.elapsed), active, seconds(thread.start), "0.00", same_cpu]


def rows(run: Run) -> Iterator[Row]:
    blanks = [""] * 5
    for i, (host, processes) in enumerate(run.nodes.items(), 1):
        threads, time = sum(len(process.threads) for process in processes), max(process.time for process in processes)
        yield (i,), f"Node {host}", "", [str(len(processes)), str(threads), seconds(time), *blanks]
        for j, process in enumerate(processes, 1):
            label = f"MPI # {process.rank} (PID {process.pid})"
            yield (i, j), label, "", ["", str(len(process.threads)), seconds(process.time), *blanks]
            for k, thread in enumerate(process.threads):
                label = f"MPI # {process.rank} - OMP # {process.rank}.{k} (TID {thread.tid})"
                yield (i, j, k + 1), label, f"0_{host}_{process.pid}_{thread.tid}", figures(thread)


def html_row(table: int, number: int, row: Row) -> str:
    place, label, key, cells = row
    row_id = "_".join(map(str, ("_tr", table, *place)))
    opening = f'<tr class="_tree_hidden {row_id.rpartition("_")[0]}"  id="{row_id}" '
    if key:
        opening += f""" ondblclick="_action_4(this,{number},-1, 'topo/run_{key}.html');"  style="cursor:pointer;\""""
        first = f'<span style="margin-right:10px;margin-left:33px;" >&#x25CB;</span>{label}'
    else:
        first = (
            f'<span onclick="_click_tree(this)" style="margin-right:5px;cursor:pointer;" >&#x25BA;</span>{label}'
            '<span onclick="_click_expand(this)" class="span_expand">&#43;</span>'
        )
    data = f' data-_p="{key}"' if key else ""
    columns = (
        f'<td id="{row_id}-{j}"  data-_i="{number}" data-_j="{j}" {data}'
        f' class=" {"_centered" if j > 1 else "_left"}" >{cell}</td>'
        for j, cell in enumerate([first, *cells], 1)
    )
    return f"{opening}>{''.join(columns)}</tr>\n"


def html(runs: list[Run], chrome: str = CHROME) -> Iterator[str]:
    yield f'<!DOCTYPE html>\n<html lang="en-US"><head><title>OV - {runs[0].app} - Topology</title>\n'
    yield f'<meta charset="utf-8" />\n{chrome}'
    yield '<div class="_fixed_box" ><h3 class="_header">Software Topology</h3>\n'
    for table, run in enumerate(runs, 90):
        if len(runs) > 1:
            yield f"<h3><span>&#x25BC;</span>Scalability - {run.name}</h3>\n"
        for key, value in parameters(run).items():
            yield f'<span style="white-space: nowrap;margin-left: 30px;"><b>{key}:</b> {escape(value)}</span>\n'
        yield f'<table id="_tree_table_{table}" class="_tree_table"><tr>'
        yield "".join(f'<th class="_freezed_row "><span></span>{title}</th>' for title in TITLES) + "</tr>\n"
        yield from (html_row(table, number, row) for number, row in enumerate(rows(run), 1))
        yield "</table>\n"
    yield "</div></body>\n</html>\n"


def text(run: Run) -> Iterator[str]:
    yield f"OV - {run.app} - Topology\nSoftware Topology\n"
    yield "".join(f"{key}: {value}" for key, value in parameters(run).items()) + "\n"
    yield "\t".join(TITLES) + "\n"
    for _, label, key, cells in rows(run):
        yield "\t".join([f"○{label}" if key else f"►{label}+", *cells]) + "\n"
