import itertools
import json
import os
import signal
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SAMPLES, HEAT = PROJECT / "examples/reports", PROJECT / "examples/heat3d"
STORED = ["runs", "threads", "functions", "thread_functions", "loops"]


def ovq(*arguments, code=0, env=None):
    done = subprocess.run(
        ["ovq", *map(str, arguments)], capture_output=True, text=True, env=env, check=False, stdin=subprocess.DEVNULL
    )
    assert done.returncode == code, done.stderr
    return done


def rows(*arguments, env=None):
    return json.loads(ovq(*arguments, "--format", "json", env=env).stdout)


def synthetic(kind, count, folder):
    subprocess.run(
        [sys.executable, PROJECT / "benches/campaign.py", kind, str(count), folder], check=True, capture_output=True
    )
    return folder


def plain(value):
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return value.isoformat() if isinstance(value, date) else value


def assert_same(ours, theirs):
    """The same rows in the same order."""
    assert len(ours) == len(theirs) > 0
    for own, other in zip(ours, theirs, strict=True):
        expected = [
            pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float) else plain(value) for value in other
        ]
        assert list(own.values()) == expected


def schema(table):
    return {
        column["name"]: column["type"]
        for column in json.loads((PROJECT / f"schemas/{table}.json").read_text())["columns"]
    }


def recipe_for_files(engine):
    """The code with which docs/lake.md has this engine read `files`."""
    lines = (PROJECT / "docs/lake.md").read_text().splitlines()
    [row] = [line for line in lines if line.startswith(f"| {engine} | `")]
    return row.split("`")[1]


def timed_report(host, pid, wall):
    """The text of a run of one thread."""
    titles = "ID\tObserved Processes\tObserved Threads\tTime(s)\tElapsed Time (s)"
    return f"{titles}\nNode {host}\t1\t1\t1.00\nProcess {pid}\t\t1\t1.00\nThread {pid}\t\t\t1.00\t{wall:.2f}\n"


def stopped_writes(folder, every=1):
    """Yields a lake of heat3d's runs while a `label` of them stands still, at each of its steps in turn."""
    lake, faults = folder / "lake", folder / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", faults, PROJECT / "tests/it/support/faults.c", "-ldl"], check=True)
    ovq("ingest", HEAT, "--lake", lake)
    for step in itertools.count(1, every):
        env = {**os.environ, "LD_PRELOAD": str(faults), "FAULT": "stop", "FAULT_STEP": str(step)}
        command = ["ovq", "label", "app = heat3d", "--tag", f"step={step}", "--lake", lake]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as writer:
            if os.waitid(os.P_PID, writer.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT).si_code != os.CLD_STOPPED:
                assert step > 10
                return
            try:
                yield lake
            finally:
                writer.send_signal(signal.SIGCONT)
