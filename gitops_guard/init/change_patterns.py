"""Sorts a past change into one of the patterns that can be routine, such as an image bump or scaling."""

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
    """A kind of routine change. Changes with the same `kind` and `name` may share a permit."""

    kind: PatternKind
    name: str
    field: str | None = None  # matches in any resource; None if the setting is specific to one resource
    operation: str = "change"
    variable: str | None = None


_REPLICAS_KEY = re.compile(r"(min|max)?replica(s|Count)", re.IGNORECASE)
_NO_QUANTITY = re.compile(r"(?i:(^|[_.-])(port|id)$|version|revision)|[a-z](Port|Id|ID)$")
_COUNTER = re.compile(r"((trigger|force|dummy)[_-]?)?(restart|redeploy)([_-]?(me|trigger|nonce|var))?", re.IGNORECASE)
_CHOICE = re.compile(r"[A-Za-z]{1,12}")


def pattern_of(edit: PastEdit, secret_files: Collection[str]) -> ChangePattern | None:
    """Returns the edit's pattern, or None if it cannot be routine.

    Only replacing a value, or a restart, can be routine. Adding, removing or moving anything else never is.
    """
    change = edit.change
    is_edit = change.operation == "change" and change.path and _is_scalar(change.new) and _can_be_named(change)
    if not is_edit or risk_of_document(change, secret_files):
        return None
    if is_restart(change.doc, change.path):
        return ChangePattern(PatternKind.RESTART, "restarts", "", "restart")
    if not _is_scalar(change.old):
        return None
    # Updates skip the check for risky fields: an image's path holds its application's name, which may be `auth` or
    # `backup`.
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
        # The operation `image` already covers container images, so those need no `field`.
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
    # Only settings such as a log level count. A switch such as `enabled` or `suspend` can remove a whole component.
    return (
        ChangePattern(PatternKind.CHOICE, name, variable=variable)
        if is_word and name.lower().endswith("level")
        else None
    )


def _are_amounts(change: Change) -> bool:
    old, new = (parse_amount(value, reads_milli(change.path)) for value in (change.old, change.new))
    return bool(old and new and old.comparable(new) and min(old.number, new.number) >= 0)
