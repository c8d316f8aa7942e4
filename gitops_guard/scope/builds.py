"""Looks up which build yields a resource, and which objects and files that build reads."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..model.documents import Doc, is_related
from ..policy.rules import Helm, Kustomize
from ..read.kustomization import NAMES
from ..workspace.inventory import Match
from ..workspace.workspace import Workspace

if TYPE_CHECKING:
    from ..render.graph import Graph
    from ..render.nodes import Node


class _Index(NamedTuple):
    """The builds of one environment, by the keys of documents."""

    yielding: dict[Hashable, Node]
    reading: dict[Hashable, list[Node]]


class Builds:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._indexes: dict[str | None, _Index] = {}

    def yielding(self, match: Match) -> Node | None:
        return self._index(match).yielding.get(match.doc.key) if match.doc.is_rendered else None

    def reading(self, match: Match) -> list[Node]:
        """Returns the builds that this object asks for, or that take a chart, values or variables from it."""
        return self._index(match).reading.get(match.doc.key, [])

    def asked_for_by(self, match: Match) -> list[Node]:
        return [node for node in self.reading(match) if node.named_by and node.named_by.key == match.doc.key]

    def parent_of(self, match: Match) -> Match | None:
        node = self.yielding(match)
        return in_state(match, node.named_by) if node and node.named_by else None

    def is_below(self, match: Match, parent: Doc) -> bool:
        node = self.yielding(match)
        return bool(node and any(ancestor.key == parent.key for ancestor in node.parents))

    def behind(self, match: Match) -> set[Node]:
        """Returns the resource's build, and every build that yields an object which that build depends on."""
        pending = list(filter(None, [self.yielding(match)]))
        seen: set[Node] = set()
        yielding = self._index(match).yielding
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                pending += filter(None, [node.parent, *(yielding.get(doc.key) for doc in node.reads)])
        return seen

    def reading_file(self, file: str) -> Iterator[tuple[str, Node]]:
        """Yields each build that reads the file, with the name of its environment."""
        for graph in filter(None, map(self.graph_of, self.workspace.role_of(file).readers)):
            yield from ((graph.environment.name, node) for node in graph.nodes if node.files.reads(file))

    def files_of(self, *nodes: Node) -> list[str]:
        files = {path for node in nodes for path in node.files.paths if self.workspace.tree.entry(path)}
        if folders := tuple({folder for node in nodes for folder in node.files.folders}):
            files.update(path for path in self.workspace.inventory.paths if path.startswith(folders))
        return sorted(files)

    def manifests_of(self, match: Match) -> list[Doc]:
        """Returns the manifest that a rendered resource is written in, and its patches.

        A chart's resources have none.
        """
        node = self.yielding(match)
        if not node or is_chart(node):
            return []
        related = [doc for doc in self.workspace.read(self.files_of(node)) if is_related(doc, match.doc)]
        # An overlay may add a prefix or suffix, so the longest name wins: `api-gateway` does not come from `api`.
        longest = max((len(doc.name) for doc in related), default=0)
        return [doc for doc in related if len(doc.name) == longest]

    def overlay_of(self, node: Node) -> Iterator[Doc]:
        """Yields the kustomization that a build starts from, if the repository has one."""
        if isinstance(build := node.plan.build, Kustomize):
            paths = (posixpath.normpath(posixpath.join(build.folder, name)) for name in NAMES)
            yield from self.workspace.read([path for path in paths if self.workspace.tree.entry(path)])

    def graph_of(self, environment: str | None) -> Graph | None:
        if not (pair := self.workspace.membership.graphs.get(environment or "")):
            return None
        if any(node.result is None and node.plan.is_bound for node in pair.new.nodes):
            # The comparison has run these builds already, so this only looks their outputs up.
            self.workspace.comparer.renderer.settle([pair.old, pair.new], lambda graph, node: node.plan.is_bound)
        return pair.new

    def _index(self, match: Match) -> _Index:
        name = match.diff.environment
        if name not in self._indexes:
            index = self._indexes[name] = _Index({}, defaultdict(list))
            graph = self.graph_of(name)
            for node in graph.nodes if graph else ():
                index.yielding.update((doc.key, node) for doc in node.docs)
                for doc in node.reads:
                    index.reading[doc.key].append(node)
        return self._indexes[name]


def is_chart(node: Node) -> bool:
    # Imported here, so that a policy with no builds does not pay for loading the renderer.
    from ..render.release import Release

    return isinstance(node.plan.build, Helm | Release)


def in_state(beside: Match, doc: Doc) -> Match | None:
    """Returns the environment's copy of a build's object. The rules only know the copy in the environment's state."""
    return next((Match(beside.diff, found) for found in beside.diff.after.same_as(doc)), None)
