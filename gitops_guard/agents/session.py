"""Runs the guard for a coding agent: on its work tree, and always restricted to the list."""

import os
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from ..check.guard import CheckRequest, Guard
from ..policy.rules import DEFAULT_POLICY
from ..render.remote.settings import FetchSettings
from ..repo import proposals
from ..repo.git import Repository
from ..report.view import Report


@dataclass(frozen=True, slots=True)
class Session:
    folder: str
    policy: str
    base: str | None = None
    now: datetime | None = None
    uses_cache: bool = True

    @contextmanager
    def guard(self) -> Iterator[Guard]:
        """Yields a new Guard. Each question needs its own, because the files change in between."""
        with closing(Repository(self.folder, os.environ)) as repository:
            fetching = FetchSettings(uses_cache=self.uses_cache).with_variables(os.environ)
            yield Guard(repository, os.environ, self.policy, fetching)

    def command(self, name: str) -> str:
        """Returns the command line with which the agent runs one of the guard's commands with the same policy."""
        option = "" if self.policy == DEFAULT_POLICY else f" --policy {shlex.quote(self.policy)}"
        return f"gitops-guard {name} --agent{option}"

    def request(self) -> CheckRequest:
        return CheckRequest(self.now or datetime.now(UTC).replace(microsecond=0), is_agent=True)

    def check(self) -> Report:
        with self.guard() as guard:
            return guard.check(proposals.of_checkout(guard.blobs, self.base, False), self.request())
