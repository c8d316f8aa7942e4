"""Finds the paths that a file may give to a parent, in the parent itself or through a patch. Nothing is rendered.

The result may have too many paths, but never too few. If the text is not enough to decide, `Doubt` is raised.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile
from typing import Any, NamedTuple

from ...kube.controllers import FILE_SOURCES, GROUPS, is_kind
from ...model.documents import Doc
from ...read.faults import ReadError
from ...read.files import read_manifests
from ...read.kustomization import as_list
from ...render.go_globs import is_glob
from ...render.output import SEPARATOR
from ...render.specs import data_of, text_at
from ...repo.search import may_hide_words
from ...values.data import list_at, map_at, text_of


class Doubt(Exception):
    """Only running a build can show which files are read."""


class Role(Enum):
    FOLDER = auto()  # a folder to build, relative to the root
    CHART = auto()
    FILE = auto()  # a file, relative to the root
    COPIED = auto()  # a file or a folder that is copied into an artifact, where any of its files may have any use
    COMPONENT = auto()  # a component, relative to a parent's folder
    VALUES = auto()  # a file, relative to an Application's folder or to the root of one of its `$ref`s
    SOURCE = auto()  # the name or the address of the repository that contains a folder
    ADDRESS = auto()  # any other field that identifies that repository
    CHART_SOURCE = auto()  # the kind of a `chartRef`
    REMOTE_CHART = auto()
    GUARDED = auto()  # the field names no path, but an edit to it may alter the meaning of the other fields
    UNTOLD = auto()  # the field brings in files in a way that this module does not follow


class Mention(NamedTuple):
    role: Role
    text: str
    parent: Doc | None  # None in a patch, which may be applied to any parent


_Position = tuple[str, ...]  # a path into a document, without list indexes
_OF_APPLICATION = {
    "path": Role.FOLDER,
    "repoURL": Role.SOURCE,
    "chart": Role.REMOTE_CHART,
    "ref": Role.GUARDED,
    "helm.valueFiles": Role.VALUES,
    "helm.fileParameters.path": Role.VALUES,
    "kustomize.components": Role.COMPONENT,
    "kustomize.patches.path": Role.VALUES,
    "kustomize.patches.patch": Role.GUARDED,
}
_FIELDS = {
    "apiVersion": Role.GUARDED,
    "kind": Role.GUARDED,
    "spec.path": Role.FOLDER,
    "spec.components": Role.COMPONENT,
    "spec.patches.patch": Role.GUARDED,
    "spec.postRenderers.kustomize.patches.patch": Role.GUARDED,
    "spec.kustomize.patches.patch": Role.GUARDED,
    "spec.sourceRef.name": Role.SOURCE,
    "spec.sourceRef.kind": Role.ADDRESS,
    **{f"spec.{key}": Role.ADDRESS for key in ("url", "sync.url", "sync.name", "endpoint", "bucketName", "prefix")},
    "spec.chartRef.kind": Role.CHART_SOURCE,
    **{f"{spec}.chart": Role.CHART for spec in ("spec", "spec.chart.spec")},
    **{f"{spec}.{key}": Role.FILE for spec in ("spec", "spec.chart.spec") for key in ("valuesFile", "valuesFiles")},
    **{f"spec.{key}": Role.UNTOLD for key in ("include", "sourceHydrator", "artifacts", "pathPattern")},
    **{f"spec.{source}.{key}": role for source in ("source", "sources") for key, role in _OF_APPLICATION.items()},
}
_ROLES = {tuple(name.split(".")): role for name, role in _FIELDS.items()}
_ON_THE_WAY = {position[:length] for position in _ROLES for length in range(len(position))}
_APPLICATION_SOURCES = (("spec", "source"), ("spec", "sources"))
_FOLLOWED_KINDS = ("Kustomization", "HelmRelease", "HelmChart", "FluxInstance", "Application", *FILE_SOURCES)
_KINDS_WITHOUT_PATHS = ("HelmRepository",)
_KINDS_WITH_DATA = ("ConfigMap", "Secret")
_PARENT_API = re.compile(r"(?:(?:kustomize|helm)\.toolkit\.fluxcd\.io|fluxcd\.controlplane\.io|argoproj\.io)/v")
_ARGO_PARENT = re.compile(r"\bApplication(Set)?\b")
_WORDS_OF_RESOURCES = (b"fluxcd", b"argoproj", b"${", b"ConfigMap", b"Secret")
_DEFINITION = re.compile(rb"^kind: CustomResourceDefinition$", re.MULTILINE)
_KEYS_OF_PATCHES = ("patch", "patches", "patchesstrategicmerge", "jsonop", "transformers", "generators")
_KEYS_OF_FIELD_PATHS = ("path", "fieldpath", "fieldpaths")
_BRACKET = re.compile(r"(?<!\$)\{(?!\})|\[(?!\])")
_LIST_STEP = re.compile(r"[0-9]+|-|\*|\[.*\]")


@dataclass
class Mentions:
    paths: list[Mention] = field(default_factory=list)
    data: list[Doc] = field(default_factory=list)  # the ConfigMaps and Secrets
    sources: list[Doc] = field(default_factory=list)
    patches: list[str] = field(default_factory=list)  # the text of everything that may alter or create other resources
    # A patch has no `path`, so as a resource it would be a Kustomization of the whole repository.
    lacks_path: bool = False


def may_spell_parent(text: str) -> bool:
    apis = {found[0] for found in _PARENT_API.finditer(text)}
    return bool(apis - {"argoproj.io/v"}) or bool(apis and _ARGO_PARENT.search(text))


def of_resources(content: bytes) -> Mentions:
    found = Mentions()
    if not any(word in content for word in _WORDS_OF_RESOURCES) and not may_hide_words(content):
        return found
    # CustomResourceDefinitions are most of an operator's manifests and contain no patches, so they are skipped.
    for text in (text for text in SEPARATOR.split(content) if not _DEFINITION.search(text)):
        for doc in _docs(text):
            _add_resource(doc, found)
    return found


def of_other_input(content: bytes, is_yaml: bool) -> Mentions:
    """Returns the mentions in a kustomization, a patch, a plugin's settings, a chart's values or a generator's file."""
    found = Mentions(patches=[content.decode(errors="replace")])
    try:
        docs = _docs(content)
    except Doubt:
        if is_yaml or may_spell_parent(found.patches[0]):
            raise
        return found
    for doc in docs:
        _add_patch(doc.body, found)
    return found


