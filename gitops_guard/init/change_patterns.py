"""The kinds of change that can be routine, and which of them a change is."""

import re
from collections.abc import Collection
from enum import Enum
from typing import Any, NamedTuple

from ..kube.workloads import is_container_image, is_restart, is_scale
from ..model.changes import Change
from ..values.amounts import parse_amount, reads_milli
from ..values.data import ABSENT, text_of
from ..values.fields import step_text, variable_at
from .pins import Form, Pin
from .risky_changes import risk_of_document, risk_of_field
from .survey import PastEdit
from .updates import updates_in
from .writing import anywhere, is_nameable


class PatternKind(Enum):
    IMAGE = "image"
    VERSION = "version"
    AMOUNT = "amount"
    CHOICE = "choice"
    COUNTER = "counter"
    RESTART = "restart"


class ChangePattern(NamedTuple):
    """Changes with one kind and name may share a rule."""

    kind: PatternKind
    name: str
    field: str | None = None  # the field in any resource; None for a setting that only means something in its own
    operation: str = "change"
    variable: str | None = None


_REPLICAS_KEY = re.compile(r"(min|max)?replica(s|Count)", re.IGNORECASE)
_NO_QUANTITY = re.compile(r"(?i:(^|[_.-])(port|id)$|version|revision)|[a-z](Port|Id|ID)$")
_COUNTER = re.compile(r"((trigger|force|dummy)[_-]?)?(restart|redeploy)([_-]?(me|trigger|nonce|var))?", re.IGNORECASE)
_CHOICE = re.compile(r"[A-Za-z]{1,12}")


def pattern_of(edit: PastEdit, secret_files: Collection[str]) -> ChangePattern | None:
    """Only another value in place of an old one can be routine: nothing that is added, removed or moved."""
    change = edit.change
    is_edit = change.operation == "change" and change.path and _is_scalar(change.new) and _can_be_named(change)
    if not is_edit or risk_of_document(change, secret_files):
        return None
    if is_restart(change.doc, change.path):
        return ChangePattern(PatternKind.RESTART, "restarts", "", "restart")
    if not _is_scalar(change.old):
        return None
    # An image's path holds the name of its application, which may well be `auth` or `backup`.
    if updates := updates_in([edit]):
        return _release(updates[0].new)
    return _sizing(change) or (None if risk_of_field(change) else _setting(change))


def _is_scalar(value: Any) -> bool:
    return value is not ABSENT and isinstance(value, str | int | float)


def _can_be_named(change: Change) -> bool:
    doc = change.doc
    names = [doc.kind, doc.name, doc.namespace, doc.file or "", *map(step_text, change.path)]
    return all(map(is_nameable, names)) and "/" not in doc.name and (doc.kind.isalnum() or not doc.identity)


def _release(pin: Pin) -> ChangePattern | None:
    if pin.form is Form.IMAGE:
        # The operation `image` finds a container's image by itself.
        return ChangePattern(
            PatternKind.IMAGE, "image-bumps", "" if is_container_image(pin.path) else pin.field, "image"
        )
    if pin.form is Form.CHART:
        return ChangePattern(PatternKind.VERSION, "chart-versions", pin.field)
    key = step_text(pin.path[-1])
    is_a_whole_value = pin.form is not Form.ADDRESS and "[--" not in pin.field
    return (
        ChangePattern(PatternKind.VERSION, key if "version" in key.lower() else "version") if is_a_whole_value else None
    )


def _sizing(change: Change) -> ChangePattern | None:
    path, key = change.path, str(change.path[-1])
    if not _are_amounts(change):
        return None
    if change.doc.identity and is_scale(change.doc, path):
        return ChangePattern(PatternKind.AMOUNT, f"scale {change.doc.kind}", "", "scale")
    if path[-3:-2] == ("resources",) and key in ("memory", "cpu"):
        return ChangePattern(PatternKind.AMOUNT, key, anywhere(path[-3:]))
    if path[:1] == ("replicas",) and path[2:] == ("count",):
        return ChangePattern(PatternKind.AMOUNT, "replicas", "replicas[*].count")
    is_count = _REPLICAS_KEY.fullmatch(key) and not risk_of_field(change)
    return ChangePattern(PatternKind.AMOUNT, key, key if len(path) == 1 else anywhere((key,))) if is_count else None


def _setting(change: Change) -> ChangePattern | None:
    variable = variable_at(change.path)
    name = variable or step_text(change.path[-1])
    if _are_amounts(change) and not _NO_QUANTITY.search(name):
        return ChangePattern(
            PatternKind.COUNTER if _COUNTER.fullmatch(name) else PatternKind.AMOUNT, name, variable=variable
        )
    is_word = all(_CHOICE.fullmatch(text_of(value)) for value in (change.old, change.new))
    # Other switches, such as `enabled` and `suspend`, can take away a whole component.
    return (
        ChangePattern(PatternKind.CHOICE, name, variable=variable)
        if is_word and name.lower().endswith("level")
        else None
    )


def _are_amounts(change: Change) -> bool:
    old, new = (parse_amount(value, reads_milli(change.path)) for value in (change.old, change.new))
    return bool(old and new and old.comparable(new) and min(old.number, new.number) >= 0)
