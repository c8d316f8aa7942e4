"""Adds members to a JSON text without changing any character that is already there."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"\n([ \t]+)\S")


class _Member(NamedTuple):
    key: str | None  # None in a list
    start: int  # the offset of the member's key
    value: int
    end: int


def with_member(text: str, path: tuple[str | int, ...], key: str | None, value: Any) -> str:
    """Returns the text with one more member at the end of the object at `path`.

    With no `key`, `path` leads to a list.
    """
    start = len(text) - len(text.lstrip())
    for step in path:
        members = list(_members(text, start))
        if isinstance(step, int):
            start = members[step].value
        else:
            start = [member.value for member in members if member.key == step][-1]
    members, newline = list(_members(text, start)), "\r\n" if "\r\n" in text else "\n"
    lead = "" if key is None else f"{json.dumps(key)}: "
    if members and "\n" not in text[start : members[-1].start]:
        return f"{text[: members[-1].end]}, {lead}{json.dumps(value)}{text[members[-1].end :]}"
    unit = match[1] if (match := _INDENT.search(text)) else "  "
    indent = _indent_at(text, members[-1].start) if members else _indent_at(text, start) + unit
    added = f"\n{lead}{json.dumps(value, indent=unit)}".replace("\n", newline + indent)
    if members:
        return f"{text[: members[-1].end]},{added}{text[members[-1].end :]}"
    closing = "" if "\n" in text[start : _past_gap(text, start + 1)] else newline + _indent_at(text, start)
    return text[: start + 1] + added + closing + text[start + 1 :]


def _members(text: str, start: int) -> Iterator[_Member]:
    decode, at = json.JSONDecoder().raw_decode, _past_gap(text, start + 1)
    while text[at] not in "]}":
        key, end = decode(text, at) if text[start] == "{" else (None, at)
        value = _past_gap(text, end)
        yield _Member(key, at, value, end := decode(text, value)[1])
        at = _past_gap(text, end)


def _past_gap(text: str, at: int) -> int:
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]
