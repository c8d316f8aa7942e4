"""Where a ResourceSet keeps its templates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..model.documents import Doc, identity_of
from ..values.data import Path, children, map_at, value_at

_ACTION_START = "<<"
_TEMPLATES = (("resources",), ("resourcesTemplate",), ("steps",))


def steps_of(resource_set: Doc) -> dict[Path, dict[str, Any]]:
    """By their paths. A ResourceSet without steps is one step."""
    spec = map_at(resource_set.body, "spec")
    steps: dict[Path, dict[str, Any]] = {
        ("spec", "steps", at): map_at(step) for at, step in children(spec.get("steps"))
    }
    return steps or {("spec",): spec}


def listed_resources(resource_set: Doc) -> Iterator[tuple[Path, Doc]]:
    """The entries of its `resources`, as they are written."""
    for path, step in steps_of(resource_set).items():
        for at, body in children(step.get("resources")):
            if identity := identity_of(body):
                yield (*path, "resources", at), replace(resource_set, body=body, identity=identity)


def is_in_templates(doc: Doc, path: Path) -> bool:
    return doc.kind == "ResourceSet" and path[:1] == ("spec",) and path[1:2] in _TEMPLATES


def plain_field_of_entry(resource_set: Doc, path: Path) -> tuple[Doc, Path] | None:
    """The entry of `resources` that a field lies in, and its path there. None if the field holds an action."""
    if _ACTION_START in repr((path, value_at(resource_set.body, path))):
        return None
    entries = listed_resources(resource_set)
    return next(((entry, path[len(start) :]) for start, entry in entries if path[: len(start)] == start), None)
