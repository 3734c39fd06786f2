"""The module `ovq`, as the wheel installs it."""

import signal
import subprocess
import sys
import threading
import warnings
from xml.etree import ElementTree

import duckdb
import nbclient
import nbformat
import polars as pl
import pyarrow as pa
import pytest
from helpers import HEAT, PROJECT, SAMPLES, plain, rows, schema
from helpers import ovq as command

import ovq


@pytest.fixture
def own(tmp_path):
    lake = ovq.Lake(tmp_path / "lake")
    lake.ingest([SAMPLES, str(HEAT)], tags={"size": 8})
    return lake


def records(table):
    return [{name: plain(value) for name, value in row.items()} for row in table.to_arrow().to_pylist()]


def test_pyarrow_polars_duckdb_and_pandas_take_a_result_as_it_is():
    threads = ovq.read(SAMPLES)
    assert pa.table(threads).column_names == list(schema("threads"))
    assert pl.DataFrame(threads).height == threads.to_polars().height == len(threads.to_pandas()) == 608
    assert duckdb.sql("SELECT count(DISTINCT run_id) FROM threads").fetchall() == [(5,)]
    assert pa.table(ovq.read(HEAT, table="functions")).num_rows == 34
    assert pa.table(ovq.read(HEAT, table="runs", where="nodes > 1")).num_rows == 2


def test_each_method_gives_what_its_command_does(own, tmp_path):
    a, b = "run_name = 1x2x4", "run_name = 1x4x2"
    for table, arguments in [
        (own.query("groupby app"), ["groupby app"]),
        (own.sql("FROM loops"), ["sql", "FROM loops"]),
        (own.table("thread_functions"), ["sql", "FROM thread_functions"]),
        (own.compare(a, b, functions=True), ["compare", a, b, "--functions"]),
        (own.scaling(where="app = heat3d", by=["app"]), ["scaling", "--where", "app = heat3d", "--by", "app"]),
        (own.show("c4f4"), ["show", "c4f4"]),
    ]:
        assert records(table) == rows(*arguments, "--lake", tmp_path / "lake")
    assert own.compare(b, a, fail_slower=5).worse == 1
    with pytest.warns(ovq.Warning, match="too short"):
        assert own.trend(where="app = heat3d", fail_slower=5).worse == 0
    assert len(records(own.label("app = amg", tags={"v": 2}, untag="size"))) == 2
    assert own.remove("tag.v = 2") == 2
    assert "<td>kripke</td>" in own.query("groupby app")._repr_html_()
    assert own.query("count by app").to_svg() in own.query("count by app")._repr_html_()
    assert "main thread dominates" in repr(own.show("c4f4"))


def test_a_gate_says_its_verdict_and_writes_junit_even_if_it_raises(own, tmp_path):
    fast, slow, junit = "run_name = 1x4x2", "run_name = 1x2x4", tmp_path / "junit.xml"
    failed = own.compare(fast, slow, fail_slower=5, junit=junit)
    assert failed.verdict == "failed" and repr(failed).startswith("Failed: ")
    assert len(ElementTree.parse(junit).findall(".//testcase/failure")) == 1
    assert own.compare(slow, fast, fail_slower=5).verdict == "passed"
    assert own.compare(slow, fast).verdict is None
    with pytest.raises(ovq.Error, match="nothing to compare"):
        own.trend(where="app = heat3d", fail_slower=5, since="2099-01-01", junit=junit)
    assert len(ElementTree.parse(junit).findall(".//testcase/error")) == 1
    with pytest.raises(ovq.Error, match="needs a gate"):
        own.trend(junit=junit)


def test_refusals_warnings_and_errors_reach_the_caller_and_nothing_prints(own, tmp_path, capfd):
    (tmp_path / "cut.txt").write_text((SAMPLES / "haccmk-tabs.txt").read_text()[:2000])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        done = own.ingest([tmp_path / "cut.txt", SAMPLES], app="other")
    assert (done.added, done.duplicates, done.enriched) == (0, 5, 0)
    assert [refusal.source for refusal in done.refused] == [str(tmp_path / "cut.txt")]
    assert ["not applied" in str(warning.message) for warning in caught] == [True, False]
    assert {warning.filename for warning in caught} == {__file__}
    with pytest.raises(ovq.Error, match="did you mean `app`") as failure:
        own.query("groupby ap")
    assert failure.value.kind == "usage"
    with pytest.raises(ovq.Error, match="what no run has"):
        own.remove("app != amgg")
    assert capfd.readouterr() == ("", "")


def test_a_query_can_be_a_gate_and_its_hints_know_the_tags(own):
    gate = own.query("where balance < 0.9", fail_if_any=True)
    assert (gate.verdict, gate.worse) == ("failed", 2)
    with pytest.warns(ovq.Warning, match="no runs match"):
        assert own.query("where balance < 0.1", fail_if_any=True).worse == 0
    with pytest.raises(ovq.Error, match="tag.size"):
        own.query("count by size")
    own.remove("true")
    with pytest.raises(ovq.Error, match="nothing to check"):
        own.query("where balance < 0.9", fail_if_any=True)


