"""What ovq raises and warns with."""

from __future__ import annotations

import os
import sys
import warnings


class Error(Exception):
    """A failure. `kind` is input, usage, notfound, lake or io; `hint` is the remedy."""

    def __init__(self, message: str, kind: str = "io", hint: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.hint = hint


class Warning(UserWarning):
    """Something that was read or answered, but may mislead."""


def warn(message: str) -> None:
    """Warns at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Warning, stacklevel=level)
