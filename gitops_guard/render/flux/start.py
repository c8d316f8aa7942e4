"""Finds how a cluster starts to sync: which source is this repository, and at which folder its paths begin.

The files are read as they are written, because every build after the first already needs the answer.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...kube.controllers import INSTANCE, is_kind, source_address
from ...model.documents import Doc, identity_of
from ...read.faults import ReadError
from ...read.files import read_manifests
from ...read.names import MANIFEST, syntax_of
from ...values.addresses import repository_key
from ...values.data import map_at
from ...values.globs import tidy_path
from ..inputs import Layout
from ..kustomize import KustomizeBuilder
from ..output import SEPARATOR
from ..plans import Blind, Plan
from ..processes import Failed
from ..specs import text_at
from .kustomization import kustomization_build

BOOTSTRAPPED = "flux-system"
DEFINITION_TEXT = re.compile(rb"^kind: CustomResourceDefinition", re.MULTILINE)
_CHART = "flux-instance"
_ARTIFACTS = ("OCIRepository", "Bucket")
_INSTANCE_WORDS = (b"FluxInstance", b"instance")
_SYNC_KEY = re.compile(rb"""\bsync["']?\s*:""")
_VARIABLE = re.compile(r"\$\{[^}]*\}|<<.*?>>")


class Written(NamedTuple):
    """A FluxInstance, or the values of the chart that creates one, as written in a file."""

    file: str
    spec: dict[str, Any]
    name: str = "flux"
    namespace: str = BOOTSTRAPPED
    releases: tuple[str, ...] = ()  # the names of the HelmReleases that may take these values


class Start(NamedTuple):
    folder: str  # the environment's folder, relative to the repository's root
    name: str = BOOTSTRAPPED  # the name of the source that holds the folder
    namespace: str = BOOTSTRAPPED
    root: str = ""  # the folder of the repository at which that source's paths begin
    instance: Written | None = None

    @property
    def folder_in_artifact(self) -> str:
        return self.folder[len(self.root) :].lstrip("/")


def start_of(layout: Layout, folder: str, addresses: tuple[str, ...]) -> Start:
    """Returns the start of the cluster that syncs this folder first.

    `addresses` are the ones that the policy gives for this repository.
    """

    def find_start() -> Start:
        return _of_instance(layout, folder) or _of_artifact(layout, folder, addresses) or Start(folder)

    return layout.once_per_tree(("start", folder, addresses), find_start)


def sync_of(instance: Any) -> dict[str, Any]:
    """Returns the `sync` of an instance. It is empty without a `url`, because the operator's chart then omits it."""
    return map_at(instance, "sync") if text_at(instance, "sync", "url") else {}


def first_inputs(layout: Layout, folder: str) -> set[str]:
    """Returns the files that the build of a cluster's first folder reads."""
    plan = Plan(None, layout)
    try:
        build = kustomization_build({"path": folder}, plan)
    except (Blind, Failed):
        return set()
    return KustomizeBuilder().inputs(build, plan.layout).paths


def _of_instance(layout: Layout, folder: str) -> Start | None:
    """Returns the start that a FluxInstance defines, or None.

    Among several instances, it prefers one that names the folder, then one that the first build reads, and then the one
    with the shortest root.
    """
    instances = _written_instances(layout)
    inputs = first_inputs(layout, folder) if instances else set()
    ranked = []
    for written in instances:
        root, is_read = _root_for(written, folder, layout), written.file in inputs
        # An instance that the first build reads is a candidate, because an overlay may set its path. An empty path fits
        # every folder, so such an instance counts only if its file is inside this folder.
        if is_read or (root is not None and (root != folder or written.file.startswith(f"{folder}/"))):
            ranked.append(((root is None, not is_read, len(root or "")), root or "", written))
    complete = [entry for entry in ranked if sync_of(entry[2].spec)]
    if not complete:
        return None
    root, written = min(ranked, key=lambda entry: entry[0])[1], min(complete, key=lambda entry: entry[0])[2]
    return Start(folder, text_at(written.spec, "sync", "name") or written.namespace, written.namespace, root, written)


def _root_for(written: Written, folder: str, layout: Layout) -> str | None:
    sync = map_at(written.spec, "sync")
    path = tidy_path(text_at(sync, "path"))
    # A variable at the start of the path may expand to several folders.
    root = _before(path, folder) if "path" in sync and not _VARIABLE.match(path) else None
    # A git source starts at the repository's root. If the path exists there, the instance is for another cluster.
    is_git = text_at(sync, "kind") not in _ARTIFACTS
    return None if root and is_git and layout.is_folder(path) else root


def _before(path: str, folder: str) -> str | None:
    """Returns the part of `folder` before `path`, or None if the folder does not end with the path.

    A variable matches any text within one folder name.
    """
    steps, wanted = folder.split("/") if folder else [], path.split("/") if path else []
    if len(wanted) > len(steps):
        return None
    root, ending = steps[: len(steps) - len(wanted)], steps[len(steps) - len(wanted) :]
    return "/".join(root) if all(map(_may_be, wanted, ending)) else None