def hold_lock(lake):
    holder = '{"host":"elsewhere","pid":1,"has_flock":false,"renewed":4000000000,"token":1}'
    (lake / ".ovq/writer.lock").write_text(holder)


@pytest.mark.filterwarnings("ignore::ovq.Warning")
def test_other_threads_run_during_a_call(own, tmp_path):
    """The call can end only once another thread has cleared the lock."""
    hold_lock(tmp_path / "lake")
    threading.Timer(0.3, (tmp_path / "lake/.ovq/writer.lock").unlink).start()
    assert own.remove("c4f4") == 1


@pytest.mark.usefixtures("own")
def test_ctrl_c_stops_a_call_and_no_other_package_is_needed(tmp_path):
    hold_lock(tmp_path / "lake")
    script = """if True:
        import signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.modules.update(pyarrow=None, polars=None, pandas=None, numpy=None)
        import ovq
        ovq.Lake(sys.argv[1]).remove("c4f4")"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "lake"], stderr=subprocess.PIPE, text=True) as call:
        assert "waiting for the lake's lock" in call.stderr.readline()
        call.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in call.communicate(timeout=60)[1]
    assert "11 runs" in command("verify", "--lake", tmp_path / "lake").stdout


def test_the_example_notebook_ends_in_a_plot():
    notebook = nbformat.read(PROJECT / "examples/waste.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": PROJECT / "examples"}}).execute()
    assert any("image/png" in output.get("data", {}) for output in notebook.cells[-1].outputs)


def test_a_lake_advises_ranks_and_reports_as_the_commands_do(tmp_path):
    lake = ovq.Lake(tmp_path / "lake")
    lake.ingest(PROJECT / "examples/wave")
    advice = lake.advise(top=1)
    assert len(advice) == 1
    assert records(advice) == rows("advise", "--top", 1, "--lake", tmp_path / "lake")
    assert records(lake.rank("compiler")) == rows("rank", "compiler", "--lake", tmp_path / "lake")
    for flag in ("all", "mended"):
        assert records(lake.advise(**{flag: True})) == rows("advise", f"--{flag}", "--lake", tmp_path / "lake")
    along = ("--along", "opt_level", "--lake", tmp_path / "lake")
    assert records(lake.advise(along="opt_level")) == rows("advise", *along)
    nothing = lake.query("where workers > 99")
    assert nothing and len(nothing) == 0
    assert "<svg" in lake.trend()._repr_html_()
    lake.report(tmp_path / "page.html")
    assert "app-wave" in (tmp_path / "page.html").read_text()


FORKED = """
import multiprocessing, pickle, sys
import ovq

TABLES = ["runs", "nodes", "processes", "threads", "functions", "thread_functions", "loops"]

def work(lake):
    results = [lake.advise(), lake.sql("SELECT count(*) AS n FROM threads")]
    for table in TABLES:
        results += [ovq.read(sys.argv[1], table), lake.table(table)]
        results += [lake.query(f"from {table} groupby app"), lake.query(f"from {table} top 3")]
    return [(len(result), repr(result), result.to_arrow().to_pylist()) for result in results]

if __name__ == "__main__":
    lake = pickle.loads(pickle.dumps(ovq.Lake(sys.argv[2])))
    before = work(lake)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(work, [lake] * 3).get(timeout=100) == [before] * 3
"""


def test_a_forked_child_reads_every_table_as_its_parent_does_and_a_lake_can_be_pickled(own, tmp_path):
    (tmp_path / "forked.py").write_text(FORKED)
    subprocess.run([sys.executable, tmp_path / "forked.py", HEAT, tmp_path / "lake"], check=True, timeout=120)


def test_a_lake_stays_where_it_was_opened_and_a_tag_needs_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lake = ovq.Lake("relative")
    monkeypatch.chdir(PROJECT / "docs")
    lake.ingest(SAMPLES)
    assert (tmp_path / "relative/ovq.json").exists()
    with pytest.raises(ovq.Error, match="name of a tag"):
        lake.ingest(HEAT, tags={"": "x"})


def test_spark_connect_is_refused_at_once():
    import ovq.spark

    session = type("SparkSession", (), {"__module__": "pyspark.sql.connect.session"})()
    with pytest.raises(ovq.Error, match="Spark Connect"):
        ovq.spark.ingest(session, SAMPLES, "lake")


def test_info_has_the_fields_and_the_text_of_the_command(own, tmp_path):
    info, lake = own.info(), ["--lake", tmp_path / "lake"]
    assert (info.runs, info.apps[0].app, info.tags) == (11, "heat3d", [ovq.TagInfo("size", 11, 1, ["8"])])
    assert info.size_bytes == rows("info", *lake)["size_bytes"]
    assert repr(info).split() == command("info", *lake).stdout.split()
