"""ovq against its peers: `bench.py OVQ FOLDER [SUITE...]`. Campaigns are kept in FOLDER for the next run."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Result, check, median_of, once, table

HERE = Path(__file__).parent


@dataclass
class Campaign:
    folder: Path
    threads: int

    @property
    def lake(self) -> Path:
        return self.folder.with_suffix(".lake")

    def title(self, what: str) -> str:
        size = sum(os.path.getsize(f"{parent}/{name}") for parent, _, names in os.walk(self.folder) for name in names)
        return f"{what}, {self.threads:,} threads, {size / 1e6:,.0f} MB"


def script(name: str, *arguments: object) -> Result:
    return once([sys.executable, str(HERE / name), *map(str, arguments)])


@dataclass
class Bench:
    ovq: str
    folder: Path

    def campaign(self, kind: str, count: int) -> Campaign:
        folder = self.folder / f"{kind}-{count}"
        threads = folder.with_suffix(".threads")
        if not threads.exists():
            threads.write_text(script("campaign.py", kind, count, folder).output)
            os.sync()
        return Campaign(folder, int(threads.read_text()))

    def ingest(self, campaign: Campaign, *options: str, repeats: int = 11) -> Result:
        def run() -> Result:
            self.cat(campaign, repeats=1)
            shutil.rmtree(campaign.lake, ignore_errors=True)
            result = once(
                [
                    self.ovq,
                    "ingest",
                    str(campaign.folder),
                    "--lake",
                    str(campaign.lake),
                    "-q",
                    "--format",
                    "csv",
                    *options,
                ]
            )
            stored = once([self.ovq, "show sum(threads) as n", "--lake", str(campaign.lake), "--format", "json"])
            check("ovq", json.loads(stored.output)[0]["n"], campaign.threads)
            return result

        return median_of(repeats, run)

    def peer(self, name: str, campaign: Campaign, repeats: int = 3) -> Result:
        self.cat(campaign, repeats=1)
        result = median_of(repeats, lambda: script("peers.py", name, campaign.folder, self.folder / "peer.parquet"))
        check(name, int(result.output), campaign.threads)
        return result

    def cat(self, campaign: Campaign, repeats: int = 5) -> Result:
        """Also warms the cache."""
        pipeline = 'find "$0" -type f -print0 | xargs -0 -n 500 -P "$1" cat > /dev/null'
        return median_of(repeats, lambda: once(["sh", "-c", pipeline, str(campaign.folder), str(os.cpu_count())]))

    def copies(self, campaign: Campaign) -> Result:
        """How well the machine itself scales: processes that share nothing, a dry run on each core."""
        cores = os.cpu_count() or 1
        line = '"$0" ingest "$1" --lake "$1.none" --dry-run --jobs 1 -q --format csv & ' * cores + "wait"
        result = median_of(11, lambda: once(["sh", "-c", line, self.ovq, str(campaign.folder)]))
        return Result(result.seconds / cores, result.mebibytes, "")

    def race(self, title: str, campaign: Campaign, query: str, sql: str) -> None:
        """DuckDB's time leaves out its start, and Python's; ovq's includes its own."""

        def duck() -> Result:
            result = script("duck.py", sql.replace("ovq-lake", str(campaign.lake)))
            rows, seconds = result.output.split()
            return Result(float(seconds), result.mebibytes, rows)

        if not campaign.lake.exists():
            self.ingest(campaign, repeats=1)
        own = median_of(9, lambda: once([self.ovq, query, "--lake", str(campaign.lake), "--format", "jsonl"]))
        theirs = median_of(5, duck)
        check("ovq", own.output.count("\n"), int(theirs.output))
        table(title, {f'`ovq "{query}"`': own, "DuckDB on `threads/`": theirs})

    def pages(self) -> None:
        campaign = self.campaign("pages", 3000)
        floor = self.cat(campaign)
        results = {
            "`ovq ingest`": self.ingest(campaign),
            "`ovq ingest --jobs 1`": self.ingest(campaign, "--jobs", "1"),
            "a copy of that on each core, for one copy": self.copies(campaign),
            "`cat` on all cores": floor,
            "selectolax (lexbor) script": self.peer("lexbor", campaign),
            "pandas.read_html script": self.peer("pandas", campaign, repeats=1),
        }
        table(campaign.title("3,000 pages"), results)
        print(f"\nThe lake takes {self.bytes_a_thread(campaign):.1f} bytes a thread.")

    def experiments(self) -> None:
        for kind, count, what in [
            ("experiments", 2000, "2,000 whole experiments"),
            ("serial", 10000, "10,000 one-thread experiments"),
        ]:
            campaign = self.campaign(kind, count)
            floor = self.cat(campaign)
            results = {
                "`ovq ingest`": self.ingest(campaign),
                "`cat` on all cores": floor,
                "lexbor and csv script": self.peer("experiment", campaign),
            }
            table(campaign.title(what), results)
            print(f"\nThe lake takes {self.bytes_a_thread(campaign):.1f} bytes a thread.")

    def growth(self) -> None:
        for kind, counts, noun in [
            ("pages", (2000, 20000), "pages"),
            ("large", (100_000, 1_000_000), "threads on one page"),
            ("texts", (10_000, 100_000), "texts"),
        ]:
            table(
                "`ovq ingest` of",
                {f"{count:,} {noun}": self.ingest(self.campaign(kind, count), repeats=3) for count in counts},
            )

    def queries(self) -> None:
        by_app = (HERE.parent / "examples" / "groupby_app.sql").read_text()
        self.race("20,000 runs", self.campaign("pages", 20000), "groupby app", by_app)
        campaign = self.campaign("texts", 100_000)
        for ours, theirs in [
            ("count(), mean(time_s), max(time_s)", "count(*), avg(time_s), max(time_s)"),
            ("median(time_s)", "median(time_s)"),
        ]:
            sql = f"SELECT app, is_main, {theirs} FROM 'ovq-lake/threads/*.parquet' GROUP BY ALL"
            self.race(f"{campaign.threads:,} rows", campaign, f"from threads groupby app, is_main show {ours}", sql)

    def bytes_a_thread(self, campaign: Campaign) -> float:
        return sum(part.stat().st_size for part in campaign.lake.glob("*/part-*")) / campaign.threads


def main(ovq: str, folder: str, *chosen: str) -> None:
    bench = Bench(ovq, Path(folder))
    bench.folder.mkdir(parents=True, exist_ok=True)
    suites = {"pages": bench.pages, "experiments": bench.experiments, "growth": bench.growth, "queries": bench.queries}
    if unknown := set(chosen) - set(suites):
        sys.exit(f"there is no suite {unknown.pop()}; the suites are {', '.join(suites)}")
    for name in chosen or suites:
        suites[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
