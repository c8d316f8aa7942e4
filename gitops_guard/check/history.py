"""Finds the base's recent changes, which `rate` and `revert` need."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from ..compare.comparer import Comparer
from ..errors import MissingHistory
from ..model.changes import Change
from ..model.context import Commit, PastChange
from ..policy.rules import Policy
from ..repo.proposals import between_commits
from ..repo.trees import Blobs, EditedTree, commit_tree, files_changed_by


@dataclass
class History:
    comparer: Comparer
    blobs: Blobs
    _changes: dict[tuple[Policy, str, str | None], list[Change]] = field(default_factory=dict)
    # `scope` asks once for each value, and walking a long history takes most of a second.
    _commits: dict[tuple[str, datetime], list[Commit]] = field(default_factory=dict)

    def changes(
        self, policy: Policy, tip: str | None, now: datetime, seconds: int, environment: str | None
    ) -> list[PastChange]:
        """Returns the changes of the first-parent commits in the last `seconds` seconds, newest first."""
        if not (repository := self.blobs.repository):
            raise MissingHistory("`rate` and `revert` need git history, and two folders have none", "check it in git")
        since = now - timedelta(seconds=seconds)
        if tip and (tip, since) not in self._commits:
            self._commits[tip, since] = repository.first_parents_since(tip, since)
        commits = [commit for commit in self._commits[tip, since] if commit.parents] if tip else []
        # The policy's environments were listed from one tree, so they lack a cluster that the change adds.
        known = policy.environments.get(environment or "")
        if environment and (not known or known.builds):
            return list(self._rendered_on_demand(policy, commits, environment))
        return [PastChange(commit.time, self._compared(policy, commit, environment)) for commit in commits]

    def _rendered_on_demand(self, policy: Policy, commits: list[Commit], environment: str) -> Iterator[PastChange]:
        from ..compare.local_edits import edited_in_place, plain_resources

        plain, planned_at = set[str](), None
        for commit, files in zip(commits, files_changed_by(self.blobs, commits), strict=True):
            render, edited = partial(self._compared, policy, commit, environment), edited_in_place(files, self.blobs)
            if edited and planned_at != commit.id:
                tree = commit_tree(self.blobs, commit.id)
                then = self.comparer.expanded(policy, tree)
                graphs = self.comparer.graphs(
                    then, then, EditedTree(tree, {}), then.environments.keys() & {environment}
                )
                plain = plain_resources(graphs[environment]) if graphs else set()
            is_local = bool(edited) and files.keys() <= plain
            # A local edit changes no file's role, so `plain` is also valid for the parent commit.
            planned_at = commit.parents[0] if is_local else None
            yield PastChange(commit.time, [], edited, render) if is_local else PastChange(commit.time, render())

    def _compared(self, policy: Policy, commit: Commit, environment: str | None) -> list[Change]:
        if (key := (policy, commit.id, environment)) not in self._changes:
            tree = between_commits(self.blobs, commit.parents[0], commit.id).tree
            # For files outside environments, every environment is rendered: an edit with no effect counts there.
            names = self.comparer.sides(policy, policy, tree).proposed.environments.keys()
            comparison = self.comparer.compare(policy, tree, only=names & {environment} if environment else None)
            causes = (cause for diff in comparison.diffs for cause in diff.causes if cause.is_written)
            self._changes[key] = comparison.changes + [change for cause in causes for change in cause.changes]
        return self._changes[key]
