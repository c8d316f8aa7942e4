"""Divides the way from a number's old value to its proposed value into steps, for the repair's search."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple

from ...values.amounts import Notation, Number, is_among, parse_limit
from ...values.bounds import Bound
from ...values.data import ABSENT, Path, text_of
from ...values.expressions import Extracted
from ...values.fields import short_text
from .amount_search import AmountSearch
from .edited_values import EditedValue, Showing, differing_amount, like
from .passing_values import PassingValues

# The values of these fields look like numbers, but a release between two of them may not exist.
_NAMES_A_RELEASE = re.compile(r"(image|imagename|tag|version|revision|digest)$", re.IGNORECASE)


class WrittenAmount(NamedTuple):
    """The amount inside a value, and how to read and write other amounts in the same form."""

    part: Extracted
    old_text: str | None
    amounts: AmountSearch
    notation: Notation
    new: Number

    def number(self, text: Any) -> Number | None:
        amount = self.amounts.amount(text)
        return amount.number if amount else None


class Steps:
    """The steps of one number.

    Step 0 is the old value or the least valid one, and step `last` is the proposed value.
    """

    def __init__(
        self, value: EditedValue, written: WrittenAmount, shown: dict[Showing, WrittenAmount], grain: Number
    ) -> None:
        self.value, self.written, self._shown = value, written, shown
        self._unit = max(written.notation.unit, grain)
        self._cuts = sorted(
            {self._as_written(reading, cut) for reading in shown.values() for cut in reading.amounts.ends()}
        )
        self.start_at(written.old_text or written.part.group)

    def start_at(self, text: str) -> None:
        self._start_text, start = text, self.written.number(text)
        assert start is not None
        self._sign = 1 if self.written.new >= start else -1
        # The steps between the two ends are whole units. The ends themselves may not be.
        self._origin = floor(Fraction(start * self._sign) / self._unit)
        self.last = ceil(Fraction(self.written.new * self._sign) / self._unit) - self._origin
        self.last *= start != self.written.new

    def text(self, step: int) -> str:
        if step >= self.last or step <= 0:
            return self.written.part.group if step >= self.last else self._start_text
        return self.written.notation.text((self._origin + step) * self._sign * self._unit)

    def turns(self) -> list[int]:
        """Returns the steps at which a bound may switch between pass and fail, the furthest first."""
        near = (floor(Fraction(cut * self._sign) / self._unit) - self._origin for cut in self._cuts)
        return sorted({turn for step in near for turn in (step - 1, step, step + 1) if 0 < turn < self.last})[::-1]

    def starts(self) -> Iterator[str]:
        """Yields the possible starts for a new value. 0 is never one, as it stops a workload or means no limit."""
        readings = self._shown.values()
        defaults = [
            (reading, reading.number(bound.default)) for reading in readings for bound in reading.amounts.permitted
        ]
        units = {ceil(Fraction(cut) / self._unit) + more for cut in (self._unit, *self._cuts) for more in (0, 1)}
        numbers = [self._as_written(reading, number) for reading, number in defaults if number]
        numbers += [count * self._unit for count in sorted(units) if count >= 1]
        return map(self.written.notation.text, numbers)

    @property
    def needs_a_start(self) -> bool:
        """Whether the value is new, or its old value meant no limit. The old value is then no place to start."""
        return self.written.old_text is None or any(
            _is_no_limit(reading, reading.old_text) for reading in self._shown.values()
        )

    def shown_as(self, showing: Showing, text: str) -> Any:
        """Predicts the rendered value, assuming that it is a copy or a multiple. A real render checks this later."""
        reading, number = self._shown.get(showing), self.written.number(text)
        if text == self.written.old_text and showing.old is not ABSENT:
            return showing.old
        if not reading or number is None or text == self.written.part.group:
            return showing.new
        if reading.part.group != self.written.part.group:
            exact = reading.new + (number - self.written.new) * self._slope(reading)
            text = reading.notation.text(floor(Fraction(exact) / reading.notation.unit) * reading.notation.unit)
        return like(showing.new, reading.part.before + text + reading.part.after)

    def _slope(self, reading: WrittenAmount) -> Fraction:
        was, shown = self.written.number(self.written.old_text), reading.number(reading.old_text)
        was, shown = (0, 0) if was is None or shown is None else (was, shown)
        return Fraction(reading.new - shown) / (self.written.new - was or 1) or Fraction(1)

    def _as_written(self, reading: WrittenAmount, number: Number) -> Number:
        return self.written.new + (number - reading.new) / self._slope(reading)


def names_a_release(path: Path) -> bool:
    return bool(_NAMES_A_RELEASE.search(short_text(path)))


def steps_of(value: EditedValue, at_fault: Showing, search: PassingValues) -> Steps | None:
    """Returns the steps for a value.

    Returns None if the rules do not read an amount there, or if the proposed value means no limit.
    """
    paths = (value.place.path, at_fault.place.path)
    rules = search.permits_at(at_fault.rules, at_fault.place)
    is_release = any(map(names_a_release, paths)) or any(rule.operations == ("image",) for rule in rules)
    found = None if is_release else search.amount_at(at_fault.rules, at_fault.place)
    if not found or not (own := _written_amount(*found)) or _is_no_limit(own, own.part.group):
        return None
    shown = {at_fault: own}
    for showing in (showing for showing in value.showings if showing is not at_fault):
        other = search.amount_at(showing.rules, showing.place)
        if reading := (other and _written_amount(*other)) or _alike(own, showing.old, showing.new):
            shown[showing] = reading
    written = own if value.place == at_fault.place else _alike(own, value.old, value.new)
    readers = (
        assessment
        for showing in shown
        for assessment in showing.rules.assessments
        if showing.place in assessment.places
    )
    return written and Steps(value, written, shown, max((assessment.grain for assessment in readers), default=0))


def _written_amount(part: Extracted, amounts: AmountSearch) -> WrittenAmount | None:
    if amounts.permitted and all(bound.promoted_from for bound in amounts.permitted):
        return None
    unlisted = [[replace(bound, one_of=None) for bound in side] for side in (amounts.permitted, amounts.required)]
    notation = replace(amounts, permitted=unlisted[0], required=unlisted[1]).notation()
    new, old = amounts.amount(part.group), amounts.amount(amounts.old)
    if not notation or not new or (amounts.old is not ABSENT and not (old and old.comparable(new))):
        return None
    return WrittenAmount(part, text_of(amounts.old) if old else None, amounts, notation, new.number)


def _alike(own: WrittenAmount, old: Any, new: Any) -> WrittenAmount | None:
    """Finds the same edit's amount in a value that no rule reads, such as a value in a values file."""
    found: tuple[Extracted, str | None] | None
    if parse_limit(new, own.amounts.milli):
        found = Extracted("", text_of(new), ""), None if old is ABSENT else text_of(old)
    elif not (found := differing_amount(old, new, own.part.group)):
        return None
    part, was = found
    if part.group == own.part.group and (was is None or own.number(was) is not None):
        return own._replace(part=part, old_text=was or own.old_text)
    return _written_amount(part, AmountSearch(part.group, was or ABSENT, own.amounts.milli, [Bound()], [], []))


def _is_no_limit(reading: WrittenAmount, text: str | None) -> bool:
    amounts = reading.amounts
    bounds = (nested for bound in (*amounts.permitted, *amounts.required) for nested in bound.with_nested())
    listed = [*amounts.unlimited, *(value for nested in bounds for value in nested.unlimited)]
    is_signed = any((end or 0) < 0 for end in amounts.ends())
    return text is not None and (is_among(text, listed) or ((reading.number(text) or 0) < 0 and not is_signed))
