"""Decides which changes a permit or a forbid covers, and whether a change is within a permit's bound."""

import re
from typing import Any

from ...kube.workloads import container_of, is_container_image, is_restart, is_scale
from ...model.changes import Change
from ...model.documents import PLAIN, Doc
from ...policy.rules import ListRule
from ...values.amounts import reads_milli
from ...values.bound_faults import Promoted
from ...values.data import ABSENT, Path, as_unknown, text_of, value_at
from ...values.fields import names_an_image
from ...values.flags import flag_in, is_another_argument
from ...values.unknown import sliced
from ...values.versions import Image, parse_image, parse_range
from .sides import Values, covers_both, values_of

_TAG_KEY = re.compile(r"(tag|digest|version|sha[0-9]*)$", re.IGNORECASE)
_ADDRESS_KEY = re.compile(r"(repo|repository|registry|host|url)$", re.IGNORECASE)
_IMAGE_KEY = re.compile(r"(tag|image)$", re.IGNORECASE)
_INVALID_TAG = "has a tag that no registry accepts; if it is a number, quote it where it is written"
_VERSION_START = re.compile(r"v?[0-9]")


def targets(rule: ListRule, doc: Doc, path: Path) -> bool:
    return any(field.covers(path, doc.body) for field in rule.fields) or any(
        variable.covers(path) for variable in rule.variables
    )


def operation_at(rule: ListRule, doc: Doc, path: Path, edit: str | None = None) -> str | None:
    """Returns the rule's operation that covers an edit to a field.

    `edit` is `add` or `remove` if the edit only adds or only removes the field.
    """
    return _operation(rule, doc, path, targets(rule, doc, path), edit)


def operation_of(rule: ListRule, change: Change) -> str | None:
    """Like `operation_at`, for a permit and a real change. The permit's field must cover both sides."""
    is_target = any(covers_both(field, change) for field in rule.fields)
    is_target = is_target or any(variable.covers(change.path) for variable in rule.variables)
    edit = values_of(rule.fields, change).edit if {"add", "remove"} & set(rule.operations) else None
    return _operation(rule, change.doc, change.path, is_target, edit)


def _operation(rule: ListRule, doc: Doc, path: Path, is_target: bool, edit: str | None) -> str | None:
    """Returns the widest of the rule's operations that covers the edit."""
    operations, is_covered = rule.operations, is_target or not rule.has_target
    if ("change" in operations or "any" in operations) and is_covered:
        return "change"
    if edit in operations and is_covered:
        return edit
    if "image" in operations and (is_target if rule.has_target else is_container_image(path)):
        return "image"
    if "scale" in operations and is_scale(doc, path):
        return "scale"
    return "restart" if "restart" in operations and is_restart(doc, path) else None


def permit_covers(rule: ListRule, change: Change) -> bool:
    """Whether a permit covers a change.

    The permit must select both sides. Otherwise a change could label or move a resource into the permit's reach.
    """
    if change.is_chart_code and not rule.selector.file:
        return False
    if not all(rule.selector.matches(doc, change.environment) for doc in change.docs):
        return False
    if change.operation == "change":
        return operation_of(rule, change) is not None and not _is_past_its_field(rule, change)
    return change.operation in rule.operations or ("any" in rule.operations and not rule.has_target)


def _is_past_its_field(rule: ListRule, change: Change) -> bool:
    """Whether the change adds or removes a whole container, while the rule names only something inside one."""
    container = container_that_comes_or_goes(change) if rule.has_target else None
    return container is not None and not any(
        field.covers(container) and covers_both(field, change) for field in rule.fields
    )


def container_that_comes_or_goes(change: Change) -> Path | None:
    if (change.old is not ABSENT and change.new is not ABSENT) or not (container := container_of(change.path)):
        return None
    is_whole = change.item == len(container) or any(value_at(doc.body, container) is ABSENT for doc in change.docs)
    return container if is_whole else None


