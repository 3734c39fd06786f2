"""What the tasks do. It is here, and not in closures, so that executors import it by name."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .. import _native
from .._messages import Error

Share = list[tuple[str, bool]]
if TYPE_CHECKING:
    TaskResult = tuple[_native._IngestCounts, list[_native._Refusal], list[str]]
else:
    TaskResult = tuple


def absolute(path: str) -> str:
    """Executors have other working folders."""
    path = path.removeprefix("file://") if path.startswith("file://") else path.removeprefix("file:")
    return path if "://" in path else os.path.abspath(path)


def files_of(paths: Iterable[str], exclude: Sequence[str]) -> Share:
    """The files below paths and glob patterns. One that names nothing is an error, as in Spark's own sources."""
    found = []
    for path in map(absolute, paths):
        matches = [path] if "://" in path or os.path.exists(path) else sorted(glob.glob(path))
        if not matches:
            raise Error(f"{path}: no such file or folder", "notfound")
        found += matches
    return _native.list_files(found, exclude)


def survey(files: Iterable[_native._File], exclude: Sequence[str]) -> list[list[str] | None]:
    return _native.survey(list(files), exclude)


def shares_of(files: Share, surveyed: Sequence[list[str] | None], count: int) -> list[Share]:
    shares = [[files[at] for at in share] for share in _native.divide(surveyed, count)]
    if not shares:
        raise Error("no topology report found", "notfound")
    return shares


def ingest_share(lake: str, labels: _native._Labels, functions: bool, share: Share) -> TaskResult:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        flags: _native._IngestFlags = {
            "functions": functions,
            "replace": False,
            "force": False,
            "restore": False,
            "dry_run": False,
            "compact": False,
        }
        counts, refused = _native.Lake(lake).ingest(share, labels, None, flags)
    return counts, refused, [str(warning.message) for warning in caught]
