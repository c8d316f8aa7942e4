"""Searches for the values of a repair, and confirms them with a full check of the edited files."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...model.documents import Place
from ...model.findings import Finding, FindingKey
from ...model.judgements import TextEdit
from ...read.text_edits import with_edits
from ...repo.trees import EditedTree
from ...rules.advice.actions import may_be_repaired
from ...rules.advice.least_capacity import LeastCapacity
from ...rules.advice.movables import Texts
from ...rules.advice.repair_search import RepairSearch
from .together import Judge, Undoing

# If the in-memory search was wrong, the search is repeated with full checks. A check that renders costs far more.
_MOST_CHECKS, _MOST_RENDERED_CHECKS = 60, 3


class ConfirmedValues(NamedTuple):
    search: RepairSearch
    texts: Texts
    left: set[FindingKey]  # the errors that a full check still finds with these values


class _Checked(NamedTuple):
    """The result of a full check with one set of values."""

    errors: set[FindingKey]
    leaves_less: bool = False


def best_values(undoing: Undoing, undone: list[Finding], least: LeastCapacity, judge: Judge) -> ConfirmedValues | None:
    """Returns the values that cure the most without lowering capacity too far, or None if no values help."""
    trial = undoing.judged
    faults, secret_files = trial.judgement.errors, trial.comparison.secrets.files
    existing = {fault.key for fault in faults}
    checked = {frozenset[TextEdit](): _Checked(existing)}

    def check(texts: Texts) -> _Checked:
        if (edits := _text_edits(texts)) not in checked:
            outcome = judge(with_text_edits(undoing.tree, edits))
            leaves_less = bool(least.of(outcome.environments).shortfalls())
            checked[edits] = _Checked({error.key for error in outcome.judgement.errors}, leaves_less)
        return checked[edits]

    kept = [Place(error.change.doc, error.change.path) for error in undone if error.change]
    # Measuring capacity at every step is slow, and few repairs leave too little. So only a second search measures it.
    for capacity in (None, least.of(trial.environments)):
        search = RepairSearch(faults, trial.environments, secret_files, kept, capacity)
        texts = _confirmed(search, faults, check)
        left, leaves_less = check(texts)
        if not leaves_less:
            return ConfirmedValues(search, texts, left) if left < existing else None
    return None


def _confirmed(search: RepairSearch, faults: list[Finding], check: Callable[[Texts], _Checked]) -> Texts:
    moved = {movable.value for movable in search.movables}
    beyond_repair = {
        fault.key for fault in faults if not may_be_repaired(fault) or moved.isdisjoint(search.values_of(fault))
    }
    texts = search.best()
    if check(texts).errors <= beyond_repair:
        return texts
    beyond_repair = check(search.least()).errors
    if check(texts).errors <= beyond_repair:
        return texts
    is_rendered = any(showing.place.doc.is_rendered for value in moved for showing in value.showings)
    tried = {_text_edits(texts), _text_edits(search.least())}
    most_checks = len(tried) + (_MOST_RENDERED_CHECKS if is_rendered else _MOST_CHECKS)

    def passes(texts: Texts) -> bool:
        if len(tried) >= most_checks and _text_edits(texts) not in tried:
            return False
        tried.add(_text_edits(texts))
        return check(texts).errors <= beyond_repair

    return search.best_by(passes)


def _text_edits(texts: Texts) -> frozenset[TextEdit]:
    moved = {movable: text for movable, text in texts.items() if text != movable.part.group}
    return frozenset(filter(None, (movable.value.text_edit(movable.part, text) for movable, text in moved.items())))


def with_text_edits(tree: EditedTree, edits: Iterable[TextEdit]) -> EditedTree:
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.file].append(edit)
    entries = {
        file: tree.blobs.add(with_edits(tree.read(file), in_file), entry.mode)
        for file, in_file in by_file.items()
        if (entry := tree.entry(file))
    }
    return EditedTree(tree.base, tree.edits | entries)
