"""Prints the amounts of a total in its limit's unit."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, floor

from ....values.amounts import Number, figure_text, notation_of, suffix_of
from .sums import Line

_MOST_LOOKED_AT = 50


class Figures:
    """Formats the amounts. A sum and its limit are rounded apart, so a sum past the limit never prints as equal."""

    def __init__(self, limit: Line, lines: Sequence[Line], sign: int) -> None:
        found = [line.found for line in (limit, *lines[:_MOST_LOOKED_AT])]
        notations = [notation_of(value.value, value.milli) for value in (*found[1:], found[0])]
        self._of_durations = next((notation for notation in notations if notation.is_duration), None)
        # A limit with no unit is printed in cores if the terms are in millicores. For bytes, the terms' unit reads
        # better.
        own, *others = (suffix_of(value.value, value.milli) for value in found)
        self._suffix = own or next((suffix for suffix in others if suffix and suffix != "m"), "")
        self._is_ceiling = sign > 0

    def of_line(self, line: Line) -> str:
        return "no limit" if line.is_endless else self.of_sum(line.total)

    def of_sum(self, number: Number) -> str:
        return self._text(number, ceil if self._is_ceiling else floor)

    def of_limit(self, number: Number) -> str:
        return self._text(number, floor if self._is_ceiling else ceil)

    def of_gap(self, number: Number) -> str:
        return self._text(number, ceil)

    def _text(self, number: Number, rounded: Callable[[Fraction], int]) -> str:
        return self._of_durations.text(number) if self._of_durations else figure_text(number, self._suffix, rounded)
