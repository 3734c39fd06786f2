"""The keyword `figure`, and aborted experiments, in the module `ovq`."""

import shutil

import pytest
from helpers import PROJECT

import ovq


def test_a_figure_becomes_a_tag(tmp_path):
    mirror = shutil.copytree(PROJECT / "examples/mirror", tmp_path / "mirror")
    (mirror / "outputs.html").write_text('<html><pre id="output_run_1">Rate = 12.5</pre></html>')
    figure, tags = {"rate": r"Rate = (\S+)"}, ['{"rate":"12.5"}']
    assert ovq.read(mirror, "runs", figure=figure).to_arrow()["tags"].to_pylist() == tags
    lake = ovq.Lake(tmp_path / "lake")
    lake.ingest(mirror, figure=figure)
    assert lake.query("show tags").to_arrow()["tags"].to_pylist() == tags
    with pytest.raises(ovq.Error, match="has no group"):
        lake.ingest(mirror, figure={"rate": "Rate"})


def test_an_aborted_experiment_is_only_a_warning(tmp_path):
    for folder in ("RESULTS", "shared"):
        (tmp_path / "aborted" / folder).mkdir(parents=True)
    with pytest.warns(match="aborted"):
        assert ovq.Lake(tmp_path / "lake").ingest(tmp_path / "aborted").added == 0
