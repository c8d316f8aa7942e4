"""Finds the templates inside a ResourceSet."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..model.documents import Doc, identity_of
from ..values.data import Path, children, map_at, value_at

_ACTION_START = "<<"
_TEMPLATES = (("resources",), ("resourcesTemplate",), ("steps",))


def steps_of(resource_set: Doc) -> dict[Path, dict[str, Any]]:
    """Returns a ResourceSet's steps by their paths. A ResourceSet without steps is one step."""
    spec = map_at(resource_set.body, "spec")
    steps: dict[Path, dict[str, Any]] = {
        ("spec", "steps", at): map_at(step) for at, step in children(spec.get("steps"))
    }
    return steps or {("spec",): spec}


def listed_resources(resource_set: Doc) -> Iterator[tuple[Path, Doc]]:
    """Yields each entry of a ResourceSet's `resources` as it is written, with its path."""
    for path, step in steps_of(resource_set).items():
        for at, body in children(step.get("resources")):
            if identity := identity_of(body):
                yield (*path, "resources", at), replace(resource_set, body=body, identity=identity)


def is_in_templates(doc: Doc, path: Path) -> bool:
    return doc.kind == "ResourceSet" and path[:1] == ("spec",) and path[1:2] in _TEMPLATES


def plain_field_of_entry(resource_set: Doc, path: Path) -> tuple[Doc, Path] | None:
    """Returns the entry of `resources` that holds a field, and the field's path in that entry.

    Returns None if the field holds a template action.
    """
    if _ACTION_START in repr((path, value_at(resource_set.body, path))):
        return None
    entries = listed_resources(resource_set)
    return next(((entry, path[len(start) :]) for start, entry in entries if path[: len(start)] == start), None)
