"""Finds changes that stall a sync: the API server refuses them, or the controller waits for a missing object."""

from collections.abc import Iterator
from typing import Any

from ...kube.controllers import is_kind
from ...kube.scopes import is_built_in
from ...kube.workloads import container_of, is_scale
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.reach import FOR_A_WARNING, NO_DOWNLOADS
from ...model.states import State
from ...model.sync import Fate, Outcome
from ...values.amounts import parse_amount
from ...values.data import ABSENT, Path, leaves, list_at, map_at, value_at
from ...values.fields import path_text, variable_at
from ...values.words import either, word_in
from ..wording import action

_DEPENDS_ON: Path = ("spec", "dependsOn")
_WAITING_KINDS = ("Kustomization", "HelmRelease", "ResourceSet")
# The maps whose values must be text.
_TEXT_MAPS = {
    "ConfigMap": (("data",),),
    "Secret": (("data",), ("stringData",)),
    "Kustomization": (("spec", "postBuild", "substitute"),),
}
_METADATA_MAPS = (("metadata", "labels"), ("metadata", "annotations"))


def stalls(diff: EnvironmentDiff) -> Iterator[Outcome]:
    reported = set[object]()
    for change in diff.changes:
        doc = change.doc
        if not doc.identity:
            continue
        if change.operation in ("change", "create") and (
            is_built_in(doc.identity.group) or is_kind(doc, "Kustomization")
        ):
            yield from _refused(change)
        if is_kind(doc, *_WAITING_KINDS) and change not in diff.as_written:
            for waiting, missing in _waiting_for_nothing(change, diff.after):
                if (waiting, missing) not in reported:
                    reported.add((waiting, missing))
                    problem = f"{waiting.label} depends on {missing}, which nothing deploys, so it will wait"
                    yield Outcome(
                        Fate.STOPPED, change, problem, f"fix or remove that entry of {path_text(_DEPENDS_ON)}"
                    )


def _refused(change: Change) -> Iterator[Outcome]:
    """Yields an outcome if the API server would refuse the value.

    A bound treats `25` and `"25"` as equal, but the API server does not.
    """
    is_created = change.operation == "create"
    for path, new in leaves(change.doc.body) if is_created else [(change.path, change.new)]:
        if cure := _to_be_valid(change.doc, path, change.old, new):
            problem = f"after {action(change)}, the API server will refuse it"
            yield Outcome(Fate.STOPPED, change, problem, f"at {path_text(path)}, {cure}" if is_created else cure)
            return


def _to_be_valid(doc: Doc, path: Path, old: Any, new: Any) -> str | None:
    if isinstance(new, int | float) and not isinstance(old, int | float) and _wants_text(doc, path):
        return "put the value in quotes"
    if path[-3:-1] in (("resources", "requests"), ("resources", "limits")) and container_of(path):
        return _request_above_limit(doc, path)
    if not is_scale(doc, path):
        return None
    if isinstance(old, int) and not isinstance(new, int) and parse_amount(new):
        return "write a whole number, without quotes"
    least, most = (value_at(doc.body, ("spec", key)) for key in ("minReplicas", "maxReplicas"))
    is_crossed = isinstance(least, int) and isinstance(most, int) and least > most
    return "keep spec.minReplicas at or below spec.maxReplicas" if is_crossed else None


def _wants_text(doc: Doc, path: Path) -> bool:
    if path[:-1] in _TEXT_MAPS.get(doc.kind, ()) or path[-3:-1] in _METADATA_MAPS:
        return True
    return bool(container_of(path) and variable_at(path))


def _request_above_limit(doc: Doc, path: Path) -> str | None:
    resources, name = map_at(doc.body, *path[:-2]), str(path[-1])
    values = (map_at(resources, key).get(name, ABSENT) for key in ("requests", "limits"))
    request, limit = (parse_amount(value, True) for value in values)
    is_above = request and limit and request.number > limit.number
    return f"keep requests.{name} at or below limits.{name}" if is_above else None


def _waiting_for_nothing(change: Change, after: State) -> Iterator[tuple[Doc, str]]:
    """Yields each parent that this change leaves waiting, with the `Kind/name` that it waits for."""
    doc = change.doc
    if change.operation == "delete":
        others = after.limited_to(FOR_A_WARNING).candidates(
            None, either([word_in(doc.name)]) + either([word_in("dependsOn")])
        )
        waits = [(other, wait) for other in others if is_kind(other, *_WAITING_KINDS) for wait in _dependencies(other)]
        waits = [(other, wait) for other, wait in waits if (wait[0], wait[2]) == (doc.kind, doc.name)]
    elif change.operation == "create" or change.path[:2] == _DEPENDS_ON:
        existing = _dependencies(change.before) if change.before else []
        waits = [(doc, wait) for wait in _dependencies(doc) if wait not in existing]
    else:
        return
    for waiting, (kind, namespace, name) in waits:
        # An object with no namespace in its manifest could be in any namespace.
        namesakes = after.limited_to(NO_DOWNLOADS).named(kind, name)
        if not any(other.namespace in (namespace, "") or not namespace for other in namesakes):
            yield waiting, f"{kind}/{name}"


def _dependencies(doc: Doc) -> list[tuple[str, str, str]]:
    """Returns the kind, namespace and name of each `dependsOn` entry that names a parent.

    An entry with a variable is skipped, because it could name anything. Other kinds are skipped because a ResourceSet
    may wait for an object that is installed outside git, such as a CustomResourceDefinition.
    """
    found = []
    for entry in map(map_at, list_at(doc.body, *_DEPENDS_ON)):
        kind = str(entry.get("kind")) if doc.kind == "ResourceSet" else doc.kind
        namespace, name = str(entry.get("namespace") or doc.namespace), str(entry.get("name") or "")
        if kind in _WAITING_KINDS and name and "${" not in namespace + name:
            found.append((kind, namespace, name))
    return found
