"""What `Lake.info` returns. The fields are those of `ovq info --format json`."""

from __future__ import annotations

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class AppInfo:
    """The runs of one app. Dates are written as 2026-03-01."""

    app: str
    runs: int
    threads: int
    first_date: str | None
    last_date: str | None


@dataclass(frozen=True)
class TagInfo:
    """How many runs have a tag, how many different values it has, and the most common ones."""

    tag: str
    runs: int
    values: int
    examples: list[str]


@dataclass(frozen=True, repr=False)
class Info:
    """A lake at a glance. It is displayed as `ovq info` prints it."""

    lake: str
    format: int
    size_bytes: int
    runs: int
    threads: int
    first_date: str | None
    last_date: str | None
    runs_with_waiting: int
    runs_with_functions: int
    runs_with_loops: int
    apps: list[AppInfo]
    tags: list[TagInfo]
    _text: str

    def __repr__(self) -> str:
        return self._text.rstrip()


def parse_info(as_json: str, text: str) -> Info:
    fields = json.loads(as_json)
    fields["apps"] = [AppInfo(**app) for app in fields["apps"]]
    fields["tags"] = [TagInfo(**tag) for tag in fields["tags"]]
    return Info(**fields, _text=text)