def _may_be(written: str, step: str) -> bool:
    parts = _VARIABLE.split(written)
    return written == step if len(parts) == 1 else step.startswith(parts[0]) and step.endswith(parts[-1])


def may_hold_an_instance(content: bytes) -> bool:
    return any(word in content for word in _INSTANCE_WORDS) and bool(_SYNC_KEY.search(content))


def _written_instances(layout: Layout) -> list[Written]:
    def find_instances() -> list[Written]:
        docs = list(_docs_with(layout, "", _INSTANCE_WORDS, _SYNC_KEY))
        found = [written for doc in docs for written in _instances_in(doc.body, doc.file or "")]
        if any(not written.name for written in found):
            releases = _chart_releases(layout)
            found = [written if written.name else written._replace(name="flux", releases=releases) for written in found]
        return found

    return layout.once_per_tree("instances", find_instances)


def _instances_in(body: Any, file: str) -> Iterator[Written]:
    """Yields the instances that a document describes. Chart values outside a HelmRelease get no name here."""
    values = [body, *_embedded_values(body)]
    yield from (Written(file, spec, name="") for value in values if "sync" in (spec := map_at(value, "instance")))
    for kind, name, namespace, spec in _objects_in(body):
        if kind == INSTANCE and "sync" in spec:
            yield Written(file, spec, name, namespace)
        elif kind == "HelmRelease" and "sync" in (instance := map_at(spec, "values", "instance")):
            yield Written(file, instance, namespace=text_at(spec, "targetNamespace") or namespace, releases=(name,))


def _embedded_values(body: Any) -> Iterator[Any]:
    for text in map_at(body, "data").values() if map_at(body).get("kind") == "ConfigMap" else ():
        yield from (doc.body for doc in _docs_in(text.encode(errors="replace") if isinstance(text, str) else b""))


def _objects_in(body: Any) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Yields the kind, name, namespace and spec of a resource, and of each resource that a ResourceSet lists."""
    if identity := identity_of(body):
        spec = map_at(body, "spec")
        is_named = identity.namespace and not _VARIABLE.search(identity.namespace)
        yield identity.kind, identity.name, identity.namespace if is_named else BOOTSTRAPPED, spec
        if identity.kind == "ResourceSet" and type(spec.get("resources")) is list:
            yield from (found for resource in spec["resources"] for found in _objects_in(resource))


def _chart_releases(layout: Layout) -> tuple[str, ...]:
    docs = _docs_with(layout, "", (_CHART.encode(),), re.compile(b"HelmRelease"))
    names = (
        name
        for doc in docs
        for kind, name, _, spec in _objects_in(doc.body)
        if kind == "HelmRelease"
        and _CHART in name + text_at(spec, "chartRef", "name") + text_at(spec, "chart", "spec", "chart")
    )
    return tuple(dict.fromkeys(names))


def _of_artifact(layout: Layout, folder: str, addresses: tuple[str, ...]) -> Start | None:
    """Returns the start if the folder holds the Kustomization that syncs it, and that Kustomization's source is an
    artifact that was pushed from a subfolder.
    """
    if not addresses:
        return None
    docs = list(_docs_with(layout, folder, tuple(kind.encode() for kind in _ARTIFACTS), re.compile(b"fluxcd")))
    artifacts = [doc for doc in docs if is_kind(doc, *_ARTIFACTS) and repository_key(source_address(doc)) in addresses]
    for source in artifacts:
        for doc in docs:
            reference = map_at(doc.body, "spec", "sourceRef")
            names_source = (reference.get("kind"), reference.get("name")) == (source.kind, source.name)
            if not is_kind(doc, "Kustomization") or not names_source:
                continue
            path = tidy_path(text_at(doc.body, "spec", "path"))
            root = _before(path, folder) if not _VARIABLE.search(path) else None
            # Another Kustomization may name a different folder of the repository, whose path happens to end the same
            # way.
            if root and (doc.name == BOOTSTRAPPED or not layout.is_folder(path)):
                return Start(folder, source.name, source.namespace or BOOTSTRAPPED, root)
    return None


def _docs_with(layout: Layout, folder: str, words: tuple[bytes, ...], pattern: re.Pattern[bytes]) -> Iterator[Doc]:
    """Yields the documents below a folder that contain one of the words and also match the pattern."""
    tree = layout.tree
    paths = [path for path in layout.below(folder) if syntax_of(path) == MANIFEST and tree.entries[path].is_file]
    tree.load(paths)
    for path in paths:
        content = tree.read(path)
        if not any(word in content for word in words) or not pattern.search(content):
            continue
        for text in SEPARATOR.split(content):
            # CRDs are large, and the CRDs of the Flux Operator and of Argo CD contain all the words.
            if any(word in text for word in words) and pattern.search(text) and not DEFINITION_TEXT.search(text):
                yield from _docs_in(text, path)


def _docs_in(content: bytes, path: str | None = None) -> list[Doc]:
    try:
        return read_manifests(content, path).docs or []
    except (ReadError, UnicodeError):
        return []  # the build that reads the file reports the error
