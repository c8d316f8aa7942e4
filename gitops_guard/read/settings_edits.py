"""Makes edits in a TOML or `key = value` text, statement by statement."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from ..values.data import same, text_of
from .configs import config_lines, line_key, parse_config
from .exact_text import parseable
from .faults import ReadError
from .field_edits import CannotEdit, FieldAction, FieldEdit, Keys, applied
from .splices import Splice, in_line_ends_of, newline_of, spliced

_UP_TO_VALUE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^=])*=[ \t]*""")
_MAY_CLOSE_A_VALUE = re.compile(r"""[\]}]|"{3}|'{3}""")


class _Statement(NamedTuple):
    """A section's header, or a key with its value, in whole lines."""

    start: int
    end: int
    is_header: bool


class _Outline:
    def __init__(self, syntax: str, text: str) -> None:
        self.text = text
        readable = parseable(text)
        self._body = parse_config(readable, syntax)
        self._statements: dict[tuple[str, ...], _Statement] = {}
        self._below: dict[tuple[str, ...], list[_Statement]] = defaultdict(list)
        lines = readable.split("\n")
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        last = 0
        for keys, number in config_lines(readable, syntax).items():
            # A line inside a long string may look like a statement.
            if number <= last:
                continue
            is_header = _is_section(lines[number - 1])
            last = _last_line_of_toml(lines, number) if syntax == "toml" and not is_header else number
            self._statements[keys] = _Statement(starts[number - 1], starts[last], is_header)
            for length in range(len(keys) + 1):
                self._below[keys[:length]].append(self._statements[keys])

    def statement(self, keys: Keys) -> _Statement | None:
        return self._statements.get(tuple(map(line_key, keys[1:])))

    def statements_below(self, keys: Keys) -> list[_Statement]:
        """Returns the statements at and below these keys, in the order of the text."""
        return self._below.get(tuple(map(line_key, keys[1:])), [])

    def value(self, keys: Keys) -> Any:
        value: Any = self._body
        for key in keys[1:]:
            value = value[key]
        return value


@lru_cache(maxsize=16)
def _outline(syntax: str, text: str) -> _Outline:
    return _Outline(syntax, text)


def _last_line_of_toml(lines: list[str], first: int) -> int:
    """Returns the last line of a value that may span several lines: the first line at which the value parses."""
    line = lines[first - 1]
    if not any(opening in line for opening in ("[", '"""', "'''")):
        return first
    for last in range(first, len(lines) + 1):
        if last == first or _MAY_CLOSE_A_VALUE.search(lines[last - 1]):
            try:
                parse_config("\n".join(lines[first - 1 : last]) + "\n", "toml")
            except ReadError:
                continue
            return last
    raise CannotEdit


def edit_settings(syntax: str, text: str, edits: Sequence[FieldEdit], original: str) -> str:
    splices = _Editor(syntax, text, original).splices(edits)
    # At the end of a section, its new keys must come before any new section.
    return spliced(text, sorted(splices, key=lambda splice: _is_section(splice.text)))


def _is_section(text: str) -> bool:
    return text.lstrip().startswith("[")


class _Editor:
    def __init__(self, syntax: str, text: str, original: str) -> None:
        self._syntax, self._newline = syntax, newline_of(text)
        self._file, self._original = _outline(syntax, text), _outline(syntax, original)

    def splices(self, edits: Sequence[FieldEdit]) -> Iterator[Splice]:
        inside_values: dict[Keys, list[FieldEdit]] = defaultdict(list)
        for edit in sorted(edits, key=lambda edit: len(edit.keys), reverse=True):
            if len(edit.keys) == 1:
                raise CannotEdit
            if keys := self._statement_around(edit.keys):
                inside_values[keys].append(edit)
            elif edit.action is FieldAction.ADD:
                yield self._add(edit)
            elif edit.action is FieldAction.REMOVE:
                yield from self._remove(edit.keys)
            else:
                yield from self._set(edit)
        for keys, inner_edits in inside_values.items():
            value = applied(self._file.value(keys), inner_edits, len(keys))
            is_as_it_was = self._original.statement(keys) and same(value, self._original.value(keys))
            yield from self._set(FieldEdit(FieldAction.SET, keys, value, keys if is_as_it_was else None))

    def _statement_around(self, keys: Keys) -> Keys | None:
        """Returns the keys of the array or inline table that holds the field, or None if there is none."""
        for length in range(2, len(keys)):
            statement = self._file.statement(keys[:length])
            if statement and not statement.is_header:
                return keys[:length]
        return None

    def _set(self, edit: FieldEdit) -> Iterator[Splice]:
        statement = self._file.statement(edit.keys)
        former = self._original.statement(edit.original) if edit.original else None
        if not statement or statement.is_header:
            yield from self._remove(edit.keys)
            yield self._add(edit)
            return
        # The statement keeps its line end, which may differ from those of other lines.
        end = statement.end - (2 if self._file.text.endswith("\r\n", 0, statement.end) else 1)
        if former and not former.is_header:
            yield Splice(statement.start, end, self._copied([former]).rstrip("\r\n"))
        elif head := _UP_TO_VALUE.match(self._file.text, statement.start):
            yield Splice(head.end(), end, self._written(edit.value))

    def _remove(self, keys: Keys) -> list[Splice]:
        return [Splice(statement.start, statement.end) for statement in self._file.statements_below(keys)]

    def _add(self, edit: FieldEdit) -> Splice:
        formers = self._original.statements_below(edit.original) if edit.original else []
        text = self._copied(formers) if formers else self._new_statements(edit.keys[-1], edit.value)
        position = self._position_for_section(edit) if _is_section(text) else self._position_for_key(edit)
        return Splice(position, position, text)

    def _position_for_key(self, edit: FieldEdit) -> int:
        holder = edit.keys[:-1]
        previous = self._file.statements_below((*holder, edit.after)) if edit.after is not None else []
        if previous and not previous[0].is_header:
            return previous[-1].end
        if header := self._file.statement(holder):
            return header.end
        siblings = self._file.statements_below(holder)
        return siblings[0].start if siblings else len(self._file.text)

    def _position_for_section(self, edit: FieldEdit) -> int:
        holder, key = edit.keys[:-1], edit.keys[-1]
        if isinstance(key, int) and (following := self._file.statements_below(edit.keys)):
            return following[0].start
        previous = self._file.statements_below((*holder, edit.after)) if edit.after is not None else []
        if previous and previous[0].is_header:
            return previous[-1].end
        return len(self._file.text)

    def _copied(self, statements: list[_Statement]) -> str:
        text = "".join(self._original.text[statement.start : statement.end] for statement in statements)
        return in_line_ends_of(self._file.text, self._original.text, text)

    def _new_statements(self, key: str | int, value: Any) -> str:
        if self._syntax == "toml":
            return f"{_as_toml(key)} = {_as_toml(value)}{self._newline}"
        if type(value) is dict:
            return f"[{key}]{self._newline}" + "".join(self._new_statements(*pair) for pair in value.items())
        return f"{key}={text_of(value)}{self._newline}"

    def _written(self, value: Any) -> str:
        return _as_toml(value) if self._syntax == "toml" else text_of(value)


def _as_toml(value: Any) -> str:
    if type(value) is dict:
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(child)}" for key, child in value.items()) + "}"
    if type(value) is list:
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
