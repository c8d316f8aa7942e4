"""The changes that a build could reach, where that build fails on both sides.

A failed build yields no objects, so nobody plans the builds below it, and their files seem to be in no environment.
This module plans those builds from the parents as they are written. Where that could mislead, any file is in reach.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..kube.controllers import GROUPS
from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Doc
from ..read.files import decode
from ..render.controller import Query, View
from ..render.graph import Graph
from ..render.inputs import BuildInputs, RenderFault
from ..render.nodes import Node
from ..render.plans import BlindSpot, Pending
from ..values.data import leaves, map_at, text_of
from .file_state import ParseCache
from .graph_pair import GraphPair

_KEYS_THAT_NAME_A_FOLDER = ("path", "chart")
# A patch can point a parent at any other folder. Kustomize ignores case in keys.
_PATCHES = re.compile(r"""\bpatches\w*["']?\s*:""", re.IGNORECASE)


class _CouldBeAnything(Exception):
    """The files as written do not tell what a build would read."""


@dataclass
class _Reach:
    """What a failed build and the builds below it would read."""

    inputs: list[BuildInputs] = field(default_factory=list)
    parents: list[Doc] = field(default_factory=list)
    is_everything: bool = False

    def reads_file(self, path: str) -> bool:
        return any(build.reads(path) for build in self.inputs)

    def reads_object(self, doc: Doc) -> bool:
        """Whether a parent may take its variables, values or source from a resource of another build."""
        if doc.kind not in GROUPS:
            return False
        return self.is_everything or any(doc.name in text_of(map_at(parent.body, "spec")) for parent in self.parents)


def below_failed_builds(
    graphs: GraphPair, parse_cache: ParseCache, changes: Sequence[Change], edited: Iterable[str], judged: Iterable[str]
) -> Iterator[Unseen]:
    """One for each failed build that could reach a part of the change.

    `edited` has every edited file. `judged` leaves out the ignored ones and the guardrails, which count only where a
    build is known to name them.
    """
    failed_on_base = {node.key for node in graphs.old.nodes if _fault_of(node)}
    for node in graphs.new.nodes:
        fault = _fault_of(node)
        if not fault or node.key not in failed_on_base:
            continue
        reach = _Walk(graphs.new, parse_cache).reach_of(node)
        files = {*filter(reach.reads_file, edited), *(judged if reach.is_everything else ())}
        reached = [change for change in changes if _is_reached(change, files, reach, graphs.name)]
        if files or reached:
            name = node.named_by.label if node.named_by else "the first build"
            what = "this" if reached else f"the edit to {min(files)}"
            reason = f"its build fails, also on the base: {' '.join(fault.problem.split())}"
            problem = f"what {what} does to {name} is not seen: {reason}"
            yield Unseen(graphs.name, problem, fault.cure, node.named_by, reached[0] if reached else None)


def _is_reached(change: Change, files: set[str], reach: _Reach, environment: str) -> bool:
    if any(doc.file in files for doc in (change.source or change).docs):
        return True
    return change.environment == environment and reach.reads_object(change.doc)


def _fault_of(node: Node) -> RenderFault | None:
    """Why a build under Flux or Argo CD fails. Some faults are known from its inputs, before it has run."""
    fault = node.result or next(iter(node.inputs.faults), None)
    if node.controller.has_blind_spots and isinstance(fault, RenderFault) and not fault.is_blind_spot:
        return fault
    return None


class _Walk:
    """Goes from a failed build down through the parents that its files hold. Nothing is rendered."""

    def __init__(self, graph: Graph, parse_cache: ParseCache) -> None:
        self._graph, self._parse_cache = graph, parse_cache
        self._objects = [doc for node in graph.nodes for doc in node.docs]
        self._reach = _Reach()

    def reach_of(self, failed: Node) -> _Reach:
        pending = [failed]
        try:
            while pending:
                pending += self._visit(pending.pop())
        except (_CouldBeAnything, Pending):
            self._reach.is_everything = True
        return self._reach

    def _visit(self, node: Node) -> list[Node]:
        """Notes what one build reads, and returns the builds that it would ask for."""
        controller = node.controller
        if node.named_by and node.named_by.kind == "ApplicationSet":
            raise _CouldBeAnything
        may_lead_further = controller.may_name_parent(node.source, node.text, self._graph.layout)
        if node.plan.is_bound or may_lead_further:
            self._reach.inputs.append(node.files)
        for folder in _unread_folders(node):
            self._add_whole_folder(node, folder)
        if may_lead_further and not _deploys_as_written(node):
            raise _CouldBeAnything
        if not may_lead_further and not controller.may_name_chart(node.text):
            return []
        tree = node.plan.layout.tree
        written = [doc for path in sorted(node.inputs.paths) for doc in self._parse_cache.docs(tree, path)]
        self._objects += written
        parents = [doc for doc in written if controller.is_parent(node.source, doc) and doc not in self._reach.parents]
        self._reach.parents += parents
        return [child for parent in parents for child in self._children(node, parent)]

    def _children(self, node: Node, parent: Doc) -> list[Node]:
        view = View(self._graph.environment, self._graph.layout, self._look_up, {})
        plans = node.controller.children(node.source, parent, view)
        return [Node(plan, node.source, parent) for plan in plans]

    def _look_up(self, query: Query) -> list[Doc]:
        kind, name = query
        return [doc for doc in self._objects if doc.kind == kind and (name in (doc.name, "") or name in doc.labels)]

    def _add_whole_folder(self, node: Node, folder: str) -> None:
        """A build may read any file of such a folder. Only a link, a `..` or a parent leads out of it."""
        layout = node.plan.layout
        for path in layout.below(folder):
            entry = layout.tree.entry(path)
            if node.plan.in_repository or not entry or not entry.is_file:
                raise _CouldBeAnything
            text = decode(layout.tree.read(path))
            if ".." in text or node.controller.may_name_parent(node.source, text, layout):
                raise _CouldBeAnything
        self._reach.inputs.append(BuildInputs(folders={folder and f"{folder}/"}))


def _deploys_as_written(node: Node) -> bool:
    """Whether the parents in a build's output are those that its files spell out, with the same paths."""
    return node.is_literal and not node.plan.in_repository and not _PATCHES.search(node.text)


def _unread_folders(node: Node) -> set[str]:
    """The folders in which the search for a build's inputs stopped short, as at a kustomization that does not parse."""
    files = {fault.file for fault in node.inputs.faults if fault.file}
    folders = set[str]()
    if isinstance(node.plan.build, RenderFault | BlindSpot):
        files |= {path for path in node.plan.paths if node.plan.layout.tree.entry(path)}
        folders = set(_named_folders(node.named_by)) if node.named_by else set()
    return folders | {posixpath.dirname(path) for path in files}


def _named_folders(parent: Doc) -> Iterator[str]:
    for path, value in leaves(map_at(parent.body, "spec")):
        is_in_values = "values" in path or "valuesObject" in path
        if isinstance(value, str) and path and path[-1] in _KEYS_THAT_NAME_A_FOLDER and not is_in_values:
            if "${" in value:
                raise _CouldBeAnything
            yield posixpath.normpath(f"/{value}").strip("/")
