"""Flags inside a shell line, such as the argument of `sh -c`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from .data import as_unknown
from .flags import Flag, flag_at
from .shell import Command, ShellText, commands_in, has_several_words, substitutions_in
from .unknown import Gap, Unknown, part_of

_MOST_NESTED_LINES = 8
_MORE_FLAGS = re.compile(r"\S*\s+--[A-Za-z]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_EXPANSION = re.compile(r"\$[\w{(@*]|`")
_TAKES_A_LINE = re.compile(r"(command|cmd|exec|run|entrypoint|script|shell|args?|opts|options|flags)$", re.IGNORECASE)
_PRINTS = ("echo", "printf")
_KEYWORDS = ("then", "else", "do", "{")


class _Written(NamedTuple):
    """A flag, and the position of its value in the line."""

    name: str
    value: str | bool
    start: int
    end: int


def flags_inside(items: list[Any], index: int) -> list[Flag]:
    """Returns the flags inside one item of a list of arguments, if that item is a shell line."""
    if not isinstance(items[index], str) or items[0] in _PRINTS:
        return []
    return _flags(items[index], index, _start_of_line(items, index))


def flags_in_line(line: str) -> list[Flag]:
    """Returns the flags of a shell line that is not an item of a list."""
    return _flags(line, 0, 0)


def _flags(text: str, index: int, start: int | None) -> list[Flag]:
    return [
        Flag(flag.name, _value_of(flag, text), index, index, text, (flag.start, flag.end))
        for flag in _written_flags(str(text), start)
    ]


def _value_of(flag: _Written, line: str) -> Any:
    if not isinstance(flag.value, str):
        return flag.value
    unknown = as_unknown(line)
    if unknown is not None and as_unknown(part := part_of(unknown, flag.start, flag.end)) is not None:
        return part
    if expansion := _EXPANSION.search(flag.value):
        return Unknown(flag.value, "is filled in by the shell", gaps=[Gap(expansion.start(), len(flag.value))])
    return flag.value


@lru_cache(maxsize=256)
def _written_flags(text: str, start: int | None) -> list[_Written]:
    return list(_flags_in_word(ShellText(text, range(len(text))), start, depth=0))


def _flags_in_word(word: ShellText, start: int | None, depth: int) -> Iterator[_Written]:
    """Yields the flags nested in a word. `start` is where a shell line starts in the word, or None."""
    if "-" not in word.text or depth > _MOST_NESTED_LINES:
        return
    if start is not None:
        yield from _flags_of_line(word.part(start), depth, is_captured=False)
        return
    for substitution in substitutions_in(word):
        yield from _flags_of_line(substitution, depth, is_captured=True)


def _flags_of_line(line: ShellText, depth: int, is_captured: bool) -> Iterator[_Written]:
    """Yields the flags of a line. `is_captured` means that the line's output becomes a part of another line."""
    for command in commands_in(line):
        is_message = _prints(command) and not command.is_piped and not is_captured
        texts = [word.text for word in command.words]
        for index, word in enumerate(command.words):
            yield from _flags_in_word(word, None if is_message else _start_of_line(texts, index), depth + 1)
            if not is_message and (flag := flag_at(texts, index)) and flag.last == index:
                yield _located(flag, word, command.words[flag.first])


def _located(flag: Flag, value_word: ShellText, name_word: ShellText) -> _Written:
    offsets = value_word.offsets[len(flag.prefix) :]
    if not offsets:
        behind_name = name_word.offsets[-1] + 1
        return _Written(flag.name, flag.value, behind_name, behind_name)
    return _Written(flag.name, flag.value, offsets[0], offsets[-1] + 1)


def _prints(command: Command) -> bool:
    return next((word.text for word in command.words if word.text not in _KEYWORDS), "") in _PRINTS


def _start_of_line(words: list[Any], index: int) -> int | None:
    """Returns where a shell line starts in an argument, or None for other text, such as the value of `--motd "..."`."""
    word, flag = words[index], flag_at(words, index)
    assignment = _ASSIGNMENT.match(word)
    start = assignment.end() if assignment else len(flag.prefix) if flag else 0
    if flag and flag.name.startswith("--") and not _TAKES_A_LINE.search(flag.name):
        return start if _MORE_FLAGS.match(word, start) else None
    is_flag_as_value = start > 0 and word.startswith("-", start)
    return start if is_flag_as_value or has_several_words(word) else None
