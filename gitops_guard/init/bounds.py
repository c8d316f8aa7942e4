"""The bound that the past edits of one pattern suggest."""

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
    edits: list[PastEdit]  # those that support it
    why: str


def fit(pattern: ChangePattern, edits: list[PastEdit]) -> Fit | None:
    """None unless two commits or more support one bound."""
    found = _FITTERS[pattern.kind](edits) if edits else None
    return found if found and recurs(found.edits) else None


def _level(updates: list[Update], levels: tuple[str, ...]) -> list[str]:
    """The lowest level that admits all the releases. One major release, or one in ten, does not make a pattern."""

    def commits_within(level: str) -> int:
        return len(commits_of(update.edit for update in updates if update.is_within(level)))

    if not (every := commits_within("major")):
        return []
    tolerated = {"minor": max(1, every // 10)}
    return [next((level for level in levels if every - commits_within(level) <= tolerated.get(level, 0)), "major")]


def _images(edits: list[PastEdit]) -> Fit | None:
    # A rollback or a lone major release stays outside the bound, and still shows that images get bumped.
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
        # Zero switches a thing off, or lifts its limit.
        usable = {value: amount for value, amount in sides.items() if amount and amount.number}
        if change.new in usable:
            admitted.append(edit)
            amounts |= usable
    if len({amount.is_duration for amount in amounts.values()}) != 1:
        return None
    ordered = sorted(amounts, key=lambda value: amounts[value].number)
    return Fit({"min": _tidy(ordered[0]), "max": _tidy(ordered[-1])}, admitted, "The range that it has run at so far.")


def step_for_a_folder(found: Fit, survey: Survey) -> dict[str, Any]:
    """A range from small resources must not let a large one beside them be cut down into it."""
    changes = [each.change for each in found.edits]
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
    values = {text_of(value) for each in edits for value in (each.change.old, each.change.new)}
    return Fit({"one_of": sorted(values)}, edits, "The values that it has had so far.")


def _counters(edits: list[PastEdit]) -> Fit:
    rising = [each for each in edits if not Bound(direction="up").fault(each.change.old, each.change.new)]
    return Fit({"direction": "up"}, rising, "A counter that is raised to restart the pods.")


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
