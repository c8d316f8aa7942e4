"""Counts lines in every syntax as libyaml does: a line also ends at CR, NEL, LS and PS."""

import re
from bisect import bisect_right
from functools import lru_cache

from .syntax import Span

LINE_END = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


@lru_cache(maxsize=16)
def line_starts(text: str) -> list[int]:
    return [0, *(line_end.end() for line_end in LINE_END.finditer(text))]


def span_between(text: str, start: int, end: int | None = None) -> Span:
    """Converts positions in the text to a Span. The span has no end if `end` is on a later line."""
    starts = line_starts(text)
    number = bisect_right(starts, start)
    line_start = starts[number - 1]
    if end is None or bisect_right(starts, end) != number:
        return Span(number, start - line_start)
    return Span(number, start - line_start, end - line_start)
