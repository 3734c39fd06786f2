"""The pages that tell a synthetic run's cores, its variables and its loops' limits, at about their real size."""

from collections.abc import Iterable, Iterator

from pages import CHROME
from synthetic import Run

# The scripts and styles that follow the tables of these pages: about 12 kB.
TAIL = (
    "<script>\n"
    + "if (elems.length > 0) { elems.item(i).style.borderRadius = 0; }\n" * 190
    + "</script></body>\n</html>\n"
)
# Most of a loop's page is small tables that ovq does not read.
OTHER_TABLE = (
    '<div class="_fixed_box" ><h3 class="_header">Vectorization ratios</h3>\n<div class="_content"><table>'
    + "<tr><td>load</td><td>NA (no load vectorizable/vectorized instructions)</td></tr>" * 60
    + "</table></div></div>\n"
)
CYCLES = (
    '<h3 class="_header">Cycles summary</h3>\n<div class="_content"><table>'
    "<tr><td>Front-end</td><td>9.67</td></tr><tr><td>Dispatch</td><td>24.33</td></tr>"
    "<tr><td>Data deps.</td><td>1.00</td></tr><tr><td>Overall L1</td><td>24.33</td></tr></table></div>\n"
)
INSTRUCTION = (
    '<tr onmouseover="panel_asm_onmouseover_tr (this)" onmouseout="panel_asm_onmouseout_tr (this)"'
    ' data-src="_src_a.c_7"'
    ' onclick="asm_on_click_line(\'#panel_src_line__src_a.c_7\')"><td class="panel_asm__src_a.c_7"'
    ' style="word-break:break-all;"><pre>0x413d8b VMOVUPD\t(%RSI,%RCX,1),%ZMM7</pre></td></tr>\n'
)
# About 170 kB, as is typical.
LOOP_PAGE = (
    f'<!DOCTYPE html>\n<html><head>{CHROME}<table style="width:100%;" id="table_asm">\n{INSTRUCTION * 50}</table>'
    f"{(OTHER_TABLE * 14 + CYCLES) * 2}{TAIL}"
)

# A row's place in the tree, its label and its percentage.
Row = tuple[tuple[int, ...], str, str]


def tree_row(number: int, row: Row) -> str:
    place, label, percent = row
    row_id = "_".join(map(str, ("_tr", 7, *place)))
    if len(place) == 4:
        first = f'<span style="margin-right:10px;margin-left:48px;" >&#x25CB;</span>{label}'
    else:
        first = (
            '<span onclick="_click_tree(this)" style="margin-right:5px;margin-left:15px;cursor:pointer;" >'
            f'&#x25BC;</span>{label}<span onclick="_click_expand(this)" class="span_expand">&#8211;</span>'
        )
    return (
        f'<tr class="{row_id.rpartition("_")[0]}"  id="{row_id}" >'
        f'<td id="{row_id}-1"  data-_i="{number}" data-_j="1"  class=" _left" >{first}</td>'
        f'<td id="{row_id}-2"  data-_i="{number}" data-_j="2"  class=" _centered" >{percent}</td></tr>\n'
    )


def tree_page(rows_of_runs: Iterable[Iterable[Row]]) -> Iterator[str]:
    yield f"<!DOCTYPE html>\n<html><head>{CHROME}"
    for index, rows in enumerate(rows_of_runs):
        yield f'<div class="run_row" id="run_row_{index}"><table class="_tree_table">'
        yield "<tr><th><span></span>ID</th><th><span></span>%(Time)</th></tr>\n"
        yield from (tree_row(number, row) for number, row in enumerate(rows, 1))
        yield "</table></div>"
    yield TAIL


def rows_by_thread(run: Run) -> Iterator[Row]:
    """lstopo_threads.html. Each thread has a core of its own."""
    for i, (host, processes) in enumerate(run.nodes.items(), 1):
        yield (i,), host, ""
        core = 0
        for j, process in enumerate(processes, 1):
            yield (i, j), f"MPI #{process.rank} (PID {process.pid})", ""
            for k, thread in enumerate(process.threads):
                yield (i, j, k + 1), f"MPI #{process.rank}.{k} (TID {thread.tid})", ""
                yield (i, j, k + 1, 1), f"Core L#{core} - P#{core}", "100.00"
                core += 1


def rows_by_core(run: Run) -> Iterator[Row]:
    """lstopo_PU.html."""
    for i, (host, processes) in enumerate(run.nodes.items(), 1):
        yield (i,), host, "100.00"
        for core, thread in enumerate(thread for process in processes for thread in process.threads):
            yield (i, core + 1), f"core #{core}", "1.00"
            yield (i, core + 1, 1), f"PU #{core}", "100.00"
            yield (i, core + 1, 1, 1), f"TID {thread.tid}", "100.00"


def environment(runs: list[Run]) -> Iterator[str]:
    """env.html, with as many variables as a batch job has."""
    variables = {"OMP_PLACES": "threads", "KMP_AFFINITY": "scatter"}
    variables |= {f"SITE_VARIABLE_{number}": f"/opt/site/software/{number}/lib" * 2 for number in range(100)}
    titles = "".join(f'<th class="_freezed_row">{run.name}</th>' for run in runs)
    yield f'<!DOCTYPE html>\n<html><head>{CHROME}<table id="envvars_table"><tr><th></th>{titles}</tr>\n'
    later_runs = "<td><i>same as <b>r0</b></i></td>" * (len(runs) - 1)
    for name, value in variables.items():
        yield f'<tr><th class="_freezed_col">{name}</th><td>{value}</td>{later_runs}</tr>\n'
    yield f"</table>{TAIL}"
