"""Finds the changes that a build could affect, if the build is a blind spot or fails on both sides.

Such a *hidden* build yields no objects. So the builds below it are never planned, and their files seem to be in no
environment. This module plans those builds from the parents as they are written. If that could be misleading, every
file counts as a possible input.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from ..kube.controllers import ARGOCD_PARENTS, FLUX_PARENTS, GROUPS
from ..model.changes import Change
from ..model.comparisons import Unseen
from ..model.documents import Doc
from ..read.faults import ReadError
from ..read.files import decode, read_manifests
from ..read.names import syntax_of
from ..render.controller import Query, View
from ..render.generated import Generated
from ..render.graph import Graph
from ..render.inputs import BuildInputs, RenderFault
from ..render.nodes import Node
from ..render.plans import BlindSpot, Pending
from ..repo.trees import Tree
from ..values.data import Item, Path, leaves, map_at, text_of
from ..values.globs import tidy_path
from .file_state import ParseCache, in_chart_templates
from .graph_pair import GraphPair

_KEYS_THAT_NAME_A_FOLDER = ("path", "chart")
# Matches a path from its first step that has a template action or a glob.
_VARYING_STEPS = re.compile(r"(?s)[^/{*?]*[{*?].*")
# A patch can point a parent at any other folder. Kustomize ignores case in keys.
_PATCHES = re.compile(r"""\bpatches\w*["']?\s*:""", re.IGNORECASE)


class _CouldBeAnything(Exception):
    """The files as written do not show what a build would read."""


@dataclass
class _Reach:
    """The files and objects that a hidden build, and the builds below it, would read."""

    inputs: list[BuildInputs] = field(default_factory=list)
    parents: list[Doc] = field(default_factory=list)
    builds: list[Node] = field(default_factory=list)  # the builds that the parents ask for
    is_everything: bool = False

    def reads_file(self, path: str) -> bool:
        return any(build.reads(path) for build in self.inputs)

    def reads_object(self, doc: Doc) -> bool:
        """Returns whether a parent may take its variables, values or source from this resource of another build."""
        if doc.kind not in GROUPS:
            return False
        if self.is_everything:
            return True
        fields = (leaf for parent in self.parents for leaf in leaves(map_at(parent.body, "spec")))
        is_parent = doc.kind in (*FLUX_PARENTS, *ARGOCD_PARENTS)
        return not is_parent and any(doc.name in _names_in(path, value) for path, value in fields)


def below_hidden_builds(
    graphs: GraphPair, parse_cache: ParseCache, changes: Sequence[Change], edited: Iterable[str], judged: Iterable[str]
) -> Iterator[Unseen]:
    """Yields one entry for each build that has no output on either side, and could read a part of the change.

    `edited` has every edited file. `judged` leaves out ignored files and guardrails, which count only if a build is
    known to name them.
    """
    hidden_on_base = {node.key: node for node in graphs.old.nodes if _why_hidden(node)}
    for node in graphs.new.nodes:
        why = _why_hidden(node)
        if not why or node.key not in hidden_on_base:
            continue
        # Both sides are walked, because only the base's builds name a file that the change deletes.
        reach = _Reach()
        for graph, hidden in ((graphs.old, hidden_on_base[node.key]), (graphs.new, node)):
            _Walk(graph, parse_cache, reach, is_wary=bool(_failure_of(hidden))).follow(hidden)
        files = {*filter(reach.reads_file, edited), *(judged if reach.is_everything else ())}
        reached = [change for change in changes if _is_reached(change, files, reach, graphs.name)]
        if files or reached:
            name = node.named_by.label if node.named_by else "the first build"
            what = "this" if reached else f"the edit to {min(files)}"
            problem = f"what {what} does to {name} is not seen: {why.reason}"
            yield Unseen(
                graphs.name, problem, why.cure, node.named_by, next(iter(reached), None), unlisted=why.unlisted
            )


def written_builds(graph: Graph, parse_cache: ParseCache) -> list[Node]:
    """Returns the builds below the graph's hidden builds, as far as the parents in the files show them."""
    reach = _Reach()
    for node in filter(_why_hidden, graph.nodes):
        _Walk(graph, parse_cache, reach, is_wary=False).follow(node)
    return reach.builds


def as_blind_spot(fault: RenderFault | BlindSpot) -> BlindSpot:
    """Returns the blind spot for a fault that the base also has."""
    if isinstance(fault, BlindSpot):
        return fault
    if fault.is_blind_spot:
        return BlindSpot(fault.problem, fault.cure)
    return BlindSpot(f"its build fails, also on the base: {' '.join(fault.problem.split())}", fault.cure)


