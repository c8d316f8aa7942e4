"""The steps that lead from a number's old value to the proposed one."""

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

# These look like numbers, but one between two of them need not exist.
_NAMES_A_RELEASE = re.compile(r"(image|imagename|tag|version|revision|digest)$", re.IGNORECASE)


class WrittenAmount(NamedTuple):
    """The amount in a value, and how to read and write others like it."""

    part: Extracted
    old_text: str | None
    amounts: AmountSearch
    notation: Notation
    new: Number

    def number(self, text: Any) -> Number | None:
        amount = self.amounts.amount(text)
        return amount.number if amount else None


class Steps:
    """Step 0 is the old value, or the least valid one. The `last` is the proposed."""

    def __init__(
        self, value: EditedValue, written: WrittenAmount, shown: dict[Showing, WrittenAmount], grain: Number
    ) -> None:
        self.value, self.written, self._shown = value, written, shown
        self._unit = max(written.notation.unit, grain)
        self._cuts = sorted({self._as_written(each, cut) for each in shown.values() for cut in each.amounts.ends()})
        self.start_at(written.old_text or written.part.group)

    def start_at(self, text: str) -> None:
        self._start_text, start = text, self.written.number(text)
        assert start is not None
        self._sign = 1 if self.written.new >= start else -1
        # Whole units lie between the two ends, which themselves need not be whole.
        self._origin = floor(Fraction(start * self._sign) / self._unit)
        self.last = ceil(Fraction(self.written.new * self._sign) / self._unit) - self._origin
        self.last *= start != self.written.new

    def text(self, step: int) -> str:
        if step >= self.last or step <= 0:
            return self.written.part.group if step >= self.last else self._start_text
        return self.written.notation.text((self._origin + step) * self._sign * self._unit)

    def turns(self) -> list[int]:
        """The steps at which a bound may turn the verdict, the furthest first."""
        near = (floor(Fraction(cut * self._sign) / self._unit) - self._origin for cut in self._cuts)
        return sorted({each for step in near for each in (step - 1, step, step + 1) if 0 < each < self.last})[::-1]

    def starts(self) -> Iterator[str]:
        """Where a new value may start. It is never 0, which stops a workload or means no limit."""
        readings = self._shown.values()
        defaults = [(each, each.number(bound.default)) for each in readings for bound in each.amounts.permitted]
        units = {ceil(Fraction(cut) / self._unit) + more for cut in (self._unit, *self._cuts) for more in (0, 1)}
        numbers = [self._as_written(each, number) for each, number in defaults if number]
        numbers += [each * self._unit for each in sorted(units) if each >= 1]
        return map(self.written.notation.text, numbers)

    @property
    def needs_a_start(self) -> bool:
        """It is new, or its old value meant no limit and so says nothing of where to start."""
        return self.written.old_text is None or any(_is_no_limit(each, each.old_text) for each in self._shown.values())

    def shown_as(self, showing: Showing, text: str) -> Any:
        """What a render would make of it, if that is a copy or a multiple. The real render has the last word."""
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
    """None if the rules do not read an amount there, or if no amount stands for what was proposed."""
    paths = (value.place.path, at_fault.place.path)
    rules = search.rows_at(at_fault.rules, at_fault.place)
    is_release = any(map(names_a_release, paths)) or any(rule.operations == ("image",) for rule in rules)
    found = None if is_release else search.amount_at(at_fault.rules, at_fault.place)
    if not found or not (own := _written_amount(*found)) or _is_no_limit(own, own.part.group):
        return None
    shown = {at_fault: own}
    for showing in (each for each in value.showings if each is not at_fault):
        other = search.amount_at(showing.rules, showing.place)
        if reading := (other and _written_amount(*other)) or _alike(own, showing.old, showing.new):
            shown[showing] = reading
    written = own if value.place == at_fault.place else _alike(own, value.old, value.new)
    readers = (each for showing in shown for each in showing.rules.assessments if showing.place in each.places)
    return written and Steps(value, written, shown, max((each.grain for each in readers), default=0))


def _written_amount(part: Extracted, amounts: AmountSearch) -> WrittenAmount | None:
    if amounts.permitted and all(each.promoted_from for each in amounts.permitted):
        return None
    unlisted = [[replace(each, one_of=None) for each in side] for side in (amounts.permitted, amounts.required)]
    notation = replace(amounts, permitted=unlisted[0], required=unlisted[1]).notation()
    new, old = amounts.amount(part.group), amounts.amount(amounts.old)
    if not notation or not new or (amounts.old is not ABSENT and not (old and old.comparable(new))):
        return None
    return WrittenAmount(part, text_of(amounts.old) if old else None, amounts, notation, new.number)


def _alike(own: WrittenAmount, old: Any, new: Any) -> WrittenAmount | None:
    """The same edit where no rule says how to read it, as in a values file."""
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
    bounds = (each for bound in (*amounts.permitted, *amounts.required) for each in bound.with_nested())
    listed = [*amounts.unlimited, *(value for each in bounds for value in each.unlimited)]
    is_signed = any((end or 0) < 0 for end in amounts.ends())
    return text is not None and (is_among(text, listed) or ((reading.number(text) or 0) < 0 and not is_signed))
