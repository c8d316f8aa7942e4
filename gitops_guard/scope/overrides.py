"""Lists the places where a value could be set for one workload alone. `sharing.py` tests each by rendering it."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from ..kube.chart_values import ChartValue, chart_value_at, value_in_file
from ..kube.env import resolve_env
from ..kube.workloads import containers, is_workload
from ..model.documents import Doc, Place
from ..read.editor import documents_in, edited
from ..read.field_edits import CannotEdit, FieldAction, FieldEdit, Keys, keys_of
from ..rules.changes.coverage import operation_at
from ..values.data import ABSENT, Item, Path, list_at, map_at, replaced, slot_of, text_of, value_at
from ..workspace.inventory import Match
from .builds import Builds, is_chart
from .effects import Effect

if TYPE_CHECKING:
    from ..render.nodes import Node


class Patch(NamedTuple):
    """The target of a new patch, under the name that kustomize knows it by, and the field to set."""

    kind: str
    name: str
    path: Path


class Override(NamedTuple):
    doc: Doc  # a document in a file, never a rendered one
    path: Path  # the field to set; with a patch, the list to add the patch to
    patch: Patch | None = None
    is_whole_list: bool = False  # Helm replaces a list, so the override must repeat its other items


class Setting(NamedTuple):
    override: Override
    value: Any  # the value to write; with a patch, the new item of the list


class OverrideProbe(NamedTuple):
    override: Override
    value: str  # as JSON
    mark: int

    @property
    def file(self) -> str:
        return self.override.doc.file or ""

    def applied_to(self, content: bytes) -> bytes:
        doc, path, value = self.override.doc, self.override.path, json.loads(self.value)
        # An earlier probe may have edited this document already.
        start = keys_of(doc.address or (0,))
        body: Any = documents_in(doc.syntax, content)
        try:
            for key in start:
                body = body[key]
        except LookupError:
            raise CannotEdit from None
        if self.override.patch:
            value = [*list_at(body, *path), value]
        keys, value, action = _setting(body, path, value)
        return edited(doc.syntax, content, [FieldEdit(action, (*start, *keys), value)])


class Overrides:
    def __init__(self, builds: Builds) -> None:
        self._builds, self._workspace = builds, builds.workspace

    def of(self, place: Match, path: Path, named: Match, trail: list[Effect]) -> Iterator[Setting]:
        """Yields the candidate overrides, the most usual first.

        `trail` holds the effects of writing a mark into the shared line. The effects in files come before rendered
        ones.
        """
        arrival = _effect_on(place, trail, path)
        if not arrival:
            return
        node = self._builds.yielding(place)
        if node and is_chart(node):
            yield from self._in_values(place, node, trail)
        else:
            yield from self._in_manifests(place, path, arrival.new)
        if place.doc.kind == "ConfigMap" and is_workload(named.doc):
            yield from self._in_variables(named, Place(place.doc, path), arrival.new)

    def _in_values(self, place: Match, node: Node, trail: list[Effect]) -> Iterator[Setting]:
        parent = self._builds.parent_of(place)
        if parent and (handed_on := _effect_on(parent, trail)):
            yield from self._in_manifests(parent, handed_on.path, handed_on.new)
            return
        source = next(filter(_shared_value, trail), None)
        if not source or not (shared := _shared_value(source)):
            return
        first_item = next((depth for depth, step in enumerate(source.path) if not isinstance(step, str)), None)
        is_whole_list = first_item is not None
        marked_body = replaced(source.doc.body, source.path, source.new)
        value = value_at(marked_body, source.path[:first_item])
        key = (*self._subchart_of(source.doc.file or ""), *shared.keys)
        settings = [Setting(Override(doc, key), value) for doc in self._later_values(node, source.doc.file)]
        for values in _values_paths(parent.doc, key) if parent else ():
            is_parameter = values[-1:] != key[-1:]
            if parent and not (is_parameter and is_whole_list):
                settings += self._in_manifests(parent, values, text_of(value) if is_parameter else value)
        for override, setting in settings:
            yield Setting(override._replace(is_whole_list=is_whole_list), setting)

    def _later_values(self, node: Node, shared_file: str | None) -> Iterator[Doc]:
        """Yields the values files that override the shared one, the last one first."""
        files = takewhile(lambda file: file != shared_file, reversed(node.files.values))
        return self._workspace.read([file for file in files if not self._is_default_values(file)])

    def _is_default_values(self, file: str) -> bool:
        return posixpath.basename(file) == "values.yaml" and self._is_chart(posixpath.dirname(file))

    def _is_chart(self, folder: str) -> bool:
        return self._workspace.tree.entry(posixpath.join(folder, "Chart.yaml")) is not None

    def _subchart_of(self, file: str) -> Path:
        """Returns the keys under which a parent chart sets this file's values, if the file is a subchart's
        `values.yaml`.
        """
        steps = posixpath.dirname(file).split("/")
        names: Path = ()
        while self._is_default_values(file) and steps[-2:-1] == ["charts"] and self._is_chart("/".join(steps[:-2])):
            names, steps = (steps[-1], *names), steps[:-2]
        return names

    def _in_manifests(self, match: Match, path: Path, value: Any) -> Iterator[Setting]:
        if match.doc.is_written:
            yield Setting(Override(match.doc, path), value)
        node = self._builds.yielding(match)
        if not node or is_chart(node):
            return
        manifests = self._builds.manifests_of(match)
        # A patch wins over the manifest that it patches.
        for manifest in sorted(manifests, key=lambda doc: doc.file not in node.inputs.patches):
            yield Setting(Override(manifest, path), value)
        patch = Patch(match.doc.kind, manifests[0].name if manifests else match.doc.name, path)
        if not (item := _patch_item(match.doc, patch, value)):
            return
        for overlay in self._builds.overlay_of(node):
            yield Setting(Override(overlay, ("patches",), patch), item)
        if (parent := self._builds.parent_of(match)) and (patches := _PATCHES.get(parent.doc.kind)):
            item = _patch_item(match.doc, patch := patch._replace(name=match.doc.name), value)
            for manifest in self._builds.manifests_of(parent):
                yield Setting(Override(manifest, patches, patch), item)

    def _in_variables(self, workload: Match, key: Place, value: Any) -> Iterator[Setting]:
        """Yields overrides in a container's own `env`, which wins over a ConfigMap.

        Such an override edits the workload, so it is offered only if a permit covers it.
        """
        state, doc = workload.diff.after, workload.doc
        permits = [rule for rule in self._workspace.policy.permits if rule.selector.matches(doc, state.environment)]
        for path, container in containers(doc):
            for name, setting in resolve_env(state, doc, path, container, bool).settings.items():
                entry = (*path, "env", Item(name))
                is_imported = setting.place == key and value_at(doc.body, entry) is ABSENT
                if is_imported and any(operation_at(rule, doc, (*entry, "value")) for rule in permits):
                    yield from self._in_manifests(workload, (*entry, "value"), text_of(value))


_PATCHES: dict[str, Path] = {
    "Kustomization": ("spec", "patches"),
    "Application": ("spec", "source", "kustomize", "patches"),
}


def _effect_on(match: Match, trail: list[Effect], path: Path | None = None) -> Effect | None:
    in_environment = (effect for effect in trail if effect.environment == match.diff.environment)
    on_it = (effect for effect in in_environment if effect.doc.key == match.doc.key and effect.new is not ABSENT)
    return next((effect for effect in on_it if path in (None, effect.path)), None)


def _shared_value(effect: Effect) -> ChartValue | None:
    """Returns the chart value that an effect sets in a values file, or in a ConfigMap as it is written in git."""
    if not effect.doc.identity:
        return value_in_file(effect.path) if effect.path else None
    is_written_config_map = effect.doc.kind == "ConfigMap" and effect.doc.is_written
    return chart_value_at(effect.doc, effect.path) if is_written_config_map else None


def _values_paths(parent: Doc, key: Path) -> Iterator[Path]:
    if parent.kind == "HelmRelease":
        yield "spec", "values", *key
    if parent.kind != "Application":
        return
    spec = map_at(parent.body, "spec")
    sources: list[Path] = [("spec", "sources", index) for index in range(len(list_at(spec, "sources")))]
    for source in sources or [("spec", "source")]:
        options = map_at(parent.body, *source, "helm")
        if "values" in options and "valuesObject" not in options:
            # Argo CD ignores `values` if there is a `valuesObject`, so use a parameter instead.
            name = ".".join(str(step).replace(".", r"\.") for step in key)
            yield *source, "helm", "parameters", Item(name), "value"
        elif options or "ref" not in map_at(parent.body, *source):
            yield *source, "helm", "valuesObject", *key


def _patch_item(doc: Doc, patch: Patch, value: Any) -> dict[str, Any] | None:
    """Returns a new item for a `patches` list, or None for a field inside a string, which no patch can reach."""
    try:
        keys, value, action = _setting(doc.body, patch.path, value)
    except CannotEdit:
        return None
    pointer = "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in keys)
    operation = {"op": "add" if action is FieldAction.ADD else "replace", "path": pointer, "value": value}
    return {"target": {"kind": patch.kind, "name": patch.name}, "patch": json.dumps([operation])}


def _setting(body: Any, path: Path, value: Any) -> tuple[Keys, Any, FieldAction]:
    """Returns the keys, value and action of an edit that sets `path`, and creates missing maps and named items.

    Raises CannotEdit if the path cannot be created.
    """
    keys: Keys = ()
    for depth, step in enumerate(path):
        if body is None or body == {}:
            return keys, _nested(path[depth:], value), FieldAction.SET
        if type(body) is not (dict if isinstance(step, str) else list):
            raise CannotEdit
        slot = slot_of(body, step)
        if slot is ABSENT and isinstance(step, str):
            return (*keys, step), _nested(path[depth + 1 :], value), FieldAction.ADD
        if slot is ABSENT:
            return (*keys, len(body)), _nested(path[depth:], value)[0], FieldAction.ADD
        keys, body = (*keys, slot), body[slot]
    return keys, value, FieldAction.SET


def _nested(path: Path, value: Any) -> Any:
    for step in reversed(path):
        if isinstance(step, int):
            raise CannotEdit
        value = [{"name": step.name, **value}] if isinstance(step, Item) else {step: value}
    return value