def of_written_spec(spec: dict[str, Any]) -> Mentions:
    found = Mentions()
    _add_nested(spec, "", found)
    return found


def _docs(content: bytes) -> list[Doc]:
    try:
        reading = read_manifests(content)
    except (ReadError, UnicodeError):
        raise Doubt from None
    if reading.ambiguities:
        raise Doubt
    return reading.docs or []


def _add_resource(doc: Doc, found: Mentions) -> None:
    body = map_at(doc.body)
    if any("$" in text for text in (*body, text_at(body, "apiVersion"), text_at(body, "kind"))):
        raise Doubt
    if not is_kind(doc, *GROUPS) or doc.kind in _KINDS_WITHOUT_PATHS:
        return
    if doc.kind in _KINDS_WITH_DATA:
        found.data.append(doc)
        # A chart may print its values, and so yield a parent that is written there.
        if any(map(may_spell_parent, data_of(doc).values())):
            raise Doubt
        return
    if doc.kind == "ArtifactGenerator":
        found.paths += _copied_by(doc)
        return
    if doc.kind not in _FOLLOWED_KINDS:
        raise Doubt
    found.sources += [doc] if doc.kind in FILE_SOURCES else []
    found.paths += _mentions(body, (), doc)
    if doc.kind == "Kustomization" and not text_at(body, "spec", "path"):
        found.paths.append(Mention(Role.FOLDER, "", doc))
    _add_nested(body.get("spec"), "", found)


def _copied_by(generator: Doc) -> Iterator[Mention]:
    spec = map_at(generator.body, "spec")
    if "pathPattern" in spec or "$" in repr(spec):
        raise Doubt
    yield from (Mention(Role.SOURCE, text_at(source, "name"), generator) for source in list_at(spec, "sources"))
    for copy in (copy for artifact in list_at(spec, "artifacts") for copy in list_at(artifact, "copy")):
        if text_at(copy, "strategy") == "Extract":
            raise Doubt
        _alias, *steps = text_at(copy, "from").split("/")
        yield Mention(Role.COPIED, "/".join(takewhile(lambda step: not is_glob(step), steps)), generator)


