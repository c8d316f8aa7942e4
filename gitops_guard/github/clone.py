"""Fetches into a job's checkout, which is often one commit deep, only as much history as the check needs."""

import os
import re
from base64 import b64encode
from collections.abc import Callable
from typing import TypeVar

from ..errors import GuardError, MissingHistory
from ..repo.git import Repository
from ..repo.git_process import QUIET_FETCH

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_CURE = "give the job `contents: read`, or check out with `fetch-depth: 0`"

_Answer = TypeVar("_Answer")


class Clone:
    def __init__(self, repository: Repository, token: str) -> None:
        self.repository = repository
        self._log_in(token)

    def find(self, revision: str) -> str | None:
        """Returns the commit's id if the clone already has it. Never fetches."""
        return self.repository.find_commit(revision, may_fetch=False)

    def have(self, *commits: str) -> None:
        """Fetches any of these commits that the clone lacks."""
        for commit in commits:
            if not _COMMIT_ID.fullmatch(commit) or not commit.strip("0"):
                cure = "set the inputs `base` and `head`; a push that creates a branch has no commit before it"
                raise GuardError(f"`{commit}` is not the id of a commit", cure)
        if missing := [commit for commit in commits if not self.find(commit)]:
            # --depth would turn a complete clone into a shallow one.
            self._remote(
                "fetch", *QUIET_FETCH, *(["--depth=1"] if self.repository.shallow_commits else []), *_of(missing)
            )

    def commit(self, revision: str) -> str:
        """Returns the commit that a revision names, and fetches it if necessary.

        The revision is an id, a branch or a tag, local or on the remote. It may be followed by `~` or `^`.
        """
        if found := self.find(revision):
            return found
        name, *steps = re.split(r"(?=[~^])", revision, maxsplit=1)
        if steps and name:
            tip = self.commit(name)
            while not (found := self.find(tip + steps[0])) and self._deepen(tip):
                pass
            return found or self.repository.commit(revision)
        if _COMMIT_ID.fullmatch(revision):
            self.have(revision)
            return revision
        name = revision.removeprefix("origin/")
        tip_there = self.remote_tip(f"refs/heads/{name}", f"refs/tags/{name}^{{}}", f"refs/tags/{name}", name)
        if not tip_there:
            return self.repository.commit(revision)
        self.have(tip_there)
        return tip_there

    def remote_tip(self, *refs: str) -> str | None:
        """Returns the commit of the first of these refs that the remote has."""
        lines = os.fsdecode(self._remote("ls-remote", *_of(list(refs)))).splitlines()
        tips = {ref: commit for commit, _, ref in (line.partition("\t") for line in lines)}
        return next((tips[ref] for ref in refs if ref in tips), None)

    def with_history(self, question: Callable[[], _Answer], *tips: str) -> _Answer:
        """Calls `question`.

        While it raises MissingHistory, fetches more history of these commits and calls it again.
        """
        while True:
            try:
                return question()
            except MissingHistory:
                if not self._deepen(*tips):
                    raise

    def have_commits_between(self, base: str, head: str) -> None:
        def refuse_a_cut_list() -> None:
            listed = self.repository.run("rev-list", head, f"^{base}", "--").decode().split()
            if any(map(self.repository.parents, self.repository.shallow_commits.intersection(listed))):
                raise MissingHistory("this clone is shallow, and lacks some of the change's commits", _CURE)

        self.with_history(refuse_a_cut_list, base, head)

    def _deepen(self, *tips: str) -> bool:
        """Fetches more history of these commits. Returns whether the clone became deeper."""
        if not (edge := self.repository.shallow_commits):
            return False
        known = int(self.repository.run("rev-list", "--count", *tips, "--"))
        self._remote("fetch", *QUIET_FETCH, f"--depth={2 * known + 8}", *_of(list(tips)))
        return self.repository.shallow_commits != edge

    def _remote(self, *args: str) -> bytes:
        status, output, error = self.repository.attempt(*args)
        if status:
            raise GuardError(f"cannot fetch the history that the check needs: {' '.join(error.split())}", _CURE)
        return output

    def _log_in(self, token: str) -> None:
        """Makes git send the token, to GitHub's address only.

        Every git command gets the token, because in a partial clone any of them may fetch.
        """
        server = os.environ.get("GITHUB_SERVER_URL", "").rstrip("/")
        if not token or not server:
            return
        url = self.repository.line("remote", "get-url", "origin") or server
        header = self.repository.line("config", "--get-urlmatch", "http.extraheader", url) or ""
        # A second Authorization header would be refused.
        if "authorization" not in header.lower():
            basic = b64encode(f"x-access-token:{token}".encode()).decode()
            self.repository.configure(f"http.{server}/.extraheader", f"Authorization: Basic {basic}")


def _of(names: list[str]) -> list[str]:
    return ["--", "origin", *names]
