"""Finds which of many texts occur in another, in a time that does not grow with their number."""

from collections import defaultdict
from collections.abc import Iterable

_FEW = 64  # up to this many texts, searching for each one is quicker than using the index


class TextIndex:
    def __init__(self, texts: Iterable[str]) -> None:
        self._known = set(texts)
        self.texts = _longest_first(self._known)
        self._width = min(map(len, self.texts), default=0)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for text in self.texts:
            self._lengths[text[: self._width]].add(len(text))

    def found_in(self, text: str) -> list[str]:
        """Returns the known texts that occur in this text, longest first."""
        if len(self.texts) <= _FEW:
            return [each for each in self.texts if each in text] if self.texts else []
        lengths, width = self._lengths, self._width
        starts = [at for at in range(len(text)) if text[at : at + width] in lengths]
        parts = {text[at : at + length] for at in starts for length in lengths[text[at : at + width]]}
        return _longest_first(parts & self._known)


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=lambda text: (-len(text), text))
