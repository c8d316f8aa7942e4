"""Fetches the blobs that a partial clone lacks in a few batches. By itself, git would fetch once for each blob."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Protocol

from ..errors import GuardError
from ..read.names import syntax_of
from .git_process import QUIET_FETCH, GitResult, split_nul


class Git(Protocol):
    def __call__(self, *args: str, stdin: bytes = b"") -> GitResult: ...


class BlobFetcher:
    """Fetches missing blobs. In a full clone it does nothing, and starts no git."""

    def __init__(self, git: Git, objects_folder: str) -> None:
        self._git, self._packs = git, os.path.join(objects_folder, "pack")
        self.is_offline = False
        self._expected: dict[str, None] = {}
        self._listed: set[str] = set()
        self._passed_over: set[str] = set()

    @cached_property
    def remote(self) -> str | None:
        """The remote that has promised the missing objects, or None if the clone is not partial."""
        if not os.path.isdir(self._packs) or not any(name.endswith(".promisor") for name in os.listdir(self._packs)):
            return None
        settings = split_nul(self._git("config", "-z", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$")[1])
        keys = [key for key, _, value in (setting.partition("\n") for setting in settings) if value == "true"]
        return keys[0].removeprefix("remote.").removesuffix(".promisor") if keys else None

    def expect(self, commits: Iterable[str]) -> None:
        """Records commits whose files may be read, so that the next fetch brings those files too."""
        self._expected |= dict.fromkeys(commits)

    def ensure(self, ids: Sequence[str]) -> None:
        if ids and self.remote and (missing := self._missing(ids)):
            # If the earlier guess was not enough, as for a chart's templates, all remaining files are fetched at once.
            self._fetch(missing + self._missing(self._likely() or self._passed_over))

    def prefetch(self) -> None:
        """Fetches the likely blobs now.

        Call this before a git command that reads the expected commits' files itself.
        """
        if self.remote and (missing := self._missing(self._likely())):
            self._fetch(missing)

    def _likely(self) -> set[str]:
        """Returns the blobs of the newly expected commits that will probably be read.

        These are the files that the guard can parse, and the files that differ between those commits.
        """
        commits = [commit for commit in self._expected if commit not in self._listed]
        self._listed.update(commits)
        files: Counter[str] = Counter()
        for commit in commits:
            files.update(split_nul(self._git("ls-tree", "-r", "-z", "--full-tree", commit)[1]))
        likely: set[str] = set()
        for record, count in files.items():
            head, _, path = record.partition("\t")
            _, kind, name = head.split()
            if kind == "blob":
                (likely if count < len(commits) or syntax_of(path) else self._passed_over).add(name)
        return likely

    def _missing(self, ids: Iterable[str]) -> list[str]:
        wanted = sorted(set(ids))
        # With --missing, git does not fetch what it looks for.
        flags = ("--objects", "--no-walk", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
        present = set(self._git("rev-list", *flags, stdin=_lines(wanted))[1].decode().split())
        return [name for name in wanted if name not in present]

    def _fetch(self, ids: list[str]) -> None:
        assert self.remote
        if self.is_offline:
            cause = "this is a partial clone, and offline the files that it lacks cannot be fetched"
            raise GuardError(cause, "clone with no filter, or run `gitops-guard fetch` where there is a network")
        # If git said which commits it has, the server would assume that it has their blobs too.
        command = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *QUIET_FETCH, "--filter=blob:none", "--stdin")
        status, _, error = self._git(*command, "--", self.remote, stdin=_lines(dict.fromkeys(ids)))
        if status:
            cause = f"this is a partial clone, and the files that it lacks cannot be fetched: {' '.join(error.split())}"
            raise GuardError(cause, f"let `git fetch {self.remote}` work here, or clone with no filter")


def _lines(ids: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in ids).encode()
