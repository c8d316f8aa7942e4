"""Helpers that name values, changes and people in the text of findings."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from ..kube.chart_values import Layer, chart_value_at
from ..kube.secrets import is_secret
from ..model.changes import Change
from ..model.documents import PLAIN, Place, Source
from ..policy.rules import Policy
from ..read.spans import locate
from ..values.data import ABSENT, text_of, value_at
from ..values.fields import short_text

HIDDEN = "(hidden)"
_LONGEST = 200
_MOST_EDITS_NAMED = 6
_ASSIGNMENT = re.compile(r"([\w.-]+)=")
_MARKER = re.compile(rb"\$imagepolicy.*")


def shown(place: Place, value: Any) -> str:
    if is_secret(place.doc, place.path, value):
        return HIDDEN
    text = text_of(value)
    if len(text) > _LONGEST or "\n" in text.strip():
        # The text is not truncated, because half a URL could show a password that is masked in the whole URL.
        lines = text.count("\n") + 1
        return f"({lines} lines)" if lines > 1 else f"({len(text)} characters)"
    return json.dumps(text, ensure_ascii=False) if isinstance(value, str) else text


def name_of(place: Place) -> str:
    return short_text(place.path) or place.doc.label


def written_name(place: Place) -> str:
    """Returns the name that a file's author uses for the value. A variable or a parameter has its own name."""
    doc, path, _ = place
    is_variable = (doc.kind == "ConfigMap" and len(path) == 2 and path[0] == "data") or path[-2:-1] == ("substitute",)
    if is_variable:
        return str(path[-1])
    if (value := chart_value_at(doc, path)) and value.layer is Layer.PARAMETER:
        return f"the parameter {'.'.join(value.keys)}"
    assignment = _ASSIGNMENT.match(text_of(value_at(doc.body, path))) if path[-2:-1] == ("literals",) else None
    return assignment[1] if assignment else name_of(place)


def located(place: Place) -> str:
    """Returns the name of a written value, with its file and line."""
    span = locate(place.doc, place.path)
    return f"{written_name(place)} ({Source(place.doc.file or '', span.line if span else None)})"


def action(change: Change, field: str = "") -> str:
    """Returns the change as the subject of a sentence. `field` replaces the name of the field that it edits."""
    label = change.doc.label
    if change.operation == "move":
        return f"moving {change.doc.resource or 'a document'} from {change.old} to {change.new}"
    if change.operation != "change":
        verb = "creating" if change.operation == "create" else "deleting"
        is_one_of_several = not change.doc.identity and change.doc.address > (0,)
        return f"{verb} {'a document in ' if is_one_of_several else ''}{change.doc.full_label}"
    if change.doc.syntax == PLAIN and _markers_differ(change):
        return f"changing an $imagepolicy comment in {label}"
    if change.doc.syntax == PLAIN or not change.path:
        return f"editing {label}"
    verb = "reordering" if change.is_reorder else "adding" if change.old is ABSENT else "changing"
    verb = "removing" if change.new is ABSENT else verb
    if change.before and change.before.file != change.doc.file:
        label += f" (as {change.before.file} has it)"
    return f"{verb} {field or short_text(change.path)} {'to' if verb == 'adding' else 'of'} {label}"


def edits_text(changes: Sequence[Change]) -> str:
    """Names the edits as their author wrote them, each with its place."""
    names = " and ".join(_edit_text(change.written) for change in changes[:_MOST_EDITS_NAMED])
    rest = len(changes) - _MOST_EDITS_NAMED
    return f"{names} and {rest} more (see `gitops-guard fix --undo --diff`)" if rest > 0 else names


def _edit_text(edit: Change) -> str:
    if edit.path and edit.new is not ABSENT:
        return f"the edit to {located(Place(edit.doc, edit.path))}"
    file = f" ({edit.doc.file})" if edit.doc.file and (edit.path or edit.doc.identity) else ""
    if edit.path:
        return f"the removal of {written_name(Place(edit.before or edit.doc, edit.path))}{file}"
    noun = {"create": "creation of", "delete": "deletion of", "move": "move of"}.get(edit.operation, "edit to")
    return f"the {noun} {edit.doc.label}{file}"


def _markers_differ(change: Change) -> bool:
    old, new = ([line.split() for line in _MARKER.findall(doc.content)] for doc in change.docs)
    return old != new


def one_of(names: Iterable[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} or {last}" if most else last


def whom_to_ask(policy: Policy, owner: str | None = None) -> str:
    approval = f"get an approval from {one_of(policy.approvers.wanted)}, or " if policy.approvers.wanted else ""
    return f"{approval}ask {owner or policy.owner or f'the owner of {policy.file}'}"


def instant_text(instant: int) -> str:
    return datetime.fromtimestamp(instant, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
