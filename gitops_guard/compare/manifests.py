"""Finds the manifest that a rendered resource is written in.

The name is not enough: kustomize adds prefixes, suffixes and namespaces, and a patch has the name of its target. So the
build runs again, with kustomize's own origin annotations. That happens only if a rule asks about a file that the build
reads, and the file has a resource of the same kind.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any

from ..model.documents import Doc, is_related
from ..policy.rules import Kustomize
from ..read.faults import ReadError
from ..read.files import read_manifests
from ..render.argocd.directory import Directory
from ..render.graph import Graph
from ..render.inputs import InputFinder
from ..render.kustomization_file import KustomizationFile, kustomization_in
from ..render.nodes import Node
from ..render.output import Output
from ..render.processes import Failed
from ..render.renderer import Renderer
from ..values.data import map_at, text_of
from .graph_pair import GraphPair

FileTest = Callable[[str], bool]
_ORIGIN = "config.kubernetes.io/origin"


class Manifests:
    """The manifests of one environment's builds, on both sides of a change."""

    def __init__(self, graphs: GraphPair, renderer: Renderer) -> None:
        self._graphs, self._renderer = graphs, renderer
        self._readers: dict[FileTest, list[tuple[_BuildManifests, list[str]]]] = {}

    @cached_property
    def _builds(self) -> list["_BuildManifests"]:
        sides = (self._graphs.old, self._graphs.new)
        return [_BuildManifests(graph, node, self._renderer) for graph in sides for node in graph.nodes]

    def holding(self, resource: Doc, is_wanted: FileTest) -> str | None:
        """Returns the wanted file that a rendered resource is written in on either side, or None."""
        if is_wanted not in self._readers:
            wanted = ((build, sorted(filter(is_wanted, build.paths))) for build in self._builds)
            self._readers[is_wanted] = [(build, files) for build, files in wanted if files]
        for build, files in self._readers[is_wanted]:
            if build.yields(resource) and (file := next((file for file in files if build.holds(file, resource)), None)):
                return file
        return None


class _BuildManifests:
    def __init__(self, graph: Graph, node: Node, renderer: Renderer) -> None:
        self._graph, self._node, self._renderer = graph, node, renderer
        self._written: dict[str, list[Doc]] = {}

    @cached_property
    def paths(self) -> dict[str, str]:
        """Maps each manifest's path in the repository to its path in the build. Patches and templates are not here."""
        plan, inputs = self._node.plan, self._node.inputs
        own_paths = inputs.paths if isinstance(plan.build, Directory) else {*inputs.resources, *inputs.syntaxes}
        in_repository = plan.in_repository or str
        return {file: path for path in own_paths if (file := in_repository(path)) is not None}

    def yields(self, resource: Doc) -> bool:
        return self._node.result is not None and resource.key in self._keys

    @cached_property
    def _keys(self) -> set[Hashable]:
        return {doc.key for doc in self._node.docs}

    def holds(self, file: str, resource: Doc) -> bool:
        if isinstance(output := self._node.result, Output) and output.manifests is not None:
            return output.manifests.get(resource.key) == self.paths[file]
        candidates = [doc for doc in self._docs_in(file) if doc.kind == resource.kind]
        if not candidates:
            return False
        if isinstance(self._node.plan.build, Directory):
            return any(doc.name == resource.name and doc.namespace in (resource.namespace, "") for doc in candidates)
        if resource.key in self._origins:
            return self._origins[resource.key] == self.paths[file]
        # A patch that replaces all annotations also removes the origin. The name is then the only clue.
        return any(is_related(doc, resource) or "${" in doc.name for doc in candidates)

    def _docs_in(self, file: str) -> list[Doc]:
        if file not in self._written:
            self._written[file] = []
            tree = self._node.plan.layout.tree
            if (entry := tree.entry(self.paths[file])) and entry.is_file:
                with suppress(ReadError):
                    self._written[file] = read_manifests(tree.blobs.get(entry)).docs or []
        return self._written[file]

    @cached_property
    def _origins(self) -> dict[Hashable, str | None]:
        """The path that kustomize read each resource from. None means that a generator or a chart made the resource."""
        node = self._node
        assert isinstance(node.plan.build, Kustomize)
        finder = InputFinder(node.plan.layout)
        folder = finder.resolve("", node.plan.build.folder, None) or ""
        origins: dict[Hashable, str | None] = {}
        for doc in self._built_with_origins(folder):
            origin = _origin_of(doc)
            if path := text_of(origin.get("path") or ""):
                origins[doc.key] = finder.resolve(folder, path, None)
            elif text_of(map_at(origin, "configuredBy").get("kind")).endswith("Generator"):
                origins[doc.key] = None
        return origins

    def _built_with_origins(self, folder: str) -> list[Doc]:
        node, plan = self._node, copy(self._node.plan)
        plan.paths = set(plan.paths)
        if not (path := kustomization_in(plan.layout, folder)):
            return []
        try:
            kustomization = KustomizationFile(plan, path)
        except Failed:
            return []
        kustomization.append("buildmetadata", ["originAnnotations"])
        kustomization.save()
        [result] = self._renderer.again([(self._graph, Node(plan, node.source, node.named_by, node.reads))])
        return result.docs if isinstance(result, Output) else []


def _origin_of(doc: Doc) -> dict[str, Any]:
    """Parses the origin annotation. It has `path` for a resource from a file, and otherwise names the generator."""
    annotation = text_of(map_at(doc.body, "metadata", "annotations").get(_ORIGIN, ""))
    try:
        docs = read_manifests(annotation.encode(errors="replace")).docs
    except ReadError:
        return {}
    return map_at(docs[0].body) if docs else {}
