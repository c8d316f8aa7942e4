"""Finds the lines that differ between two texts. It uses git, because difflib is quadratic when lines repeat."""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..repo.git_process import git_failed, run_git

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
# git appends a nearby line to a hunk's header. That line may hold a secret, so the pattern does not capture it.
_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# The user's git settings and attributes must not convert the texts or change the format of the output.
_NO_SETTINGS = {"GIT_DIR": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


class Hunk(NamedTuple):
    header: str
    old: range  # the indexes of its lines in the old text
    new: range
    lines: list[bytes]  # the lines as a patch shows them


def split_lines(content: bytes) -> list[bytes]:
    """Splits as git does, only at line feeds, and keeps the line endings."""
    return _LINE.findall(content)


def hunks_between(old: bytes, new: bytes, context: int) -> list[Hunk]:
    hunks: list[Hunk] = []
    for line in split_lines(_diff(old, new, context)):
        if header := _HEADER.match(line):
            hunks.append(Hunk(header[0].decode(), _indexes(*header.group(1, 2)), _indexes(*header.group(3, 4)), []))
        elif hunks:
            hunks[-1].lines.append(line)
    return hunks


def _diff(old: bytes, new: bytes, context: int) -> bytes:
    with tempfile.TemporaryDirectory(prefix="gitops-guard-") as folder:
        Path(folder, "old").write_bytes(old)
        Path(folder, "new").write_bytes(new)
        args = ("diff", "--no-index", "--text", f"--unified={context}", "old", "new")
        status, output, error = run_git(args, folder, {"PATH": os.environ.get("PATH", os.defpath), **_NO_SETTINGS})
    # The exit status is 1 if the texts differ.
    if status != (old != new) or (status and not output):
        raise git_failed("diff", error)
    return output


def _indexes(number: bytes, count: bytes | None) -> range:
    """Converts one side of a hunk's header to indexes from 0.

    A header counts lines from 1. For a side with no lines, it names the line before the gap.
    """
    length = 1 if count is None else int(count)
    start = int(number) - 1 if length else int(number)
    return range(start, start + length)
