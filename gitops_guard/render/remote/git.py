"""Fetches other git repositories, each at one revision."""

import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...read.faults import MOST_BYTES
from ...repo.trees import FILE, LINK, SUBMODULE
from ...values.addresses import bare_address, plain_address
from .. import processes
from ..archives import as_tar, files_in_tar
from ..controller import View
from ..plans import Artifact
from ..processes import Failed
from ..sandbox import Sandbox
from . import http
from .access import Routes, require_allowed
from .failures import NoSuchVersion, Unreachable
from .fetch import Fetch, Fetched, Resolved
from .ranges import highest_in, is_full_version, looks_like_range
from .retries import with_retries

_SETTINGS = ("http.followRedirects=false", "core.symlinks=true", "core.autocrlf=false", f"core.hooksPath={os.devnull}")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_WHOLE_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_TAGS = "refs/tags/"
_OUTAGE = re.compile(r"(error:|HTTP) (429|5[0-9][0-9])|Connection (reset|closed)|Empty reply|early EOF")
_REFUSED = re.compile(r"Connection refused|Failed to connect")


def other_repository(view: View, url: str, revision: str, is_range: bool = False, tag_prefix: str = "") -> Artifact:
    """Returns the files of another git repository at a revision. Raises Blind, Pending and Failed."""
    require_allowed(view.environment.remote, url, "its source")
    job = Checkout(Routes.of(view.environment), url, revision or "HEAD", is_range, tag_prefix)

    def unpack() -> Artifact:
        entries = {}
        fetched = view.result(job)
        for name, content in files_in_tar(fetched.content):
            mode, _, path = name.partition("/")
            entries[path] = view.layout.tree.blobs.add(content, mode)
        return Artifact(view.layout.with_only(entries), lambda path: None, commit=fetched.identity)

    return view.layout.once_per_tree(job, unpack)


