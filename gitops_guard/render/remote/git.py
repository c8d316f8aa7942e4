"""Other git repositories, each at one revision."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...read.faults import MOST_BYTES
from ...repo.trees import FILE, LINK, SUBMODULE
from .. import processes
from ..controller import View
from ..plans import Artifact, Job
from ..processes import Failed, FetchFailed
from ..sandbox import FileContents, Sandbox
from .access import CHECK_ACCESS, require_allowed
from .ranges import highest_in

_SETTINGS = ("http.followRedirects=false", "core.symlinks=true", "core.autocrlf=false", f"core.hooksPath={os.devnull}")
_RANGE = re.compile(r"[*<>=~^ ]|^v?[0-9.]+\.[xX](\.|$)")


def other_repository(view: View, url: str, revision: str, is_range: bool = False) -> Artifact:
    """Raises Blind, Pending and Failed."""
    require_allowed(view.environment.remote, url, "its source")
    if is_range or _RANGE.search(revision):
        if tag := highest_in(view, revision, view.result(Tags(url))):
            revision = f"refs/tags/{tag}"
        # For Argo CD, `2.x` may also be a branch.
        elif is_range or not revision.replace(".", "").isalnum():
            raise FetchFailed(f"{url} has no tag in the range {revision}", "name a version that it has")
    job, blobs = Checkout(url, revision or "HEAD"), view.layout.tree.blobs
    if job not in view.layout.cache:
        entries = {path: blobs.add(content, mode) for path, (mode, content) in view.result(job).items()}
        view.layout.cache[job] = Artifact(view.layout.with_only(entries), lambda path: None)
    artifact: Artifact = view.layout.cache[job]
    return artifact


def _git(sandbox: Sandbox, url: str, *args: str) -> bytes:
    sandbox.env |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git", "GIT_LFS_SKIP_SMUDGE": "1"}
    sandbox.env.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
    try:
        return sandbox.run(["git", *(word for each in _SETTINGS for word in ("-c", each)), *args])
    except Failed as error:
        raise FetchFailed(f"{url} cannot be fetched: {' '.join(str(error).split())}", CHECK_ACCESS) from None


@dataclass(frozen=True)
class Tags(Job[list[str]]):
    url: str

    def run(self, sandbox: Sandbox) -> list[str]:
        lines = _git(sandbox, self.url, "ls-remote", "--tags", "--refs", "--", self.url).decode(errors="replace")
        return [line.partition("refs/tags/")[2] for line in lines.splitlines()]


@dataclass(frozen=True)
class Checkout(Job[FileContents]):
    url: str
    revision: str

    def run(self, sandbox: Sandbox) -> FileContents:
        def git(*args: str) -> bytes:
            return _git(sandbox, self.url, *args)

        if self.revision.startswith(("-", "+")) or ":" in self.revision:
            raise Failed(f"`{self.revision}` is no revision", "name a branch, a tag or a commit")
        git("init", "--quiet", "--template=")
        commit = "FETCH_HEAD"
        try:
            git("fetch", "--quiet", "--depth=1", "--no-tags", "--", self.url, self.revision)
        except FetchFailed:
            if not re.fullmatch(r"[0-9a-f]{7,64}", commit := self.revision):
                raise
            # Not every server gives a commit by its id, and none by a short one.
            git("fetch", "--quiet", "--tags", "--", self.url, "+refs/heads/*:refs/remotes/all/*")
        git("checkout", "--quiet", "--detach", commit, "--")
        files: FileContents = {}
        size = 0
        for record in git("ls-files", "-z", "--stage").split(b"\0")[:-1]:
            mode, path = record[:6].decode(), os.fsdecode(record.partition(b"\t")[2])
            files[path] = (mode if mode in (LINK, SUBMODULE) else FILE), _content(Path(sandbox.path(path)))
            if (size := size + len(files[path][1])) > processes.MOST_OUTPUT:
                raise Failed(f"{self.url} is past the limit of 200 MB", "take it off `remote`", is_past_limit=True)
        return files


def _content(path: Path) -> bytes:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)
