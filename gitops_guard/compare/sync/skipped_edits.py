"""Finds the edits that are written but not applied, and works out the environment without them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...diff.documents import OrderedLists
from ...kube.controllers import suspension_of
from ...kube.skips import Skip, skip_of, suspension
from ...model.changes import Change
from ...model.comparisons import EnvironmentDiff
from ...model.documents import Doc
from ...model.sync import PartialSync
from ..rendered_changes import change_key, compare_renders
from .parents import Hold, Parents, Swap

# Each hold may end separately, so each hold is also tried alone. That needs more renders, so the number is limited.
_MOST_TRIED_ALONE = 8


def holds_of(by_resource: Mapping[Doc, list[Change]], parents: Parents, ordered: OrderedLists | None) -> list[Hold]:
    holds = list(parents.holds())
    reported = {hold.skip.mark.doc.key for hold in holds if hold.changes}
    for doc, changes in by_resource.items():
        holds += _by_marks(changes, ordered)
        if doc.key not in reported and (hold := _of_suspended_parent(changes)):
            holds.append(hold)
    return holds


def _by_marks(changes: list[Change], ordered: OrderedLists | None) -> Iterator[Hold]:
    """Yields a hold for the changes to one resource that a skip setting, such as an annotation, keeps back."""
    first = changes[0]
    parent, is_whole = first.parents[-1] if first.parents else None, first.operation != "change"
    skips = {change: skip for change in changes if (skip := skip_of(first.doc, change.path, parent, is_whole))}
    if skips:
        # Most checks skip nothing, and need not load the YAML editor that `edits` imports.
        from ..edits import doc_without

        skip = next(iter(skips.values()))
        applied = doc_without(list(skips), ordered)
        # An author who adds the mark, or creates a resource with the mark, intends the skip.
        surprising = [change for change in skips if change.before and (change.doc, change.path) != skip.mark[:2]]
        yield Hold(skip, surprising, {first.doc.key: applied})


def _of_suspended_parent(changes: list[Change]) -> Hold | None:
    """Returns a hold for the edits to a suspended parent. The object is updated, but its controller does not act."""
    doc = changes[0].doc
    skip = suspension(doc)
    # The edit that suspends a parent does take effect.
    if not skip or any(change.path == suspension_of(doc) for change in changes):
        return None
    edits = [change for change in changes if change.operation == "change" and change.path[:1] == ("spec",)]
    return Hold(skip, edits) if edits else None


def partial_syncs(
    diff: EnvironmentDiff, holds: Sequence[Hold], parents: Parents, ordered: OrderedLists | None
) -> list[PartialSync]:
    """Returns the environment without the edits of each single hold, and without the edits of all holds together."""
    groups = [[hold] for hold in holds[:_MOST_TRIED_ALONE]]
    groups += [list(holds)] if len(holds) > 1 else []
    deployed = {change.doc.key for change in diff.changes if change not in diff.as_written} if holds else set()
    found = []
    for group in groups:
        held = (entry for hold in group for entry in hold.docs.items())
        docs: dict[Hashable, Doc | None] = {key: doc for key, doc in held if key in deployed}
        swaps = (_written_under(diff, docs), parents.rendered_under(group, docs))
        removed, added = ([doc for swap in swaps for doc in swap[side]] for side in range(2))
        if removed or added:
            changes = _changes_to(Swap(removed, added), diff, ordered)
            reasons = _reasons([hold.skip for hold in group])
            found.append(PartialSync(reasons, frozenset(removed), tuple(added), changes))
    return found


def _written_under(diff: EnvironmentDiff, docs: Mapping[Hashable, Doc | None]) -> Swap:
    deployed = (change for change in diff.changes if change.doc.is_written and change not in diff.as_written)
    held = {change.doc.key: change.after for change in deployed if change.doc.key in docs}
    return Swap([doc for doc in held.values() if doc], [kept for key in held if (kept := docs[key])])


def _changes_to(swap: Swap, diff: EnvironmentDiff, ordered: OrderedLists | None) -> tuple[Change, ...]:
    """Returns the changes from the base to the swapped state.

    A change that the proposal also makes keeps its source.
    """
    swapped = {doc.key for doc in (*swap.removed, *swap.added)}
    replaced = [change for change in diff.changes if change.doc.key in swapped and change not in diff.as_written]
    on_base = {doc.key: doc for doc in swap.removed}
    for change in replaced:
        on_base.pop(change.doc.key, None)
    on_base |= {change.before.key: change.before for change in replaced if change.before}
    proposed = {change_key(change): change for change in replaced}
    of_same_resource = {change.doc.key: change for change in replaced}
    changes = [change for change in diff.changes if change.doc.key not in swapped]
    for change in compare_renders(list(on_base.values()), swap.added, diff.environment, ordered):
        twin = proposed.get(change_key(change)) or of_same_resource.get(change.doc.key)
        changes.append(replace(change, source=twin.source, parents=twin.parents) if twin else change)
    return tuple(changes)


def _reasons(skips: list[Skip]) -> str:
    return skips[0].reason + (f", and {len(skips) - 1} more settings hold edits back" if skips[1:] else "")
