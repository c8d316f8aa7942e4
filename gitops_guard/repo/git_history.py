"""Reads commits and merges them, through GitPython.

Importing GitPython is slow, so this module is imported only where a run needs it.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from typing import Any

import git

from ..model.context import Commit
from .git_log import UnreadableCommit, commit_time
from .git_process import SAFE_CONFIG, GitResult, git_failed, in_english


class _Repo(git.Repo):
    def config_reader(self, *args: Any, **kwargs: Any) -> git.GitConfigParser:
        """Returns an empty configuration. GitPython's parser fails on valid files, such as one with `includeIf`."""
        return git.GitConfigParser([])


@contextmanager
def open_repo(git_dir: str, env: Mapping[str, str]) -> Iterator[git.Repo]:
    """Opens the repository with an empty work tree. GitPython's `cat-file` processes end with the block.

    The real work tree is not used, because its .gitattributes could name a merge driver.
    """
    with tempfile.TemporaryDirectory(prefix="gitops-guard-") as folder:
        # Given the git folder itself, GitPython would parse the configuration to find a work tree.
        with open(os.path.join(folder, ".git"), "wb") as link:
            link.write(b"gitdir: " + os.fsencode(git_dir))
        places = {"GIT_DIR": git_dir, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": os.path.join(folder, "no-index")}
        with _Repo(folder, expand_vars=False) as repo:
            repo.git.update_environment(**in_english({**env, **places}))
            repo.git.set_persistent_git_options(c=[SAFE_CONFIG, f"core.attributesFile={os.devnull}"])
            try:
                yield repo
            except git.GitCommandError as error:
                raise git_failed("rev-list", error.stderr.strip()) from None


def walk(repo: git.Repo, revisions: Sequence[str], shallow: Set[str]) -> list[Commit]:
    """Returns the commits that `git rev-list` selects. A commit at the edge of a shallow clone gets no parents."""
    commits = []
    for found in repo.iter_commits(list(revisions)):  # type: ignore[arg-type]  # GitPython flattens a list
        commit = _plain_commit(found)
        commits.append(commit._replace(parents=()) if commit.id in shallow else commit)
    return commits


def named_parents(repo: git.Repo, commit_id: str) -> list[str]:
    commit = git.Commit(repo, bytes.fromhex(commit_id))
    return list(_plain_commit(commit).parents)


def merge_trees(repo: git.Repo, base: str, head: str) -> GitResult:
    """Runs `git merge-tree`. Its output is the merged tree's id and the files in conflict, each ended by a NUL."""
    status, output, error = repo.git.merge_tree(
        base,
        head,
        write_tree=True,
        name_only=True,
        no_messages=True,
        z=True,
        with_exceptions=False,
        with_extended_output=True,
        stdout_as_string=False,
    )
    return status, output, error.strip()


def _is_misread(commit: git.Commit) -> bool:
    """Returns whether GitPython reads the commit differently from git, which could hide an agent's trailer."""
    # GitPython ignores a commit's `encoding` header, so text in Latin-1 comes with replacement characters.
    is_other_encoding = "\ufffd" in f"{commit.author.name}{commit.author.email}{commit.message!s}"
    # GitPython ends the headers at a blank line inside a header that it does not know, such as `gpgsig-sha256`.
    starts_inside_a_header = commit.message[:1].isspace()
    return is_other_encoding or starts_inside_a_header or commit.encoding != commit.default_encoding


def _plain_commit(commit: git.Commit) -> Commit:
    try:
        if _is_misread(commit):
            raise UnreadableCommit
    except (LookupError, ValueError) as error:  # GitPython reads a commit when its first field is asked for
        raise UnreadableCommit from error
    return Commit(
        id=commit.hexsha,
        parents=tuple(parent.hexsha for parent in commit.parents),
        time=commit_time(commit.committed_date),
        author=commit.author.name or "",
        author_email=commit.author.email or "",
        committer_email=commit.committer.email or "",
        message=str(commit.message),
    )