def _names_in(path: Path, value: object) -> list[object]:
    """Returns the object names that a field may refer to. A list item's name is a step in the path, and not a value."""
    return [*(step.name for step in path if type(step) is Item), *([value] if path[-1:] == ("name",) else [])]


def _is_reached(change: Change, files: set[str], reach: _Reach, environment: str) -> bool:
    if any(doc.file in files for doc in change.written.docs):
        return True
    return change.environment == environment and reach.reads_object(change.doc)


def _fault_of(node: Node) -> RenderFault | BlindSpot | None:
    """Returns why a build under Flux or Argo CD has no output. The inputs show some faults before the build runs."""
    fault = node.result or next(iter(node.inputs.faults), None)
    return fault if node.controller.has_blind_spots and isinstance(fault, RenderFault | BlindSpot) else None


def _why_hidden(node: Node) -> BlindSpot | None:
    fault = _fault_of(node)
    return as_blind_spot(fault) if fault else None


def _failure_of(node: Node) -> RenderFault | None:
    """Returns the build's fault, if the controller would also meet that fault."""
    fault = _fault_of(node)
    return fault if isinstance(fault, RenderFault) and not fault.is_blind_spot else None


class _Walk:
    """Walks from a hidden build down through the parents in its files. Nothing is rendered.

    A *wary* walk counts every file as an input if a patch or a chart may alter a parent. That suits a failed build,
    which somebody can fix. A blind spot may be permanent, and a wary walk would then report every change in the
    repository as unseen.
    """

    def __init__(self, graph: Graph, parse_cache: ParseCache, reach: _Reach, is_wary: bool) -> None:
        self._graph, self._parse_cache, self._reach, self._is_wary = graph, parse_cache, reach, is_wary
        self._written: list[Doc] = []
        self._followed: set[Doc] = set()

    def follow(self, hidden: Node) -> None:
        pending = [hidden]
        while pending and not (self._is_wary and self._reach.is_everything):
            node = pending.pop()
            try:
                pending += self._visit(node, is_first=node is hidden)
            except (_CouldBeAnything, Pending):
                self._reach.is_everything = True

    def _visit(self, node: Node, is_first: bool) -> list[Node]:
        """Notes what one build reads, and returns the builds that it would ask for."""
        controller, files = node.controller, _files_of(node)
        generated = _given_by_resource_set(node)
        texts = [decode(tree.read(path)) for tree, path in files if path not in node.inputs.paths]
        text = "\n".join([node.text, *texts, *(decode(doc.content) for doc in generated)])
        may_lead_further = controller.may_name_parent(node.source, text, self._graph.layout)
        # A blind spot's own inputs are known without this walk.
        if self._is_wary or not is_first:
            self._note_inputs(node, may_lead_further)
        elif node.named_by and node.named_by.kind == "ApplicationSet":
            self._add_folders_of_template(node.named_by)
        if not may_lead_further and not controller.may_name_chart(text):
            return []
        written = [doc for tree, path in files for doc in self._docs_in(tree, path)] + generated
        self._written += written
        parents = [doc for doc in written if controller.is_parent(node.source, doc) and doc not in self._followed]
        self._followed.update(parents)
        self._reach.parents += parents
        children = [child for parent in parents for child in self._children(node, parent)]
        self._reach.builds += children
        return children

    def _note_inputs(self, node: Node, may_lead_further: bool) -> None:
        if node.named_by and node.named_by.kind == "ApplicationSet":
            raise _CouldBeAnything
        if node.plan.is_bound or may_lead_further:
            self._reach.inputs.append(node.files)
        if self._is_wary:
            for folder in _unread_folders(node):
                self._add_whole_folder(node, folder)
            if may_lead_further and not _deploys_as_written(node):
                raise _CouldBeAnything
        elif node.named_by and node.named_by.kind == "Kustomization":
            self._add_folder_with_variable(node, node.named_by)

    def _add_folders_of_template(self, generator: Doc) -> None:
        """Adds the folders that an ApplicationSet's Applications may read.

        The Applications are not known, but their paths start with the fixed text in the template or in a generator.
        """
        layout, index = self._graph.layout, self._parse_cache.index(self._graph.tree)
        fields = leaves(map_at(generator.body, "spec"))
        texts = [text_of(value) for path, value in fields if path[-1:] == ("path",) or "values" in path[:-1]]
        starts = {_VARYING_STEPS.sub("", text) for text in texts}
        named = {tidy_path(start) for start in starts}
        folders = tuple(f"{folder}/" for folder in named if folder and layout.is_folder(folder))
        bases = index.reached((path for path in index.kustomizations if path.startswith(folders)), with_patches=True)
        self._reach.inputs.append(BuildInputs(bases, folders=set(folders)))

    def _add_folder_with_variable(self, node: Node, parent: Doc) -> None:
        """Adds the folder above a variable: a path such as `./apps/${CLUSTER}` may lead to any folder below `apps`."""
        start, variable, _ = text_of(map_at(parent.body, "spec").get("path")).partition("${")
        is_elsewhere = isinstance(node.plan.build, BlindSpot) and node.plan.build.unlisted
        if variable and not is_elsewhere:
            folder = tidy_path(posixpath.dirname(start))
            inputs = BuildInputs(folders={folder and f"{folder}/"})
            self._reach.inputs.append(inputs.mapped(node.plan.in_repository, set()))

    def _docs_in(self, tree: Tree, path: str) -> list[Doc]:
        """Returns the documents of a file. A chart template with no template action counts as a manifest."""
        if in_chart_templates(tree, path):
            return self._parse_cache.as_manifest(tree, path)
        return self._parse_cache.docs(tree, path)

    def _children(self, node: Node, parent: Doc) -> list[Node]:
        view = View(self._graph.environment, self._graph.layout, self._look_up, {})
        plans = node.controller.children(node.source, parent, view)
        return [Node(plan, node.source, parent) for plan in plans]

    def _look_up(self, query: Query) -> list[Doc]:
        kind, name = query
        objects = chain((doc for node in self._graph.nodes for doc in node.docs), self._written)
        return [doc for doc in objects if doc.kind == kind and (name in (doc.name, "") or name in doc.labels)]

    def _add_whole_folder(self, node: Node, folder: str) -> None:
        """Adds a folder in which a build may read any file.

        A link, a `..` or a parent may lead out of it, and so raises.
        """
        layout = node.plan.layout
        for path in layout.below(folder):
            entry = layout.tree.entry(path)
            if node.plan.in_repository or not entry or not entry.is_file:
                raise _CouldBeAnything
            text = decode(layout.tree.read(path))
            if ".." in text or node.controller.may_name_parent(node.source, text, layout):
                raise _CouldBeAnything
        self._reach.inputs.append(BuildInputs(folders={folder and f"{folder}/"}))


