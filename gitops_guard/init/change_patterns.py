"""The kinds of change that can be routine, and which of them a change is."""

import re
from collections.abc import Collection
from enum import Enum
from typing import Any, NamedTuple

from ..kube.workloads import is_container_image, is_restart, is_scale
from ..model.changes import Change
from ..values.amounts import parse_amount, reads_milli
from ..values.data import ABSENT, Path, text_of
from ..values.fields import path_text, step_text, variable_at
from ..values.versions import parse_image
from .risky_changes import risk_of_document, risk_of_field
from .tag_forms import images_of, is_release_or_rollback, names_a_build
from .version_signs import FoundVersion, Sign, is_release, versions_at
from .writing import anywhere, is_nameable


class PatternKind(Enum):
    IMAGE = "image"  # another version
    BUILD = "build"  # a tag with a hash or a build number
    DIGEST = "digest"  # another digest of a tag that is no version
    TAG = "tag"  # any other tag
    VERSION = "version"
    AMOUNT = "amount"
    CHOICE = "choice"
    COUNTER = "counter"
    RESTART = "restart"


class ChangePattern(NamedTuple):
    """Changes with one kind and name may share a row."""

    kind: PatternKind
    name: str
    field: str | None = None  # the field in any resource; None for a setting that only means something in its own
    operation: str = "change"
    variable: str | None = None


# The ways in which a change's new value reads as a version.
Versions = dict[Sign, FoundVersion]

_REPLICAS_KEY = re.compile(r"(min|max)?replica(s|Count)", re.IGNORECASE)
_NO_QUANTITY = re.compile(r"(?i:(^|[_.-])(port|id)$|version|revision)|[a-z](Port|Id|ID)$")
_COUNTER = re.compile(r"((trigger|force|dummy)[_-]?)?(restart|redeploy)([_-]?(me|trigger|nonce|var))?", re.IGNORECASE)
_CHOICE = re.compile(r"[A-Za-z]{1,12}")


def pattern_of(change: Change, secret_files: Collection[str]) -> ChangePattern | None:
    """Only another value in place of an old one can be routine: nothing that is added, removed or moved."""
    is_edit = change.operation == "change" and change.path and _is_scalar(change.new) and _can_be_named(change)
    if not is_edit or risk_of_document(change, secret_files):
        return None
    if is_restart(change.doc, change.path):
        return ChangePattern(PatternKind.RESTART, "restarts", "", "restart")
    if not _is_scalar(change.old):
        return None
    versions = {version.sign: version for version in versions_at(change.doc, change.path, text_of(change.new))}
    # An image's path holds the name of its application, which may well be `auth` or `backup`.
    if pattern := _chart(versions) or _by_form_of_tag(change, _image(change, versions)) or _sizing(change):
        return pattern
    if risk_of_field(change):
        return None
    return _version(change, versions) or _setting(change)


def _is_scalar(value: Any) -> bool:
    return value is not ABSENT and isinstance(value, str | int | float)


def _can_be_named(change: Change) -> bool:
    doc = change.doc
    names = [doc.kind, doc.name, doc.namespace, doc.file or "", *map(step_text, change.path)]
    return all(map(is_nameable, names)) and "/" not in doc.name and (doc.kind.isalnum() or not doc.identity)


def _chart(versions: Versions) -> ChangePattern | None:
    version = versions.get(Sign.CHART) or versions.get(Sign.REVISION)
    return ChangePattern(PatternKind.VERSION, "chart-versions", version.chart_field) if version else None


def _image(change: Change, versions: Versions) -> ChangePattern | None:
    key = change.path[-1]
    if not isinstance(key, str) or isinstance(change.new, bool):
        return None
    by_key = versions.get(Sign.IMAGE_KEY) or versions.get(Sign.BARE_TAG)
    version = by_key or versions.get(Sign.REFERENCE)
    if not version or not _keeps_its_repository(change, version):
        return None
    if by_key:
        return ChangePattern(PatternKind.IMAGE, "image-bumps", _image_field(change.path, by_key.is_tag_alone), "image")
    if is_release(version.tag) and not risk_of_field(change):
        return ChangePattern(PatternKind.IMAGE, f"{key}-bumps", None, "image")
    return None


def _keeps_its_repository(change: Change, new: FoundVersion) -> bool:
    old = parse_image(text_of(change.old), new.is_tag_alone)
    return bool(old and new.image and old.repository == new.image.repository)


def _image_field(path: Path, is_tag_alone: bool) -> str:
    """Empty for a container's image, which the operation `image` finds by itself."""
    if is_container_image(path):
        return ""
    if is_tag_alone and path[-3:-2] == ("images",):
        return f"**.images[*].{path[-1]}"
    # A bare `tag` could be anything's, so it keeps its parent.
    steps = path[-2:] if path[-1] in ("tag", "digest") else path[-1:]
    return path_text(path) if steps == path else anywhere(steps)


def _by_form_of_tag(change: Change, pattern: ChangePattern | None) -> ChangePattern | None:
    """An image that goes by commit hashes must not lift the bound from those that have versions."""
    if not pattern or is_release_or_rollback(*images_of(change)):
        return pattern
    old, new = images_of(change)
    kind = PatternKind.BUILD if names_a_build(new.tag) else PatternKind.TAG
    kind = PatternKind.DIGEST if old.tag == new.tag and new.digest else kind
    return pattern._replace(kind=kind, name=pattern.name.replace("bumps", f"{kind.value}s"))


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


def _version(change: Change, versions: Versions) -> ChangePattern | None:
    number = versions.get(Sign.NUMBER)
    if not number or number.flag or not is_release(text_of(change.old)):
        return None
    key = step_text(change.path[-1])
    return ChangePattern(PatternKind.VERSION, key if "version" in key.lower() else "version")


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
