"""Chooses the clusters that a comparison can skip.

A cluster that reads no edited file on the base has the same builds on both sides. So only the base is searched.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from ...policy.rules import Policy
from ...read.names import MANIFEST, syntax_of
from ...render.flux.installation import may_tell_the_version
from ...render.flux.start import may_hold_an_instance
from ...render.inputs import Layout
from ...repo.trees import EditedTree
from .mentions import Doubt
from .possible_inputs import PossibleInputs, Reader

if TYPE_CHECKING:
    from ..graph_pair import GraphPair


class Spared:
    def __init__(
        self,
        policy: Policy,
        base_policy: Policy,
        tree: EditedTree,
        settle: Callable[[list[str]], dict[str, "GraphPair"]],
    ) -> None:
        """`settle` takes the names of environments, and runs the builds that are needed to find their inputs."""
        self._policy, self._base_policy, self._tree, self._settle = policy, base_policy, tree, settle
        self._reader, self._graphs = Reader(Layout(tree.base)), dict[str, "GraphPair"]()
        self._inputs_of = cache(self._possible_inputs)
        self.names: list[str] = []

    def choose_among(self, names: Iterable[str]) -> None:
        tree = self._tree
        tree.blobs.load(entry.id for path, entry in tree.base.entries.items() if _is_manifest(path) and entry.is_file)
        if not any(map(self._may_alter_any, tree.edits)):
            self.names = [name for name in names if not any(self._may_read(name, path) for path in tree.edits)]

    def _may_alter_any(self, path: str) -> bool:
        sides = [side for side in (self._tree.base, self._tree) if side.entry(path)]
        if not all(entry and entry.is_file for entry in (side.entry(path) for side in sides)):
            return True
        # These decide how other files are read.
        if path.endswith(".sourceignore") or (posixpath.basename(path) == "Chart.yaml" and len(sides) == 1):
            return True
        contents = [side.read(path) for side in sides if _is_manifest(path)]
        # The guard searches the whole repository for Flux's version and for the FluxInstance that syncs a cluster.
        return any(may_tell_the_version(content) or may_hold_an_instance(content) for content in contents)

    def _may_read(self, name: str, path: str) -> bool:
        rules = (invariant.condition for invariant in self._policy.invariants if invariant.applies_in(name))
        if any(selector.file and selector.file.matches(path) for rule in rules for selector in rule.selectors()):
            return True
        return not (inputs := self._inputs_of(name)) or inputs.covers(path)

    def _possible_inputs(self, name: str) -> PossibleInputs | None:
        try:
            return PossibleInputs(
                self._policy.environments[name]._replace(remote=self._base_policy.remote), self._reader
            )
        except Doubt:
            return None

    def graphs(self, path: str | None = None) -> Iterator["GraphPair"]:
        """Yields the graphs of the spared clusters, which runs their first builds.

        With `path`, only the clusters that may read that file are yielded.
        """
        for name in (name for name in self.names if path is None or self._may_read(name, path)):
            if name not in self._graphs:
                self._graphs |= self._settle([name])
            yield self._graphs[name]


def _is_manifest(path: str) -> bool:
    return syntax_of(path) == MANIFEST