def bound_fault(rule: ListRule, change: Change, promoted: Promoted | None = None) -> str | None:
    """Returns why a change that the rule covers is out of its bound, or None if it is within the bound."""
    if change.operation != "change":
        is_bounded = rule.bound and change.operation not in rule.operations
        return "has no value to check against the bound" if is_bounded else None
    operation, values = operation_of(rule, change), values_of(rule.fields, change)
    if operation == "image":
        return _image_fault(rule, change, values, promoted)
    if not (bound := rule.bound):
        return None
    if change.is_reorder or change.doc.syntax == PLAIN:
        return "has no value to check against the bound"
    milli, is_image = reads_milli(change.path, values.flag), names_an_image(change.path, values.flag)
    if operation == "remove" and bound.default is ABSENT and bound.limits_a_lone_value:
        # A removal leaves no new value to judge, so the bound says which old values may be removed.
        return bound.lone_fault(values.old, milli, is_image)
    return bound.fault(values.old, values.new, milli, is_image, promoted)


def _image_fault(rule: ListRule, change: Change, values: Values, promoted: Promoted | None) -> str | None:
    old, new = (image_at(rule, change.path, value) for value in (values.old, values.new))
    if not new:
        return "leaves no image" if values.new is ABSENT else _why_no_image(values.new)
    if _has_invalid_tag(new, change.path):
        return _INVALID_TAG
    if not old:
        return "has no old image to be compared with"
    if old.repository != new.repository:
        return "is from another repository"
    return rule.bound.image_fault(old, new, promoted) if rule.bound else None


def _why_no_image(value: Any) -> str:
    unknown = as_unknown(value)
    return "is not an image or tag" if unknown is None else f"{unknown.cause}, so its tag cannot be read"


def _has_invalid_tag(image: Image, path: Path) -> bool:
    """Whether an image's tag has a `+`. A chart's version may have one, but an image's tag may not.

    Helm prints a long number with a `+`, as in 1.234567e+06.
    """
    return "+" in image.tag and bool(image.repository or _IMAGE_KEY.search(str(path[-1]) if path else ""))


def created_fault(rule: ListRule, doc: Doc, path: Path, value: Any, promoted: Promoted | None = None) -> str | None:
    """Returns why a value in a created document is out of the rule's bound, or None."""
    if not rule.bound or not rule.bound.limits_a_lone_value:
        return None
    is_flag = any(field.names_a_flag and field.covers(path, doc.body) for field in rule.fields)
    flag = flag_in(doc.body, path) if is_flag else None
    value, name = (flag.value, flag.name) if flag else (value, "")
    if operation_at(rule, doc, path) == "image":
        image = image_at(rule, path, value)
        if image and _has_invalid_tag(image, path):
            return _INVALID_TAG
        return rule.bound.image_fault(None, image, promoted) if image else _why_no_image(value)
    if rule.bound.extract and not flag and is_another_argument(rule.bound.extract, doc.body, path, value):
        return None
    return rule.bound.created_fault(value, reads_milli(path, name), names_an_image(path, name), promoted)


def image_at(rule: ListRule, path: Path, value: Any) -> Image | None:
    image = _parsed_image(rule, path, value)
    if image and (unknown := as_unknown(value)) is not None:
        # A tag or a digest with a placeholder does not parse, so the unknown parts are in the repository.
        return image._replace(repository=sliced(unknown, 0, len(image.repository)))
    return image


def _parsed_image(rule: ListRule, path: Path, value: Any) -> Image | None:
    if value is ABSENT and rule.bound:
        value = rule.bound.default
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return None
    text, key = text_of(value), str(path[-1]) if path else ""
    if _ADDRESS_KEY.search(key) and not _is_named(rule, path):
        return Image(text, "", "")  # in an address, a colon is followed by a port and not by a tag
    if rule.bound and rule.bound.semver and _is_named(rule, path) and parse_range(text):
        return Image("", text, "")
    return parse_image(text, _may_be_tag(rule, path, text))


def _is_named(rule: ListRule, path: Path) -> bool:
    """Whether the rule names exactly this field, and does not reach it through a `*` or through a parent field."""
    return any(field.depth_in(path) == len(path) and "*" not in field.steps[-1] for field in rule.fields)


def _may_be_tag(rule: ListRule, path: Path, text: str) -> bool:
    """Whether a bare word in this field may be a tag. In `repository: nginx`, the word is a whole image."""
    key = str(path[-1]) if path else ""
    if is_container_image(path) or _ADDRESS_KEY.search(key) or key.lower().endswith("name"):
        return False
    if _TAG_KEY.search(key):
        return True
    if any(field.covers(path[:-1]) for field in rule.fields):
        return False
    return bool(_VERSION_START.match(text)) or (_is_named(rule, path) and not key.lower().endswith("image"))
