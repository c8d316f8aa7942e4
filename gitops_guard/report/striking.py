"""Replaces secrets in a text with `(hidden)`, and describes the text around each occurrence."""

import re
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from ..rules.wording import HIDDEN

_LONGEST_NAME = 253
_NAME_FORMS = (re.compile(r"[\w-]+"), re.compile(r"[\w-]++(?:[.:][\w-]++)*"))
_LABEL = re.compile(r"(?<![\w/+.-])[A-Z][A-Za-z0-9]+/[a-z0-9][a-z0-9.:-]*(?![\w/+=])")
_HIDDEN = re.compile(re.escape(HIDDEN))
_DATA = re.compile(r'"(?:[^"\\]|\\.)*+"|\[[^\[\]]*+\]')
_WORD = r"(?:[A-Za-z][a-z]{0,13}(?:[A-Z][a-z]{1,13})*(?:[-_][a-z]{1,13})?)"
_PLAIN_WORDS = re.compile(rf"{_WORD}(?:,? {_WORD})*")


class Spot(NamedTuple):
    """One occurrence of a secret in a text."""

    text: str
    start: int
    end: int

    @property
    def secret(self) -> str:
        return self.text[self.start : self.end]

    @property
    def may_be_wording(self) -> bool:
        """Whether the secret consists of plain words, as a sentence does."""
        return _PLAIN_WORDS.fullmatch(self.secret) is not None

    @property
    def is_in_data(self) -> bool:
        """Whether the secret is inside double quotes or square brackets, or is a step of a field's path."""
        is_step = self.text[self.start - 1 : self.start] == "."
        return is_step or any(data.start() <= self.start < data.end() for data in _DATA.finditer(self.text))

    @property
    def is_in_a_label(self) -> bool:
        """Whether the secret is inside the kind or the name of a `Kind/name`.

        A secret that itself has that form is not.
        """
        return "/" not in self.secret and any(self.matches_around(_LABEL))

    def is_in_one_of(self, names: Set[str]) -> bool:
        return any(word in names for form in _NAME_FORMS for word in self.matches_around(form))

    def matches_around(self, pattern: re.Pattern[str]) -> Iterator[str]:
        nearby = pattern.finditer(self.text, max(0, self.start - _LONGEST_NAME), self.end + _LONGEST_NAME)
        return (match[0] for match in nearby if match.start() <= self.start and self.end <= match.end())


IsSpared = Callable[[Spot], bool]


def spares_nothing(spot: Spot) -> bool:
    return False


def struck(text: str, secrets: Set[str], is_spared: IsSpared = spares_nothing) -> str:
    """Returns the text with each secret replaced by `(hidden)`, except where `is_spared` says to keep it.

    Secrets that overlap become one `(hidden)`. A `(hidden)` that the text already has is left alone.
    """
    if not secrets:
        return text
    spots = sorted(Spot(text, *match.span()) for secret in secrets for match in re.finditer(re.escape(secret), text))
    pieces, done = [], 0
    for spot in spots:
        if spot.end <= done or is_spared(spot) or any(spot.matches_around(_HIDDEN)):
            continue
        if spot.start >= done:
            pieces += [text[done : spot.start], HIDDEN]
        done = spot.end
    return "".join([*pieces, text[done:]])
