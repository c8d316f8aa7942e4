"""The build graphs of one environment on both sides of a change. Builds run only on demand."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any

from ..errors import MissingProgram
from ..model.documents import Doc, Identity
from ..policy.rules import Environment
from ..render.controller import Controller
from ..render.graph import Graph
from ..render.inputs import BuildInputs
from ..render.nodes import Node
from ..render.renderer import Renderer
from ..render.sources import controller_of
from ..repo.trees import EditedTree


class GraphPair:
    def __init__(self, old: Environment, new: Environment, tree: EditedTree, renderer: Renderer) -> None:
        # A change must not choose where the guard connects, so the addresses come from the base.
        new = new._replace(remote=old.remote, mirrors=old.mirrors)
        self.name, self._tree = new.name, tree
        self.old = renderer.graph(old, tree.base)
        self.new = renderer.graph(new, tree, base=self.old)
        self.missing_program: MissingProgram | None = None

    @cached_property
    def controllers(self) -> list[Controller[Any]]:
        """The controller of each source, on either side."""
        return [controller_of(source) for graph in (self.old, self.new) for source in graph.environment.builds]

    @property
    def has_children(self) -> bool:
        return any(controller.has_children for controller in self.controllers)

    @property
    def permits_causes(self) -> bool:
        return any(controller.permits_causes for controller in self.controllers)

    @property
    def nodes(self) -> list[Node]:
        """The builds of both sides."""
        return [*self.old.nodes, *self.new.nodes]

    @property
    def differ(self) -> bool:
        return _signatures(self.old) != _signatures(self.new)

    @property
    def unfetched_fleets(self) -> list[Node]:
        """The builds that start in another repository that was not fetched. Its parents may deploy any file here."""
        return [node for node in self.new.nodes if node.plan.is_unfetched_start and node.controller.has_children]

    @cached_property
    def inputs(self) -> list[BuildInputs]:
        wanted = self.leading_objects()
        return [
            node.files for node in self.nodes if node.plan.is_bound or any(doc.identity in wanted for doc in node.docs)
        ]

    @cached_property
    def paths(self) -> set[str]:
        if self.missing_program:
            return set(self._tree.edits)  # any of them may be an input
        return {path for build in self.inputs for path in build.paths}

    @cached_property
    def folders(self) -> tuple[str, ...]:
        read_whole = {folder for build in self.inputs for folder in build.folders}
        on_one_side = _deciding_folders(self.old) ^ _deciding_folders(self.new)
        return tuple(read_whole | on_one_side)

    def reads(self, path: str) -> bool:
        return path in self.paths or path.startswith(self.folders)

    def leading_objects(self) -> set[Identity | None]:
        return leading_objects(self.nodes)

    def differing(self) -> Callable[[Graph, Node], bool]:
        """Returns a test for the builds that a comparison needs."""
        # A graph gets a new list of nodes whenever it is planned again, and its index is then out of date.
        cached: dict[Graph, tuple[list[Node], dict[Hashable, Node]]] = {}

        def on_other_side(graph: Graph, node: Node) -> tuple[Graph, Node | None]:
            other = self.old if graph is self.new else self.new
            if other not in cached or cached[other][0] is not other.nodes:
                cached[other] = other.nodes, {counterpart.key: counterpart for counterpart in other.nodes}
            return other, cached[other][1].get(node.key)

        def is_needed(graph: Graph, node: Node) -> bool:
            if not node.plan.is_bound:
                return False
            if counterpart := on_other_side(graph, node)[1]:
                return node.controller.needs_every_build or counterpart.signature != node.signature
            # The other side may still get the same build, from a parent that has not run there yet.
            parents = (on_other_side(graph, parent) for parent in node.lineage() if parent is not node)
            return not any(parent and parent.result is None and is_needed(other, parent) for other, parent in parents)

        return is_needed


def _signatures(graph: Graph) -> set[Hashable]:
    return {(node.key, node.signature) for node in graph.nodes}


def _deciding_folders(graph: Graph) -> set[str]:
    """Returns the folders whose mere existence affects a build."""
    return {folder for node in graph.nodes for folder in node.plan.folders}


def leading_builds(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yields the builds that deploy to the environment, and all their ancestors."""
    return (ancestor for node in nodes if node.plan.is_bound for ancestor in node.lineage())


def leading_objects(nodes: list[Node]) -> set[Identity | None]:
    """Returns the objects that lead to this environment's builds. The set is empty if no build goes elsewhere."""
    if all(node.plan.is_bound for node in nodes):
        return set()
    return {doc.identity for node in leading_builds(nodes) for doc in node.reads}


def relevant_builds(nodes: list[Node]) -> Callable[[Node], bool]:
    """Returns a test for the builds that matter: those that lead, or may lead, to a build of this environment."""
    leading = {node.key for node in leading_builds(nodes)}
    return lambda node: node.key in leading or not node.named_by or node.named_by.kind == "ApplicationSet"


def deployed(graph: Graph, leading: set[Identity | None]) -> dict[Node, list[Doc]]:
    """Returns the documents that belong to the environment, for each build that has run."""
    found: dict[Node, list[Doc]] = {}
    later: dict[Doc | None, set[Identity]] = {}
    for node in reversed(graph.nodes):
        docs = node.docs if node.plan.is_bound else [doc for doc in node.docs if doc.identity in leading]
        if node.plan.shares_parent:
            taken = later.setdefault(node.named_by, set())
            docs = [doc for doc in docs if doc.identity not in taken]
            taken.update(doc.identity for doc in docs if doc.identity and not doc.has_generated_name)
        found[node] = docs
    return found
