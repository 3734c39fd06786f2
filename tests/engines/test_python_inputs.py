"""What the Python package opens, and that it still reads after a fork."""

import multiprocessing
import warnings

import pytest
from helpers import HEAT, SAMPLES
from s3_mock import mock_bucket

import ovq
from ovq.spark import _shares


def count_runs(path, **keywords):
    return ovq.read(path, "runs", **keywords).to_arrow().num_rows


def test_exclude_takes_one_pattern_or_several(tmp_path):
    assert count_runs(SAMPLES, exclude="*-{glued,markdown}.txt") == 3
    assert ovq.Lake(tmp_path / "lake").ingest(SAMPLES, exclude=["amg-*", "*-markdown.txt"]).added == 2
    assert ovq.convert([SAMPLES, HEAT], tmp_path / "t.parquet", exclude="*.txt").runs == 6
    with pytest.raises(ovq.Error, match="cannot be used"):
        count_runs(SAMPLES, exclude="[")


def test_the_files_for_spark_leave_out_what_is_excluded():
    files = _shares.files_of([str(SAMPLES)], ["*-tabs.txt"])
    assert [len(kin) for kin in _shares.survey(files, ["*-tabs.txt"]) if kin] == [1, 1]


def test_a_forked_child_reads_the_bucket_that_its_parent_has_read(monkeypatch):
    objects = {f"xp/{file.relative_to(HEAT)}": file.read_bytes() for file in HEAT.rglob("*") if file.is_file()}
    with mock_bucket(objects) as (port, _), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-access-key")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret-key")
        assert count_runs("s3://bucket/xp") == 6
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(count_runs, ["s3://bucket/xp"]).get(60) == 6