def _given_by_resource_set(node: Node) -> list[Doc]:
    """Returns a ResourceSet's resources, from its expansion or else from its templates. A ResourceSet has no files."""
    if not node.named_by or node.named_by.kind != "ResourceSet":
        return []
    try:
        if isinstance(node.plan.build, Generated):
            return read_manifests(node.plan.build.text).docs or []
        # Few clusters have a ResourceSet, so the others do not pay for this import.
        from ..render.flux.set_sketch import sketched_resources

        docs = sketched_resources(node.named_by)
    except ReadError:
        if "sourceRef" in text_of(node.named_by.body):
            raise _CouldBeAnything from None
        return []
    if any("${" in text_of([map_at(doc.body).get(key) for key in ("apiVersion", "kind")]) for doc in docs):
        raise _CouldBeAnything
    return docs


def _files_of(node: Node) -> list[tuple[Tree, str]]:
    """Returns the files in which a build's parents may be written."""
    layout = node.plan.layout
    # If a build could not be planned, as with a plugin, its only known inputs are the files that its plan depends on.
    others = set(node.plan.paths if isinstance(node.plan.build, RenderFault | BlindSpot) else ())
    if _failure_of(node):
        others.update(path for folder in _unread_folders(node) for path in layout.below(folder))
    paths = sorted(node.inputs.paths.union(filter(syntax_of, others)))
    layout.tree.load(paths)
    return [(layout.tree, path) for path in paths if (entry := layout.tree.entry(path)) and entry.is_file]


def _deploys_as_written(node: Node) -> bool:
    """Returns whether the parents in a build's output are exactly those in its files, with the same paths."""
    return node.is_literal and not node.plan.in_repository and not _PATCHES.search(node.text)


def _unread_folders(node: Node) -> set[str]:
    """Returns the folders in which the search for inputs stopped early, as at a kustomization that does not parse."""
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
            yield tidy_path(str(value))
