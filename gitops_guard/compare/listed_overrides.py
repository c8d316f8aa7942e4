"""Finds the Flux and Argo CD objects that add something of their own to a source that the policy lists by hand."""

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
# These alter no value that an invariant reads, so they matter only when they change.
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
    feeding = [each for each in changes if _may_feed_an_override(each, membership)]
    docs = list(index.by_doc)
    if feeding or (listed and membership.policy.invariants and any(render.changes for render in renders)):
        docs += FileState(parse_cache, membership.tree).candidates(None, _GROUPS)
        docs += [doc for render in renders for doc in render.proposed_docs()]
    by_folder: dict[str, list[Place]] = {}
    for doc in dict.fromkeys(each for each in docs if each.kind in _KINDS):
        for folder, path in _overriding(doc):
            pattern = posixpath.normpath(_TEMPLATE.sub("*", folder)).strip("/.")
            by_folder.setdefault(pattern, []).append(Place(doc, path))
    # A path that is all template could be any folder.
    patterns = {each: name_matcher(each) for each in by_folder if "*" in each and each.strip("*/")}
    by_name = {render.name: render for render in renders}
    for name, node, build in listed if by_folder else ():
        folder = build.chart if isinstance(build, Helm) else build.folder
        own = by_name[name].builds.get(node.key) if name in by_name else None
        rendered = frozenset((*own.before, *own.after) if own else ())
        keys = [folder.strip("/."), *(each for each, matches in patterns.items() if matches(folder.strip("/.")))]
        unread = [
            each for each in feeding if each.doc.identity or not membership.is_input_of(name, each.doc.file or "")
        ]
        for place in (each for key in keys for each in by_folder.get(key, ())):
            altering = (each for each in index.meeting(place) if _alters(each, place))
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
    """The changes to the objects and files that an override takes its content from."""
    key, value = place.path[-1], value_at(place.doc.body, place.path)
    if key in ("postBuild", "valuesFrom"):
        sources = list_at(value, "substituteFrom") if key == "postBuild" else list_at(value)
        named = [(map_at(each).get("kind"), map_at(each).get("name")) for each in sources]
        return (each for each in changes if (each.doc.kind, each.doc.name) in named)
    starts: list[str] = []
    if key in ("components", "valueFiles", "valuesFiles"):
        paths = _paths(place, "" if key == "valuesFiles" else folder)
        starts = [f"{path}/" for path in paths]
    elif key == "path" and place.doc.kind.startswith("Application"):
        starts = [posixpath.normpath(posixpath.join(folder, ".argocd-source"))]
    return (each for each in changes if each.doc.file and f"{each.doc.file}/".startswith(tuple(starts)))


def _paths(place: Place, folder: str) -> set[str]:
    """A list of files, from the repository's root."""
    files = map(text_of, list_at(place.doc.body, *place.path))
    paths = (each.partition("/")[2] if each[:1] in "$/" else posixpath.join(folder, each) for each in files)
    return {posixpath.normpath(path) for path in paths}


def _overriding(doc: Doc) -> Iterator[tuple[str, Path]]:
    """Each field that overrides, with the folder that it does so for."""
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
    """An object that belongs to other environments only is theirs."""
    readers = [each for each in membership.environments if doc.file and membership.reads(each, doc.file)]
    return name in readers or not readers


def _repeats(place: Place, build: Helm | Kustomize) -> bool:
    """Whether it only names values files that the policy lists too."""
    if place.path[-1] not in ("valueFiles", "valuesFiles") or not isinstance(build, Helm):
        return False
    paths = _paths(place, build.chart if place.path[-1] == "valueFiles" else "")
    return paths <= {*build.values, posixpath.join(build.chart, "values.yaml")}
