"""Implements the policy key `git`, which reads a source from another repository."""

from dataclasses import replace
from typing import Any

from ..model.comparisons import OtherCommit
from ..policy.rules import OtherRepository
from .controller import View
from .plans import Artifact, Blind, Plan, fault_of
from .processes import Failed
from .sources import controller_of


def checked_out(git: OtherRepository, view: View) -> Artifact:
    """Returns the files of another repository. Raises Blind, Pending and Failed.

    The repository is fetched once in a run, so the base and the proposal see the same commit.
    """
    from .remote.git import other_repository

    return other_repository(view, git.url, git.ref)


def first_plans(source: Any, view: View) -> list[Plan]:
    """Returns the plans of the builds that a source of the policy starts with. Raises Pending."""
    controller, git = controller_of(source), getattr(source, "git", None)
    if not git:
        return controller.roots(source, view)
    try:
        artifact = checked_out(git, view)
    except (Blind, Failed) as error:
        return [Plan(error.spot if isinstance(error, Blind) else fault_of(error), view.layout, is_unfetched_start=True)]
    plans = controller.roots(source, replace(view, layout=artifact.layout))
    for plan in plans:
        plan.in_repository, plan.paths, plan.folders = artifact.in_repository, set(), frozenset()
        plan.other_commit = OtherCommit(git.address, git.ref, artifact.commit)
    return plans
