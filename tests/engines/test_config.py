"""Python reads an ovq.toml only if it is given one."""

import pickle

import pytest
from helpers import SAMPLES, timed_report

import ovq

CONFIG = """
exclude = ["kripke-*"]
along = "tag.build"

[[label]]
where = "app = amg"
app = "amg2013"
"""


@pytest.fixture(autouse=True)
def config_in_working_folder(tmp_path, monkeypatch):
    (tmp_path / "ovq.toml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)


def apps(table):
    return set(table.to_arrow()["app"].to_pylist())


def test_read_and_convert_take_the_file_and_a_keyword_wins():
    assert apps(ovq.read(SAMPLES, "runs")) == {"amg", "haccmk", "kripke", "openradioss"}
    assert apps(ovq.read(SAMPLES, "runs", config="ovq.toml")) == {"amg2013", "haccmk", "openradioss"}
    others = ovq.read(SAMPLES, "runs", config="ovq.toml", exclude="{haccmk,openradioss}-*")
    assert apps(others) == {"amg2013", "kripke"}
    assert ovq.convert(SAMPLES, "out/", config="ovq.toml", where="app = amg2013").runs == 2


def test_a_lake_keeps_its_file_when_pickled_and_in_another_folder(monkeypatch):
    lake = pickle.loads(pickle.dumps(ovq.Lake("lake", config="ovq.toml")))
    monkeypatch.chdir("/")
    lake.ingest(SAMPLES)
    assert apps(lake.query("groupby app")) == {"amg2013", "haccmk", "openradioss"}


def test_label_applies_the_rules():
    lake = ovq.Lake("lake")
    lake.ingest(SAMPLES)
    with pytest.raises(ovq.Error, match="needs config="):
        lake.label(rules=True)
    assert len(lake.label(rules=True, config="ovq.toml")) == 2
    assert "amg2013" in apps(lake.query("groupby app"))


def test_trend_follows_along(tmp_path):
    lake = ovq.Lake("lake")
    for build in range(12):
        (tmp_path / "run.txt").write_text(timed_report("host", 100 + build, (10 if build < 6 else 20) + build / 100))
        lake.ingest("run.txt", tags={"build": build})
    expected = lake.trend(along="tag.build").to_arrow()
    assert len(expected) == 1
    assert lake.trend(config="ovq.toml").to_arrow() == expected


def test_a_mistake_is_raised_with_its_line(tmp_path):
    (tmp_path / "ovq.toml").write_text("\nexlude = []")
    assert len(ovq.read(SAMPLES, "runs")) == 5
    with pytest.raises(ovq.Error, match=r"ovq\.toml:2: unknown key"):
        ovq.Lake("lake", config="ovq.toml")
