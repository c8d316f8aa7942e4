"""Finds the fields that a parent tells its controller to leave as they are in the cluster."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from ..errors import InvalidValue
from ..model.documents import Doc, Place
from ..values.data import ABSENT, Path, list_at, map_at, slot_of, text_of, value_at
from ..values.expressions import Expression
from .marks import sync_options

# A pattern has the steps to a field. None matches any item of a list, and a pair (key, value) matches the items with
# that value at that key.
_Pattern = list[str | tuple[str, str] | None]
_JQ_STEP = re.compile(
    r"""[\s|?]*(?:\.(?P<key>\w+)|\.?\[?"(?P<quoted>[^"]*)"\]?|\.?\[(?P<index>\d*)\]"""
    r"""|select\(\s*\.(?P<by>\w+)\s*==\s*"(?P<value>[^"]*)"\s*\))"""
)
_REQUIREMENT = re.compile(r"\s*(!?)\s*([^\s,!=()]+)\s*(?:(==?|!=)\s*([^\s,]*)|\s(in|notin)\s*\(([^)]*)\))?\s*(?:,|$)")


def ignoring_rule(doc: Doc, path: Path, parent: Doc) -> Place | None:
    """Returns the entry of the parent that keeps an edit to this field from being applied, if there is one."""
    for key, rule, patterns in _rules_for(doc, parent):
        if any(_covers(pattern, doc.body, path) for pattern in patterns):
            return Place(parent, ("spec", key, *rule))
    return None


def _rules_for(doc: Doc, parent: Doc) -> Iterator[tuple[str, Path, list[_Pattern]]]:
    if parent.kind == "Kustomization":
        for index, rule in enumerate(list_at(parent.body, "spec", "ignore")):
            if _is_flux_target(doc, map_at(rule, "target")):
                yield "ignore", (index,), [_pointer(text) for text in list_at(rule, "paths")]
    elif parent.kind == "Application" and "respectignoredifferences=true" in sync_options(parent, parent):
        for rule in list_at(parent.body, "spec", "ignoreDifferences"):
            if _is_argocd_target(doc, map_at(rule)):
                yield "ignoreDifferences", (), _argocd_patterns(rule)
    elif parent.kind == "ApplicationSet":
        for rule in list_at(parent.body, "spec", "ignoreApplicationDifferences"):
            if (map_at(rule).get("name") or doc.name) == doc.name:
                yield "ignoreApplicationDifferences", (), _argocd_patterns(rule)


def _is_argocd_target(doc: Doc, rule: dict[str, Any]) -> bool:
    assert doc.identity
    globs = (text_of(rule.get(key) or "") for key in ("group", "kind"))
    is_named = all(rule.get(key) in (None, "", getattr(doc, key)) for key in ("name", "namespace"))
    return is_named and all(map(fnmatchcase, doc.identity[:2], globs))


def _is_flux_target(doc: Doc, target: dict[str, Any]) -> bool:
    assert doc.identity
    version = text_of(doc.body["apiVersion"]).rpartition("/")[2]
    names = doc.identity._asdict() | {"version": version}
    if not all(_matches_whole(text_of(target[key]), name) for key, name in names.items() if target.get(key)):
        return False
    selectors = (("labelSelector", "labels"), ("annotationSelector", "annotations"))
    return all(_selects(text_of(target.get(key) or ""), map_at(doc.body, "metadata", of)) for key, of in selectors)


def _matches_whole(expression: str, text: str) -> bool:
    """Returns whether a regular expression matches the whole text.

    The author of a change can write the expression, so it runs in an engine that takes linear time, as in Go.
    """
    try:
        return Expression(expression).matches_whole(text)
    except InvalidValue:
        return False


def _selects(selector: str, pairs: dict[str, Any]) -> bool:
    for is_negated, key, sign, value, operator, values in _REQUIREMENT.findall(selector):
        wanted = [value] if sign else [item.strip() for item in values.split(",")]
        holds = key in pairs and (not (sign or operator) or text_of(pairs[key]) in wanted)
        if holds == bool(is_negated or sign == "!=" or operator == "notin"):
            return False
    return True


def _argocd_patterns(rule: Any) -> list[_Pattern]:
    return [*map(_pointer, list_at(rule, "jsonPointers")), *map(_jq_path, list_at(rule, "jqPathExpressions"))]


def _pointer(text: Any) -> _Pattern:
    return [step.replace("~1", "/").replace("~0", "~") for step in text_of(text).split("/")[1:]]


def _jq_path(expression: Any) -> _Pattern:
    """Converts the leading plain path of a jq expression to a pattern.

    The rest of the expression can only narrow it, so the pattern covers at least the fields that jq finds.
    """
    pattern: _Pattern = []
    text, position = text_of(expression), 0
    while step := _JQ_STEP.match(text, position):
        position = step.end()
        if not step["by"]:
            pattern.append(step["key"] or step["quoted"] or step["index"] or None)
        elif pattern[-1:] == [None]:
            pattern[-1] = step["by"], step["value"]
    return pattern


def _covers(pattern: _Pattern, body: Any, path: Path) -> bool:
    if not pattern or len(path) < len(pattern):
        return False
    value = body
    for wanted, step in zip(pattern, path, strict=False):
        slot, value = slot_of(value, step), value_at(value, (step,))
        if isinstance(wanted, tuple):
            if value is not ABSENT and value_at(value, wanted[:1]) != wanted[1]:
                return False
        elif wanted is not None and wanted != str(step if slot is ABSENT else slot):
            return False
    return True