def _add_patch(body: Any, found: Mentions) -> None:
    if type(body) is list and any(isinstance(item, str) and "$" in item for item in body):
        raise Doubt  # A variable may expand to a whole operation.
    if type(body) is not dict:
        _add_nested(body, "", found)
        return
    # A patch that deletes a whole resource adds no path.
    own = {key: value for key, value in body.items() if key != "apiVersion" and (key, value) != ("$patch", "delete")}
    found.paths += _mentions(own, (), None)
    _add_nested(own, "", found)
    # A document that looks like a patch may be a resource that a chart prints.
    kind, spec = text_at(body, "kind"), map_at(body, "spec")
    if kind in GROUPS and kind not in (*_FOLLOWED_KINDS, *_KINDS_WITHOUT_PATHS, *_KINDS_WITH_DATA):
        raise Doubt
    found.lacks_path |= kind == "Kustomization" and "sourceRef" in spec and "path" not in spec


def _mentions(value: Any, position: _Position, parent: Doc | None) -> Iterator[Mention]:
    role = _ROLES.get(position)
    if not role and position not in _ON_THE_WAY:
        return
    if role is Role.UNTOLD or (value is None and not parent):
        raise Doubt
    if type(value) is list:
        for item in value:
            yield from _mentions(item, position, parent)
    elif type(value) is dict:
        if any("$" in key for key in value):
            raise Doubt
        if position in _APPLICATION_SOURCES and _builds_root(value, is_whole=bool(parent) or position[-1] == "sources"):
            yield Mention(Role.FOLDER, "", parent)
        for key, child in value.items():
            yield from _mentions(child, (*position, key), parent)
    elif role and value is not None:
        yield Mention(role, text_of(value), parent)
    elif "$" in text_of(value):
        raise Doubt  # A variable may expand to a whole map.


def _builds_root(source: dict[str, Any], is_whole: bool) -> bool:
    """Returns whether an Application's source names no folder, and so builds the repository's root.

    The source must be complete (`is_whole`): a patch merges into a map, but replaces a list.
    """
    return is_whole and not any(source.get(key) for key in ("path", "chart", "ref"))


def _add_nested(value: Any, key: str, found: Mentions) -> None:
    """Finds the patches at any depth, and everything else that could write into a parent's paths."""
    if type(value) is list:
        for item in value:
            _add_nested(item, key, found)
    elif type(value) is dict:
        if "op" in value and "path" in value:
            _add_operation(value, found)
            return
        is_resource = "metadata" in value and may_spell_parent(f"{value.get('apiVersion')} {value.get('kind')}")
        if is_resource or any(name.casefold() == "allowkindchange" for name in value):
            raise Doubt
        for name, child in value.items():
            _add_nested(child, name.casefold(), found)
    elif isinstance(value, str):
        _add_text(value, key, found)


def _add_text(text: str, key: str, found: Mentions) -> None:
    if key in _KEYS_OF_PATCHES:
        found.patches.append(text)
        # Inside brackets, a variable's value can close one field and start another.
        if text.startswith("$") or ("${" in text and _BRACKET.search(text)):
            raise Doubt
        for doc in _docs(text.encode(errors="replace")):
            _add_patch(doc.body, found)
    elif key in _KEYS_OF_FIELD_PATHS and (position := _position_of(re.split(r"[./](?![^\[]*\])", text))):
        if _may_reach_a_path(position):
            raise Doubt  # A replacement or a transformer writes there.
    elif key != "apiversion" and may_spell_parent(text):
        raise Doubt


def _add_operation(operation: dict[str, Any], found: Mentions) -> None:
    """Adds the mentions in one operation of a JSON patch."""
    pointer, value = text_at(operation, "path"), operation.get("value")
    position = _position_of(pointer.split("/"))
    is_written = operation["op"] in ("add", "replace", "test")
    if "$" in pointer + text_at(operation, "from"):
        raise Doubt
    if operation["op"] == "move" and _may_reach_a_path(_position_of(text_at(operation, "from").split("/"))):
        raise Doubt
    replaces_path = position in ((), ("spec",), ("spec", "source"), ("kind",), ("apiVersion",))
    if replaces_path or (_may_reach_a_path(position) and not is_written):
        raise Doubt
    if is_written:
        found.paths += _mentions(value, position, None)
        _add_nested(as_list(value), position[-1].casefold(), found)


def _position_of(steps: list[str]) -> _Position:
    return tuple(step.removesuffix("[]") for step in steps if step and not _LIST_STEP.fullmatch(step))


def _may_reach_a_path(position: _Position) -> bool:
    """Returns whether a write at this position may alter a path. A replacement can also write into a patch's text."""
    return position in _ROLES or position in _ON_THE_WAY or (position[:1] == ("spec",) and "patch" in position)