@dataclass(frozen=True)
class Checkout(Fetch):
    """A job that fetches a repository as a tar archive, in which each file's path starts with its git mode."""

    url: str
    revision: str
    is_range: bool = False  # the revision is known to be a range, like Flux's `semver`
    tag_prefix: str = ""  # for the tags in a range

    def __str__(self) -> str:
        return f"{bare_address(self.url)} at {self.revision}"

    @property
    def place(self) -> tuple[object, ...]:
        return plain_address(self.url), self.tag_prefix

    @property
    def wanted(self) -> str:
        return f"range {self.revision}" if self.is_range else self.revision

    @property
    def _source(self) -> str:
        return self.routes.mirror_of(self.url) or self.url

    def resolve(self, sandbox: Sandbox) -> Resolved:
        revision = self.revision
        if revision.startswith(("-", "+")) or ":" in revision:
            raise Failed(f"`{revision}` is not a valid revision", "name a branch, a tag or a commit")
        if _WHOLE_COMMIT.fullmatch(revision):
            return Resolved(revision, revision, partial(self._by_commit, sandbox), is_exact=True)
        refs = self._refs(sandbox)
        if ref := self._ref_among(refs, sandbox):
            is_exact = ref.startswith(_TAGS) and is_full_version(ref.rpartition("/")[2])
            # The cache must find an exact version under the name that was asked for.
            version = revision if ref == _TAGS + revision and not self.is_range else ref
            commit = refs.get(ref + "^{}", refs[ref])
            return Resolved(version, commit, partial(self._by_ref, ref, sandbox), is_exact)
        if _COMMIT.fullmatch(revision) and not self.is_range:
            return Resolved(revision, "", partial(self._by_commit, sandbox), is_exact=True)
        raise self._missing()

    def _refs(self, sandbox: Sandbox) -> dict[str, str]:
        """Returns the commit of each of the server's refs.

        A large repository has far more pull requests than branches, so refs other than branches and tags are listed
        only if the revision names one.
        """
        is_other = self.revision == "HEAD" or bool(re.match(r"refs/(?!heads/|tags/)", self.revision))
        arguments = ("--", self._source, self.revision) if is_other else ("--heads", "--tags", "--", self._source)
        listing = sandbox.fetcher.once(arguments, partial(self._ask, sandbox, "ls-remote", *arguments))
        pairs = (line.partition("\t") for line in listing.decode(errors="replace").splitlines())
        return {ref: commit for commit, _, ref in pairs}

    def _ref_among(self, refs: dict[str, str], sandbox: Sandbox) -> str | None:
        revision, start = self.revision, _TAGS + self.tag_prefix
        if self.is_range or looks_like_range(revision):
            versions = [ref.removeprefix(start) for ref in refs if ref.startswith(start)]
            if version := revision if revision in versions else highest_in(revision, versions, sandbox):
                return start + version
        # For Argo CD, `2.x` may also be a branch. The order is git's own.
        names = () if self.is_range else (revision, f"refs/{revision}", _TAGS + revision, f"refs/heads/{revision}")
        return next((name for name in names if name in refs), None)

    def _missing(self) -> NoSuchVersion:
        written = re.sub(r"^refs/(heads|tags)/", "", self.revision)
        is_range = self.is_range or looks_like_range(written)
        tag = f"tag of {self.tag_prefix}" if self.tag_prefix else "tag"
        what = f"{tag} in the range" if is_range else "revision"
        return NoSuchVersion(f"{bare_address(self._source)} has no {what} {written}", written)

    def _by_ref(self, ref: str, sandbox: Sandbox) -> Fetched:
        _git(sandbox, "init", "--quiet", "--template=")
        self._ask(sandbox, "fetch", "--quiet", "--depth=1", "--no-tags", "--", self._source, ref)
        return self._files_at("FETCH_HEAD", sandbox)

    def _by_commit(self, sandbox: Sandbox) -> Fetched:
        try:
            return self._by_ref(self.revision, sandbox)
        except Unreachable as failure:
            if failure.may_pass:
                raise
        # Not every server can fetch a commit by its id, and none by a short id. So all branches and tags are fetched.
        self._ask(sandbox, "fetch", "--quiet", "--tags", "--", self._source, "+refs/heads/*:refs/remotes/all/*")
        try:
            _git(sandbox, "rev-parse", "--verify", f"{self.revision}^{{commit}}")
        except Failed:
            raise self._missing() from None
        return self._files_at(self.revision, sandbox)

    def _files_at(self, commit: str, sandbox: Sandbox) -> Fetched:
        _git(sandbox, "checkout", "--quiet", "--detach", commit, "--")
        files: dict[str, bytes] = {}
        size = 0
        for record in _git(sandbox, "ls-files", "-z", "--stage").split(b"\0")[:-1]:
            mode, path = record[:6].decode(), os.fsdecode(record.partition(b"\t")[2])
            content = _content(Path(sandbox.path(path)))
            files[f"{mode if mode in (LINK, SUBMODULE) else FILE}/{path}"] = content
            if (size := size + len(content)) > processes.MOST_OUTPUT:
                problem = f"{bare_address(self.url)} is past the limit of 200 MB"
                raise Failed(problem, "take it off `remote`", is_past_limit=True)
        return Fetched(as_tar(files), _git(sandbox, "rev-parse", "HEAD").decode().strip())

    def _ask(self, sandbox: Sandbox, *args: str) -> bytes:
        """Runs a git command that contacts the server, with retries."""

        def attempt() -> bytes:
            try:
                return _git(sandbox, *args)
            except Failed as error:
                reason = " ".join(str(error).split())
                problem = f"{bare_address(self._source)} cannot be fetched: {reason}"
                is_refused = bool(_REFUSED.search(reason))
                may_pass = is_refused or bool(_OUTAGE.search(reason))
                raise Unreachable(problem, may_pass, is_host_down=is_refused) from None

        return with_retries(attempt, sandbox)


def _git(sandbox: Sandbox, *args: str) -> bytes:
    # Only git's message shows whether a failure is temporary, so the message must be in English.
    sandbox.env |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
    sandbox.env.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
    settings = (*_SETTINGS, "http.lowSpeedLimit=1", f"http.lowSpeedTime={http.SECONDS_OF_SILENCE}")
    return sandbox.run(["git", *(word for setting in settings for word in ("-c", setting)), *args])


def _content(path: Path) -> bytes:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)
