"""The jobs that users copy: examples/nightly.sh, and the scripts of the pipelines in examples/ci."""

import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from helpers import PROJECT, rows, timed_report

STEADY_WALLS = [100.4, 99.1, 101.2, 100.0, 98.9, 100.7, 99.5]
SLOW_WALL = 125.0
CUT_REPORT = "\n".join((PROJECT / "examples/reports/haccmk-tabs.txt").read_text().splitlines()[:30]) + "\n"


def failures_in(junit):
    return len(ElementTree.parse(junit).findall(".//failure"))


def nightly(folder, build):
    job = ["bash", PROJECT / "examples/nightly.sh", "inbox", str(build)]
    return subprocess.run(job, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def test_the_nightly_job_passes_from_its_first_night_until_a_slowdown(tmp_path, inbox):
    codes = []
    for night, wall in enumerate([*STEADY_WALLS, SLOW_WALL], 1):
        (inbox / f"{night}.txt").write_text(timed_report("n1", night, wall))
        codes.append(nightly(tmp_path, night).returncode)
        assert f"ovq report on {night} run" in (tmp_path / "report.html").read_text()
    assert codes == [0] * 7 + [3]
    assert failures_in(tmp_path / "junit.xml") == 1


def test_the_nightly_job_fails_when_no_new_report_has_arrived(tmp_path, inbox):
    (inbox / "1.txt").write_text(timed_report("n1", 1, 100))
    assert nightly(tmp_path, 1).returncode == 0
    stale = nightly(tmp_path, 2)
    assert stale.returncode == 1
    assert "--since" in stale.stderr


def test_the_nightly_job_writes_its_report_though_a_file_was_refused(tmp_path, inbox):
    (inbox / "1.txt").write_text(timed_report("n1", 1, 100))
    (inbox / "cut.txt").write_text(CUT_REPORT)
    done = nightly(tmp_path, 1)
    assert done.returncode == 1
    assert "cut.txt" in done.stderr
    assert "ovq report on 1 run" in (tmp_path / "report.html").read_text()


def write_experiment_without_samples(folder):
    """MAQAO writes `nan` for the shares of a program that ended before its first sample."""
    target = folder / "shared/lprof_npsu_run_0/lprof_categorization.csv"
    target.parent.mkdir(parents=True)
    target.write_text(
        "Node;Process;Thread;Time (s);Nb Cycle Events;Binary (%);MPI (%);OMP (%);\n"
        "_ALL;_ALL;_ALL;0;0;nan;nan;nan;\n"
        "n1;_ALL;_ALL;0;0;nan;nan;nan;\n"
    )


def test_junk_in_the_inbox_never_stops_the_nightly_job(tmp_path, inbox):
    write_experiment_without_samples(inbox / "ended-at-once")
    (inbox / "aborted/logs").mkdir(parents=True)
    (inbox / "aborted/logs/log.txt").write_text("Info: START THE APPLICATION PROFILING\n")
    (inbox / "core.1234").write_bytes(bytes(range(256)) * 16)
    (inbox / "empty.html").touch()
    (inbox / "slurm-77.out").write_text("srun: job 77 queued and waiting for resources\n")
    for night in (1, 2):
        (inbox / f"{night}.txt").write_text(timed_report("n1", night, 100))
        done = nightly(tmp_path, night)
        assert done.returncode == 0, done.stderr
    assert rows("show tag.build sort tag.build", tmp_path / "ovq-lake") == [{"tag.build": "1"}, {"tag.build": "2"}]


def test_a_removed_run_stays_out_of_the_next_night(tmp_path, inbox):
    (inbox / "disturbed.txt").write_text(timed_report("n1", 1, 300))
    assert nightly(tmp_path, 1).returncode == 0
    subprocess.run(["ovq", "remove", "tag.build = 1", "--yes"], cwd=tmp_path, check=True)
    (inbox / "2.txt").write_text(timed_report("n1", 2, 100))
    assert nightly(tmp_path, 2).returncode == 0
    assert rows("show wall_time_s", tmp_path / "ovq-lake") == [{"wall_time_s": 100.0}]


class Runner:
    """A CI runner. Each job starts in an empty folder with the cached paths, and `maqao` delivers given files."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "workspace"
        (folder / "bin").mkdir()
        (folder / "bin/maqao").write_text(f'#!/bin/sh\ncp -r "{folder}/profiled" "${{3#-xp=}}"\n')
        (folder / "bin/maqao").chmod(0o755)

    def begin_job(self, cached_paths, files):
        self.workspace.mkdir(exist_ok=True)
        for path in self.workspace.iterdir():
            if path.name not in cached_paths:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.rmtree(self.folder / "profiled", ignore_errors=True)
        (self.folder / "profiled").mkdir()
        for name, text in files.items():
            (self.folder / "profiled" / name).write_text(text)

    def run(self, script, **variables):
        env = {**os.environ, "PATH": f"{self.folder}/bin:{os.environ['PATH']}", **variables}
        return subprocess.run(["bash", "-e", "-c", script], cwd=self.workspace, env=env, check=False).returncode


def github_job(runner, build, files):
    steps = yaml.safe_load((PROJECT / "examples/ci/github-actions.yml").read_text())["jobs"]["performance"]["steps"]
    runner.begin_job([step["with"]["path"] for step in steps if "cache/save" in step.get("uses", "")], files)
    status = 0
    for step in steps:
        if "run" in step and (status == 0 or "if" in step):
            status = runner.run(step["run"], BUILD=str(build), GITHUB_STEP_SUMMARY="summary.md") or status
    return status


def gitlab_job(runner, build, files):
    job = yaml.safe_load((PROJECT / "examples/ci/gitlab-ci.yml").read_text())["performance"]
    runner.begin_job(job["cache"]["paths"], files)
    return runner.run("\n".join(job["script"]), CI_PIPELINE_IID=str(build))


def github_verdict(workspace):
    first_line = (workspace / "summary.md").read_text().splitlines()[0].lower()
    return "failed" if "failed" in first_line else "passed" if "passed" in first_line else first_line


def gitlab_verdict(workspace):
    return "failed" if failures_in(workspace / "junit.xml") else "passed"


@pytest.mark.parametrize(("job", "verdict"), [(github_job, github_verdict), (gitlab_job, gitlab_verdict)])
def test_a_pipeline_keeps_its_lake_and_shows_the_verdict(tmp_path, job, verdict):
    runner = Runner(tmp_path)
    for build, wall in enumerate(STEADY_WALLS, 1):
        assert job(runner, build, {"run.txt": timed_report("n1", build, wall)}) == 0
    assert verdict(runner.workspace) == "passed"

    assert job(runner, 8, {"run.txt": timed_report("n1", 8, 100.1), "cut.txt": CUT_REPORT}) == 1
    assert "ovq report on 8 runs" in (runner.workspace / "report.html").read_text()

    assert job(runner, 9, {}) == 1

    assert job(runner, 10, {"run.txt": timed_report("n1", 10, SLOW_WALL)}) == 3
    assert verdict(runner.workspace) == "failed"
    assert "ovq report on 9 runs" in (runner.workspace / "report.html").read_text()
