"""Works out the repair: other values for a change's edits, which a whole check of the edited files has confirmed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from ...errors import GuardError
from ...model.documents import Place
from ...model.findings import Finding, FindingKey, FindingKind
from ...model.judgements import Action, Repair, TextEdit, ValueEdit
from ...read.files import read_file
from ...read.text_edits import text_at, with_edits
from ...repo.trees import EditedTree
from ...rules.advice.actions import action_without_repair
from ...rules.advice.movables import Movable, Texts
from ...rules.advice.repair_search import REPAIRABLE, RepairSearch
from ...rules.judge import Judged

# Where the search in memory was wrong, whole checks take its place. One that renders costs far more.
_MOST_CHECKS, _MOST_RENDERED_CHECKS = 60, 3
Judge = Callable[[EditedTree], Judged]


class RepairedTree(NamedTuple):
    repair: Repair
    tree: EditedTree  # with the repair's edits


def repair_of(tree: EditedTree, judged: Judged, judge: Judge) -> RepairedTree:
    errors = judged.judgement.errors
    if any(error.kind in REPAIRABLE for error in errors):
        # The verdict stands even if a trial cannot be made, as when a fetch fails.
        with suppress(GuardError):
            return _searched(tree, judged, judge)
    return RepairedTree(Repair(passes=not errors), tree)


def _searched(tree: EditedTree, judged: Judged, judge: Judge) -> RepairedTree:
    errors = judged.judgement.errors
    undone = [error for error in errors if error.kind not in REPAIRABLE and action_without_repair(error) is Action.UNDO]
    trial_tree, trial = tree, judged
    if undone and any(error.kind is FindingKind.INVARIANT for error in errors):
        from .undo import taken_back

        # What has to go anyway must not use up the room that the rest needs.
        trial_tree = taken_back(tree, undone)
        trial = judge(trial_tree) if trial_tree.edits != tree.edits else judged
    faults = {fault.key: fault for fault in trial.judgement.errors}
    kept = [Place(error.change.doc, error.change.path) for error in undone if error.change]
    search = RepairSearch(trial.judgement.errors, trial.environments, trial.comparison.secrets.files, kept)
    texts, left = _confirmed(search, trial.judgement.errors, trial_tree, judge)
    edits = {movable.value: edit for movable, edit in _value_edits(texts, tree, trial_tree).items()}

    def edits_that_fix(fault: Finding) -> tuple[ValueEdit, ...]:
        return tuple(edits[value] for value in search.values_of(fault) if value in edits) or tuple(edits.values())

    cured = [error for error in errors if edits and error.key in faults and error.key not in left]
    repair = Repair(
        passes=not left and trial is judged,
        edits=tuple(edits.values()),
        fixes={error: edits_that_fix(faults[error.key]) for error in cured},
        fixed_by_undo=frozenset(
            error for error in errors if error.kind is FindingKind.INVARIANT and error.key not in faults
        ),
    )
    return RepairedTree(repair, _edited(tree, (edit.text for edit in repair.edits)))


def _confirmed(
    search: RepairSearch, faults: list[Finding], tree: EditedTree, judge: Judge
) -> tuple[Texts, set[FindingKey]]:
    """The values, and the errors that a whole check still finds with them."""
    existing = {fault.key for fault in faults}
    checked: dict[frozenset[TextEdit], set[FindingKey]] = {frozenset(): existing}

    def left(texts: Texts) -> set[FindingKey]:
        if (edits := _text_edits(texts)) not in checked:
            checked[edits] = {error.key for error in judge(_edited(tree, edits)).judgement.errors}
        return checked[edits]

    moved = {movable.value for movable in search.movables}
    beyond_repair = {
        fault.key for fault in faults if fault.kind not in REPAIRABLE or moved.isdisjoint(search.values_of(fault))
    }
    texts = search.best()
    if not left(texts) <= beyond_repair:
        beyond_repair = left(search.least())
    if not left(texts) <= beyond_repair:
        is_rendered = any(showing.place.doc.is_rendered for value in moved for showing in value.showings)
        most_checks = len(checked) + (_MOST_RENDERED_CHECKS if is_rendered else _MOST_CHECKS)

        def passes(texts: Texts) -> bool:
            may_check = len(checked) < most_checks or _text_edits(texts) in checked
            return may_check and left(texts) <= beyond_repair

        texts = search.best_by(passes)
    return (texts, left(texts)) if left(texts) < existing else ({}, existing)


def _text_edits(texts: Texts) -> frozenset[TextEdit]:
    moved = {movable: text for movable, text in texts.items() if text != movable.part.group}
    return frozenset(filter(None, (movable.value.text_edit(movable.part, text) for movable, text in moved.items())))


def _value_edits(texts: Texts, tree: EditedTree, trial_tree: EditedTree) -> dict[Movable, ValueEdit]:
    """Located in the proposal, whose lines may differ from the trial's."""
    edits = {}
    for movable, text in texts.items():
        doc, path, _ = movable.value.place
        if doc.file and tree.entry(doc.file) != trial_tree.entry(doc.file):
            proposed = read_file(doc.file, tree.read(doc.file), doc.syntax).docs or ()
            doc = next((other for other in proposed if other.key == doc.key), doc)
        at = text_at(doc, path, movable.part.before, movable.part.group)
        if at and text != movable.part.group and doc.content == tree.read(at.file):
            value, shown_at = movable.written(text), tuple(showing.place for showing in movable.value.showings)
            edits[movable] = ValueEdit(Place(doc, path), movable.value.new, value, at._replace(new=text), shown_at)
    return dict(sorted(edits.items(), key=lambda item: item[1].text))


def _edited(tree: EditedTree, edits: Iterable[TextEdit]) -> EditedTree:
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.file].append(edit)
    entries = {
        file: tree.blobs.add(with_edits(tree.read(file), in_file), entry.mode)
        for file, in_file in by_file.items()
        if (entry := tree.entry(file))
    }
    return EditedTree(tree.base, tree.edits | entries)
