"""Compares a chart's output for a placeholder with its output for a real value, except where it prints the value."""

import re
from base64 import b64decode
from collections.abc import Sequence
from typing import Any

from ..model.documents import identity_of

# Matches a checksum, which changes whenever the value in the hashed text changes.
_DIGEST = re.compile(r"[0-9a-f]{32,128}")
_QUOTES = str.maketrans("", "", "\"'")


def differs_only_where_printed(
    bodies: list[Any], repeated: list[Any], with_value: list[Any], placeholders: Sequence[str]
) -> bool:
    """Returns whether `bodies` and `with_value` differ only where a placeholder is printed.

    `repeated` is a second render of `bodies`. A value that differs between those two is random, and is ignored.
    """
    comparison = _Comparison(re.compile("|".join(map(re.escape, placeholders))))
    return comparison.is_alike(bodies, _in_order_of(bodies, repeated), _in_order_of(bodies, with_value))


def _in_order_of(bodies: list[Any], others: list[Any]) -> list[Any]:
    """Sorts `others` into the order of `bodies`. A name may contain the value, so unmatched resources pair by order."""
    if len(bodies) != len(others):
        return others
    positions = {identity_of(body): index for index, body in enumerate(others)}
    namesakes = [positions.pop(identity_of(body), None) for body in bodies]
    rest = iter(sorted(set(range(len(others))).difference(namesakes)))
    return [others[next(rest) if index is None else index] for index in namesakes]


class _Comparison:
    def __init__(self, placeholder: re.Pattern[str]) -> None:
        self._placeholder = placeholder

    def is_alike(self, value: Any, repeated: Any, other: Any) -> bool:
        if value == other:
            return True
        if type(value) is dict:
            return type(other) is dict and self._are_alike_maps(value, repeated, other)
        if type(value) is list:
            if type(other) is not list or len(value) != len(other):
                return False
            repeats = repeated if type(repeated) is list and len(repeated) == len(value) else value
            return all(map(self.is_alike, value, repeats, other))
        if value != repeated:
            return True
        return isinstance(value, str) and self._is_printed(value, other)

    def _are_alike_maps(self, value: dict[str, Any], repeated: Any, other: dict[str, Any]) -> bool:
        """Compares two maps. Their keys may also contain the placeholder."""
        own_keys, other_keys = [key for key in value if key not in other], [key for key in other if key not in value]
        if len(own_keys) != len(other_keys) or not all(map(self._is_printed, own_keys, other_keys)):
            return False
        renamed, repeats = dict(zip(own_keys, other_keys, strict=True)), repeated if type(repeated) is dict else {}
        return all(
            self.is_alike(child, repeats.get(key, child), other[renamed.get(key, key)]) for key, child in value.items()
        )

    def _is_printed(self, text: str, other: Any) -> bool:
        if self._placeholder.fullmatch(text):
            return True
        if not isinstance(other, str):
            return bool(self._placeholder.search(text)) and self._fits(text, str(other))
        is_digest = _DIGEST.fullmatch(text) and _DIGEST.fullmatch(other)
        return bool(is_digest) or self._fits(text, other) or self._fits(_decoded(text), _decoded(other))

    def _fits(self, text: str, other: str) -> bool:
        """Compares two texts line by line, because a variable's value has no line break.

        Quotes are ignored, because a chart quotes a text but not a number.
        """
        lines, other_lines = (whole.translate(_QUOTES).split("\n") for whole in (text, other))
        return len(lines) == len(other_lines) and all(map(self._fits_line, lines, other_lines))

    def _fits_line(self, line: str, other: str) -> bool:
        first, *rest = self._placeholder.split(line)
        if not rest or not other.startswith(first):
            return line == other
        position = len(first)
        for part in rest[:-1]:
            if (found := other.find(part, position)) < 0:
                return False
            position = found + len(part)
        return other[position:].endswith(rest[-1])


def _decoded(text: str) -> str:
    """Decodes base64, as in a Secret's data. Any other text is returned unchanged."""
    try:
        return b64decode(text, validate=True).decode()
    except ValueError:
        return text
