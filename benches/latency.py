"""The suite `latency`: ovq where every open, listing or request waits for a server.

It needs strace, minio and s5cmd. The reports on S3 are those of $OVQ_SHARED/corpus, else synthetic ones.
"""

import os
import shutil
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from contenders import Bench, Campaign, cat
from measure import Contenders, Result, check, in_turns, once, table
from s3_server import DelayingProxy, environment, minio

DISK_DELAY_US = 1000
S3_DELAY_S = 0.02
DELAYED_CALLS = "openat,getdents64"
BUCKET = "s3://bench"
ROUNDS = 3
# A contender that takes longer than this is timed once. Such a time is nearly all waiting, and hardly varies.
LONG_S = 5


@dataclass
class Counted:
    result: Result
    requests: int


def counted_table(title: str, contenders: dict[str, Callable[[], Counted]]) -> None:
    """Runs the contenders in turns, and prints each one's median time beside its requests."""
    outcomes: dict[str, list[Counted]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            if not any(outcome.result.seconds > LONG_S for outcome in outcomes[name]):
                outcomes[name].append(run())
    seconds = {name: statistics.median(run.result.seconds for run in runs) for name, runs in outcomes.items()}
    first_s = next(iter(seconds.values()))
    print(f"\n| {title} | time (s) | against the first | requests | peak memory (MiB) |\n|---|--:|--:|--:|--:|")
    for name, runs in outcomes.items():
        mebibytes = max(run.result.mebibytes for run in runs)
        figures = f"{seconds[name]:.3f} | {seconds[name] / first_s:.2f}× | {runs[-1].requests:,} | {mebibytes:.0f}"
        print(f"| {name} | {figures} |", flush=True)


def ingest_from_slow_disk(bench: Bench, campaign: Campaign) -> Counted:
    """A request is an open, or a call that lists a folder."""
    log = bench.folder / "strace.log"
    shutil.rmtree(campaign.lake, ignore_errors=True)
    cat(campaign)
    delay = ["-e", f"trace={DELAYED_CALLS}", "-e", f"inject={DELAYED_CALLS}:delay_enter={DISK_DELAY_US}"]
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--summary-only", "--output", str(log), *delay]
    result = once([*strace, bench.ovq, "ingest", str(campaign.folder), "-q", "--lake", str(campaign.lake)])
    check("ovq", bench.count(campaign.lake, "threads"), campaign.threads)
    total = log.read_text().splitlines()[-1].split()
    return Counted(result, int(total[3]))


def slow_disk(bench: Bench, kind: str, count: int, noun: str) -> None:
    contenders: dict[str, Callable[[], Counted]] = {
        name: partial(ingest_from_slow_disk, version, version.campaign(kind, count))
        for name, version in bench.versions().items()
    }
    counted_table(f"{count:,} {noun}, 1 ms for each open and listing", contenders)


def warm_disk(bench: Bench, kind: str, count: int, noun: str) -> None:
    contenders: Contenders = {
        name: partial(version.ingest, version.campaign(kind, count)) for name, version in bench.versions().items()
    }
    contenders["`cat` on all cores"] = partial(cat, bench.campaign(kind, count))
    table(f"{count:,} {noun}, warm local disk", in_turns(5, contenders))


@dataclass
class SlowBucket:
    direct_port: int
    proxy: DelayingProxy
    proxy_port: int

    def prepare(self, *command: object) -> None:
        """Runs a command that is not timed, and so need not wait."""
        variables = os.environ | environment(self.direct_port)
        subprocess.run(list(map(str, command)), env=variables, check=True, capture_output=True)

    def time(self, *command: object, after_removing: Path | None = None) -> Counted:
        if after_removing:
            shutil.rmtree(after_removing, ignore_errors=True)
        self.proxy.requests = 0
        variables = [f"{name}={value}" for name, value in environment(self.proxy_port).items()]
        result = once(["env", *variables, *map(str, command)])
        return Counted(result, self.proxy.requests)


def reports_on_s3(bench: Bench, bucket: SlowBucket, reports: Path) -> None:
    url = f"{BUCKET}/reports"
    bucket.prepare("s5cmd", "cp", f"{reports}/", f"{url}/")
    first: dict[str, Callable[[], Counted]] = {}
    again: dict[str, Callable[[], Counted]] = {}
    for name, version in bench.versions().items():
        lake = bench.folder / f"from-s3{version.lake_suffix}"
        ingest = partial(bucket.time, version.ovq, "ingest", url, "-q", "--lake", lake)
        first[name] = partial(ingest, after_removing=lake)
        again[name] = ingest
    copy = bench.folder / "copy"
    first["`s5cmd cp`"] = partial(bucket.time, "s5cmd", "cp", f"{url}/*", f"{copy}/", after_removing=copy)
    counted_table("reports from S3, 20 ms for each request", first)
    counted_table("the same again, unchanged", again)
    local = bench.folder / "from-disk.lake"
    shutil.rmtree(local, ignore_errors=True)
    bench.run(local, "ingest", reports, "-q")
    check("ovq", bench.count(bench.folder / "from-s3.lake", "threads"), bench.count(local, "threads"))


def upload_lake(bench: Bench, bucket: SlowBucket, name: str, inputs: list[Path]) -> str:
    """Makes a lake with a part for each input that has a run, and returns its address."""
    lake = bench.folder / f"{name}{bench.lake_suffix}"
    shutil.rmtree(lake, ignore_errors=True)
    for path in inputs:
        subprocess.run([bench.ovq, "ingest", path, "-q", "--lake", lake], check=False, capture_output=True)
    bucket.prepare("s5cmd", "cp", f"{lake}/", f"{BUCKET}/{lake.name}/")
    return f"{BUCKET}/{lake.name}"


def lake_on_s3(bench: Bench, bucket: SlowBucket, reports: Path) -> None:
    versions = bench.versions()
    experiments = sorted(reports.iterdir())
    lakes = {name: upload_lake(version, bucket, "parts", experiments) for name, version in versions.items()}
    one_part = upload_lake(bench, bucket, "one-part", [reports])
    parts = len(list((bench.folder / "parts.lake/threads").iterdir()))
    for command in (["advise", "-f", "csv"], ["report", "-o", "-"]):
        contenders: dict[str, Callable[[], Counted]] = {
            name: partial(bucket.time, version.ovq, *command, "-q", "--lake", lakes[name])
            for name, version in versions.items()
        }
        contenders["ovq, on one part"] = partial(bucket.time, bench.ovq, *command, "-q", "--lake", one_part)
        counted_table(f"`{command[0]}` on {parts} parts on S3, 20 ms for each request", contenders)


def slow_s3(bench: Bench) -> None:
    shared = os.environ.get("OVQ_SHARED")
    reports = Path(shared, "corpus/reports") if shared else bench.campaign("loops", 52).folder / "000"
    with minio() as port:
        proxy = DelayingProxy(port, S3_DELAY_S)
        bucket = SlowBucket(port, proxy, proxy.start())
        bucket.prepare("s5cmd", "mb", BUCKET)
        reports_on_s3(bench, bucket, reports)
        lake_on_s3(bench, bucket, reports)


def latency(bench: Bench) -> None:
    campaigns = [("topologies", 3000, "bare pages"), ("experiments", 500, "experiments")]
    campaigns.append(("profiles", 40, "experiments with function files"))
    for kind, count, noun in campaigns:
        slow_disk(bench, kind, count, noun)
        warm_disk(bench, kind, count, noun)
    slow_s3(bench)
