"""Finds the edited values that a repair may move: where each is written, and where it appears when rendered."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

from ...diff.origins import written_places
from ...kube.secrets import is_secret
from ...model.changes import Change
from ...model.documents import Place
from ...model.judgements import TextEdit
from ...read.text_edits import text_at
from ...values.data import ABSENT, text_of, value_at
from ...values.expressions import Extracted
from .environment_rules import EnvironmentRules

_AMOUNT = re.compile(r"((?<![\w.])[0-9]+(?:\.[0-9]+)?[A-Za-z]{0,3}(?![\w.]))")


@dataclass(eq=False, slots=True)
class Showing:
    """One place where the rules see a value: in its own file, or in a document that is rendered from it."""

    rules: EnvironmentRules
    change: Change
    place: Place

    @property
    def old(self) -> Any:
        return self.change.old if self.change.operation == "change" else ABSENT

    @property
    def new(self) -> Any:
        return value_at(self.place.doc.body, self.place.path)


@dataclass(eq=False)
class EditedValue:
    """A value as it is written in a file, with every place where the rules see it."""

    place: Place  # where the value is written in a file
    old: Any
    new: Any
    showings: list[Showing] = field(default_factory=list)

    def typed(self, text: str) -> Any:
        return like(self.new, text)

    def text_edit(self, part: Extracted, text: str) -> TextEdit | None:
        found = text_at(self.place.doc, self.place.path, part.before, part.group)
        return found and found._replace(new=text)


def like(sample: Any, text: str) -> Any:
    """Returns the text with the type of `sample`, so a number stays a number and text stays text."""
    if isinstance(sample, str) or not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        return text
    return float(text) if "." in text else int(text)


def differing_amount(old: Any, new: Any, wanted: str = "") -> tuple[Extracted, str | None] | None:
    """Returns the one amount in which two texts differ, and its old value.

    If there is no old text of the same form, the amount is the one that is written as `wanted`.
    """
    # The split puts the amounts at the odd positions, and the text around them at the even ones.
    new_parts, old_parts = _AMOUNT.split(text_of(new)), _AMOUNT.split(text_of(old))
    amount_positions = range(1, len(new_parts), 2)
    has_same_form = old is not ABSENT and new_parts[::2] == old_parts[::2]
    if has_same_form:
        positions = [position for position in amount_positions if new_parts[position] != old_parts[position]]
    else:
        positions = [position for position in amount_positions if new_parts[position] == wanted]
    if len(positions) != 1:
        return None
    [position] = positions
    amount = Extracted("".join(new_parts[:position]), new_parts[position], "".join(new_parts[position + 1 :]))
    return amount, old_parts[position] if has_same_form else None


def edited_values(environments: list[EnvironmentRules], secret_files: Collection[str]) -> dict[Place, EditedValue]:
    """Maps each place where the rules see an edited value to that value."""
    values: dict[Hashable, EditedValue] = {}
    for rules in environments:
        for change in (*rules.changes, *rules.diff.inputs):
            for shown, written, old in written_places(change):
                key = written.doc.file, written.doc.address, written.path
                if key not in values:
                    values[key] = EditedValue(written, old, value_at(written.doc.body, written.path))
                values[key].showings.append(Showing(rules, change, shown))
    # A repair is printed, so a secret must not be part of one.
    movable = (value for value in values.values() if _is_text_or_number(value) and not _is_secret(value, secret_files))
    return {showing.place: value for value in movable for showing in value.showings}


def with_aliases(values: list[EditedValue], others: Collection[EditedValue]) -> dict[EditedValue, EditedValue]:
    """Joins the values that YAML aliases take from the same spot in a file, and maps each one to the joined value."""
    files_with_anchors = {value.place.doc.file for value in values if b"&" in value.place.doc.content}
    by_spot: dict[Hashable, list[EditedValue]] = defaultdict(list)
    for value in dict.fromkeys([*values, *others]):
        doc, path, _ = value.place
        spot = text_at(doc, path, "", text_of(value.new)) if doc.file in files_with_anchors else None
        by_spot[spot or value].append(value)
    joined: dict[EditedValue, EditedValue] = {}
    for aliases in by_spot.values():
        first = aliases[0]
        showings = [showing for alias in aliases for showing in alias.showings]
        joined |= dict.fromkeys(aliases, EditedValue(first.place, first.old, first.new, showings))
    return joined


def _is_text_or_number(value: EditedValue) -> bool:
    return isinstance(value.new, str | int | float) and not isinstance(value.new, bool)


def _is_secret(value: EditedValue, secret_files: Collection[str]) -> bool:
    places = [value.place, *(showing.place for showing in value.showings)]
    return value.place.doc.file in secret_files or any(is_secret(doc, path, value.new) for doc, path, _ in places)
