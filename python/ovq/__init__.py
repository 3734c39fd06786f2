"""MAQAO ONE View reports as Arrow tables, and a Parquet lake of them. docs/python.md is the manual."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Union, overload

from . import _native
from ._info import AppInfo, Info, TagInfo, parse_info
from ._messages import Error, Warning
from ._results import Converted, Ingested, Portrait, Refusal, Table, Verdicts, refusals

__all__ = [
    "AppInfo",
    "Converted",
    "Error",
    "Info",
    "Ingested",
    "Lake",
    "Portrait",
    "Refusal",
    "Table",
    "TagInfo",
    "Verdicts",
    "Warning",
    "convert",
    "read",
]
__version__ = _native.VERSION

_Path = Union[str, "os.PathLike[str]"]
_Paths = Union[_Path, Iterable[_Path]]
_Columns = Union[str, Sequence[str], None]


def _listed(paths: _Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]


def _joined(columns: _Columns) -> str | None:
    return columns if columns is None or isinstance(columns, str) else ", ".join(columns)


def _names(names: str | Iterable[str]) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


def _absolute(path: _Path | None) -> str | None:
    return None if path is None else os.path.join(os.getcwd(), path)


def _labels(
    app: str | None,
    tags: Mapping[str, object] | None,
    path_pattern: str | None,
    env: str | Iterable[str] = (),
    figure: Mapping[str, str] | None = None,
    exclude: str | Iterable[str] = (),
    config: _Path | None = None,
) -> _native._Labels:
    return {
        "app": app,
        "tags": {key: str(value) for key, value in (tags or {}).items()},
        "path_pattern": path_pattern,
        "env": _names(env),
        "figure": dict(figure or {}),
        "exclude": [exclude] if isinstance(exclude, str) else list(exclude),
        "config": _absolute(config),
    }


def _criteria(keys: _Columns, metric: str | None, better: str | None) -> _native._Criteria:
    return {"keys": _joined(keys), "metric": metric, "better": better}


def _gate(fail_slower: float | None, junit: _Path | None) -> _native._Gate:
    return {"fail_slower": fail_slower, "junit": None if junit is None else os.fspath(junit)}


def read(
    paths: _Paths,
    table: str = "threads",
    *,
    where: str | None = None,
    app: str | None = None,
    tags: Mapping[str, object] | None = None,
    path_pattern: str | None = None,
    env: str | Iterable[str] = (),
    figure: Mapping[str, str] | None = None,
    exclude: str | Iterable[str] = (),
    config: _Path | None = None,
) -> Table:
    """A table of reports, folders, archives or lakes, streamed in batches."""
    labels = _labels(app, tags, path_pattern, env, figure, exclude, config)
    rows, refused = _native.read(_listed(paths), table, labels, where)
    return Table(rows, refusals(refused))


def convert(
    paths: _Paths,
    output: _Path,
    table: str = "threads",
    *,
    where: str | None = None,
    format: Literal["parquet", "arrow", "csv", "json", "jsonl"] | None = None,
    partition_by: _Columns = None,
    with_: _Columns = None,
    max_file_size: int | str | None = None,
    overwrite: bool = False,
    app: str | None = None,
    tags: Mapping[str, object] | None = None,
    path_pattern: str | None = None,
    env: str | Iterable[str] = (),
    figure: Mapping[str, str] | None = None,
    exclude: str | Iterable[str] = (),
    config: _Path | None = None,
) -> Converted:
    """Writes a table of reports or lakes as one file, or as a dataset if `output` ends in `/`.

    `with_` is the flag `--with`, whose name Python reserves.
    """
    conversion: _native._Conversion = {
        "inputs": _listed(paths),
        "output": os.fspath(output),
        "table": table,
        "condition": where,
        "format": format,
        "partition_by": _joined(partition_by) or None,
        "added_columns": _joined(with_) or None,
        "max_file_size": None if max_file_size is None else str(max_file_size),
        "overwrite": overwrite,
    }
    labels = _labels(app, tags, path_pattern, env, figure, exclude, config)
    runs, files, refused = _native.convert(conversion, labels)
    return Converted(runs, files, refusals(refused))


class Lake:
    """A lake in a folder or at s3://bucket/prefix, which the first ingest creates.

    The methods are the commands of the same names, and their keywords the flags. `config` names an
    ovq.toml for all methods. Some can be given another one.
    """

    def __init__(self, location: _Path = "ovq-lake", config: _Path | None = None) -> None:
        self._config = _absolute(config)
        if self._config is not None:
            # A mistake in the file is raised here already.
            _native.read_config(self._config)
        self._named = os.fspath(location)
        self._location = self._named if "://" in self._named else os.path.join(os.getcwd(), self._named)
        self._opened = os.getpid(), _native.Lake(self._location)

    @property
    def _lake(self) -> _native.Lake:
        # A forked child has none of the threads that serve S3.
        if self._opened[0] != os.getpid():
            self._opened = os.getpid(), _native.Lake(self._location)
        return self._opened[1]

    def __reduce__(self) -> tuple[type[Lake], tuple[str, str | None]]:
        return Lake, (self._location, self._config)

    def _along(self, along: str | None, config: _Path | None) -> str | None:
        """The keyword wins over the file."""
        path = _absolute(config) or self._config
        if path is None:
            return along
        along_of_file, _ = _native.read_config(path)
        return along or along_of_file

    def __repr__(self) -> str:
        return f"ovq.Lake({self._named!r})"

    def ingest(
        self,
        paths: _Paths,
        *,
        where: str | None = None,
        app: str | None = None,
        tags: Mapping[str, object] | None = None,
        path_pattern: str | None = None,
        env: str | Iterable[str] = (),
        figure: Mapping[str, str] | None = None,
        exclude: str | Iterable[str] = (),
        config: _Path | None = None,
        functions: bool = True,
        replace: bool = False,
        force: bool = False,
        restore: bool = False,
        dry_run: bool = False,
        compact: bool = False,
    ) -> Ingested:
        """Stores the runs that the lake lacks, and enriches the others. Removed runs need `restore`."""
        labels = _labels(app, tags, path_pattern, env, figure, exclude, config or self._config)
        flags: _native._IngestFlags = {
            "functions": functions,
            "replace": replace,
            "force": force,
            "restore": restore,
            "dry_run": dry_run,
            "compact": compact,
        }
        counts, refused = self._lake.ingest(_listed(paths), labels, where, flags)
        return Ingested(**counts, refused=refusals(refused))

    def info(self) -> Info:
        """What the lake holds: its runs, apps and tags, and its size."""
        return parse_info(*self._lake.info())

    @overload
    def query(self, query: str, *, fail_if_any: Literal[True]) -> Verdicts: ...

    @overload
    def query(self, query: str, *, fail_if_any: bool = False) -> Table: ...

    def query(self, query: str, *, fail_if_any: bool = False) -> Table:
        """Answers a query such as `groupby app`.

        With `fail_if_any` it is a gate: `worse` counts the rows, and it raises if there is no run to ask about.
        """
        rows = self._lake.query(query, fail_if_any)
        return Verdicts(rows, worse=rows.count(), is_gate=True) if fail_if_any else Table(rows)

    def sql(self, statement: str) -> Table:
        """Has DuckDB answer a SELECT. `pip install duckdb-cli` installs DuckDB."""
        return Table(self._lake.sql(statement))

    def table(self, name: str = "threads") -> Table:
        """A whole table, streamed in batches as the lake is when it is read."""
        return Table(self._lake.table(name))

    def files(self, table: str = "threads") -> list[str]:
        """The paths of a table's files at this moment, for Spark, polars and pyarrow."""
        return self._lake.files(table)

    def compare(
        self,
        a: str,
        b: str,
        *,
        match: _Columns = None,
        metric: str | None = None,
        better: Literal["higher", "lower"] | None = None,
        last: int | None = None,
        functions: bool = False,
        loops: bool = False,
        fail_slower: float | None = None,
        junit: _Path | None = None,
    ) -> Verdicts:
        """Compares the runs of two conditions or ids, pair by pair."""
        criteria = _criteria(match, metric, better)
        gate = _gate(fail_slower, junit)
        rows, counts = self._lake.compare((a, b), criteria, last, by_function=functions, by_loop=loops, gate=gate)
        return Verdicts(rows, **counts, is_gate=fail_slower is not None)

    def advise(
        self,
        *,
        where: str | None = None,
        by: _Columns = None,
        along: str | None = None,
        top: int | None = None,
        all: bool = False,
        mended: bool = False,
        config: _Path | None = None,
    ) -> Table:
        """What to fix first, by the core hours that it could save; or, with `mended`, what was fixed."""
        return Table(self._lake.advise(where, _joined(by), self._along(along, config), top, all, mended))

    def rank(
        self,
        candidates: str | Sequence[str],
        *,
        where: str | None = None,
        match: _Columns = None,
        metric: str | None = None,
        better: Literal["higher", "lower"] | None = None,
        overall: bool = False,
    ) -> Table:
        """Which of the values of these columns wins, in each series or over all."""
        return Table(self._lake.rank(_joined(candidates) or "", where, _criteria(match, metric, better), overall))

    def report(
        self,
        path: _Path = "ovq-report.html",
        *,
        where: str | None = None,
        by: _Columns = None,
        along: str | None = None,
        all: bool = False,
        config: _Path | None = None,
    ) -> None:
        """Writes the page of `ovq report`."""
        self._lake.report(os.fspath(path), where, _joined(by), self._along(along, config), all)

    def scaling(
        self, *, where: str | None = None, by: _Columns = None, weak: bool = False, baseline: str | None = None
    ) -> Table:
        """Speed-up and efficiency by layout."""
        rows, chart = self._lake.scaling(where, _joined(by), weak, baseline)
        return Table(rows)._with_chart(chart)

    def trend(
        self,
        *,
        where: str | None = None,
        by: _Columns = None,
        along: str | None = None,
        metric: str | None = None,
        better: Literal["higher", "lower"] | None = None,
        fail_slower: float | None = None,
        since: object = None,
        junit: _Path | None = None,
        config: _Path | None = None,
    ) -> Verdicts:
        """A row for each change in the history of a series."""
        rows, counts, chart = self._lake.trend(
            where,
            _criteria(by, metric, better),
            along=self._along(along, config),
            since=None if since is None else str(since),
            gate=_gate(fail_slower, junit),
        )
        return Verdicts(rows, **counts, is_gate=fail_slower is not None)._with_chart(chart)

    def show(self, run: str) -> Portrait:
        """Explains the one run of an id or a condition."""
        rows, explanation = self._lake.show(run)
        return Portrait(rows, explanation["text"], explanation["reading"])._with_chart(explanation["chart"])

    def label(
        self,
        condition: str | None = None,
        *,
        app: str | None = None,
        tags: Mapping[str, object] | None = None,
        untag: str | Iterable[str] = (),
        path_pattern: str | None = None,
        rules: bool = False,
        config: _Path | None = None,
        dry_run: bool = False,
        force: bool = False,
    ) -> Table:
        """Changes these labels of stored runs, and returns what changed.

        `rules` applies the [[label]] rules of `config` instead, to all runs or to those of `condition`.
        """
        keys = [untag] if isinstance(untag, str) else list(untag)
        if rules:
            path = _absolute(config) or self._config
            if path is None or app or tags or keys or path_pattern:
                raise Error("rules=True needs config=, and takes no other labels", "usage")
            return Table(self._lake.label_by_rules(condition, path, dry_run, force))
        if condition is None:
            raise Error("no condition is given", "usage", 'give one, such as "app = amg", or "true" for all runs')
        return Table(self._lake.label(condition, _labels(app, tags, path_pattern), keys, dry_run, force))

    def remove(self, condition: str, *, force: bool = False) -> int:
        """Deletes runs without asking, and returns how many."""
        return self._lake.remove(condition, force)

    def compact(self) -> None:
        """Merges the lake's small parts."""
        self._lake.compact()
