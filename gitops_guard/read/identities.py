"""Extracts the kinds and names from a YAML file quickly, so that a search can skip thousands of files."""

import re
from typing import Any

from ..values.words import KIND, NAME, Finder
from .boundaries import has_odd_line_breaks
from .kubeyaml import outlines
from .quick_yaml import Unsure

# Matches a top-level entry that is not part of a document's identity, such as `spec`, with all the lines below it.
_OTHER_ENTRY = re.compile(r"\n(?!metadata:|kind:|items:)[A-Za-z]++:[ ]*+\r?(?:\n(?:[ #\r]|- ).*+|\n(?=\n))++")
_LABELS = re.compile(r"\n([ ]++)(?:labels|annotations):[ ]*+\r?(?:\n\1[ ].*+)++")
# Text with no alias, tag or escape, in which each quote and bracket closes on its own line.
_SELF_CONTAINED = re.compile(r"""(?:[^"'\[{*!]++|(?<=: )(?:"[^"\\\n]*+"|'[^'\n]*+'|\{[^"'\[{}*!#\n]*+\}))*+""")


class Identities:
    """Answers whether a file's kinds and names may contain a word.

    The file is parsed at most once, and only if needed.
    """

    __slots__ = ("_found", "_is_trimmed", "_text")

    def __init__(self, content: bytes) -> None:
        """Raises UnicodeError if the content is not UTF-8."""
        text = content.decode().removeprefix("\ufeff")
        # Parsing time grows with the length of the text, and most of a manifest is its `spec` and its labels.
        trimmed = _OTHER_ENTRY.sub("", text)
        # Trimming is safe only if the rest is self-contained. Otherwise the removed text may close a quote or a bracket
        # in `metadata`, or hold the anchor of an alias there.
        self._is_trimmed = bool(_SELF_CONTAINED.fullmatch(trimmed)) and not has_odd_line_breaks(content)
        self._text = _LABELS.sub("", trimmed) if self._is_trimmed else text
        self._found: dict[str, str] | None = None

    def may_hold(self, key: str, holds_a_word: Finder) -> bool:
        """Returns whether some resource may have one of the words in its kind (KIND) or its name (NAME)."""
        if self._found is None:
            if self._is_trimmed and not holds_a_word(self._text):
                return False
            self._found, self._text = _kinds_and_names(self._text), ""
        return key not in self._found or bool(holds_a_word(self._found[key]))


def _kinds_and_names(text: str) -> dict[str, str]:
    """Returns the kinds and the names of all resources, one per line, and possibly some extra ones.

    The result is empty if only the full reader can find them.
    """
    kinds: list[Any] = []
    names: list[Any] = []
    try:
        bodies = outlines(text)
    except Unsure:
        return {}
    for body in bodies:
        if type(body) is not dict:
            continue
        metadata = body.get("metadata")
        if type(metadata) is not dict:
            metadata = {}
        if "<<" in body or "<<" in metadata:
            return {}
        kinds.append(body.get("kind", ""))
        names += metadata.get("name", ""), metadata.get("generateName", "")
        if type(items := body.get("items")) is list:
            bodies += items
    try:
        return {KIND: "\n".join(kinds), NAME: "\n".join(names)}
    except TypeError:
        # The quick parser did not read a kind or a name as a string, but kubectl may.
        return {}
