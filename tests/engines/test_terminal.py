"""What ovq does only on a terminal."""

import contextlib
import os
import pty
import subprocess
import termios

from helpers import SAMPLES, ovq, rows


def on_terminal(*arguments, typed=b"", **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **variables}
    with subprocess.Popen(["ovq", *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_tables_are_coloured_fitted_and_cut():
    assert "\x1b[33m0.825" in on_terminal("groupby app", SAMPLES)
    plain = on_terminal("from threads", SAMPLES, "--quiet", NO_COLOR="1")
    assert "\x1b" not in plain
    assert max(map(len, plain.splitlines())) <= 80
    assert "60 of 608 rows shown" in plain


def test_ingest_shows_progress(tmp_path):
    assert "/5 files" in on_terminal("ingest", SAMPLES, "--lake", tmp_path)


def test_remove_asks(tmp_path):
    ovq("ingest", SAMPLES, "--lake", tmp_path)
    for answer, left in [(b"\n", 5), (b"y\n", 3)]:
        assert "Remove 2 runs?" in on_terminal("remove", "app = amg", "--lake", tmp_path, typed=answer)
        assert len(rows("from runs", "--lake", tmp_path)) == left


def test_no_format_steers_the_terminal():
    assert "binary" in on_terminal("groupby app", SAMPLES, "--format", "parquet")
    for format in ("csv", "json"):
        shown = on_terminal("show '\x1b]0;\x9b' as text", SAMPLES, "--quiet", "--format", format)
        assert "u{9b}" in shown
        assert not {"\x1b", "\x9b"} & set(shown)
