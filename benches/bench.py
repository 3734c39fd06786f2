"""ovq against its peers: `bench.py OVQ FOLDER [SUITE...]`. Campaigns are kept in FOLDER for the next run."""

import shutil
import sys
from functools import partial
from pathlib import Path

from contenders import HERE, Bench, cat, duck
from datasets import datasets, info
from latency import latency
from measure import Contenders, Result, in_turns, table
from synthetic import APPS

THREADS = "'ovq-lake/threads/*.parquet'"
VIEW = f"""(SELECT any_value(app) AS app, node, avg(time_s) FILTER (NOT is_helper) AS mean_time_s
    FROM {THREADS} GROUP BY run_id, {{}})"""
# A question in ovq's language, and its SQL.
QUESTIONS = {
    "from threads groupby app, is_main show count(), mean(time_s), max(time_s)": (
        f"SELECT app, is_main, count(*), avg(time_s), max(time_s) FROM {THREADS} GROUP BY ALL"
    ),
    "from threads groupby app, is_main show median(time_s)": (
        f"SELECT app, is_main, median(time_s) FROM {THREADS} GROUP BY ALL"
    ),
    "from nodes groupby node show mean(mean_time_s), median(mean_time_s)": (
        f"SELECT node, avg(mean_time_s), median(mean_time_s) FROM {VIEW.format('node')} GROUP BY ALL"
    ),
    "from processes groupby app show mean(mean_time_s), median(mean_time_s)": (
        f"SELECT app, avg(mean_time_s), median(mean_time_s) FROM {VIEW.format('node, pid')} GROUP BY ALL"
    ),
}
# What `groupby app` asks of the same files.
BY_APP = """SELECT app, count(*), count_if(workers > 1), median(balance) AS b, median(imbalance_pct),
    median(process_balance), median(thread_balance), median(worker_balance), median(useful_balance),
    median(wait_pct), median(wall_time_s), min(balance), sum(lost_core_h), arg_min(run_id, balance),
    sum(core_h), sum(wasted_core_h), median(parallel_efficiency)
    FROM 'ovq-lake/runs/*.parquet' GROUP BY app ORDER BY b"""


def ingests(bench: Bench, kind: str, count: int) -> Contenders:
    return {
        f"`ingest` by {name}": partial(version.ingest, version.campaign(kind, count))
        for name, version in bench.versions().items()
    }


def pages(bench: Bench) -> None:
    campaign, texts = bench.campaign("pages", 3000), bench.campaign("texts", 3000)
    contenders: Contenders = {
        **ingests(bench, "pages", 3000),
        "`ovq ingest` again": partial(bench.ingest_again, campaign),
        "`ovq ingest --jobs 1`": partial(bench.ingest, campaign, "--jobs", "1"),
        "`ovq ingest` of the same runs as text": partial(bench.ingest, texts),
        "`cat` on all cores": partial(cat, campaign),
    }
    results = in_turns(15, contenders)
    results |= in_turns(3, {"selectolax (lexbor) script": partial(bench.peer, "lexbor", campaign)})
    table(campaign.title("3,000 pages"), results | {"pandas.read_html script, once": bench.peer("pandas", campaign)})
    print(f"\nThe lake takes {campaign.bytes_a_thread():.1f} bytes a thread.")


def experiments(bench: Bench) -> None:
    for kind, count, noun in [("experiments", 2000, "experiments"), ("serial", 10000, "one-thread experiments")]:
        campaign = bench.campaign(kind, count)
        contenders: Contenders = {
            **ingests(bench, kind, count),
            "`cat` on all cores": partial(cat, campaign),
            "lexbor and csv script": partial(bench.peer, "experiment", campaign),
        }
        table(campaign.title(f"{count:,} {noun}"), in_turns(5, contenders))
        print(f"\nThe lake takes {campaign.bytes_a_thread():.1f} bytes a thread.")


def mirrors(bench: Bench) -> None:
    campaign = bench.campaign("mirrors", 1000)
    contenders: Contenders = {
        **ingests(bench, "mirrors", 1000),
        "`cat` on all cores": partial(cat, campaign),
    }
    table(campaign.title("1,000 mirrors"), in_turns(9, contenders))
    print(f"\nThe lake takes {campaign.bytes_a_thread():.1f} bytes a thread.")


def functions(bench: Bench) -> None:
    campaign = bench.lake("profiles", 200)
    rows, size = bench.count(campaign.lake, "thread_functions"), campaign.bytes_a_thread()
    contenders: Contenders = {
        **ingests(bench, "profiles", 200),
        "`ovq ingest --no-functions`": partial(bench.ingest, campaign, "--no-functions"),
        "`cat` on all cores": partial(cat, campaign),
        "lexbor and csv script": partial(bench.peer, "profile", campaign, rows),
    }
    table(campaign.title("200 experiments with function files"), in_turns(5, contenders))
    print(f"\nThe lake has {rows:,} rows of thread_functions, and takes {size:.1f} bytes a thread.")


def growth(bench: Bench) -> None:
    for kind, smaller, noun in [("pages", 2000, "pages"), ("large", 100_000, "threads on one page")]:
        contenders: Contenders = {
            f"{count:,} {noun}": partial(bench.ingest, bench.campaign(kind, count)) for count in (smaller, 10 * smaller)
        }
        table("`ovq ingest` of", in_turns(5, contenders))


