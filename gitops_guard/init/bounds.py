"""Derives a permit's bound from past edits that follow one pattern."""

from typing import Any, NamedTuple

from ..values.amounts import Amount, notation_of, parse_amount, reads_milli
from ..values.bounds import Bound
from ..values.data import leaves, text_of
from ..values.words import Word
from .change_patterns import ChangePattern, PatternKind
from .release_bounds import is_dated, release_bound
from .survey import PastEdit, Survey, commits_of, recurs
from .updates import Update, updates_in


class Fit(NamedTuple):
    bound: dict[str, Any]
    edits: list[PastEdit]  # the past edits that support the bound
    why: str


def fit(pattern: ChangePattern, edits: list[PastEdit]) -> Fit | None:
    """Returns the bound that the edits suggest, or None if fewer than two commits support it."""
    found = _FITTERS[pattern.kind](edits) if edits else None
    return found if found and recurs(found.edits) else None


def _level(updates: list[Update], levels: tuple[str, ...]) -> list[str]:
    """Returns the lowest `semver` level that allows the releases, as a list of one level or none.

    Major releases are ignored if they are rare: a single commit, or up to one commit in ten.
    """

    def commits_within(level: str) -> int:
        return len(commits_of(update.edit for update in updates if update.is_within(level)))

    if not (every := commits_within("major")):
        return []
    tolerated = {"minor": max(1, every // 10)}
    return [next((level for level in levels if every - commits_within(level) <= tolerated.get(level, 0)), "major")]


def _images(edits: list[PastEdit]) -> Fit | None:
    # A rollback or a single major release is outside the bound. It still counts as evidence that images are updated.
    updates = updates_in(edits)
    retagged = [update for update in updates if update.old.tag != update.new.tag]
    levels = _level([update for update in retagged if not is_dated(update.new.tag)], ("minor",))
    levels = levels or ["digest"] * (len(retagged) < len(updates))
    bound = release_bound(levels, {update.new.tag for update in retagged})
    return Fit(bound, edits, "A newer release of the same image is routine.") if bound else None


def _versions(edits: list[PastEdit]) -> Fit | None:
    updates = updates_in(edits)
    levels = _level(updates, ("patch", "minor"))
    others = [update for update in updates if not update.is_within("major")]
    bound = release_bound(levels, {update.new.tag for update in others})
    admitted = [update.edit for update in updates if not levels or update.is_within(levels[0])]
    return Fit(bound, admitted, "Upgrades of this size have been routine.") if bound else None


def _amounts(edits: list[PastEdit]) -> Fit | None:
    amounts: dict[Any, Amount] = {}
    admitted = []
    for edit in edits:
        change = edit.change
        sides = {value: parse_amount(value, reads_milli(change.path)) for value in (change.old, change.new)}
        # Zero is left out of the range, because it often switches something off or removes a limit.
        usable = {value: amount for value, amount in sides.items() if amount and amount.number}
        if change.new in usable:
            admitted.append(edit)
            amounts |= usable
    if len({amount.is_duration for amount in amounts.values()}) != 1:
        return None
    ordered = sorted(amounts, key=lambda value: amounts[value].number)
    return Fit(
        {"min": _tidy(ordered[0]), "max": _tidy(ordered[-1])}, admitted, "This is the range of values used so far."
    )


def step_for_a_folder(found: Fit, survey: Survey) -> dict[str, Any]:
    """Returns a `step` for the bound if a resource of the same kind has a value far above the range.

    Without a step, a range that was learnt from small resources would let an author cut a large one down into it.
    """
    changes = [edit.change for edit in found.edits]
    milli = reads_milli(changes[0].path)
    least, most = Bound(**found.bound).interval(None, milli)
    if least is None or most is None:
        return {}
    places = {(change.doc.kind, change.environment, change.path[-1]) for change in changes}
    for state, doc in survey.mentioning(*(Word(str(key)) for _, _, key in places)):
        for path, value in leaves(doc.body):
            amount = parse_amount(value, milli) if path and (doc.kind, state.environment, path[-1]) in places else None
            if amount and amount.number > most + (most - least):
                return {"step": _tidy(notation_of(found.bound["min"], milli).text(most - least))}
    return {}


def _tidy(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isascii() and value.isdigit() else value


def _choices(edits: list[PastEdit]) -> Fit:
    values = {text_of(value) for edit in edits for value in (edit.change.old, edit.change.new)}
    return Fit({"one_of": sorted(values)}, edits, "These are the values used so far.")


def _counters(edits: list[PastEdit]) -> Fit:
    rising = [edit for edit in edits if not Bound(direction="up").fault(edit.change.old, edit.change.new)]
    return Fit({"direction": "up"}, rising, "Raising this counter restarts the pods.")


def _restarts(edits: list[PastEdit]) -> Fit:
    return Fit({}, edits, "A restart changes no setting.")


_FITTERS = {
    PatternKind.IMAGE: _images,
    PatternKind.VERSION: _versions,
    PatternKind.AMOUNT: _amounts,
    PatternKind.CHOICE: _choices,
    PatternKind.COUNTER: _counters,
    PatternKind.RESTART: _restarts,
}
