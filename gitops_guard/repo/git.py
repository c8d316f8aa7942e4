"""Runs the git commands that the guard needs.

New objects go to a scratch folder. Only a fetch writes to the repository.
"""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import IO

from ..errors import GuardError, MissingHistory
from ..model.context import Commit
from .ci_jobs import default_branch_of_job
from .git_blobs import Blob, read_blobs
from .git_log import LOG_OPTIONS, UnreadableCommit, parse_log, parse_parents
from .git_partial import BlobFetcher
from .git_process import git_failed, run_git, start
from .git_process import split_nul as split_nul

_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"
_BRANCH = re.compile(r"refs/(?:heads|remotes/[^/]+)/(.+)")
ENTER_ONE = "run it inside one, or compare two folders with --before and --after"
_FETCH_ALL = "fetch the whole history with `git fetch --unshallow` (in CI, a clone depth of 0)"


class Repository:
    def __init__(self, folder: str, environ: Mapping[str, str], cure: str = ENTER_ONE, any_owner: bool = False) -> None:
        """Opens the repository at an absolute path. `cure` says what to do if the folder is in no repository."""
        # In a git hook, these variables are relative to the folder that the hook starts in.
        names = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        self._env = {**environ, **{name: os.path.join(folder, environ[name]) for name in names if environ.get(name)}}
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
        self._scratch_env: dict[str, str] = {}
        self._folder = folder
        if any_owner:
            self.configure("safe.directory", os.path.realpath(folder))
        asked = ("--path-format=absolute", "--git-dir", "--git-path", "objects", "--git-path", "shallow", "--show-cdup")
        status, output, error = self.attempt("rev-parse", "--is-inside-work-tree", "--show-object-format", *asked)
        if status:
            if "not a git repository" in error:
                raise GuardError(f"{folder} is not in a git repository", cure)
            if owned := re.search(r"dubious ownership in repository at '(.*)'", error):
                cure = f"if you trust it, run `git config --global --add safe.directory {shlex.quote(owned[1])}`"
                raise GuardError(f"git refuses {owned[1]}, because another user owns it", cure)
            raise GuardError(f"git cannot open this repository: {error}")
        inside, self.object_format, self.git_dir, self._objects, self._shallow, *up = os.fsdecode(output).split("\n")
        self.root = os.path.realpath(os.path.join(folder, up[0])) if inside == "true" else None
        self._folder = self.root or self.git_dir
        self.fetcher = BlobFetcher(self.attempt, self._objects)

    def configure(self, key: str, value: str) -> None:
        """Sets an option for every git command of this object. The value is neither on disk nor on a command line."""
        count = self._env.get("GIT_CONFIG_COUNT", "")
        index = int(count) if count.isdecimal() else 0
        self._env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        self._env["GIT_CONFIG_COUNT"] = str(index + 1)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        scratch = tempfile.TemporaryDirectory(prefix="gitops-guard-")
        os.mkdir(objects := os.path.join(scratch.name, "objects"))
        self._scratch_env[_ALTERNATES] = self._alternates_with(objects)
        return scratch

    def _alternates_with(self, objects: str) -> str:
        return os.pathsep.join(filter(None, (_quoted(objects), self._env.get(_ALTERNATES))))

    def close(self) -> None:
        if "_scratch" in self.__dict__:
            self._scratch.cleanup()

    def attempt(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> tuple[int, bytes, str]:
        """Runs git, and returns its exit status, its output and its error text."""
        command = args[2] if args[0] == "-c" else args[0]
        # A fetch must not see the scratch objects, or it would skip the objects that it finds there.
        scratch = {} if command == "fetch" else self._scratch_env
        return run_git(args, self._folder, self._env | scratch | (env or {}), stdin)

    def run(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
        status, output, error = self.attempt(*args, stdin=stdin, env=env)
        if status:
            raise git_failed(args[0], error)
        return output

    def line(self, *args: str, env: dict[str, str] | None = None) -> str | None:
        """Runs git, and returns its stripped output, or None if git fails or prints nothing."""
        status, output, _ = self.attempt(*args, env=env)
        return (os.fsdecode(output).strip() or None) if status == 0 else None

    def find_commit(self, revision: str, may_fetch: bool = True) -> str | None:
        """Returns the id of a revision's commit, or None.

        A partial clone fetches a commit that it lacks, with all of its history, unless `may_fetch` is false.
        """
        env = None if may_fetch else {"GIT_ALLOW_PROTOCOL": "none"}
        return self.line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", env=env)

    def commit(self, revision: str) -> str:
        if found := self.find_commit(revision):
            self._refuse_if_ambiguous(revision)
            return found
        if not self.line("rev-list", "-1", "--all"):
            raise GuardError("the repository has no commits", "commit the policy first")
        cure = "check its spelling, or fetch it"
        if self.find_commit(f"origin/{revision}"):
            cure = f"did you mean origin/{revision}?"
        raise GuardError(f"git knows no commit `{revision}`", cure)

    def _refuse_if_ambiguous(self, revision: str) -> None:
        """Raises GuardError if a name could mean several commits. git prefers a tag to a branch, so whoever pushes a
        tag `origin/main` would choose the base.
        """
        name = re.split(r"[~^]|@\{", revision)[0]
        if not name or name.startswith("refs/") or re.fullmatch(r"HEAD|[0-9a-f]{40,}", name):
            return
        names = [f"refs/{folder}/{name}" for folder in ("remotes", "heads", "tags")]
        lines = self.run("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", *names)
        found = {words[0]: words[-1] for words in map(str.split, os.fsdecode(lines).splitlines()) if words[0] in names}
        if len(set(found.values())) > 1:
            meant = next(full_name for full_name in names if full_name in found)
            raise GuardError(f"`{name}` could be {' or '.join(found)}", f"write its full name, such as {meant}")

    def parents(self, commit: str) -> list[str]:
        """Returns the ids of a commit's parents, even if the clone does not have those commits."""
        if self._has_sha1_ids:
            from .git_history import named_parents, open_repo

            with suppress(UnreadableCommit), open_repo(self.git_dir, self._env) as repo:
                return named_parents(repo, commit)
        return parse_parents(self.run("cat-file", "commit", commit))

    @property
    def _has_sha1_ids(self) -> bool:
        """Whether the repository uses SHA-1 ids, which are the only ones that GitPython supports."""
        return self.object_format == "sha1"

    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin").decode().strip()

    def default_branch(self) -> str:
        if commit := self.find_commit("refs/remotes/origin/HEAD"):
            return commit
        remotes = self.line("for-each-ref", "--count=1", "--format=%(objectname)", "refs/remotes/*/HEAD")
        names = ("heads/main", "heads/master", "remotes/origin/main", "remotes/origin/master")
        if commit := remotes or next(filter(None, (self.find_commit(f"refs/{name}") for name in names)), None):
            return commit
        self.commit("HEAD")
        raise GuardError("there is no default branch, `main` or `master` to compare with", "name one with --base")

    @cached_property
    def default_branch_name(self) -> str | None:
        """The branch that `HEAD` means on the remote, or None if neither this clone nor the CI job knows it."""
        for pattern in ("refs/remotes/origin/HEAD", "refs/remotes/*/HEAD"):
            target = self.line("for-each-ref", "--count=1", "--format=%(symref)", pattern)
            if match := _BRANCH.fullmatch(target or ""):
                return match[1]
        if told := default_branch_of_job(self._env):
            return told
        usual = [f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in ("main", "master")]
        found = self.run("for-each-ref", "--format=%(refname)", *usual).decode(errors="replace").split()
        names = {ref.rpartition("/")[2] for ref in found if ref in usual}
        # If both `main` and `master` exist, neither is trusted: whoever pushed the second would choose the answer.
        return names.pop() if len(names) == 1 else None

    def branch_of(self, revision: str) -> str | None:
        if revision == "HEAD":
            name = self.line("symbolic-ref", "--quiet", "HEAD")
        else:
            name = self.line("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision)
        match = _BRANCH.fullmatch(name or "")
        return match[1] if match else None

    @property
    def shallow_commits(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        if not os.path.exists(self._shallow):
            return set()
        with open(self._shallow, encoding="ascii") as file:
            return set(file.read().split())

    def merge_base(self, base: str, *heads: str) -> str:
        if found := self.line("merge-base", base, *heads):
            return found
        if self.shallow_commits:
            raise MissingHistory(
                "this clone is shallow, and holds no merge base of the base and the change", _FETCH_ALL
            )
        raise GuardError(
            "the base and the change share no history", "name the branch that the change started from with --base"
        )

    def merge(self, base: str, head: str) -> tuple[str, list[str]]:
        """Returns the id of the tree that merging would give, and the files in conflict."""
        from .git_history import merge_trees, open_repo

        self.fetcher.prefetch()
        to_scratch = {
            "GIT_OBJECT_DIRECTORY": os.path.join(self._scratch.name, "objects"),
            _ALTERNATES: self._alternates_with(self._objects),
        }
        with open_repo(self.git_dir, self._env | to_scratch) as repo:
            status, output, error = merge_trees(repo, base, head)
        tree, *conflicts = split_nul(output) or [""]
        if status > 1 or not re.fullmatch(r"[0-9a-f]{40,64}", tree):
            raise GuardError(f"git cannot merge the change into the base: {error}", "it needs git 2.38 or later")
        return tree, list(dict.fromkeys(conflicts)) or (["the tree"] if status else [])

    def store_files(self, paths: Sequence[str]) -> list[str]:
        """Stores work-tree files as scratch objects, as `git add` would, and returns their ids."""
        if not paths:
            return []
        env = {"GIT_OBJECT_DIRECTORY": os.path.join(self._scratch.name, "objects"), _ALTERNATES: ""}
        names = b"".join(os.fsencode(_quoted(path)) + b"\n" for path in paths)
        return self.run("hash-object", "-w", "--stdin-paths", stdin=names, env=env).decode().split()

    def blobs(self, ids: Sequence[str], most_bytes: int) -> Iterator[Blob]:
        def cat_file(share: Sequence[str], output: int | IO[bytes]) -> subprocess.Popen[bytes]:
            asked = "\n".join((*share, "")).encode()
            return start(
                ("cat-file", "--batch", "--buffer"), self._folder, self._env | self._scratch_env, asked, output
            )

        self.fetcher.ensure(ids)
        return read_blobs(cat_file, ids, most_bytes)

    def log(self, *args: str) -> list[Commit]:
        """Returns the commits that `git rev-list` selects for these arguments."""
        if self._has_sha1_ids:
            from .git_history import open_repo, walk

            with suppress(UnreadableCommit), open_repo(self.git_dir, self._env) as repo:
                return walk(repo, args, self.shallow_commits)
        return parse_log(self.run("log", *LOG_OPTIONS, *args, "--"))

    def last_commits(self, count: int) -> tuple[list[Commit], bool]:
        """Returns HEAD's last first-parent commits, newest first, and whether a shallow clone hides more.

        A commit with no parent is left out.
        """
        tip = self.find_commit("HEAD")
        commits = self.log("--first-parent", f"--max-count={min(count, 2**31 - 1)}", tip) if tip else []
        self._expect_changes_of(commits)
        is_cut_short = bool(commits) and commits[-1].id in self.shallow_commits
        return [commit for commit in commits if commit.parents], is_cut_short

    def first_parents_since(self, tip: str, since: datetime) -> list[Commit]:
        """Returns the first-parent commits since a time, newest first.

        Raises MissingHistory if a shallow clone may hide more of them.
        """
        commits = self.log("--first-parent", f"--since-as-filter={since.astimezone(UTC):%Y-%m-%d %H:%M:%S +0000}", tip)
        shallow = self.shallow_commits
        cut = next((commit.id for commit in commits if commit.id in shallow), None)
        if cut and self.parents(cut):
            need = f"`rate` and `revert` need the base's history since {since:%Y-%m-%d %H:%M}"
            raise MissingHistory(f"{need}, and this clone is shallow", _FETCH_ALL)
        self._expect_changes_of(commits)
        return commits

    def _expect_changes_of(self, commits: list[Commit]) -> None:
        self.fetcher.expect(name for commit in commits for name in (commit.id, *commit.parents[:1]))


def _quoted(path: str) -> str:
    escapes: Iterable[tuple[str, str]] = (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r"))
    for char, escape in escapes:
        path = path.replace(char, escape)
    return f'"{path}"'