def race(bench: Bench, title: str, lake: Path, question: str, sql: str, rounds: int = 9) -> None:
    own = partial(bench.run, lake, question, "--format", "jsonl")
    theirs = partial(duck, sql, lake, own().output.count("\n"))
    table(title, in_turns(rounds, {f"`{question}`": own, "DuckDB": theirs}))


def by_app(bench: Bench, title: str, lake: Path) -> None:
    """Like with like, and then what the stored table `runs` saves DuckDB itself."""
    race(bench, title, lake, "groupby app", BY_APP)
    views = "".join(f"CREATE VIEW {name} AS FROM 'ovq-lake/{name}/*.parquet';" for name in ("runs", "threads"))
    statements = {"runs": BY_APP, "threads": views + (HERE.parent / "examples" / "groupby_app.sql").read_text()}
    table(
        "DuckDB",
        in_turns(3, {f"from `{name}`": partial(duck, sql, lake, len(APPS)) for name, sql in statements.items()}),
    )


def queries(bench: Bench) -> None:
    by_app(bench, "20,000 runs", bench.lake("pages", 20000).lake)
    for campaign in (bench.campaign("pages", 20000), bench.lake("texts", 68_000)):
        for question, sql in QUESTIONS.items():
            race(bench, f"{campaign.threads:,} rows", campaign.lake, question, sql)


def nightly(bench: Bench) -> None:
    """A lake that grew one run at a time, against the same lake compacted."""
    reports = sorted(bench.campaign("texts", 3000).folder.glob("*/*.txt"))
    grown, compacted, scratch = (bench.folder / f"{name}.lake" for name in ("grown", "compacted", "scratch"))
    for lake in (grown, compacted):
        shutil.rmtree(lake, ignore_errors=True)
    for report in reports[:1000]:
        bench.run(grown, "ingest", report, "-q", "--compact")
    shutil.copytree(grown, compacted)
    bench.run(compacted, "compact", "--empty-trash")

    def next_ingest(lake: Path) -> Result:
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.copytree(lake, scratch, copy_function=lambda old, new: Path(new).hardlink_to(old))
        return bench.run(scratch, "ingest", reports[1000], "-q", "--compact")

    lakes = {"compacted": compacted, "after 1,000 `ingest --compact`": grown}
    table("the next ingest", in_turns(15, {name: partial(next_ingest, lake) for name, lake in lakes.items()}))
    table(
        "`groupby app`", in_turns(15, {name: partial(bench.run, lake, "groupby app") for name, lake in lakes.items()})
    )


def advice(bench: Bench) -> None:
    contenders: Contenders = {
        name: partial(version.run, version.lake("loops", 20_000).lake, "advise", "-q", "-f", "csv")
        for name, version in bench.versions().items()
    }
    table("`advise` on 20,000 runs with functions and loops", in_turns(5, contenders))


def analyses(bench: Bench) -> None:
    """The commands that look at every run of a centre's year."""
    for runs in (10_000, 100_000):
        for command in (["trend"], ["rank", "variant"], ["scaling"], ["advise"], ["report", "-o", "-"]):
            contenders: Contenders = {
                name: partial(version.run, version.year(runs), *command, "-q")
                for name, version in bench.versions().items()
            }
            table(f"`{command[0]}` on {runs:,} runs", in_turns(3, contenders))
    page = bench.run(bench.year(100_000), "report", "-q", "-o", "-").output
    print(f"\nThe report takes {len(page.encode()) / 1e6:.1f} MB.")


def year(bench: Bench) -> None:
    """A centre's year of 100,000 runs, against smaller lakes."""
    lakes = {runs: bench.year(runs) for runs in (1000, 100_000)}
    title = f"{bench.count(lakes[100_000], 'threads'):,} rows"
    by_app(bench, title, lakes[100_000])
    race(bench, title, lakes[100_000], *next(iter(QUESTIONS.items())), 3)

    report, scratch = bench.campaign("texts", 1).folder, bench.folder / "scratch.lake"

    def on_a_copy(lake: Path, *arguments: object) -> Result:
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.copytree(lake, scratch, copy_function=lambda old, new: Path(new).hardlink_to(old))
        return bench.run(scratch, *arguments)

    small: Contenders = {}
    for runs in (1000, 100_000):
        first = bench.run(lakes[runs], "show run_id limit 1", "-f", "csv").output.split()[-1]
        small[f"adding one report to {runs:,}"] = partial(on_a_copy, lakes[runs], "ingest", report, "-q")
        small[f"`show` among {runs:,}"] = partial(bench.run, lakes[runs], "show", first)
        small[f"`label` among {runs:,}"] = partial(on_a_copy, lakes[runs], "label", first, "--tag", "a=b", "-q")
    table("one run", in_turns(3, small))


def main(ovq: str, folder: str, *chosen: str) -> None:
    bench = Bench(ovq, Path(folder))
    bench.folder.mkdir(parents=True, exist_ok=True)
    suites = {
        suite.__name__: suite
        for suite in (
            pages,
            experiments,
            mirrors,
            functions,
            growth,
            queries,
            nightly,
            advice,
            analyses,
            year,
            latency,
            datasets,
            info,
        )
    }
    if unknown := set(chosen) - set(suites):
        sys.exit(f"there is no suite {unknown.pop()}; the suites are {', '.join(suites)}")
    for name in chosen or suites:
        suites[name](bench)


if __name__ == "__main__":
    main(*sys.argv[1:])
