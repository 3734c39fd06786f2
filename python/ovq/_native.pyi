from collections.abc import Sequence
from typing import TypedDict, final, type_check_only

from typing_extensions import TypeAlias

__all__ = [
    "VERSION",
    "Lake",
    "Rows",
    "convert",
    "divide",
    "empty",
    "list_files",
    "main",
    "read",
    "read_config",
    "survey",
]

_Refusal: TypeAlias = tuple[str | None, int | None, str, str | None]
_File: TypeAlias = tuple[str, bool]
_Inputs: TypeAlias = Sequence[str] | Sequence[_File]

@type_check_only
class _Labels(TypedDict):
    app: str | None
    tags: dict[str, str]
    path_pattern: str | None
    env: list[str]
    figure: dict[str, str]
    exclude: list[str]
    config: str | None

class _Conversion(TypedDict):
    inputs: list[str]
    output: str
    table: str
    condition: str | None
    format: str | None
    partition_by: str | None
    added_columns: str | None
    max_file_size: str | None
    overwrite: bool

@type_check_only
class _IngestFlags(TypedDict):
    functions: bool
    replace: bool
    force: bool
    restore: bool
    dry_run: bool
    compact: bool

@type_check_only
class _IngestCounts(TypedDict):
    added: int
    replaced: int
    duplicates: int
    enriched: int
    threads: int
    removed: int

@type_check_only
class _Criteria(TypedDict):
    keys: str | None
    metric: str | None
    better: str | None

@type_check_only
class _Gate(TypedDict):
    fail_slower: float | None
    junit: str | None

@type_check_only
class _GateCounts(TypedDict):
    worse: int
    unmatched: int
    judged: int
    unjudged: int

@type_check_only
class _Explanation(TypedDict):
    text: str
    reading: list[str]
    chart: str

VERSION: str

@final
class Rows:
    def stream_capsule(self) -> object: ...
    def count(self) -> int: ...
    def notes(self) -> list[str]: ...
    def text(self) -> str: ...
    def html(self) -> str: ...
    def svg(self) -> str: ...

@final
class Lake:
    def __new__(cls, location: str) -> Lake: ...
    def ingest(
        self, inputs: _Inputs, labels: _Labels, condition: str | None, flags: _IngestFlags
    ) -> tuple[_IngestCounts, list[_Refusal]]: ...
    def info(self) -> tuple[str, str]: ...
    def query(self, text: str, fail_if_any: bool) -> Rows: ...
    def sql(self, statement: str) -> Rows: ...
    def table(self, name: str) -> Rows: ...
    def files(self, table: str) -> list[str]: ...
    def compare(
        self,
        sides: Sequence[str],
        criteria: _Criteria,
        last: int | None,
        by_function: bool,
        by_loop: bool,
        gate: _Gate,
    ) -> tuple[Rows, _GateCounts]: ...
    def advise(
        self, condition: str | None, keys: str | None, along: str | None, top: int | None, all: bool, mended: bool
    ) -> Rows: ...
    def rank(self, candidates: str, condition: str | None, criteria: _Criteria, overall: bool) -> Rows: ...
    def report(self, path: str, condition: str | None, keys: str | None, along: str | None, all: bool) -> None: ...
    def scaling(
        self, condition: str | None, keys: str | None, weak: bool, baseline: str | None
    ) -> tuple[Rows, str]: ...
    def trend(
        self,
        condition: str | None,
        criteria: _Criteria,
        along: str | None,
        since: str | None,
        gate: _Gate,
    ) -> tuple[Rows, _GateCounts, str]: ...
    def show(self, run: str) -> tuple[Rows, _Explanation]: ...
    def label(self, condition: str, labels: _Labels, untags: Sequence[str], dry_run: bool, force: bool) -> Rows: ...
    def label_by_rules(self, condition: str | None, config: str, dry_run: bool, force: bool) -> Rows: ...
    def remove(self, condition: str, force: bool) -> int: ...
    def compact(self) -> None: ...

def read(inputs: _Inputs, table: str, labels: _Labels, condition: str | None) -> tuple[Rows, list[_Refusal]]: ...
def convert(conversion: _Conversion, labels: _Labels) -> tuple[int, int, list[_Refusal]]: ...
def read_config(path: str) -> tuple[str | None, list[str]]: ...
def empty(table: str) -> Rows: ...
def list_files(inputs: Sequence[str], exclude: Sequence[str]) -> list[_File]: ...
def survey(files: Sequence[_File], exclude: Sequence[str]) -> list[list[str] | None]: ...
def divide(survey: Sequence[list[str] | None], count: int) -> list[list[int]]: ...
def main(arguments: Sequence[str]) -> int: ...
