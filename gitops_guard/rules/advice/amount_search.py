"""Finds the ranges of amounts that pass at one place, by trying amounts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import Any, NamedTuple

from ...values.amounts import Amount, Notation, Number, in_unit, is_bare, notation_of, parse_limit
from ...values.bounds import Bound
from ...values.data import ABSENT

# If a value passes at this many units, its range counts as having no upper end.
_ENDLESS = 1 << 40


class Range(NamedTuple):
    """A range of values that pass. The next value past each end fails. An end of None means no limit."""

    low: str | None
    high: str | None
    is_below: bool  # True if the whole range is below the current value
    after: str = ""  # the word before the amount, if the amount is only a part of the value

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return f"up to {self.high}" if self.high else f"from {self.low} up" if self.low else "at any amount"
        return f"at {self.low}" if self.low == self.high else f"from {self.low} to {self.high}"


@dataclass
class AmountSearch:
    current: Any
    old: Any
    milli: bool
    permitted: list[Bound]  # the amount must meet one of these bounds
    required: list[Bound]  # the amount must meet all of these bounds
    unlimited: list[Any]  # further values that mean no limit, besides those in the bounds

    def __post_init__(self) -> None:
        self._every = [nested for bound in (*self.permitted, *self.required) for nested in bound.with_nested()]
        self._unit = next((nested.unit for nested in self._every if nested.unit), None)

    def ranges(self, passes: Callable[[str], bool]) -> list[Range]:
        if not (notation := self.notation()):
            return []

        def text(units: int) -> str:
            return notation.text(units * notation.unit)

        ends = [amount.number for value in (self.old, self.current) if (amount := self.amount(value))]
        ends += [end for bound in self.required for end in bound.interval(ABSENT, self.milli) if end is not None]
        starts = [Fraction(end) / notation.unit for end in ends]
        cuts = sorted({round_(Fraction(cut) / notation.unit) for cut in self._cuts() for round_ in (floor, ceil)})
        spans = [
            _span(lambda units: passes(text(units)), least, most, starts)
            for bound in self.permitted
            if not bound.promoted_from
            for least, most in _pieces(bound.interval(self.old, self.milli), notation.unit, cuts)
            # The old value passes because it is no change. That says nothing about the values around it.
            if not cuts or not replace(bound, extract=None).fault(self.old, text(least), self.milli)
        ]
        now = self.amount(self.current)
        return [
            Range(
                None if low == 0 and (high or not cuts) else text(low),
                None if high >= _ENDLESS else text(high),
                now is not None and high * notation.unit < now.number,
            )
            for low, high in _joined([span for span in spans if span])
        ]

    def amount(self, value: Any) -> Amount | None:
        return in_unit(value, self._unit, self.milli) or parse_limit(value, self.milli)

    def notation(self) -> Notation | None:
        """Returns the notation for amounts at this place, or None if the bounds are not about amounts."""
        outermost = (*self.permitted, *self.required)
        limits = [
            limit for bound in self.permitted for nested in bound.with_nested() for limit in (nested.max, nested.min)
        ]
        samples = [value for value in (self.current, self.old, *limits) if self.amount(value)]
        is_about_text = any(
            bound.matches or bound.semver or (bound.extract and bound not in outermost) for bound in self._every
        )
        if not samples or is_about_text or any(bound.one_of for bound in outermost):
            return None
        if is_bare(samples[0]) and (one := in_unit(1, self._unit, self.milli)):
            return Notation(one.number, bare_unit=one.number)
        notations = [notation_of(sample, self.milli) for sample in samples]
        with_unit = [form for form in notations if form.suffix or form.is_duration]
        notation = with_unit[0] if with_unit else min(notations, key=lambda form: form.unit)
        if notation.is_duration and not notation.suffix and (self._unit or any(form.suffix for form in with_unit)):
            # The program that reads the value may not accept `1m30s`, so write plain seconds.
            return notation._replace(suffix="s")
        return notation

    def ends(self) -> Iterator[Number]:
        """Yields every amount at which a bound may switch between pass and fail."""
        for bound in (*self.permitted, *self.required):
            yield from (end for end in bound.interval(self.old, self.milli) if end is not None)
        yield from self._cuts()

    def _cuts(self) -> Iterator[Number]:
        """Yields the amounts at which `any_of`, `not` or `unlimited` may switch between pass and fail."""
        nested = [inner for bound in (*self.permitted, *self.required) for inner in list(bound.with_nested())[1:]]
        for inner in nested:
            yield from (end for end in inner.interval(self.old, self.milli) if end is not None)
        listed = [
            *(value for inner in self._every for value in (*inner.unlimited, *(inner.one_of or ()))),
            *self.unlimited,
        ]
        yield from (amount.number for value in listed if (amount := self.amount(value)))


def _pieces(interval: tuple[Number | None, Number | None], unit: Number, cuts: list[int]) -> list[tuple[int, int]]:
    """Splits an interval of whole units into pieces: each cut alone, and each stretch between two cuts."""
    least = 0 if interval[0] is None else -(-interval[0] // unit)
    most = _ENDLESS if interval[1] is None else interval[1] // unit
    inside = [cut for cut in cuts if least <= cut <= most]
    between = [(low + 1, high - 1) for low, high in pairwise([least - 1, *inside, most + 1])]
    return [(low, high) for low, high in (*between, *zip(inside, inside, strict=True)) if low <= high]


def _span(passes: Callable[[int], bool], least: int, most: int, starts: list[Any]) -> tuple[int, int] | None:
    """Returns the span that passes between `least` and `most`, or None.

    Between two cuts, the passing values form one unbroken span. The search finds one value in it, and then both ends.
    """
    tried = [round_(start) for start in starts for round_ in (floor, ceil)]
    candidates = dict.fromkeys(min(max(start, least), most) for start in (*tried, least, most))
    inside = next(filter(passes, candidates), None) if least <= most else None
    if inside is None:
        return None
    low, high = _edge(passes, inside, least), _edge(passes, inside, most)
    # A `cel` expression may leave holes in the span. If a probe finds one, only `inside` is known to pass.
    probes = {probe for probe in (low + 1, high - 1, *tried) if low < probe < high}
    return (low, high) if all(map(passes, probes)) else (inside, inside)


def _edge(passes: Callable[[int], bool], good: int, end: int) -> int:
    if good == end or passes(end):
        return end
    stride = 1 if end > good else -1
    while abs(stride) < abs(end - good) and passes(good + stride):
        good, stride = good + stride, stride * 2
    bad = good + stride if abs(stride) < abs(end - good) else end
    while abs(bad - good) > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if passes(middle) else (good, middle)
    return good


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for low, high in sorted(spans):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
        else:
            joined.append((low, high))
    return joined
