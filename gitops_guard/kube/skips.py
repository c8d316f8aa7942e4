"""Explains why a controller does not apply an edit to a resource when it syncs."""

import re
from typing import NamedTuple

from ..model.documents import TERRAFORM, Doc, Place
from ..values.data import Path, map_at, text_of, value_at
from ..values.fields import path_text
from .controllers import suspension_of
from .ignore_rules import ignoring_rule
from .marks import ARGOCD_HOOK, annotation_items, annotation_path, flux_mark, may_be
from .terraform import ignoring_entry

_APPLICATIONS_SYNC = ("spec", "syncPolicy", "applicationsSync")
# A commit's id, a tag, a version, or a range of versions.
_PINNED = re.compile(r"(?=.*[0-9])[0-9a-f]{7,64}|refs/tags/.+|[<>=~^ ]*v?[0-9]+\.[0-9xX*].*|v[0-9]+|\*")


class Skip(NamedTuple):
    reason: str
    cure: str
    mark: Place


class Pin(NamedTuple):
    name: str  # equal for all sources that are pinned to the same revision
    skip: Skip


def skip_of(doc: Doc, path: Path, parent: Doc | None, is_whole: bool = False) -> Skip | None:
    """Returns why the controller does not apply an edit to this field, or None if it does.

    With `is_whole`, the edit is the creation or the deletion of the resource.
    """
    if not doc.identity:
        return None
    if doc.syntax == TERRAFORM:
        entry = None if is_whole else ignoring_entry(doc, path)
        cure = "set the value where it is managed, or have the argument taken off that list"
        return entry and Skip(f"{doc.label} lists that argument under lifecycle.ignore_changes", cure, entry)
    if mark := _skipping_mark(doc, parent, is_whole):
        reason = f"{doc.label} is marked {mark[-1]}: {text_of(value_at(doc.body, mark))}"
        return Skip(reason, "ask the owner of that mark to take it off, or to make the edit by hand", Place(doc, mark))
    if is_whole or not parent:
        return None
    if rule := ignoring_rule(doc, path, parent):
        reason = f"{parent.label} lists that field under {path_text(rule.path[:2])}"
        return Skip(reason, "set the value where it is managed, or have the field taken off that list", rule)
    if parent.kind == "ApplicationSet" and value_at(parent.body, _APPLICATIONS_SYNC) in (
        "create-only",
        "create-delete",
    ):
        reason = f"{parent.label} is set not to update its Applications"
        return Skip(reason, "ask its owner to make the edit by hand", Place(parent, _APPLICATIONS_SYNC))
    return None


def _skipping_mark(doc: Doc, parent: Doc | None, is_whole: bool) -> Path | None:
    if may_be(parent, "Application") and annotation_items(doc, ARGOCD_HOOK) == {"skip"}:
        return annotation_path(ARGOCD_HOOK)
    return flux_mark(doc, parent, "reconcile: disabled", "ssa: Ignore", *([] if is_whole else ["ssa: IfNotPresent"]))


def suspension(parent: Doc) -> Skip | None:
    if not (path := suspension_of(parent)):
        return None
    return Skip(
        f"{parent.label} is suspended", f"ask whoever suspended {parent.label} to resume it", Place(parent, path)
    )


def may_not_have_arrived(doc: Doc, path: Path, parents: tuple[Doc, ...]) -> Skip | None:
    """Returns why the cluster may have another value than git for this field. `parents` has the outermost first."""
    for index, parent in enumerate(parents):
        if skip := suspension(parent) or skip_of(parent, (), parents[index - 1] if index else None):
            return skip
    return skip_of(doc, path, parents[-1] if parents else None)


def pin_at(place: Place) -> Pin | None:
    """Returns why a git source does not follow its branch. `place` is where the source names its revision."""
    doc = place.doc
    if doc.kind.endswith("Repository") and (skip := suspension(doc)):
        return Pin(doc.label, skip)
    if not (revision := _fixed_revision(place)):
        return None
    cure = "after the merge, ask the owner of that source to move the pin"
    return Pin(revision, Skip(f"{doc.label} is pinned to {revision}", cure, place))


def _fixed_revision(place: Place) -> str | None:
    doc = place.doc
    if doc.kind == "GitRepository":
        ref = map_at(doc.body, "spec", "ref")
        key = next((key for key in ("commit", "name", "semver", "tag") if ref.get(key)), None)
        is_pinned = key and (key != "name" or text_of(ref[key]).startswith("refs/tags/"))
        return text_of(ref[key]) if key and is_pinned else None
    revision = value_at(doc.body, place.path) if doc.kind.startswith("Application") else None
    return text_of(revision) if isinstance(revision, str | float) and _PINNED.fullmatch(text_of(revision)) else None
