"""ovq against its peers: `bench.py OVQ FOLDER [SUITE...]`. Campaigns are kept in FOLDER for the next run."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import Contenders, Result, check, in_turns, once, table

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


def cat(campaign: Campaign) -> Result:
    """The floor. It also warms the cache for whatever runs next."""
    pipeline = 'find "$0" -type f -print0 | xargs -0 -n 500 -P "$1" cat > /dev/null'
    return once(["sh", "-c", pipeline, str(campaign.folder), str(os.cpu_count())])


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

    def ingest(self, campaign: Campaign, *options: str) -> Result:
        cat(campaign)
        shutil.rmtree(campaign.lake, ignore_errors=True)
        lake = ["--lake", str(campaign.lake)]
        result = once([self.ovq, "ingest", str(campaign.folder), *lake, "-q", "--format", "table", *options])
        stored = once([self.ovq, "show sum(threads) as n", *lake, "--format", "json"])
        check("ovq", json.loads(stored.output)[0]["n"], campaign.threads)
        return result

    def peer(self, name: str, campaign: Campaign) -> Result:
        cat(campaign)
        result = script("peers.py", name, campaign.folder, self.folder / "peer.parquet")
        check(name, int(result.output), campaign.threads)
        return result

    def race(self, title: str, campaign: Campaign, query: str, sql: str) -> None:
        """DuckDB's time leaves out its start, and Python's; ovq's includes its own."""
        if not campaign.lake.exists():
            self.ingest(campaign)
        own = partial(once, [self.ovq, query, "--lake", str(campaign.lake), "--format", "jsonl"])
        rows = own().output.count("\n")

        def duck() -> Result:
            result = script("duck.py", sql.replace("ovq-lake", str(campaign.lake)))
            own_rows, seconds = result.output.split()
            check("DuckDB", int(own_rows), rows)
            return Result(float(seconds), result.mebibytes, "")

        table(title, in_turns(9, {f'`ovq "{query}"`': own, "DuckDB on `threads/`": duck}))

    def pages(self) -> None:
        campaign = self.campaign("pages", 3000)
        contenders: Contenders = {
            "`ovq ingest`": partial(self.ingest, campaign),
            "`ovq ingest --jobs 1`": partial(self.ingest, campaign, "--jobs", "1"),
            "`cat` on all cores": partial(cat, campaign),
            "selectolax (lexbor) script": partial(self.peer, "lexbor", campaign),
        }
        results = in_turns(9, contenders) | {"pandas.read_html script, once": self.peer("pandas", campaign)}
        table(campaign.title("3,000 pages"), results)
        print(f"\nThe lake takes {self.bytes_a_thread(campaign):.1f} bytes a thread.")

    def experiments(self) -> None:
        for kind, count, noun in [
            ("experiments", 2000, "whole experiments"),
            ("serial", 10000, "one-thread experiments"),
        ]:
            campaign = self.campaign(kind, count)
            contenders: Contenders = {
                "`ovq ingest`": partial(self.ingest, campaign),
                "`cat` on all cores": partial(cat, campaign),
                "lexbor and csv script": partial(self.peer, "experiment", campaign),
            }
            table(campaign.title(f"{count:,} {noun}"), in_turns(7, contenders))
            print(f"\nThe lake takes {self.bytes_a_thread(campaign):.1f} bytes a thread.")

    def growth(self) -> None:
        for kind, smaller, noun in [
            ("pages", 2000, "pages"),
            ("large", 100_000, "threads on one page"),
            ("texts", 10_000, "texts"),
        ]:
            contenders: Contenders = {
                f"{count:,} {noun}": partial(self.ingest, self.campaign(kind, count))
                for count in (smaller, 10 * smaller)
            }
            table("`ovq ingest` of", in_turns(5, contenders))

    def queries(self) -> None:
        by_app = (HERE.parent / "examples" / "groupby_app.sql").read_text()
        self.race("20,000 runs", self.campaign("pages", 20000), "groupby app", by_app)
        campaign = self.campaign("texts", 68_000)
        for aggregates in ("count(*), avg(time_s), max(time_s)", "median(time_s)"):
            sql = f"SELECT app, is_main, {aggregates} FROM 'ovq-lake/threads/*.parquet' GROUP BY ALL"
            self.race(
                f"{campaign.threads:,} rows", campaign, f"from threads groupby app, is_main show {aggregates}", sql
            )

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
