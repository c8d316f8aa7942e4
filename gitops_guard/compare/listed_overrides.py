"""Finds the Flux and Argo CD objects that override something in a source that the policy lists by hand."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ..model.changes import Change, ChangeIndex
from ..model.comparisons import Comparison, Override
from ..model.documents import Doc, Place
from ..policy.rules import Helm, Kustomize
from ..values.data import ABSENT, Path, children, list_at, map_at, text_of, value_at
from ..values.globs import name_matcher
from ..values.words import Word
from .file_state import FileState, ParseCache
from .membership import Membership
from .render_diff import RenderDiff

_OF_KUSTOMIZATION = ("patches", "patchesStrategicMerge", "patchesJson6902", "components", "images", "postBuild")
_OF_RELEASE = (("values",), ("valuesFrom",), ("postRenderers",), ("chart", "spec", "valuesFiles"))
_OF_APPLICATION = (
    *(("kustomize", key) for key in ("patches", "components", "images", "replicas")),
    *(("helm", key) for key in ("parameters", "fileParameters", "values", "valuesObject", "valueFiles")),
)
# These keys alter no value that an invariant reads, so they matter only when they change.
_NAMING = ("targetNamespace", "namePrefix", "nameSuffix", "releaseName", "namespace", "path", "generators")
_KINDS = ("Kustomization", "HelmRelease", "Application", "ApplicationSet")
_GROUPS = ((Word("fluxcd"), Word("argoproj")),)
_TEMPLATE = re.compile(r"\{\{.*?\}\}")


def overrides(
    comparison: Comparison, renders: list[RenderDiff], membership: Membership, parse_cache: ParseCache
) -> Iterator[Override]:
    listed = [
        (name, node, build)
        for name, graphs in membership.graphs.items()
        for node in graphs.new.nodes
        if not node.controller.has_children and not node.plan.other_commit
        if isinstance(build := node.plan.build, Helm | Kustomize)
    ]
    changes = [*comparison.changes, *(edit.change for edit in comparison.edits)] if listed else []
    index = ChangeIndex(change for change in changes if change.doc.kind in _KINDS)
    feeding = [change for change in changes if _may_feed_an_override(change, membership)]
    docs = list(index.by_doc)
    if feeding or (listed and membership.policy.invariants and any(render.changes for render in renders)):
        docs += FileState(parse_cache, membership.tree).candidates(None, _GROUPS)
        docs += [doc for render in renders for doc in render.proposed_docs()]
    by_folder: dict[str, list[Place]] = {}
    for doc in dict.fromkeys(doc for doc in docs if doc.kind in _KINDS):
        for folder, path in _overriding(doc):
            pattern = posixpath.normpath(_TEMPLATE.sub("*", folder)).strip("/.")
            by_folder.setdefault(pattern, []).append(Place(doc, path))
    # A path that consists only of templates could be any folder, so it is not matched.
    patterns = {glob: name_matcher(glob) for glob in by_folder if "*" in glob and glob.strip("*/")}
    by_name = {render.name: render for render in renders}
    for name, node, build in listed if by_folder else ():
        folder = build.chart if isinstance(build, Helm) else build.folder
        own = by_name[name].builds.get(node.key) if name in by_name else None
        rendered = frozenset((*own.before, *own.after) if own else ())
        keys = [folder.strip("/."), *(glob for glob, matches in patterns.items() if matches(folder.strip("/.")))]
        unread = [
            edit for edit in feeding if edit.doc.identity or not membership.is_input_of(name, edit.doc.file or "")
        ]
        for place in (place for key in keys for place in by_folder.get(key, ())):
            altering = (edit for edit in index.meeting(place) if _alters(edit, place))
            change = next(altering, None) or next(_feeding(place, folder, unread), None)
            is_idle = not change and (place.path[-1] in _NAMING or _repeats(place, build))
            if not is_idle and _is_about(place.doc, name, membership):
                yield Override(name, folder or ".", place, change, rendered)


def _alters(change: Change, place: Place) -> bool:
    return change.operation == "change" or (change.operation != "move" and place.path[-1] not in _NAMING)


def _may_feed_an_override(change: Change, membership: Membership) -> bool:
    doc = change.doc
    is_loose = doc.file and doc.kind not in _KINDS and not membership.is_input(doc.file)
    return change.operation != "move" and bool(is_loose or doc.kind in ("ConfigMap", "Secret"))


def _feeding(place: Place, folder: str, changes: list[Change]) -> Iterator[Change]:
    """Yields the changes to the objects and files that an override takes its content from."""
    key, value = place.path[-1], value_at(place.doc.body, place.path)
    if key in ("postBuild", "valuesFrom"):
        sources = list_at(value, "substituteFrom") if key == "postBuild" else list_at(value)
        named = [(map_at(source).get("kind"), map_at(source).get("name")) for source in sources]
        return (change for change in changes if (change.doc.kind, change.doc.name) in named)
    starts: list[str] = []
    if key in ("components", "valueFiles", "valuesFiles"):
        paths = _paths(place, "" if key == "valuesFiles" else folder)
        starts = [f"{path}/" for path in paths]
    elif key == "path" and place.doc.kind.startswith("Application"):
        starts = [posixpath.normpath(posixpath.join(folder, ".argocd-source"))]
    return (change for change in changes if change.doc.file and f"{change.doc.file}/".startswith(tuple(starts)))


def _paths(place: Place, folder: str) -> set[str]:
    """Returns the files that are listed at a place, as paths from the repository's root."""
    files = map(text_of, list_at(place.doc.body, *place.path))
    paths = (file.partition("/")[2] if file[:1] in "$/" else posixpath.join(folder, file) for file in files)
    return {posixpath.normpath(path) for path in paths}


