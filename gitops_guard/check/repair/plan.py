"""Works out the repair: which edits must be undone, and other values for the rest."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ...errors import GuardError
from ...model.documents import Place
from ...model.findings import Finding, FindingKey, FindingKind
from ...model.judgements import Action, Repair, ValueEdit
from ...read.text_edits import text_at
from ...repo.trees import EditedTree
from ...rules.advice.actions import action_without_repair, may_be_repaired
from ...rules.advice.movables import Movable, Texts, ordered_pair
from ...rules.judge import Judged
from .confirmed_values import best_values, with_text_edits
from .together import Judge, Undoer, Undoing, in_proposal


class RepairedTree(NamedTuple):
    repair: Repair
    tree: EditedTree  # with the repair's edits


def repair_of(tree: EditedTree, judged: Judged, judge: Judge) -> RepairedTree:
    errors, undoer = judged.judgement.errors, Undoer(tree, judged, judge)
    to_undo = [error for error in errors if action_without_repair(error) is Action.UNDO]
    repair = Repair(passes=not errors)
    # A trial may fail, as when a download does. The verdict is still valid then, only without a repair.
    with suppress(GuardError):
        hopeless = [error for error in to_undo if not may_be_repaired(error)]
        repair = _searched(tree, judged, hopeless, undoer, judge)
        uncured = [error for error in to_undo if not repair.settles(error)]
        if uncured != hopeless and undoer.has_companions(uncured):
            # These edits must be undone too. The edits that go with them may include a value that the first repair
            # needs.
            repair = _searched(tree, judged, uncured, undoer, judge)
    return RepairedTree(repair, with_text_edits(tree, (edit.text for edit in repair.edits)))


def _searched(tree: EditedTree, judged: Judged, undone: list[Finding], undoer: Undoer, judge: Judge) -> Repair:
    errors = judged.judgement.errors
    going = set(undone)
    others = [error for error in errors if error not in going]
    undoing = Undoing(tree, judged, {})
    if undone and (_may_free_room(undone, others) or undoer.has_companions(undone)):
        undoing = undoer.undo(undone)
    if _keys_of(FindingKind.UNREADABLE, undoing.judged) - _keys_of(FindingKind.UNREADABLE, judged):
        # A build that fails shows none of its other errors.
        undoing = undoing._replace(tree=tree, judged=judged)
    trial = undoing.judged
    faults = {fault.key: fault for fault in trial.judgement.errors}
    repair = Repair(
        passes=False,
        fixed_by_undo=frozenset(error for error in others if may_be_repaired(error) and error.key not in faults),
        undone_with=undoing.companions,
    )
    if not any(map(may_be_repaired, others)) or not (found := best_values(undoing, undone, undoer.least, judge)):
        return repair
    search, texts, left = found
    edits = {movable.value: edit for movable, edit in _value_edits(texts, tree).items()}

    def edits_that_fix(fault: Finding) -> tuple[ValueEdit, ...]:
        return tuple(edits[value] for value in search.values_of(fault) if value in edits) or tuple(edits.values())

    cured = [error for error in others if edits and error.key in faults and error.key not in left]
    if trial is not judged and cured and _does_harm_by_itself(edits.values(), tree, judged, undoer, judge):
        return repair._replace(waiting=frozenset(cured))
    fixes = {error: edits_that_fix(faults[error.key]) for error in cured}
    repair = repair._replace(edits=tuple(edits.values()), fixes=fixes, keeps_capacity=search.keeps_capacity)
    return repair._replace(passes=not left and trial is judged)


def _does_harm_by_itself(
    edits: Iterable[ValueEdit], tree: EditedTree, judged: Judged, undoer: Undoer, judge: Judge
) -> bool:
    """Whether the repair's values add a `fragile` warning or leave too little capacity if nothing is undone.

    The values assume that other edits are undone, but the author may get those edits permitted and keep them.
    """
    outcome = judge(with_text_edits(tree, (edit.text for edit in edits)))
    has_new_warning = bool(_keys_of(FindingKind.FRAGILE, outcome) - _keys_of(FindingKind.FRAGILE, judged))
    return has_new_warning or bool(undoer.least.of(outcome.environments).shortfalls())


def _may_free_room(undone: list[Finding], others: list[Finding]) -> bool:
    """Whether undoing the refused edits may leave more room for the other values.

    An edit that must go anyway should not use up a sum's limit. Nor should a refused minimum keep its maximum high.
    """
    if any(error.kind is FindingKind.INVARIANT for error in others):
        return True
    is_in_a_pair = any(ordered_pair(error.change.place) for error in undone if error.change)
    return is_in_a_pair and any(map(may_be_repaired, others))


def _keys_of(kind: FindingKind, judged: Judged) -> set[FindingKey]:
    return {finding.key for finding in judged.judgement.findings if finding.kind is kind}


def _value_edits(texts: Texts, tree: EditedTree) -> dict[Movable, ValueEdit]:
    edits = {}
    for movable, text in texts.items():
        doc, path, _ = in_proposal(movable.value.place, tree)
        at = text_at(doc, path, movable.part.before, movable.part.group)
        if at and text != movable.part.group and doc.content == tree.read(at.file):
            value, shown_at = movable.written(text), tuple(showing.place for showing in movable.value.showings)
            edits[movable] = ValueEdit(Place(doc, path), movable.value.new, value, at._replace(new=text), shown_at)
    return dict(sorted(edits.items(), key=lambda item: item[1].text))
