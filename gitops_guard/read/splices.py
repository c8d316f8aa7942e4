"""Applies splices to a text. A splice is a range of characters and its replacement, and every edit becomes splices."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n?|\n")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Applies the splices, whose positions refer to the given text. Insertions at one position keep their order."""
    parts, copied = [], 0
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        parts += [text[copied : splice.start], splice.text]
        copied = max(copied, splice.end)
    return "".join(parts) + text[copied:]


@lru_cache(maxsize=16)
def newline_of(text: str) -> str:
    """Returns the line end to use for a new line in this text."""
    if "\n" not in text and "\r" in text:
        return "\r"
    return "\r\n" if "\r\n" in text else "\n"


def in_line_ends_of(text: str, source: str, copied: str) -> str:
    """Converts `copied`, which is a piece of `source`, to the line ends that `text` uses."""
    newline = newline_of(text)
    return copied if newline == newline_of(source) else _LINE_END.sub(newline, copied)
