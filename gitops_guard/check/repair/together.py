"""Undoes edits together if they have one aim, such as the halves of a rename, or a smaller pool for more pods."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...model.changes import Change
from ...model.documents import Doc, Place
from ...model.findings import Finding
from ...read.files import read_file
from ...repo.trees import EditedTree
from ...rules.advice.least_capacity import LeastCapacity, RemainingCapacity, Shortfall
from ...rules.judge import Judged
from .same_aim import SameAim
from .undo import taken_back

Judge = Callable[[EditedTree], Judged]
_MOST_ROUNDS = 6


class Undoing(NamedTuple):
    tree: EditedTree
    judged: Judged  # the judgement of `tree`
    companions: dict[Finding, tuple[Change, ...]]  # for each error, the other edits that are undone with its own


class Undoer:
    """Undoes the refused edits of one proposal, with the edits that depend on them."""

    def __init__(self, tree: EditedTree, judged: Judged, judge: Judge) -> None:
        self._tree, self._judged, self._judge = tree, judged, judge
        self._same_aim = SameAim(judged.comparison)
        self.least = LeastCapacity(judged.environments, judged.judgement.errors)

    def has_companions(self, errors: Sequence[Finding]) -> bool:
        """Whether other edits may have to be undone with the edits of these errors.

        Only a full check can tell for sure.
        """
        own = [change for error in errors for change in error.changes]
        return bool(own) and (any(map(self._same_aim.companions_of, errors)) or self.least.may_be_a_trade(own))

    def undo(self, errors: Sequence[Finding]) -> Undoing:
        companions = {error: self._same_aim.companions_of(error) for error in errors}
        error_of = {change: error for error in errors for change in (*error.refused_effects, *error.changes)}
        current, outcome = self._tree, self._judged
        following = taken_back(current, errors, [change for changes in companions.values() for change in changes])
        for _ in range(_MOST_ROUNDS):
            if following.edits == current.edits:
                break
            current, outcome = following, self._judge(following)
            causes = _causes_of_shortfalls(self.least.of(outcome.environments))
            for shortfall, changes in causes.items():
                for error in self._errors_behind(shortfall, error_of) or errors[:1]:
                    companions[error] += changes
            following = taken_back(current, (), [change for changes in causes.values() for change in changes])
        written = {error: _as_written(changes, error.changes, self._tree) for error, changes in companions.items()}
        return Undoing(current, outcome, written)

    def _errors_behind(self, shortfall: Shortfall, error_of: Mapping[Change, Finding]) -> list[Finding]:
        subject = shortfall.measure.subject
        without_effect = (error for error in self._without_effect if subject and subject.key in error.meant_for)
        involved = (error_of[change] for change in self.least.changes_behind(shortfall) if change in error_of)
        return list(dict.fromkeys([*(error for error in without_effect if error.change in error_of), *involved]))

    @cached_property
    def _without_effect(self) -> list[Finding]:
        return [error for error in self._judged.judgement.errors if error.meant_for]


def in_proposal(place: Place, tree: EditedTree) -> Place:
    """Returns the place in the proposal's version of a file that matches a place in a trial's version.

    The line may differ.
    """
    doc = place.doc
    if not doc.file or not tree.entry(doc.file) or doc.content == tree.read(doc.file):
        return place
    return place._replace(doc=_docs_by_key(doc.file, tree.read(doc.file), doc.syntax).get(doc.key, doc))


@lru_cache(maxsize=2)
def _docs_by_key(file: str, content: bytes, syntax: str) -> dict[Hashable, Doc]:
    """Returns a file's documents by key. The result is cached, because one large file may hold hundreds of values."""
    return {doc.key: doc for doc in reversed(read_file(file, content, syntax).docs or [])}


def _causes_of_shortfalls(measured: RemainingCapacity) -> dict[Shortfall, list[Change]]:
    """Returns the edits that cause each shortfall of capacity.

    Shortfalls of single resources come first. Curing those undoes fewer edits, and may cure the total too.
    """
    shortfalls = sorted(measured.shortfalls(), key=repr)
    shares = [shortfall for shortfall in shortfalls if shortfall.measure.subject]
    return {shortfall: measured.causes_of(shortfall) for shortfall in shares or shortfalls}


def _as_written(changes: list[Change], own: list[Change], tree: EditedTree) -> tuple[Change, ...]:
    """Returns each edit once, except those in `own`, with the proposal's version of its document."""
    known = {change.spot for change in own}
    edits = {change.spot: change.written for change in changes if change.written.doc.is_written}
    return tuple(
        replace(edit, after=in_proposal(edit.place, tree).doc) if edit.after else edit
        for spot, edit in edits.items()
        if spot not in known
    )
