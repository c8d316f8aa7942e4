"""Turns a test's edit into the paths and values that it sets in one document."""

from typing import Any

from ..kube.workloads import containers
from ..model.documents import Doc
from ..values.data import ABSENT, Item, Path, Step, children, text_of
from ..values.fields import ENV_KEYS, Field, Pick
from ..values.flags import flag_in
from .cases import Edit

Assignment = tuple[Path, Any]  # ABSENT removes the value


def existing_assignments(edit: Edit, doc: Doc) -> list[Assignment]:
    value = edit.value if edit.action == "to" else ABSENT
    if edit.field:
        return [assignment for path, _ in edit.field.find(doc.body) for assignment in _at(edit.field, doc, path, value)]
    assert edit.variable
    return [
        _variable((*path, key, step), entry, value)
        for path, container in containers(doc)
        for key in ENV_KEYS
        for step, entry in children(container.get(key))
        if edit.variable.matches(step.name if isinstance(step, Item) else str(step))
    ]


def new_assignments(edit: Edit, doc: Doc) -> list[Assignment]:
    """Returns the assignments that add the value to a document that lacks it.

    A variable goes to the first container.
    """
    if edit.action != "to" or doc.body is ABSENT:
        return []
    if edit.field:
        return _new_flag(edit.field, doc, edit.value) or [(path, edit.value) for path in _completed(edit.field, doc)]
    assert edit.variable
    for path, container in containers(doc):
        key = next((key for key in ENV_KEYS if key in container), "env")
        step = edit.variable.name if isinstance(container.get(key), dict) else Item(edit.variable.name)
        return [_variable((*path, key, step), ABSENT, edit.value)]
    return []


def _at(field: Field, doc: Doc, path: Path, value: Any) -> list[Assignment]:
    """Returns the assignments for one match. A flag keeps its written form, and is removed together with its value."""
    flag = flag_in(doc.body, path) if field.names_a_flag else None
    if not flag or not isinstance(position := path[-1], int):
        return [(path, value)]
    if value is not ABSENT:
        return [(path, flag.prefix + text_of(value))]
    return [((*path[:-1], index), ABSENT) for index in range(position - flag.last + flag.first, position + 1)]


def _new_flag(field: Field, doc: Doc, value: Any) -> list[Assignment]:
    name = field.steps[-1]
    lists = field.split(len(field.steps) - 1)[0].find(doc.body) if field.names_a_flag and "*" not in name else ()
    return [(path, [*items, f"{name}={text_of(value)}"]) for path, items in lists if type(items) is list]


def _variable(path: Path, entry: Any, value: Any) -> Assignment:
    """Returns the assignment for an environment variable.

    A container needs a string, even if the test gives a number.
    """
    if value is ABSENT:
        return path, value
    if isinstance(step := path[-1], Item):
        if entry is not ABSENT and "valueFrom" in entry:
            return path, {"name": step.name, "value": text_of(value)}
        return (*path, "value"), text_of(value)
    if isinstance(entry, dict) and "value" in entry:
        path, entry = (*path, "value"), entry["value"]
    return path, text_of(value) if isinstance(entry, str) else value


def _completed(field: Field, doc: Doc) -> list[Path]:
    """Returns the paths for a field that does not exist yet.

    Each path is the longest existing start of the field, followed by the rest as written. The rest must hold no glob.
    """
    for length in range(len(field.steps) - 1, -1, -1):
        if (
            "*" in field.steps[length]
            or isinstance(field.steps[length], Pick)
            or field.steps[length - 1 : length] == ("**",)
        ):
            return []
        holders = list(field.split(length)[0].find(doc.body)) if length else [((), doc.body)]
        if holders:
            first, *rest = field.steps[length:]
            tail = [_step(name, f"[{name}]" in field.text) for name in rest]
            is_item = f"[{first}]" in field.text
            return [(*at, _step(first, type(old) is list or (old is None and is_item)), *tail) for at, old in holders]
    return []


def _step(name: str, is_in_list: bool) -> Step:
    return name if not is_in_list else int(name) if name.isdecimal() else Item(name)
