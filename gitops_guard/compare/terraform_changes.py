"""Drops the differences that Terraform would not count as changes, and explains why it deletes a renamed resource."""

from collections import defaultdict
from dataclasses import replace

from ..model.changes import Change, Loss
from ..model.documents import TERRAFORM, Doc
from ..values.data import as_unknown, text_of


def as_terraform_plans(changes: list[Change]) -> list[Change]:
    own = [change for change in changes if change.doc.syntax == TERRAFORM]
    if not own:
        return changes
    moved = {repr(move.docs[0].identity): repr(move.doc.identity) for move in own if move.operation == "move"}
    created: dict[str, list[Doc]] = defaultdict(list)
    for change in own:
        created[change.doc.kind] += [change.doc] if change.operation == "create" else []
    return [
        _with_hint(change, created[change.doc.kind]) if change.doc.syntax == TERRAFORM else change
        for change in changes
        if change.doc.syntax != TERRAFORM or not _is_same_value(change, moved)
    ]


def _is_same_value(change: Change, moved: dict[str, str]) -> bool:
    old, new = as_unknown(change.old), as_unknown(change.new)
    if old is not None and new is not None:
        return tuple(moved.get(name, name) for name in old.inputs) == new.inputs
    # A provider converts between 50 and "50".
    sides = (change.old, change.new)
    are_scalars = all(type(side) in (str, int, float, bool) for side in sides)
    return change.operation == "change" and are_scalars and text_of(change.old) == text_of(change.new)


def _with_hint(change: Change, created: list[Doc]) -> Change:
    has_state = change.doc.kind not in ("data", "output", "provider", "import", "removed", "check", "terraform")
    if change.operation != "delete" or not created or not has_state:
        return change
    reason = "Terraform destroys a resource whose address is gone"
    return replace(change, loss=Loss(reason, f"if {created[0].full_label} is its new name, say so in a `moved` block"))
