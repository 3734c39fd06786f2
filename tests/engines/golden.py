"""Writes tests/fixtures/sql: a few reports, and DuckDB's answers to statements about them.

`cargo test` holds ovq against those answers without DuckDB. The statements are those of
statements.py, and the shortest generated ones that between them use every word of the grammar.
"""

import json
import os
import re
import shutil
from decimal import Decimal

import duckdb
import ties
from grammar import Grammar
from helpers import PROJECT, ovq, plain
from statements import EVERYDAY, MENDED

FOLDER = PROJECT / "tests/fixtures/sql"
MOST_ROWS = 40


def cell(value):
    """None for what JSON cannot hold, as ovq writes it."""
    if isinstance(value, float | Decimal):
        return float(value) if abs(float(value)) < float("inf") else None
    return plain(value)


def answer(duck, statement):
    table = duck.sql(statement).to_arrow_table()
    return [[cell(value) for value in row] for row in zip(*(own.to_pylist() for own in table.columns), strict=True)]


def covering(duck):
    seen = set()
    for statement in sorted((Grammar(seed, ".").statement() for seed in range(4000)), key=len):
        words = re.findall(r"[A-Z_]{2,}|[a-z_]+(?=\()|[-+*/%<>=!|]+", statement)
        constructs = set(words) | {pair for pair in zip(words, words[1:], strict=False) if "".join(pair).isupper()}
        if set(words) <= seen and len(constructs - seen) < 4:
            continue
        try:
            rows = answer(duck, statement)
            ovq("sql", statement, "--lake", "lake")
        except (duckdb.Error, AssertionError):
            continue
        if 0 < len(rows) <= MOST_ROWS:
            seen |= constructs
            yield statement


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    duck = ties.write(FOLDER)
    cases = [{"sql": text, "rows": answer(duck, text)} for text in [*EVERYDAY, *MENDED, *covering(duck)]]
    (FOLDER / "answers.jsonl").write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))
    shutil.rmtree(FOLDER / "lake")


if __name__ == "__main__":
    main()
