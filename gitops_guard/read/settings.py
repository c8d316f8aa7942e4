"""The syntaxes of settings files: TOML, and those with `key = value` on each line."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from ..values.data import ABSENT, Path, slot_of
from .configs import Lines, config_lines, line_key, parse_config
from .field_edits import FieldEdit
from .lines import span_between
from .manifests import YAML_DISGUISES
from .syntax import Disguises, Reading, Span, Syntax

# TOML has YAML's escapes, and a backslash can join two of its lines. Any of these files may be in UTF-16.
_DISGUISES: Disguises = {start: YAML_DISGUISES[start] for start in (b"\\", b"\0")}


class Settings(Syntax):
    disguises = _DISGUISES
    is_embeddable = True

    def __init__(self, name: str) -> None:
        self.name, self.endings = name, (name,)

    def parse(self, text: str) -> list[Any]:
        return [parse_config(text, self.name)]

    def locate(self, text: str, address: tuple[int, ...], path: Path) -> Span:
        value, numbers, lines, starts = _parse_with_lines(text, self.name)
        keys: tuple[str, ...] = ()
        number = 1
        for step in path:
            if (slot := slot_of(value, step)) is ABSENT:
                break
            keys, value = (*keys, line_key(slot)), value[slot]
            number = numbers.get(keys, number)
        line = lines[number - 1].removesuffix("\r")
        column = len(line) - len((line.partition("=")[2] or line).lstrip())
        return span_between(text, starts[number - 1] + column)

    def edit(self, text: str, edits: Sequence[FieldEdit], original: str) -> str:
        # This import is late because most checks edit nothing.
        from .settings_edits import edit_settings

        return edit_settings(self.name, text, edits, original)

    def read(self, path: str, content: bytes) -> Reading:
        """Treats a file that does not parse as a plain file, because many programs use these extensions for other
        formats.
        """
        reading = super().read(path, content)
        return Reading() if reading.error else reading


@lru_cache(maxsize=16)
def _parse_with_lines(text: str, syntax: str) -> tuple[Any, Lines, list[str], list[int]]:
    """Returns the value, the line number of each key, the lines, and their start positions.

    Only a line feed ends a line here.
    """
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    return parse_config(text, syntax), config_lines(text, syntax), lines, starts
