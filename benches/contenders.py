"""Each program that is timed, with a check that it gave the right number of rows."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Result, check, once

HERE = Path(__file__).parent


@dataclass
class Campaign:
    folder: Path
    threads: int
    lake: Path

    def title(self, what: str) -> str:
        size = sum(os.path.getsize(f"{parent}/{name}") for parent, _, names in os.walk(self.folder) for name in names)
        return f"{what}, {self.threads:,} threads, {size / 1e6:,.0f} MB"

    def bytes_a_thread(self) -> float:
        return sum(part.stat().st_size for part in self.lake.glob("*/part-*")) / self.threads


def script(name: str, *arguments: object) -> Result:
    return once([sys.executable, str(HERE / name), *map(str, arguments)])


def cat(campaign: Campaign) -> Result:
    """The floor. It also warms the cache for whatever runs next."""
    pipeline = 'find "$0" -type f -print0 | xargs -0 -n 500 -P "$1" cat > /dev/null'
    return once(["sh", "-c", pipeline, str(campaign.folder), str(os.cpu_count())])


def duck(sql: str, lake: Path, rows: int) -> Result:
    """DuckDB's time leaves out its start, and Python's."""
    result = script("duck.py", sql.replace("ovq-lake", str(lake)))
    own_rows, seconds = result.output.split()
    check("DuckDB", int(own_rows), rows)
    return Result(float(seconds), result.mebibytes, "")


@dataclass
class Bench:
    ovq: str
    folder: Path
    lake_suffix: str = ".lake"

    def versions(self) -> dict[str, "Bench"]:
        """This build, and the older one that $OVQ_RELEASE names. Each has its own lakes, since formats differ."""
        versions = {"ovq": self}
        if release := os.environ.get("OVQ_RELEASE"):
            versions["the release"] = Bench(release, self.folder, ".release-lake")
        return versions

    def campaign(self, kind: str, count: int) -> Campaign:
        folder = self.folder / f"{kind}-{count}"
        threads = folder.with_suffix(".threads")
        if not threads.exists():
            threads.write_text(script("campaign.py", kind, count, folder).output)
            os.sync()
        return Campaign(folder, int(threads.read_text()), folder.with_suffix(self.lake_suffix))

    def year(self, runs: int) -> Path:
        """A lake of a centre's runs. It grows a piece at a time, so that its reports never fill the disk."""
        lake = self.folder / f"year-{runs}{self.lake_suffix}"
        reports = self.folder / "piece"
        piece = min(runs, 5000)
        if not lake.exists():
            threads, growing = 0, lake.with_suffix(".growing")
            shutil.rmtree(growing, ignore_errors=True)
            for number in range(runs // piece):
                shutil.rmtree(reports, ignore_errors=True)
                threads += int(script("year.py", number, piece, reports).output)
                self.run(growing, "ingest", reports, "-q")
            check("ovq", self.count(growing, "threads"), threads)
            growing.rename(lake)
        return lake

    def run(self, lake: Path, *arguments: object) -> Result:
        return once([self.ovq, *map(str, arguments), "--lake", str(lake)])

    def count(self, lake: Path, table: str) -> int:
        return int(json.loads(self.run(lake, f"from {table} count", "--format", "json").output)[0]["count"])

    def ingest(self, campaign: Campaign, *options: str) -> Result:
        shutil.rmtree(campaign.lake, ignore_errors=True)
        return self.ingest_again(campaign, *options)

    def ingest_again(self, campaign: Campaign, *options: str) -> Result:
        cat(campaign)
        result = self.run(campaign.lake, "ingest", campaign.folder, "-q", "--format", "table", *options)
        check("ovq", self.count(campaign.lake, "threads"), campaign.threads)
        return result

    def lake(self, kind: str, count: int) -> Campaign:
        campaign = self.campaign(kind, count)
        self.ingest(campaign)
        return campaign

    def peer(self, name: str, campaign: Campaign, rows: int | None = None) -> Result:
        cat(campaign)
        result = script("peers.py", name, campaign.folder, self.folder / "peer.parquet")
        check(name, int(result.output), rows or campaign.threads)
        return result
