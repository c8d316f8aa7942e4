"""The work tree and its own policy, as the commands for writing a policy see them."""

from collections.abc import Iterator
from functools import cache, cached_property

from ..check.guard import CheckRequest, Guard
from ..check.policy_files import empty_source_error, no_policy, read_policy
from ..compare.membership import Membership
from ..errors import GuardError
from ..model.comparisons import Comparison
from ..model.context import Context
from ..model.documents import PLAIN, Doc
from ..model.secrets import Secrets
from ..read.files import syntax_of
from ..repo.proposals import Proposal, work_tree
from ..repo.trees import EditedTree, Tree, commit_tree
from ..values.data import ABSENT
from .inventory import FileRole, Inventory


class Workspace:
    def __init__(self, guard: Guard, revision: str | None = None) -> None:
        """Opens the work tree, or the commit `revision` if one is given."""
        self.guard, self.repository, self.comparer = guard, guard.repository, guard.comparer
        self.tree = commit_tree(guard.blobs, self.repository.commit(revision)) if revision else work_tree(guard.blobs)
        if not (policy := read_policy(self.tree, guard.policy_path)):
            raise no_policy(guard.policy_path, revision or "the work tree", self.tree)
        self.policy = self.comparer.expanded(policy, self.tree)
        self._unedited = EditedTree(self.tree, {})
        self.role_of = cache(self._role_of)

    @cached_property
    def comparison(self) -> Comparison:
        """The tree compared with itself. It has a diff for each environment that renders, and no changes."""
        comparison = self.comparer.compare(self.policy, self._unedited, everything=True)
        if comparison.empty_sources:
            raise empty_source_error(self.policy, comparison.empty_sources[0])
        return comparison.with_secrets(Secrets(self.comparer.parse_cache.index(self.tree).secret_files))

    def context(self, request: CheckRequest) -> Context:
        """Returns the context that `check` would use for a change made here, with the default branch as its base."""
        tip = self.repository.find_commit("HEAD")
        try:
            base: str | None = self.repository.default_branch()
        except GuardError:
            base = tip
        return self.guard.context(Proposal(self._unedited, self.tree, base, tip=tip), self.policy, request)

    @cached_property
    def inventory(self) -> Inventory:
        is_whole = not self.comparison.unreadable
        return Inventory(self.comparison, sorted(self.tree.entries), self.role_of, self.read, is_whole)

    def read(self, paths: list[str], tree: Tree | None = None) -> Iterator[Doc]:
        tree = tree or self.tree
        tree.load(filter(syntax_of, paths))
        for path in paths:
            docs = [] if self.policy.is_policy_file(path) else self.membership.parse_cache.docs(tree, path)
            yield from docs or [Doc(ABSENT, path, None, PLAIN, stamp=tree.entry(path))]

    @cached_property
    def membership(self) -> Membership:
        return self.comparer.membership(self.policy, self.policy, self._unedited)

    def _role_of(self, path: str) -> FileRole:
        membership, names = self.membership, self.policy.environments
        return FileRole(
            membership.holders(path),
            [name for name in names if membership.is_input_of(name, path)],
            membership.is_chart_code(path),
            not membership.is_visible(path),
            any(pair.permits_causes and pair.reads(path) for pair in membership.graphs.values()),
        )
