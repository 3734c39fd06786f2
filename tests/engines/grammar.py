"""Seeded SQL statements, from a grammar of what `ovq sql` accepts.

Whatever depends on the order of rows is given a total one, so that each statement has one answer.
"""

import random
from dataclasses import dataclass, replace

TYPES = ["int", "float", "text", "bool", "date", "time"]
COMPARISONS = ["=", "<>", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
LITERALS = {
    "int": ["0", "1", "2", "3", "4", "7", "(-7)", "(-1)", "100"],
    "float": ["0.5", "2.5", "(-2.5)", "1.25", "0.1", "10.0", "1e1", "3", "0.0"],
    "text": ["'a'", "'x'", "'y'", "''", "'n1'", "'É b'", "'a%'", "'4'"],
    "bool": ["true", "false"],
    "date": ["DATE '2026-01-31'", "DATE '2026-02-01'", "DATE '2025-12-29'"],
    "time": ["TIMESTAMP '2026-01-31 12:30:00'", "TIMESTAMP '2026-02-01 00:00:00'"],
}
# {i} is an integer expression, {f} a float, {t} a text, {b} a test, {d} a date, {s} a timestamp.
FORMS = {
    "int": """({i} + {i}); ({i} - {i}); ({i} * 3); ({i} % 3); ({i} % {i}); ({i} // 2); (- {i}); abs({i}); sign({i});
        length({t}); strpos({t}, 'a'); extract(year FROM {d}); extract(month FROM {s}); extract(dow FROM {d});
        date_part('week', {d}); hour({s}); dayofyear({d}); quarter({s}); ({d} - {d}); CAST({b} AS INTEGER);
        TRY_CAST({f} AS BIGINT); TRY_CAST({t} AS INTEGER); round({i}, -1)""",
    "float": """({f} + {f}); ({f} - {i}); ({f} * {f}); ({f} / 4); ({i} / 2); ({f} / nullif({i}, 0)); ({f} % 2);
        abs({f}); round({f}); round({f}, 1); floor({f}); ceil({f}); trunc({f}); sqrt(abs({f})); ln(abs({f}) + 1);
        pow({f}, 2); CAST({i} AS DOUBLE); ({i} * 1.5); ({i} + 0.25); ({i} / {i}); epoch({s})""",
    "text": """lower({t}); upper({t}); ({t} || {t}); concat({t}, {i}); concat_ws('-', {t}, {t}); substr({t}, 2);
        substr({t}, {i}, 2); substring({t} FROM 1 FOR {i}); left({t}, {i}); right({t}, {i}); replace({t}, 'a', 'bb');
        trim({t}); ltrim({t}, 'a'); reverse({t}); split_part({t}, ' ', 1); lpad({t}, 4, '*'); CAST({i} AS VARCHAR);
        CAST({d} AS VARCHAR); strftime({s}, '%Y-%m-%d %H'); regexp_extract({t}, '[a-z]+'); CAST({b} AS VARCHAR)""",
    "bool": """({b} AND {b}); ({b} OR {b}); (NOT {b}); ({b} IS TRUE); ({b} IS NOT FALSE); ({i} IN (1, 2.5, 4));
        ({f} IN (1, 2.5, 10)); ({i} NOT IN (1, NULL)); ({t} IN ('a', 'x', {t})); ({t} NOT IN ('a', 'y'));
        ({i} BETWEEN {i} AND 4); ({f} NOT BETWEEN 1 AND {f}); ({t} LIKE 'a%'); ({t} NOT LIKE '_'); ({t} ILIKE '%B');
        starts_with({t}, 'a'); contains({t}, {t}); regexp_matches({t}, '^[ax]'); ({i} < {f}); ({d} <= {s});
        ({d} > '2026-01-15')""",
    "date": "({d} + 3); ({d} - 30); CAST({s} AS DATE); CAST(date_trunc('month', {d}) AS DATE)",
    "time": """date_trunc('day', {s}); date_trunc('week', {s}); date_trunc('year', {d}); ({s} + INTERVAL 1 MONTH);
        ({d} - INTERVAL '36 hours'); CAST({d} AS TIMESTAMP)""",
}
AGGREGATES = {
    "int": """count(*); count({f}); count({t}); count(DISTINCT {i}); count(DISTINCT {t}); count(1); sum({i}); sum(1);
        sum(DISTINCT {i}); min({i}); max({i}); max(2); count_if({b}); quantile_disc({i}, 0.3)""",
    "float": """sum({f}); avg({f}); avg({i}); min({f}); max({f}); sum(0.5); median({i}); median(CAST({f} AS DOUBLE));
        quantile_cont({i}, 0.9); stddev({i}); var_pop({i}); covar_pop({i}, {i})""",
    "text": "min({t}); max({t})",
    "bool": "bool_and({b}); bool_or({b})",
    "date": "min({d}); max({d})",
    "time": "min({s}); max({s})",
}
ROW_FRAMES = """ROWS UNBOUNDED PRECEDING; ROWS 2 PRECEDING; ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING;
    ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING; ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING;
    ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING; ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"""
RANGE_FRAMES = """; ; RANGE UNBOUNDED PRECEDING; RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING;
    RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING; RANGE CURRENT ROW"""
LETTERS = dict(zip("iftbds", TYPES, strict=True))


@dataclass(frozen=True)
class Rows:
    """What follows FROM, its columns by type, and columns that tell its rows apart."""

    sql: str
    columns: dict
    key: tuple

    def called(self, name):
        columns = {kind: [f"{name}.{column}" for column in names] for kind, names in self.columns.items()}
        return Rows(f"{self.sql} AS {name}", columns, tuple(f"{name}.{column}" for column in self.key))


def tables(folder):
    of_runs = {"text": ["app", "compiler", "hosts"], "date": ["run_date"], "time": ["started_at"]}
    runs = {"int": ["workers", "processes", "cpus_used"], "float": ["wall_time_s", "max_time_s"], "bool": []}
    threads = {"int": ["mpi_rank", "thread_index"], "float": ["time_s", "elapsed_s"], "bool": ["is_main"]}
    jobs = {"int": ["n"], "float": ["x"], "text": ["word"], "bool": ["flag"], "date": ["day"], "time": ["moment"]}
    return [
        Rows("runs", of_runs | runs, ("run_id",)),
        Rows(f"read_parquet('{folder}/jobs.parquet')", jobs, ("job",)),
        Rows(f"read_csv('{folder}/jobs.csv')", jobs, ("job",)),
        Rows("threads", of_runs | threads, ("run_id", "tid")),
    ]


class Grammar:
    def __init__(self, seed, folder):
        self.rng, self.tables, self.names = random.Random(seed), tables(folder), 0

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, choices):
        return self.rng.choice(choices.split(";") if isinstance(choices, str) else choices).strip()

    def kind(self):
        return self.rng.choice(TYPES[:4] * 2 + TYPES)

    def filled(self, form, rows, depth):
        pieces = form.split("{")
        return pieces[0] + "".join(self.expr(LETTERS[piece[0]], rows, depth) + piece[2:] for piece in pieces[1:])

    def column(self, kind, rows):
        return self.pick(rows.columns.get(kind) or LITERALS[kind])

    def expr(self, kind, rows, depth=2):
        if depth == 0 or self.chance(0.25):
            return self.pick(LITERALS[kind]) if self.chance(0.25) else self.column(kind, rows)
        a, b, test = (self.expr(own, rows, depth - 1) for own in (kind, kind, "bool"))
        if self.chance(0.25):
            return self.pick(
                f"""CASE WHEN {test} THEN {a} ELSE {b} END; CASE WHEN {test} THEN {a} END; coalesce({a}, {b});
                nullif({a}, {b}); greatest({a}, {b}); least({a}, {b}, NULL); CASE {a} WHEN {b} THEN {a} END"""
            )
        if kind == "bool" and self.chance(0.6):
            of = self.kind()
            a, b = self.expr(of, rows, depth - 1), self.expr(of, rows, depth - 1)
            return f"({a} IS NULL)" if self.chance(0.15) else f"({a} {self.pick(COMPARISONS)} {b})"
        return self.filled(self.pick(FORMS[kind]), rows, depth - 1)

    def of_columns(self, kind, rows):
        """An expression that is no constant, so that it can be a key."""
        return f"coalesce({self.column(kind, rows)}, {self.expr(kind, rows, 1)})"

    def sort_key(self, expr):
        return f"{expr} {self.pick('; ASC; DESC; DESC')} {self.pick('; ; NULLS FIRST; NULLS LAST')}"

    def aggregate(self, kind, rows):
        call = self.filled(self.pick(AGGREGATES[kind]), rows, 1)
        return f"{call} FILTER (WHERE {self.expr('bool', rows, 1)})" if self.chance(0.2) else call

    def window(self, rows):
        kind = self.kind()
        partition = f"PARTITION BY {self.of_columns(self.kind(), rows)}" if self.chance(0.6) else ""
        tied = f"{partition} ORDER BY {self.sort_key(self.of_columns(self.pick('int; float'), rows))}"
        total, value = ", ".join([tied, *rows.key]), self.of_columns(kind, rows)
        return self.pick(
            [
                f"{self.pick('rank(); dense_rank(); percent_rank(); cume_dist()')} OVER ({tied})",
                f"{self.pick('row_number(); ntile(3)')} OVER ({total})",
                f"{self.pick('lag; lead')}({value}{self.pick(f'; , 2; , 1, {value}')}) OVER ({total})",
                f"{self.pick('first_value; last_value')}({value}) OVER ({total} {self.pick(ROW_FRAMES)})",
                f"nth_value({value}, 2) OVER ({total})",
                f"{self.aggregate(kind, rows)} OVER ({partition})",
                f"{self.aggregate(kind, rows)} OVER ({tied} {self.pick(RANGE_FRAMES)})",
                f"{self.aggregate(kind, rows)} OVER ({total} {self.pick(ROW_FRAMES)})",
            ]
        )

    def table(self, most=4):
        self.names += 1
        return self.rng.choice(self.tables[:most]).called(f"t{self.names}")

    def derived(self, rows):
        """A SELECT with a column of each type, and what its columns are."""
        items = [f"{self.of_columns(kind, rows)} AS c_{kind}" for kind in TYPES]
        items += [f"{column} AS k{at}" for at, column in enumerate(rows.key)]
        columns = {kind: [f"c_{kind}"] for kind in TYPES}
        key = tuple(f"k{at}" for at in range(len(rows.key)))
        return Rows(f"(SELECT {', '.join(items)} FROM {rows.sql}{self.where(rows)})", columns, key)

    def source(self):
        left = self.table()
        if self.chance(0.15):
            return self.derived(left).called(f"d{self.names}")
        if self.chance(0.75):
            return left
        right, kind = self.table(3), self.pick("int; text; float; date")
        test = f"{self.column(kind, left)} {self.pick('=; =; =; <; >=')} {self.column(kind, right)}"
        both = {kind: left.columns[kind] + right.columns[kind] for kind in TYPES}
        rows = Rows("", both, left.key + right.key)
        if self.chance(0.4):
            test += f" AND {self.expr('bool', rows, 1)}"
        return replace(rows, sql=f"{left.sql} {self.pick('; LEFT; RIGHT; FULL')} JOIN {right.sql} ON {test}")

    def subquery_test(self, rows):
        inner, kind = self.table(3), self.pick("int; float; text; date")
        value, own = self.expr(kind, rows, 1), self.of_columns(kind, inner)
        link = f" WHERE {self.column('int', inner)} {self.pick('=; <')} {self.column('int', rows)}"
        where = self.pick([link, self.where(inner)])
        return self.pick(
            [
                f"{value} {self.pick('IN; NOT IN')} (SELECT {own} FROM {inner.sql} {where})",
                f"{value} {self.pick('<; >=; =')} (SELECT {self.pick('min; max')}({own}) FROM {inner.sql} {where})",
                f"{value} {self.pick('> ALL; <= ANY')} (SELECT {own} FROM {inner.sql} {where})",
                f"{self.pick('; NOT')} EXISTS (SELECT 1 FROM {inner.sql} {link})",
            ]
        )

    def where(self, rows):
        if self.chance(0.1):
            return f" WHERE {self.subquery_test(rows)}"
        return f" WHERE {self.expr('bool', rows)}" if self.chance(0.4) else ""

    def limit(self):
        return self.pick("; ; LIMIT 3; LIMIT 5 OFFSET 2")

    def listing(self, rows):
        items = [self.expr(self.kind(), rows) for _ in range(self.rng.randint(1, 3))]
        if self.chance(0.5):
            items.append(self.window(rows))
        elif self.chance(0.2):
            items.append(f"({self.subquery_test(rows)})")
        order = ", ".join([self.sort_key(self.of_columns(self.kind(), rows)), *rows.key])
        return f"SELECT {', '.join(items)} FROM {rows.sql}{self.where(rows)} ORDER BY {order} {self.limit()}"

    def grouping(self, rows):
        keys = [self.of_columns(self.kind(), rows) for _ in range(self.rng.randint(0, 2))]
        items = [self.aggregate(self.kind(), rows) for _ in range(self.rng.randint(1, 3))]
        if self.chance(0.2):
            items.append(f"string_agg({self.of_columns('text', rows)}, ',' ORDER BY {', '.join(rows.key)})")
        if self.chance(0.2):
            items.append(f"{self.pick('rank(); sum(count(*))')} OVER (ORDER BY {self.aggregate('int', rows)})")
        text = f"SELECT {', '.join(keys + items)} FROM {rows.sql}{self.where(rows)}"
        places = [str(at + 1) for at in range(len(keys))]
        if keys:
            text += f" GROUP BY {', '.join(self.rng.choice([keys, places]))}"
        if self.chance(0.25):
            text += f" HAVING {self.aggregate('int', rows)} {self.pick('>; <=')} 2"
        return f"{text} ORDER BY {', '.join([self.sort_key(self.aggregate('int', rows)), *places])} {self.limit()}"

    def set_operation(self):
        kinds = [self.kind() for _ in range(self.rng.randint(1, 2))]

        def side():
            rows = self.table()
            items = ", ".join(self.of_columns(kind, rows) for kind in kinds)
            return f"SELECT {self.pick('; ; DISTINCT')} {items} FROM {rows.sql}{self.where(rows)}"

        text = side()
        for _ in range(self.rng.randint(1, 2)):
            text += f" {self.pick('UNION ALL; UNION ALL; UNION; EXCEPT; INTERSECT; EXCEPT ALL')} {side()}"
        if self.chance(0.3):
            return f"SELECT count(*) FROM ({text})"
        return f"{text} ORDER BY {', '.join(self.sort_key(at + 1) for at in range(len(kinds)))} {self.limit()}"

    def statement(self):
        if self.chance(0.12):
            return self.set_operation()
        select = self.rng.choice([self.listing, self.grouping])
        if self.chance(0.1):
            rows = self.derived(self.source())
            return f"WITH w AS {rows.sql} {select(replace(rows, sql='w').called('v'))}"
        return select(self.source())