def _overriding(doc: Doc) -> Iterator[tuple[str, Path]]:
    """Yields each overriding field of an object, with the folder that it applies to."""
    candidates: list[tuple[Any, Path]] = []
    naming = [(key,) for key in _NAMING]
    if doc.kind == "Kustomization":
        folder = value_at(doc.body, ("spec", "path"))
        candidates = [(folder, ("spec", key)) for key in (*_OF_KUSTOMIZATION, *_NAMING)]
    elif doc.kind == "HelmRelease":
        folder = value_at(doc.body, ("spec", "chart", "spec", "chart"))
        candidates = [(folder, ("spec", *keys)) for keys in (*_OF_RELEASE, *naming)]
    else:
        spec: Path = ("spec",) if doc.kind == "Application" else ("spec", "template", "spec")
        several = ((*spec, "sources", step) for step, _ in children(list_at(doc.body, *spec, "sources")))
        own = (*_OF_APPLICATION, *((tool, key) for tool in ("kustomize", "helm") for key in _NAMING), ("path",))
        for source in ((*spec, "source"), *several):
            paths = (*((*source, *keys) for keys in own), (*spec, "destination", "namespace"), ("spec", "generators"))
            candidates += [(value_at(doc.body, (*source, "path")), path) for path in paths]
    for folder, path in candidates:
        if isinstance(folder, str) and value_at(doc.body, path) not in (ABSENT, None, {}, [], ""):
            yield folder, path


def _is_about(doc: Doc, name: str, membership: Membership) -> bool:
    """Returns whether an object concerns this environment. It does not if only other environments read its file."""
    readers = [other for other in membership.environments if doc.file and membership.reads(other, doc.file)]
    return name in readers or not readers


def _repeats(place: Place, build: Helm | Kustomize) -> bool:
    """Returns whether the override only names values files that the policy also lists."""
    if place.path[-1] not in ("valueFiles", "valuesFiles") or not isinstance(build, Helm):
        return False
    paths = _paths(place, build.chart if place.path[-1] == "valueFiles" else "")
    return paths <= {*build.values, posixpath.join(build.chart, "values.yaml")}
