"""Seeded queries in ovq's language, each with the SQL that it means. Every piece is such a pair."""

import random

COLUMNS = {
    "runs": {"int": ["workers", "processes", "cpus_used"], "float": ["wall_time_s", "max_time_s"]},
    "threads": {"int": ["mpi_rank", "thread_index", "workers"], "float": ["time_s", "elapsed_s"]},
}
KEYS = {"runs": "run_id", "threads": "run_id, node, pid, tid"}
TEXTS = {"app": ["a", "x", "y"], "compiler": ["gcc", "icx"], "hosts": ["n1", "n2"]}
SIZE = ("tag.size", "(tags ->> 'size')::DOUBLE")
OF_NUMBERS = {
    "sum": "sum({})",
    "mean": "avg({})",
    "min": "min({})",
    "max": "max({})",
    "count": "count({})",
    "count_distinct": "count(DISTINCT {})",
    "median": "median({}::DOUBLE)",
    "p95": "quantile_cont({}::DOUBLE, 0.95)",
    "stddev": "stddev({})",
}


def joined(form, sql, *pieces):
    return form.format(*(piece[0] for piece in pieces)), sql.format(*(piece[1] for piece in pieces))


def alike(form, *pieces):
    return joined(form, form, *pieces)


class QueryGrammar:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice
        self.table = self.pick(["runs", "runs", "threads"])

    def column(self):
        return alike(self.pick(COLUMNS[self.table][self.pick(["int", "float"])]))

    def number(self, depth=2):
        if depth == 0 or self.rng.random() < 0.3:
            return self.pick([self.column(), self.column(), alike(self.pick(["2", "(-7)", "0", "25e-1"]))])
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.pick(
            [
                alike(self.pick(["({} + {})", "({} - {})", "({} * {})"]), a, b),
                joined("({} / {})", "({} / nullif({}, 0))", a, b),
                joined("({} % {})", "({} % nullif({}, 0))", a, b),
                alike(self.pick(["abs({})", "round({})", "round({}, 1)", "(- {})"]), a),
                alike("({} * 2)", SIZE),
            ]
        )

    def test(self, depth=2):
        if depth > 0 and self.rng.random() < 0.4:
            form = self.pick(["({} and {})", "({} or {})", "(not {} and {})"])
            return alike(form, self.test(depth - 1), self.test(depth - 1))
        name = self.pick(list(TEXTS))
        word, other, sign = self.pick(TEXTS[name]), self.pick(TEXTS[name]), self.pick(["=", "==", "!=", "<", ">="])
        negation, quote = self.pick(["", "not"]), self.pick(["", "'", '"'])
        return self.pick(
            [
                alike(f"{{}} {sign} {{}}", self.number(1), self.number(1)),
                alike(f"{{}} {negation} between 1 and {{}}", self.number(1), self.number(1)),
                alike(f"{{}} {negation} in (1, 2.5, 10)", self.column()),
                alike(f"{{}} is {negation} null", self.number(1)),
                alike(f"{{}} {sign} 4", SIZE),
                (f"{name} {sign} {quote}{word}{quote}", f"{name} {sign} '{word}'"),
                (f"{name} {negation} in ({word}, '{other}')", f"{name} {negation} in ('{word}', '{other}')"),
                (f"{name} {negation} like {word[0]}%", f"{name} {negation} like '{word[0]}%'"),
                (f"{name} contains {word[-1]}", f"contains({name}, '{word[-1]}')"),
                (f"run_date {sign} 2026-01-11", f"run_date {sign} '2026-01-11'"),
            ]
        )

    def key(self):
        month = ("month(run_date)", "date_trunc('month', run_date)::DATE")
        return self.pick([alike(self.pick(list(TEXTS))), self.column(), month, alike("({})", self.test(0))])

    def aggregate(self):
        name, number = self.pick(list(OF_NUMBERS)), self.column()
        least = "first({0} ORDER BY {1}, {0}) FILTER ({0} IS NOT NULL AND {1} IS NOT NULL)"
        return self.pick(
            [
                joined(f"{name}({{}})", OF_NUMBERS[name], alike("({} + {})", number, self.pick([alike("1"), number]))),
                joined(f"{name}({{}})", OF_NUMBERS[name], number),
                joined("arg_min({}, {})", least, number, self.column()),
                joined("sum({})", "sum(({})::INT)", self.test(0)),
                ("count()", "count(*)"),
            ]
        )

    def query(self):
        """Clauses come in any order."""
        is_grouped = self.rng.random() < 0.6
        key, direction, top = self.key(), self.pick(["", "asc", "desc"]), self.pick([3, 1000])
        items = [self.aggregate() if is_grouped else alike("({} + {})", self.number(), self.column()) for _ in "ab"]
        shown, where = alike("{} as u, {} as v", *items), self.pick([self.test(), alike("true")])
        clauses = [f"from {self.table}", f"where {where[0]}", f"show {shown[0]}", f"top {top}"]
        if is_grouped:
            clauses += [f"groupby {key[0]} as k", "having count() > 1", f"sort count() {direction}"]
            sql = f"""SELECT {key[1]} AS k, {shown[1]} FROM {self.table} WHERE {where[1]} GROUP BY 1
                HAVING count(*) > 1 ORDER BY count(*) {direction}, k LIMIT {top}"""
        else:
            clauses.append(f"sort u {direction}")
            sql = f"""SELECT {shown[1]} FROM {self.table} WHERE {where[1]}
                ORDER BY u {direction}, {KEYS[self.table]} LIMIT {top}"""
        self.rng.shuffle(clauses)
        return " ".join(clauses), sql
