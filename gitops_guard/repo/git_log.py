"""Parses git's own output, for commits that GitPython cannot read, such as those with SHA-256 ids or in Latin-1."""

import re
from datetime import UTC, datetime

from ..model.context import Commit

LOG_OPTIONS = ("-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%H%n%P%n%ct%n%an%n%ae%n%ce%n%B")
# A commit may give any time, and datetime ends with the year 9999.
_LATEST_SECONDS = 2**37


class UnreadableCommit(Exception):
    """GitPython cannot read a commit as git does."""


def commit_time(seconds: int) -> datetime:
    return datetime.fromtimestamp(min(seconds, _LATEST_SECONDS), UTC)


def parse_log(output: bytes) -> list[Commit]:
    """Parses the output of `git log` with LOG_OPTIONS."""
    commits = []
    for record in filter(None, output.decode(errors="replace").split("\0")):
        name, parents, seconds, author, author_email, committer_email, message = record.split("\n", 6)
        time = commit_time(int(seconds or 0))
        commits.append(Commit(name, tuple(parents.split()), time, author, author_email, committer_email, message))
    return commits


def parse_parents(raw_commit: bytes) -> list[str]:
    header = raw_commit.partition(b"\n\n")[0]
    return [name.decode() for name in re.findall(rb"^parent (\w+)$", header, re.MULTILINE)]
