"""The entry point of this package: compares two trees, and finds the changes in each environment."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..errors import GuardError, MissingProgram, did_you_mean
from ..model.comparisons import Comparison
from ..policy.rules import ArgoCD, Environment, Flux, Policy
from ..read.names import MANIFEST, syntax_of
from ..render.remote.settings import FetchSettings
from ..repo.trees import EditedTree, Tree
from .both_sides import Sides, on_both_sides
from .file_state import ParseCache
from .membership import Membership

if TYPE_CHECKING:
    from ..render.remote.fetcher import OldCopy
    from ..render.renderer import Renderer, RenderProgress
    from .graph_pair import GraphPair
    from .sparing.spared import Spared


class Comparer:
    """Makes all the comparisons of one run, which share what has been parsed and rendered."""

    def __init__(
        self,
        environ: Mapping[str, str],
        fetching: FetchSettings,
        progress: "RenderProgress | None",
        while_waiting: Callable[[], None],
    ) -> None:
        self._while_waiting = while_waiting
        self.parse_cache, self._environ, self._fetching, self._progress = ParseCache(), environ, fetching, progress

    @cached_property
    def renderer(self) -> "Renderer":
        from ..render.remote.fetcher import Fetcher
        from ..render.renderer import Renderer

        return Renderer(self._environ, Fetcher(self._fetching, self._environ), self._progress, self._while_waiting)

    @property
    def old_copies(self) -> "list[OldCopy]":
        """The cached copies that have been used so far because a fetch failed."""
        return sorted(self.renderer.fetcher.old_copies) if "renderer" in self.__dict__ else []

    @property
    def secret_values(self) -> set[str]:
        return self.renderer.secret_values if "renderer" in self.__dict__ else set()

    def compare(
        self,
        policy: Policy,
        tree: EditedTree,
        base_policy: Policy | None = None,
        only: Collection[str] | None = None,
        everything: bool = False,
        is_hook: bool = False,
    ) -> Comparison:
        """Compares the two sides of a tree.

        `only` names the environments to compare. With `everything`, unaffected environments also get a diff.
        """
        base_policy, policy = self.sides(policy, base_policy or policy, tree)
        for name in only or ():
            if name not in policy.environments:
                raise GuardError(f"the policy has no environment `{name}`", did_you_mean(name, policy.environments))
        names = [name for name in policy.environments if only is None or name in only]
        membership = self.membership(policy, base_policy, tree, is_hook, needed=names if everything else ())
        # This import comes after the first builds, so that `while_waiting` can load the module while they run.
        from .tree_comparison import TreeComparison

        return TreeComparison(membership, lambda: self.renderer, is_hook).compare(names, everything)

    def sides(self, policy: Policy, base_policy: Policy, tree: EditedTree) -> Sides:
        return on_both_sides(policy, base_policy, tree, lambda: self.renderer)

    def expanded(self, policy: Policy, tree: Tree) -> Policy:
        """Returns the policy with its templated environments expanded for this tree."""
        return self.sides(policy, policy, EditedTree(tree, {})).proposed

    def membership(
        self,
        policy: Policy,
        base_policy: Policy,
        tree: EditedTree,
        is_hook: bool = False,
        needed: Collection[str] | None = None,
    ) -> Membership:
        """Works out which environment each file belongs to.

        Each policy must have the environments of its own side. If `needed` is given, the other clusters of a fleet may
        be spared, so that their builds do not run.
        """
        settle = partial(self.graphs, policy, base_policy, tree, is_hook=is_hook)
        spared = None if needed is None else _spared(policy, base_policy, tree, needed, settle)
        graphs = settle([name for name in policy.environments if not spared or name not in spared.names])
        membership = Membership(policy, base_policy, tree, self.parse_cache, graphs, spared)
        strays = [path for path in tree.edits if syntax_of(path) == MANIFEST and not policy.is_guardrail(path)]
        if not base_policy.remote or is_hook or not any(map(membership.is_outside_environments, strays)):
            return membership
        pairs = [*graphs.values(), *(spared.graphs() if spared else ())]
        if not (sides := [graph for pair in pairs if pair.has_children for graph in (pair.old, pair.new)]):
            return membership
        # A remote chart may contain a parent that reads these files, and only the chart's output shows that.
        self.renderer.settle(sides, lambda graph, node: True)
        return Membership(policy, base_policy, tree, self.parse_cache, settle(list(policy.environments)))

    def graphs(
        self, policy: Policy, base_policy: Policy, tree: EditedTree, names: Iterable[str], is_hook: bool = False
    ) -> dict[str, "GraphPair"]:
        """Returns the graphs of these environments.

        Builds run only as far as is needed to know which files they read.
        """
        sides = [(base_policy.environments.get(name, new := policy.environments[name]), new) for name in names]
        if not (rendered := [(old, new) for old, new in sides if old.builds or new.builds]):
            return {}
        from .graph_pair import GraphPair

        # An environment that the change adds must not add addresses to fetch from, so the base's addresses are used.
        remote, mirrors = base_policy.remote, base_policy.mirrors
        pairs = [
            GraphPair(old._replace(remote=remote, mirrors=mirrors), new, tree, self.renderer) for old, new in rendered
        ]
        try:
            self.renderer.settle([graph for pair in pairs for graph in (pair.old, pair.new)])
        except MissingProgram as missing:
            if not is_hook:
                raise
            for pair in (pair for pair in pairs if pair.has_children):
                pair.missing_program = missing
        return {pair.name: pair for pair in pairs}


def _spared(
    policy: Policy,
    base_policy: Policy,
    tree: EditedTree,
    needed: Collection[str],
    settle: Callable[[list[str]], dict[str, "GraphPair"]],
) -> "Spared | None":
    def may_be_spared(new: Environment) -> bool:
        old = base_policy.environments.get(new.name, new)
        is_unaltered = (old.builds, old.meaning) == (new.builds, new.meaning)
        # Only Flux and Argo CD sources need a build to find their inputs, so sparing another source saves nothing.
        has_parents = any(isinstance(source, Flux | ArgoCD) for source in new.builds)
        return bool(new.fleet) and has_parents and not new.files and is_unaltered and new.name not in needed

    if not (names := [name for name, new in policy.environments.items() if may_be_spared(new)]):
        return None
    from .sparing.spared import Spared

    spared = Spared(policy, base_policy, tree, settle)
    spared.choose_among(names)
    return spared
