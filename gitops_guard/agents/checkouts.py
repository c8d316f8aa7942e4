"""Chooses which work trees a hook checks, from the folders that an agent names."""

import os
from contextlib import closing
from typing import NamedTuple

from ..errors import GuardError
from ..repo.git import Repository
from .session import Session


class Checkout(NamedTuple):
    root: str
    git_dir: str | None  # None where git cannot open the folder
    is_guarded: bool

    @property
    def shared_git_dir(self) -> str | None:
        """The git folder that all work trees of a repository share.

        A linked work tree's own is in its `worktrees/NAME`.
        """
        if self.git_dir and os.path.isfile(os.path.join(self.git_dir, "commondir")):
            return os.path.dirname(os.path.dirname(self.git_dir))
        return self.git_dir


class Checkouts(NamedTuple):
    chosen: list[Checkout]  # never empty
    need_names: bool  # the agent knows of several work trees, so an answer must say which one it is about


def find_checkouts(folders: list[str], project_folder: str | None, session: Session) -> Checkouts:
    """Returns the work trees to check.

    `project_folder` is where the agent was started. It counts too, because the agent's own folder changes with `cd`.
    """
    found = [_checkout_at(folder, session) for folder in dict.fromkeys(folders)]
    if project_folder and project_folder not in folders:
        project = _checkout_at(project_folder, session)
        # An agent in another work tree of the project edits that one. The original may hold somebody else's edits.
        is_replaced = any(other.is_guarded and other.shared_git_dir == project.shared_git_dir for other in found)
        if not is_replaced:
            found.insert(0, project)
    found = list(dict.fromkeys(found))
    # An editor may have other repositories open too. If none is guarded, the first one's check says so.
    chosen = [checkout for checkout in found if checkout.is_guarded] or found[:1]
    return Checkouts(chosen, need_names=len(found) > 1)


def _checkout_at(folder: str, session: Session) -> Checkout:
    folder = os.path.abspath(folder)
    try:
        with closing(Repository(folder, os.environ)) as repository:
            root = repository.root or folder
            is_guarded = os.path.lexists(os.path.join(root, session.policy)) or _base_has_policy(repository, session)
            return Checkout(root, repository.git_dir, is_guarded)
    except (GuardError, OSError):
        # The check of this folder will fail in the same way, and give the reason.
        return Checkout(folder, None, os.path.lexists(os.path.join(folder, session.policy)))


def _base_has_policy(repository: Repository, session: Session) -> bool:
    """Whether the base has the policy. An agent that deletes the policy from the work tree must still be checked."""
    try:
        base = repository.commit(session.base) if session.base else repository.default_branch()
    except GuardError:
        return False
    return bool(repository.line("rev-parse", "--verify", "--quiet", f"{base}:./{session.policy}"))
