"""ovq against other programs. `tests/engines/run` installs them and runs this."""

import os

import pytest
from helpers import PROJECT, ovq, synthetic


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    """Two parts: the examples, and synthetic experiments with the real corpus if there is one."""
    folder = tmp_path_factory.mktemp("lake")
    lake = folder / "ovq-lake"
    ovq(
        "ingest",
        PROJECT / "examples/reports",
        PROJECT / "examples/heat3d",
        "--lake",
        lake,
        "--tag",
        "branch=main",
        "--tag",
        "size=8",
    )
    inputs = [synthetic("experiments", 40, folder / "parallel"), synthetic("serial", 10, folder / "serial")]
    if shared := os.environ.get("OVQ_SHARED"):
        inputs.append(f"{shared}/corpus/reports")
    else:
        print("OVQ_SHARED is not set: the real corpus is skipped")
    ovq("ingest", *inputs, "--lake", lake, "--tag", "branch=fix", "--tag", "size=16")
    return lake
