import json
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


def timed_report(host, pid, wall):
    """The text of a run of one thread."""
    titles = "ID\tObserved Processes\tObserved Threads\tTime(s)\tElapsed Time (s)"
    return f"{titles}\nNode {host}\t1\t1\t1.00\nProcess {pid}\t\t1\t1.00\nThread {pid}\t\t\t1.00\t{wall:.2f}\n"
