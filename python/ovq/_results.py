"""What ovq's calls return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._messages import warn

_Result = TypeVar("_Result", bound="Table")


class Refusal(NamedTuple):
    """A file that was not read, and why."""

    source: str | None
    line: int | None
    message: str
    hint: str | None

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.message}"


def refusals(found: Sequence[_native._Refusal]) -> list[Refusal]:
    """Also warns of them, so that none goes unseen."""
    refused = [Refusal(*fields) for fields in found]
    if refused:
        warn(f"refused {refused[0]}" + (f", and {len(refused) - 1} more: see .refused" if len(refused) > 1 else ""))
    return refused


@dataclass(frozen=True)
class Ingested:
    """What an ingest did. `enriched` runs are among the `duplicates`, and `replaced` among the `added`."""

    added: int
    replaced: int
    duplicates: int
    enriched: int
    threads: int
    refused: list[Refusal]
    removed: int = 0
    """The runs that were skipped because they had been removed from the lake."""


@dataclass(frozen=True)
class Converted:
    """What `convert` wrote. If every input was refused, it wrote no file."""

    runs: int
    files: int
    refused: list[Refusal]


class Table:
    """Rows that pyarrow, polars and DuckDB take as they are. They can be read more than once."""

    def __init__(self, rows: _native.Rows, refused: Sequence[Refusal] = ()) -> None:
        self._rows = rows
        self.refused = list(refused)
        self.notes = rows.notes()
        self._chart = ""

    def _with_chart(self: _Result, chart: str) -> _Result:
        self._chart = chart
        return self

    def __len__(self) -> int:
        return self._rows.count()

    def __bool__(self) -> bool:
        """A result is true even if it has no rows."""
        return True

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._rows.stream_capsule()

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`."""
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`. pandas needs pyarrow for this."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """A `polars.DataFrame`."""
        import polars

        return polars.DataFrame(self)

    def to_svg(self) -> str:
        """The chart that the command writes to `-o FILE.svg`. Raises `ovq.Error` if the result has none."""
        return self._chart or self._rows.svg()

    def __repr__(self) -> str:
        return self._rows.text().rstrip()

    def _repr_html_(self) -> str:
        return self._rows.html() + self._chart


class Verdicts(Table):
    """The rows of `compare`, `trend` or a query with `fail_if_any`, and what a gate needs.

    `worse` counts the pairs or series past `fail_slower`, and `unmatched` the runs without a partner.
    `judged` and `unjudged` count the pairs or series that a gate could and could not judge.
    `verdict` is "passed" or "failed", or None without `fail_slower`.
    """

    def __init__(
        self, rows: _native.Rows, worse: int, unmatched: int = 0, judged: int = 0, unjudged: int = 0, *, is_gate: bool
    ) -> None:
        super().__init__(rows)
        verdict = "failed" if worse else "passed"
        self.verdict = verdict if is_gate else None
        self.worse = worse
        self.unmatched = unmatched
        self.judged = judged
        self.unjudged = unjudged


class Portrait(Table):
    """One run's row, which is displayed as `ovq show` explains it. `reading` has the sentences."""

    def __init__(self, rows: _native.Rows, text: str, reading: list[str]) -> None:
        super().__init__(rows)
        self._text = text
        self.reading = reading

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(self._text)}</pre>{self._chart}"
