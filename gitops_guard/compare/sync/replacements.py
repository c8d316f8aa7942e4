"""Finds the edits that cannot be applied in place, so that the controller recreates the resource or the sync stops."""

from collections.abc import Iterator
from functools import partial

from ...kube.immutable import CLAIM_SIZE, immutable_field
from ...kube.marks import (
    ARGOCD_HOOK,
    HELM_HOOK,
    OPERATOR,
    SYNC_OPTIONS,
    annotation_items,
    annotation_path,
    flux_mark,
    hooks_of,
    may_be,
    operator_mark,
    sync_options,
)
from ...kube.terraform import forces_replacement
from ...model.changes import Change
from ...model.documents import TERRAFORM, Doc, Place
from ...model.states import State
from ...model.sync import Fate, Outcome
from ...values.data import Path, as_unknown, value_at
from ...values.fields import path_text

_FORCE: Path = ("spec", "force")
# Argo CD always updates these kinds in place, because deleting one would delete many other resources.
_NEVER_REPLACED = ("Namespace", "CustomResourceDefinition")


def replacement_of(changes: list[Change], base: State) -> Iterator[Outcome]:
    """Yields the outcomes for the changes to one resource. A created resource has edits if it overwrites a copy."""
    edits = [change for change in changes if change.operation == "change"]
    if not edits or edits[0].doc.has_generated_name:
        return
    first = edits[0]
    (before, after), parent = first.docs, first.parents[-1] if first.parents else None
    if after.syntax == TERRAFORM:
        on_base = partial(base.near(before).candidates, None, ())
        yield from (_replaced_by_terraform(edit) for edit in edits if forces_replacement(edit, on_base))
    elif hooks_of(after, parent):
        # A hook is recreated each time that it runs. So only a resource that becomes a hook loses a lasting object.
        yield from [] if hooks_of(before, parent) else [_made_a_hook(edits)]
    elif _is_replaced_by_argocd(before, after, parent):
        problem = f"Argo CD deletes {after.label} and makes it again, under the options Force=true,Replace=true"
        yield Outcome(Fate.REPLACED, first, problem, "take Force=true out of those options")
    elif immutable := _immutable_edits(edits, is_certain=False):
        # The old parent's settings may still be in force when its controller sees the new files.
        parents = (parent, *base.parents_of(before)[-1:])
        force = next(filter(None, (_forced_by(before, after, side) for side in parents)), None)
        # With force, an uncertain edit also counts: a value that is written for the first time may differ from the
        # default.
        yield from [_forced(immutable, force)] if force else _refused(edits)


def _replaced_by_terraform(edit: Change) -> Outcome:
    field = path_text(edit.path[:2] if edit.path[0] == "lifecycle" else edit.path)
    problem = f"{field} cannot change in place, so Terraform destroys {edit.doc.label} and makes it again"
    if any(as_unknown(side) is not None for side in (edit.old, edit.new)):
        problem = f"{field} is unknown and cannot change in place, so Terraform may destroy {edit.doc.label}"
    if edit.path[0] == "lifecycle":
        problem = (
            f"a value that {field} refers to has changed, so Terraform destroys {edit.doc.label} and makes it again"
        )
    return Outcome(Fate.REPLACED, edit, problem, f"leave {field} as it was")


def _made_a_hook(edits: list[Change]) -> Outcome:
    marks = (annotation_path(HELM_HOOK), annotation_path(ARGOCD_HOOK))
    edit = next((edit for edit in edits if edit.path in marks), edits[0])
    problem = f"{edit.doc.label} becomes a hook, so its controller deletes the object that is there"
    return Outcome(Fate.REPLACED, edit, problem, "leave it an ordinary resource, and give a hook another name")


def _is_replaced_by_argocd(before: Doc, after: Doc, parent: Doc | None) -> bool:
    replaces = any("replace=true" in sync_options(doc, parent) for doc in (before, after))
    return replaces and _argocd_force(before, after, parent) is not None and after.kind not in _NEVER_REPLACED


def _argocd_force(before: Doc, after: Doc, parent: Doc | None) -> Place | None:
    """Returns where `Force=true` is set. Argo CD also reads it from the live object, but never from the Application."""
    marked = (doc for doc in (after, before) if "force=true" in annotation_items(doc, SYNC_OPTIONS))
    return next((Place(doc, annotation_path(SYNC_OPTIONS)) for doc in marked if may_be(parent, "Application")), None)


def _forced_by(before: Doc, after: Doc, parent: Doc | None) -> Place | None:
    if parent and parent.kind == "Kustomization" and value_at(parent.body, _FORCE) is True:
        return Place(parent, _FORCE)
    if parent and parent.kind == "ResourceSet" and annotation_items(parent, OPERATOR + "force") == {"enabled"}:
        return Place(parent, annotation_path(OPERATOR + "force"))
    marks = (
        (doc, find(doc, parent, "force: enabled")) for doc in (after, before) for find in (flux_mark, operator_mark)
    )
    marked = (Place(doc, path) for doc, path in marks if path)
    return next(marked, None) or _argocd_force(before, after, parent)


def _forced(immutable: dict[str, Change], force: Place) -> Outcome:
    field, edit = next(iter(immutable.items()))
    problem = f"{field} cannot {_verb(edit)}, and the sync is forced, so {edit.doc.label} is deleted and made again"
    return Outcome(Fate.REPLACED, edit, problem, f"put {field} back", force)


def _refused(edits: list[Change]) -> Iterator[Outcome]:
    for field, edit in _immutable_edits(edits, is_certain=True).items():
        verb, doc = _verb(edit), edit.doc
        problem = f"{field} of {doc.label} cannot {verb}: the API server will refuse it, and the sync will stall"
        yield Outcome(Fate.STOPPED, edit, problem, f"put it back; to {verb} it, a person must replace the {doc.kind}")


def _immutable_edits(edits: list[Change], is_certain: bool) -> dict[str, Change]:
    """Returns the first edit to each immutable field."""
    found: dict[str, Change] = {}
    for edit in edits:
        if edit.before and (field := immutable_field(edit.before, edit.path, edit.old, edit.new, is_certain)):
            found.setdefault(field, edit)
    return found


def _verb(edit: Change) -> str:
    return "shrink" if edit.path == CLAIM_SIZE else "change"
