"""Finds flags in a list of arguments: `--flag=value`, or `--flag` followed by `value`.

`shell_flags.py` finds the flags inside a shell line.
"""

import re
from typing import Any, NamedTuple

from .data import Path, as_unknown, children, opened, slot_of, text_of, value_at
from .expressions import Expression
from .unknown import part_of

_FLAG = re.compile(r"(--?[A-Za-z*][^=\s]*)(?:=(.*))?", re.DOTALL)


class Flag(NamedTuple):
    name: str
    value: Any  # True for a flag that has no value
    first: int  # the index of its name in the list
    last: int  # the index of its value, which may be the same item
    line: str = ""  # the shell line that contains the flag, if any
    span: tuple[int, int] = (0, 0)  # the position of the value in that line

    @property
    def prefix(self) -> str:
        """The text before the value in its list item."""
        if self.line:
            return self.line[: self.span[0]]
        return f"{self.name}=" if self.first == self.last else ""

    @property
    def suffix(self) -> str:
        """The text after the value in its list item."""
        return self.line[self.span[1] :]


def is_flag_name(text: str) -> bool:
    return "=" not in text and _FLAG.fullmatch(text) is not None


def flag_at(items: list[Any], index: int) -> Flag | None:
    """Returns the flag whose name or value is the item at this index, or None."""
    own = _match(items, index)
    if own and own[2] is not None:
        return Flag(own[1], part_of(items[index], *own.span(2)), index, index)
    if own:
        if _is_value(items, index + 1):
            return Flag(own[1], items[index + 1], index, index + 1)
        return Flag(own[1], True, index, index)
    previous = _match(items, index - 1)
    if previous and previous[2] is None and _is_value(items, index):
        return Flag(previous[1], items[index], index - 1, index)
    return None


def flag_in(body: Any, path: Path) -> Flag | None:
    """Works like `flag_at`, for the item at a path."""
    items = opened(value_at(body, path[:-1]))
    index = slot_of(items, path[-1]) if path and type(items) is list else None
    return flag_at(items, index) if type(index) is int else None


def is_another_argument(extract: Expression, body: Any, path: Path, value: Any) -> bool:
    """Returns whether the value is a list item other than the one that `extract` is written for."""
    if type(path[-1]) is not int or extract.occurs_in(text_of(value)):
        return False
    if as_unknown(value) is None:
        return True
    # `--pool=(\d+)` does not match `--pool=${N}`. So an unknown item may be the right one, unless another item matches.
    return any(extract.occurs_in(text_of(item)) for _, item in children(value_at(body, path[:-1])))


def _match(items: list[Any], index: int) -> re.Match[str] | None:
    return _FLAG.fullmatch(items[index]) if 0 <= index < len(items) and isinstance(items[index], str) else None


def _is_value(items: list[Any], index: int) -> bool:
    is_scalar = index < len(items) and isinstance(items[index], str | int | float)
    return is_scalar and not _match(items, index) and not str(items[index]).startswith("--")
