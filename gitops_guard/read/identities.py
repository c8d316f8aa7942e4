"""The kinds and names in a YAML file, for a search that must pass over thousands of files."""

import re
from typing import Any

from ..values.words import KIND, NAME, Finder
from .boundaries import has_odd_line_breaks
from .kubeyaml import outlines
from .quick_yaml import Unsure

# An entry of a document's top level that says nothing of its identity, such as `spec`, with all the lines below it.
_OTHER_ENTRY = re.compile(r"\n(?!metadata:|kind:|items:)[A-Za-z]++:[ ]*+\r?(?:\n(?:[ #\r]|- ).*+|\n(?=\n))++")
_LABELS = re.compile(r"\n([ ]++)(?:labels|annotations):[ ]*+\r?(?:\n\1[ ].*+)++")
# Text with no alias, tag or escape, in which each quote and bracket closes on its own line.
_SELF_CONTAINED = re.compile(r"""(?:[^"'\[{*!]++|(?<=: )(?:"[^"\\\n]*+"|'[^'\n]*+'|\{[^"'\[{}*!#\n]*+\}))*+""")


class Identities:
    """Tells which words a file's kinds and names may hold. It parses the file at most once, and only if it must."""

    __slots__ = ("_found", "_is_trimmed", "_text")

    def __init__(self, content: bytes) -> None:
        """Raises UnicodeError."""
        text = content.decode().removeprefix("\ufeff")
        # The parser's time goes by the length of the text, and most of a manifest is its `spec` and its labels.
        trimmed = _OTHER_ENTRY.sub("", text)
        # Else what was cut out may be the rest of a quote or a bracket in `metadata`, or the anchor of an alias there.
        self._is_trimmed = bool(_SELF_CONTAINED.fullmatch(trimmed)) and not has_odd_line_breaks(content)
        self._text = _LABELS.sub("", trimmed) if self._is_trimmed else text
        self._found: dict[str, str] | None = None

    def may_hold(self, key: str, holds_a_word: Finder) -> bool:
        """Whether some resource may have one of the words in its KIND, or in its NAME."""
        if self._found is None:
            if self._is_trimmed and not holds_a_word(self._text):
                return False
            self._found, self._text = _kinds_and_names(self._text), ""
        return key not in self._found or bool(holds_a_word(self._found[key]))


def _kinds_and_names(text: str) -> dict[str, str]:
    """Those of every resource and maybe more, one on each line. Empty if only the full reader can tell."""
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
        # One of them is no text to the quick parser, and may be one to kubectl.
        return {}
